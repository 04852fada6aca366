"""Work out whether SNS may reach each subscription's queue, function, key and dead-letter queue."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

from snsfilter.base.errors import InputError
from snsfilter.base.text import quoted
from snsfilter.base.unknown import Unknown
from snsfilter.sns import Function, Queue, Subscription, access, subscribe
from snsfilter.sns.access import Denial, DenialCause
from snsfilter.sns.arn import last_element
from snsfilter.sns.symbols import all_of, equal, symbol, untagged
from snsfilter.sns.topic import FIFO_SUFFIX
from snsfilter.sources.documents.nodes import Node, text_of
from snsfilter.sources.grants import Grant, Grants
from snsfilter.sources.references import References, StackMember
from snsfilter.sources.resources import Kind, Reference, Resource
from snsfilter.sources.settings import json_field
from snsfilter.sources.symbolic import Symbolic

_SOME_TEXT = symbol(0xFFFE)
_SOME_ARN = f"arn:{_SOME_TEXT}"


class Barrier(Enum):
    NO_POLICY = auto()
    POLICY = auto()
    DENY = auto()
    RIVAL_POLICIES = auto()
    NO_PERMISSION = auto()
    MANAGED_KEY = auto()
    KEY_POLICY = auto()
    FIFO = auto()


class Obstacle(NamedTuple):
    barrier: Barrier
    text: str
    is_proved: bool = False
    """Otherwise something that the source does not show may yet let SNS in."""
    holder: Resource | None = None
    """The policy or key to change."""


class Route(NamedTuple):
    """From a subscription's topic to its endpoint, or to its dead-letter queue."""

    subscription: Subscription
    member: StackMember
    resource: Resource
    node: Node | None
    """What gives the target."""
    target: Queue | Function
    is_for_dead_letters: bool = False

    @property
    def topic(self) -> Node | None:
        return self.resource.value("TopicArn")

    @property
    def name(self) -> str:
        noun = "function" if isinstance(self.target, Function) else "queue"
        return f"{'dead-letter ' * self.is_for_dead_letters}{noun} {quoted(self.target.name)}"


Answer = Obstacle | bool
"""True if SNS is let in, and False if that is not known."""


