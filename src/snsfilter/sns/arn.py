"""Amazon resource names."""

from __future__ import annotations

import re
from typing import NamedTuple, Self

from snsfilter.sns.errors import invalid_parameter

ARN_START = "arn:"
FUNCTION = "function:"
"""Comes before a function's name in its ARN."""
_ELEMENTS = 6
_PARTITIONS = {"cn-": "aws-cn", "us-gov-": "aws-us-gov", "us-iso-": "aws-iso"}
_WHOLE = re.compile(r"arn:aws[a-z-]*:[a-z0-9]+:[a-z0-9-]*:[0-9]{12}:.+")
_QUEUE_URL = re.compile(r"https://sqs\.([^./]+)\.[^/]+/([^/]+)/[^/]+/?")
_NAME = re.compile(FUNCTION + r"([^:]*):?(.*)|^([^:/]*):([^:/]*)$|([^:/]*)()/?$")


class Arn(NamedTuple):
    partition: str
    service: str
    region: str
    account: str
    resource: str

    @classmethod
    def parse(cls, text: str | None) -> Self | None:
        """None for what is not an ARN."""
        prefix, *parts = (text or "").split(":", _ELEMENTS - 1)
        return cls(*parts) if prefix == "arn" and len(parts) == _ELEMENTS - 1 else None

    @classmethod
    def of(cls, text: str) -> Self:
        """Of a text that is known to be an ARN."""
        return cls(*text.split(":", _ELEMENTS - 1)[1:])

    @property
    def name(self) -> str:
        """Of the topic, queue, function or stream. A subscription's ARN gives its topic's."""
        name = self.resource.removeprefix(FUNCTION).removeprefix("deliverystream/")
        return name.partition(":")[0]

    @property
    def topic(self) -> Arn | None:
        """The topic of a subscription's ARN, which is the topic's and an ID."""
        name, colon, _ = self.resource.partition(":")
        return self._replace(resource=name) if colon and self.service == "sns" else None

    def __str__(self) -> str:
        return ":".join(("arn", *self))


class Place(NamedTuple):
    """Where something is. A part is empty if that is not shown."""

    region: str = ""
    account: str = ""

    @classmethod
    def of(cls, text: str | None) -> Self:
        """From an ARN, or a queue's URL."""
        if arn := Arn.parse(text):
            return cls(arn.region, arn.account)
        return cls(*url.groups()) if (url := _QUEUE_URL.fullmatch(text or "")) else cls()


def partition(region: str) -> str:
    return next((name for start, name in _PARTITIONS.items() if region.startswith(start)), "aws")


def looks_like_arn(text: object) -> bool:
    """It is meant as one, whether or not it is valid."""
    return str(text).startswith(ARN_START)


def is_whole_arn(text: str) -> bool:
    """It has a real account's number, so it is no stand-in."""
    return bool(_WHOLE.fullmatch(text))


def name_and_qualifier(text: str) -> tuple[str, str]:
    """From an ARN, a URL or a name. Only a function has a qualifier: an alias or a version."""
    found = _NAME.search(text.removeprefix(ARN_START))
    last = (found and found.lastindex) or 0
    return (found[last - 1], found[last]) if found else (text, "")


def last_element(text: str) -> str:
    """The name in a topic's or a queue's ARN, or the ID in a subscription's. A name is its own."""
    return text.rpartition(":")[2]


def has_all_elements(text: str) -> bool:
    """All that SNS asks of an ARN before it looks it up."""
    return text.count(":") >= _ELEMENTS - 1


def check_arn(parameter: str, text: str | None) -> None:
    """Raise SNS's `RequestError` for a parameter that is missing or too short to be an ARN."""
    if text is None:
        raise invalid_parameter(f"{parameter} Reason: no value for required parameter")
    if not has_all_elements(text):
        raise invalid_parameter(
            f"{parameter} Reason: An ARN must have at least {_ELEMENTS} elements, "
            f"not {text.count(':') + 1}"
        )
