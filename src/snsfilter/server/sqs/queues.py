"""The actions on a queue itself: its life, attributes, tags and permissions."""

from __future__ import annotations

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import Any

import orjson

from snsfilter.broker import limits, queue_settings
from snsfilter.broker.core import Broker
from snsfilter.broker.errors import invalid_parameter, invalid_value, missing_parameter
from snsfilter.broker.queue import LiveQueue
from snsfilter.server.calls import Caller, Fields, text
from snsfilter.server.sqs.fields import (
    named_queue,
    queue_url,
    required,
    string_map,
    strings,
    whole_number,
)

_LABEL = re.compile(r"[A-Za-z0-9_-]{1,80}")
_ACCOUNT = re.compile(r"[0-9]{12}")


def create(broker: Broker, caller: Caller, fields: Fields) -> Fields:
    name, attributes = required(fields, "QueueName"), string_map(fields, "Attributes")
    tags = _checked_tags(string_map(fields, "tags") or string_map(fields, "Tags"))
    queue = broker.queues.create(caller.account, caller.region, name, attributes, tags)
    return {"QueueUrl": queue_url(caller.url, caller.home_region, queue)}


def get_url(broker: Broker, caller: Caller, fields: Fields) -> Fields:
    account = text(fields, "QueueOwnerAWSAccountId") or caller.account
    queue = broker.queues.get(account, caller.region, required(fields, "QueueName"))
    return {"QueueUrl": queue_url(caller.url, caller.home_region, queue)}


def delete(broker: Broker, caller: Caller, fields: Fields) -> None:
    broker.queues.delete(named_queue(broker, caller, fields))


def purge(broker: Broker, caller: Caller, fields: Fields) -> None:
    named_queue(broker, caller, fields).purge()


def list_queues(broker: Broker, caller: Caller, fields: Fields) -> Fields:
    prefix = text(fields, "QueueNamePrefix") or ""
    queues = (
        queue
        for (account, region, name), queue in broker.queues.by_name.items()
        if (account, region) == (caller.account, caller.region) and name.startswith(prefix)
    )
    return {
        key: value for key, value in _page("QueueUrls", queues, caller, fields).items() if value
    }


def list_dead_letter_sources(broker: Broker, caller: Caller, fields: Fields) -> Fields:
    sources = broker.queues.dead_letter_sources(named_queue(broker, caller, fields))
    return _page("queueUrls", sources, caller, fields)


def _page(key: str, queues: Iterable[LiveQueue], caller: Caller, fields: Fields) -> Fields:
    """SQS gives a token only to those who set `MaxResults`."""
    most = whole_number(fields, "MaxResults", 1, limits.QUEUES_PER_PAGE)
    try:
        last = b64decode(text(fields, "NextToken") or "", validate=True).decode()
    except ValueError:
        raise invalid_value("Invalid NextToken value.") from None
    names = sorted(
        (queue.name, queue_url(caller.url, caller.home_region, queue)) for queue in queues
    )
    urls = [url for name, url in names if name > last.rpartition("/")[2]]
    page: Fields = {key: urls[: most or limits.QUEUES_PER_PAGE]}
    if most and len(urls) > most:
        page["NextToken"] = b64encode(urls[most - 1].encode()).decode()
    return page


def get_attributes(broker: Broker, caller: Caller, fields: Fields) -> Fields:
    queue, names = named_queue(broker, caller, fields), strings(fields, "AttributeNames")
    visible, delayed, in_flight = queue.counts()
    known = {
        "QueueArn": queue.arn,
        "ApproximateNumberOfMessages": str(visible),
        "ApproximateNumberOfMessagesNotVisible": str(in_flight),
        "ApproximateNumberOfMessagesDelayed": str(delayed),
        "CreatedTimestamp": str(queue.created),
        "LastModifiedTimestamp": str(queue.modified),
        **queue.attributes,
    }
    for name in names:
        if name != "All" and name not in known:
            queue_settings.check_name(name, queue.is_fifo)
    shown = {name: value for name, value in known.items() if "All" in names or name in names}
    return {"Attributes": shown} if shown else {}


