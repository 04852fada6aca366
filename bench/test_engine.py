"""CPU time for each message, as a ratio to `orjson.loads` on the same body."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from random import Random

import orjson
import pytest

from bench import hard, workloads
from bench.loads import EXPECTED, hard_router, workload_router
from snsfilter import reference

TARGETS = {
    "attrs-200": 0.7,
    "body-1": 0.25,
    "body-200": 0.5,
    "body-10k": 0.9,
    "body-200-large": 0.25,
}
HARD_TARGETS = {
    "wildcards-10k": 4.0,
    "backtracking": 150.0,
    "exclusions-10k": 0.25,
    "narrow-ranges-10k": 0.5,
    "wide-ranges-10k": 20.0,
    "combinations-10k": 3.0,
    "parallel-arrays": 60.0,
    "split-elements": 120.0,
}
EVERYDAY = "Time for each message / orjson.loads"


@cache
def lines(name):
    return list(map(orjson.dumps, workloads.messages(name, workloads.WORKLOADS[name].messages)))


def messages(name, encode=True):
    requests = map(orjson.loads, lines(name))
    return [
        (r["Message"].encode() if encode else r["Message"], r["MessageAttributes"])
        for r in requests
    ]


def shuffled(items):
    return Random(1).sample(items, len(items))


def yardstick(name, order=list):
    """An attribute workload's bodies are tiny, so there it is the whole request that is parsed."""
    texts = lines(name) if name.startswith("attrs") else [body for body, _ in messages(name)]
    texts = order(texts)

    def parse_all(loads=orjson.loads):
        for text in texts:
            loads(text)

    return parse_all, len(texts)


def calls(function, arguments):
    def call_all():
        for body, attributes in arguments:
            function(body, attributes)

    return call_all, len(arguments)


def best_times(benchmark, *loops, rounds=15):
    """The least CPU time for each item. The loops take turns, so noise falls on all alike."""
    turns = []

    def timed(loop, count):
        start = time.thread_time()
        loop()
        return (time.thread_time() - start) / count

    benchmark.pedantic(lambda: turns.append([timed(*loop) for loop in loops]), rounds=rounds)
    return map(min, zip(*turns, strict=True))


def expected(name):
    return json.loads((EXPECTED / f"{name}.json").read_bytes())


@pytest.mark.parametrize("name", TARGETS)
def test_route(benchmark, record, name):
    router, as_bytes = workload_router(name), messages(name)
    assert [router.route(*message) for message in as_bytes[:2000]] == expected(name)
    unit, route, route_str = best_times(
        benchmark,
        yardstick(name),
        calls(router.route, as_bytes),
        calls(router.route, messages(name, encode=False)),
    )
    figures = {"orjson_µs": unit * 1e6, "route_µs": route * 1e6, "route": route / unit}
    record(EVERYDAY, name, **figures, target=TARGETS[name], str_over_bytes=route_str / route)


@pytest.mark.parametrize("name", TARGETS)
def test_scattered(benchmark, record, name):
    """Out of their order in memory, the processor cannot fetch the messages ahead of time."""
    router, sent = workload_router(name), messages(name)
    assert router.route(*sent[0]) == expected(name)[0]
    unit, taken = best_times(
        benchmark, yardstick(name, shuffled), calls(router.route, shuffled(sent))
    )
    record(EVERYDAY, name, scattered=taken / unit)


@pytest.mark.parametrize("name", TARGETS)
def test_reference(benchmark, record, name):
    policies = workload_router(name).policies
    few = messages(name)[: 3 if name in ("body-10k", "body-200-large") else 50]

    def route(body, attributes):
        return [
            i for i, policy in enumerate(policies) if reference.matches(policy, body, attributes)
        ]

    assert route(*few[0]) == expected(name)[0]
    unit, taken = best_times(benchmark, yardstick(name), calls(route, few), rounds=2)
    record(EVERYDAY, name, reference=taken / unit)


@pytest.mark.parametrize("name", TARGETS)
def test_moto(benchmark, record, name):
    moto_matcher = pytest.importorskip("moto.sns.utils").FilterPolicyMatcher
    matchers = [
        moto_matcher(each["FilterPolicy"], each["FilterPolicyScope"])
        for each in workloads.subscriptions(name)
    ]
    few = [
        (
            body,
            {k: {"Type": v["DataType"], "Value": v["StringValue"]} for k, v in attributes.items()},
        )
        for body, attributes in messages(name, encode=False)[:10]
    ]

    def route(body, attributes):
        found = []
        for index, matcher in enumerate(matchers):
            with suppress(Exception):  # moto crashes on some valid policies
                if matcher.matches(attributes, body):
                    found.append(index)
        return found

    assert any(route(*message) for message in few)
    unit, taken = best_times(benchmark, yardstick(name), calls(route, few), rounds=2)
    record(EVERYDAY, name, moto=taken / unit)


@pytest.mark.parametrize("name", HARD_TARGETS)
def test_hard_case(benchmark, record, name):
    case = hard.CASES[name](Random(1))
    router = hard_router(case)
    assert [router.route(body) for body in case.bodies] == case.matches
    sent = [(body, None) for body in case.bodies] * 10
    unit, taken = best_times(benchmark, yardstick("body-200"), calls(router.route, sent))
    title = "Hard cases: time for each message / orjson.loads on body-200"
    record(title, name, route_µs=taken * 1e6, route=taken / unit, target=HARD_TARGETS[name])


def test_two_threads(benchmark, record):
    router = workload_router("body-200-large")
    bodies = [body for body, _ in messages("body-200-large")]
    batches = [bodies[start : start + 100] for start in range(0, len(bodies), 100)] * 3

    def wall_time(threads):
        with ThreadPoolExecutor(threads) as pool:
            start = time.perf_counter()
            routed = list(pool.map(router.route_batch, batches))
            seconds = time.perf_counter() - start
        assert routed[0] == expected("body-200-large")[:100]
        return seconds

    turns = []
    benchmark.pedantic(lambda: turns.append((wall_time(1), wall_time(2))), rounds=7)
    one, two = map(min, zip(*turns, strict=True))
    record("route_batch on two threads / one", "body-200-large", speedup=one / two, target=1.7)
