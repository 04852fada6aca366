"""The rules of Subscribe and SetSubscriptionAttributes.

A fact that is not known is None, or a text that holds symbols, and is never the cause of a fault.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from snsfilter.base.errors import PolicyError
from snsfilter.base.text import quoted
from snsfilter.policy import Policy, Scope, check_once
from snsfilter.policy.decode import decode
from snsfilter.sns import archive, delivery_policy
from snsfilter.sns.arn import Arn
from snsfilter.sns.errors import RequestError, SettingError, invalid_value, refused
from snsfilter.sns.setting_values import flag, json_object
from snsfilter.sns.subscription import Protocol
from snsfilter.sns.symbols import Truth, equal, filled, is_known, like
from snsfilter.sns.targets import DEAD_LETTERS
from snsfilter.sns.topic import DEFAULT_MAX_SIZE, FIFO_SUFFIX, Topic

POLICY, SCOPE = "FilterPolicy", "FilterPolicyScope"
RAW, REDRIVE, ROLE = "RawMessageDelivery", "RedrivePolicy", "SubscriptionRoleArn"
ATTRIBUTES = (POLICY, SCOPE, RAW, REDRIVE, ROLE, delivery_policy.NAME, archive.REPLAY)
_DEFAULTS = {RAW: "false", SCOPE: Scope.ATTRIBUTES.value}

HTTP_PROTOCOLS = (Protocol.HTTP, Protocol.HTTPS)
RAW_PROTOCOLS = (Protocol.SQS, *HTTP_PROTOCOLS, Protocol.FIREHOSE)
LARGE_MESSAGE_PROTOCOLS = (Protocol.SQS, Protocol.LAMBDA, Protocol.FIREHOSE)

MAX_POLICIES_PER_ACCOUNT = 10_000
MAX_SUBSCRIPTIONS = 12_500_000
MAX_SUBSCRIPTIONS_OF_FEW = 100
"""Of a FIFO topic, and of one that takes messages over 256 KiB."""

PHONE_NUMBER = re.compile(r"\+?[0-9](?:[./-]?[0-9]){1,14}")
_PART_OF_A_NUMBER = re.compile(r"[+0-9./-]*")
_NOT_ONE_ADDRESS = re.compile(r"^arn:|://|@[^@,;]*[,;][^@]*@")
_QUEUE_ARN = "arn:*:sqs:*:*:?*"
_ARNS: dict[str, tuple[str, str, str]] = {
    Protocol.SQS: (_QUEUE_ARN, "SQS", "the queue's ARN, not its URL or its name"),
    Protocol.LAMBDA: ("arn:*:lambda:*:*:function:?*", "Lambda", "the function's ARN"),
    Protocol.FIREHOSE: ("arn:*:firehose:*:*:deliverystream/?*", "Firehose", "the stream's ARN"),
    Protocol.APPLICATION: ("arn:*:sns:*:*:endpoint/?*", "Application", "the device's ARN"),
}


class SubscribeRequest(NamedTuple):
    """What Subscribe fixes for good."""

    topic: Topic
    protocol: str | None
    endpoint: str | None


def faults(
    subscriber: SubscribeRequest, attributes: Mapping[str, str | None]
) -> Iterator[SettingError]:
    """All that Subscribe would refuse, SNS's own choice first. An unknown value is None."""
    yield from _endpoint_faults(subscriber)
    yield from topic_faults(subscriber)
    for name in attributes:
        try:
            _check_attribute(subscriber, attributes, name)
        except SettingError as fault:
            yield fault.among_attributes()
    if subscriber.protocol == Protocol.FIREHOSE and ROLE not in attributes:
        yield _no_role().among_attributes()


def accepted(
    subscriber: SubscribeRequest,
    given: Mapping[str, str],
    existing: Mapping[str, str] | None = None,
) -> dict[str, str]:
    """Subscribe: the attributes to keep. `existing` are those of the same endpoint, if any."""
    attributes = {**(existing or {}), **given}
    for fault in faults(subscriber, attributes):
        raise fault
    kept = _kept(attributes)
    if existing is not None and _meaning(kept) != _meaning(_kept(existing)):
        raise already_subscribed()
    return kept


def changed(
    subscriber: SubscribeRequest, attributes: Mapping[str, str], name: str, value: str
) -> dict[str, str]:
    """SetSubscriptionAttributes: the attributes to keep."""
    attributes = {**attributes, name: value}
    _check_attribute(subscriber, attributes, name)
    return _kept(attributes)


def already_subscribed() -> SettingError:
    """An endpoint has one subscription to a topic, so a second may not differ from it."""
    return refused(
        "Endpoint",
        "Attributes Reason: Subscription already exists with different attributes",
        "keep one subscription for this endpoint; `$or` joins two policies",
    )


def filter_of(attributes: Mapping[str, str]) -> Policy | None:
    """Raises `PolicyError`."""
    checked = check_once(attributes.get(POLICY) or "", attributes.get(SCOPE, Scope.ATTRIBUTES))
    if checked.policy is None:
        raise checked.faults[0]
    return checked.policy if checked.policy.filters else None


