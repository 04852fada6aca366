import tracemalloc

from snsfilter import Message, Subscription
from snsfilter.replay.folder import writing_deliveries


def test_short_lines_take_little_more_memory_than_their_length(tmp_path):
    line, count = b'{"Message":"x"}\n', 5000
    with writing_deliveries(tmp_path, [Subscription("s")], as_delivered=False) as deliveries:
        tracemalloc.start()
        for _ in range(count):
            deliveries.add(Message("x"), [0])
        held, _peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert held < 2 * len(line) * count
    assert (tmp_path / "s.jsonl").read_bytes() == line * count
