"""`snsfilter explain`: say why each subscription does or does not get a message."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

import click

from snsfilter.base.attributes import typed_attribute
from snsfilter.base.errors import InputError
from snsfilter.base.text import quoted
from snsfilter.cli.message_options import MessageOptions, message_options
from snsfilter.cli.output import format_option, remark
from snsfilter.cli.source_options import SourceOptions, source_options
from snsfilter.policy import Scope
from snsfilter.sns import Message, RequestError, publish

if TYPE_CHECKING:
    from snsfilter.fanout import Fanout
    from snsfilter.report.explanation import MessageReport


@click.command()
@click.argument("source", type=click.Path())
@click.argument("messages", nargs=-1)
@click.option("-m", "--message", "body", metavar="BODY", help="A message's body, given inline.")
@click.option(
    "-a",
    "--attribute",
    "attributes",
    multiple=True,
    metavar="NAME[:TYPE]=VALUE",
    help="An attribute of the inline message, such as country=DE or amount:Number=640. "
    "Can be repeated.",
)
@click.option(
    "-s",
    "--subscription",
    "names",
    multiple=True,
    metavar="NAME",
    help="Explain only this subscription. Can be repeated.",
)
@click.option("--limit", type=click.IntRange(1, 2**31), metavar="N", help="Stop after N messages.")
@source_options
@message_options
@format_option("json")
def command(
    source: str,
    messages: tuple[str, ...],
    body: str | None,
    attributes: tuple[str, ...],
    names: tuple[str, ...],
    limit: int | None,
    source_options: SourceOptions,
    message_options: MessageOptions,
    output_format: str,
) -> None:
    """Say why each subscription does or does not get a message.

    Give MESSAGES as files, folders or -, or give one message with --message and --attribute.
    """
    from snsfilter.report.explanation import json_lines, text_lines

    if bool(messages) == (body is not None or bool(attributes)):
        raise click.UsageError("give either MESSAGES, or one message with --message or --attribute")
    subscriptions = source_options.load_topic(source, names)
    found: Iterable[Message]
    if messages:
        found = message_options.read(messages, subscriptions, limit=limit)
    else:
        if body is None and any(s.policy and s.policy.scope is Scope.BODY for s in subscriptions):
            remark("no --message was given, so the body is {}")
        types = message_options.reader.attribute_types
        found = [Message("{}" if body is None else body, _attributes(attributes, types))]

    lines = json_lines if output_format == "json" else text_lines
    for text in lines(_reports(found, message_options.fanout(subscriptions))):
        click.echo(text)


def _reports(messages: Iterable[Message], fanout: Fanout) -> Iterator[MessageReport]:
    from snsfilter.explanation.messages import explain_message
    from snsfilter.report.explanation import MessageReport

    message = None
    for message in messages:
        try:
            routing = fanout.send(message)
        except RequestError as error:
            yield MessageReport(message, error.text, {})
        else:
            yield MessageReport(message, None, explain_message(fanout, message, routing))
    if message is None:
        raise InputError("there is no message to explain")


def _attributes(given: Iterable[str], types: Mapping[str, str]) -> dict[str, dict[str, str]]:
    attributes: dict[str, dict[str, str]] = {}
    for assignment in given:
        target, equals, value = assignment.partition("=")
        name, _, data_type = target.partition(":")
        if not name or not equals:
            forms = "NAME=VALUE or NAME:TYPE=VALUE"
            raise click.UsageError(f"--attribute takes {forms}, not {quoted(assignment)}")
        if name in attributes:
            raise click.UsageError(f"--attribute {quoted(name)} is given twice")
        data_type = data_type or types.get(name, "")
        if not data_type and (publish.NUMBER.fullmatch(value) or value.startswith("[")):
            other = "String.Array" if value.startswith("[") else "Number"
            typed = quoted(f"{name}:{other}={value}")
            remark(f"{quoted(name)} is a String; for a {other}, write {typed}")
        attributes[name] = typed_attribute(data_type or "String", value)
    return attributes
