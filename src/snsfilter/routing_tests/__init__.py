"""Routing tests: messages, each with who must and who must not receive it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from snsfilter.explanation import Explanation
from snsfilter.explanation.messages import explain_message
from snsfilter.routing_tests.suite import RoutingTest, read_suite

__all__ = ["Outcome", "RoutingTest", "run_file"]


@dataclass(frozen=True, slots=True)
class Outcome:
    """`failures` explains, by name, each subscription that did the opposite of what it must."""

    test: RoutingTest
    failures: dict[str, Explanation]


def run_file(path: Path, remark: Callable[[str], None]) -> list[Outcome]:
    """Raises `InputError` if the file, its source or a policy that it tests cannot be used.

    `remark` is told what the source leaves in doubt.
    """
    return [_run(test) for test in read_suite(path, remark)]


def _run(test: RoutingTest) -> Outcome:
    results = explain_message((*test.to, *test.not_to), test.message)
    wanted = {subscription.name for subscription in test.to}
    failures = {name: each for name, each in results.items() if each.delivered != (name in wanted)}
    return Outcome(test, failures)
