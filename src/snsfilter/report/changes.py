"""A diff as text, JSON and Markdown."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from snsfilter.analysis import Change, Relation
from snsfilter.base.errors import Span
from snsfilter.base.text import counted, json_line, printable
from snsfilter.report.changed_values import PlacedValue, Places
from snsfilter.report.cost.edits import bill_fields, bill_sentences
from snsfilter.report.markup import code_span
from snsfilter.sources.resources import DEFAULT

if TYPE_CHECKING:
    from snsfilter.cost.edits import BillChange
    from snsfilter.replay.changes import Effect

# GitHub refuses a comment of more than 65,536 characters.
_MARKDOWN_LENGTH = 60_000
_MOST_UNCHANGED_LISTED = 20


class Row(Struct, frozen=True):
    """A change, with the places of what it names."""

    change: Change
    effect: Effect | None
    place: Span | None
    lost_values: list[PlacedValue]
    gained_values: list[PlacedValue]

    @property
    def may_lose(self) -> bool:
        return self.change.may_lose or bool(self.effect and self.effect.lost.count)

    @property
    def is_news(self) -> bool:
        has_counts = self.effect and (self.effect.lost.count or self.effect.gained.count)
        return bool(self.change.relation is not Relation.SAME or has_counts)


class DiffReport(Struct, frozen=True, dict=True):
    """`samples` counts the messages that were replayed, and `effects` has one for each change.

    `named` spells the paths in a text as the user knows them.
    """

    changes: Sequence[Change]
    samples: int | None = None
    effects: Sequence[Effect | None] = ()
    named: Callable[[str], str] = str
    bills: Sequence[BillChange] | None = None
    """One for each environment. None when no traffic was given."""
    notes: Sequence[str] = ()
    """What the result does not cover."""

    @cached_property
    def rows(self) -> list[Row]:
        places, effects = Places(), self.effects or [None] * len(self.changes)
        return [
            Row(change, effect, places.of(change), *places.of_values(change))
            for change, effect in zip(self.changes, effects, strict=True)
        ]

    @cached_property
    def sections(self) -> list[tuple[Row, list[str]]]:
        """Each row once, with the environments that have it if those need naming."""
        alike: defaultdict[object, list[Row]] = defaultdict(list)
        for row in self.rows:
            change = row.change
            subject = change.new or change.old
            identity = (subject.root, subject.address or subject.name) if subject else change.unread
            alike[identity, change.relation, *_details(row, self)].append(row)
        is_plain = {each.environment for each in self.changes} <= {DEFAULT, None}
        return [
            (rows[0], [] if is_plain else [row.change.environment or DEFAULT for row in rows])
            for rows in alike.values()
        ]

    @property
    def may_lose(self) -> bool:
        return any(row.may_lose for row in self.rows)


def diff_json(report: DiffReport) -> dict[str, Any]:
    def place(span: Span | None) -> dict[str, Any]:
        return {"file": span and report.named(span.file), "line": span and span.line}

    def values(placed: Sequence[PlacedValue]) -> list[dict[str, Any]]:
        return [{"key": key, "value": value, **place(span)} for key, value, span in placed]

    changes = [
        {
            "subscription": change.subscription and report.named(change.subscription),
            "old_subscription": change.old and change.old.name,
            "environment": change.environment,
            **place(row.place),
            "relation": change.relation,
            "may_lose": row.may_lose,
            "lost": change.lost and change.lost.as_request(),
            "gained": change.gained and change.gained.as_request(),
            "lost_values": values(row.lost_values),
            "gained_values": values(row.gained_values),
            "samples_lost": row.effect and row.effect.lost.count,
            "samples_gained": row.effect and row.effect.gained.count,
            "notes": list(map(report.named, change.notes)),
        }
        for change, row in zip(report.changes, report.rows, strict=True)
    ]
    bill = {"monthly_change_usd": None} if report.bills is None else bill_fields(report.bills)
    summary = {"may_lose": report.may_lose, "samples": report.samples, "notes": list(report.notes)}
    return {**summary, **bill, "changes": changes}


def diff_text(report: DiffReport) -> str:
    quiet = {id(row) for row, _ in report.sections if not row.is_news and not row.change.notes}
    lines = []
    for row, environments in report.sections:
        if id(row) in quiet and len(quiet) > _MOST_UNCHANGED_LISTED:
            continue
        within = f" in {', '.join(environments)}" if environments else ""
        place = (
            f"  ({_line(row.place)})" if row.place and row.is_news and not row.change.unread else ""
        )
        lines.append(f"{row.change.relation:<9}  {row.change.subscription}{within}{place}")
        lines += [f"  {label + ':':<8} {text}" for label, text in _details(row, report)]
    lines += [""] if lines else []
    for sentence, within_only, notes in bill_sentences(report.bills):
        lines.append(f"{sentence} in {within_only}" if within_only else sentence)
        lines += [f"  note:    {note}" for note in notes]
    lines += (f"note: {note}" for note in report.notes)
    return "\n".join(
        [*(printable(report.named(x)) for x in lines), f"{_tally(report)}; {_verdict(report)}"]
    )


def diff_markdown(report: DiffReport) -> str:
    """What may lose messages comes first, and what would not fit in a comment is counted."""
    blocks = [f"### Filter policies: {_verdict(report)}", _tally(report)]
    blocks += (f"**Note:** {code_span(note)}" for note in report.notes)
    for sentence, only, notes in bill_sentences(report.bills):
        heading = f"**Cost:** {sentence}" + (f" in {code_span(only)}" if only else "")
        blocks.append("\n".join([heading, *(f"- {code_span(report.named(n))}" for n in notes)]))
    sections = [(row, within) for row, within in report.sections if row.is_news or row.change.notes]
    sections.sort(key=lambda section: not section[0].may_lose)
    room, left_out = _MARKDOWN_LENGTH - sum(map(len, blocks)), 0
    for row, environments in sections:
        section = report.named("\n".join(_section(row, environments, report)))
        if len(section) < room:
            blocks.append(section)
            room -= len(section) + 2
        else:
            left_out += 1
    if left_out:
        blocks.append(f"{counted(left_out, 'change')} did not fit; `--format text` shows them all.")
    return "\n\n".join(blocks)


def _section(row: Row, environments: Sequence[str], report: DiffReport) -> Iterator[str]:
    within = f" in {', '.join(map(code_span, environments))}" if environments else ""
    yield f"#### {code_span(row.change.subscription or '')}: {row.change.relation}{within}\n"
    if row.place:
        yield f"- **At:** {code_span(_line(row.place))}"
    for label, text in _details(row, report):
        yield f"- **{label.title()}:** {code_span(text)}"


def _details(row: Row, report: DiffReport) -> Iterator[tuple[str, str]]:
    change = row.change
    for verb, message in (("lost", change.lost), ("gained", change.gained)):
        if message:
            yield verb, json_line(message.as_request())
    yield from (("loses", text) for text in _value_lines(row.lost_values))
    yield from (("gains", text) for text in _value_lines(row.gained_values))
    if report.samples is not None and not change.unread and (row.is_news or row.effect is None):
        yield "samples", _effect_text(row.effect, report.samples)
    yield from (("note", note) for note in change.notes)


def _value_lines(values: Sequence[PlacedValue]) -> Iterator[str]:
    on_line: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for key, value, span in values:
        on_line[key, f" ({_line(span)})" if span else ""].append(json_line(value))
    return (f"{key} = {', '.join(texts)}{place}" for (key, place), texts in on_line.items())


def _line(span: Span) -> str:
    return str(Span(span.file, span.line))


def _effect_text(effect: Effect | None, samples: int) -> str:
    if effect is None:
        return "not counted, since the two sides cannot both be run"
    counts = (
        f"{each.count:,} {verb}" + (f" (first at {each.first})" if each.first else "")
        for verb, each in (("lost", effect.lost), ("gained", effect.gained))
    )
    return f"of {counted(samples, 'message')}, {' and '.join(counts)}"


def _tally(report: DiffReport) -> str:
    counts = Counter(row.change.relation for row, _ in report.sections)
    tally = ", ".join(f"{counts[each]:,} {each}" for each in Relation if counts[each])
    return tally or "no subscription is affected"


def _verdict(report: DiffReport) -> str:
    losing = [row.change for row, _ in report.sections if row.may_lose]
    unread = sum(each.unread is not None for each in losing)
    counts = {"subscription": len(losing) - unread, "unread file": unread}
    subjects = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    return f"{subjects} may lose messages" if losing else "no message is lost"
