"""Explanations as text and as JSON."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from snsfilter.explanation import Explanation
from snsfilter.policy.printer import print_matchers
from snsfilter.text import printable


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