class Reach:
    """Of one stack. `guesses` is as in `Symbolic`: what needs a guess is no proof."""

    def __init__(
        self, members: Mapping[str, StackMember], references: References, *, guesses: bool = True
    ) -> None:
        self.symbolic = Symbolic(references, guesses=guesses)
        self._members = members
        self._references = references
        self._guesses = guesses
        self._grants: dict[tuple[StackMember, Kind], Grants] = {}
        self._granting: dict[bool, list[StackMember]] = {}
        self._answered: dict[tuple[str, str, bool], tuple[Answer, Answer]] = {}

    def applied(self, subscription: Subscription) -> Subscription:
        """With what is proved, either way."""
        proved: dict[str, Any] = {}
        for route in self.routes(subscription):
            policy, key = self._answers(route)
            obstacles = (e for e in (policy, key) if isinstance(e, Obstacle) and e.is_proved)
            proof = next((e.text for e in obstacles if self._stands(e, route)), None)
            if route.is_for_dead_letters:
                proved["dead_letters_unreachable"] = proof
            else:
                proved.update(unreachable=proof, is_admitted=policy is True)
                proved.update(may_use_key=key is True)
        if refusal := _refusal(subscription):
            proved["unreachable"] = refusal
        return replace(subscription, **proved) if any(proved.values()) else subscription

    def obstacles(
        self, subscription: Subscription, compare: Callable[[Route], Obstacle | None]
    ) -> Iterator[tuple[Route, Obstacle]]:
        """Proved or not. `compare` is asked about each queue that its policy leaves open."""
        is_settled = subscription.is_admitted and subscription.may_use_key
        if is_settled and not subscription.dead_letter_queue:
            return
        for route in self.routes(subscription):
            policy, key = self._answers(route)
            is_open = policy is False and isinstance(route.target, Queue)
            for each in (compare(route) if is_open else policy, key, _fifo_obstacle(route)):
                if isinstance(each, Obstacle) and self._stands(each, route):
                    yield route, each

    def routes(self, subscription: Subscription) -> Iterator[Route]:
        target, dead_letters = subscription.target, subscription.dead_letter_queue
        member = self._members[subscription.root]
        is_wanted = subscription.deployed and (target or dead_letters)
        if is_wanted and (resource := member.at(Kind.SUBSCRIPTION, subscription.address)):
            start = subscription, member, resource
            if target and self._may_be_arn(member, node := resource.value("Endpoint")):
                yield Route(*start, node, target)
            node = json_field(resource.value("RedrivePolicy"), "deadLetterTargetArn")
            if dead_letters and self._may_be_arn(member, node):
                yield Route(*start, node, dead_letters, is_for_dead_letters=True)

    def _may_be_arn(self, member: StackMember, node: Node | None) -> bool:
        """Subscribe refuses an endpoint that is none, which is a fault of its own."""
        with suppress(InputError):
            text = self.symbolic.text(member, node)
            return text.startswith("arn:") or equal(_SOME_ARN, text) is not False
        return False

    def _answers(self, route: Route) -> tuple[Answer, Answer]:
        """Of the target's own policy, and of its key's."""
        place = route.member.root, route.resource.address, route.is_for_dead_letters
        if place not in self._answered:
            policy: Answer = False
            key: Answer = False
            with suppress(InputError):
                is_queue = isinstance(route.target, Queue)
                policy = self._of_queue(route) if is_queue else self._of_function(route)
            with suppress(InputError):
                key = isinstance(route.target, Queue) and self._of_key(route, route.target)
            self._answered[place] = policy, key
        return self._answered[place]

    def _declared(self, route: Route) -> tuple[StackMember, Resource] | None:
        member = None if route.target.root is None else self._members.get(route.target.root)
        kind = Kind.QUEUE if isinstance(route.target, Queue) else Kind.FUNCTION
        resource = member and member.at(kind, route.target.address or "")
        return (member, resource) if member and resource and resource.exists else None

    def _arn(self, route: Route) -> str:
        if declared := self._declared(route):
            return self.symbolic.attribute(*declared, "Arn")
        return self.symbolic.text(route.member, route.node)

    def request(self, route: Route, topic_name: str | None = None) -> access.AccessRequest:
        """With a name, as if that were all that is known of the topic."""
        topic = self.symbolic.text(route.member, route.topic)
        if topic_name:
            topic = self.symbolic.spelled(None, Kind.TOPIC, topic_name, "Arn")
        elif not self._may_be_arn(route.member, route.topic):  # A stand-in, or none.
            topic = _SOME_TEXT
        action = access.SEND_MESSAGE if isinstance(route.target, Queue) else access.INVOKE
        return access.from_topic(action, self._arn(route), topic)

    def _grants_in(self, member: StackMember, route: Route) -> Grants:
        kind = Kind.QUEUE_POLICY if isinstance(route.target, Queue) else Kind.PERMISSION
        if (member, kind) not in self._grants:
            self._grants[member, kind] = Grants(member, kind, self.symbolic)
        return self._grants[member, kind]

    def attached(self, route: Route) -> dict[Grant, bool]:
        """In the roots of the subscription and of its target: whether each surely holds."""
        declared = self._declared(route)
        arn = self._arn(route)
        return {
            grant: bool(is_sure) and grant.resource.exists is True
            for member in dict.fromkeys((route.member, declared[0] if declared else route.member))
            for grant, is_sure in self._grants_in(member, route).of(arn).items()
        }

    def _of_function(self, route: Route) -> Answer:
        """Permissions add up, and anyone may add one, so none is ever proved to be missing."""
        if route.resource.value("IsGranted"):
            return True
        request = self.request(route)
        is_alias = self._is_alias(route)
        is_bare = bool(untagged(self.symbolic.text(route.member, route.node))[1])
        attached = {
            grant: is_sure
            for grant, is_sure in self.attached(route).items()
            if not ((is_alias or is_bare) and grant.is_for_alias is is_bare)
        }
        allowed = {grant: access.evaluate(grant.document, request).allowed for grant in attached}
        if not (is_alias or self._declared(route)) or set(allowed.values()) - {False}:
            return any(allowed[grant] and is_sure for grant, is_sure in attached.items())
        text = f"no permission was found that lets this topic invoke {route.name}"
        return Obstacle(Barrier.NO_PERMISSION, text)

    def _is_alias(self, route: Route) -> bool:
        """Whether the target is an alias that the source declares, of a function that it does."""
        if not (isinstance(route.target, Function) and isinstance(route.node, Unknown)):
            return False
        address = route.node.expression.removesuffix(".arn")
        alias = None if self._declared(route) else route.member.at(Kind.FUNCTION_ALIAS, address)
        named = alias and alias.exists and alias.value("FunctionName")
        if isinstance(named, Reference):
            return bool(route.member.at(Kind.FUNCTION, named.name))
        return bool(named and route.member.called(Kind.FUNCTION, text_of(named) or ""))

    def _of_queue(self, route: Route) -> Answer:
        answer = self._of_policies(route, self.request(route))
        # Another mention of the topic, or the config file, may give the name that this one lacks.
        name = route.subscription.subscribed_to.real_name
        if answer is False and name and self._may_be_arn(route.member, route.topic):
            named = self._of_policies(route, self.request(route, name))
            return named if isinstance(named, Obstacle) else False
        return answer

    def _of_policies(self, route: Route, request: access.AccessRequest) -> Answer:
        attached = self.attached(route)
        verdicts = {grant: access.evaluate(grant.document, request) for grant in attached}
        if any(each.allowed is not False for each in verdicts.values()):
            return any(attached.values()) and all(each.allowed for each in verdicts.values())
        for grant, is_sure in attached.items():
            if is_sure and (denial := verdicts[grant].denial):
                barrier = (
                    Barrier.DENY if denial.cause is DenialCause.EXPLICIT_DENY else Barrier.POLICY
                )
                text = f"{route.name} refuses this topic: {denial}"
                return Obstacle(barrier, text, self._holds_unguessed(route), grant.resource)
        # A module that is not read may give its queue a policy.
        text = f"no policy was found that lets this topic send to {route.name}"
        return bool(self._declared(route)) and Obstacle(Barrier.NO_POLICY, text)

    def _holds_unguessed(self, route: Route) -> bool:
        return not self._guesses or isinstance(self._unguessed._of_queue(route), Obstacle)

    @cached_property
    def _unguessed(self) -> Reach:
        return Reach(self._members, self._references, guesses=False)

    def _stands(self, obstacle: Obstacle, route: Route) -> bool:
        """Unless a third root lets the topic in. Only what would be reported pays for this."""
        if obstacle.barrier not in (Barrier.NO_POLICY, Barrier.POLICY, Barrier.NO_PERMISSION):
            return True
        if not (route.target.real_name or self._declared(route) or self._is_alias(route)):
            return True
        request = self.request(route)
        for member in self._granting_members(route):
            with suppress(InputError):
                grants = self._grants_in(member, route)
                found = [grant for grant, is_sure in grants.of(request.resource).items() if is_sure]
                if obstacle.barrier is Barrier.NO_PERMISSION and member is route.member:
                    found = []  # These were judged, with their qualifiers.
                found += grants.by_missing_address.get(route.target.address or "", ())
                if not all(grant.refuses(request) for grant in found):
                    return False
        return True

    def _granting_members(self, route: Route) -> list[StackMember]:
        """The roots that grant anything on a target of this kind."""
        is_queue = isinstance(route.target, Queue)
        if is_queue not in self._granting:
            found = []
            for member in self._members.values():
                with suppress(InputError):
                    if self._grants_in(member, route):
                        found.append(member)
            self._granting[is_queue] = found
        return self._granting[is_queue]

    def _of_key(self, route: Route, queue: Queue) -> Answer:
        if not (declared := self._declared(route)) or queue.key is None:
            return bool(declared)
        if access.is_managed_key(queue.key.real_name or ""):
            denial = Denial(DenialCause.MANAGED_KEY, self.request(route))
            return Obstacle(Barrier.MANAGED_KEY, f"{route.name} refuses SNS: {denial}", True)
        if not (found := self._key_of(declared[0], declared[1].value("KmsMasterKeyId"))):
            return False
        member, key = found
        written = key.value("KeyPolicy")
        policy = self.symbolic.document(member, written) if written else {}
        topic = self.request(route).context["aws:sourcearn"] or ""
        verdicts = [
            access.evaluate(policy, access.from_topic(action, _SOME_ARN, topic))
            for action in access.KEY_ACTIONS
        ]
        for denial in (each.denial for each in verdicts if each.denial):
            why = str(denial) if written else "it has the default policy, which leaves SNS out"
            text = f"SNS may not use {quoted(key.address)}, the key of {route.name}: {why}"
            barrier = (
                Barrier.DENY if denial.cause is DenialCause.EXPLICIT_DENY else Barrier.KEY_POLICY
            )
            unguessed = self._unguessed._of_key(route, queue) if self._guesses else None
            # What the source does not show may give a key its first policy.
            return Obstacle(barrier, text, bool(written) and not isinstance(unguessed, bool), key)
        return bool(all_of(each.allowed for each in verdicts))

    def _key_of(
        self, member: StackMember, node: Node | None
    ) -> tuple[StackMember, Resource] | None:
        """Given as itself or by an alias."""
        mention = self._references.follow(member, node, Kind.KEY)
        if mention and not mention.resource:
            name = last_element(untagged(self.symbolic.text(member, node))[0])
            for alias in member.deployment.resources(Kind.KEY_ALIAS):
                is_referred = isinstance(node, Reference) and node.name == alias.address
                called = self.symbolic.text(member, alias.value("AliasName"))
                if alias.exists is True and (is_referred or name == called):
                    mention = self._references.follow(member, alias.value("TargetKeyId"), Kind.KEY)
        if mention and mention.resource and mention.resource.exists:
            return mention.member, mention.resource
        return None


def _refusal(subscription: Subscription) -> str | None:
    """Why it could never be made, if only one of its ends is FIFO."""
    target, topic = subscription.target, subscription.subscribed_to
    endpoint = FIFO_SUFFIX if isinstance(target, Queue) and target.fifo else None
    if subscription.deployed and (endpoint or topic.fifo):
        subscriber = subscribe.SubscribeRequest(topic, subscription.protocol, endpoint)
        for fault in subscribe.topic_faults(subscriber):
            return f"SNS would refuse this subscription: {fault.reason}"
    return None


def _fifo_obstacle(route: Route) -> Obstacle | None:
    """Subscribe takes this, unlike the other mismatches of kind."""
    is_fifo = route.is_for_dead_letters and isinstance(route.target, Queue) and route.target.fifo
    if is_fifo and route.subscription.subscribed_to.fifo is False:
        return Obstacle(Barrier.FIFO, f"{route.name} is FIFO, and the topic is not")
    return None
