"""Explanations as text and as JSON."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from textwrap import indent
from typing import Any

from snsfilter.explanation import Explanation
from snsfilter.message import Message
from snsfilter.policy.printer import print_matchers
from snsfilter.text import counted, printable


def message_text(message: Message, refusal: str | None, results: Mapping[str, Explanation]) -> str:
    heading = printable(str(message.place or "the message"))
    if refusal:
        return f"{heading}: Publish would refuse it, so nobody gets it: {printable(refusal)}"
    delivered = sum(result.matched for result in results.values())
    summary = f"goes to {delivered:,} of {counted(len(results), 'subscription')}"
    return f"{heading}: {summary}\n{indent(explanations_text(results), '  ')}"


def message_json(
    message: Message, refusal: str | None, results: Mapping[str, Explanation]
) -> dict[str, Any]:
    return {
        "file": message.file,
        "line": message.line,
        "refusal": refusal,
        "subscriptions": explanations_json(results),
    }


def explanations_text(results: Mapping[str, Explanation]) -> str:
    return "\n".join(f"{printable(name)}: {result}" for name, result in results.items())


def explanations_json(results: Mapping[str, Explanation]) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "matched": result.matched,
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
        }
        for name, result in results.items()
    ]
