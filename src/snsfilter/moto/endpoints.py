"""Hand one message to a queue or function of moto's, or to a URL."""

from __future__ import annotations

import secrets
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import requests
from moto.core.models import DEFAULT_ACCOUNT_ID
from moto.sns.models import sns_backends
from moto.sqs.models import sqs_backends

from snsfilter import sns
from snsfilter._native import quoting
from snsfilter.broker import limits
from snsfilter.moto.models import attributes_of
from snsfilter.sns import Arn, Message, Protocol, delivery_policy, envelopes, retries, subscribe
from snsfilter.sns.delivery import queue_ids
from snsfilter.sns.signatures import SigningKey

if TYPE_CHECKING:
    from moto.sns.models import Subscription

_CERTIFICATE_NAME = f"SimpleNotificationService-{secrets.token_hex(16)}.pem"
_NO_PROXY = dict.fromkeys(("http", "https", "all"), "")

_key = cache(SigningKey.new)


class _NotTakenError(Exception):
    def __init__(self, message: str) -> None:
        self.message = message


class Delivery:
    """`message` has the text for the subscription's protocol."""

    def __init__(
        self,
        subscription: Subscription,
        topic: sns.Topic,
        message: Message,
        sequence_number: str | None,
    ) -> None:
        self._subscription, self._message = subscription, message
        self._attributes = attributes_of(subscription)
        self._is_raw = subscribe.RAW in self._attributes
        self._protocol = subscription.protocol.lower()
        self._body = message.body
        if envelopes.is_wrapped(self._protocol, self._is_raw):
            self._body = self._wrapped(topic, sequence_number)

    def attempt(self) -> str | None:
        """Why it failed, if it did. That fails neither the publisher nor another delivery."""
        try:
            if self._protocol == Protocol.SQS:
                self._to_queue(self._subscription.endpoint)
            elif self._protocol == Protocol.LAMBDA:
                self._to_function()
            elif self._protocol in subscribe.HTTP_PROTOCOLS:
                self._to_url()
        except Exception as error:
            return f"the endpoint failed: {_cause(error)}{self._to_dead_letters()}"
        return None

    def _to_dead_letters(self) -> str:
        try:
            if target := subscribe.dead_letter_arn(self._attributes.get(subscribe.REDRIVE)):
                self._to_queue(target)
                return f"; moved to the dead-letter queue {target.rpartition(':')[2]}"
        except Exception as error:
            return f"; so did its dead-letter queue: {_cause(error)}"
        return ""

    def _to_queue(self, arn: str) -> None:
        *_, region, account, name = Arn.of(arn)
        backend = sqs_backends[account][region]
        if name not in backend.queues:  # moto itself ignores the account in the ARN.
            backend = sqs_backends[self._subscription.account_id][region]
        group, deduplication_id = queue_ids(self._message, backend.get_queue(name).fifo_queue)
        attributes = self._message.attributes if self._is_raw else {}
        backend.send_message(
            name,
            self._body,
            message_attributes={key: dict(each) for key, each in attributes.items()},
            deduplication_id=deduplication_id,
            group_id=group,
            validate_group_id=False,
        )

    def _to_function(self) -> None:
        from moto.awslambda.utils import get_backend

        arn = Arn.of(self._subscription.endpoint)
        _, name, *qualifier = arn.resource.split(":")
        backend = get_backend(self._subscription.account_id, arn.region)
        backend.get_function(name, *qualifier).invoke(self._body, {}, {})

    def _to_url(self) -> None:
        subscription = self._subscription
        headers = envelopes.http_headers(
            envelopes.NOTIFICATION,
            str(self._message.message_id),
            subscription.arn,
            self._content_type(),
            self._is_raw,
        )
        # Through `requests`, since that is where tests put their mocks of endpoints.
        status = requests.post(
            subscription.endpoint,
            data=self._body.encode(),
            headers=headers,
            allow_redirects=False,
            proxies=dict(_NO_PROXY),
            timeout=limits.POST_SECONDS,
        ).status_code
        if not retries.is_delivered(status):
            raise _NotTakenError(f"it answered {status}")

    def _content_type(self) -> str:
        try:
            policy = delivery_policy.effective(
                delivery_policy.of_topic(self._subscription.topic.delivery_policy),
                delivery_policy.of_subscription(self._attributes.get(delivery_policy.NAME)),
            )
        except sns.RequestError:  # moto took it unchecked: before the patch, or from a template.
            return delivery_policy.DEFAULT_CONTENT_TYPE
        return str(policy.content_type)

    def _wrapped(self, topic: sns.Topic, sequence_number: str | None) -> str:
        subscription, message = self._subscription, self._message
        region = subscription.topic.sns_backend.region_name
        url, signature = f"https://sns.{region}.amazonaws.com", None
        shared = envelopes.heading(message, message.body, sequence_number)
        if envelopes.is_signed(self._protocol, bool(topic.fifo)):
            # From here, moto serves the certificate at that URL.
            certificates = sns_backends[DEFAULT_ACCOUNT_ID][region]._message_public_keys
            certificates[_CERTIFICATE_NAME] = _key().certificate
            version = str(topic.signature_version)
            value = _signature(tuple(shared.items()), version)
            signature = envelopes.Signature(version, value, f"{url}/{_CERTIFICATE_NAME}")
        json = envelopes.wrapped(self._protocol, shared, message, signature, subscription.arn, url)
        return quoting.interleaved(*json).decode()


@lru_cache(maxsize=4)
def _signature(fields: tuple[tuple[str, Any], ...], version: str) -> str:
    return _key().sign(dict(fields), version)


def _cause(error: Exception) -> str:
    """The text of an HTTP client's error would quote the URL, secrets and all."""
    if isinstance(error, requests.RequestException):
        return f"the request failed ({type(error).__name__})"
    return getattr(error, "message", None) or repr(error)
