"""A pytest plugin. Opt in with `pytest_plugins = ["snsfilter.moto.fixtures"]`."""

from collections.abc import Iterator

import pytest

from snsfilter.moto.patching import Patch, patch


@pytest.fixture
def sns_filtering() -> Iterator[Patch]:
    """moto's `mock_aws`, filtering as SNS does. Ask it to `explain()` a missing message."""
    with patch() as started:
        from moto import mock_aws

        with mock_aws():
            yield started
