"""Say why a policy passes or stops a message."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import overload

from snsfilter.attributes import Attributes
from snsfilter.explanation.explainer import Explainer
from snsfilter.explanation.result import Cause, CauseKind, Check, Explanation
from snsfilter.policy import Policy
from snsfilter.subscription import Subscription

__all__ = ["Cause", "CauseKind", "Check", "Explanation", "explain"]

_One = Policy | Subscription | None
_Many = Mapping[str, Policy | None] | Iterable[Subscription]


@overload
def explain(
    subject: _One, body: str | bytes, attributes: Attributes | None = None
) -> Explanation: ...
@overload
def explain(
    subject: _Many, body: str | bytes, attributes: Attributes | None = None
) -> dict[str, Explanation]: ...
def explain(
    subject: _One | _Many, body: str | bytes, attributes: Attributes | None = None
) -> Explanation | dict[str, Explanation]:
    """Explain a message to one policy or subscription, or by name to each of several."""
    explainer = Explainer(body, attributes)
    if isinstance(subject, Subscription):
        return explainer.explain(subject.policy)
    if subject is None or isinstance(subject, Policy):
        return explainer.explain(subject)
    policies = subject if isinstance(subject, Mapping) else {s.name: s.policy for s in subject}
    return {name: explainer.explain(policy) for name, policy in policies.items()}
