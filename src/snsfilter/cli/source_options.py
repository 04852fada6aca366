"""The options of every command that reads a SOURCE."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from msgspec import Struct, field

from snsfilter.base.errors import InputError, Span
from snsfilter.cli.output import remark
from snsfilter.policy import Scope
from snsfilter.sns import Subscription

if TYPE_CHECKING:
    from snsfilter.sources import Options, Source, Stack


class SourceOptions(Struct, frozen=True):
    scope: str | None = None
    variables: Mapping[str, str] = field(default_factory=dict)
    var_files: tuple[Path, ...] = ()
    topics: tuple[str, ...] = ()
    endpoint_url: str | None = None
    environment: str | None = None
    config: Path | None = None

    def options(self, **more: Any) -> Options:
        """`more` has the other fields of `Options`."""
        from snsfilter.sources import Options
        from snsfilter.sources.config import read_config

        given = self.scope, self.variables, self.var_files, self.endpoint_url
        return Options(*given, config=read_config(self.config) if self.config else None, **more)

    def read(self, *sources: str | Path, **more: Any) -> Source:
        from snsfilter.sources import read

        return read(sources, self.options(**more))

    def stack(self, source: str | Path) -> tuple[Stack, list[Subscription]]:
        """One environment, and the subscriptions that it deploys on the topics chosen.

        Remarks on what they rest on.
        """
        from snsfilter.sources.caveats import caveats, other_environments

        whole = self.read(source)
        stack = whole.stack(self.environment)
        for line in other_environments(whole) if self.environment is None else ():
            remark(line)
        found = stack.deployed(self.topics)
        for line in caveats(whole, stack, found):
            remark(line)
        return stack, found

    def load(self, source: str | Path) -> list[Subscription]:
        """The subscriptions of every topic, or of the one that `--topic` names."""
        return self.stack(source)[1]

    def load_some(self, source: str | Path) -> list[Subscription]:
        """As `load`, but at least one."""
        if subscriptions := self.load(source):
            return subscriptions
        raise InputError("found no subscriptions", Span(str(source)))

    def load_topic(self, source: str | Path, names: Sequence[str] = ()) -> list[Subscription]:
        """The subscriptions of one topic, at least one. `names` picks some, and so the topic."""
        from snsfilter.sources.select import named, require_one_topic

        subscriptions = self.load_some(source)
        if names:
            subscriptions = list(
                {s.name: s for s in (named(subscriptions, n) for n in names)}.values()
            )
        require_one_topic(subscriptions)
        return subscriptions


exclude_option = click.option(
    "--exclude", multiple=True, metavar="PATTERN", help="Leave out matching paths. Can be repeated."
)
config_option = click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Read settings from this file, in place of the nearest .snsfilter.toml.",
)


def _assignments(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    variables = {}
    for assignment in given:
        name, equals, value = assignment.partition("=")
        if not name or not equals:
            raise click.BadParameter(f"write NAME=VALUE, not {assignment!r}")
        variables[name] = value
    return variables


def source_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options that say how to read a SOURCE, passed as one `source_options`."""

    @click.option(
        "--scope",
        type=click.Choice([scope.value for scope in Scope], case_sensitive=False),
        metavar="SCOPE",
        help="A bare policy's scope: MessageAttributes (the default) or MessageBody.",
    )
    @click.option(
        "--var",
        "variables",
        multiple=True,
        metavar="NAME=VALUE",
        callback=_assignments,
        help="Set a variable or parameter. Can be repeated.",
    )
    @click.option(
        "--var-file",
        "var_files",
        multiple=True,
        type=click.Path(dir_okay=False, path_type=Path),
        help="Read variables from a .tfvars, JSON or YAML file. Can be repeated.",
    )
    @click.option(
        "--topic",
        "topics",
        multiple=True,
        metavar="NAME",
        help="Use only this topic. Repeat it when one topic goes by several names.",
    )
    @click.option(
        "--endpoint-url", metavar="URL", help="Read a topic's ARN from here, in place of AWS."
    )
    @click.option(
        "--env",
        "environment",
        metavar="NAME",
        help="Read this environment: a stage, a .tfvars file's name and so on.",
    )
    @config_option
    @wraps(command)
    def with_options(
        *arguments: Any,
        scope: str | None,
        variables: dict[str, str],
        var_files: tuple[Path, ...],
        topics: tuple[str, ...],
        endpoint_url: str | None,
        environment: str | None,
        config: Path | None,
        **others: Any,
    ) -> Any:
        given = scope, variables, var_files, topics, endpoint_url, environment, config
        return command(*arguments, source_options=SourceOptions(*given), **others)

    return with_options
