"""The engine gives the reference's verdicts, and the comparison would notice if it did not."""

import json
import math
import sys
from collections import Counter
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from snsfilter import FilteredOut, compile
from snsfilter.tree import build, indexes, program, sieves
from snsfilter.tree.guards import guard_of
from tests._native.comparison import assert_agreement
from tests.strategies import mutated, policy_sets_with_messages, random_case


@settings(max_examples=150)
@given(policy_sets_with_messages())
def test_engine_agrees_with_reference(case):
    assert_agreement(case.policies, case.messages)


@settings(max_examples=150)
@given(policy_sets_with_messages(most_policies=5), st.randoms(use_true_random=True))
def test_engine_agrees_with_reference_on_mutated_json(case, rng):
    messages = [
        (mutated(rng, body.encode()), mutated_attributes(rng, attributes))
        for body, attributes in case.messages * 5
    ]
    assert_agreement(case.policies, messages)


def mutated_attributes(rng, attributes):
    if not attributes:
        return attributes
    name = rng.choice(list(attributes))
    data_type, text = attributes[name].values()
    changed = mutated(rng, text.encode()).decode(errors="surrogateescape")
    return attributes | {name: {"Type": data_type, "Value": changed}}


def compare_seeded_cases(count):
    outcomes = Counter()
    for seed in range(count):
        case = random_case(Random(seed))
        for reasons in assert_agreement(case.policies, case.messages):
            outcomes.update(reasons.get(name) for name in case.policies)
    return outcomes


def test_both_verdicts_are_common_in_the_generated_cases():
    outcomes = compare_seeded_cases(60)
    for outcome in (None, FilteredOut.MESSAGE_ATTRIBUTES, FilteredOut.MESSAGE_BODY):
        assert outcomes[outcome] > 0.15 * outcomes.total()


@pytest.mark.parametrize(
    ("module", "name", "bug"),
    [
        (build, "guard_of", lambda *given: (guard_of(*given)[0], True)),
        (sieves, "guard_of", lambda *given: (guard_of(*given)[0], True)),
        (sieves, "reduce", lambda _, masks, none: max(masks, default=none)),
        (indexes, "_PIECE_FACTOR", 1),
        (indexes, "halves", lambda key: (key >> 64, 0)),
        (program, "_borders", lambda literal: [0] * len(literal)),
    ],
    ids=[
        "exact-guards",
        "exact-hits",
        "one-range",
        "wrong-pieces",
        "short-addresses",
        "no-borders",
    ],
)
def test_a_planted_bug_is_noticed(monkeypatch, module, name, bug):
    monkeypatch.setattr(module, name, bug)
    with pytest.raises(AssertionError):
        compare_seeded_cases(1000)


def nested_arrays(rng, keys, depth):
    element = {key: 1 for key in keys if rng.random() < 0.6}
    if depth:
        for name in "ab":
            element[name] = [nested_arrays(rng, keys, depth - 1) for _ in range(rng.randint(0, 3))]
    return element


def test_joins_of_five_conditions_over_nested_arrays():
    rng = Random(1)
    paths = [f"r.{parent}{key}" for parent in ("", "a.", "b.", "a.a.", "a.b.") for key in "xyz"]
    policies = {
        i: compile({p: [1] for p in rng.sample(paths, 5)}, "MessageBody") for i in range(30)
    }
    bodies = [json.dumps({"r": [nested_arrays(rng, "xyz", 2) for _ in "12"]}) for _ in range(60)]
    reasons = assert_agreement(policies, [(body, None) for body in bodies])
    assert 0.15 < sum(map(len, reasons)) / (30 * 60) < 0.85


@pytest.mark.parametrize("others", [0, 4])
def test_ranges_that_hold_no_double_match_nothing_under_a_switch(others):
    largest = sys.float_info.max
    empty = [[">", low, "<", math.nextafter(low, math.inf)] for low in (0.3, 0, -5e-324, 1e9)]
    ranges = [*empty, [">", largest], ["<", -largest], *([">", n] for n in range(others))]
    policies = {i: compile({"n": [{"numeric": r}]}, "MessageBody") for i, r in enumerate(ranges)}
    bodies = [(json.dumps({"n": n}), None) for n in (0.3, 0.30000000000000004, 0, 2, largest)]
    assert all(missed.keys() >= set(range(6)) for missed in assert_agreement(policies, bodies))
