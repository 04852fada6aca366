"""`snsfilter route` as a whole process: its speed, its memory and its refusals."""

import gzip
import json
import subprocess
import sys
from typing import NamedTuple

import pytest

from bench import workloads
from snsfilter import Router, compile

DISTINCT = 10_000
"""The messages repeat after this many, since generating takes far longer than routing."""
MEMORY_CAP = 1 << 30

BARE_LOOP = """
import sys, orjson
def main():
    with open(sys.argv[1], "rb") as lines:
        for line in lines:
            orjson.loads(orjson.loads(line)["Message"])
main()
"""
# A child's peak memory starts from its parent's, so the parent must be smaller than pytest.
LAUNCHER = f"""
import json, resource, subprocess, sys, time
resource.setrlimit(resource.RLIMIT_DATA, ({MEMORY_CAP}, {MEMORY_CAP}))
start = time.perf_counter()
done = subprocess.run([sys.executable, *sys.argv[1:]], capture_output=True, text=True)
seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
cpu, megabytes = used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6
print(json.dumps([seconds, cpu, megabytes, done.returncode, done.stdout, done.stderr]))
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="measures memory as Linux does")


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of the largest process."""
    status: int
    stdout: str
    stderr: str


def python(*arguments):
    command = [sys.executable, "-c", LAUNCHER, *map(str, arguments)]
    return Run(*json.loads(subprocess.check_output(command)))


class Topic:
    """The `body-200` workload on disk."""

    def __init__(self, folder):
        subscriptions = workloads.subscriptions("body-200")
        messages = list(workloads.messages("body-200", DISTINCT))
        self.source, self.path = folder / "subscriptions.json", folder / "messages"
        self.source.write_text(json.dumps(subscriptions))
        self._lines = "".join(
            json.dumps(message, ensure_ascii=False, separators=(",", ":")) + "\n"
            for message in messages
        ).encode()
        router = Router(
            {
                each["SubscriptionArn"]: compile(each["FilterPolicy"], each["FilterPolicyScope"])
                for each in subscriptions
            }
        )
        self._deliveries = sum(len(router.route(message["Message"])) for message in messages)

    def write(self, count):
        self._count = count
        with self.path.open("wb") as file:
            file.writelines([self._lines] * (count // DISTINCT))

    def route(self, *options):
        return python("-m", "snsfilter", "route", self.source, self.path, "--format=json", *options)

    def check(self, run):
        assert run.status == 0, run.stderr
        report = json.loads(run.stdout)
        assert report["messages"] == self._count
        deliveries = sum(each["delivered"] for each in report["subscriptions"])
        assert deliveries == self._deliveries * self._count // DISTINCT


@pytest.fixture
def topic(tmp_path):
    topic = Topic(tmp_path)
    yield topic
    topic.path.unlink()


def best_of_turns(benchmark, *commands, rounds):
    """The commands take turns, so that a busy spell on the machine slows all of them."""
    turns = []
    benchmark.pedantic(lambda: turns.append([command() for command in commands]), rounds=rounds)
    return map(min, zip(*turns, strict=True))


def test_route_beside_a_bare_loop(benchmark, record, topic):
    topic.write(500_000)
    route, bare = best_of_turns(
        benchmark, topic.route, lambda: python("-c", BARE_LOOP, topic.path), rounds=3
    )
    topic.check(route)
    assert bare.status == 0, bare.stderr
    record(
        "`route` as a process, beside a bare loop of orjson.loads",
        "500,000 messages",
        route_seconds=route.seconds,
        bare_seconds=bare.seconds,
        ratio=route.seconds / bare.seconds,
        cpu_ratio=route.cpu_seconds / bare.cpu_seconds,
        megabytes=route.megabytes,
    )
    assert route.megabytes < 150


def test_memory_does_not_grow_with_the_input(benchmark, record, topic):
    topic.write(2_000_000)
    one, every = best_of_turns(benchmark, lambda: topic.route("--jobs=1"), topic.route, rounds=1)
    topic.check(every)
    assert every.stdout == one.stdout
    record(
        "The memory of `route`",
        "2,000,000 messages",
        one_thread_megabytes=one.megabytes,
        all_cores_megabytes=every.megabytes,
    )
    assert one.megabytes < 150


HOSTILE = {
    "bomb of one string": lambda: gzip.compress(b'{"a":"') + gzip.compress(b"a" * 2**24) * 256,
    "bomb of blank lines": lambda: gzip.compress(b"\n" * 2**24) * 256,
    "bomb of records": lambda: gzip.compress(b"{}\n" * 2**22) * 256,
    "huge record": lambda: b'{"a":[' + b"[]," * 2**24,
}


@pytest.mark.parametrize("name", HOSTILE)
def test_refusal_of_hostile_input(benchmark, record, topic, name):
    topic.path.write_bytes(HOSTILE[name]())
    run = benchmark.pedantic(topic.route, rounds=1)
    assert run.status == 2
    assert "gzip bomb" in run.stderr or "over the limit" in run.stderr
    record("Refusing hostile input", name, seconds=run.seconds, megabytes=run.megabytes)
