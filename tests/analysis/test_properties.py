"""Every claim is checked against the reference: a witness by replay, the rest by enumeration."""

import json
from collections import Counter
from dataclasses import replace
from itertools import permutations, product
from random import Random

import pytest

from snsfilter import Policy, Scope, reference
from snsfilter.analysis import Outcome, find, shrink, topic
from snsfilter.sns import Filter, Subscription
from snsfilter.sns.publish import refusal
from tests.analysis.universe import bodies, matched, random_policy, unlimited

OPERATORS = [
    *("", "a", "ab", "SS", "ß", "😀", 'a"\\', "1.0.0.1", "001.0.0.1", "::a", "\ud83d"),
    *(0, 1, 1.5, 2**53, 2**53 + 1, 10**400, 1e300, True, False, None),
    *({"prefix": text} for text in ("", "a", "ab", "1.", "0", "::", "1.0.0.1")),
    *({"suffix": text} for text in ("b", ".1", "a", ":")),
    *({"equals-ignore-case": text} for text in ("ab", "ß", "ss", "ǅ", "::a", "")),
    *({"wildcard": text} for text in ("*", "a*b", "*a*", "*.*", "*:*", "ab", "*a*b*")),
    *({"cidr": text} for text in ("1.0.0.0/8", "1.0.0.0/31", "0.0.0.0/0", "::/0", "::/120")),
    *({"numeric": [sign, n]} for sign in ("<", "<=", ">", "=") for n in (0, 1, 2**53)),
    *({"anything-but": x} for x in ("a", ["", "ab"], [0, 1], "1.0.0.1", 2**53 + 1)),
    *({"anything-but": {"prefix": x}} for x in ("a", ["1", "0"])),
    *({"anything-but": x} for x in ({"wildcard": "*"}, {"equals-ignore-case": "ß"})),
    {"prefix": {"equals-ignore-case": "ß"}},
    {"suffix": {"equals-ignore-case": "B"}},
    {"numeric": [">", 1, "<", 1.0000000000000002]},
    {"numeric": [">=", 1, "<=", 2]},
    {"cidr": "1.0.0.2/31"},
    {"exists": True},
    {"exists": False},
]
SCALARS = [
    *("".join(letters) for n in range(4) for letters in product("abABx", repeat=n)),
    *("ß", "SS", "ss", "sS", "ßb", "SSa", "ǅ", "ǆ", "Ǆ", "😀", 'a"\\', "1.", "0", "::", ".1", ":"),
    *("1.0.0.0", "1.0.0.1", "01.0.0.1", "001.0.0.1", "1.0.0.01", "1.0.0.10", "1.0.0.2", "2.0.0.1"),
    *("::a", "::A", "0::a", "::0a", "::b", "::ab", "100::", "100:1::a", "0100:1::b", "a::b"),
    *("0:0:0:0:0:0:0:a", "1.0.0.1x", -1, 0, 0.5, 1, 1.5, 2, 3, 2**53, 2**53 + 1, 2**53 + 2),
    *(2**53 + 3, 1e300, True, False, None),
]


def check(wanted, unwanted, counterexamples, **options):
    answer = find(wanted, unwanted, **options)
    question = [[policy.text for policy in side] for side in (wanted, unwanted)]
    assert not answer.is_unknown, (answer.reason, question)
    if message := answer.witness:
        assert refusal(message) is None
        assert all(reference.matches(p, message.body, message.attributes) for p in wanted)
        assert not any(reference.matches(p, message.body, message.attributes) for p in unwanted)
    else:
        assert not counterexamples, question
    return answer.outcome


def assert_both_are_common(outcomes):
    assert min(outcomes[Outcome.WITNESS], outcomes[Outcome.IMPOSSIBLE]) > outcomes.total() / 10


@pytest.mark.parametrize("scope", Scope)
def test_answers_about_structure_survive_enumeration(scope):
    rng, outcomes = Random(scope), Counter()
    pool = [unlimited(random_policy(rng, depth=1)) for _ in range(150)]
    for _ in range(1000):
        wanted, unwanted = rng.sample(pool, rng.randint(1, 2)), rng.sample(pool, rng.randint(0, 4))
        fitting = frozenset.intersection(*map(matched, wanted)).difference(*map(matched, unwanted))
        # A String.Array can hold whatever a body can, so the same bodies refute both scopes.
        sides = ([replace(policy, scope=scope) for policy in side] for side in (wanted, unwanted))
        outcomes[check(*sides, fitting)] += 1
    assert_both_are_common(outcomes)


def test_answers_for_single_values_survive_enumeration():
    rng, outcomes = Random(2), Counter()
    single = {
        index
        for index, fields in enumerate(bodies())
        if len({f.path for f in fields}) == len(fields) and not any(f.position for f in fields)
    }
    pool = [unlimited(random_policy(rng, depth=1)) for _ in range(60)]
    for _ in range(500):
        first, second, third = rng.sample(pool, 3)
        fitting = single & matched(first) & matched(second) - matched(third)
        outcomes[check([first, second], [third], fitting, arrays=False)] += 1
    assert_both_are_common(outcomes)


