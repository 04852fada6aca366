"""What SNS's actions share: finding what a request names, and pages of results."""

from __future__ import annotations

from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Mapping
from heapq import nsmallest
from operator import attrgetter
from typing import TypeVar

from snsfilter.broker import limits
from snsfilter.broker.core import Broker
from snsfilter.broker.store import Stored
from snsfilter.broker.topics.topic import LiveTopic
from snsfilter.server.calls import Caller, Fields, text, xml
from snsfilter.sns import Arn
from snsfilter.sns.arn import check_arn
from snsfilter.sns.errors import invalid_parameter, missing_member, not_found

_Item = TypeVar("_Item", bound=Stored)


def required(fields: Fields, name: str) -> str:
    value = text(fields, name)
    if value is None:
        raise missing_member(name[0].lower() + name[1:])
    return value


def local_arn(caller: Caller, fields: Fields, name: str) -> Arn:
    """An ARN of SNS in the caller's Region. A request that is not signed names no Region."""
    given = text(fields, name)
    check_arn(name, given)
    arn = Arn.parse(given)
    if arn is None or arn.service != "sns" or (caller.is_signed and arn.region != caller.region):
        raise invalid_parameter(name)
    return arn


def named_topic(
    broker: Broker, caller: Caller, fields: Fields, action: str, name: str = "TopicArn"
) -> LiveTopic:
    """The topic, if its policy lets the caller take this action."""
    registry = broker.topics.registry
    topic = registry.by_arn.get(text(fields, name) or "")
    if topic is None or topic.region != caller.region:
        local_arn(caller, fields, name)
    if topic is None:
        raise not_found("Topic")
    registry.authorize(topic, caller.account, action)
    return topic


def entries(attributes: Mapping[str, str]) -> Fields:
    return {"entry": [{"key": key, "value": value} for key, value in attributes.items()]}


def page(
    name: str, items: Iterable[_Item], fields: Fields, shown: Callable[[_Item], Fields]
) -> str:
    """A token names the last item shown, so changes between pages skip and repeat nothing."""
    try:
        after = int(b64decode(text(fields, "NextToken") or "MA==", validate=True))
    except ValueError:
        raise invalid_parameter("NextToken") from None
    later = (each for each in items if each.number > after)
    found = nsmallest(limits.TOPICS_PER_PAGE + 1, later, key=attrgetter("number"))
    token = None
    if len(found) > limits.TOPICS_PER_PAGE:
        del found[-1]
        token = b64encode(b"%d" % found[-1].number).decode()
    return xml({name: {"member": [shown(each) for each in found]}, "NextToken": token})
