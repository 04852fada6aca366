"""moto's topics, attributes and errors as ours. moto's objects hold all the settings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from moto.sns.exceptions import SNSException

from snsfilter import sns
from snsfilter.base.text import printable
from snsfilter.sns import subscribe
from snsfilter.sns.arn import check_arn
from snsfilter.sns.setting_values import whole_number
from snsfilter.sns.topic import DEFAULT_MAX_SIZE

if TYPE_CHECKING:
    from moto.sns.models import SNSBackend, Subscription, Topic

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def topic_of(topic: Topic) -> sns.Topic:
    # moto keeps any attribute that a topic is given, and ignores most.
    max_size = whole_number(getattr(topic, "maximum_message_size", None))
    return sns.Topic(
        topic.arn,
        fifo=bool(topic.fifo_topic),
        content_based_deduplication=bool(topic.content_based_deduplication),
        throughput_scope=getattr(topic, "fifo_throughput_scope", None),
        max_size=max_size or DEFAULT_MAX_SIZE,
        # moto's own envelopes are of version 2, and tests of their signatures rely on it.
        signature_version=str(getattr(topic, "signature_version", "2")),
    )


def attributes_of(subscription: Subscription) -> dict[str, str]:
    """Those that can be set, as text. They may predate the patch."""
    values = ((name, subscription.attributes.get(name)) for name in subscribe.ATTRIBUTES)
    return {name: "true" if value is True else str(value) for name, value in values if value}


def find_topic(backend: SNSBackend, arn: str | None) -> Topic:
    """moto answers a missing or malformed ARN with an internal error."""
    with as_moto_error():
        check_arn("TopicArn", arn)
    return backend.get_topic(str(arn))


def for_xml(text: str) -> str:
    """An error may quote the request, and moto crashes on a character that XML forbids."""
    return _NOT_IN_XML.sub(lambda found: printable(found[0]), text)


@contextmanager
def as_moto_error() -> Iterator[None]:
    try:
        yield
    except sns.RequestError as error:
        raise SNSException(error.code, for_xml(error.text)) from error
