"""Policies that no index narrows down, so that the engine must try them all."""

from bench.hard import Case, encode
from bench.loads import hard_router


def test_own_keys(benchmark, record):
    router = hard_router(Case([{f"key-{n}": ["x"]} for n in range(10_000)], [], []))
    body = encode({"key-7": "x"})
    assert benchmark.pedantic(router.route, (body,), rounds=3) == [7]
    record("Slow cases", "own_keys", body_bytes=len(body), µs=benchmark.stats["min"] * 1e6)
