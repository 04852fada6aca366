"""A diff as text, JSON and Markdown."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from snsfilter.analysis import Change, Relation
from snsfilter.base.text import counted, json_line, printable

if TYPE_CHECKING:
    from snsfilter.replay.changes import Effect

# GitHub refuses a comment of more than 65,536 characters.
_MARKDOWN_LENGTH = 60_000


@dataclass(frozen=True, slots=True)
class DiffReport:
    """`samples` counts the messages that were replayed, and `effects` has one for each change."""

    changes: Sequence[Change]
    samples: int | None = None
    effects: Sequence[Effect | None] = ()

    @property
    def rows(self) -> list[tuple[Change, Effect | None]]:
        return list(zip(self.changes, self.effects or [None] * len(self.changes), strict=True))

    @property
    def losing(self) -> int:
        return sum(_may_lose(*row) for row in self.rows)


def diff_json(report: DiffReport) -> dict[str, Any]:
    changes = [
        {
            "subscription": change.subscription,
            "old_subscription": change.old and change.old.name,
            "relation": change.relation,
            "may_lose": _may_lose(change, effect),
            "lost": change.lost and change.lost.as_request(),
            "gained": change.gained and change.gained.as_request(),
            "samples_lost": effect and effect.lost.count,
            "samples_gained": effect and effect.gained.count,
            "notes": change.notes,
        }
        for change, effect in report.rows
    ]
    return {"may_lose": report.losing > 0, "samples": report.samples, "changes": changes}


def diff_text(report: DiffReport) -> str:
    lines = []
    for change, effect in report.rows:
        lines.append(f"{change.relation:<9}  {change.subscription}")
        lines += [f"  {verb + ':':<8} {text}" for verb, text in _witnesses(change)]
        if report.samples is not None and (_is_news(change, effect) or effect is None):
            lines.append(f"  samples: {_effect_text(effect, report.samples)}")
        lines += [f"  note:    {note}" for note in change.notes]
    return "\n".join([*map(printable, lines), "", f"{_tally(report)}; {_verdict(report)}"])


def diff_markdown(report: DiffReport) -> str:
    """What may lose messages comes first, and what would not fit in a comment is counted."""
    blocks = [f"### Filter policies: {_verdict(report)}", _tally(report)]
    rows = [row for row in report.rows if _is_news(*row) or row[0].notes]
    rows.sort(key=lambda row: not _may_lose(*row))
    room, left_out = _MARKDOWN_LENGTH, 0
    for change, effect in rows:
        section = "\n".join(_section(change, effect, report.samples))
        if len(section) < room:
            blocks.append(section)
            room -= len(section) + 2
        else:
            left_out += 1
    if left_out:
        blocks.append(f"{counted(left_out, 'change')} did not fit; `--format text` shows them all.")
    return "\n\n".join(blocks)


def _section(change: Change, effect: Effect | None, samples: int | None) -> Iterator[str]:
    yield f"#### {_code(change.subscription or '')}: {change.relation}\n"
    for verb, text in _witnesses(change):
        yield f"- **{verb.title()}:** {_code(text)}"
    if samples is not None:
        yield f"- **Samples:** {_code(_effect_text(effect, samples))}"
    for note in change.notes:
        yield f"- **Note:** {_code(note)}"


def _code(text: str) -> str:
    """In a code span, users' text can make no link, mention or markup."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text or not text else ""
    return f"{fence}{padding}{printable(text)}{padding}{fence}"


def _may_lose(change: Change, effect: Effect | None) -> bool:
    """Samples can show a loss that no filter causes, as when raw delivery is switched on."""
    return change.may_lose or bool(effect and effect.lost.count)


def _is_news(change: Change, effect: Effect | None) -> bool:
    return change.relation is not Relation.SAME or bool(
        effect and (effect.lost.count or effect.gained.count)
    )


def _witnesses(change: Change) -> list[tuple[str, str]]:
    both = (("lost", change.lost), ("gained", change.gained))
    return [(verb, json_line(message.as_request())) for verb, message in both if message]


def _effect_text(effect: Effect | None, samples: int) -> str:
    if effect is None:
        return "not counted, since a policy cannot be run"
    counts = (
        f"{each.count:,} {verb}" + (f" (first at {each.first})" if each.first else "")
        for verb, each in (("lost", effect.lost), ("gained", effect.gained))
    )
    return f"of {counted(samples, 'message')}, {' and '.join(counts)}"


def _tally(report: DiffReport) -> str:
    counts = Counter(change.relation for change in report.changes)
    return ", ".join(f"{counts[each]:,} {each}" for each in Relation if counts[each])


def _verdict(report: DiffReport) -> str:
    if report.losing:
        return f"{counted(report.losing, 'subscription')} may lose messages"
    return "no message is lost"
