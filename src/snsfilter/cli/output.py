"""What commands print with: the `--format` option, JSON, tables and remarks."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, TypeVar

import click

from snsfilter.text import printable

Command = TypeVar("Command", bound=Callable[..., Any])

_UNLIMITED_WIDTH = 100_000


def format_option(*others: str) -> Callable[[Command], Command]:
    """`--format`, passed as `output_format`: `text`, which is the default, or one of `others`."""
    choices = click.Choice(["text", *others], case_sensitive=False)
    return click.option(
        "--format", "output_format", type=choices, default="text", help="How to print the result."
    )


def print_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2))


def remark(text: str) -> None:
    """Say something beside the result, on standard error."""
    click.echo(printable(text), err=True)


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], *, right: Collection[str] = ()
) -> None:
    """Cells are plain text and are never cut short. `right` names the columns of numbers."""
    # rich takes longer to import than most commands take to run.
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for heading in headings:
        justify_right = heading in right
        table.add_column(
            Text(heading), justify="right" if justify_right else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH)
    with console.capture() as capture:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in capture.get().splitlines()))
