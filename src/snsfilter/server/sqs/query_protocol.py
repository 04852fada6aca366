"""SQS's older Query protocol, as a translation to and from the JSON protocol's shapes."""

from __future__ import annotations

from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from snsfilter.broker.core import Broker
from snsfilter.broker.queues import no_such_queue
from snsfilter.server.calls import Caller, Fields, QueryService, members, text, xml
from snsfilter.server.sqs import ACTIONS
from snsfilter.sns import RequestError

# A form, like the XML, numbers or repeats the singular of each name.
_LISTS = {
    "AWSAccountId": "AWSAccountIds",
    "ActionName": "Actions",
    "AttributeName": "AttributeNames",
    "MessageAttributeName": "MessageAttributeNames",
    "MessageSystemAttributeName": "MessageSystemAttributeNames",
    "TagKey": "TagKeys",
}
_MAPS = {
    "Attribute": "Name",
    "MessageAttribute": "Name",
    "MessageSystemAttribute": "Name",
    "Tag": "Key",
}


def _translated(name: str, broker: Broker, caller: Caller, form: Fields) -> Any:
    with _query_wording():
        result = ACTIONS[name](broker, caller, _from_form(name, form))
    if result is None:
        return None
    return xml(_to_elements(name, result)) if isinstance(result, dict) else _later(name, result)


async def _later(name: str, result: Awaitable[Fields]) -> str:
    with _query_wording():
        return xml(_to_elements(name, await result))


@contextmanager
def _query_wording() -> Iterator[None]:
    try:
        yield
    except RequestError as error:
        if error.code != no_such_queue().code:
            raise
        cause = "The specified queue does not exist for this wsdl version."
        raise RequestError(cause, error.code) from None


def _from_form(action: str, form: Fields) -> Fields:
    fields = dict(form)
    for name, value in form.items():
        if name in _LISTS or name in _LISTS.values():
            items = [value] if isinstance(value, str) else members(form, name, of=str)
            fields[_LISTS.get(name, name)] = [item for item in items if item]
        elif name in _MAPS:
            is_lone = isinstance(value, dict) and _MAPS[name] in value
            entries = [value] if is_lone else members(form, name)
            fields[f"{name}s"] = {text(e, _MAPS[name]) or "": e.get("Value", "") for e in entries}
        elif action and name == f"{action}RequestEntry":
            fields["Entries"] = [_from_form("", entry) for entry in members(form, name)]
    return fields


def _to_elements(action: str, result: Fields) -> Fields:
    elements: Fields = {}
    for name, value in result.items():
        singular = name.removesuffix("s")
        if singular in _MAPS:
            elements[singular] = [{_MAPS[singular]: k, "Value": v} for k, v in value.items()]
        elif name == "Messages":
            elements[singular] = [_to_elements(action, message) for message in value]
        elif name in ("QueueUrls", "queueUrls"):
            elements["QueueUrl"] = value
        elif name in ("Successful", "Results"):
            elements[f"{action}ResultEntry"] = value
        else:
            elements["BatchResultErrorEntry" if name == "Failed" else name] = value
    return elements


SERVICE = QueryService(
    "sqs",
    "2012-11-05",
    "http://queue.amazonaws.com/doc/2012-11-05/",
    {name: partial(_translated, name) for name in ACTIONS},
)