def scalars_matched(policy):
    ((condition,),) = policy.clauses
    return {
        index
        for index, value in enumerate(SCALARS)
        if any(reference.accepts(matcher, value) for matcher in condition.matchers)
    }


@pytest.mark.parametrize("scope", Scope)
def test_answers_about_every_operator_survive_enumeration(scope):
    rng, outcomes = Random(scope), Counter()
    lists = [[x] for x in OPERATORS] + [
        rng.sample(OPERATORS, rng.randint(2, 5)) for _ in range(200)
    ]
    pool = [Policy.parse(json.dumps({"k": values}), scope) for values in lists]
    accepted = {policy: scalars_matched(policy) for policy in pool}
    for _ in range(2000):
        wanted, unwanted = rng.sample(pool, rng.randint(1, 2)), rng.sample(pool, rng.randint(0, 3))
        fitting = set.intersection(*map(accepted.get, wanted))
        fitting = fitting.difference(*map(accepted.get, unwanted))
        outcomes[check(wanted, unwanted, fitting, arrays=False)] += 1
    assert_both_are_common(outcomes)


def test_a_shrunk_structure_matches_the_same_bodies():
    rng, changed = Random(3), 0
    for _ in range(160):
        document = random_policy(rng)
        shrunk = shrink(document, Scope.BODY)
        before, after = unlimited(document), unlimited(shrunk.policy)
        assert matched(after) == matched(before), document
        assert find([before], [after]).is_impossible
        assert find([after], [before]).is_impossible
        assert shrunk.policy
        if shrunk.fits:
            parsed = Policy.parse(shrunk.policy, Scope.BODY)
            assert (parsed.keys, parsed.combinations) == (shrunk.keys, shrunk.combinations)
        changed += shrunk.changed
    assert changed > 60


def test_a_shrunk_list_matches_the_same_values():
    rng, changed = Random(4), 0
    for _ in range(400):
        before = Policy.parse(json.dumps({"k": rng.sample(OPERATORS, rng.randint(2, 9))}))
        shrunk = shrink(before)
        after = Policy.parse(shrunk.policy)
        assert scalars_matched(after) == scalars_matched(before), before.text
        assert find([before], [after]).is_impossible
        assert find([after], [before]).is_impossible
        changed += shrunk.changed
    assert changed > 100


def test_a_text_is_found_in_a_range_exactly_when_the_reference_puts_it_there():
    rng, outcomes = Random(5), Counter()
    blocks = ["::/0", "::/16", "a00::/9", "0.0.0.0/4", "0.0.0.0/1", "10.0.0.0/8", "0.0.0.0/13"]
    for _ in range(150):
        if rng.random() < 0.4:
            text = ".".join(rng.choices(["0", "00", "10", "010", "11"] * 3 + ["0010", "256"], k=4))
        else:
            groups = ["0", "0", "0000", "a", "A", "0a00", "a7F"] * 4 + ["00000"]
            sides = [":".join(rng.choices(groups, k=rng.choice([0, 1, 3, 4, 4]))) for _ in "ab"]
            text = rng.choice([":", "::"]).join(sides)
        in_range = Policy.parse({"k": [{"cidr": rng.choice(blocks)}]})
        # The address of a literal that is forbidden cuts the range into many networks.
        elsewhere = Policy.parse({"k": ["::1:2", "10.0.0.3"]})
        spelled = Policy.parse({"k": [{"wildcard": text}]})
        fitting = reference.accepts(in_range.clauses[0][0].matchers[0], text)
        outcomes[check([in_range, spelled], [elsewhere], fitting, arrays=False)] += 1
    assert_both_are_common(outcomes)


@pytest.mark.parametrize("scope", Scope)
def test_a_topic_s_pairs_stand_as_the_solver_finds_them_one_by_one(scope):
    rng = Random(scope)
    lists = [rng.sample(OPERATORS, rng.randint(1, 2)) for _ in range(60)]
    policies = {
        str(n): Policy.parse(
            {key: rng.choice(lists) for key in rng.sample("abc", 1 + n % 2)}, scope
        )
        for n in range(40)
    }
    overview = topic(Subscription(name, Filter.of(each)) for name, each in policies.items())
    overlaps = {frozenset(each[:2]): each.message for each in overview.overlaps}
    for (a, first), (b, second) in permutations(policies.items(), 2):
        meet = find([first, second], arrays=False).witness is not None
        inside = [find([x], [y]).is_impossible for x, y in ((first, second), (second, first))]
        assert ((a, b) in overview.contains) == (meet and inside == [False, True])
        message = overlaps.get(frozenset((a, b)))
        assert (message is not None) == (meet and not any(inside))
        if message:
            assert refusal(message) is None
            assert reference.matches(first, message.body, message.attributes)
    assert min(len(overlaps), len(overview.contains)) > 10
