"""`snsfilter diff`: which messages an edit loses and gains."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from snsfilter.base.errors import InputError
from snsfilter.base.text import counted, quoted
from snsfilter.cli.message_options import MessageOptions, message_options
from snsfilter.cli.output import format_option, print_json, remark
from snsfilter.cli.source_options import SourceOptions, source_options
from snsfilter.policy import Scope
from snsfilter.sns import Subscription, topic_of

if TYPE_CHECKING:
    from snsfilter.analysis import Change
    from snsfilter.report.changes import DiffReport


@click.command("diff", short_help="Say which messages an edit loses and gains.")
@click.argument("sources", nargs=-1, metavar="OLD NEW")
@click.option(
    "--against",
    "ref",
    metavar="GIT_REF",
    help="Read the old version from Git. Give one SOURCE, or none for the current folder.",
)
@click.option(
    "--samples",
    multiple=True,
    metavar="MESSAGES",
    help="Count how many of these messages are lost and gained. Can be repeated.",
)
@click.option(
    "--old-scope",
    type=click.Choice([scope.value for scope in Scope], case_sensitive=False),
    metavar="SCOPE",
    help="The scope of a bare old policy, when it is not `--scope`.",
)
@source_options
@message_options
@format_option("json", "markdown")
def command(
    sources: tuple[str, ...],
    ref: str | None,
    samples: tuple[str, ...],
    old_scope: str | None,
    source_options: SourceOptions,
    message_options: MessageOptions,
    output_format: str,
) -> None:
    """Prove which messages each subscription loses and gains from OLD to NEW.

    Subscriptions are paired by name, and then by endpoint. The exit status is 1 when messages may
    be lost, which includes every change that could not be settled.
    """
    from snsfilter.report.changes import DiffReport, diff_json, diff_markdown, diff_text
    from snsfilter.sources.live import is_arn

    if len(sources) not in ((2,) if ref is None else (0, 1)):
        raise click.UsageError("give OLD and NEW, or `--against GIT_REF` and one SOURCE")
    topics = source_options.topics
    new_options = replace(source_options, topics=())
    old_options = replace(new_options, scope=old_scope or new_options.scope)
    if ref is None:
        old, new = old_options.load(sources[0]), new_options.load(sources[1])
        if not topics and is_arn(sources[0]) != is_arn(sources[1]):
            arn = next(filter(is_arn, sources))
            old, new = _without_other_topics(arn, old), _without_other_topics(arn, new)
        changes = _compare(old, new, topics)
    else:
        changes = _against(ref, Path(*sources), old_options, new_options, topics)
    report = _sample(changes, samples, message_options, topics) if samples else DiffReport(changes)
    if output_format == "json":
        print_json(diff_json(report))
    else:
        click.echo(diff_markdown(report) if output_format == "markdown" else diff_text(report))
    if report.losing:
        raise SystemExit(1)


def _without_other_topics(arn: str, subscriptions: list[Subscription]) -> list[Subscription]:
    """A deployed topic says nothing about a repository's other topics."""
    from snsfilter.analysis.pairing import possibly_on

    kept = possibly_on(arn, subscriptions)
    if others := len(subscriptions) - len(kept):
        remark(
            f"left out {counted(others, 'subscription')} of other topics; "
            "repeat `--topic` if this topic goes by several names"
        )
    return kept


def _compare(
    old: list[Subscription], new: list[Subscription], topics: Sequence[str]
) -> list[Change]:
    from snsfilter.analysis import diff_subscriptions

    if not old and not new:
        raise InputError("found no subscriptions, old or new")
    return diff_subscriptions(
        _on_topics(old, topics, "old"), _on_topics(new, topics, "new"), one_topic=bool(topics)
    )


def _on_topics(side: list[Subscription], topics: Sequence[str], which: str) -> list[Subscription]:
    """Each side may know only some of the names, but to know none would hide all its losses."""
    from snsfilter.sources.select import on_topics

    if not topics or not any(each.topic for each in side):
        return side
    chosen: set[str] = set()
    errors = []
    for name in topics:
        try:
            chosen.update(each.name for each in on_topics(side, [name]))
        except InputError as error:
            errors.append(error)
    if not chosen:
        raise InputError(f"in the {which} source, {errors[0]}")
    return [each for each in side if each.name in chosen]


def _against(
    ref: str, source: Path, old: SourceOptions, new: SourceOptions, topics: Sequence[str]
) -> list[Change]:
    from snsfilter.sources.revision import checked_out

    with checked_out(ref, source) as revision:
        old_source = revision.find(source)
        if old_source is None:
            absent = f"{quoted(str(source))} is not in {quoted(ref)}"
            if not source.exists():
                raise InputError(f"{absent}, and is no file or folder now")
            remark(absent)
        after = new.load(source) if source.exists() else []
        old = replace(old, var_files=tuple(revision.find(each) or each for each in old.var_files))
        try:
            before = old.load(old_source) if old_source else []
        except InputError as error:
            raise InputError(revision.named(str(error))) from None
        changes = _compare(before, after, topics)
    unversioned = revision.unversioned(each.span.file for each in after if each.span)
    return [
        _doubted(replace(each, notes=tuple(map(revision.named, each.notes))), unversioned)
        for each in changes
    ]


def _doubted(change: Change, unversioned: set[str]) -> Change:
    """What Git never had only looks added: it may replace a subscription that received more."""
    from snsfilter.analysis import Relation

    span = change.new.span if change.new else None
    if change.old or not span or span.file not in unversioned:
        return change
    note = (
        f"{quoted(span.file)} is ignored by Git or in a submodule, so its old version is not "
        "known; give both versions as OLD and NEW"
    )
    return replace(change, relation=Relation.UNKNOWN, gained=None, may_lose=True, notes=(note,))


def _sample(
    changes: list[Change], samples: Sequence[str], options: MessageOptions, topics: Sequence[str]
) -> DiffReport:
    from snsfilter.cli.replaying import replay
    from snsfilter.fanout import Fanout
    from snsfilter.replay import Job
    from snsfilter.replay.changes import Effects
    from snsfilter.report.changes import DiffReport
    from snsfilter.sources.select import require_one_topic

    if not topics:
        require_one_topic([change.old for change in changes if change.old])
        require_one_topic([change.new for change in changes if change.new])
    effects = Effects(changes)
    reader, parts = options.open(samples, effects.subscriptions)
    topic = topic_of(effects.subscriptions[-1:]).limited_to(options.max_size)
    tally = replay(
        Job(Fanout(effects.subscriptions, topic), reader, pairing=effects.pairing), parts
    )
    effects.add(tally)
    return DiffReport(changes, tally.routed, effects.by_change)
