"""Who receives which event, as text, Markdown and CSV."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import StringIO

from snsfilter.analysis.events import Receivers
from snsfilter.analysis.overview import Overview
from snsfilter.base.secrets import without_hidden
from snsfilter.base.text import printable, quoted
from snsfilter.report.markup import code_in_table, code_span, csv_cell

_WIDTH = 100
_SOMETIMES = "if other keys allow"


def catalogue_text(overview: Overview, short: Mapping[str, str], *, in_full: bool = False) -> str:
    """Unless `in_full`, those who are the same for every event are listed once."""
    events = overview.events
    common = Receivers()
    if len(events) > 1 and not in_full:
        rows = list(events.values())
        always, sometimes = [x.always for x in rows], [x.sometimes for x in rows]
        common = Receivers(
            _in_all(always, overview.any_event), _in_all(sometimes, overview.any_event)
        )
    said = {*common.always, *common.sometimes}
    lines = [f"Who receives each {quoted(overview.event_key or '')} (assumes single values)"]
    if said:
        lines += _wrapped("(every one)", _phrases(common, short, set()))
    for name, each in events.items():
        nobody = "nobody else" if said else "nobody"
        lines += _wrapped(without_hidden(name), _phrases(each, short, said) or [nobody])
    for pattern, names in overview.event_patterns.items():
        lines += _wrapped(f"(named by {pattern})", _listed("", names, short))
    if unchecked := overview.unchecked:
        lines += _wrapped("(not checked)", _listed("", unchecked, short))
    return "\n".join(map(printable, lines))


def catalogue_markdown(overview: Overview, short: Mapping[str, str]) -> str:
    def cell(names: Iterable[str]) -> str:
        return ", ".join(code_in_table(short[name]) for name in names)

    key = code_in_table(overview.event_key or "event")
    rows = [(key, "Receivers", _SOMETIMES.capitalize()), ("---",) * 3]
    for name, each in overview.events.items():
        open_ones = [f"{cell([other])} (undecided)" for other in each.undecided]
        sometimes = ", ".join(filter(None, [cell(each.sometimes), *open_ones]))
        rows.append((code_in_table(name), cell(each.always), sometimes))
    rows += [(code_in_table(x), "", cell(names)) for x, names in overview.event_patterns.items()]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    if unchecked := overview.unchecked:
        lines += ["", f"Not checked: {', '.join(code_span(short[name]) for name in unchecked)}"]
    return "\n".join(lines)


def catalogue_csv(overview: Overview, short: Mapping[str, str]) -> str:
    """A row for each event and receiver, so that it can be sorted and filtered."""
    text = StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["event", "receiver", "receives", "subscription"])
    for event, name, how in _facts(overview):
        writer.writerow(map(csv_cell, (event, short.get(name, ""), how, name)))
    return text.getvalue().removesuffix("\n")


def _facts(overview: Overview) -> Iterator[tuple[str, str, str]]:
    for event, each in overview.events.items():
        groups = {"always": each.always, "sometimes": each.sometimes, "undecided": each.undecided}
        facts = [(event, name, how) for how, names in groups.items() for name in names]
        yield from facts or [(event, "", "nobody")]
    for pattern, names in overview.event_patterns.items():
        yield from ((pattern, name, "pattern") for name in names)
    yield from (("", name, "not checked") for name in overview.unchecked)


def _in_all(lists: Sequence[Sequence[str]], candidates: Sequence[str]) -> list[str]:
    everywhere = set(candidates).intersection(*lists)
    return [name for name in candidates if name in everywhere]


def _phrases(receivers: Receivers, short: Mapping[str, str], said: set[str]) -> list[str]:
    groups = {
        "": receivers.always,
        f"{_SOMETIMES}, ": receivers.sometimes,
        "undecided for ": receivers.undecided,
    }
    phrases: list[str] = []
    for label, names in groups.items():
        if more := _listed(label, [name for name in names if name not in said], short):
            phrases = [*phrases[:-1], *(f"{last};" for last in phrases[-1:]), *more]
    return phrases


def _listed(label: str, names: Sequence[str], short: Mapping[str, str]) -> list[str]:
    ends = [","] * (len(names) - 1) + [""]
    phrases = [short[name] + end for name, end in zip(names, ends, strict=False)]
    return [label + first for first in phrases[:1]] + phrases[1:]


def _wrapped(heading: str, phrases: Sequence[str]) -> list[str]:
    """On the heading's line if they all fit there, and else below it."""
    if len(line := f"  {heading}: {' '.join(phrases)}") <= _WIDTH:
        return [line]
    lines = [f"  {heading}:", f"      {phrases[0]}"]
    for phrase in phrases[1:]:
        if len(lines[-1]) + len(phrase) < _WIDTH:
            lines[-1] += f" {phrase}"
        else:
            lines.append(f"      {phrase}")
    return lines