def set_attributes(broker: Broker, caller: Caller, fields: Fields) -> None:
    queue, attributes = named_queue(broker, caller, fields), string_map(fields, "Attributes")
    if not attributes:
        raise missing_parameter("Attribute.Name")
    broker.queues.set_attributes(queue, attributes)


def tag(broker: Broker, caller: Caller, fields: Fields) -> None:
    queue = named_queue(broker, caller, fields)
    queue.tags = _checked_tags(queue.tags | string_map(fields, "Tags"))
    broker.store.save(queue)


def untag(broker: Broker, caller: Caller, fields: Fields) -> None:
    queue = named_queue(broker, caller, fields)
    for key in strings(fields, "TagKeys"):
        queue.tags.pop(key, None)
    broker.store.save(queue)


def list_tags(broker: Broker, caller: Caller, fields: Fields) -> Fields:
    tags = named_queue(broker, caller, fields).tags
    return {"Tags": tags} if tags else {}


def _checked_tags(tags: dict[str, str]) -> dict[str, str]:
    if len(tags) > limits.TAGS:
        raise invalid_value("Too many tags added for queue.")
    for key, value in tags.items():
        if not 0 < len(key) <= limits.TAG_KEY_LENGTH or len(value) > limits.TAG_VALUE_LENGTH:
            raise invalid_value(
                f"Tag keys must be 1 to {limits.TAG_KEY_LENGTH} characters in length, and values "
                f"at most {limits.TAG_VALUE_LENGTH}."
            )
    return tags


def add_permission(broker: Broker, caller: Caller, fields: Fields) -> None:
    queue, label = named_queue(broker, caller, fields), required(fields, "Label")
    accounts, actions = strings(fields, "AWSAccountIds"), strings(fields, "Actions")
    policy, statements = _policy(queue)
    if not actions:
        raise missing_parameter("Actions")
    if not accounts or not all(map(_ACCOUNT.fullmatch, accounts)):
        raise invalid_parameter("PrincipalId", f"[{', '.join(accounts)}]", "Unable to verify")
    if not _LABEL.fullmatch(label):
        raise invalid_parameter("Label", label, "It must be 1 to 80 of A-Z, a-z, 0-9, - and _")
    if any(_label(statement) == label for statement in statements):
        raise invalid_parameter("Label", label, "Already exists")
    partition = queue.partition
    statement = {
        "Sid": label,
        "Effect": "Allow",
        "Principal": {"AWS": _one_or_all([f"arn:{partition}:iam::{id}:root" for id in accounts])},
        "Action": _one_or_all([f"SQS:{action}" for action in actions]),
        "Resource": queue.arn,
    }
    _set_policy(broker, queue, policy, [*statements, statement])


def remove_permission(broker: Broker, caller: Caller, fields: Fields) -> None:
    queue, label = named_queue(broker, caller, fields), required(fields, "Label")
    policy, statements = _policy(queue)
    rest = [statement for statement in statements if _label(statement) != label]
    if len(rest) == len(statements):
        raise invalid_parameter("Label", label, "can't find label")
    _set_policy(broker, queue, policy, rest)


def _policy(queue: LiveQueue) -> tuple[Fields, list[Any]]:
    if "Policy" not in queue.attributes:
        return {"Version": "2008-10-17", "Id": f"{queue.arn}/SQSDefaultPolicy"}, []
    policy = orjson.loads(queue.attributes["Policy"])
    statements = policy.get("Statement", [])
    return policy, statements if isinstance(statements, list) else [statements]


def _set_policy(broker: Broker, queue: LiveQueue, policy: Fields, statements: list[Any]) -> None:
    written = orjson.dumps(policy | {"Statement": statements}).decode() if statements else ""
    broker.queues.set_attributes(queue, {"Policy": written})


def _label(statement: object) -> object:
    return statement.get("Sid") if isinstance(statement, dict) else None


def _one_or_all(values: list[str]) -> str | list[str]:
    return values[0] if len(values) == 1 else values
