"""Explanations as text and as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from textwrap import indent
from typing import Any, NamedTuple

from snsfilter.base.text import counted, printable
from snsfilter.explanation import Explanation
from snsfilter.explanation.unchecked import POLICY_DELAY
from snsfilter.policy.printer import print_matchers
from snsfilter.sns import Message


class MessageReport(NamedTuple):
    """`refusal` is the error of Publish, in which case there are no `results`."""

    message: Message
    refusal: str | None
    results: Mapping[str, Explanation]


def text_lines(reports: Iterable[MessageReport]) -> Iterator[str]:
    """Where all get every message, the cause of a loss is elsewhere, and the end says where."""
    place, on_line = None, 0
    all_delivered = True
    unchecked: dict[str, None] = {}
    for index, (message, refusal, results) in enumerate(reports):
        place, on_line = message.place, on_line + 1 if message.place == place else 1
        heading = ("\n" if index else "") + printable(str(place or "the message"))
        if on_line > 1:
            heading += f" (message {on_line:,} of that line)"
        if refusal:
            yield f"{heading}: Publish would refuse it, so nobody gets it: {printable(refusal)}"
        else:
            delivered = sum(result.delivered for result in results.values())
            yield f"{heading}: goes to {delivered:,} of {counted(len(results), 'subscription')}"
            yield indent(explanations_text(results), "  ")
        all_delivered &= not refusal and all(result.delivered for result in results.values())
        unchecked.update((fact, None) for result in results.values() for fact in result.unchecked)
    if all_delivered:
        yield "\nEverything matches. If a message still does not arrive, these were not checked:"
        yield from (f"  - {printable(fact)}" for fact in unchecked)
        yield f"  - that this policy is the deployed one; {POLICY_DELAY}"


def json_lines(reports: Iterable[MessageReport]) -> Iterator[str]:
    """One document, a message at a time, so that a capture of any size needs no memory."""
    held = '{\n  "messages": ['
    for index, (message, refusal, results) in enumerate(reports):
        yield f"{held}," if index else held
        fields = {
            "file": message.file,
            "line": message.line,
            "refusal": refusal,
            "subscriptions": explanations_json(results),
        }
        held = indent(json.dumps(fields, indent=2), "    ")
    yield f"{held}\n  ]\n}}"


def explanations_text(results: Mapping[str, Explanation]) -> str:
    return "\n".join(f"{printable(name)}: {result}" for name, result in results.items())


def explanations_json(results: Mapping[str, Explanation]) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "matched": result.matched,
            "delivered": result.delivered,
            "scope": result.scope,
            "clause": result.clause,
            "clauses": result.clauses,
            "conditions": [
                {
                    "key": check.condition.path,
                    "wants": print_matchers(check.condition.matchers),
                    "saw": list(check.seen),
                    "holds": check.holds,
                }
                for check in result.checks
            ],
            "causes": list(map(asdict, result.causes)),
            "metric": result.metric,
            "unchecked": result.unchecked,
        }
        for name, result in results.items()
    ]
