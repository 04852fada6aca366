"""Explain a published message: its text for each protocol, its lost facts, its delivery."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from snsfilter.explanation.explainer import Explainer
from snsfilter.explanation.result import Cause, CauseKind, Explanation
from snsfilter.message import Message
from snsfilter.policy import Scope
from snsfilter.publish import MAX_RAW_ATTRIBUTES, text_for
from snsfilter.subscription import Subscription
from snsfilter.text import quoted
from snsfilter.traffic.lost import names_read


def explain_message(
    subscriptions: Iterable[Subscription], message: Message
) -> dict[str, Explanation]:
    """Publish must accept the message, and no verdict may depend on what its format has lost."""
    explainer = cache(lambda body: Explainer(body, message.attributes))
    results = {}
    for subscription in subscriptions:
        policy = subscription.policy
        result = explainer(text_for(message, subscription.protocol)).explain(policy)
        if policy and message.lost_types:
            result = _without_guesses(result, names_read(policy).intersection(message.lost_types))
        is_raw = result.matched and subscription.raw_delivery
        if is_raw and (loss := raw_delivery_loss(message, subscription.protocol)):
            result = replace(result, causes=(Cause(CauseKind.RAW_DELIVERY, loss),))
        results[subscription.name] = result
    return results


def raw_delivery_loss(message: Message, protocol: str | None) -> str | None:
    """Why a raw subscription loses a message that its policy lets through, if it does."""
    if protocol != "sqs" or len(message.attributes) <= MAX_RAW_ATTRIBUTES:
        return None
    return (
        f"raw delivery to SQS carries at most {MAX_RAW_ATTRIBUTES} attributes, "
        f"and the message has {len(message.attributes)}"
    )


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
