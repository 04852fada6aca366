"""The rules of Publish and PublishBatch: which messages SNS refuses, and how it measures them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import Any

import orjson

from snsfilter.base.attributes import Attributes
from snsfilter.sns.arn import check_arn
from snsfilter.sns.errors import RequestError, TooLongError, invalid_parameter, missing_member
from snsfilter.sns.message import Message
from snsfilter.sns.topic import FIFO_SUFFIX, Topic

MAX_BATCH_ENTRIES = 10

NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_NUMBER_DIGITS = 38
_NUMBER_EXPONENTS = range(-128, 126)
LONGEST_NAME = 256
_LONGEST_SUBJECT = 100
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_.-]")
_RESERVED_NAME = re.compile(r"(?i:aws|amazon)\.(?!SNS\.(?:MOBILE|SMS)\.|MM\.SMS\.)")
_DATA_TYPE = re.compile(r"(String|Number|Binary)(?:\..+)?", re.DOTALL)
_NOT_IN_A_VALUE = re.compile(r"[\ud800-\udfff\U00010000-\U0010ffff]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_BATCH_ID = re.compile(r"[A-Za-z0-9_-]+")
_LONGEST_BATCH_ID = 80
_GROUP_OR_DEDUPLICATION_ID = re.compile(r"[!-~]{1,128}")
_ANY_TOPIC = Topic()


def refusal(message: Message, topic: Topic = _ANY_TOPIC) -> str | None:
    """SNS's error text, if Publish would refuse the message."""
    try:
        check(message, topic)
    except RequestError as error:
        return error.text
    return None


def check(message: Message, topic: Topic = _ANY_TOPIC, *, is_request: bool = False) -> int:
    """Raise `RequestError` if Publish would refuse the message; otherwise return its size.

    Captures and samples leave out a FIFO message's IDs, so a message that has neither is refused
    for that only if it `is_request`: a call to Publish, whole.
    """
    if message.topic is not None:
        check_arn("TopicArn", message.topic)
    if not message.body:
        raise invalid_parameter("Empty message")
    subject = message.subject
    if subject is not None and (
        not 0 < len(subject) <= _LONGEST_SUBJECT or _CONTROL.search(subject)
    ):
        raise invalid_parameter("Subject")
    total = text_size(message.body)
    for name, attribute in message.attributes.items():
        total += check_attribute(name, attribute)
    if total > topic.max_size:
        raise _too_long()
    if message.structure == "json":
        protocol_texts(message)
    elif message.structure:
        raise invalid_parameter("MessageStructure")
    if is_request or has_ids(message):
        check_ids(message, topic)
    return total


def has_ids(message: Message) -> bool:
    return message.group_id is not None or message.deduplication_id is not None


def is_fifo(message: Message, topic: Topic) -> bool:
    """Where the source does not say, the message does: by its topic's name, or by its IDs."""
    if topic.fifo is not None:
        return topic.fifo
    if message.topic:
        return message.topic.endswith(FIFO_SUFFIX)
    return bool(message.group_id and message.deduplication_id)


def check_ids(message: Message, topic: Topic) -> None:
    if message.group_id:
        _check_id("MessageGroupId", message.group_id)
    if message.deduplication_id:
        _check_id("MessageDeduplicationId", message.deduplication_id)
    if not is_fifo(message, topic):
        if message.deduplication_id:
            raise invalid_parameter(
                "MessageDeduplicationId Reason: The request includes MessageDeduplicationId "
                "parameter that is not valid for this topic type"
            )
    elif not message.group_id:
        raise invalid_parameter("The MessageGroupId parameter is required for FIFO topics")
    elif not message.deduplication_id and topic.content_based_deduplication is False:
        raise invalid_parameter(
            "The topic should either have ContentBasedDeduplication enabled or "
            "MessageDeduplicationId provided explicitly"
        )


def _check_id(name: str, text: str) -> None:
    if not _GROUP_OR_DEDUPLICATION_ID.fullmatch(text):
        raise invalid_parameter(
            f"{name} Reason: must be 1 to 128 ASCII letters, digits and punctuation marks"
        )


