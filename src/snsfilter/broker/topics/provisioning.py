"""Create what a source declares. No endpoint of a source is kept in a form that could be called."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from snsfilter.base.errors import InputError, Span
from snsfilter.base.secrets import masked
from snsfilter.base.spelling import suggestion
from snsfilter.base.text import quoted
from snsfilter.broker.queue import LiveQueue
from snsfilter.broker.store import Record
from snsfilter.broker.topics import declared
from snsfilter.broker.topics.names import LONGEST_TOPIC_NAME, allowed_name
from snsfilter.broker.topics.registry import sns_arn
from snsfilter.broker.topics.subscription import LiveSubscription, State, SubscriptionSettings
from snsfilter.broker.topics.topic import LiveTopic
from snsfilter.sns import (
    Arn,
    Protocol,
    Queue,
    RequestError,
    Subscription,
    Topic,
    access,
    subscribe,
    topic_settings,
)
from snsfilter.sns.arn import last_element
from snsfilter.sns.errors import SettingError
from snsfilter.sns.setting_values import compact
from snsfilter.sns.topic import FIFO_SUFFIX

if TYPE_CHECKING:
    from snsfilter.broker.topics import Topics

_UNNAMED_TOPIC = "topic"
_TERRAFORM_WORDS = re.compile(r"\b(?:module|aws_sns_topic(?:_subscription)?|aws_sqs_queue)\.")
_CAN_BE_MAPPED = (None, Protocol.LAMBDA, *subscribe.HTTP_PROTOCOLS)


class Provided(NamedTuple):
    source: Subscription
    subscription: LiveSubscription
    queue: LiveQueue
    """Where its messages go, unless `subscription.url` is set."""


class Provisioning:
    """Remembers what the source said, so that a restart applies only what has changed in it."""

    kind = "source"
    number = 2

    def __init__(self, owner: Topics) -> None:
        self._owner = owner
        self.said: dict[str, Any] = {}
        self._urls = dict(owner.options.deliver)
        owner.store.restorers[self.kind] = self._restore

    def url_for(self, settings: SubscriptionSettings) -> str | None:
        if settings.protocol not in _CAN_BE_MAPPED:
            return None
        by_function = settings.protocol == Protocol.LAMBDA and self._urls.get(settings.endpoint)
        return by_function or self._urls.get(settings.arn)

    def provide(
        self,
        subscriptions: Sequence[Subscription],
        topics: Sequence[Topic],
        queues: Sequence[Queue],
        account: str,
        region: str,
    ) -> list[Provided]:
        """Raises `InputError` for what AWS would refuse."""
        run = _Run(self._owner, account, region, self.said)
        run.reserve(subscriptions, topics, queues)
        for each in subscriptions:
            run.plan(each)
        for topic in topics:
            run.topic(topic)
        for queue in queues:
            run.queue_name(queue)
        self._urls |= run.urls()
        provided = run.apply()
        self.said = run.says
        self._owner.store.save(self)
        return provided

    def record(self) -> Record:
        return self.said

    def _restore(self, number: int, record: Record | None) -> None:
        self.said = record or {}


class _Planned(NamedTuple):
    source: Subscription
    topic: LiveTopic
    settings: SubscriptionSettings
    queue_name: str


@dataclass
class _Run:
    owner: Topics
    account: str
    region: str
    said: dict[str, Any]
    says: dict[str, Any] = field(default_factory=dict)
    topics: dict[str | None, LiveTopic] = field(default_factory=dict)
    topic_names: set[str] = field(default_factory=set)
    made_topics: set[str] = field(default_factory=set)
    with_fifo_queues: set[str | None] = field(default_factory=set)
    queue_names: dict[tuple[object, ...], str] = field(default_factory=dict)
    queues: dict[str, Queue] = field(default_factory=dict)
    taken: set[str] = field(default_factory=set)
    ids: set[str] = field(default_factory=set)
    senders: dict[str, dict[str, None]] = field(default_factory=dict)
    by_settings: dict[tuple[LiveTopic, str, str], SubscriptionSettings] = field(
        default_factory=dict
    )
    planned: list[_Planned] = field(default_factory=list)

    def reserve(
        self,
        subscriptions: Sequence[Subscription],
        topics: Sequence[Topic],
        queues: Sequence[Queue],
    ) -> None:
        """Real names come first, so that no made-up one takes their place."""
        every = (*topics, *(each.subscribed_to for each in subscriptions))
        self.topic_names = {each.real_name for each in every if each.real_name}
        targets = [
            queue for each in subscriptions for queue in (each.target, each.dead_letter_queue)
        ]
        named = [each for each in (*queues, *targets) if isinstance(each, Queue)]
        self.taken = {each.real_name for each in named if each.real_name}
        self.with_fifo_queues = {
            each.topic
            for each in subscriptions
            if isinstance(each.target, Queue) and each.target.fifo
        }

    def topic(self, topic: Topic) -> LiveTopic:
        if live := self.topics.get(topic.name):
            return live
        if topic.fifo is None and topic.name in self.with_fifo_queues:
            topic = replace(topic, fifo=True)
        wanted = topic.real_name or last_element(topic.name or _UNNAMED_TOPIC)
        taken = self.made_topics if topic.real_name else self.topic_names
        name = allowed_name(wanted, bool(topic.fifo), taken, LONGEST_TOPIC_NAME)
        self.made_topics.add(name)
        self.topic_names.add(name)
        arn, registry = sns_arn(self.account, self.region, name), self.owner.registry
        attributes = declared.topic_attributes(topic)
        with _as_input_error(name, topic.span):
            live = registry.by_arn.get(str(arn))
            if self._is_news(str(arn), attributes) and live:
                registry.configure(live, topic_settings.accepted(name, attributes))
            live = self.topics[topic.name] = live or registry.create(arn, attributes, {})
        return live

    def queue_name(self, queue: Queue, wanted: str | None = None) -> str:
        """`wanted` is for a queue whose real name is not known."""
        if (name := self.queue_names.get(queue.identity)) is None:
            is_fifo = bool(queue.fifo) or (queue.real_name or "").endswith(FIFO_SUFFIX)
            wanted = wanted or _TERRAFORM_WORDS.sub("", queue.name)
            taken = () if queue.real_name else self.taken
            name = allowed_name(queue.real_name or wanted, is_fifo, taken)
            self.queue_names[queue.identity] = name
            self.taken.add(name)
            if queue.root is not None or name not in self.queues:
                self.queues[name] = queue
            if queue.dead_letter_queue:
                self.queue_name(queue.dead_letter_queue)
        return name

    def plan(self, source: Subscription) -> None:
        topic = self.topic(source.subscribed_to)
        short = allowed_name(_short_name(source), topic.is_fifo, self.ids)
        self.ids.add(short)
        # In place of a random ID, so that scripts can rely on it and reports are readable.
        arn, queue = f"{topic.arn}:{short}", source.target
        is_real = isinstance(queue, Queue)
        if not isinstance(queue, Queue):
            queue = Queue(arn, fifo=topic.is_fifo)
        elif queue.fifo is None and queue.real_name is None and queue.root is None:
            queue = Queue(queue.name, fifo=topic.is_fifo)
        name = self.queue_name(queue, short)
        dead_letters = source.dead_letter_queue and self.queue_name(source.dead_letter_queue)
        senders = self.senders.setdefault(name, {})
        if is_real and not source.unreachable:
            senders[topic.arn] = None
        if dead_letters:
            senders = self.senders.setdefault(dead_letters, {})
            senders |= {} if source.dead_letters_unreachable else {topic.arn: None}
        endpoint = self._queue_arn(name)
        if source.protocol not in (None, Protocol.SQS):
            endpoint = declared.endpoint(source, topic.parts, short)
        given = declared.subscription_attributes(
            source, self._queue_arn(dead_letters) if dead_letters else None
        )
        with _as_input_error(source.name, source.span):
            attributes = subscribe.accepted(subscribe.SubscribeRequest(Topic(), None, None), given)
        settings = SubscriptionSettings(
            arn, source.protocol, masked(endpoint), self.account, attributes
        )
        settings.state = State.CONFIRMED if source.confirmed else State.PENDING
        settings.stand_in = None if is_real else self._queue_arn(name)
        settings.source_name, settings.unreachable = source.name, source.unreachable
        settings.dead_letters_unreachable = source.dead_letters_unreachable
        if is_real:  # Subscribing a queue twice in the same way makes one subscription.
            settings = self.by_settings.setdefault((topic, name, compact(attributes)), settings)
        self.planned.append(_Planned(source, topic, settings, name))

    def urls(self) -> dict[str, str]:
        """By subscription's ARN."""
        names: dict[str, list[_Planned]] = {}
        for each in self.planned:
            short = last_element(each.settings.arn)
            for name in {each.source.name, each.source.address or short, short}:
                names.setdefault(name, []).append(each)
        urls = {}
        for name, url in self.owner.options.deliver.items():
            if name not in names and (arn := Arn.parse(name)) and arn.service == "lambda":
                continue
            if name not in names:
                hint = suggestion(name, names) if names else "give a SOURCE, or a function's ARN"
                raise InputError(f"`--deliver` names no subscription {quoted(name)}; {hint}")
            if len(found := names[name]) > 1:
                hint = f"use its whole name, such as {quoted(found[0].source.name)}"
                raise InputError(f"`--deliver`: several subscriptions are {quoted(name)}; {hint}")
            if (protocol := found[0].source.protocol) not in _CAN_BE_MAPPED:
                raise InputError(
                    f"`--deliver` is for HTTP and Lambda, and {quoted(name)} is {protocol}; "
                    f"read its queue, {quoted(found[0].queue_name)}"
                )
            urls[found[0].settings.arn] = url
        return urls

    def apply(self) -> list[Provided]:
        queues = {name: self._make_queue(name, queue) for name, queue in self.queues.items()}
        for name, queue in self.queues.items():
            redrive = {}
            if queue.dead_letter_queue and queue.max_receive_count:
                target = self._queue_arn(self.queue_name(queue.dead_letter_queue))
                policy = {"deadLetterTargetArn": target, "maxReceiveCount": queue.max_receive_count}
                redrive["RedrivePolicy"] = compact(policy)
            with _as_input_error(name, queue.span):
                self._update(queues[name], f"{queues[name].arn} redrive", redrive)
        subscriptions = self.owner.subscriptions
        wanted = {each.settings.arn for each in self.planned}
        for arn in self.said.keys() - wanted:
            if gone := subscriptions.by_arn.get(arn):
                subscriptions.remove(gone)
        return [
            Provided(each.source, self._subscribe(each), queues[each.queue_name])
            for each in self.planned
        ]

    def _make_queue(self, name: str, queue: Queue) -> LiveQueue:
        arn, queues = self._queue_arn(name), self.owner.queues
        attributes = declared.queue_attributes(queue, name.endswith(FIFO_SUFFIX))
        # An application may subscribe a queue that the source leaves alone.
        any_topic = str(sns_arn(self.account, self.region, "*"))
        if senders := self.senders.get(name, [any_topic]):
            grants = [access.from_topic(access.SEND_MESSAGE, arn, topic) for topic in senders]
            statements = [
                access.Denial(access.DenialCause.NO_POLICY, each).grant for each in grants
            ]
            attributes["Policy"] = compact({"Version": "2012-10-17", "Statement": statements})
        with _as_input_error(name, queue.span):
            live = queues.by_arn.get(arn)
            if live is None:
                live = queues.create(self.account, self.region, name, attributes)
                self.said[arn], self.said[f"{arn} redrive"] = attributes, {}
            self._update(live, arn, attributes)
        return live

    def _update(self, queue: LiveQueue, key: str, attributes: dict[str, str]) -> None:
        self.says[key] = attributes
        if changes := declared.queue_changes(self.said.get(key, {}), attributes):
            self.owner.queues.set_attributes(queue, changes)

    def _subscribe(self, planned: _Planned) -> LiveSubscription:
        source, topic, settings, _ = planned
        subscriptions, values = self.owner.subscriptions, asdict(settings)
        live, is_news = subscriptions.by_arn.get(settings.arn), self._is_news(settings.arn, values)
        if live is None:
            with _as_input_error(source.name, source.span):
                return subscriptions.add(topic, settings)
        subscriptions.change(live, **(values if is_news else {}))
        return live

    def _queue_arn(self, name: str) -> str:
        return str(sns_arn(self.account, self.region, name)._replace(service="sqs"))

    def _is_news(self, key: str, declaration: Mapping[str, Any]) -> bool:
        self.says[key] = declaration
        return bool(self.said.get(key) != declaration)


def _short_name(source: Subscription) -> str:
    """A deployed subscription's ARN ends in a random ID, so its endpoint names it better."""
    if not Arn.parse(source.name):
        return _TERRAFORM_WORDS.sub("", source.name)
    endpoint = Arn.parse(source.endpoint)
    return endpoint.resource.removeprefix("function:") if endpoint else last_element(source.name)


@contextmanager
def _as_input_error(name: str, span: Span | None) -> Iterator[None]:
    try:
        yield
    except RequestError as error:
        cause = f"AWS would refuse {quoted(name)}: {error.text}"
        if isinstance(error, SettingError):
            cause += f"; {error.remedy}"
        elif error.code == "FilterPolicyLimitExceeded":
            cause += "; if AWS has raised your quota, give `--policy-quota`"
        raise InputError(cause, span) from error
