"""Subscriptions that do not exist as they are written."""

from __future__ import annotations

from collections.abc import Iterator

from snsfilter.base.text import quoted
from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.registry import (
    LintedSource,
    LintedSubscription,
    source_rule,
    subscription_rule,
)


@subscription_rule("unconfirmed-subscription", Severity.WARNING)
def unconfirmed_subscription(linted: LintedSubscription) -> Iterator[Problem]:
    """A deployed subscription is still pending confirmation, so it gets nothing."""
    if not linted.subscription.confirmed:
        yield Problem(
            linted.span_of("PendingConfirmation"),
            f"{quoted(linted.subscription.name)} is not confirmed, so it gets nothing",
            "have the endpoint's owner visit the `SubscribeURL`, or call ConfirmSubscription",
        )


@source_rule("merged-events", Severity.WARNING)
def merged_events(source: LintedSource) -> Iterator[Problem]:
    """A Serverless function has two `sns` events on one topic.

    The framework merges them into one subscription: their keys are ANDed, and their lists are
    overlaid item by item. Write one event, with `$or` if need be.
    """
    for merged in source.problems.merged:
        yield Problem(
            merged.span,
            f"this function has another event on the same topic, on line {merged.first.line}, "
            "and Serverless merges the two into one subscription with one policy",
            "write one event, and join the policies with `$or`",
        )
