"""CPU time for each message of many shapes, as a ratio to `orjson.loads`."""

import json
from random import Random

import orjson
import pytest

from bench import hard, shapes, tested_shapes, untuned
from bench.loads import hard_router, router_of
from bench.test_engine import best_times, calls
from snsfilter import reference

TARGETS = {"intl": 0.7, "utf8": 0.5, "scores": 0.6, "wide": 0.45, "trail": 0.35}
ANY_SHAPE = 0.75
TITLE = "Shapes: time for each message / orjson.loads"
SAMPLE_BYTES = 2_000_000
WORKLOADS = untuned.WORKLOADS | shapes.SHAPES | tested_shapes.SHAPES


def sample(workload):
    """Publish requests as JSON."""
    rng, requests, size = Random("messages-1"), [], 0
    while size < SAMPLE_BYTES and len(requests) < 3000:
        body, attributes = workload.message(rng)
        requests.append(orjson.dumps({"Message": body, "MessageAttributes": attributes}))
        size += len(requests[-1])
    return requests


def measure(benchmark, record, name, router, texts, as_str, target):
    as_bytes = [(body.encode(), attributes) for body, attributes in as_str]
    texts = texts or [body for body, _ in as_bytes]

    def parse_all(loads=orjson.loads):
        for text in texts:
            loads(text)

    result = dict(router.filtered_out(*as_bytes[0]).items())

    def copy_all():
        """No `filtered_out` can take less than a copy of its result."""
        for _ in texts:
            result.copy()

    batch = list(zip(*as_bytes, strict=True))
    unit, *times = best_times(
        benchmark,
        (parse_all, len(texts)),
        calls(router.route, as_bytes),
        calls(router.route, as_str),
        (lambda: router.route_batch(*batch), len(texts)),
        calls(router.filtered_out, as_bytes),
        (copy_all, len(texts)),
    )
    columns = ("route", "as_str", "batch", "filtered_out", "its_dict")
    ratios = {column: taken / unit for column, taken in zip(columns, times, strict=True)}
    record(TITLE, name, orjson_µs=unit * 1e6, **ratios, target=target)


def measure_workload(benchmark, record, name, workload, count, target):
    rng = Random("policies-1")
    router = router_of(
        {"FilterPolicy": workload.policy(rng, index), "FilterPolicyScope": workload.scope}
        for index in range(count)
    )
    requests = sample(workload)
    sent = [tuple(orjson.loads(request).values()) for request in requests]
    for message in sent[:2]:
        due = [i for i, each in enumerate(router.policies) if reference.matches(each, *message)]
        assert router.route(*message) == due
    texts = requests if workload.scope == "MessageAttributes" else None
    measure(benchmark, record, name, router, texts, sent, target)


@pytest.mark.parametrize("name", WORKLOADS)
def test_shape(benchmark, record, name):
    workload = WORKLOADS[name]
    target = TARGETS.get(name, ANY_SHAPE)
    measure_workload(benchmark, record, name, workload, workload.policies, target)


def test_many_exclusions(benchmark, record):
    measure_workload(benchmark, record, "trail-2000", untuned.WORKLOADS["trail"], 2000, 3.0)


def test_excluded_prefixes(benchmark, record):
    """Only the last of each policy's 150 prefixes excludes the values, 25,000 of them."""
    policies = [
        {"k": [{"anything-but": {"prefix": [f"p{n}-{i}" for i in range(149)] + ["v"]}}]}
        for n in range(200)
    ]
    body = json.dumps({"k": [f"v{n:05}" for n in range(25_000)]}, separators=(",", ":"))
    router = hard_router(hard.Case(policies, [], []))
    assert router.route(body) == []
    measure(benchmark, record, "excluded-prefixes", router, None, [(body, None)], 1.0)
