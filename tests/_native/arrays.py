"""Policies with many exclusions and joins, and nested arrays of unlike elements for them."""

import json

from snsfilter import PolicyError, compile
from tests.strategies import Case

PATHS = ["x", "a", "a.x", "a.y", "a.a", "a.a.x", "a.a.y", "a.a.a.x"]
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


def array_case(rng, oddity):
    policies = policies_over(rng, PATHS, 40)
    return Case(policies, [(json.dumps(element(rng, 3, oddity)), None) for _ in range(30)])