def dead_letter_arn(redrive_policy: str | None) -> str | None:
    """Raises `SettingError`."""
    policy = json_object(REDRIVE, redrive_policy or "{}")
    target = policy.get(DEAD_LETTERS)
    if policy and not (isinstance(target, str) and not _is_not_arn(_QUEUE_ARN, target)):
        remedy = f"set `{DEAD_LETTERS}` to a queue's ARN"
        raise invalid_value(REDRIVE, f"{DEAD_LETTERS} is an invalid arn", remedy)
    for key in (key for key in policy if key != DEAD_LETTERS):
        remedy = f"remove {quoted(key)}: a subscription's policy has only `{DEAD_LETTERS}`"
        raise invalid_value(REDRIVE, f"invalid JSON. Attribute {key} is unknown.", remedy)
    return target


def needs_confirmation(protocol: str, is_own_endpoint: bool) -> bool:
    """`is_own_endpoint` says whether the caller's account owns the queue."""
    if protocol == Protocol.SQS:
        return not is_own_endpoint
    return protocol in (*HTTP_PROTOCOLS, Protocol.EMAIL, Protocol.EMAIL_JSON)


def check_room(topic: Topic, subscriptions: int) -> None:
    """Raise `RequestError` unless a topic can have this many subscriptions."""
    has_few = topic.fifo or topic.max_size > DEFAULT_MAX_SIZE
    most = MAX_SUBSCRIPTIONS_OF_FEW if has_few else MAX_SUBSCRIPTIONS
    if subscriptions > most:
        text = f"Subscription limit exceeded: this topic can have at most {most:,} subscriptions"
        raise RequestError(text, "SubscriptionLimitExceeded", 403)


def check_policy_room(on_topic: int, in_account: int, quota: int) -> None:
    """Raise `RequestError` unless there can be this many filter policies."""
    for count, most, holder in (
        (on_topic, quota, "a topic"),
        (in_account, max(quota, MAX_POLICIES_PER_ACCOUNT), "an account"),
    ):
        if count > most:
            text = f"Filter policy limit exceeded: {holder} can have at most {most} filter policies"
            raise RequestError(text, "FilterPolicyLimitExceeded", 403)


def topic_arn_faults(text: str) -> Iterator[SettingError]:
    if _is_not_arn("arn:*:sns:*:*:?*", text):
        yield refused("TopicArn", "not a topic's ARN", "give the topic's ARN", is_recorded=False)


def _endpoint_faults(subscriber: SubscribeRequest) -> Iterator[SettingError]:
    _, protocol, endpoint = subscriber
    if protocol is not None and protocol not in tuple(Protocol):
        reason = f"Amazon SNS does not support this protocol string: {protocol}"
        yield refused("Protocol", reason, f"use one of {', '.join(Protocol)}")
    elif protocol is None or endpoint is None:
        return
    elif protocol in _ARNS:
        pattern, service, wanted = _ARNS[protocol]
        if _is_not_arn(pattern, endpoint):
            reason, is_sqs = f"{service} endpoint ARN", protocol == Protocol.SQS
            yield refused("Endpoint", reason, f"give {wanted}", is_recorded=is_sqs)
    elif protocol in HTTP_PROTOCOLS:
        yield from _url_faults(protocol, endpoint)
    elif protocol == Protocol.SMS:
        shape = PHONE_NUMBER if is_known(endpoint) else _PART_OF_A_NUMBER
        # SNS tidies a number, and nothing shows that it refuses spaces or brackets.
        if not shape.fullmatch(re.sub("[ ()]", "", filled(endpoint, ""))):
            remedy = "give a phone number such as `+14155550100`"
            yield SettingError("Endpoint", f"Invalid SMS endpoint: {filled(endpoint, '*')}", remedy)
    elif like("?*@?*", endpoint) is False or _NOT_ONE_ADDRESS.search(endpoint):
        yield refused("Endpoint", "Email address", "give one email address", is_recorded=False)


def _is_not_arn(pattern: str, text: str) -> bool:
    """The service is compared alone, since a `*` may take in several fields."""
    arn = Arn.parse(text)
    is_other = arn is not None and equal(arn.service, pattern.split(":")[2]) is False
    return is_other or like(pattern, text) is False


def _url_faults(protocol: str, endpoint: str) -> Iterator[SettingError]:
    if like(f"{protocol}://*", endpoint.lower()) is False:
        remedy = f"give a URL that starts with `{protocol}://`, or change the protocol"
        yield refused("Endpoint", "Endpoint must match the specified protocol", remedy)
    elif is_known(endpoint):
        try:
            url = urlsplit(endpoint)
            is_valid = bool(url.hostname) and url.port != 0 and endpoint.isprintable()
        except ValueError:
            is_valid = False
        if not is_valid:
            remedy = "give a URL with a host"
            yield refused("Endpoint", "HTTP(S) Endpoint URL", remedy, is_recorded=False)
        elif url.password is not None and protocol == Protocol.HTTP:
            yield refused(
                "Endpoint",
                "Endpoint Reason: Please use HTTPS for subscriptions that contain inline "
                "credentials",
                "use `https`",
            )


