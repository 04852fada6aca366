"""Facts that some formats lose, and whether a verdict depends on one."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import combinations

import orjson

from snsfilter import reference
from snsfilter.attributes import Attributes
from snsfilter.errors import InputError
from snsfilter.message import Message
from snsfilter.policy import Policy, Scope
from snsfilter.publish import NUMBER
from snsfilter.subscription import Subscription
from snsfilter.text import printable, quoted

# The work is exponential in the first, and quadratic in the second.
_MOST_COMBINED = 8
_MOST_LOST = 200


def restore_types(message: Message, declared: Mapping[str, str]) -> None:
    """Give a Lambda SNS record's attributes the `declared` types, and note those still in doubt.

    One in doubt stays a String, unless that would make it malformed, as an array's quotes do.
    """
    attributes, lost = dict(message.attributes), []
    for name, attribute in message.attributes.items():
        if attribute.get("DataType") != "String":
            continue
        text = attribute.get("StringValue", "")
        other = _other_type(text)
        if name not in declared:
            lost += [name] if other else []
            if other and not _is_well_formed_string(text):
                attributes[name] = _swapped(attribute)
        elif declared[name] != "Number" or other == "Number":
            # Publish took the message, so a value that is no number was not sent as one.
            attributes[name] = {**attribute, "DataType": declared[name]}
    message.attributes, message.lost_types = attributes, tuple(lost)


def lost_fact(subscription: Subscription, message: Message) -> InputError | None:
    """The error to stop with, if the subscription's verdict depends on what the format lost."""
    policy = subscription.policy
    if policy is None or policy.scope is Scope.BODY:
        return None
    name = quoted(subscription.name)
    if message.lost_attributes:
        hint = ""
        if '"MessageAttributes"' in message.body:
            hint = "; if it is no body but a request or an envelope, say so with `--input-format`"
        return InputError(
            f"{name} filters on attributes, and this record has lost them: a bare body or a raw "
            "archive keeps none, and SQS returns them only with `--message-attribute-names All`; "
            "use a capture that has them, or pass `--no-attributes` if there really were none"
            + hint,
            message.place,
        )
    verdicts = {
        reference.matches(policy, message.body, attributes)
        for attributes in readings(message, frozenset([names_read(policy)]))
    }
    if len(verdicts) == 1:
        return None
    flags = " ".join(
        "--attribute-type " + shlex.quote(printable(f"{lost}={_other_type(_text(message, lost))}"))
        for lost in message.lost_types
    )
    return InputError(
        f"the verdict of {name} depends on attribute types that this record has lost, as Lambda's "
        f"SNS events turn Number and String.Array into String; say what the publisher sent, as in "
        f"`{flags}`, with `=String` for one that really is a string",
        message.place,
    )


def names_read(policy: Policy) -> frozenset[str]:
    """The attributes that a policy can see into. An array's objects add to the path."""
    paths = {condition.path for clause in policy.clauses for condition in clause}
    starts = {path[:at] for path in paths for at, c in enumerate(path[:257]) if c == "."}
    return frozenset(paths | starts)


def readings(message: Message, name_sets: frozenset[frozenset[str]]) -> Iterator[Attributes]:
    """Enough of the ways that the attributes may have been sent to show every possible verdict.

    `name_sets` has the `names_read` of each policy in question.
    """
    given = message.attributes
    for changed in _changes(message.lost_types, name_sets):
        yield {**given, **{name: _swapped(given[name]) for name in changed}}


@lru_cache(maxsize=256)
def _changes(lost: tuple[str, ...], name_sets: frozenset[frozenset[str]]) -> set[tuple[str, ...]]:
    # An attribute that no policy reads matters only by being malformed, and one is enough for that.
    changes = {(), *((name,) for name in lost)}
    for names in {tuple(name for name in lost if name in names) for names in name_sets}:
        if len(names) > _MOST_COMBINED or len(lost) > _MOST_LOST:
            raise InputError("too many attributes have lost their types; pass `--attribute-type`")
        for count in range(2, len(names) + 1):
            changes.update(combinations(names, count))
    return changes


def _swapped(attribute: Mapping[str, str]) -> dict[str, str | None]:
    text = attribute["StringValue"]
    data_type = _other_type(text) if attribute["DataType"] == "String" else "String"
    return {"DataType": data_type, "StringValue": text}


def _text(message: Message, name: str) -> str:
    text: str = message.attributes[name]["StringValue"]
    return text


def _other_type(text: str) -> str | None:
    """What a value that arrives as a String may have been sent as."""
    if NUMBER.fullmatch(text):
        return "Number"
    if text.lstrip().startswith("["):
        with suppress(orjson.JSONDecodeError):
            orjson.loads(text)
            return "String.Array"
    return None


def _is_well_formed_string(text: str) -> bool:
    try:
        reference.attribute_value("String", text)
    except ValueError:
        return False
    return True
