"""Explain a published message: its text for each protocol, its lost facts, its delivery."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from snsfilter.base.text import quoted
from snsfilter.explanation.explainer import Explainer
from snsfilter.explanation.result import Cause, CauseKind, Explanation
from snsfilter.explanation.unchecked import unchecked_facts
from snsfilter.fanout import Fanout, Routing
from snsfilter.policy import Scope
from snsfilter.sns import Delivered, Dropped, Message, Outcome, Subscription
from snsfilter.sns.delivery import text_for
from snsfilter.sns.lost_types import names_read


def explain_message(
    fanout: Fanout, message: Message, routing: Routing, indexes: Iterable[int] | None = None
) -> dict[str, Explanation]:
    """Why the fan-out gave this routing, for all its subscriptions or for those at `indexes`."""
    explainer = cache(lambda body: Explainer(body, message.attributes, message.subject))
    outcomes, results = fanout.outcomes(routing), {}
    for index in range(len(outcomes)) if indexes is None else indexes:
        subscription = fanout.subscriptions[index]
        policy = fanout.policies[subscription.name]
        result = explainer(text_for(message, subscription.protocol)).explain(
            policy, subscription.filter.scope_option
        )
        if policy and message.lost_types:
            result = _without_guesses(result, names_read(policy).intersection(message.lost_types))
        results[subscription.name] = with_outcome(result, outcomes[index], subscription)
    return results


def with_outcome(
    of_filter: Explanation, outcome: Outcome, subscription: Subscription
) -> Explanation:
    """Add what loses a message apart from the filter."""
    if isinstance(outcome, Delivered):
        return replace(of_filter, unchecked=unchecked_facts(subscription))
    if not isinstance(outcome, Dropped):
        return of_filter
    cause = Cause(CauseKind(outcome.reason), outcome.text)
    return replace(of_filter, metric=None, causes=(cause, *of_filter.causes))


def refused(text: str) -> Explanation:
    return Explanation(causes=(Cause(CauseKind.REFUSED, f"Publish would refuse it: {text}"),))


def _without_guesses(result: Explanation, lost: frozenset[str]) -> Explanation:
    """Take back each cause that rests on the type of one of the `lost` attributes."""
    causes = []
    for cause in result.causes:
        if result.scope is Scope.ATTRIBUTES and cause.key and cause.key in lost:
            text = (
                f"unknown for {quoted(cause.key)}, since this format has lost its type; "
                "give it with `--attribute-type`"
            )
            causes.append(Cause(CauseKind.LOST_TYPE, text, cause.key))
        elif not (lost and result.scope is Scope.BODY and cause.kind is CauseKind.OTHER_SCOPE):
            causes.append(cause)
    return replace(result, causes=tuple(causes))
