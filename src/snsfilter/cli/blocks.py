"""Print a report's blocks on a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from shutil import get_terminal_size
from typing import assert_never

import click

from snsfilter.base.secrets import masked
from snsfilter.base.text import printable
from snsfilter.cli.output import print_table
from snsfilter.report.blocks import Block, Bullets, Code, Section, TableBlock

_WIDEST_PROSE = 100


def print_blocks(blocks: Iterable[Block], *, unfold: bool) -> None:
    """A folded section is one line, unless `unfold`."""
    for index, block in enumerate(blocks):
        is_one_line = isinstance(block, Section) and block.is_folded and not unfold
        if index and not is_one_line:
            click.echo()
        match block:
            case Section(title) if is_one_line:
                click.echo(_wrapped(f"+ {title} (--all)", indent="  "))
            case Section(title, inner):
                click.secho(_wrapped(title), bold=True)
                print_blocks(inner, unfold=unfold)
            case TableBlock(headings, rows, numbers):
                print_table(headings, rows, right=numbers)
            case Bullets(items):
                for item in items:
                    click.echo(_wrapped(f"- {item}", indent="  "))
            case Code(text):
                click.echo(f"  {text}")
            case str():
                click.echo(_wrapped(block))
            case _:
                assert_never(block)


def _wrapped(text: str, indent: str = "") -> str:
    width = min(get_terminal_size((_WIDEST_PROSE, 0)).columns, _WIDEST_PROSE)
    return textwrap.fill(
        printable(masked(text)),
        width,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
