"""`POST /_snsfilter/clock`, with which tests move time on."""

from __future__ import annotations

import orjson

from snsfilter.broker.core import Broker
from snsfilter.server.http import HttpRequest, Reply, plain
from snsfilter.sns import RequestError

_JSON = b"Content-Type: application/json\r\n"
_USAGE = 'POST JSON such as {"advance": 60}, in seconds'


def advance_clock(broker: Broker, request: HttpRequest) -> Reply:
    if request.method != b"POST":
        return plain(405, _USAGE)
    try:
        seconds = orjson.loads(request.body)["advance"]
    except (orjson.JSONDecodeError, LookupError, TypeError):
        return plain(400, _USAGE)
    try:
        broker.advance(seconds)
        broker.store.commit()
    except RequestError as error:
        return plain(error.status, error.text)
    return 200, _JSON, orjson.dumps({"now": broker.clock.now()})
