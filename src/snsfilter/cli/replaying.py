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
    from snsfilter.replay.output import Output
    from snsfilter.traffic import Part
    from snsfilter.traffic.parts import Progress

jobs_option = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(0, 256),
    default=0,
    metavar="N",
    help="Read with N threads. By default, one for each core.",
)
spark_option = click.option(
    "--spark", metavar="MASTER", help="Read on Apache Spark, such as 'local[2]' or yarn."
)


def replay(job: Job, parts: Sequence[Part], jobs: int = 0, output: Output | None = None) -> Tally:
    """Run a job on this machine, and say on standard error what it met."""
    report = remark if any(part.pipe for part in parts) else None
    with _progress_bar(parts, output) as progress:
        tally = job.run(parts, progress, output, threads=jobs, report=report)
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
    for text in tally.refused.remarks():
        remark(text)
    if tally.too_long:
        limit = job.fanout.topic.max_size
        remark(f"the size limit is {limit:,} bytes; `--max-message-size` sets the topic's")
    announce(job.reader, tally.log, job.fanout.topic)


@contextmanager
def _progress_bar(parts: Sequence[Part], output: Output | None) -> Iterator[Progress | None]:
    from snsfilter.replay.output import Matches

    is_typed = any(part.pipe and part.pipe.stream.isatty() for part in parts)
    if is_typed or isinstance(output, Matches) or not sys.stderr.isatty():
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
