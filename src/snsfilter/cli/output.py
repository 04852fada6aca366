"""What commands print with: the `--format` option, JSON, tables and remarks."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from itertools import zip_longest
from typing import Any, TextIO, TypeVar, cast

import click

from snsfilter.base.secrets import json_without_hidden, without_hidden
from snsfilter.base.text import printable

Command = TypeVar("Command", bound=Callable[..., Any])


def format_option(*others: str) -> Callable[[Command], Command]:
    """`--format`, passed as `output_format`: `text`, which is the default, or one of `others`."""
    choices = click.Choice(["text", *others], case_sensitive=False)
    return click.option(
        "--format", "output_format", type=choices, default="text", help="How to print the result."
    )


class _MaskingStream:
    """Messages that a command passes on are data, and go to `buffer` as they are."""

    encoding = "utf-8"
    """If it were ASCII, click would write to `buffer` itself."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(without_hidden(text) if text else text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def masking_secrets() -> Iterator[None]:
    """Whatever is printed inside shows nothing that a source has hidden."""
    out, err = (cast("TextIO", _MaskingStream(each)) for each in (sys.stdout, sys.stderr))
    with redirect_stdout(out), redirect_stderr(err):
        yield


def print_json(document: object) -> None:
    click.echo(json_without_hidden(json.dumps(document, indent=2)))


def remark(text: str) -> None:
    """Say something beside the result, on standard error."""
    click.echo(printable(text), err=True)


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], *, right: Collection[str] = ()
) -> None:
    """Cells are plain text and are never cut short. `right` names the columns of numbers."""
    # Laying out a rich.Table takes seconds for 10,000 subscriptions, so rich only measures.
    from rich.cells import cell_len

    lines = [list(headings), *([printable(without_hidden(x)) for x in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip_longest(*lines, fillvalue="")]

    def padded(cell: str, heading: str, width: int) -> str:
        padding = " " * (width - cell_len(cell))
        return padding + cell if heading in right else cell + padding

    first, *others = ("  ".join(map(padded, line, headings, widths)).rstrip() for line in lines)
    click.echo("\n".join([click.style(first, bold=True), *others]))
