"""Run a replay on this machine's cores."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from snsfilter.base.errors import InputError
from snsfilter.replay.job import Job
from snsfilter.replay.spread import Outcome, Task, attempt, spread
from snsfilter.replay.tally import Tally
from snsfilter.traffic import Part
from snsfilter.traffic.reader import Progress

if TYPE_CHECKING:
    from ctypes import c_bool

# Set in each worker as it starts.
_job: Job
_is_stopped: c_bool


def run_on_cores(
    job: Job, parts: Sequence[Part], jobs: int, progress: Progress | None = None
) -> Tally:
    """Use `jobs` processes, or one for each core if it is 0. No part may be a pipe."""
    jobs = jobs or os.cpu_count() or 1

    def run(tasks: list[Task]) -> Iterator[Outcome]:
        if len(tasks) == 1:
            yield attempt(job, tasks[0], progress)
            return
        # Forking is not safe once pyarrow or the progress bar has started a thread.
        context = multiprocessing.get_context("spawn")
        is_stopped = context.RawValue("b", False)
        pool = ProcessPoolExecutor(min(jobs, len(tasks)), context, _start, (job, is_stopped))
        cleanup.callback(pool.shutdown, cancel_futures=True)
        cleanup.callback(setattr, is_stopped, "value", True)
        # Workers inherit the mask, so Ctrl-C reaches only this process, which then stops them.
        with _holding_interrupts():
            outcomes = pool.map(_work, tasks)
        for task, outcome in zip(tasks, outcomes, strict=True):
            if progress:
                progress(sum(part.size for part in task))
            yield outcome

    with ExitStack() as cleanup:
        try:
            return spread(job, parts, jobs, run)
        except BrokenExecutor:
            raise InputError("a worker was killed, perhaps for lack of memory") from None


@contextmanager
def _holding_interrupts() -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start(job: Job, is_stopped: c_bool) -> None:
    global _job, _is_stopped
    _job, _is_stopped = job, is_stopped
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A parent that is killed cannot stop its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(task: Task) -> Outcome:
    return attempt(_job, task, _check_stopped)


def _check_stopped(_: int) -> None:
    if _is_stopped.value:
        raise InputError("stopped")
