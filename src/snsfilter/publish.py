"""What SNS does to a message before it filters: refuse it, measure it, pick a protocol's text."""

from __future__ import annotations

import re
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import Any

import orjson

from snsfilter.message import Message

DEFAULT_MAX_SIZE = 256 * 1024
MAX_SIZES = range(1024, 1024 * 1024 + 1)
"""What a topic's `MaximumMessageSize` may be."""
MAX_RAW_ATTRIBUTES = 10
"""With more, Publish succeeds but a raw SQS subscription loses the message."""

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


class PublishError(ValueError):
    """Publish would refuse the message with HTTP 400, this `code` and this `text`."""

    def __init__(self, text: str, code: str = "ParameterValueInvalid") -> None:
        super().__init__(text, code)
        self.text = text
        self.code = code

    def __str__(self) -> str:
        return self.text


def refusal(message: Message, max_size: int = DEFAULT_MAX_SIZE) -> str | None:
    """SNS's error text, if Publish would refuse the message."""
    try:
        check(message, max_size)
    except PublishError as error:
        return error.text
    return None


def check(message: Message, max_size: int = DEFAULT_MAX_SIZE) -> int:
    """Raise `PublishError` if Publish would refuse the message; otherwise return its size."""
    if message.topic is not None and not is_arn(message.topic):
        raise _invalid(f"TopicArn Reason: {short_arn_fault(message.topic)}")
    if not message.body:
        raise _invalid("Empty message")
    subject = message.subject
    if subject is not None and (
        not 0 < len(subject) <= _LONGEST_SUBJECT or _CONTROL.search(subject)
    ):
        raise _invalid("Subject")
    if message.attributes:
        for name, attribute in message.attributes.items():
            check_attribute(name, attribute)
    total = size(message) if message.attributes else text_size(message.body)
    if total > max_size:
        raise _invalid("Message too long")
    if message.structure == "json":
        protocol_texts(message)
    return total


def is_arn(topic: str) -> bool:
    return topic.count(":") >= 5


def short_arn_fault(topic: str) -> str:
    return f"An ARN must have at least 6 elements, not {topic.count(':') + 1}"


def size(message: Message) -> int:
    """The bytes of the body and of each attribute's name, type and value. Not the subject's."""
    total = text_size(message.body)
    if message.attributes:
        for name, attribute in message.attributes.items():
            total += text_size(f"{name}{attribute['DataType']}{attribute.get('StringValue') or ''}")
            if binary := attribute.get("BinaryValue"):
                # JSON carries it as base64, and SNS counts the decoded bytes.
                is_base64 = isinstance(binary, str)
                total += len(binary.rstrip("=")) * 3 // 4 if is_base64 else len(binary)
    return total


def text_size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-8", "surrogatepass"))


def text_for(message: Message, protocol: str | None) -> str:
    """The body that a subscription with this protocol filters on and receives."""
    if message.structure != "json":
        return message.body
    texts = protocol_texts(message)
    return texts.get(protocol or "default", texts["default"])


def protocol_texts(message: Message) -> dict[str, str]:
    """The texts of a message with `MessageStructure=json`, by protocol or `default`."""
    try:
        entries = orjson.loads(message.body)
    except orjson.JSONDecodeError:
        raise _invalid("Message Structure - JSON message body failed to parse") from None
    if not isinstance(entries, dict) or not isinstance(entries.get("default"), str):
        raise _invalid("Message Structure - No default entry in JSON message body")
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
        return "Message attribute names starting with 'AWS.' or 'Amazon.' are reserved."
    return None


def check_attribute(name: str, attribute: Mapping[str, Any]) -> None:
    """Raise `PublishError` if Publish would refuse this attribute, given in boto3's shape."""
    data_type = attribute.get("DataType")
    base_type = _base_type(name, data_type)
    text, binary = attribute.get("StringValue"), attribute.get("BinaryValue")
    if not text and not binary:
        raise PublishError(
            f"The message attribute '{name}' must contain non-empty message attribute value "
            f"for message attribute type '{data_type}'."
        )
    if text if base_type == "Binary" else binary:
        field = "Binary" if base_type == "Binary" else "String"
        raise PublishError(
            f"The message attribute '{name}' with type '{data_type}' must use field '{field}'."
        )
    if text and base_type == "Number" and data_type != "Number.Array":
        _check_number(name, text)
    elif text and not text.isascii() and _NOT_IN_A_VALUE.search(text):
        raise _invalid(f"Invalid attribute value was passed in for message attribute {name}")


@lru_cache(maxsize=1024)
def _base_type(name: str, data_type: str | None) -> str:
    """Check a name and a type, which nearly every message of a topic repeats."""
    if data_type is None:
        raise PublishError(
            f"1 validation error detected: Value null at 'messageAttributes.{name}.member."
            "dataType' failed to satisfy constraint: Member must not be null",
            "ValidationError",
        )
    if text := name_refusal(name):
        raise PublishError(text)
    found = _DATA_TYPE.fullmatch(data_type)
    if not found or text_size(data_type) > LONGEST_NAME:
        raise PublishError(
            f"The message attribute '{name}' has an invalid message attribute type, "
            "the set of supported type prefixes is Binary, Number, and String."
        )
    return found[1]


def _check_number(name: str, text: str) -> None:
    if not NUMBER.fullmatch(text):
        raise PublishError(f"Could not cast message attribute '{name}' value to number.")
    mantissa, _, exponent = text.lower().partition("e")
    if not exponent and len(mantissa) <= _NUMBER_DIGITS:
        return
    start = f"Message attribute '{name}' number value [{text}]"
    if len(mantissa.replace(".", "").strip("+-0")) > _NUMBER_DIGITS:
        raise PublishError(f"{start} must have less than 38 precision digits.")
    try:
        number = Decimal(text)
        in_range = not number or number.adjusted() in _NUMBER_EXPONENTS
    except InvalidOperation:
        in_range = False
    if not in_range:
        raise PublishError(f"{start} scale must be 10^-128 and 10^126.")


def _invalid(reason: str) -> PublishError:
    return PublishError(f"Invalid parameter: {reason}", "InvalidParameter")
