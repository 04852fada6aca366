"""What the commands that replay traffic share: `--jobs`, the progress bar and the remarks."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import click

from snsfilter.cli.message_options import announce
from snsfilter.cli.output import remark

if TYPE_CHECKING:
    from snsfilter.replay import Job, Tally
    from snsfilter.replay.job import Sink
    from snsfilter.traffic import Part
    from snsfilter.traffic.reader import Progress

jobs_option = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(0, 256),
    default=1,
    metavar="N",
    help="Read with N processes; 0 means one for each core.",
)
spark_option = click.option(
    "--spark", metavar="MASTER", help="Read on Apache Spark, such as 'local[2]' or yarn."
)


def replay(job: Job, parts: Sequence[Part], jobs: int = 1, sink: Sink | None = None) -> Tally:
    """Run a job on this machine. A `sink` needs the messages in order, and so a single process."""
    with _progress_bar(parts) as progress:
        if jobs == 1 or sink or any(part.pipe for part in parts):
            tally = job.run(parts, progress, sink)
        else:
            from snsfilter.replay.cores import run_on_cores

            tally = run_on_cores(job, parts, jobs, progress)
    conclude(job, tally)
    return tally


def replay_on_spark(job: Job, parts: Sequence[Part], master: str) -> Tally:
    from snsfilter.spark.archives import run_on_spark
    from snsfilter.spark.session import with_spark

    tally = with_spark(master, partial(run_on_spark, job, parts))
    conclude(job, tally)
    return tally


def conclude(job: Job, tally: Tally) -> None:
    """Check the tally of a whole input, and say what was read and what Publish would refuse."""
    job.reader.require_one_topic(tally.log)
    for text in tally.refused.remarks("Publish would refuse"):
        remark(text)
    if tally.too_long:
        limit = job.fanout.topic.max_size
        remark(f"the size limit is {limit:,} bytes; `--max-message-size` sets the topic's")
    announce(tally.log)


@contextmanager
def _progress_bar(parts: Sequence[Part]) -> Iterator[Progress | None]:
    is_typed = any(part.pipe and part.pipe.stream.isatty() for part in parts)
    if is_typed or not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    total = None if any(part.pipe for part in parts) else sum(part.size for part in parts)
    with progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
    ) as bar:
        yield partial(bar.advance, bar.add_task("", total=total))
