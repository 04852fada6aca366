"""Routing tests: messages, each with who must and who must not receive it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from snsfilter.base.errors import InputError
from snsfilter.explanation import Explanation
from snsfilter.explanation.messages import explain_message
from snsfilter.fanout import Fanout
from snsfilter.routing_tests.suite import RoutingTest, read_suite
from snsfilter.sns import RequestError, Subscription, Topic

__all__ = ["Result", "RoutingTest", "run_file"]


@dataclass(frozen=True, slots=True)
class Result:
    """`failures` explains, by name, each subscription that did the opposite of what it must."""

    test: RoutingTest
    failures: dict[str, Explanation]


def run_file(path: Path, remark: Callable[[str], None]) -> list[Result]:
    """Raises `InputError` if the file, its source or a policy that it tests cannot be used.

    `remark` is told what the source leaves in doubt.
    """
    tests = read_suite(path, remark)
    # Only the policies under test need be known and valid.
    tested: dict[Topic, dict[str, Subscription]] = {}
    for test in tests:
        for each in (*test.to, *test.not_to):
            tested.setdefault(each.subscribed_to, {})[each.name] = each
    fanouts = {topic: Fanout(named.values()) for topic, named in tested.items()}
    return [_run(test, fanouts[(*test.to, *test.not_to)[0].subscribed_to]) for test in tests]


def _run(test: RoutingTest, fanout: Fanout) -> Result:
    try:
        routing = fanout.send(test.message)
    except RequestError as error:
        # It would pass every `not_to`.
        raise InputError(f"Publish would refuse this message: {error}", test.span) from None
    receivers = {fanout.subscriptions[index].name for index in routing.delivered}
    wrong = [each for each in test.to if each.name not in receivers]
    wrong += [each for each in test.not_to if each.name in receivers]
    if not wrong:
        return Result(test, {})
    indexes = map(fanout.subscriptions.index, wrong)
    return Result(test, explain_message(fanout, test.message, routing, indexes))
