"""Routing tests: messages, each with who must and who must not receive it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from snsfilter.base.errors import InputError
from snsfilter.fanout import Fanout
from snsfilter.routing_tests.suite import RoutingTest, TestedTopic, read_suite
from snsfilter.sns.errors import RequestError, TooLongError
from snsfilter.sources.config import Config

if TYPE_CHECKING:
    from snsfilter.explanation import Explanation

__all__ = ["Result", "RoutingTest", "run_file"]


class Result(Struct, frozen=True):
    """`failures` explains, by name, each subscription that did the opposite of what it must."""

    test: RoutingTest
    failures: dict[str, Explanation]


def run_file(
    path: Path,
    remark: Callable[[str], None],
    environment: str | None = None,
    config: Config | None = None,
) -> list[Result]:
    """Raises `InputError` if the file, its source or a policy that it tests cannot be used.

    `remark` is told what the source leaves in doubt. `environment` replaces the file's.
    """
    tests = read_suite(path, remark, environment, config)
    # Only the policies under test need be known and valid.
    tested: defaultdict[TestedTopic, dict[str, bool]] = defaultdict(dict)
    for test in tests:
        tested[test.on].update(test.receives)
    fanouts = {
        on: Fanout((on.subscriptions[name] for name in names), on.topic)
        for on, names in tested.items()
    }
    return [_run(test, fanouts[test.on]) for test in tests]


def _run(test: RoutingTest, fanout: Fanout) -> Result:
    try:
        routing = fanout.send(test.message)
    except RequestError as error:
        cause = f"Publish would refuse this message: {error}"
        if isinstance(error, TooLongError):
            cause += (
                f"; the limit is {fanout.topic.max_size:,} bytes, unless `max_message_size` is set"
            )
        # It would pass every `not_to`.
        raise InputError(cause, test.span) from None
    receivers = {fanout.subscriptions[index].name for index in routing.delivered}
    wrong = [name for name, must in test.receives.items() if must != (name in receivers)]
    if not wrong:
        return Result(test, {})
    from snsfilter.explanation.messages import explain_message

    indexes = {name: index for index, name in enumerate(fanout.policies)}
    wrong.sort(key=receivers.__contains__)
    return Result(test, explain_message(fanout, test.message, routing, [indexes[n] for n in wrong]))
