"""Sieves give the reference's verdicts on long arrays, joins and many exclusions."""

import json
from random import Random

import pytest

from snsfilter import PolicyError, compile
from snsfilter.tree.lower import build_programs
from tests.engine.comparison import assert_agreement

WORDS = ["a", "ab", "abc", "b", "ba", "Ab", "é", "10.0.0.1", "fd00::1"]
VALUES = [*WORDS, 0, 1, 2.5, True, None]


def alternative(rng):
    word, words = rng.choice(WORDS), rng.sample(WORDS, rng.randint(1, 5))
    return rng.choice(
        [
            rng.choice(VALUES),
            {"prefix": word},
            {"wildcard": f"*{word}*"},
            {"numeric": [rng.choice("<>"), rng.choice([0, 1, 2])]},
            {"cidr": rng.choice(["10.0.0.0/8", "fd00::/16"])},
            {"exists": rng.random() < 0.5},
            {"anything-but": words},
            {"anything-but": {rng.choice(["prefix", "suffix", "equals-ignore-case"]): words}},
        ]
    )


def policies_over(rng, paths, count):
    policies = {}
    while len(policies) < count:
        chosen = rng.sample(paths, rng.randint(1, min(4, len(paths))))
        document = {path: [alternative(rng) for _ in range(rng.randint(1, 3))] for path in chosen}
        try:
            policies[len(policies)] = compile(document, "MessageBody")
        except PolicyError:
            continue
    return policies


def element(rng, depth, oddity):
    """With `oddity`, a path's values may lie both in an array and beside it."""
    found = {key: rng.choice(VALUES) for key in "xy" if rng.random() < 0.8}
    if rng.random() < 0.2:
        found["y"] = rng.choices(VALUES, k=3)
    if depth and rng.random() < 0.8:
        found["a"] = [element(rng, depth - 1, oddity) for _ in range(rng.randint(0, 4))]
        if rng.random() < oddity:
            found["a"] += [rng.choice(VALUES), [element(rng, 0, 0), 1, element(rng, 0, 0)], "b"]
        elif rng.random() < oddity:
            found["a"] = element(rng, depth - 1, oddity)
    if rng.random() < oddity:
        found[rng.choice(["a.x", "a.a.y"])] = rng.choice(VALUES)
    return found


@pytest.mark.parametrize("oddity", [0, 0.2])
@pytest.mark.parametrize("seed", range(4))
def test_joins_in_nested_arrays_of_unlike_elements(seed, oddity):
    rng = Random(seed)
    policies = policies_over(rng, ["x", "a", "a.x", "a.y", "a.a", "a.a.x", "a.a.y", "a.a.a.x"], 40)
    bodies = [(json.dumps(element(rng, 3, oddity)), None) for _ in range(30)]
    assert 0.3 < sum(map(len, assert_agreement(policies, bodies))) / (40 * 30) < 0.95


def test_more_rows_and_paths_than_one_sieve_holds():
    rng = Random(1)
    keys = [f"k{n}" for n in range(70)]
    policies = policies_over(rng, [f"a.{key}" for key in keys], 300)
    bodies = [
        json.dumps({"a": [{key: rng.choice(VALUES) for key in keys} for _ in range(count)]})
        for count in (1, 1, 2, 4)
    ]
    (program,) = build_programs(policies.values()).values()
    assert program.covering_sieves > 1
    reasons = assert_agreement(policies, [(body, None) for body in bodies])
    assert all(30 < len(missed) < 270 for missed in reasons)


def test_an_array_passes_an_exclusion_if_any_one_value_does():
    prefixes = [f"p{n}-" for n in range(100)]
    policies = {
        n: compile({"k": [{"anything-but": {"prefix": prefixes[n:]}}]}, "MessageBody")
        for n in range(0, 100, 5)
    }
    bodies = [(json.dumps({"k": prefixes[n:]}), None) for n in (0, 50, 99)]
    assert [len(missed) for missed in assert_agreement(policies, bodies)] == [1, 11, 20]


def test_exclusions_are_indexed_and_never_compared_one_by_one():
    policy = compile({"k": [{"anything-but": {"prefix": [f"p{n}" for n in range(100)]}}]})
    (program,) = build_programs([policy]).values()
    assert program.sieves
    assert not program.matchers
