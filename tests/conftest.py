"""Settings for every test: seeded property tests, and no way to reach AWS."""

import os

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from snsfilter.base.secrets import forget_hidden
from snsfilter.cli.main import cli

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
)


@pytest.fixture
def run():
    """Run a command in this process. The result has `exit_code`, `stdout` and `stderr`."""

    def invoke(*arguments, stdin=None):
        return CliRunner().invoke(
            cli, list(map(str, arguments)), input=stdin, catch_exceptions=False
        )

    return invoke


@pytest.fixture(autouse=True)
def _no_secret_of_another_test():
    forget_hidden()
