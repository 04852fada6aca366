"""The public matchers, which run on the native engine."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Self

from snsfilter._native import engine
from snsfilter.attributes import Attributes
from snsfilter.metrics import FilteredOut
from snsfilter.policy import Policy, Scope
from snsfilter.subscription import Subscription
from snsfilter.text import quoted
from snsfilter.tree.build import build_trees
from snsfilter.tree.lower import lower

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class Routed(NamedTuple):
    """Message `i` goes to the subscriptions at `indexes[offsets[i]:offsets[i + 1]]`.

    `faults[i]` is what `reason` needs to say why the others did not get it.
    """

    offsets: array[int]
    indexes: array[int]
    faults: bytes


class Router(engine.Engine):
    """A topic's subscriptions, compiled together. A policy of None lets every message through."""

    __slots__ = ("__weakref__", "policies")
    policies: tuple[Policy | None, ...]

    def __new__(cls, subscriptions: Mapping[str, Policy | None] | Iterable[Subscription]) -> Self:
        named = _by_name(subscriptions)
        policies = tuple(named.values())
        programs = {scope: lower(tree) for scope, tree in build_trees(policies).items()}
        router = super().__new__(
            cls,
            tuple(named),
            [index for index, policy in enumerate(policies) if not (policy and policy.filters)],
            programs.get(Scope.ATTRIBUTES),
            programs.get(Scope.BODY),
        )
        object.__setattr__(router, "policies", policies)
        return router

    def filtered_out(
        self, body: str | bytes, attributes: Attributes | None = None
    ) -> dict[str, FilteredOut]:
        """For each subscription that does not get this message, the metric that counts it."""
        _, indexes, (faults,) = self.route_indexes([body], [attributes])
        delivered = set(indexes)
        return {
            self.names[index]: reason(policy.scope, faults)
            for index, policy in enumerate(self.policies)
            if policy and index not in delivered
        }

    def route_indexes(
        self, bodies: Iterable[str | bytes], attributes: Iterable[Attributes | None] | None = None
    ) -> Routed:
        """`route_batch` as flat arrays of indexes into `names`, with no list for each message."""
        return _routed(*self._route_indexes(bodies, attributes))

    def route_packed(
        self,
        data: ReadableBuffer,
        offsets: ReadableBuffer,
        attributes: Iterable[Attributes | None] | None = None,
    ) -> Routed:
        """`route_indexes` for bodies laid out as Arrow's large strings, with 64-bit offsets."""
        starts = memoryview(offsets)
        if starts.itemsize not in (1, 8):
            raise TypeError("offsets must be 64-bit integers")
        # A copy is aligned, and no other thread can change it.
        aligned = memoryview(array("q", starts.tobytes()))
        return _routed(*self._route_packed(memoryview(data).cast("B"), aligned, attributes))

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Router cannot be changed; build a new one")

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(zip(self.names, self.policies, strict=True)),)

    def __repr__(self) -> str:
        return f"<Router of {len(self.names)} subscriptions>"


@dataclass(frozen=True, slots=True)
class CompiledPolicy(Policy):
    """A policy that can match messages on its own."""

    # Built on first use, since most policies only ever go into a larger router.
    _router: Router | None = field(default=None, repr=False, compare=False)

    def matches(self, body: str | bytes, attributes: Attributes | None = None) -> bool:
        """Whether SNS delivers this message to a subscription with this policy."""
        return bool((self._router or self._build_router()).route(body, attributes))

    def filtered_out(
        self, body: str | bytes, attributes: Attributes | None = None
    ) -> FilteredOut | None:
        """The metric that counts the message when it is not delivered."""
        return (self._router or self._build_router()).filtered_out(body, attributes).get("")

    def _build_router(self) -> Router:
        # A plain copy of the policy, so that the two do not keep each other alive.
        router = Router(
            {"": Policy(self.text, self.scope, self.keys, self.combinations, self.clauses)}
        )
        object.__setattr__(self, "_router", router)
        return router


def compile(policy: str | Mapping[str, Any], scope: str = Scope.ATTRIBUTES) -> CompiledPolicy:
    """Compile a filter policy, given as JSON text or a dict. Raises `PolicyError` if SNS would."""
    return CompiledPolicy.parse(policy, scope)


def reason(scope: Scope, faults: int) -> FilteredOut:
    """Why a policy of this scope did not match a message with these `Routed.faults`."""
    if scope is Scope.BODY:
        is_invalid = faults & engine.HAS_INVALID_BODY
        return FilteredOut.INVALID_MESSAGE_BODY if is_invalid else FilteredOut.MESSAGE_BODY
    if faults & engine.HAS_NO_ATTRIBUTES:
        return FilteredOut.NO_MESSAGE_ATTRIBUTES
    is_invalid = faults & engine.HAS_INVALID_ATTRIBUTES
    return FilteredOut.INVALID_ATTRIBUTES if is_invalid else FilteredOut.MESSAGE_ATTRIBUTES


def _by_name(
    subscriptions: Mapping[str, Policy | None] | Iterable[Subscription],
) -> dict[str, Policy | None]:
    if isinstance(subscriptions, Mapping):
        for name, policy in subscriptions.items():
            if not isinstance(policy, Policy | None):
                raise TypeError(
                    f"the policy of {quoted(str(name))} must be None or from snsfilter.compile"
                )
        return dict(subscriptions)
    named: dict[str, Policy | None] = {}
    for subscription in subscriptions:
        if not isinstance(subscription, Subscription):
            raise TypeError(
                "a Router takes a dict of compiled policies, or what snsfilter.load returns"
            )
        if subscription.name in named:
            raise ValueError(f"two subscriptions are named {quoted(subscription.name)}")
        named[subscription.name] = subscription.policy
    return named


def _routed(offsets: bytes, indexes: bytes, faults: bytes) -> Routed:
    return Routed(array("q", offsets), array("I", indexes), faults)
