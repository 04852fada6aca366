"""The page's views of queues: their depths, and a look into one that consumes nothing."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from copy import copy
from itertools import islice

from snsfilter.base.text import counted
from snsfilter.broker.core import Broker
from snsfilter.broker.messages import DELAYED, IN_FLIGHT, READY, QueuedMessage
from snsfilter.broker.queue import LiveQueue
from snsfilter.server.page.markup import Html, joined, link, moment, table, tag

_MOST_SHOWN = 20
_STATES = {READY: "visible", DELAYED: "delayed", IN_FLIGHT: "in flight"}


def depths(broker: Broker) -> Html:
    rows = (
        (link(queue.name, queue=arn), f"{queue.region}, {queue.account}", *queue.counts())
        for arn, queue in sorted(broker.queues.by_arn.items())
    )
    return table(("Queue", "Where", "Visible", "Delayed", "In flight"), rows, "There is no queue.")


async def contents(queue: LiveQueue) -> Html:
    total = sum(queue.counts())
    oldest = [copy(message) for message in islice(queue.messages.values(), _MOST_SHOWN)]
    some = f"; these are the oldest {len(oldest)}" if total > len(oldest) else ""
    parts = [
        tag("h2", f"Queue {queue.name}"),
        tag("p", queue.arn, style="quiet"),
        tag("p", f"It holds {counted(total, 'message')}{some}. Looking does not receive them."),
        await asyncio.to_thread(joined, map(_message, oldest)),  # Envelopes may need signing.
        tag("h2", "Settings"),
        table(("Attribute", "Value"), queue.attributes.items()),
    ]
    return joined(parts)


def _message(message: QueuedMessage) -> Html:
    facts = [
        _STATES[message.state],
        f"sent {moment(message.sent)}",
        f"received {counted(message.receives, 'time')}",
        message.group and f"group {message.group}",
        message.source and f"a dead letter of {message.source}",
    ]
    return joined(
        [
            tag("h3", message.id),
            tag("p", ", ".join(filter(None, facts)), style="quiet"),
            tag("pre", message.body.encode().decode()),
            attribute_table(message.attributes or {}),
        ]
    )


def attribute_table(attributes: Mapping[str, Mapping[str, object]]) -> Html:
    rows = [
        (name, str(each["DataType"]), str(each.get("StringValue") or each.get("BinaryValue")))
        for name, each in attributes.items()
    ]
    return table(("Attribute", "Type", "Value"), rows) if rows else Html()
