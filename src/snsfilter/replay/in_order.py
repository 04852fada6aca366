"""Map a stream on several threads, with the results in order and only a few of them ahead."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from queue import SimpleQueue
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_SPARE_RESULTS = 2


def in_order(
    work: Callable[[Item], Result], items: Iterator[Item], threads: int
) -> Iterator[Result]:
    """The threads take turns to draw an item, and each then works on its own.

    So drawing, which may be inflating, never fights more threads for a core than there are cores,
    and a pipe that pauses holds back no result.
    """
    if threads == 1:
        yield from map(work, items)
        return
    turn, room = threading.Lock(), threading.Semaphore(threads + _SPARE_RESULTS)
    # One for each item, which will hold its result or an error; StopIteration ends them.
    outcomes: SimpleQueue[SimpleQueue[tuple[Any, BaseException | None]]] = SimpleQueue()
    unstarted, is_over = threads, False

    def start() -> None:
        nonlocal unstarted
        if unstarted:
            unstarted -= 1
            # Python must be able to exit while one waits for a pipe.
            threading.Thread(target=run, daemon=True).start()

    def run() -> None:
        while room.acquire() and not is_over:
            outcome: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()
            try:
                with turn:
                    if is_over:
                        return
                    outcomes.put(outcome)
                    item = next(items)
                    start()
                outcome.put((work(item), None))
                del item
            except BaseException as error:
                outcome.put((None, error))
                return

    start()
    try:
        while True:
            result, error = outcomes.get().get()
            if isinstance(error, StopIteration):
                return
            if error:
                raise error
            room.release()
            yield result
    finally:
        is_over = True
        room.release(threads)
