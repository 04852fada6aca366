"""Share a replay among Spark's tasks, with exactly the counts that one would give."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from snsfilter.base.errors import InputError
from snsfilter.replay.job import Job
from snsfilter.replay.tally import Tally
from snsfilter.traffic import Part

Task = list[Part]
"""Some whole files, or one stretch of a file."""
TaskResult = Tally | InputError

_SMALLEST_TASK = 1 << 20
# Each task sends back a tally, so large ones keep the driver's share of the work small.
_LARGEST_TASK = 1 << 30
_TASKS_PER_WORKER = 8
# Opening a file, and above all an object in S3, takes about as long as reading this much.
_COST_OF_OPENING = 128 << 10


def share_out(
    job: Job,
    parts: Sequence[Part],
    workers: int,
    run: Callable[[Job, list[Task]], Iterable[TaskResult]],
) -> Tally:
    """`run` gives `attempt(job, task)` for each task, in their order. No part may be a pipe."""
    groups = _plan(parts, workers)
    waiting = deque(task for group in groups for task in group)
    # Once the topic itself has been seen, no other stands in for it; but a task sees only its own.
    settled = replace(job, reader=replace(job.reader, source_topic=None))
    results, is_settled = iter(run(job, list(waiting))), job.reader.source_topic is None
    total = Tally()

    def has_topic(tally: Tally) -> bool:
        return any(map(job.reader.wants, tally.log.topics))

    for group in groups:
        whole, lines_before, has_failed = Tally(), 0, False
        for _ in group:
            result = next(results)
            is_found = has_topic(total) or has_topic(whole)
            if is_found and not (has_failed or is_settled or _is_of_the_topic(job, result)):
                results, is_settled = iter(run(settled, list(waiting))), True
                result = next(results)
            waiting.popleft()
            if isinstance(result, InputError) and len(group) == 1:
                raise result
            has_failed |= isinstance(result, InputError)
            if isinstance(result, Tally) and not has_failed:
                whole.merge(result, lines_before)
                lines_before += result.log.line_breaks
        if has_failed:
            # A cut may have been inside a record. Reading the file in one piece settles it.
            last = group[-1][0]
            whole = (settled if has_topic(total) else job).run(
                [Part(last.file, last.start + last.size)]
            )
        total.merge(whole)
    return total


def _is_of_the_topic(job: Job, result: TaskResult) -> bool:
    return isinstance(result, Tally) and all(map(job.reader.wants, result.log.topics))


def attempt(job: Job, task: Task) -> TaskResult:
    """What a worker does."""
    try:
        tally = job.run(task, threads=1)
    except InputError as error:
        return error
    if tally.log.skipped.count and not task[0].is_whole:
        return InputError("an unreadable line may be one that was cut")
    return tally


def _plan(parts: Sequence[Part], workers: int) -> list[list[Task]]:
    """Each group is the stretches of one large file, or a single task of whole files."""
    share = sum(part.size + _COST_OF_OPENING for part in parts) // (workers * _TASKS_PER_WORKER)
    size = min(max(share, _SMALLEST_TASK), _LARGEST_TASK)
    groups: list[list[Task]] = []
    room = 0
    for part in parts:
        if len(stretches := list(part.cut(size))) > 1:
            groups.append([[stretch] for stretch in stretches])
            room = 0
            continue
        if room <= 0:
            groups.append([[]])
            room = size
        groups[-1][0].append(part)
        room -= part.size + _COST_OF_OPENING
    return groups
