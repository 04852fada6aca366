"""Say why a policy passes or stops a message."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import overload

from snsfilter.base.attributes import Attributes
from snsfilter.explanation.explainer import Explainer
from snsfilter.explanation.messages import explain_message, refused, with_outcome
from snsfilter.explanation.result import Cause, CauseKind, Check, Explanation
from snsfilter.policy import Policy
from snsfilter.router import Router, shaped
from snsfilter.sns import Message, RequestError, Subscription

__all__ = ["Cause", "CauseKind", "Check", "Explanation", "explain"]

_One = Policy | Subscription | None
_Many = Router | Mapping[str, Policy | None] | Iterable[Subscription]


@overload
def explain(
    subject: _One, body: str | bytes | Message, attributes: Attributes | None = None
) -> Explanation: ...
@overload
def explain(
    subject: _Many, body: str | bytes | Message, attributes: Attributes | None = None
) -> dict[str, Explanation]: ...
def explain(
    subject: _One | _Many, body: str | bytes | Message, attributes: Attributes | None = None
) -> Explanation | dict[str, Explanation]:
    """Explain a message to one policy or subscription, or by name to each of several."""
    if isinstance(subject, str):
        raise TypeError("explain takes a policy from snsfilter.compile, not its text")
    if isinstance(subject, Subscription):
        return explain([subject], body, attributes)[subject.name]
    if subject is None or isinstance(subject, Policy):
        if isinstance(body, Message):
            return explain({"": subject}, body, attributes)[""]
        return Explainer(body, attributes).explain(subject)
    router = subject if isinstance(subject, Router) else Router(subject)
    try:
        routing = router.send(body, attributes)
    except RequestError as error:
        return dict.fromkeys(router.names, refused(error.text))
    if isinstance(body, Message):
        return explain_message(router.fanout, shaped(body), routing)
    subscriptions = router.fanout.subscriptions
    options = (each.filter.scope_option for each in subscriptions)
    results = map(Explainer(body, attributes).explain, router.policies, options)
    explained = map(with_outcome, results, router.fanout.outcomes(routing), subscriptions)
    return dict(zip(router.names, explained, strict=True))
