"""Say why a policy passes or stops a message."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import overload

from snsfilter.attributes import Attributes
from snsfilter.explanation.explainer import Explainer
from snsfilter.explanation.result import Cause, CauseKind, Check, Explanation
from snsfilter.policy import Policy
from snsfilter.router import Router
from snsfilter.subscription import Subscription

__all__ = ["Cause", "CauseKind", "Check", "Explanation", "explain"]

_One = Policy | Subscription | None
_Many = Router | Mapping[str, Policy | None] | Iterable[Subscription]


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
    if isinstance(subject, str):
        raise TypeError("explain takes a policy from snsfilter.compile, not its text")
    router = subject if isinstance(subject, Router) else Router(subject)
    return dict(zip(router.names, map(explainer.explain, router.policies), strict=True))
