"""The queues against a plain model, through restarts and failed writes."""

from dataclasses import dataclass, replace
from itertools import takewhile
from tempfile import TemporaryDirectory

import orjson
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from snsfilter.broker import limits
from snsfilter.broker.clock import Clock
from snsfilter.broker.core import Broker
from snsfilter.broker.file_store import FileStore
from snsfilter.sns import RequestError

RETENTION, MOST_RECEIVES, WINDOW = 600, 2, 300


@dataclass
class Plain:
    body: str
    group: str | None
    sent: float
    visible: float
    receives: int = 0


class Queues(RuleBasedStateMachine):
    """A queue and its dead-letter queue. The model is two lists and a dict."""

    suffix = ""

    def __init__(self):
        super().__init__()
        self.folder = TemporaryDirectory()
        self.now, self.sent = 1000.0, 0
        self.waiting, self.dead, self.seen = [], [], {}
        self.open()
        shared = {"MessageRetentionPeriod": str(RETENTION)}
        shared |= {"FifoQueue": "true"} if self.suffix else {}
        dead = self.broker.queues.create("1", "r", f"dead{self.suffix}", shared)
        policy = orjson.dumps({"deadLetterTargetArn": dead.arn, "maxReceiveCount": MOST_RECEIVES})
        shared["RedrivePolicy"] = policy.decode()
        self.broker.queues.create("1", "r", f"work{self.suffix}", shared)
        self.store.commit()

    def open(self):
        self.store = FileStore(f"{self.folder.name}/data")
        self.broker = Broker(Clock(lambda: 1000.0), self.store)
        self.store.load()

    def teardown(self):
        self.store.close()
        self.folder.cleanup()

    def queue(self, name="work"):
        return self.broker.queues.get("1", "r", name + self.suffix)

    def real(self, plain):
        return next(each for each in self.queue().messages.values() if each.body == plain.body)

    def is_visible(self, plain):
        return plain.visible <= self.now

    def receivable(self):
        if not self.suffix:
            return list(filter(self.is_visible, self.waiting))
        groups = ([each for each in self.waiting if each.group == group] for group in "ab")
        return [each for group in groups for each in takewhile(self.is_visible, group)]

    @rule(
        groups=st.text("ab", min_size=1, max_size=4),
        key=st.integers(0, 6),
        delay=st.sampled_from([0, 0, 5]),
    )
    def send(self, groups, key, delay):
        for id, group in enumerate(groups, key):
            self.sent += 1
            ids = (group, str(id)) if self.suffix else (None, None)
            self.queue().put(f"m{self.sent}", 1, None, "1", *ids, delay)
            if not self.suffix or self.seen.get(id, 0) <= self.now:
                self.seen[id] = self.now + WINDOW
                self.waiting.append(Plain(f"m{self.sent}", ids[0], self.now, self.now + delay))

    @rule(most=st.sampled_from([1, 2, 10]), hidden=st.sampled_from([0, 10, 30]))
    def receive(self, most, hidden):
        offered = self.receivable()
        got = [(message.body, message.receives) for message in self.queue().receive(most, hidden)]
        left = {message.body for message in self.queue().messages.values()}
        moved = [each for each in offered if each.body not in left]
        fresh = [each for each in offered if each.receives < MOST_RECEIVES]
        taken = [next(each for each in fresh if each.body == body) for body, _ in got]
        assert len(taken) == min(most, len(fresh))
        for group in {each.group for each in taken}:
            of_group = [each for each in taken if each.group == group]
            assert of_group == [each for each in fresh if each.group == group][: len(of_group)]
        assert all(each.receives >= MOST_RECEIVES for each in moved)
        assert len(taken) == most or len(moved) + len(taken) == len(offered)
        for each in moved:
            self.waiting.remove(each)
            self.dead.append(replace(each, sent=self.now if self.suffix else each.sent))
        for each, (_, receives) in zip(taken, got, strict=True):
            each.receives, each.visible = each.receives + 1, self.now + hidden
            assert each.receives == receives

    @rule(pick=st.integers(0, 9), seconds=st.sampled_from([None, None, 0, 40]))
    def delete_or_change_visibility(self, pick, seconds):
        if received := [each for each in self.waiting if each.receives]:
            plain = received[pick % len(received)]
            if seconds is None:
                self.queue().delete(self.real(plain))
                self.waiting.remove(plain)
            else:
                plain.visible = self.now + seconds
                self.queue().hide(self.real(plain), plain.visible)

    @rule(seconds=st.sampled_from([1, 5, 10, 30, 300]))
    def advance(self, seconds):
        self.broker.advance(seconds)
        self.now += seconds
        for kept in (self.waiting, self.dead):
            kept[:] = [each for each in kept if each.sent + RETENTION > self.now]

    @rule()
    def restart(self):
        self.store.close()
        self.open()

    @rule(change=st.sampled_from(["receive", "purge", "recreate", "advance"]))
    def fail_to_write(self, change):
        self.store._file.execute("PRAGMA query_only = ON")
        ids = ("a", "lost") if self.suffix else ()
        self.queue().put("lost", 1, None, "1", *ids)
        if change == "receive":
            self.queue().receive(10)
        elif change == "purge":
            self.queue().purge()
        elif change == "advance":
            self.broker.advance(RETENTION)
        else:
            old = self.queue()
            self.broker.queues.delete(old)
            self.broker.queues.create("1", "r", old.name, old.attributes).put("new", 1, None, "1")
        with pytest.raises(RequestError, match="nothing was changed"):
            self.store.commit()
        self.store._file.execute("PRAGMA query_only = OFF")

    @invariant()
    def holds_what_the_model_holds(self):
        self.broker.clock.run_due()
        self.store.commit()
        work, dead = self.queue().in_order(), self.queue("dead").in_order()
        assert [each.body for each in work] == [each.body for each in self.waiting]
        assert sorted(each.body for each in dead) == sorted(each.body for each in self.dead)
        hidden = [each for each in self.waiting if not self.is_visible(each)]
        in_flight = sum(bool(each.receives) for each in hidden)
        assert self.queue().counts() == (
            len(work) - len(hidden),
            len(hidden) - in_flight,
            in_flight,
        )
        ids = len(self.broker.deduplication._by_number) * limits.DEDUPLICATION_BYTES
        assert self.broker.memory.used == sum(each.size for each in work + dead) + ids


class FifoQueues(Queues):
    suffix = ".fifo"


TestStandard, TestFifo = Queues.TestCase, FifoQueues.TestCase
TestStandard.settings = TestFifo.settings = settings(
    max_examples=30, stateful_step_count=60, deadline=None, derandomize=True
)
