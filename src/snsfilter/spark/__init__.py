"""Route messages on Apache Spark."""

from snsfilter.extras import require_extra

require_extra("spark", "Running on Spark", "pyspark", "pyarrow")

from snsfilter.spark.frames import with_subscriptions  # noqa: E402

__all__ = ["with_subscriptions"]
