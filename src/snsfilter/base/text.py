"""Put users' text into messages, so that it stays text on a terminal."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches

from snsfilter.base.secrets import without_hidden

_LONGEST_QUOTE = 160  # Room for a subscription's ARN.
_MOST_CHOICES = 12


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


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a misspelling of, whatever its letter case."""
    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.7)
    return by_folded[close[0]] if close else None


def listed(names: Sequence[str], most: int = 5) -> str:
    """Users' names in backticks, and a count of those past the first few."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + rest


def suggestion(name: str, choices: Collection[str]) -> str:
    """What to say after a name that is not one of the choices."""
    if close := nearest(name, choices):
        return f"did you mean {quoted(close)}?"
    return f"choose from {listed(list(choices), _MOST_CHOICES)}"
