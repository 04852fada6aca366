from collections import Counter

from snsfilter import Message, Subscription
from snsfilter.fanout import Fanout
from snsfilter.replay import Job
from snsfilter.replay.examples import Examples
from snsfilter.sns import Filter
from tests.captures import piped
from tests.orders import lines, request

FANOUT = Fanout([Subscription("a", Filter('{"n": [1]}', "MessageBody"))])


def examples_of(records, most):
    return Job(FANOUT, examples=most).run(piped(lines(*records).encode())()).examples


def test_a_few_messages_are_all_kept_without_their_records():
    spread = examples_of([request({"n": n}) for n in range(10)], 10).spread
    assert [(each.line, each.record) for each in spread] == [(n + 1, None) for n in range(10)]


def test_many_are_spread_over_the_input_and_over_its_period():
    spread = examples_of([request({"n": n % 4}) for n in range(8000)], 200).spread
    assert 100 <= len(spread) <= 200
    assert min(Counter((each.line - 1) // 2000 for each in spread).values()) >= 25
    assert len({each.body for each in spread}) == 4


def test_a_rare_fault_has_its_first_examples():
    records = [request("oops" if n % 1000 == 999 else {"n": n}) for n in range(8000)]
    (rare,) = examples_of(records, 4).rare.values()
    assert [each.line for each in rare] == [1000, 2000, 3000, 4000, 5000]


def test_large_messages_are_bounded_by_their_size():
    examples = Examples(1000)
    for routed in range(200):
        examples.offer(Message("x" * 200_000), 0, routed)
    assert 20 <= len(examples.spread) <= 42
