"""The `snsfilter` program: find the command, and turn each way of failing into an exit status."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import NoReturn, TextIO

import click

from snsfilter.base.errors import InputError, PolicyError
from snsfilter.base.extras import MissingExtraError
from snsfilter.base.text import printable
from snsfilter.cli.output import masking_secrets

_COMMANDS = (
    "route",
    "match",
    "tree",
    "lint",
    "rule",
    "explain",
    "test",
    "diff",
    "shrink",
    "topic",
    "cost",
    "serve",
)
_COULD_NOT_RUN = 2
_INTERRUPTED = 130
_PIPE_CLOSED = 141


class _Commands(click.Group):
    """Imports only the command that runs, since imports are most of a short run's time."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"snsfilter.cli.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _ending_cleanly():  # `--help` and `--version` print here.
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        with masking_secrets(), _ending_cleanly():
            super().invoke(ctx)


@contextmanager
def _ending_cleanly() -> Iterator[None]:
    """Left to click, Ctrl-C and a failed write would exit with 1, which means a negative answer."""
    try:
        try:
            yield
        finally:
            if not isinstance(sys.exception(), KeyboardInterrupt):
                sys.stdout.flush()
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        _exit(_COULD_NOT_RUN)
    except (InputError, PolicyError, MissingExtraError) as error:
        _fail(str(error))
    except BrokenPipeError:
        _exit(_PIPE_CLOSED)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}")
    except MemoryError:
        _fail("out of memory")
    except KeyboardInterrupt:
        _discard(sys.stdout)  # Its reader may have stalled, and a flush would wait for it.
        _fail("interrupted", _INTERRUPTED)


def _fail(cause: str, status: int = _COULD_NOT_RUN) -> NoReturn:
    with suppress(OSError):
        click.echo("error: " + "\n".join(map(printable, cause.split("\n"))), err=True)
    _exit(status)


def _exit(status: int) -> NoReturn:
    # Python flushes both streams on exit, and a second failure would change the status.
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            _discard(stream)
    sys.exit(status)


def _discard(stream: TextIO) -> None:
    with suppress(OSError), open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="snsfilter")
def cli() -> None:
    """Get Amazon SNS's own verdict on filter policies and messages, locally.

    Exit status: 0 is fine, 1 is a negative answer, 2 is that the command could not run.
    """


def run() -> None:
    # SIGTERM unwinds as Ctrl-C does, so that unfinished output is removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    if sys.stdout is None:
        click.echo("error: standard output is closed", err=True)
        sys.exit(_COULD_NOT_RUN)
    # Always buffered: under PYTHONUNBUFFERED, a write that a full disk cuts short raises no error.
    sys.stdout = open(  # noqa: SIM115
        sys.stdout.fileno(),
        "w",
        encoding=sys.stdout.encoding,
        errors="backslashreplace",
        closefd=False,
    )
    cli(prog_name="snsfilter")
