"""Build HTML in which every string is text, and shows no secret, unless it is `Html`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from html import escape
from urllib.parse import urlencode

from snsfilter.base.secrets import masked
from snsfilter.base.text import printable

_LONGEST_TEXT = 4000


class Html(str):
    pass


Part = str | int | None


def _shown(part: Part) -> str:
    if part is None or isinstance(part, Html):
        return part or ""
    if isinstance(part, int):
        return f"{part:,}"
    # Masked before the last cut, which could otherwise leave half of a secret.
    text = masked(part[: 4 * _LONGEST_TEXT])
    if len(text) > _LONGEST_TEXT or len(part) > 4 * _LONGEST_TEXT:
        text = f"{text[:_LONGEST_TEXT]}… ({len(part):,} characters in all)"
    return escape("\n".join(map(printable, text.split("\n"))))


def joined(parts: Iterable[Part]) -> Html:
    return Html("".join(map(_shown, parts)))


def tag(name: str, *parts: Part, style: str = "") -> Html:
    start = f'{name} class="{style}"' if style else name
    return Html(f"<{start}>{joined(parts)}</{name}>")


def link(text: str, **query: str) -> Html:
    address = escape(f"/_snsfilter/?{urlencode(query)}".rstrip("?"))
    return Html(f'<a href="{address}">{_shown(text)}</a>')


def table(headings: Sequence[str], rows: Iterable[Sequence[Part]], if_empty: str = "") -> Html:
    """Each cell carries its heading, which a narrow screen shows beside it."""
    body = joined(tag("tr", *map(_cell, headings, row)) for row in rows)
    if not body:
        return tag("p", if_empty, style="quiet")
    head = tag("tr", *(tag("th", heading) for heading in headings))
    return tag("table", tag("thead", head), tag("tbody", body))


def _cell(heading: str, part: Part) -> Html:
    return Html(f'<td data-heading="{escape(heading)}">{tag("div", part)}</td>')


def moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S} UTC"
