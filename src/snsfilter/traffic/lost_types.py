"""Give the attributes of Lambda's SNS events the types that they have lost."""

from __future__ import annotations

from collections.abc import Mapping

from snsfilter import reference
from snsfilter.sns import Message
from snsfilter.sns.lost_types import other_type


def restore_types(message: Message, declared: Mapping[str, str]) -> None:
    """Give a Lambda SNS record's attributes the `declared` types, and note those still in doubt.

    One in doubt stays a String, unless that would make it malformed, as an array's quotes do.
    """
    attributes, lost = dict(message.attributes), []
    for name, attribute in message.attributes.items():
        if attribute.get("DataType") != "String":
            continue
        text = attribute.get("StringValue", "")
        other = other_type(text)
        if name in declared:
            # Publish took the message, so a value that is no number was not sent as one.
            if declared[name] != "Number" or other == "Number":
                attributes[name] = {**attribute, "DataType": declared[name]}
        elif other:
            lost.append(name)
            if not _is_well_formed_string(text):
                attributes[name] = {**attribute, "DataType": other}
    message.attributes, message.lost_types = attributes, tuple(lost)


def _is_well_formed_string(text: str) -> bool:
    try:
        reference.attribute_value("String", text)
    except ValueError:
        return False
    return True
