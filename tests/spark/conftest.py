from importlib.util import find_spec

import pytest


@pytest.fixture(scope="package")
def spark():
    """A real Spark with two workers, on loopback."""
    if not find_spec("pyspark"):
        pytest.skip("needs the `spark` extra")
    from snsfilter.spark.session import start

    with start("local[2]") as running:
        yield running
