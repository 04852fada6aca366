"""Put users' text into messages, so that it stays text on a terminal."""

from __future__ import annotations

import json
from collections.abc import Sequence

from snsfilter.base.secrets import without_hidden

_LONGEST_VALUE = 120
_LIST_WIDTH = 60
_LONGEST_QUOTE = 160  # Room for a subscription's ARN.


def printable(text: str) -> str:
    """Escape control characters, line breaks, direction marks and lone surrogates."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def json_line(value: object, separators: tuple[str, str] | None = None) -> str:
    """JSON that is safe to print, with what is not printable escaped as JSON does it."""
    text = json.dumps(value, ensure_ascii=False, separators=separators)
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)


def quoted(text: str) -> str:
    """Users' text in backticks, on one line and cut to a readable length."""
    text = without_hidden(text)  # Once cut, a secret would not be recognised.
    if len(text) > _LONGEST_QUOTE:
        text = text[:_LONGEST_QUOTE] + "..."
    return f"`{printable(text)}`"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 key`, `1,200 keys`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 5) -> str:
    """Users' names in backticks, and a count of those past the first few."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + rest


def shown(value: object) -> str:
    """A value as JSON writes it, on one line and cut to a readable length."""
    text = without_hidden(json.dumps(value, ensure_ascii=False))
    return printable(text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "...")


def shown_list(values: Sequence[object]) -> str:
    """As many values as fit on a line, and how many more there are."""
    texts: list[str] = []
    for value in values:
        if sum(map(len, texts)) > _LIST_WIDTH or len(texts) == _LIST_WIDTH // 6:
            texts.append(f"and {len(values) - len(texts):,} more")
            break
        texts.append(shown(value))
    return ", ".join(texts)
