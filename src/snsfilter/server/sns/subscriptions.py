"""The actions on subscriptions."""

from __future__ import annotations

from urllib.parse import urlsplit

from snsfilter.base.secrets import masked_endpoint
from snsfilter.broker.core import Broker
from snsfilter.broker.topics.registry import user_arn
from snsfilter.broker.topics.subscription import LiveSubscription, State
from snsfilter.policy import Scope
from snsfilter.server.calls import Action, Caller, Fields, pairs, text, xml
from snsfilter.server.sender import is_forbidden
from snsfilter.server.sns.fields import entries, local_arn, named_topic, page, required
from snsfilter.sns import Arn, Protocol, subscribe
from snsfilter.sns.errors import invalid_parameter, not_found, unauthorized


def add(broker: Broker, caller: Caller, fields: Fields) -> str:
    topic = named_topic(broker, caller, fields, "Subscribe")
    protocol, endpoint = required(fields, "Protocol").lower(), text(fields, "Endpoint") or ""
    if protocol in subscribe.HTTP_PROTOCOLS and is_forbidden(_host(endpoint)):
        raise unauthorized("Not authorized to subscribe internal endpoints")
    attributes = pairs(fields, "Attributes", "entry")
    subscription = broker.topics.subscriptions.subscribe(
        topic, protocol, endpoint, attributes, caller.account, caller.is_signed, caller.url
    )
    is_shown = subscription.state != State.PENDING or _is_true(fields, "ReturnSubscriptionArn")
    return xml({"SubscriptionArn": subscription.arn if is_shown else "pending confirmation"})


def confirm(broker: Broker, caller: Caller, fields: Fields) -> str:
    """The token picks the subscription. Of the topic's ARN only the Region matters."""
    topic = Arn.parse(required(fields, "TopicArn"))
    if topic is None:
        raise invalid_parameter("Topic")
    subscription = broker.topics.subscriptions.confirm(
        required(fields, "Token"),
        topic.region,
        _is_true(fields, "AuthenticateOnUnsubscribe"),
        caller.account if caller.is_signed else None,
    )
    return xml({"SubscriptionArn": subscription.arn})


def unsubscribe(broker: Broker, caller: Caller, fields: Fields) -> None:
    if subscription := _find(broker, caller, fields):
        broker.topics.subscriptions.unsubscribe(subscription, caller.is_signed, caller.url)


def list_all(broker: Broker, caller: Caller, fields: Fields) -> str:
    own = (
        each
        for each in broker.topics.subscriptions.by_arn.values()
        if each.topic.region == caller.region and each.settings.owner == caller.account
    )
    return page("Subscriptions", own, fields, _listed)


def list_by_topic(broker: Broker, caller: Caller, fields: Fields) -> str:
    topic = named_topic(broker, caller, fields, "ListSubscriptionsByTopic")
    return page("Subscriptions", topic.subscriptions.values(), fields, _listed)


def get_attributes(broker: Broker, caller: Caller, fields: Fields) -> str:
    subscription = _named(broker, caller, fields)
    settings = subscription.settings
    shown = {
        **_listed(subscription),
        "SubscriptionArn": subscription.arn,
        "SubscriptionPrincipal": user_arn(settings.owner, subscription.topic.region),
        "PendingConfirmation": str(settings.state == State.PENDING).lower(),
        "ConfirmationWasAuthenticated": str(settings.is_authenticated).lower(),
        subscribe.RAW: "false",
        subscribe.SCOPE: Scope.ATTRIBUTES.value,
        **settings.attributes,
    }
    if not subscription.has_policy:
        del shown[subscribe.SCOPE]
    if subscription.protocol in subscribe.HTTP_PROTOCOLS:
        shown["EffectiveDeliveryPolicy"] = subscription.effective_policy.subscription_text()
    if settings.replay_status:
        shown["ReplayStatus"] = settings.replay_status
    return xml({"Attributes": entries(shown)})


def set_attribute(broker: Broker, caller: Caller, fields: Fields) -> None:
    subscription = _named(broker, caller, fields)
    name, value = required(fields, "AttributeName"), text(fields, "AttributeValue") or ""
    broker.topics.subscriptions.set_attribute(subscription, name, value)


def _find(broker: Broker, caller: Caller, fields: Fields) -> LiveSubscription | None:
    # SNS asks for an ID before it looks at the Region.
    if local_arn(caller._replace(is_signed=False), fields, "SubscriptionArn").topic is None:
        raise invalid_parameter("SubscriptionId")
    arn = local_arn(caller, fields, "SubscriptionArn")
    return broker.topics.subscriptions.by_arn.get(str(arn))


def _named(broker: Broker, caller: Caller, fields: Fields) -> LiveSubscription:
    subscription = _find(broker, caller, fields)
    if subscription is None or subscription.state == State.DELETED:
        raise not_found("Subscription")
    return subscription


def _listed(subscription: LiveSubscription) -> dict[str, str]:
    settings = subscription.settings
    return {
        "SubscriptionArn": settings.arn if settings.state == State.CONFIRMED else settings.state,
        "Owner": settings.owner,
        "Protocol": settings.protocol or Protocol.SQS,
        "Endpoint": masked_endpoint(settings.endpoint, query=False),
        "TopicArn": subscription.topic.arn,
    }


def _is_true(fields: Fields, name: str) -> bool:
    return (text(fields, name) or "").lower() == "true"


def _host(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""  # Subscribe's own rules refuse it.


ACTIONS: dict[str, Action] = {
    "Subscribe": add,
    "ConfirmSubscription": confirm,
    "Unsubscribe": unsubscribe,
    "ListSubscriptions": list_all,
    "ListSubscriptionsByTopic": list_by_topic,
    "GetSubscriptionAttributes": get_attributes,
    "SetSubscriptionAttributes": set_attribute,
}
