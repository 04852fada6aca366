"""Count, in flat memory, how many samples meet each part of some policies, and what they hold."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from snsfilter._native import counting
from snsfilter.explanation.message_view import Unreadable, read
from snsfilter.explanation.probes import probe
from snsfilter.explanation.result import Cause
from snsfilter.fanout import Fanout
from snsfilter.filters import FilterSet
from snsfilter.policy import Clause, Condition, Policy, Scope
from snsfilter.policy import matchers as m
from snsfilter.policy.traps import ABSENT, absence_trap
from snsfilter.replay import Job, Tally
from snsfilter.samples.profile import Profile
from snsfilter.samples.survey import Survey
from snsfilter.sns import FilteredOut, Message, publish
from snsfilter.sns.delivery import text_for

_EXAMPLES = 1_000
# A survey costs far more for each byte than counting does.
_SURVEYED_BYTES = 1 << 20

Clauses = tuple[Clause, ...]


class ScopeCensus:
    """The samples as policies of one scope see them."""

    def __init__(self, scope: Scope, policies: Sequence[Policy]) -> None:
        self.scope = scope
        self._paths = list({c.path: None for policy in policies for c in policy.conditions})
        questions = (each for policy in policies for each in _questions(policy, scope))
        self._numbers = {each: number for number, each in enumerate(dict.fromkeys(questions))}
        filters = FilterSet({str(n): probe(scope, *each) for each, n in self._numbers.items()})
        self.counter = counting.ScopeCounter(filters, self._paths, scope is Scope.BODY)
        self.lost = 0
        """Samples whose format has lost this part."""
        self.readable = 0
        """Samples in which keys could be looked for."""

    @property
    def invalid(self) -> int:
        return self.counter.invalid

    @cached_property
    def profiles(self) -> dict[str, Profile]:
        """For each key that a policy tests, in whichever scope."""
        return {path: Profile(*self.counter.values(n)) for n, path in enumerate(self._paths)}

    def matching(self, clauses: Clauses) -> int:
        """For a policy's clauses, or for what `allowing_absence` makes of them."""
        return self.counter.matched(self._numbers[clauses])[0]

    def meeting(self, path: str, matchers: tuple[m.Matcher, ...]) -> int:
        """For a condition, or for one of its operands, even beside a malformed attribute."""
        return self.counter.matched(self._numbers[((Condition(path, matchers),),)])[1]


class _Observer(counting.Counters):
    """The native reader counts plain records by itself, and hands over the rest."""

    def __init__(self, scopes: dict[Scope, ScopeCensus], protocols: Iterable[str | None]) -> None:
        super().__init__(scopes[Scope.ATTRIBUTES].counter, scopes[Scope.BODY].counter)
        self.protocols = set(protocols) or {None}

    def add_message(self, message: Message) -> None:
        body, *others = {text_for(message, protocol) for protocol in self.protocols}
        self.add_parts(None if others else body, message.attributes)


class Census:
    """`run` replays the samples. `messages` leaves out those that Publish would refuse."""

    def __init__(self, fanout: Fanout, run: Callable[[Job], Tally]) -> None:
        policies = [policy for policy in fanout.policies.values() if policy]
        self.fanout = fanout
        self.scopes = {scope: ScopeCensus(scope, policies) for scope in Scope}
        self._protocols = [
            each.protocol
            for each, policy in zip(fanout.subscriptions, fanout.policies.values(), strict=True)
            if policy and policy.scope is Scope.BODY
        ] or [each.protocol for each in fanout.subscriptions[:1]]
        observer = _Observer(self.scopes, self._protocols)
        self.tally = run(Job(fanout, examples=_EXAMPLES, allow_lost_facts=True, observer=observer))
        self.messages = self.tally.routed
        self.scopes[Scope.ATTRIBUTES].lost = self.tally.lost_attributes
        self.scopes[Scope.BODY].lost = observer.bodies_left_out
        for scope, each in self.scopes.items():
            each.readable = self.messages - each.lost - (each.invalid if scope is Scope.BODY else 0)

    @property
    def is_lossy(self) -> bool:
        """Whether a count in a policy's other scope may be wrong."""
        return bool(self.tally.lost_attributes or self.tally.lost_types or self.tally.structured)

    def has_lost_type(self, scope: Scope, path: str) -> bool:
        names = self.tally.lost_types if scope is Scope.ATTRIBUTES else ()
        return any(f"{path}.".startswith(f"{name}.") for name in names)

    @cached_property
    def survey(self) -> Survey:
        spread = self.tally.examples.spread
        size = sum(publish.size(each.body, each.attributes) for each in spread)
        return Survey(spread[:: size // _SURVEYED_BYTES + 1], protocol=self._protocol)

    def invalid_examples(self, scope: Scope) -> Iterator[tuple[Message, Sequence[Cause]]]:
        """Samples in which SNS cannot read this part, and why."""
        examples = self.tally.examples
        rare = [each for messages in examples.rare.values() for each in messages]
        for message in (*sorted(rare, key=lambda each: each.line or 0), *examples.spread):
            view = read(scope, text_for(message, self._protocol), message.attributes)
            if (
                isinstance(view, Unreadable)
                and view.metric is not FilteredOut.NO_MESSAGE_ATTRIBUTES
            ):
                yield message, view.causes

    @property
    def _protocol(self) -> str | None:
        return next(iter(self._protocols), None)


def allowing_absence(policy: Policy, condition: Condition) -> Clauses:
    """The policy's clauses, were `exists: false` among this condition's alternatives."""
    wider = Condition(condition.path, (*condition.matchers, ABSENT))
    return tuple(tuple(wider if c == condition else c for c in each) for each in policy.clauses)


def _questions(policy: Policy, scope: Scope) -> Iterator[Clauses]:
    # These also make the engine collect the values of every key in both scopes.
    yield policy.clauses
    for condition in policy.conditions:
        yield ((Condition(condition.path, (m.Exists(True),)),),)
        if policy.scope is scope:
            yield ((condition,),)
            for operand in (each for x in condition.matchers for each in m.operands(x)):
                yield ((Condition(condition.path, (operand,)),),)
            if absence_trap(condition.matchers):
                yield allowing_absence(policy, condition)
