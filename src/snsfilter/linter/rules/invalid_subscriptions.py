"""What Subscribe, CreateTopic or the deploy tool would refuse, apart from the filter."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import suppress

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.registry import (
    LintedSource,
    LintedSubscription,
    LintedTopic,
    source_rule,
    subscription_rule,
    topic_rule,
)
from snsfilter.linter.stand_ins import is_stand_in, names_a_resource
from snsfilter.sns import (
    Protocol,
    RequestError,
    Subscription,
    Topic,
    archive,
    subscribe,
    topic_settings,
)
from snsfilter.sns.delivery_policy import NAME as DELIVERY_POLICY
from snsfilter.sns.errors import SettingError
from snsfilter.sns.setting_values import compact
from snsfilter.sns.symbols import is_known, untagged
from snsfilter.sns.topic import DEFAULT_MAX_SIZE
from snsfilter.sources import Stack
from snsfilter.sources.documents.nodes import json_text, outline
from snsfilter.sources.resources import Kind, Resource
from snsfilter.sources.tokens import TOKEN

_RULE = "invalid-subscription", Severity.ERROR
_OF_SUBSCRIPTION = subscribe.RAW, subscribe.ROLE, subscribe.REDRIVE, DELIVERY_POLICY, archive.REPLAY
_FIXED = "TopicArn", "Protocol", "Endpoint", "Name"
_OF_TOPIC = (
    *(topic_settings.FIFO, topic_settings.BY_CONTENT, topic_settings.THROUGHPUT),
    *(topic_settings.MAX_SIZE, archive.ARCHIVE, DELIVERY_POLICY),
)
_QUOTED_NAME = re.compile(r"`[A-Z][A-Za-z]+`")
_RECEIVERS: dict[str | None, Kind] = {Protocol.SQS: Kind.QUEUE, Protocol.LAMBDA: Kind.FUNCTION}


@subscription_rule(*_RULE)
def invalid_subscription(linted: LintedSubscription) -> Iterator[Problem]:
    """SNS or the deploy tool would refuse a subscription or its topic, apart from the filter.

    That is: a topic's name in place of its ARN; an endpoint that does not fit its protocol, or is
    on a topic twice with different settings; a FIFO queue on a standard topic; anything but
    [SQS on a FIFO topic](https://docs.aws.amazon.com/sns/latest/dg/fifo-message-delivery.html);
    [raw delivery](https://docs.aws.amazon.com/sns/latest/dg/sns-large-payload-raw-message-delivery.html)
    where there is none; Firehose with no role; an invalid
    [delivery](https://docs.aws.amazon.com/sns/latest/dg/sns-message-delivery-retries.html), redrive,
    replay or [archive](https://docs.aws.amazon.com/sns/latest/dg/message-archiving-and-replay-topic-owner.html)
    policy; a `MaximumMessageSize` that subscribers rule out; and what
    [Terraform's provider](https://github.com/hashicorp/terraform-provider-aws/blob/main/internal/service/sns/topic_subscription.go)
    refuses. These are the local endpoint's rules, from recordings of SNS and
    [its reference](https://docs.aws.amazon.com/cli/latest/reference/sns/subscribe.html).

    A default that a deploy replaces is passed over, as is a token such as `{{ url }}` or `$ARN`.
    """  # noqa: E501
    subscription, stack = linted.subscription, linted.stack
    resource = stack.resource_of(subscription)
    if resource is None or not subscription.deployed:
        return
    with suppress(InputError):
        endpoint = stack.symbolic_text(subscription.root, resource.value("Endpoint"))
        subscriber = subscribe.SubscribeRequest(
            Topic() if _has_inferred_topic(subscription, stack) else subscription.subscribed_to,
            subscription.protocol,
            untagged(endpoint)[0] or None,
        )
        for fault in subscribe.faults(subscriber, _attributes(subscription, resource, stack)):
            if not is_stand_in(resource, fault.setting):
                yield _problem(fault, resource, "subscription")
        topic, tag = untagged(stack.symbolic_text(subscription.root, resource.value("TopicArn")))
        if tag or names_a_resource(resource, "TopicArn"):  # A plain text may be a stand-in.
            for fault in subscribe.topic_arn_faults(topic):
                yield _problem(fault, resource, "subscription")


@source_rule(*_RULE)
def refused_by_the_tool(source: LintedSource) -> Iterator[Problem]:
    for refused in source.problems.refused:
        yield Problem(refused.span, refused.cause, refused.remedy)


@topic_rule(*_RULE)
def invalid_topic(linted: LintedTopic) -> Iterator[Problem]:
    topic = linted.topic
    resource = linted.stack.resource_of(topic) if topic.root in linted.stack.own_roots else None
    if resource is None or resource.text("Arn"):  # What is deployed was accepted.
        return
    with suppress(InputError):
        attributes = {name: _text(resource, name) for name in _OF_TOPIC if _is_set(resource, name)}
        for fault in topic_settings.faults(_text(resource, "TopicName") or None, attributes):
            if fault.setting != "Name" or not is_stand_in(resource, "TopicName"):
                yield _problem(fault, resource, "topic")
    if topic.fifo or topic.max_size > DEFAULT_MAX_SIZE:
        sure = (e for e in linted.subscriptions if not _has_inferred_topic(e, linted.stack))
        try:
            subscribe.check_room(topic, len({each.endpoint for each in sure}))
        except RequestError as error:
            message = f"SNS would refuse a subscription of this topic: {error.text}"
            yield Problem(resource.span, message, "move some subscriptions to another topic")


@topic_rule(*_RULE)
def same_endpoint_twice(linted: LintedTopic) -> Iterator[Problem]:
    stack, refusal = linted.stack, subscribe.already_subscribed()
    alike: defaultdict[Hashable, list[tuple[Subscription, Resource]]] = defaultdict(list)
    for each in linted.subscriptions if len(linted.subscriptions) > 1 else ():
        is_sure = each.root in stack.own_roots and each.protocol and not each.unknown_existence
        if is_sure and each.topic and (resource := stack.resource_of(each)):
            with suppress(InputError):
                alike[_identity(each, resource, stack)].append((each, resource))
    alike.pop(None, None)
    for (first, its_resource), *others in (each for each in alike.values() if len(each) > 1):
        settings = _settings(first, its_resource, stack)
        for other, resource in others:
            theirs = _settings(other, resource, stack)
            if any(settings[name] != theirs[name] for name in settings.keys() & theirs.keys()):
                yield Problem(
                    _span(resource, "Endpoint"),
                    f"{quoted(first.name)} subscribes the same endpoint to this topic, "
                    "with other settings",
                    refusal.remedy,
                    refusal.text,
                    other.name,
                )


def _has_inferred_topic(subscription: Subscription, stack: Stack) -> bool:
    resource = stack.resource_of(subscription)
    return bool(resource and stack.is_inferred(subscription.root, resource.value("TopicArn")))


def _identity(subscription: Subscription, resource: Resource, stack: Stack) -> Hashable:
    """Equal only for what is surely one subscription to SNS. Two roots may be alternatives."""
    root = subscription.root
    endpoint = stack.symbolic_text(root, resource.value("Endpoint"))
    topic = stack.symbolic_text(root, resource.value("TopicArn"))
    if not (endpoint and topic) or is_stand_in(resource, "Endpoint"):
        return None
    alias: object = ""
    if kind := _RECEIVERS.get(subscription.protocol):
        endpoint, alias, _ = stack.receiver(root, resource, kind)
    if alias is None:  # Alike only if they are spelled alike.
        alias = tuple(outline(resource.value(name)) for name in ("Endpoint", "Qualifier"))
    # Each nested stack has its own values.
    is_plain = all(is_known(text) or untagged(text)[1] for text in (endpoint, topic))
    nesting = resource.address.removesuffix(resource.short_name or resource.address)
    return root, topic, subscription.protocol, endpoint, alias, is_plain or nesting


def _settings(subscription: Subscription, resource: Resource, stack: Stack) -> dict[str, object]:
    """Those that are known, as they compare."""
    given, known = _attributes(subscription, resource, stack), {}
    for name in _OF_SUBSCRIPTION:
        if (text := given.get(name, "")) is not None and is_known(text):
            known[name] = _decoded(text.lower() if name == subscribe.RAW else text)
    if subscription.dead_letter_queue or subscribe.REDRIVE not in given:
        known["has dead letters"] = subscribe.REDRIVE in given
    policy, scope = subscription.filter.text, subscription.filter.scope
    if isinstance(policy, str | None):
        known[subscribe.POLICY] = _decoded(policy or "")
        if known[subscribe.POLICY] and isinstance(scope, str):
            known[subscribe.SCOPE] = scope
    return known


def _decoded(text: str) -> object:
    try:
        return json.loads(text) or None
    except (ValueError, RecursionError):
        return text or None


def _attributes(
    subscription: Subscription, resource: Resource, stack: Stack
) -> dict[str, str | None]:
    found = {name: _text(resource, name) for name in _OF_SUBSCRIPTION if _is_set(resource, name)}
    if found.get(subscribe.REDRIVE, "") is None:
        redrive = stack.symbolic_document(subscription.root, resource.value(subscribe.REDRIVE))
        if isinstance(redrive, dict) and all(map(is_known, redrive)):
            texts = {k: untagged(v)[0] if isinstance(v, str) else v for k, v in redrive.items()}
            found[subscribe.REDRIVE] = compact(texts)
    # A listing need not show the role, nor need properties that a macro fills in.
    if resource.value("IsListed") or not isinstance(subscription.filter.text, str | None):
        found.setdefault(subscribe.ROLE, None)
    return found


def _is_set(resource: Resource, name: str) -> bool:
    return resource.value(name) is not None and resource.text(name) != ""


def _text(resource: Resource, name: str) -> str | None:
    """As it would be sent. None if it is not known."""
    text = json_text(resource.value(name)) if name.endswith("Policy") else resource.text(name)
    return text if isinstance(text, str) and not TOKEN.search(text) else None


def _span(resource: Resource, name: str) -> Span:
    entry = resource.entry("TopicName" if name == "Name" else name)
    return entry.key_span if entry else resource.span


def _problem(fault: SettingError, resource: Resource, noun: str) -> Problem:
    remedy, setting = fault.remedy, quoted(fault.setting)
    if resource.is_terraforms:
        remedy, setting = (_QUOTED_NAME.sub(_as_in_terraform, each) for each in (remedy, setting))
    reason = fault.reason.removeprefix(f"{fault.setting}: ")
    message = f"SNS would refuse the {setting} of this {noun}: {reason}"
    said = fault.text if fault.is_recorded else None
    return Problem(_span(resource, fault.setting), message, remedy, said)


def _as_in_terraform(found: re.Match[str]) -> str:
    is_argument = found[0].strip("`") in (*_OF_SUBSCRIPTION, *_OF_TOPIC, *_FIXED)
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", found[0]).lower() if is_argument else found[0]
