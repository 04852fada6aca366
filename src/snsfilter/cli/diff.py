"""`snsfilter diff`: which messages an edit loses and gains."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from snsfilter.base.errors import InputError, Span
from snsfilter.base.spelling import suggestion
from snsfilter.base.text import quoted
from snsfilter.cli.cost_options import prices_option, region_option
from snsfilter.cli.message_options import MessageOptions, message_options
from snsfilter.cli.output import format_option, print_json, remark
from snsfilter.cli.source_options import (
    SourceOptions,
    exclude_option,
    source_options,
)
from snsfilter.cli.traffic_options import TrafficOptions, traffic_options
from snsfilter.policy import Scope

if TYPE_CHECKING:
    from snsfilter.analysis import Relation
    from snsfilter.analysis.versions import SourceDiff
    from snsfilter.report.changes import DiffReport


@click.command("diff", short_help="Say which messages an edit loses and gains.")
@click.argument("sources", nargs=-1, metavar="OLD NEW", type=click.Path(path_type=Path))
@click.option(
    "--against",
    "ref",
    metavar="GIT_REF",
    help="Read the old version from Git. Give one SOURCE, or none for the current folder.",
)
@click.option(
    "--fetch", is_flag=True, help="Let Git download the old files that a partial clone lacks."
)
@click.option(
    "--fail-on",
    multiple=True,
    metavar="RELATIONS",
    help="Exit with 1 only for these, such as narrower,different,removed; or for none.",
)
@exclude_option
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
@traffic_options
@region_option
@prices_option
@source_options
@message_options
@format_option("json", "markdown")
def command(
    sources: tuple[Path, ...],
    ref: str | None,
    fetch: bool,
    fail_on: tuple[str, ...],
    exclude: tuple[str, ...],
    samples: tuple[str, ...],
    old_scope: str | None,
    traffic_options: TrafficOptions,
    region: str | None,
    prices: Path | None,
    source_options: SourceOptions,
    message_options: MessageOptions,
    output_format: str,
) -> None:
    """Prove which messages each subscription loses and gains from OLD to NEW.

    Every environment is compared, unless `--env` picks one. The exit status is 1 when messages may
    be lost, which includes every change that could not be settled.
    """
    from snsfilter.analysis.versions import DiffRequest
    from snsfilter.report.changes import DiffReport, diff_json, diff_markdown, diff_text

    if len(sources) not in ((2,) if ref is None else (0, 1)):
        raise click.UsageError("give OLD and NEW, or `--against GIT_REF` and one SOURCE")
    has_sizes = traffic_options.message_bytes or samples
    if traffic_options and not (traffic_options.monthly_messages and has_sizes):
        raise click.UsageError(
            "to price the edit, give --monthly-messages with --message-bytes or --samples"
        )
    failing = _relations(fail_on) if fail_on else None
    request = DiffRequest(
        options=source_options.options(),
        old_scope=old_scope,
        environment=source_options.environment,
        topics=source_options.topics,
        exclude=exclude,
        whole=bool(samples or traffic_options),
    )
    reading: AbstractContextManager[SourceDiff]
    if ref is None:
        from snsfilter.analysis.paths import diff_paths

        reading = nullcontext(diff_paths(sources[0], sources[1], request))
    else:
        from snsfilter.analysis.against import diff_against

        reading = diff_against(ref, Path(*sources), request, fetch)
    with reading as found:
        if failing is None and found.config.fail_on is not None:
            failing = _relations(found.config.fail_on, found.config.span)
        for text in found.remarks:
            remark(text)
        report = DiffReport(found.changes, named=found.named)
        if samples:
            report = _sample(found, samples, message_options)
        report = replace(report, notes=found.notes)
        if traffic_options:
            from snsfilter.cli.measuring import Meter
            from snsfilter.cost import Settings
            from snsfilter.cost.estimation import Pricing

            messages = () if traffic_options.message_bytes else samples
            pricing = Pricing(Settings(), region, prices)
            meter = Meter(traffic_options, pricing, message_options, messages, is_quiet=True)
            bills = meter.bill_changes(found.environments, bool(source_options.topics))
            report = replace(report, bills=bills)
        if output_format == "json":
            print_json(diff_json(report))
        else:
            click.echo(diff_markdown(report) if output_format == "markdown" else diff_text(report))
    if report.may_lose if failing is None else any(x.relation in failing for x in report.changes):
        raise SystemExit(1)


def _relations(given: Iterable[str], place: Span | None = None) -> set[Relation]:
    from snsfilter.analysis import Relation

    names = {name.lower() for text in given for name in text.replace(",", " ").split()} - {"none"}
    for name in sorted(names.difference(Relation)):
        raise InputError(
            f"no relation is called {quoted(name)}; {suggestion(name, list(Relation))}", place
        )
    return set(map(Relation, names))


def _sample(found: SourceDiff, samples: Sequence[str], options: MessageOptions) -> DiffReport:
    from snsfilter.cli.replaying import replay
    from snsfilter.replay import Job
    from snsfilter.replay.changes import Effects
    from snsfilter.report.changes import DiffReport
    from snsfilter.sources.select import require_one_topic

    sides = [side for each in found.environments for side in (each.old, each.new)]
    for side in sides:
        require_one_topic(side)
    effects = Effects(found.changes, options.max_size)
    reader, parts = options.open(samples, [each for side in sides for each in side])
    tally = replay(Job(effects.fanout, reader, pairing=effects.pairing), parts)
    effects.add(tally)
    return DiffReport(found.changes, tally.routed, effects.by_change, found.named)
