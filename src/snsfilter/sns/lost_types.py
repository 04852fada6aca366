"""What an attribute may have been, where Lambda's SNS events have made it a String."""

from __future__ import annotations

from contextlib import suppress

import orjson

from snsfilter.policy import Policy
from snsfilter.sns.publish import LONGEST_NAME, NUMBER


def other_type(text: str) -> str | None:
    """What a value that arrives as a String may have been sent as."""
    if NUMBER.fullmatch(text):
        return "Number"
    if text.lstrip().startswith("["):
        with suppress(orjson.JSONDecodeError):
            orjson.loads(text)
            return "String.Array"
    return None


def names_read(policy: Policy) -> frozenset[str]:
    """The attributes that a policy can see into. An array's objects add to the path."""
    paths = {condition.path for clause in policy.clauses for condition in clause}
    starts = {
        path[:at] for path in paths for at, c in enumerate(path[: LONGEST_NAME + 1]) if c == "."
    }
    return frozenset(paths | starts)
