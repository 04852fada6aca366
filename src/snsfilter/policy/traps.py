"""The common false beliefs about filters: how each one shows, and what to do about it."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Sequence
from urllib.parse import quote_plus

from msgspec.structs import replace

from snsfilter.base.secrets import without_hidden
from snsfilter.base.spelling import similar_keys
from snsfilter.base.text import quoted, shown
from snsfilter.policy import Scope
from snsfilter.policy import matchers as m
from snsfilter.policy.limits import MAX_STARS

ABSENT = m.Exists(False)
NULL = m.EqualsKeyword(None)

ADD_ABSENT = 'add `{"exists": false}` to its list to take messages without the key'
SEND_ONE = "have the publisher send it, since a message with no attributes matches no policy"
USE_ABSENT = 'for that, write `{"exists": false}`'
NULL_IS_A_VALUE = "`null` does not match an absent key"
EXCLUSION_NEEDS_KEY = "`anything-but` does not match an absent key"
SUBJECT_IS_UNSEEN = "a policy cannot see the message's Subject"
SEND_AN_ARRAY = {
    Scope.ATTRIBUTES: 'SNS does not split a String: send a String.Array, as in `["a", "b"]`',
    Scope.BODY: "SNS does not split a string: send a JSON array",
}

_ESCAPE = re.compile(r"(%[0-9A-Fa-f]{2})")
_LIST = re.compile(r"\[?\s*([^\s,\[\]]+(?:\s*,\s*[^\s,\[\]]+)+),?\s*\]?")
_LONGEST_LIST = 400


def absence_trap(matchers: Sequence[m.Matcher]) -> tuple[str, str] | None:
    """The fact and the remedy, if the alternatives seem to take an absent key and do not."""
    if ABSENT in matchers:
        return None
    if NULL in matchers:
        return NULL_IS_A_VALUE, USE_ABSENT
    if any(isinstance(matcher, m.AnythingBut) for matcher in matchers):
        return EXCLUSION_NEEDS_KEY, ADD_ABSENT
    return None


def object_remedy(inner_key: str | None) -> str:
    """For a condition on an object, which has no value of its own."""
    example = f", such as {quoted(inner_key)}" if inner_key else ""
    return f"a condition, even `exists`, sees only leaves: test a key inside it{example}"


def boolean_remedy(matchers: Iterable[m.Matcher], seen: Iterable[object] = ()) -> str | None:
    """For a condition on an attribute, if it has `true` or `false`: in the letter case `seen`."""
    keywords = (each.keyword for each in matchers if isinstance(each, m.EqualsKeyword))
    spelt = {value.lower(): value for value in seen if isinstance(value, str)}
    words = (json.dumps(each) for each in keywords if each is not None)
    strings = " and ".join(f'"{spelt.get(word, word)}"' for word in words)
    return f"attributes have no Boolean type: write {strings} in the policy" if strings else None


def joined_values(
    matchers: Sequence[m.Matcher], seen: Collection[object]
) -> tuple[str, str] | None:
    """The fact and the remedy, if one string of the policy lists values that are `seen` alone."""
    for text in (matcher.text for matcher in matchers if isinstance(matcher, m.Equals)):
        missed = (item for item in listed_items(text) if m.Equals(item) not in matchers)
        if any(item in seen for item in missed) and text not in seen:
            return f"{shown(text)} is one value", f"write {shown(listed_items(text))}"
    return None


def is_subject(path: str) -> bool:
    return path.casefold() == "subject"


def subject_remedy(scope: Scope) -> str:
    place = "in the body" if scope is Scope.BODY else "as an attribute"
    return f"have the publisher send the text {place} as well"


def counterpart(path: str, of_other_scope: Collection[str]) -> str | None:
    """The key of the other scope that `path` seems to mean, at whatever depth."""
    if path in of_other_scope:
        return path
    return next((other for other, _ in similar_keys(path, of_other_scope)), None)


def holds_secret(text: str) -> bool:
    """A corrected secret would no longer be masked."""
    return without_hidden(text) != text


def is_broadcast(matcher: m.Matcher, alternatives: Sequence[m.Matcher]) -> bool:
    """A lone `*` beside other values is meant as it is, since a wildcard would need no others."""
    return matcher == m.Equals("*") and len(alternatives) > 1


def as_pattern(matcher: m.Matcher) -> m.Matcher | None:
    """What a string with a plain `*` would be if the star stood for any text."""
    match matcher:
        case m.Equals(text) if "*" in text:
            parts = text.split("*")
        case m.Prefix(text, False) if "*" in text:
            parts = [*text.removesuffix("*").split("*"), ""]
        case m.Suffix(text, False) if "*" in text:
            parts = ["", *text.removeprefix("*").split("*")]
        case _:
            return None
    if len(parts) > MAX_STARS + 1 or "" in parts[1:-1] or holds_secret(text):
        return None
    # These two cost no wildcard points.
    if len(parts) == 2 and any(parts) and not all(parts):
        return m.Prefix(parts[0]) if parts[0] else m.Suffix(parts[1])
    return m.Wildcard(tuple(parts))


def url_encoded(matcher: m.Matcher, kept: str = "") -> m.Matcher | None:
    """With its text as S3's events spell a key, but for `kept`. None if that changes nothing."""

    def encoded(text: str) -> str:
        pieces = _ESCAPE.split(text)
        pieces[::2] = [quote_plus(each, f"/*{kept}", errors="replace") for each in pieces[::2]]
        return "".join(pieces)

    changed: m.Matcher
    if isinstance(matcher, m.Wildcard):
        changed = m.Wildcard(tuple(map(encoded, matcher.parts)))
    elif isinstance(matcher, m.Equals | m.EqualsIgnoreCase | m.Prefix | m.Suffix):
        changed = replace(matcher, text=encoded(matcher.text))
    else:
        return None
    return None if changed == matcher else changed


def listed_items(value: object) -> list[str]:
    """The items of a string such as `a,b` or `[a, b]`. There are none in prose, or in `1,200`."""
    if (
        not isinstance(value, str)
        or "," not in value
        or len(value) > _LONGEST_LIST
        or holds_secret(value)
    ):
        return []
    if not (found := _LIST.fullmatch(value)) or re.fullmatch(r"\d{1,3}(,\d{3})+(\.\d+)?", value):
        return []
    return [item.strip().strip("'") for item in found[1].split(",")]
