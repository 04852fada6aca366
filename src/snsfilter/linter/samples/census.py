"""Count, in one pass and in flat memory, all that the rules ask about sample messages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from snsfilter.base.attributes import Attributes
from snsfilter.base.errors import Span
from snsfilter.explanation import Cause
from snsfilter.explanation.fields import Document, all_fields, find
from snsfilter.explanation.message_view import Unreadable, read
from snsfilter.explanation.probes import probe
from snsfilter.explanation.scopes import OTHER_SCOPE
from snsfilter.fanout import Fanout
from snsfilter.linter.samples.profile import Profile
from snsfilter.policy import Clause, Condition, Policy, Scope
from snsfilter.policy import matchers as m
from snsfilter.router import Router
from snsfilter.sns import Dropped, FilteredOut, Message, publish
from snsfilter.sns.delivery import text_for
from snsfilter.sns.errors import RequestError, TooLongError

PRESENT = (m.Exists(True),)

# Listing every key of a message is slow, and only serves to suggest one.
_MESSAGES_LISTED = 1_000
_MOST_PATHS = 2_000

_Question = tuple[Scope, tuple[Clause, ...]]


@dataclass(slots=True)
class ScopeCensus:
    """The samples as policies of one scope see them."""

    profiles: dict[str, Profile]
    """For each key that a policy of this scope tests."""
    paths: dict[str, None] = field(default_factory=dict)
    lost: int = 0
    """Samples whose format has lost this part. They are in no other count."""
    readable: int = 0
    """Samples in which keys could be looked for."""
    invalid: int = 0
    first_invalid: tuple[Span | None, Cause] | None = None
    malformed_keys: set[str] = field(default_factory=set)

    def add(self, document: Document, lost_types: Sequence[str]) -> None:
        self.readable += 1
        for path, profile in self.profiles.items():
            profile.add([found.value for found in find(document, path) if found.is_scalar])
            if lost_types and any(f"{path}.".startswith(f"{name}.") for name in lost_types):
                profile.lost_types += 1
        if self.readable <= _MESSAGES_LISTED:
            for path, _ in all_fields(document):
                if len(self.paths) < _MOST_PATHS:
                    self.paths[path] = None


class _Counts:
    """How many messages match each of many policies, by the engine."""

    def __init__(self, questions: Iterable[_Question]) -> None:
        self._names = {question: str(n) for n, question in enumerate(dict.fromkeys(questions))}
        self._router = Router(
            {name: probe(scope, *clauses) for (scope, clauses), name in self._names.items()}
        )
        self._matched: Counter[str] = Counter()

    def add(self, body: str, attributes: Attributes) -> None:
        self._matched.update(self._router.route(body, attributes))

    def __getitem__(self, question: _Question) -> int:
        return self._matched[self._names[question]]


class Census:
    """`messages` leaves out the samples that Publish would refuse, which `refused` counts."""

    def __init__(
        self, policies: Sequence[Policy], body_protocols: Iterable[str | None], fanout: Fanout
    ) -> None:
        self.fanout = fanout
        self.received: Counter[int] = Counter()
        self.first_drops: dict[int, Dropped] = dict(fanout.blocked)
        self.too_long = 0
        conditions = {
            (policy.scope, condition): None
            for policy in policies
            for condition in policy.conditions
        }
        self.messages = self.refused = 0
        self.is_lossy = False
        self.scopes = {
            scope: ScopeCensus({c.path: Profile() for own, c in conditions if own is scope})
            for scope in Scope
        }
        self._protocols = set(body_protocols) or {None}
        self._deliveries = _Counts((s, policy.clauses) for policy in policies for s in Scope)
        self._conditions = _Counts(q for pair in conditions for q in _questions(*pair))

    def delivered(self, policy: Policy, scope: Scope) -> int:
        """The samples that the policy would match if it had this scope."""
        return self._deliveries[scope, policy.clauses]

    def meeting(self, scope: Scope, path: str, matchers: tuple[m.Matcher, ...]) -> int:
        """The samples that meet a policy's condition, one of its `named` matchers, or `PRESENT`."""
        return self._conditions[scope, ((Condition(path, matchers),),)]

    def add(
        self,
        message: Message,
    ) -> None:
        try:
            publish.check(message, self.fanout.topic)
        except RequestError as error:
            self.refused += 1
            self.too_long += isinstance(error, TooLongError)
            return
        routing = self.fanout.deliver(message)
        self.received.update(routing.delivered)
        for index, drop in routing.dropped.items():
            self.first_drops.setdefault(index, drop)
        self.messages += 1
        self.is_lossy |= bool(message.lost_attributes or message.lost_types or message.structure)
        body = self._add_body(message)
        self._deliveries.add(body, message.attributes)
        self._conditions.add(body, self._add_attributes(message))

    def _add_body(self, message: Message) -> str:
        seen = self.scopes[Scope.BODY]
        body, *others = {text_for(message, protocol) for protocol in self._protocols}
        if others:
            seen.lost += 1
            return ""
        if seen.profiles:
            reading = read(Scope.BODY, body, None)
            if isinstance(reading, Unreadable):
                seen.invalid += 1
                seen.first_invalid = seen.first_invalid or (message.place, reading.causes[0])
            else:
                seen.add(reading.document, ())
        return body

    def _add_attributes(self, message: Message) -> Attributes:
        """Returns the well-formed ones, which show what is sent even if another sinks them."""
        seen, attributes = self.scopes[Scope.ATTRIBUTES], message.attributes
        if message.lost_attributes:
            seen.lost += 1
        elif seen.profiles:
            reading = read(Scope.ATTRIBUTES, "", attributes)
            if isinstance(reading, Unreadable) and reading.metric is FilteredOut.INVALID_ATTRIBUTES:
                seen.invalid += 1
                seen.first_invalid = seen.first_invalid or (message.place, reading.causes[0])
                malformed = {cause.key for cause in reading.causes}
                seen.malformed_keys.update(path for path in seen.profiles if path in malformed)
                attributes = {name: a for name, a in attributes.items() if name not in malformed}
                reading = read(Scope.ATTRIBUTES, "", attributes)
            seen.add(
                {} if isinstance(reading, Unreadable) else reading.document, message.lost_types
            )
        return attributes


def named(matcher: m.Matcher) -> Sequence[m.Matcher]:
    """The matchers in an alternative that spell out a value, to take it or to exclude it."""
    if isinstance(matcher, m.AnythingBut):
        return matcher.excluded
    return (matcher,) if isinstance(matcher, m.Excludable) else ()


def _questions(scope: Scope, condition: Condition) -> Iterator[_Question]:
    yield OTHER_SCOPE[scope], ((Condition(condition.path, PRESENT),),)
    yield scope, ((condition,),)
    for alternative in condition.matchers:
        for matcher in named(alternative):
            yield scope, ((Condition(condition.path, (matcher,)),),)