def deduplication_id(message: Message) -> str:
    """Of a message that a FIFO topic has accepted."""
    return message.deduplication_id or _digest(message.body)


def deduplication_group(message: Message, topic: Topic) -> str | None:
    """The group within which its deduplication ID counts. None is the whole topic."""
    return message.group_id if topic.throughput_scope == "MessageGroup" else None


def sequence_number(count: int) -> str:
    """Twenty digits, as SNS's have, so that they sort as text too."""
    return str(10**19 + count)


def accept_batch(
    entries: Sequence[tuple[str, Message]], topic: Topic, accept: Callable[[Message], int]
) -> list[int | RequestError]:
    """Each entry's size, or why it alone fails. Raises `RequestError` if the whole batch does.

    An entry is an ID and a message. `accept` is `check` for a request to this topic.
    """
    if not entries:
        raise RequestError("The batch request doesn't contain any entries.", "EmptyBatchRequest")
    if len(entries) > MAX_BATCH_ENTRIES:
        raise RequestError(
            "The batch request contains more entries than permissible.",
            "TooManyEntriesInBatchRequest",
        )
    if len({entry_id for entry_id, _ in entries}) < len(entries):
        raise RequestError(
            "Two or more batch entries in the request have the same Id.",
            "BatchEntryIdsNotDistinct",
        )
    results: list[int | RequestError] = []
    total = 0
    for entry_id, message in entries:
        _check_batch_id(entry_id)
        try:
            results.append(accepted := accept(message))
            total += accepted
        except RequestError as error:
            _check_entry_attributes(len(results) + 1, message.attributes)
            if topic.fifo and not isinstance(error, TooLongError):
                raise
            results.append(error)
            total += size(message.body, message.attributes)
    if total > topic.max_size:
        raise TooLongError(
            "The length of all the messages put together is more than the limit.",
            "BatchRequestTooLong",
        )
    return results


def _check_entry_attributes(position: int, attributes: Attributes) -> None:
    for name, attribute in attributes.items():
        if attribute.get("DataType") is None:
            raise _no_type(f"publishBatchRequestEntries.{position}.member.", name)
        check_attribute(name, attribute)


def _no_type(place: str, name: str) -> RequestError:
    return missing_member(f"{place}messageAttributes.{name}.member.dataType")


def _check_batch_id(entry_id: str) -> None:
    if not _BATCH_ID.fullmatch(entry_id):
        fault = "contains an impermissible character"
    elif len(entry_id) > _LONGEST_BATCH_ID:
        fault = "is too long"
    else:
        return
    raise RequestError(
        f"The Id of a batch entry in the batch request {fault}: {entry_id}", "InvalidBatchEntryId"
    )


def check_size(body: str | bytes, attributes: Attributes, topic: Topic) -> int:
    total = size(body, attributes)
    if total > topic.max_size:
        raise _too_long()
    return total


def _too_long() -> RequestError:
    return invalid_parameter("Message too long", TooLongError)


def size(body: str | bytes, attributes: Attributes) -> int:
    """The bytes of the body and of each attribute's name, type and value. Not the subject's."""
    total = text_size(body) if isinstance(body, str) else len(body)
    for name, attribute in attributes.items():
        total += text_size(f"{name}{attribute['DataType']}{attribute.get('StringValue') or ''}")
        if binary := attribute.get("BinaryValue"):
            # JSON carries it as base64, and SNS counts the decoded bytes.
            is_base64 = isinstance(binary, str)
            total += len(binary.rstrip("=")) * 3 // 4 if is_base64 else len(binary)
    return total


def text_size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-8", "surrogatepass"))


def protocol_texts(message: Message) -> dict[str, str]:
    """The texts of a message with `MessageStructure=json`, by protocol or `default`."""
    try:
        entries = orjson.loads(message.body)
    except orjson.JSONDecodeError:
        raise invalid_parameter("Message Structure - JSON message body failed to parse") from None
    if not isinstance(entries, dict) or not isinstance(entries.get("default"), str):
        raise invalid_parameter("Message Structure - No default entry in JSON message body")
    return {protocol: text for protocol, text in entries.items() if isinstance(text, str)}


