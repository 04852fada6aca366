"""The `snsfilter` program: find the command, and turn each way of failing into an exit status."""

from __future__ import annotations

import io
import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

import click

from snsfilter.errors import InputError, PolicyError
from snsfilter.extras import MissingExtraError
from snsfilter.text import printable

_COMMANDS = (
    "route",
    "match",
    "tree",
    "lint",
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

    def invoke(self, ctx: click.Context) -> None:
        # Left to click, Ctrl-C and a closed pipe would exit with 1, which means a negative answer.
        try:
            try:
                super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except (InputError, PolicyError, MissingExtraError) as error:
            _fail(str(error), _COULD_NOT_RUN)
        except BrokenPipeError:
            _discard_output()
            sys.exit(_PIPE_CLOSED)
        except OSError as error:
            _discard_output()
            place = f"{error.filename}: " if error.filename else ""
            _fail(f"{place}{error.strerror or error}", _COULD_NOT_RUN)
        except MemoryError:
            _fail("out of memory", _COULD_NOT_RUN)
        except KeyboardInterrupt:
            _fail("interrupted", _INTERRUPTED)


def _fail(cause: str, status: int) -> NoReturn:
    click.echo("error: " + "\n".join(map(printable, cause.split("\n"))), err=True)
    sys.exit(status)


def _discard_output() -> None:
    """Python flushes standard output on exit, and would report the same failure again."""
    if sys.__stdout__ and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="snsfilter")
def cli() -> None:
    """Get Amazon SNS's own verdict on filter policies and messages, locally.

    Exit status: 0 is fine, 1 is a negative answer, 2 is that the command could not run.
    """


def main() -> None:
    # SIGTERM unwinds as Ctrl-C does, so that unfinished output is removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    cli(prog_name="snsfilter")
