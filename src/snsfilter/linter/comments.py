"""Comments that switch rules off."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from snsfilter.base.errors import Span
from snsfilter.linter.spans import SourceLines

_COMMENT = re.compile(
    r"(?:#|//|/\*)\s*(snsfilter:\s*ignore)(?:\s*\[(?P<names>[^\]]*)\]|(?P<all>\s*(?:$|\*/|--)))?"
)
_LONGEST_COMMENTED_LINE = 2000


def is_ignored_at(rule: str, spans: Iterable[Span | None], lines: SourceLines) -> bool:
    """Whether a comment on the first line of a span, or just above it, switches the rule off."""
    return any(
        comment["all"] is not None or rule in _names(comment)
        for span in spans
        if span
        for line in _commentary(span, lines)
        for comment in _comments(line)
    )


def named_in_comments(file: str, lines: SourceLines) -> Iterator[tuple[Span, list[str]]]:
    """Each comment but those that cover every rule, with the names in its brackets."""
    for number, line in enumerate(lines.of(file), 1):
        for comment in _comments(line):
            if comment["all"] is None:
                yield (
                    Span(file, number, comment.start(1) + 1, number, comment.end() + 1),
                    _names(comment),
                )


def _comments(line: str) -> Iterable[re.Match[str]]:
    is_candidate = "snsfilter:" in line and len(line) < _LONGEST_COMMENTED_LINE
    return _COMMENT.finditer(line) if is_candidate else ()


def _names(comment: re.Match[str]) -> list[str]:
    return (comment["names"] or "").replace(",", " ").split()


def _commentary(span: Span, lines: SourceLines) -> Iterator[str]:
    if not span.line:
        return
    yield lines.line(span.file, span.line) or ""
    for number in range(span.line - 1, 0, -1):
        line = (lines.line(span.file, number) or "")[:_LONGEST_COMMENTED_LINE].lstrip()
        if not line.startswith(("#", "//", "/*")):
            return
        yield line