def name_refusal(name: str) -> str | None:
    """SNS's error text, if no attribute can have this name."""
    if not name:
        return "The message attribute name must be non-empty."
    if len(name) > LONGEST_NAME:
        return "Length of message attribute name must be less than 256 bytes."
    if found := _NOT_IN_A_NAME.search(name):
        return (
            f"Invalid non-alphanumeric character '#x{ord(found[0]):X}' was found in the message "
            "attribute name. Can only include alphanumeric characters, hyphens, underscores, "
            "or dots."
        )
    if name[0] == "." or name[-1] == ".":
        end = "starting" if name[0] == "." else "ending"
        return f"Invalid message attribute name {end} with character '.' was found."
    if ".." in name:
        return "Message attribute name can not have successive '.' character."
    if _RESERVED_NAME.match(name):
        return (
            "Message attribute names starting with 'AWS.' or 'Amazon.' are reserved "
            "for use by Amazon."
        )
    return None


def check_attribute(name: str, attribute: Mapping[str, Any]) -> int:
    """The size of an attribute in boto3's shape. Raises `RequestError` if Publish refuses it."""
    data_type = attribute.get("DataType")
    base_type, heading_size = _base_type(name, data_type)
    text, binary = attribute.get("StringValue"), attribute.get("BinaryValue")
    if not text and not binary:
        raise _invalid_value(
            f"The message attribute '{name}' must contain non-empty message attribute value "
            f"for message attribute type '{data_type}'."
        )
    if text if base_type == "Binary" else binary:
        field = "Binary" if base_type == "Binary" else "String"
        raise _invalid_value(
            f"The message attribute '{name}' with type '{data_type}' must use field '{field}'."
        )
    if text and base_type == "Number" and data_type != "Number.Array":
        _check_number(name, text)
    elif text and not text.isascii() and _NOT_IN_A_VALUE.search(text):
        raise invalid_parameter(
            f"Invalid attribute value was passed in for message attribute {name}"
        )
    return heading_size + len(text) if text and text.isascii() else size("", {name: attribute})


@lru_cache(maxsize=1024)
def _base_type(name: str, data_type: str | None) -> tuple[str, int]:
    """Check and measure a name and a type, which nearly every message of a topic repeats."""
    if data_type is None:
        raise _no_type("", name)
    if text := name_refusal(name):
        raise _invalid_value(text)
    found = _DATA_TYPE.fullmatch(data_type)
    if not found or text_size(data_type) > LONGEST_NAME:
        raise _invalid_value(
            f"The message attribute '{name}' has an invalid message attribute type, "
            "the set of supported type prefixes is Binary, Number, and String."
        )
    return found[1], text_size(name + data_type)


def _check_number(name: str, text: str) -> None:
    if text.isdigit() and text.isascii() and len(text) <= _NUMBER_DIGITS:
        return
    if not NUMBER.fullmatch(text):
        raise _invalid_value(f"Could not cast message attribute '{name}' value to number.")
    mantissa, _, exponent = text.lower().partition("e")
    if not exponent and len(mantissa) <= _NUMBER_DIGITS:
        return
    start = f"Message attribute '{name}' number value [{text}]"
    if len(mantissa.replace(".", "").strip("+-0")) > _NUMBER_DIGITS:
        raise _invalid_value(f"{start} must have less than 38 precision digits.")
    try:
        number = Decimal(text)
        in_range = not number or number.adjusted() in _NUMBER_EXPONENTS
    except InvalidOperation:
        in_range = False
    if not in_range:
        raise _invalid_value(f"{start} scale must be 10^-128 and 10^126.")


def _invalid_value(text: str) -> RequestError:
    return RequestError(text, "ParameterValueInvalid")


def _digest(body: str) -> str:
    import hashlib  # Slow to import, and only FIFO topics need it.

    return hashlib.sha256(body.encode()).hexdigest()
