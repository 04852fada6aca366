import socket

import pytest

from snsfilter.moto.fixtures import sns_filtering as sns_filtering


@pytest.fixture(autouse=True)
def _loopback_only(monkeypatch):
    """A test that forgets `mock_aws` fails here, before it can reach for AWS."""
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *arguments, **keywords):
        assert host == "127.0.0.1"
        return resolve(host, *arguments, **keywords)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)


@pytest.fixture
def topic(sns_filtering):
    from tests.moto.topics import Topic

    return Topic()
