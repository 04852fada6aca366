"""The time and memory that compiling takes, and that memory stays flat in long use."""

import dataclasses
import gc
import json
import sys
import time
import tracemalloc
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

import pytest

import snsfilter
from bench import workloads
from bench.loads import router_of


def in_new_process(benchmark, function, *arguments):
    """Memory that earlier benchmarks have freed could hide a leak."""
    with get_context("spawn").Pool(1) as pool:
        return benchmark.pedantic(pool.apply, (function, arguments), rounds=1)


def compile_figures(count):
    load = dataclasses.replace(workloads.WORKLOADS["body-10k"], policies=count, tenants=count // 40)
    workloads.WORKLOADS["scaled"] = load
    texts = [json.dumps(each["FilterPolicy"]) for each in workloads.subscriptions("scaled")]
    rounds = []

    def build():
        start = time.process_time()
        policies = {f"s{i}": snsfilter.compile(text, load.scope) for i, text in enumerate(texts)}
        parsed = time.process_time()
        router = snsfilter.Router(policies)
        rounds.append((time.process_time() - start, parsed - start))
        return router

    for _ in range(3):
        build()
    seconds, parse_seconds = min(rounds)
    tracemalloc.start()
    router = build()
    gc.collect()
    kept, peak = tracemalloc.get_traced_memory()
    assert len(router.names) == count
    times = {"seconds": seconds, "of_which_parsing": parse_seconds}
    return times | {"kept_MB": kept / 1e6, "peak_MB": peak / 1e6}


@pytest.mark.parametrize("count", [10_000, 100_000])
def test_compile(benchmark, record, count):
    record("Compiling", f"{count:,} policies", **in_new_process(benchmark, compile_figures, count))


def resident_megabytes():
    gc.collect()
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) * 1024 / 1e6


SUBSCRIPTIONS = workloads.subscriptions("attrs-200")[:10] + workloads.subscriptions("body-200")[:10]


def call(router, count):
    """Four calls in ten are on invalid messages or raise."""
    (plain,), (attributed,) = workloads.messages("body-200", 1), workloads.messages("attrs-200", 1)
    body, attributes = plain["Message"], attributed["MessageAttributes"]
    invalid = attributes | {"x": {"Type": "Number", "Value": ".5"}}
    sent = [
        (body, attributes),
        (body.encode(), None),
        ("é" + body, invalid),
        (body, {"x": 1}),
        (body, {}),
    ]
    for _ in range(count // 10):
        for body, attributes in sent:
            with suppress(TypeError):
                router.route(body, attributes)
            with suppress(TypeError):
                router.route_batch([body], [attributes])


def build(_, count):
    for _ in range(count):
        router_of(SUBSCRIPTIONS).route("{}")
        with suppress(snsfilter.PolicyError):
            snsfilter.compile('{"k": [[]]}')


def growth_in_megabytes(work, count):
    router = router_of(SUBSCRIPTIONS)
    work(router, count // 100)
    before = resident_megabytes()
    work(router, count)
    return resident_megabytes() - before


@pytest.mark.skipif(sys.platform != "linux", reason="measures memory as Linux does")
@pytest.mark.parametrize(("work", "count"), [(call, 10_000_000), (build, 10_000)])
def test_memory_is_flat(benchmark, record, work, count):
    growth = in_new_process(benchmark, growth_in_megabytes, work, count)
    record("Growth of resident memory", f"{count:,} {work.__name__}s", MB=growth)
    assert growth < 2
