import threading
from itertools import count, islice

import pytest

from snsfilter.replay.in_order import in_order


@pytest.mark.parametrize("threads", [1, 4])
def test_an_error_comes_in_its_turn_whether_from_drawing_or_from_the_work(threads):
    drawn = in_order(abs, (60 // n for n in range(3, -3, -1)), threads)
    worked = in_order(lambda n: 60 // n, iter(range(3, -3, -1)), threads)
    for results in (drawn, worked):
        assert list(islice(results, 3)) == [20, 30, 60]
        with pytest.raises(ZeroDivisionError):
            next(results)


def test_a_stream_that_pauses_holds_back_no_result():
    is_resumed = threading.Event()

    def items():
        yield 1
        yield 2 if is_resumed.wait(30) else 0

    results = in_order(abs, items(), 2)
    assert next(results) == 1
    is_resumed.set()
    assert list(results) == [2]


def test_few_items_are_drawn_ahead_and_closing_ends_the_threads():
    before, items = set(threading.enumerate()), count()
    results = in_order(abs, items, 3)
    assert list(islice(results, 100)) == list(range(100))
    started = set(threading.enumerate()) - before
    results.close()
    for thread in started:
        thread.join(30)
    assert [thread.is_alive() for thread in started] == [False] * 3
    assert next(items) <= 105
