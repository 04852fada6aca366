"""What can still lose a message that a policy lets through, and is beyond our sight."""

from __future__ import annotations

from snsfilter.sns import Protocol, Subscription

POLICY_DELAY = "a changed policy takes up to 15 minutes to apply"

_QUEUE = ("that the queue's access policy admits the topic", "that SNS may use the queue's KMS key")
_WEB = ("that the endpoint answers in time, with success",)
_MAIL = ("that the address is still confirmed, and has not bounced",)
_BY_PROTOCOL: dict[str | None, tuple[str, ...]] = {
    Protocol.SQS: _QUEUE,
    Protocol.LAMBDA: ("that the function lets the topic invoke it",),
    Protocol.FIREHOSE: ("that the subscription's role may write to the stream",),
    Protocol.HTTP: _WEB,
    Protocol.HTTPS: _WEB,
    Protocol.EMAIL: _MAIL,
    Protocol.EMAIL_JSON: _MAIL,
    Protocol.SMS: ("that the number has not opted out, and the spending quota is not used up",),
    Protocol.APPLICATION: ("that the device's endpoint is enabled",),
}
_ANY_PROTOCOL = (
    "that the subscription is confirmed",
    "that the endpoint's access policy and KMS key admit the topic",
)


def unchecked_facts(subscription: Subscription) -> tuple[str, ...]:
    """What a delivery also needs."""
    facts = _BY_PROTOCOL.get(subscription.protocol, _ANY_PROTOCOL)
    proved = subscription.is_admitted, subscription.may_use_key
    if subscription.protocol in (Protocol.SQS, Protocol.LAMBDA):
        facts = tuple(fact for fact, is_proved in zip(facts, proved, strict=False) if not is_proved)
    if unknown := subscription.unknown_existence:
        facts += (f"that the subscription is deployed: {unknown.reason}",)
    return facts
