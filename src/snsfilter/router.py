"""The public matchers, which run on the native engine."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from snsfilter.base.attributes import Attributes, in_boto3_shape
from snsfilter.base.text import quoted
from snsfilter.fanout import Fanout, Routing
from snsfilter.filters import FilterSet, reason
from snsfilter.policy import Policy, Scope
from snsfilter.sns import (
    Filter,
    Filtered,
    FilteredOut,
    Message,
    Outcome,
    RequestError,
    Subscription,
    Topic,
    publish,
)
from snsfilter.sns.topic import MAX_SIZES

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

__all__ = ["CompiledPolicy", "Routed", "Router", "compile", "reason"]

# Policies alone say nothing of their topic, so it takes what any topic can.
_ROOMIEST_TOPIC = Topic(max_size=MAX_SIZES[-1])
# A pickle names these, and so keeps its meaning when the classes gain fields.
_PICKLED = ("protocol", "raw_delivery", "confirmed", "unreachable")
_PICKLED_OF_TOPIC = ("name", "fifo", "content_based_deduplication", "max_size")

_FlatResult = tuple[bytes, bytes, bytes]


class Routed(NamedTuple):
    """Message `i` goes to the subscriptions at `indexes[offsets[i]:offsets[i + 1]]`.

    `faults[i]` is what `reason` needs to say why a policy did not match it.
    """

    offsets: array[int]
    indexes: array[int]
    faults: bytes


class Router(FilterSet):
    """A topic's subscriptions, compiled together. A policy of None lets every message through."""

    __slots__ = ("_fanout", "_has_subscriptions")
    _fanout: Fanout | None
    _has_subscriptions: bool

    def __new__(cls, subscriptions: Mapping[str, Policy | None] | Iterable[Subscription]) -> Self:
        if isinstance(subscriptions, Mapping):
            router, fanout = super().__new__(cls, _policies(subscriptions)), None
        else:
            fanout = Fanout(_subscriptions(subscriptions))
            router = super().__new__(cls, fanout.policies, fanout.blocked, fanout.plain_limits)
            fanout.filters = router
        object.__setattr__(router, "_fanout", fanout)
        object.__setattr__(router, "_has_subscriptions", fanout is not None)
        return router

    @property
    def fanout(self) -> Fanout:
        if (fanout := self._fanout) is None:
            given = map(Subscription, self.names, map(Filter.of, self.policies))
            fanout = Fanout(given, _ROOMIEST_TOPIC)
            fanout.filters = self
            object.__setattr__(self, "_fanout", fanout)
        return fanout

    def outcomes(
        self, body: str | bytes | Message, attributes: Attributes | None = None
    ) -> dict[str, Outcome]:
        """What becomes of a message at each subscription. Raises `RequestError` as Publish does."""
        outcomes = self.fanout.outcomes(self.send(body, attributes))
        return dict(zip(self.names, outcomes, strict=True))

    def send(self, body: str | bytes | Message, attributes: Attributes | None) -> Routing:
        """A `Message` meets every rule of Publish. A body meets only its topic's size limit."""
        if isinstance(body, Message):
            if attributes is not None:
                raise TypeError("a Message has its own attributes; give no others")
            return self.fanout.send(shaped(body))
        attributes = in_boto3_shape(attributes)
        routing = self.fanout.deliver_text(body, attributes)
        if self._has_subscriptions:
            publish.check_size(body, attributes, self.fanout.topic)
        return routing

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

    def _receivers(
        self, body: str | bytes | Message, attributes: Attributes | None
    ) -> Sequence[int]:
        """The engine calls this for a `Message`, and for one that may be past the plain limits."""
        try:
            return self.send(body, attributes).delivered
        except RequestError:
            return ()

    def _filtered_out(
        self, message: Message, attributes: Attributes | None
    ) -> dict[str, FilteredOut]:
        """The engine calls this for a `Message`."""
        routing = self.send(message, attributes)
        if not isinstance(routing.faults, int):
            outcomes = zip(self.names, self.fanout.outcomes(routing), strict=True)
            return {name: each.metric for name, each in outcomes if isinstance(each, Filtered)}
        rejecting = self._every_reason(routing.faults)
        for index in (*routing.delivered, *routing.dropped):
            rejecting.pop(self.names[index], None)
        return rejecting

    def _all_reasons(self, faults: int) -> dict[str, FilteredOut]:
        """The engine calls this once, for a message with these faults that no policy matches."""
        blocked = self._fanout.blocked if self._fanout else ()
        return {
            self.names[index]: reason(policy.scope, faults)
            for index, policy in enumerate(self.policies)
            if policy and index not in blocked
        }

    def _is_routable(self, message: Message) -> bool:
        """The engine calls this for an otherwise plain `Message` that has IDs or lost facts."""
        fanout = self.fanout
        try:
            if publish.has_ids(message):
                publish.check_ids(message, fanout.topic)
        except RequestError:
            return False
        return not fanout.lost_facts.may_matter(message)

    def _revised(
        self, result: _FlatResult, handed_over: Iterable[tuple[int, str | bytes, Attributes | None]]
    ) -> _FlatResult:
        """The engine calls this for the messages of a batch that may be past the plain limits."""
        offsets, indexes, faults = _routed(*result)
        rows: list[Sequence[int]] = [indexes[start:end] for start, end in pairwise(offsets)]
        for row, body, attributes in handed_over:
            rows[row] = self._receivers(body, attributes)
        ends = array("q", accumulate(map(len, rows), initial=0))
        return bytes(ends), bytes(array("I", chain.from_iterable(rows))), faults

    def __reduce__(self) -> tuple[Any, ...]:
        policies = dict(zip(self.names, self.policies, strict=True))
        if not self._has_subscriptions:
            return type(self), (policies,)
        topic = {name: getattr(self.fanout.topic, name) for name in _PICKLED_OF_TOPIC}
        settings = [{n: getattr(each, n) for n in _PICKLED} for each in self.fanout.subscriptions]
        return self.restore, (policies, settings, topic)

    @classmethod
    def restore(
        cls,
        policies: Mapping[str, Policy | None],
        settings: Iterable[Mapping[str, Any]],
        topic: Mapping[str, Any],
    ) -> Self:
        """Pickles call this."""
        subscribed_to = Topic(**topic)
        return cls(
            Subscription(name, Filter.of(policy), subscribed_to=subscribed_to, **given)
            for (name, policy), given in zip(policies.items(), settings, strict=True)
        )

    def __repr__(self) -> str:
        return f"<Router of {len(self.names)} subscriptions>"


