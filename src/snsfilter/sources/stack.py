"""What a source deploys in one environment, where each part is written, and what was not read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

from snsfilter.sns import Function, Key, Queue, Subscription, Topic
from snsfilter.sources.documents.nodes import Node, outline
from snsfilter.sources.link import Linked, link, relink
from snsfilter.sources.problems import Problems, Why
from snsfilter.sources.references import Mention, References, StackMember
from snsfilter.sources.resources import Kind, Resource
from snsfilter.sources.select import on_topics
from snsfilter.sources.settings import SettingsReader

if TYPE_CHECKING:
    from snsfilter.sns.errors import SettingError
    from snsfilter.sources.comparisons import Comparisons
    from snsfilter.sources.obstacles import Obstacle, Route
    from snsfilter.sources.reach import Reach
    from snsfilter.sources.receivers import Receiver

Part = Topic | Queue | Function | Key

_KINDS = {Topic: Kind.TOPIC, Queue: Kind.QUEUE, Function: Kind.FUNCTION, Key: Kind.KEY}
_ACCESS = {
    Kind.QUEUE: ("KmsMasterKeyId",),
    Kind.QUEUE_POLICY: ("Queues", "PolicyDocument"),
    Kind.KEY: ("KeyPolicy",),
    Kind.KEY_GRANT: ("KeyId", "GranteePrincipal"),
}
_NAMED_FOR_ACCESS = {
    Kind.TOPIC: ("TopicName",),
    Kind.QUEUE: ("QueueName", "FifoQueue"),
    Kind.KEY_ALIAS: ("AliasName", "TargetKeyId"),
    Kind.FUNCTION: ("FunctionName",),
    Kind.PERMISSION: (
        *("FunctionName", "Qualifier", "Action", "Principal", "SourceArn", "SourceAccount"),
    ),
}


class Stack:
    def __init__(
        self,
        environment: str,
        members: Sequence[StackMember],
        own_roots: Collection[str],
        problems: Problems,
        aliases: Mapping[str, Collection[str]],
        base: Stack | None = None,
    ) -> None:
        self.environment = environment
        self.own_roots = frozenset(own_roots)
        """Those that lint and diff cover here. The others are covered in another environment."""
        self._members = {each.root: each for each in members}
        self.roots = self._members.keys()
        self._routes: dict[str, dict[tuple[object, ...], list[Route]]] = {}
        self._source_problems = problems
        self._references = References(members)
        self._settings = SettingsReader(self._references)
        given = members, self._references, self._settings
        self._linked: Linked = (base and relink(base._linked, *given)) or link(*given, aliases)
        self.written = list(chain.from_iterable(self._linked.subscriptions.values()))
        """As `subscriptions`, without the work of reading whether SNS can reach each."""
        self._reached: dict[int, tuple[Subscription, Subscription]] = base._reached if base else {}
        self.topics = self._linked.topics
        if base and base.topics is not self.topics:
            self.own_roots |= self._moved_from(base)

    def _moved_from(self, base: Stack) -> set[str]:
        """Roots that are the same in both, but that another root's values put on other topics."""

        def topics(stack: Stack, root: str) -> list[object]:
            on = (each.subscribed_to for each in stack._linked.subscriptions[root])
            return [(each.root, each.address, each.real_name, each.max_size) for each in on]

        shared = (root for root, each in self._members.items() if each is base._members.get(root))
        return {root for root in shared if topics(self, root) != topics(base, root)}

    @cached_property
    def subscriptions(self) -> list[Subscription]:
        """With unique names. Those whose condition does not hold are here too."""
        return list(map(self._with_reach, self.written))

    def reached_in(self, roots: Collection[str]) -> list[Subscription]:
        """As `subscriptions` for these roots, and as `written` for the rest."""
        return [self._with_reach(each) if each.root in roots else each for each in self.written]

    @property
    def access(self) -> list[object]:
        """What it declares that could keep SNS from another root's endpoint."""
        return [
            (each.address, each.exists is False, *(outline(each.value(x)) for x in names))
            for kind, names in (*_ACCESS.items(), *_NAMED_FOR_ACCESS.items())
            for each in self.resources(kind)
        ]

    def _with_reach(self, written: Subscription) -> Subscription:
        """What environments share is worked out once."""
        if not (written.target or written.dead_letter_queue or written.subscribed_to.fifo):
            return written
        if id(written) not in self._reached:
            self._reached[id(written)] = written, self._reach.applied(written)
        return self._reached[id(written)][1]

    @property
    def problems(self) -> Problems:
        found = Problems()
        for each in (
            self._source_problems,
            *(m.deployment.problems for m in self._members.values()),
        ):
            found += each
        return found.distinct()

    def deployed(self, topics: Collection[str] = ()) -> list[Subscription]:
        """Of the topic that goes by these names, or of all, with every setting of their queues.

        Raises `InputError` if a file that mentions a filter policy could not be read.
        """
        unread = self.problems.unread
        for each in sorted(unread, key=lambda each: each.why is Why.SKIPPED)[:1]:
            if each.why is not Why.SKIPPED or not self.written:
                raise each.error
        found = [each for each in self.written if each.deployed]
        if topics and (found or self.topics):
            found = on_topics(found, topics, self.topics)
        return [self._with_whole_queues(self._with_reach(each)) for each in found]

    def _with_whole_queues(self, subscription: Subscription) -> Subscription:
        queues = {
            "target": subscription.target,
            "dead_letter_queue": subscription.dead_letter_queue,
        }
        whole: dict[str, Any] = {
            name: self._settings.whole_queue(Mention.of(self._members[queue.root], resource))
            for name, queue in queues.items()
            if isinstance(queue, Queue) and queue.root is not None
            if (resource := self.resource_of(queue))
        }
        return replace(subscription, **whole) if whole else subscription

    @cached_property
    def queues(self) -> list[Queue]:
        """Each that is declared, or that a subscription or another queue leads to."""
        declared = self._references.deployed(Kind.QUEUE)
        waiting: list[Part | None] = [self._settings.whole_queue(Mention.of(*x)) for x in declared]
        for each in self.written:
            waiting += (each.target, each.dead_letter_queue) if each.deployed else ()
        found: dict[tuple[object, ...], Queue] = {}
        for queue in waiting:
            if isinstance(queue, Queue) and found.setdefault(queue.identity, queue) is queue:
                waiting.append(queue.dead_letter_queue)
        return list(found.values())

    @cached_property
    def shared_values(self) -> dict[str, list[str]]:
        """What each export and SSM parameter holds, to tell whether an edit reaches other roots."""
        return {
            name: [outline(each.value("Value")) for _, each in writers]
            for name, writers in self._references.shared_values.items()
        }

    def topics_shared_as(self, name: str) -> Iterator[Topic]:
        """Those that any root, of any stage, writes to this export or SSM parameter."""
        for member, writer in self._references.shared_values.get(name, ()):
            mention = self._references.follow(member, writer.value("Value"), Kind.TOPIC)
            if mention and (topic := self._topic(mention)):
                yield topic

    @property
    def shared_access(self) -> list[str]:
        """The policies and keys that may bear on a queue which another root refers to."""
        is_shared = self.shared_values and any(each.root is not None for each in self.queues)
        return [
            outline(each.value(name))
            for kind, names in (_ACCESS.items() if is_shared else ())
            for each in self.resources(kind)
            for name in (names if each.exists else ())
        ]

    def resources(self, kind: Kind, root: str | None = None) -> list[Resource]:
        """Of one root, or of all. Those whose condition does not hold are here too."""
        members = self._members.values() if root is None else [self._members[root]]
        return [each for member in members for each in member.resources(kind)]

    def resource_of(self, part: Subscription | Part) -> Resource | None:
        """None for what the source only mentions."""
        if part.root not in self._members:
            return None
        member = self._members[part.root]
        if isinstance(part, Subscription):
            return member.at(Kind.SUBSCRIPTION, part.address)
        return member.at(_KINDS[type(part)], part.address or "")

    def obstacles(self, subscription: Subscription) -> Iterator[tuple[Route, Obstacle]]:
        """What keeps SNS from its endpoint or its dead-letter queue, proved or not."""
        return self._reach.obstacles(subscription, self._comparisons.obstacle)

    def routes_beside(self, route: Route) -> list[Route]:
        """Those of its root that lead to the same queue, itself among them."""
        if (root := route.member.root) not in self._routes:
            found = self._routes[root] = defaultdict(list)
            for each in chain.from_iterable(
                map(self._reach.routes, self._linked.subscriptions[root])
            ):
                found[each.target.identity].append(each)
        return self._routes[root][route.target.identity]

    @cached_property
    def _reach(self) -> Reach:
        from snsfilter.sources.reach import Reach  # Slow to import, and most listings need none.

        return Reach(self._members, self._references)

    @cached_property
    def _comparisons(self) -> Comparisons:
        from snsfilter.sources.comparisons import Comparisons

        return Comparisons(self._reach, self.subscriptions)

    def symbolic_text(self, root: str, node: Node | None) -> str:
        """For the rules in `sns`. Empty if it is only inferred. May raise `InputError`."""
        symbolic, member = self._reach.symbolic, self._members[root]
        return "" if self.is_inferred(root, node) else symbolic.text(member, node)

    def symbolic_document(self, root: str, node: Node | None) -> object:
        symbolic, member = self._reach.symbolic, self._members[root]
        return None if self.is_inferred(root, node) else symbolic.document(member, node)

    def is_inferred(self, root: str, node: Node | None) -> bool:
        return self._references.is_inferred(self._members[root], node)

    def likely_refusal(self, subscription: Subscription) -> SettingError | None:
        """What would be an error, if more than a plan's references showed it."""
        return self._reach.likely_refusal(subscription)

    def receiver(self, root: str, subscription: Resource, kind: Kind) -> Receiver:
        """The queue or function that it delivers to. May raise `InputError`."""
        from snsfilter.sources.receivers import receiver

        endpoint, alias = map(subscription.value, ("Endpoint", "Qualifier"))
        return receiver(self._reach.symbolic, self._members[root], endpoint, kind, alias)

    def _topic(self, mention: Mention) -> Topic | None:
        if found := self._linked.topic_of.get(mention.key):
            return found
        name = mention.real_name or mention.shared_name
        named = [each for each in self.topics if name in each.names]
        named = [
            each for each in named if not (each.arn and mention.arn) or each.arn == mention.arn
        ]
        return named[0] if len(named) == 1 else None
