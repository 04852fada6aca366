"""Tell a value that is meant from a default that whoever deploys it is meant to replace."""

from __future__ import annotations

import re

from snsfilter.linter.spans import line_at
from snsfilter.sns.arn import is_whole_arn, looks_like_arn
from snsfilter.sns.subscribe import REDRIVE, ROLE
from snsfilter.sns.targets import DEAD_LETTERS
from snsfilter.sources.documents.nodes import Entry, Text, chosen_arm, text_of
from snsfilter.sources.resources import Resource
from snsfilter.sources.settings import json_field

_WHOLE_URL = re.compile(r"https?://[\w-]+\.\w.*")
_RESOURCE_NAME = r"aws_(sns|sqs|lambda)_\w+\.\S+\.(function_)?name"
_NEAR = 200
"""How far from its key a value is sought, since a line may be a whole file."""


def is_stand_in(resource: Resource, name: str) -> bool:
    """Such as `your-email`. What is written out right after its key is meant."""
    entry = resource.entry(name) if name in ("Endpoint", "TopicName", ROLE, REDRIVE) else None
    if entry is None:
        return False
    is_redrive = name == REDRIVE
    value = chosen_arm(json_field(entry.value, DEAD_LETTERS) if is_redrive else entry.value)
    if isinstance(value, Text) and name == "Endpoint":
        return _starts_with_a_stand_in(entry, value)
    text = text_of(value)
    if text is None or is_whole_arn(text) or _WHOLE_URL.fullmatch(text):
        return False
    if resource.value("IsListed"):
        return True
    text = text or '""'
    key = DEAD_LETTERS if is_redrive else r"^\W*\w+"
    is_written_out = re.search(rf"{key}\W*{re.escape(text)}", _near(entry, text))
    return not (is_written_out or names_a_resource(resource, name))


def names_a_resource(resource: Resource, name: str) -> bool:
    """Terraform knows a resource's name before a deploy, so the value alone does not show this."""
    test = re.search if name == REDRIVE else re.fullmatch
    return bool(test(_RESOURCE_NAME, text_of(resource.written(name)) or ""))


def _starts_with_a_stand_in(entry: Entry, value: Text) -> bool:
    """As `${BaseUrl}/hook/${Key}` does, if the first is empty by default."""
    start = next(filter(None, value.parts), None)
    if not isinstance(start, str) or "://" in start or looks_like_arn(start):
        return False
    return not re.search(rf"""["' ]{re.escape(start)}""", _near(entry, start))


def _near(entry: Entry, text: str) -> str:
    span, column = entry.key_span, (entry.key_span.column or 1) - 1
    return f"{line_at(span)[column : column + len(text) + _NEAR]}\n{line_at(span, 1)}"
