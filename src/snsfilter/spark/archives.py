"""Run a replay on Spark, with exactly the result that one process would give."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from pyspark import SparkContext, StorageLevel

from snsfilter.base.errors import InputError, Span
from snsfilter.replay import Job, Tally
from snsfilter.replay.tasks import Task, TaskResult, attempt, share_out
from snsfilter.traffic import Part

_FETCHED_TOGETHER = 16


def run_on_spark(job: Job, parts: Sequence[Part], context: SparkContext) -> Tally:
    """Tasks get the files' names and read them, as the pyspark package has no S3 connector."""
    for part in parts:
        if part.pipe:
            raise InputError("Spark's workers cannot read a pipe; save it first", Span(part.file))
    _ = job.fanout.filters  # An invalid policy is an error before any task starts.

    def run(given: Job, tasks: list[Task]) -> Iterator[TaskResult]:
        results = context.parallelize(tasks, len(tasks)).map(partial(attempt, given))
        # Run every task at once, then fetch a few tallies at a time, so the driver stays small.
        results.persist(StorageLevel.MEMORY_AND_DISK).count()
        for start in range(0, len(tasks), _FETCHED_TOGETHER):
            yield from context.runJob(results, iter, range(len(tasks))[start:][:_FETCHED_TOGETHER])

    return share_out(job, parts, context.defaultParallelism, run)
