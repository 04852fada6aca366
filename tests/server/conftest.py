from contextlib import ExitStack

import pytest

from snsfilter.server.endpoint import EndpointOptions
from snsfilter.server.thread import on_thread
from tests.server.subscriber import Receiver
from tests.server.topics import Topic
from tests.server.wire import Client


@pytest.fixture
def start():
    """Starts an endpoint with the given options."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(on_thread(EndpointOptions(**options)))


@pytest.fixture
def endpoint(start):
    return start()


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def connected(url, **options):
            client = Client(url, **options)
            stack.callback(client.connection.close)
            return client

        yield connected


@pytest.fixture
def client(endpoint, connect):
    return connect(endpoint.url)


@pytest.fixture
def topic(client):
    return Topic(client)


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started


@pytest.fixture
def notices(endpoint):
    """What the log would say apart from its line for each message."""
    said = []
    endpoint._broker.topics.on_notice = said.append
    return said
