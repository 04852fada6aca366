"""Random policies over a few paths and values, and every small message over the same."""

import json
from functools import cache
from itertools import combinations, product

from snsfilter import Policy, Scope, reference
from snsfilter.policy.clauses import expand
from snsfilter.policy.parser import parse

PATHS = ["a", "a.x", "a.y", "b"]
ALTERNATIVES = [
    "p",
    "q",
    1,
    {"exists": True},
    {"exists": False},
    {"exists": False},
    {"anything-but": "p"},
    {"anything-but": ["p", "q"]},
    {"prefix": "p"},
]
VALUES = ["p", "q", 1]


def random_policy(rng, depth=2):
    """Often over the limits, with nesting, dots, `$or` at any level and paths given twice."""
    document = {}
    for _ in range(rng.randint(1, 2)):
        values = rng.sample(ALTERNATIVES, rng.choice([1, 1, 2, 3]))
        roll = rng.random()
        if depth and roll < 0.3:
            document["$or"] = [random_policy(rng, depth - 1) for _ in range(rng.randint(2, 4))]
        elif roll < 0.4:
            document["a"] = {"$or": [{rng.choice("xy"): [x]} for x in rng.sample(ALTERNATIVES, 2)]}
        elif roll < 0.55:
            document["a"] = {rng.choice("xy"): values}
        else:
            document[rng.choice(PATHS)] = values
    return document


def unlimited(document, scope=Scope.BODY):
    """The meaning of a policy, whatever its size."""
    syntax, faults = parse(document)
    assert not faults
    return Policy(json.dumps(document), scope, 1, 1, expand(syntax))


def _objects(keys, values):
    absent = object()
    for chosen in product([absent, *values], repeat=len(keys)):
        yield {key: value for key, value in zip(keys, chosen, strict=True) if value is not absent}


@cache
def bodies():
    """Absent keys, scalars, objects, dotted keys, and arrays of two of any of them."""
    objects = [each for each in _objects("xy", VALUES) if each]
    elements = [*VALUES, *objects, ["p"], [1]]
    documents = list(_objects(["a", "a.x"], VALUES))
    documents += [{"a": each} for each in objects]
    documents += [{"a": list(pair)} for pair in combinations(elements, 2)]
    others = [{}, *({"b": value} for value in VALUES), {"b": ["p", "q"]}]
    return [
        reference.read(Scope.BODY, json.dumps(a | b), None) for a, b in product(documents, others)
    ]


def matched(policy):
    """The indexes of the bodies that a policy matches."""
    return frozenset().union(*map(_matched_by_clause, policy.clauses))


@cache
def _matched_by_clause(clause):
    return {index for index, fields in enumerate(bodies()) if reference.holds(clause, fields)}
