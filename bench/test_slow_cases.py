"""Policies that no index narrows down, so that the engine must try them all."""

import pytest

from bench.hard import Case, encode
from bench.loads import hard_router

POLICIES = 200
VALUES = 150


def own_keys():
    policies = [{f"key-{n}": ["x"]} for n in range(10_000)]
    return Case(policies, [encode({"key-7": "x"})], [[7]])


def excluded_prefixes():
    """Only the last prefix of each policy excludes a value, so every pair is compared."""
    policies = [
        {"k": [{"anything-but": {"prefix": [f"p{n}-{i}" for i in range(VALUES - 1)] + ["v"]}}]}
        for n in range(POLICIES)
    ]
    return Case(policies, [encode({"k": [f"v{n:05}" for n in range(25_000)]})], [[]])


@pytest.mark.parametrize("make", [own_keys, excluded_prefixes])
def test_slow_case(benchmark, record, make):
    case = make()
    (body,), (matches,) = case.bodies, case.matches
    assert benchmark.pedantic(hard_router(case).route, (body,), rounds=3) == matches
    record("Slow cases", make.__name__, body_bytes=len(body), µs=benchmark.stats["min"] * 1e6)
