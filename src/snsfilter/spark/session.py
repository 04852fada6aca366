"""Start Spark for a command."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from snsfilter.errors import InputError
from snsfilter.text import quoted

_LOOPBACK = "127.0.0.1"
_QUIET = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
}


@contextmanager
def session(master: str) -> Iterator[SparkSession]:
    """A local master listens only on loopback. A session that already runs is left running."""
    if running := SparkSession.getActiveSession():
        yield running
        return
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise InputError("Spark needs Java 17 or later: install it, or set JAVA_HOME")
    builder = SparkSession.builder.master(master).appName("snsfilter").config(map=dict(_QUIET))
    if master.startswith("local"):
        os.environ["SPARK_LOCAL_IP"] = _LOOPBACK
        # The `python3` on the PATH may not be the one that has snsfilter.
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        builder.config("spark.driver.bindAddress", _LOOPBACK).config("spark.driver.host", _LOOPBACK)
    try:
        with builder.getOrCreate() as spark:
            yield spark
    except (Py4JError, PySparkException) as error:
        raise InputError(f"Spark failed on {quoted(master)}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    """A Java or Python stack trace, without its frames."""
    text = error.java_exception.getMessage() if isinstance(error, Py4JJavaError) else str(error)
    lines = [line for line in str(text).splitlines() if line[:1].strip()]
    return "\n".join(lines[:4])
