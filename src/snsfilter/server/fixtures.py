"""A pytest plugin. Opt in with `pytest_plugins = ["snsfilter.server.fixtures"]`."""

from collections.abc import Iterator

import pytest

from snsfilter.server import Running, running


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "sns_endpoint(source, **options): what the fixture serves")


@pytest.fixture
def sns_endpoint(
    request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch
) -> Iterator[Running]:
    """A local SNS and SQS. SDK clients made during the test use it, with dummy keys."""
    mark = request.node.get_closest_marker("sns_endpoint")
    with running(*mark.args, **mark.kwargs) if mark else running() as endpoint:
        for service in ("SNS", "SQS", "STS"):
            monkeypatch.setenv(f"AWS_ENDPOINT_URL_{service}", endpoint.url)
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            monkeypatch.setenv(name, "local")
        for name in ("AWS_REGION", "AWS_DEFAULT_REGION"):
            monkeypatch.setenv(name, endpoint.region)
        for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"):
            monkeypatch.delenv(name, raising=False)
        yield endpoint
