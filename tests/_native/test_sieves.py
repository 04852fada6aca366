"""Sieves give the reference's verdicts on long arrays, joins and many exclusions."""

import json
from collections import defaultdict
from random import Random

import pytest

from snsfilter import Router, compile
from snsfilter.tree.guards import Lookup
from snsfilter.tree.lower import build_programs
from tests._native.arrays import VALUES, array_case, policies_over
from tests._native.comparison import assert_agreement, body_policy


@pytest.mark.parametrize("oddity", [0, 0.2])
@pytest.mark.parametrize("seed", range(4))
def test_joins_in_nested_arrays_of_unlike_elements(seed, oddity):
    case = array_case(Random(seed), oddity)
    assert 0.3 < sum(map(len, assert_agreement(case.policies, case.messages))) / (40 * 30) < 0.95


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


@pytest.mark.parametrize("shortest", [2, 5, 8, 11])
@pytest.mark.parametrize("operator", ["prefix", "suffix"])
@pytest.mark.parametrize("ignores_case", [False, True])
def test_many_unlike_affixes_are_screened(shortest, operator, ignores_case):
    rng = Random(shortest)
    texts = ["".join(rng.choices("abcdefgÉя", k=shortest + n % 3)) for n in range(30)]
    policies = {
        x: body_policy({"k": [{operator: {"equals-ignore-case": x} if ignores_case else x}]})
        for x in texts
    }
    (program,) = build_programs(policies.values()).values()
    assert Lookup.SCREEN in program.switches[1::3]
    arrays = [[x.swapcase(), x[:-1], "", 1, "a" + x, x + "a"][:n] for x in texts for n in (1, 5, 6)]
    assert_agreement(policies, [(json.dumps({"k": each}), None) for each in arrays])


@pytest.mark.parametrize("operator", ["prefix", "suffix"])
def test_affixes_of_each_other_in_any_case(operator):
    rng = Random(1)

    def text(most):
        return "".join(rng.choices("aAłŁßẞяİ", k=rng.randint(1, most)))

    def affix():
        return {operator: rng.choice([text(2), {"equals-ignore-case": text(5)}])}

    policies = {n: body_policy({"k": [affix(), affix()]}) for n in range(60)}
    texts = [rng.choice([str.lower, str.upper, str])(text(6)) for _ in range(200)]
    assert_agreement(policies, [(json.dumps({"k": each}), None) for each in texts])


def test_each_cased_character_is_found_in_either_case_among_those_that_fold_alike():
    cased = [c for c in map(chr, range(0x20000)) if c.lower() != c.upper()]
    router = Router({c: body_policy({"k": [{"equals-ignore-case": f"я{c}"}]}) for c in cased})
    by_form = defaultdict(list)
    for c in cased:
        for form in {c.lower(), c.upper()}:
            by_form[form].append(c)
    for form, expected in by_form.items():
        assert router.route(json.dumps({"k": f"Я{form}"})) == expected