def topic_faults(subscriber: SubscribeRequest) -> Iterator[SettingError]:
    """Where this sort of topic cannot have this sort of subscriber."""
    topic, protocol, endpoint = subscriber
    if protocol not in tuple(Protocol):
        return
    if topic.fifo and protocol != Protocol.SQS:
        remedy = "a FIFO topic delivers only to SQS: subscribe a queue, and read from that"
        yield refused("Protocol", f"Invalid protocol type: {protocol}", remedy)
    elif topic.fifo is False and protocol == Protocol.SQS and _is_fifo(endpoint):
        yield refused(
            "Endpoint",
            "Invalid parameter: Endpoint Reason: FIFO SQS Queues can not be subscribed to "
            "standard SNS topics",
            "use a standard queue, or a FIFO topic",
        )
    elif topic.max_size > DEFAULT_MAX_SIZE and protocol not in LARGE_MESSAGE_PROTOCOLS:
        yield refused(
            "Protocol",
            f"Protocol Reason: a topic whose MaximumMessageSize is over {DEFAULT_MAX_SIZE} "
            f"cannot deliver to {protocol}",
            f"use {', '.join(LARGE_MESSAGE_PROTOCOLS)}, or lower `MaximumMessageSize`",
            is_recorded=False,
        )


def _check_attribute(
    subscriber: SubscribeRequest, attributes: Mapping[str, str | None], name: str
) -> None:
    text, protocol = attributes[name], subscriber.protocol
    if name not in ATTRIBUTES:
        raise refused(name, "AttributeName", f"use one of {', '.join(ATTRIBUTES)}")
    if name == archive.REPLAY and subscriber.topic.fifo is False and text not in (None, "", "{}"):
        raise refused(name, "AttributeName", "remove it: only a FIFO topic can replay")
    if text is None:
        return
    if name == REDRIVE and (is_known(text) or text.startswith("{")):
        _check_dead_letters(subscriber, dead_letter_arn(text))
    elif name == ROLE:
        if protocol == Protocol.FIREHOSE and like("arn:*:iam::*:role/?*", text) is False:
            raise _no_role()
    elif name in (POLICY, SCOPE):
        _check_filter(attributes, name)
    elif not is_known(text):
        return
    elif name == archive.REPLAY:
        archive.replay(text)
    elif name == delivery_policy.NAME:
        raw = attributes.get(RAW, "false")
        delivery_policy.of_subscription(text, False if str(raw).lower() == "false" else None)
    elif flag(RAW, text) == "true" and protocol in set(Protocol).difference(RAW_PROTOCOLS):
        reason = f"Delivery protocol [{protocol}] does not support raw message delivery."
        raise refused(RAW, reason, f"turn it off; only {', '.join(RAW_PROTOCOLS)} have it")


def _check_filter(attributes: Mapping[str, str | None], name: str) -> None:
    text, scope = attributes.get(POLICY, ""), attributes.get(SCOPE, Scope.ATTRIBUTES)
    try:
        if text is not None and scope is not None:
            filter_of({POLICY: text, SCOPE: scope})
    except PolicyError as error:
        raise SettingError(name, error.api_message(), error.mend) from error


def _check_dead_letters(subscriber: SubscribeRequest, target: str | None) -> None:
    wanted, given = _is_fifo(subscriber.endpoint), _is_fifo(target)
    if subscriber.topic.fifo and None not in (wanted, given) and wanted != given:
        kind = "FIFO" if wanted else "Standard"
        raise invalid_value(
            REDRIVE,
            f"must use a {kind} queue as DLQ for a {kind} Subscription to a FIFO Topic.",
            "make the dead-letter queue of the same kind as the subscribed queue",
        )


def _no_role() -> SettingError:
    remedy = f"set `{ROLE}` to a role that SNS can assume and that can write to the stream"
    return invalid_value(ROLE, "a Firehose subscription needs a role", remedy, is_recorded=False)


def _is_fifo(queue_arn: str | None) -> Truth:
    return None if queue_arn is None else like(f"*{FIFO_SUFFIX}", queue_arn)


def _kept(attributes: Mapping[str, str]) -> dict[str, str]:
    """Valid attributes as SNS spells them, without those that say nothing."""
    kept = {name: text for name, text in attributes.items() if text}
    for name, text in kept.items():
        if name != POLICY and not is_known(text):  # In a request, no character is a symbol.
            raise invalid_value(name, "Invalid character", "remove it", is_recorded=False)
    if RAW in kept:
        kept[RAW] = kept[RAW].lower()
    if given := kept.get(delivery_policy.NAME):
        kept[delivery_policy.NAME] = delivery_policy.of_subscription(given).subscription_text()
    for name in (POLICY, REDRIVE, archive.REPLAY):
        if name in kept and not decode(kept[name]):
            del kept[name]
    return {name: text for name, text in kept.items() if text != _DEFAULTS.get(name)}


def _meaning(kept: Mapping[str, str]) -> dict[str, object]:
    return {name: decode(text) if name.endswith("Policy") else text for name, text in kept.items()}
