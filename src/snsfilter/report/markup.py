"""Put users' text into Markdown and CSV, so that it stays text."""

from __future__ import annotations

import re

from snsfilter.base.secrets import without_hidden
from snsfilter.base.text import printable


def code_span(text: str) -> str:
    """In a code span, users' text can make no link, mention or markup."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text or not text else ""
    return f"{fence}{padding}{printable(text)}{padding}{fence}"


def code_in_table(text: str) -> str:
    """A bar would end the cell, even in a code span, and a backslash could undo its escape."""
    return re.sub(r"(\\*)\|", r"\1\1\\|", code_span(without_hidden(text)))


def csv_cell(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = printable(without_hidden(text))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
