"""Tell a Publish request with extra or differently spelt fields from a bare body."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from snsfilter.base.spelling import nearest

PUBLISH_FIELDS = frozenset(
    {
        "TopicArn",
        "TargetArn",
        "PhoneNumber",
        "Message",
        "Subject",
        "MessageStructure",
        "MessageAttributes",
        "MessageDeduplicationId",
        "MessageGroupId",
    }
)
BATCH_FIELD = "PublishBatchRequestEntries"

TELLING_STARTS = ("mes", "top", "tar", "pub", "sub")
"""Only a record with a key that starts so, in any letter case, is ever a lookalike or respelt."""

# Many real bodies have a message, a subject or a phone number, but none of these.
_MARKS = (
    "topicarn",
    "targetarn",
    "messageattributes",
    "messagestructure",
    "messagegroupid",
    "messagededuplicationid",
)
_BODY_NAMES = ("message", "messagebody", "body", "msg", "payload")
_SHORT_NAMES = ("topic", "attributes", "entries", "id", "messageid", "groupid")
_SEPARATORS = re.compile(r"[_\- ]")


def _folded(key: str) -> str:
    return _SEPARATORS.sub("", key).lower()


_BY_FOLDED = {_folded(name): name for name in (*PUBLISH_FIELDS, BATCH_FIELD)}
_NAMES = frozenset({*_BY_FOLDED, *_BODY_NAMES, *_SHORT_NAMES})


def is_lookalike(record: dict[str, Any]) -> bool:
    """Of a record that has no format's shape."""
    has_only_its_fields = all(map(_field_for, record))
    text = (respelt(record) if has_only_its_fields else record).get("Message")
    return has_request_keys(record, isinstance(text, str) and text.startswith("{"))


def has_request_keys(keys: Iterable[str], holds_json: bool) -> bool:
    """`holds_json` says that there is a `Message`, whose text starts as a JSON object does."""
    return _has_request_keys(frozenset(map(_stand_in, keys)), holds_json)


@lru_cache(maxsize=4096)
def _stand_in(key: str) -> str:
    """All the keys that resemble no field are alike, so ever new ones need no new verdict."""
    folded = _folded(key)
    if folded in _NAMES or any(
        _is_spelling_of(folded, name) for name in _near_in_size(len(folded))
    ):
        return key
    return TELLING_STARTS[0] if key[:3].lower() in TELLING_STARTS else ""


@lru_cache(maxsize=64)
def _near_in_size(size: int) -> list[str]:
    return [name for name in ("message", *_MARKS) if abs(len(name) - size) <= 1]


@lru_cache(maxsize=1024)
def _has_request_keys(keys: frozenset[str], holds_json: bool) -> bool:
    telling = [_folded(key) for key in keys if key[:3].lower() in TELLING_STARTS]
    if not telling:
        return False
    if holds_json or _folded(BATCH_FIELD) in telling:
        return True
    if {"Message", "MessageId"} <= keys <= {*PUBLISH_FIELDS, "MessageId"}:
        return True
    folded = list(map(_folded, keys))
    if _is_bare_request(keys, set(folded)):
        return True
    marks = {mark for mark in _MARKS for key in folded if _is_spelling_of(key, mark)}
    has_body = any(key in _BODY_NAMES or _is_spelling_of(key, "message") for key in folded)
    return len(marks) + has_body > 1


def _is_bare_request(keys: frozenset[str], folded: set[str]) -> bool:
    """Fields that a body may have too, but not with no other."""
    if "Message" in keys and len(keys) > 1 and PUBLISH_FIELDS.issuperset(keys):
        return True
    has_content = not folded.isdisjoint(("message", "entries"))
    is_addressed = not folded.isdisjoint(("topicarn", "topic", "attributes"))
    return has_content and is_addressed and folded <= {*_BY_FOLDED, *_SHORT_NAMES}


def _is_spelling_of(key: str, name: str) -> bool:
    """One letter may be lost, added or swapped, so `messageid` is no spelling of `message`."""
    is_near = abs(len(key) - len(name)) <= 1 and key != f"{name}s"
    return key == name or (is_near and len({*key} ^ {*name}) <= 1 and bool(nearest(key, [name])))


def respelt(request: dict[str, Any]) -> dict[str, Any]:
    """With Publish's spelling for fields such as `topicArn` and `message_attributes`."""
    if PUBLISH_FIELDS.issuperset(request):
        return request
    return {name: value for key, value in request.items() if (name := _field_for(key))} | request


def _field_for(key: str) -> str | None:
    return _BY_FOLDED.get(_folded(key)) if key[:3].lower() in TELLING_STARTS else None
