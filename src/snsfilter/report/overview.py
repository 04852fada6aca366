"""A topic's overview as text and JSON."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from snsfilter.analysis.overview import MAX_COMPARED, Overview
from snsfilter.analysis.usable import Unusable
from snsfilter.base.text import counted, json_line, printable
from snsfilter.policy import Policy
from snsfilter.policy.limits import MAX_COMBINATIONS, MAX_KEYS, MAX_POLICIES_PER_TOPIC

HEADINGS = ("subscription", "scope", "keys", "combinations")
_NAMES_SHOWN = 5


def overview_json(overview: Overview, short: Mapping[str, str]) -> dict[str, Any]:
    unrouted = overview.unrouted
    return {
        "subscriptions": [
            _subscription_json(name, short[name], each) for name, each in overview.policies.items()
        ],
        "limits": {
            "keys": MAX_KEYS,
            "combinations": MAX_COMBINATIONS,
            "policies": MAX_POLICIES_PER_TOPIC,
        },
        "policies": overview.policy_count,
        "room": overview.room,
        "compared": overview.compared,
        "assumes_single_values": ["overlaps", "events"],
        "never_match": overview.never_match,
        "identical": overview.identical,
        "contains": [{"wider": a, "narrower": b} for a, b in overview.contains],
        "overlaps": [
            {"subscriptions": [first, second], "message": message.as_request()}
            for first, second, message in overview.overlaps
        ],
        "undecided": overview.undecided,
        "event_key": overview.event_key,
        "events": [{"name": name, **asdict(each)} for name, each in overview.events.items()],
        "event_patterns": overview.event_patterns,
        "unrouted": {
            "outcome": unrouted.outcome,
            "message": unrouted.witness and unrouted.witness.as_request(),
            "reason": unrouted.reason,
        },
    }


def _subscription_json(
    name: str, short_name: str, read: Policy | Unusable | None
) -> dict[str, Any]:
    policy = read.as_written if isinstance(read, Unusable) else read
    return {
        "name": name,
        "short_name": short_name,
        "scope": policy and policy.scope,
        "keys": 0 if read is None else policy and policy.keys,
        "combinations": 0 if read is None else policy and policy.combinations,
        "unchecked": str(read.error) if isinstance(read, Unusable) else None,
    }


def limit_rows(overview: Overview, short: Mapping[str, str]) -> Iterator[Sequence[str]]:
    """A row under `HEADINGS` for each subscription."""
    for name, read in overview.policies.items():
        if policy := read.as_written if isinstance(read, Unusable) else read:
            combinations = f"{policy.combinations:,}/{MAX_COMBINATIONS}"
            yield short[name], policy.scope, f"{policy.keys:,}/{MAX_KEYS}", combinations
        else:
            yield short[name], "(no policy)" if read is None else "(not checked)", "", ""


def overview_text(overview: Overview, short: Mapping[str, str], *, every_name: bool) -> str:
    """All that follows the table."""
    room = overview.room
    blocks = [
        f"{overview.policy_count:,} of {MAX_POLICIES_PER_TOPIC} filter policies; "
        + (f"room for {room:,} more" if room >= 0 else f"{-room:,} over the default quota")
    ]
    if not overview.compared:
        blocks.append(f"Not compared with each other: over {MAX_COMPARED} subscriptions")
    sections = _Sections(overview, short, None if every_name else _NAMES_SHOWN)
    for heading, lines in sections.all().items():
        if lines:
            blocks.append("\n  ".join(map(printable, [heading, *lines])))
    if sections.was_cut:
        blocks.append("`--all` lists every name")
    return "\n\n".join(blocks)


class _Sections:
    def __init__(
        self, overview: Overview, short: Mapping[str, str], most_names: int | None
    ) -> None:
        self._overview = overview
        self._short = short
        self._most_names = most_names
        self.was_cut = False

    def all(self) -> dict[str, list[str]]:
        overview, policies = self._overview, self._overview.policies
        unfiltered = [
            name
            for name, policy in policies.items()
            if policy is None and name not in overview.blocked
        ]
        identical = [group for group in overview.identical if policies[group[0]]]
        contains = [pair for pair in overview.contains if policies[pair[0]]]
        return {
            "Not checked, and left out below": [
                str(each.error) for each in policies.values() if isinstance(each, Unusable)
            ],
            "Receive every message": [self._names(unfiltered)] if unfiltered else [],
            "Receive no message": list(map(self._unreached, overview.never_match)),
            "Identical (arrays included)": list(map(self._names, identical)),
            "Contains (arrays included)": self._by_first(contains, "contains"),
            "Overlaps (assumes single values)": self._overlaps(),
            "Undecided: the work budget ran out": self._by_first(overview.undecided, "and"),
            "A message that reaches nobody": [self._unrouted()],
        }

    def _overlaps(self) -> list[str]:
        scopes = {n: p.scope for n, p in self._overview.policies.items() if isinstance(p, Policy)}
        pairs = [(a, b) for a, b, _ in self._overview.overlaps if scopes[a] is scopes[b]]
        lines = self._by_first(pairs + [(b, a) for a, b in pairs], "overlaps")
        if len(pairs) < len(self._overview.overlaps):
            lines.append("and each policy on the body overlaps each one on attributes")
        return lines

    def _unreached(self, name: str) -> str:
        blockage = self._overview.blocked.get(name)
        return f"{self._short[name]}: {blockage.text}" if blockage else self._short[name]

    def _unrouted(self) -> str:
        answer = self._overview.unrouted
        if answer.witness:
            return json_line(answer.witness.as_request())
        return "there is none" if answer.is_impossible else f"unknown: {answer.reason}"

    def _by_first(self, pairs: Iterable[tuple[str, str]], verb: str) -> list[str]:
        order = {name: index for index, name in enumerate(self._overview.policies)}
        others = defaultdict(list)
        for first, second in sorted(pairs, key=lambda pair: (order[pair[0]], order[pair[1]])):
            others[first].append(second)
        return [
            f"{self._short[name]} {verb} {self._names(names)}" for name, names in others.items()
        ]

    def _names(self, names: Sequence[str]) -> str:
        shown = [self._short[name] for name in names[: self._most_names]]
        if len(shown) == len(names):
            return ", ".join(shown)
        self.was_cut = True
        return f"{', '.join(shown)} and {counted(len(names) - len(shown), 'other')}"
