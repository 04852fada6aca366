"""Route messages on Apache Spark."""

from snsfilter.base.extras import require_extra

require_extra("spark", "Running on Spark", "pyspark", "pyarrow")

from snsfilter.spark.archives import run_on_spark  # noqa: E402
from snsfilter.spark.frames import with_subscriptions  # noqa: E402

__all__ = ["run_on_spark", "with_subscriptions"]
