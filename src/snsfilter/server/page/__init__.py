"""The page at `/_snsfilter/`. It has no script and loads nothing."""

from __future__ import annotations

from importlib.resources import files
from urllib.parse import parse_qsl

from snsfilter.broker.core import Broker
from snsfilter.server.http import HttpRequest, Reply
from snsfilter.server.page import queues, topics
from snsfilter.server.page.markup import Html, joined, link, moment, tag

_HEADERS = (
    b"Content-Type: text/html; charset=utf-8\r\n"
    b"Content-Security-Policy: default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    b"frame-ancestors 'none'\r\n"
    b"X-Content-Type-Options: nosniff\r\nCache-Control: no-store\r\n"
)
_HEAD = (
    '<!doctype html><html lang="en"><meta charset="utf-8"><title>snsfilter</title>'
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
    '<link rel="icon" href="data:,">'
)


async def show(broker: Broker, request: HttpRequest) -> Reply:
    asked = dict(parse_qsl(request.target.partition(b"?")[2].decode(errors="replace")))
    view = await _view(broker, asked)
    memory = broker.memory
    status = (
        f"The clock reads {moment(broker.clock.now())}. "
        f"Messages take {memory.used >> 20:,} of {memory.limit >> 20:,} MiB."
    )
    header = tag("header", tag("h1", link("snsfilter")), tag("p", status, style="quiet"))
    main = tag("main", view or tag("p", "That is not here, or no longer."))
    style = files(__name__).joinpath("style.css").read_text("utf-8")
    return 200 if view else 404, _HEADERS, f"{_HEAD}<style>{style}</style>{header}{main}".encode()


async def _view(broker: Broker, asked: dict[str, str]) -> Html | None:
    if "queue" in asked:
        queue = broker.queues.by_arn.get(asked["queue"])
        return await queues.contents(queue) if queue else None
    if "topic" in asked:
        topic = broker.topics.registry.by_arn.get(asked["topic"])
        return topics.topic_view(broker, topic) if topic else None
    if "message" in asked:
        publication = topics.find(broker, asked["message"])
        return topics.message_view(publication) if publication else None
    return joined(
        [
            tag("h2", "Topics"),
            topics.totals(broker),
            tag("h2", "Queues"),
            queues.depths(broker),
            tag("h2", "Recent messages"),
            topics.recent(reversed(broker.topics.recent)),
        ]
    )