@dataclass(frozen=True, slots=True)
class CompiledPolicy(Policy):
    """A policy that can match messages on its own."""

    # Built on first use, since most policies only ever go into a larger router.
    _router: Router | None = field(default=None, repr=False, compare=False)

    def matches(self, body: str | bytes | Message, attributes: Attributes | None = None) -> bool:
        """Whether SNS delivers this message to a subscription with this policy."""
        return bool((self._router or self._build_router()).route(body, attributes))

    def filtered_out(
        self, body: str | bytes | Message, attributes: Attributes | None = None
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


def shaped(message: Message) -> Message:
    """A caller's message, whose attributes may have the envelope's shape or a wrong one."""
    if not isinstance(message.body, str):
        raise TypeError(f"a Message's body is a str, not {type(message.body).__name__}")
    if not message.attributes:
        return message if message.attributes == {} else replace(message, attributes={})
    attributes = in_boto3_shape(message.attributes)
    return message if attributes == message.attributes else replace(message, attributes=attributes)


def _policies(named: Mapping[str, Policy | None]) -> Mapping[str, Policy | None]:
    for name, policy in named.items():
        if not isinstance(policy, Policy | None):
            raise TypeError(
                f"the policy of {quoted(str(name))} must be None or from snsfilter.compile"
            )
    return named


def _subscriptions(given: Iterable[Subscription]) -> list[Subscription]:
    subscriptions = list(given)
    if not all(isinstance(each, Subscription) for each in subscriptions):
        raise TypeError(
            "a Router takes a dict of compiled policies, or what snsfilter.load returns"
        )
    return subscriptions


def _routed(offsets: bytes, indexes: bytes, faults: bytes) -> Routed:
    return Routed(array("q", offsets), array("I", indexes), faults)
