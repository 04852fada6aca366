"""The options of every command that reads a SOURCE."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any

import click

from snsfilter.base.errors import InputError, Span
from snsfilter.base.spelling import suggestion
from snsfilter.base.text import quoted
from snsfilter.cli.output import remark
from snsfilter.policy import Scope
from snsfilter.sns import Subscription


@dataclass(frozen=True, slots=True)
class SourceOptions:
    scope: str | None = None
    variables: Mapping[str, str] = field(default_factory=dict)
    var_files: tuple[Path, ...] = ()
    topics: tuple[str, ...] = ()
    endpoint_url: str | None = None

    def load(self, source: str | Path) -> list[Subscription]:
        """The subscriptions of every topic, or of those that `--topic` names."""
        from snsfilter.sources.caveats import caveats
        from snsfilter.sources.survey import take_inventory
        from snsfilter.sources.topics import on_topics

        given = self.scope, self.variables, self.var_files
        inventory = take_inventory([Path(source)], *given, endpoint_url=self.endpoint_url)
        found = inventory.deployed()
        chosen = on_topics(found, self.topics) if self.topics and found else found
        for caveat in caveats(inventory, chosen):
            remark(caveat)
        return chosen

    def load_some(self, source: str | Path) -> list[Subscription]:
        """As `load`, but at least one."""
        if subscriptions := self.load(source):
            return subscriptions
        raise InputError("found no subscriptions", Span(str(source)))

    def load_topic(self, source: str | Path, names: Sequence[str] = ()) -> list[Subscription]:
        """The subscriptions of one topic, at least one. `names` picks some, and so the topic."""
        from snsfilter.sources.topics import require_one_topic

        subscriptions = self.load_some(source)
        if names:
            by_name = {each.name: each for each in subscriptions}
            for name in names:
                if name not in by_name:
                    cause = f"no subscription is called {quoted(name)}; {suggestion(name, by_name)}"
                    raise InputError(cause)
            subscriptions = [by_name[name] for name in dict.fromkeys(names)]
        if not self.topics:
            require_one_topic(subscriptions)
        return subscriptions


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
    @wraps(command)
    def with_options(
        *arguments: Any,
        scope: str | None,
        variables: dict[str, str],
        var_files: tuple[Path, ...],
        topics: tuple[str, ...],
        endpoint_url: str | None,
        **others: Any,
    ) -> Any:
        options = SourceOptions(scope, variables, var_files, topics, endpoint_url)
        return command(*arguments, source_options=options, **others)

    return with_options
