"""Spark's throughput for a core, beside one job and two, for `route`, `cost` and a DataFrame."""

import json
import subprocess
import sys
from time import perf_counter

import pytest

import snsfilter
from bench.test_replay import DISTINCT, python, topic  # noqa: F401

pytest.importorskip("pyspark")

MESSAGES = 2_000_000
CORES = 2
MASTER = f"local[{CORES}]"
TABLE = f"Archives: {MESSAGES:,} messages of body-200"


def throughput(seconds, cores):
    return {"seconds": seconds, "messages_per_core_second": MESSAGES / seconds / cores}


def timed(*arguments):
    """Without the memory cap of `python`, under which Java cannot start."""
    start = perf_counter()
    command = [sys.executable, *map(str, arguments)]
    return subprocess.check_output(command, text=True), perf_counter() - start


@pytest.mark.parametrize("command", [["route"], ["cost", "--covers=month"]], ids=lambda c: c[0])
def test_spark_beside_local_jobs(benchmark, record, topic, command):  # noqa: F811
    arguments = ["-m", "snsfilter", *command, topic.source, topic.path, "--format=json"]
    topic.write(DISTINCT)
    _, start_up = timed(*arguments, "--spark", MASTER)
    topic.write(MESSAGES)
    one, two = python(*arguments, "--jobs=1"), python(*arguments, "--jobs", CORES)
    printed, seconds = benchmark.pedantic(timed, (*arguments, "--spark", MASTER), rounds=1)
    assert printed == one.stdout == two.stdout
    assert json.loads(printed)["messages" if "route" in command else "sample_messages"] == MESSAGES
    for row, cores, run in [("one job", 1, one), ("two jobs", CORES, two)]:
        figures = throughput(run.seconds, cores) | {"speedup": one.seconds / run.seconds}
        record(TABLE, f"{command[0]}, {row}", **figures, megabytes=run.megabytes)
    record(TABLE, f"{command[0]}, Spark", **throughput(seconds, CORES), start_up_seconds=start_up)


def test_a_dataframe(benchmark, record, topic):  # noqa: F811
    pytest.importorskip("pandas")
    from snsfilter.spark import with_subscriptions
    from snsfilter.spark.session import start

    router = snsfilter.Router(snsfilter.load(topic.source))
    topic.write(DISTINCT)
    bodies = [message.body for message in snsfilter.messages(topic.path.read_bytes())]
    copies = MESSAGES // DISTINCT
    with start(MASTER) as spark:
        distinct = spark.createDataFrame([(body,) for body in bodies], "Message string")

        def deliveries(copies):
            frame = spark.range(copies, numPartitions=CORES).crossJoin(distinct.hint("broadcast"))
            began = perf_counter()
            routed = with_subscriptions(frame, router)
            return routed.selectExpr("sum(size(subscriptions))").first()[0], perf_counter() - began

        deliveries(CORES)
        count, seconds = benchmark.pedantic(deliveries, (copies,), rounds=1)
    assert count == copies * sum(map(len, router.route_batch(bodies)))
    record(TABLE, "DataFrame, Spark already running", **throughput(seconds, CORES))
