"""Start Spark for a command."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark import SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from snsfilter.base.errors import InputError
from snsfilter.base.text import quoted

Result = TypeVar("Result")

_MASTER = re.compile(r"local(-cluster)?(\[[\d*, ]+\])?|yarn|(spark|k8s)://.+")
_LOOPBACK = "127.0.0.1"
_QUIET = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
}


def with_spark(master: str, work: Callable[[SparkContext], Result]) -> Result:
    """Start Spark, do the work and stop it. A session that already runs is used and left."""
    try:
        if running := SparkSession.getActiveSession():
            return work(running.sparkContext)
        # Only this thread sees Ctrl-C. Inside pyspark it would print a stack trace or, while Java
        # starts, leave that process running for good.
        with ThreadPoolExecutor(1) as thread:
            starting = thread.submit(start, master)
            try:
                return thread.submit(work, starting.result().sparkContext).result()
            finally:
                if starting.exception() is None:
                    starting.result().stop()
    except (Py4JError, PySparkException) as error:
        raise InputError(f"Spark failed on {quoted(master)}: {_cause(error)}") from error


def start(master: str) -> SparkSession:
    """A local master listens only on loopback."""
    if not _MASTER.fullmatch(master):
        raise InputError(
            f"{quoted(master)} is no Spark master; "
            "write `local[2]`, `local[*]`, `yarn`, `spark://HOST:PORT` or `k8s://URL`"
        )
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise InputError("Spark needs Java 17 or later: install it, or set JAVA_HOME")
    builder = SparkSession.builder.master(master).appName("snsfilter").config(map=dict(_QUIET))
    if master.startswith("local"):
        os.environ["SPARK_LOCAL_IP"] = _LOOPBACK
        # The `python3` on the PATH may not be the one that has snsfilter.
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        builder.config("spark.driver.bindAddress", _LOOPBACK).config("spark.driver.host", _LOOPBACK)
    return builder.getOrCreate()


def _cause(error: Exception) -> str:
    """A Java or Python stack trace, without its frames."""
    text = error.java_exception.getMessage() if isinstance(error, Py4JJavaError) else str(error)
    lines = [line for line in str(text).splitlines() if line[:1].strip()]
    return "\n".join(lines[:4])
