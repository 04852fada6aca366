"""Work out whether SNS may reach each subscription's queue, function, key and dead-letter queue."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice, product
from typing import Any

from snsfilter.base.errors import InputError
from snsfilter.base.text import listed, quoted
from snsfilter.sns import Subscription, access, subscribe
from snsfilter.sns.access import AccessRequest, DenialCause
from snsfilter.sns.arn import ARN_START, looks_like_arn
from snsfilter.sns.errors import SettingError
from snsfilter.sns.symbols import equal, symbol
from snsfilter.sns.targets import DEAD_LETTERS
from snsfilter.sources.documents.nodes import Node, unknowns_in
from snsfilter.sources.grants import Grant, Grants
from snsfilter.sources.misfits import fifo_mismatch, not_an_arn, unfit_for_dead_letters
from snsfilter.sources.obstacles import Answer, Barrier, Obstacle, Route
from snsfilter.sources.receivers import Receiver, receiver
from snsfilter.sources.references import References, StackMember
from snsfilter.sources.resources import Kind, Resource
from snsfilter.sources.settings import json_field
from snsfilter.sources.symbolic import Symbolic

_SOME_TEXT = symbol(0xFFFE)


class Reach:
    """Of one stack. `guesses` is as in `Symbolic`: what needs a guess is no proof."""

    def __init__(
        self, members: Mapping[str, StackMember], references: References, *, guesses: bool = True
    ) -> None:
        self.symbolic = Symbolic(references, guesses=guesses)
        self._members = members
        self._grants: dict[tuple[StackMember, Kind], Grants] = {}
        self._granting: dict[Kind, list[StackMember]] = {}
        self._given_out: dict[StackMember, Collection[object]] = {}
        self._receivers: dict[tuple[Resource, bool], Receiver] = {}
        self._answered: dict[tuple[Resource, bool], tuple[Answer, Answer]] = {}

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
                is_sure = not self._has_inferred_end(subscription)
                proved.update(unreachable=proof, is_admitted=is_sure and policy is True)
                proved.update(may_use_key=is_sure and key is True)
        fault = fifo_mismatch(subscription)
        if not (fault or "unreachable" in proved):
            fault = not_an_arn(self.symbolic, self._members[subscription.root], subscription)
        if fault and not self._has_inferred_end(subscription):
            proved["unreachable"] = f"SNS would refuse this subscription: {fault.reason}"
        return replace(subscription, **proved) if any(proved.values()) else subscription

    def likely_refusal(self, subscription: Subscription) -> SettingError | None:
        fault = fifo_mismatch(subscription)
        return fault if fault and self._has_inferred_end(subscription) else None

    def _has_inferred_end(self, subscription: Subscription) -> bool:
        """Whether one of its ends is known only from a plan's references."""
        member = self._members[subscription.root]
        resource = member.at(Kind.SUBSCRIPTION, subscription.address)
        ends = (resource.value(name) for name in ("TopicArn", "Endpoint")) if resource else ()
        return any(self.symbolic.references.is_inferred(member, each) for each in ends)

    def obstacles(
        self, subscription: Subscription, compare: Callable[[Route], Obstacle | None]
    ) -> Iterator[tuple[Route, Obstacle]]:
        """Proved or not. `compare` is asked about each queue that its policy leaves open."""
        is_settled = subscription.is_admitted and subscription.may_use_key
        if is_settled and not subscription.dead_letter_queue:
            return
        for route in self.routes(subscription):
            policy, key = self._answers(route)
            is_open = policy is False and route.kind is Kind.QUEUE
            unfit = (
                unfit_for_dead_letters(self.symbolic, route) if route.is_for_dead_letters else None
            )
            for each in (compare(route) if is_open else policy, key, unfit):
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
            if dead_letters:
                node = json_field(resource.value(subscribe.REDRIVE), DEAD_LETTERS)
                if self._may_be_arn(member, node):
                    yield Route(*start, node, dead_letters, is_for_dead_letters=True)

    def _may_be_arn(self, member: StackMember, node: Node | None) -> bool:
        """Subscribe refuses an endpoint that is none, which is a fault of its own."""
        with suppress(InputError):
            text = self.symbolic.text(member, node)
            return looks_like_arn(text) or equal(ARN_START + _SOME_TEXT, text) is not False
        return False

    def _answers(self, route: Route) -> tuple[Answer, Answer]:
        """Of the target's own policy, and of its key's."""
        if route.key not in self._answered:
            policy: Answer = False
            key: Answer = False
            is_queue = route.kind is Kind.QUEUE
            with suppress(InputError):
                policy = self._confirmed(Reach._of_queue if is_queue else Reach._of_function, route)
            with suppress(InputError):
                key = is_queue and self._confirmed(Reach._of_key, route)
            self._answered[route.key] = policy, key
        return self._answered[route.key]

    def _confirmed(self, ask: Callable[[Reach, Route], Answer], route: Route) -> Answer:
        answer = ask(self, route)
        if isinstance(answer, Obstacle) and answer.is_proved:
            unguessed = ask(self._unguessed, route)
            return answer._replace(
                is_proved=isinstance(unguessed, Obstacle) and unguessed.is_proved
            )
        return answer

    @cached_property
    def _unguessed(self) -> Reach:
        return Reach(self._members, self.symbolic.references, guesses=False)

    def receiver(self, route: Route) -> Receiver:
        if route.key not in self._receivers:
            alias = route.resource.value("Qualifier") if route.kind is Kind.FUNCTION else None
            found = receiver(self.symbolic, route.member, route.node, route.kind, alias)
            self._receivers[route.key] = found
        return self._receivers[route.key]

    def request(self, route: Route, topic_name: str | None = None) -> AccessRequest:
        """With a name, as if that were all that is known of the topic."""
        topic = self.symbolic.text(route.member, route.topic)
        if topic_name:
            topic = self.symbolic.spelled(None, Kind.TOPIC, topic_name, "Arn")
        elif not self._may_be_arn(route.member, route.topic):  # A stand-in, or none.
            topic = _SOME_TEXT
        action = access.SEND_MESSAGE if route.kind is Kind.QUEUE else access.INVOKE
        return access.from_topic(action, self.receiver(route).text, topic)

    def _requests(self, route: Route) -> Iterator[AccessRequest]:
        """As the source spells it, and then with what else is known of its ends."""
        yield (request := self.request(route))
        topics, targets = map(self._spellings, (request.source, request.resource))
        for topic, target in islice(product(topics, targets), 1, None):
            yield access.from_topic(request.action, target, topic)
        # However it is spelled, it is a topic. Another mention, or the config file, may name it.
        if self._may_be_arn(route.member, route.topic):
            yield self.request(route, route.subscription.subscribed_to.real_name or _SOME_TEXT)

    def _spellings(self, arn: str) -> Iterable[str]:
        """A policy may look up each of the partition and the place, or write it out."""
        places = arn, self.symbolic.placed(arn)
        return dict.fromkeys((*places, *map(self.symbolic.partitioned, places)))

    def _grants_in(self, member: StackMember, kind: Kind) -> Grants:
        if (member, kind) not in self._grants:
            self._grants[member, kind] = Grants(member, kind, self.symbolic)
        return self._grants[member, kind]

    def _own_members(self, route: Route) -> tuple[StackMember, ...]:
        """The roots of the subscription and of its target."""
        declared = self.receiver(route).declared
        is_apart = declared and declared[0] is not route.member
        return (route.member, declared[0]) if declared and is_apart else (route.member,)

    def attached(self, route: Route) -> dict[Grant, bool]:
        """In its own roots: whether each surely holds."""
        found = {
            grant: bool(is_sure) and grant.resource.exists is True
            for member in self._own_members(route)
            for grant, is_sure in self._grants_in(member, route.kind)
            .of(self.receiver(route))
            .items()
        }
        if len(found) > 1 and route.kind is Kind.QUEUE:
            kept = {g: sure for g, sure in found.items() if not g.resource.value("IsReplaceable")}
            return kept if any(kept.values()) else found
        return found

    def _of_function(self, route: Route) -> Answer:
        """Permissions add up, and anyone may add one, so none is ever proved to be missing."""
        if route.resource.value("IsGranted"):
            return True
        attached = self.attached(route)
        for request in self._requests(route):
            allowed = {g: access.evaluate(g.document, request).allowed for g in attached}
            if any(allowed[grant] and is_sure for grant, is_sure in attached.items()):
                return True
            if self.receiver(route).declared and not set(allowed.values()) - {False}:
                text = f"no permission was found that lets this topic invoke {route.name}"
                return Obstacle(Barrier.NO_PERMISSION, text)
        return False

    def _of_queue(self, route: Route) -> Answer:
        attached = self.attached(route)
        answers = (self._of_policies(route, attached, each) for each in self._requests(route))
        return next(filter(None, answers), False)

    def _of_policies(
        self, route: Route, attached: Mapping[Grant, bool], request: AccessRequest
    ) -> Answer:
        verdicts = {grant: access.evaluate(grant.document, request) for grant in attached}
        sure = [grant for grant, is_sure in attached.items() if is_sure]
        refusing = [(grant, denial) for grant in sure if (denial := verdicts[grant].denial)]
        if any(each.allowed is not False for each in verdicts.values()):
            if refusing and len(refusing) < len(sure):
                names = listed([grant.resource.address for grant in sure], 4)
                holder = refusing[0][0].resource
                text = (
                    f"{route.name} keeps only the last applied of {names}, "
                    f"and {quoted(holder.address)} does not admit this topic"
                )
                return Obstacle(Barrier.RIVAL_POLICIES, text, holder=holder)
            return bool(sure) and all(each.allowed for each in verdicts.values())
        for grant, denial in refusing:
            barrier = Barrier.DENY if denial.cause is DenialCause.EXPLICIT_DENY else Barrier.POLICY
            text = f"{route.name} refuses this topic: {denial}"
            return Obstacle(barrier, text, True, grant.resource)
        # A module that is not read may give its queue a policy.
        text = f"no policy was found that lets this topic send to {route.name}"
        return bool(self.receiver(route).declared) and Obstacle(Barrier.NO_POLICY, text)

    def _stands(self, obstacle: Obstacle, route: Route) -> bool:
        """Unless a third root may let the topic in. Only what would be reported pays for this."""
        if obstacle.barrier not in (Barrier.NO_POLICY, Barrier.POLICY, Barrier.NO_PERMISSION):
            return True
        wanted = self.receiver(route)
        if not (route.target.real_name or wanted.declared):
            return True
        request, own = self.request(route), self._own_members(route)
        address = wanted.declared[1].address if wanted.declared else ""
        for member in self._granting_members(route.kind):
            with suppress(InputError):
                grants = self._grants_in(member, route.kind)
                named = {} if member in own else grants.of(wanted, anywhere=True)
                found = [grant for grant, is_sure in named.items() if is_sure]
                if (unplaced := grants.unplaced & named.keys()) and self._is_given_out(wanted):
                    found += unplaced
                found += grants.by_missing_address.get(address, ())
                if not all(grant.refuses(request) for grant in found):
                    return False
        return True

    def _is_given_out(self, wanted: Receiver) -> bool:
        """Whether its root has it in an output or an SSM parameter."""
        if not wanted.declared:
            return False
        member = wanted.declared[0]
        if member not in self._given_out:
            shared = (*member.resources(Kind.OUTPUT), *member.resources(Kind.SHARED_VALUE))
            values = filter(None, (each.value("Value") for each in shared))
            texts = (self.symbolic.text(member, x) for each in values for x in unknowns_in(each))
            self._given_out[member] = set(map(self.symbolic.declaring, texts))
        return wanted.declared in self._given_out[member]

    def _granting_members(self, kind: Kind) -> list[StackMember]:
        """The roots that grant anything on a target of this kind."""
        if kind not in self._granting:
            self._granting[kind] = []
            for member in self._members.values():
                with suppress(InputError):
                    self._granting[kind] += [member] if self._grants_in(member, kind) else []
        return self._granting[kind]

    def _of_key(self, route: Route) -> Answer:
        declared = self.receiver(route).declared
        if not (declared and (node := declared[1].value("KmsMasterKeyId"))):
            return bool(declared)
        member, request = declared[0], self.request(route)
        if not (key := self.symbolic.references.follow(member, node, Kind.KEY)):
            return True
        if denial := access.by_managed_key(key.real_name, request):
            return Obstacle(Barrier.MANAGED_KEY, f"{route.name} refuses SNS: {denial}", True)
        from snsfilter.sources.key_access import key_answer

        return key_answer(self.symbolic, member, node, request, route.name)
