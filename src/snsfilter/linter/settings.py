"""Switch rules off: by name, or by a comment at the policy."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from snsfilter.base.errors import Span
from snsfilter.linter.rules import rule_called
from snsfilter.linter.spans import SourceLines

_COMMENT = re.compile(r"(?:#|//|/\*)\s*snsfilter:\s*ignore(?:\s*\[([^\]]*)\]|\s*(?:$|\*/|--))")
_LONGEST_COMMENTED_LINE = 2000


def rule_names(given: Iterable[str], place: Span | None = None) -> tuple[str, ...]:
    """Splits at commas. Raises `InputError` for a name that no rule has."""
    names = (name for text in given for name in text.replace(",", " ").split())
    return tuple(rule_called(name, place).name for name in names)


def is_ignored_at(rule: str, spans: Iterable[Span | None], sources: SourceLines) -> bool:
    """Whether a comment on the first line of a span, or just above it, switches the rule off."""
    for span in spans:
        for line in _commentary(span, sources) if span else ():
            comment = _COMMENT.search(line) if len(line) < _LONGEST_COMMENTED_LINE else None
            if comment and (comment[1] is None or rule in comment[1].replace(",", " ").split()):
                return True
    return False


def _commentary(span: Span, sources: SourceLines) -> Iterator[str]:
    if not span.line:
        return
    yield sources.line(span.file, span.line) or ""
    for number in range(span.line - 1, 0, -1):
        line = (sources.line(span.file, number) or "")[:_LONGEST_COMMENTED_LINE].lstrip()
        if not line.startswith(("#", "//", "/*")):
            return
        yield line
