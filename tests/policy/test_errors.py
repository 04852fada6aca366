"""A refusal says where the fault is and how to correct it."""

import json

import pytest

import snsfilter
from snsfilter import PolicyError
from snsfilter.policy.limits import count_combinations, count_keys
from snsfilter.policy.parser import parse
from snsfilter.policy.syntax import Placeholder


def refusal(policy, scope="MessageAttributes"):
    with pytest.raises(PolicyError) as caught:
        snsfilter.compile(policy, scope)
    return caught.value


def values(count):
    return [f"v{index}" for index in range(count)]


@pytest.mark.parametrize(
    ("policy", "text"),
    [
        (
            {"store": values(6), "event": values(10), "region": values(3)},
            "store (6) x event (10) x region (3) = 180",
        ),
        (
            {"a": {"b": values(20)}, "$or": [{"c": values(2)}, {"d": values(2)}]},
            "a.b (20 x depth 2) x [c (2) + d (2)] = 160",
        ),
        ({"k": [{"wildcard": f"{i}*"} for i in range(11)]}, "k (11 points x 11 patterns) = 121"),
        (
            {"a/b": ["x", {"prefx": "y"}]},
            "at /a~1b/1: `prefx` is not an operator; did you mean `prefix`?",
        ),
        ({"k": "v"}, 'put the value in an array: `["v"]`'),
        ({"k": [{"numeric": [">", "5"]}]}, "write the number without quotes"),
        ({"k": [{"cidr": "10.0.0.1/32"}]}, 'the plain string `"10.0.0.1"`'),
        ('{"k": ["v",]}', "(line 1, column 1"),
        ('"{\\"k\\": [1]}"', "encode it only once"),
        ({"k\x1b": 1}, "at /k\\x1b: `k\\x1b` holds"),
    ],
)
def test_our_text(policy, text):
    assert text in str(refusal(policy, "MessageBody"))


def test_a_misspelt_scope():
    assert "did you mean `MessageBody`?" in str(refusal({}, "body"))


def test_the_whole_message_of_sns():
    error = refusal({"k": []})
    assert error.api_message() == "Invalid parameter: FilterPolicy: Empty arrays are not allowed"
    assert refusal({"a": {"b": [1]}}).api_message(subscribe=True) == (
        "Invalid parameter: Attributes Reason: "
        "Filter policy scope MessageAttributes does not support nested filter policy"
    )


@pytest.mark.parametrize(
    "policy",
    [
        '{"a":' * 200 + "[1]" + "}" * 200,
        '{"a":' * 40_000 + "[1]" + "}" * 40_000,
        '{"$or":[{"a":[1]},' * 200 + '{"a":[1]}' + "]}" * 200,
        json.dumps({f"k{i}": {"$or": [{"a": [1]}, {"b": [1]}]} for i in range(5000)}),
        '{"k": [' + "1" * 5000 + "]}",
        '{"k": [{"numeric": [">", 1' + "0" * 400 + "]}]}",
        '{"k": [NaN]}',
    ],
    ids=["deep", "deeper", "deep-or", "exponential", "long-integer", "huge-bound", "nan"],
)
def test_an_extreme_policy_gets_a_short_refusal(policy):
    assert len(str(refusal(policy, "MessageBody"))) < 500


def test_the_deepest_legal_policy_is_accepted():
    policy = snsfilter.compile('{"a":' * 150 + "[1]" + "}" * 150, "MessageBody")
    assert policy.matches('{"a":' * 150 + "1" + "}" * 150)


def test_every_independent_fault_is_collected():
    _, faults = parse({"a": [], "b": [{"exists": 1}, [2]], "$or": [{"c": 3}]})
    pointers = [("a",), ("b", 0), ("b", 1), ("$or", 0, "c"), ("$or",)]
    assert [fault.pointer for fault in faults] == pointers


def test_unknown_values_count_as_little_as_they_can():
    operators = [
        {"numeric": [">", Placeholder(), "<", 1]},
        {"cidr": Placeholder()},
        {"exists": Placeholder()},
    ]
    syntax, faults = parse(
        {"a": Placeholder(), "b": [Placeholder(), *operators], "$or": Placeholder()}
    )
    assert (faults, count_keys(syntax), count_combinations(syntax)) == ([], 2, 4)
