"""The benchmark's workloads get their known answers."""

import json
from random import Random

import pytest

from bench import hard, workloads
from bench.loads import EXPECTED, hard_router, workload_router


@pytest.mark.parametrize("name", workloads.WORKLOADS)
def test_matches_equal_those_of_event_ruler(name):
    count = 30 if name.endswith("large") else 2000
    expected = json.loads((EXPECTED / f"{name}.json").read_bytes())[:count]
    router = workload_router(name)
    requests = workloads.messages(name, count)
    assert [
        router.route(each["Message"], each["MessageAttributes"]) for each in requests
    ] == expected


@pytest.mark.parametrize("name", hard.CASES)
def test_hard_case(name, monkeypatch):
    monkeypatch.setattr(hard, "POLICIES", 5000)
    case = hard.CASES[name](Random(1))
    assert hard_router(case).route_batch(case.bodies) == case.matches
