"""Publish and PublishBatch."""

from __future__ import annotations

from binascii import a2b_base64

from snsfilter.broker.core import Broker
from snsfilter.broker.topics.publishing import Receipt
from snsfilter.server.calls import Action, Caller, Fields, malformed, members, structure, text, xml
from snsfilter.server.sns import mobile
from snsfilter.server.sns.fields import named_topic
from snsfilter.sns import Message, RequestError
from snsfilter.sns.errors import invalid_parameter

_VALUE_FIELDS = ("DataType", "StringValue", "BinaryValue")
_RARE_FIELDS = ("Subject", "MessageStructure", "MessageGroupId", "MessageDeduplicationId")
_HAS_NONE_RARE = frozenset(_RARE_FIELDS).isdisjoint


def publish(broker: Broker, caller: Caller, fields: Fields) -> str:
    message, name = _message(fields), "TopicArn"
    if name not in fields:
        if "PhoneNumber" in fields:
            return _receipt((mobile.send_sms(broker, caller, fields, message), None))
        if ":endpoint/" in (text(fields, "TargetArn") or ""):
            return _receipt((mobile.push(broker, caller, fields, message), None))
        if (name := "TargetArn") not in fields:
            raise invalid_parameter("TopicArn or TargetArn Reason: no value for required parameter")
    topic = named_topic(broker, caller, fields, "Publish", name)
    return _receipt(broker.topics.publishing.publish(topic, message, caller.url, caller.trace))


def publish_batch(broker: Broker, caller: Caller, fields: Fields) -> str:
    topic = named_topic(broker, caller, fields, "Publish")
    entries = [
        (text(entry, "Id") or "", _message(entry))
        for entry in members(fields, "PublishBatchRequestEntries", "member")
    ]
    results = broker.topics.publishing.publish_batch(topic, entries, caller.url, caller.trace)
    sent, failed = [], []
    # An ID that SNS accepts needs no escaping.
    for (entry_id, _), result in zip(entries, results, strict=True):
        if isinstance(result, RequestError):
            fault = {"Code": result.code, "Message": result.text, "SenderFault": True}
            failed.append(f"<member><Id>{entry_id}</Id>{xml(fault)}</member>")
        else:
            sent.append(f"<member><Id>{entry_id}</Id>{_receipt(result)}</member>")
    return f"<Successful>{''.join(sent)}</Successful><Failed>{''.join(failed)}</Failed>"


def _receipt(receipt: Receipt) -> str:
    message_id, number = receipt
    sequence = f"<SequenceNumber>{number}</SequenceNumber>" if number else ""
    return f"<MessageId>{message_id}</MessageId>{sequence}"


def _message(fields: Fields) -> Message:
    body, attributes = text(fields, "Message") or "", _attributes(fields)
    if _HAS_NONE_RARE(fields):
        return Message(body, attributes)
    subject, kind, group, deduplication_id = (text(fields, name) for name in _RARE_FIELDS)
    return Message(body, attributes, None, subject, kind, group, deduplication_id)


def _attributes(fields: Fields) -> dict[str, dict[str, str]]:
    attributes = {}
    for entry in structure(structure(fields, "MessageAttributes"), "entry").values():
        try:
            name, value = entry["Name"], entry["Value"]
            is_plain = type(name) is type(value["DataType"]) is type(value["StringValue"]) is str
        except (KeyError, TypeError):
            is_plain = False
        if not is_plain or len(value) > 2:
            name, value = _unusual_attribute(entry)
        attributes[name] = value
    return attributes


def _unusual_attribute(entry: Fields | str) -> tuple[str, dict[str, str]]:
    if isinstance(entry, str):
        raise malformed("MessageAttributes.entry must be a numbered list")
    name, given = text(entry, "Name") or "", structure(entry, "Value")
    value = {key: each for key in _VALUE_FIELDS if (each := text(given, key))}
    try:
        a2b_base64(value.get("BinaryValue", ""), strict_mode=True)
    except ValueError:
        raise malformed(f"The BinaryValue of message attribute '{name}' is not base64") from None
    return name, value


ACTIONS: dict[str, Action] = {"Publish": publish, "PublishBatch": publish_batch}
