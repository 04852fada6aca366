import json

import pytest

import snsfilter
from bench import hard_pair
from snsfilter import Policy
from snsfilter.analysis import Relation, diff, find

BODY = "MessageBody"
EITHER = [{"exists": True}, {"exists": False}]


def value(matching, missing=()):
    """The one value at `k` that the query finds, or `...` if there is none."""
    sides = ([{"k": values} for values in side] for side in (matching, missing))
    answer = find(*sides, scope=BODY, arrays=False)
    assert not answer.is_unknown
    return json.loads(answer.witness.body)["k"] if answer.witness else ...


@pytest.mark.parametrize(
    ("matching", "missing", "expected"),
    [
        ([[{"numeric": [">=", 500]}]], [[{"numeric": [">", 500]}]], 500),
        ([[{"numeric": [">", 0.1, "<", 0.2]}]], [], 0.15),
        ([[{"numeric": [">", 1, "<", 1.0000000000000002]}]], [], ...),
        ([[{"anything-but": "a"}]], [], "other"),
        ([[{"anything-but": 5}]], [], 0),
        ([[True, "a"]], [], "a"),
        ([[1]], [[True]], 1),
        ([[{"prefix": "ab"}], [{"suffix": "bc"}]], [], "abbc"),
        ([[{"prefix": "a"}]], [["a", "ax"]], "az"),
        ([[{"equals-ignore-case": "ß"}]], [["ß"]], "SS"),
        ([[{"equals-ignore-case": "ss"}]], [[{"equals-ignore-case": "SS"}]], ...),
        ([[{"cidr": "10.0.0.0/8"}]], [], "10.0.0.1"),
        ([[{"cidr": "10.0.0.0/8"}]], [[{"cidr": "10.0.0.0/9"}, {"cidr": "10.128.0.0/9"}]], ...),
        ([[{"cidr": "10.0.0.0/8"}], [{"prefix": "192."}]], [], ...),
        ([[{"cidr": "10.0.0.0/8"}], [{"suffix": ".77"}]], [], "10.0.0.77"),
        ([[{"cidr": "10.0.0.0/31"}]], [["10.0.0.0", "10.0.0.1"]], "a00::1"),
        ([["10.0.0.1"], [{"anything-but": "10.0.0.1"}], [{"prefix": "0"}]], [], "010.0.0.1"),
        ([["::1"], [{"prefix": "0:0:0:0:0:0:0:"}]], [], "0:0:0:0:0:0:0:1"),
        ([["::1"], [{"prefix": "0:0:0:0:0:0:0:0:"}]], [], ...),
    ],
)
def test_the_plainest_value_is_found(matching, missing, expected):
    assert repr(value(matching, missing)) == repr(expected)


def test_no_range_holds_an_integer_that_no_double_does():
    ranges = [{"numeric": ["<", 0]}, {"numeric": [">=", 0]}]
    assert value([[{"exists": True}]], [[*ranges, {"prefix": ""}, True, False, None]]) == 2**53 + 1


def test_only_the_key_that_needs_an_array_gets_one():
    both = [{"k": ["a"], "j": [{"prefix": "p"}]}, {"k": ["b"], "j": [{"suffix": "s"}]}]
    assert json.loads(find(both, scope=BODY).witness.body) == {"k": ["a", "b"], "j": "ps"}
    assert find(both, scope=BODY, arrays=False).is_impossible


def test_a_witness_may_need_two_elements():
    change = diff({"a": {"y": [1]}}, {"a": {"y": [1], "x": EITHER}}, BODY)
    assert change.relation is Relation.NARROWER
    assert json.loads(change.lost.body) == {"a": [{"y": 1}, {"x": "other"}]}
    assert diff({"y": [1]}, {"y": [1], "x": EITHER}, BODY).relation is Relation.SAME


@pytest.mark.parametrize(
    ("policy", "name", "data_type", "text"),
    [
        ({"k": ['say "hi"']}, "k", "String", 'say \\"hi\\"'),
        ({"k": ["😀"]}, "k", "String", "\\ud83d\\ude00"),
        ({"k": [""]}, "k", "String.Array", '[""]'),
        ({"k": [1e200]}, "k", "String.Array", "[1e+200]"),
        ({"a.b c": [1]}, "a", "String.Array", '[{"b c": 1}]'),
        ({"other": [{"exists": False}]}, "other2", "String", "x"),
    ],
)
def test_attributes_are_written_so_that_publish_accepts_them(policy, name, data_type, text):
    attributes = find([policy]).witness.attributes
    assert attributes == {name: {"DataType": data_type, "StringValue": text}}


def test_no_message_has_an_attribute_that_publish_refuses():
    assert find([{"event type": ["a"]}]).is_impossible
    assert find([{"event type": ["a"]}], scope=BODY).witness


def test_a_witness_that_is_too_large_to_publish_is_unknown():
    answer = find([{key: [key * 200_000]} for key in "ab"])
    assert answer.is_unknown
    assert "too long" in answer.reason


@pytest.mark.parametrize("scope", ["MessageAttributes", BODY])
def test_even_a_policy_that_any_value_meets_stops_unreadable_messages(scope):
    assert diff(None, {"k": EITHER}, scope).relation is Relation.NARROWER
    assert diff({"k": EITHER}, "{}", scope).relation is Relation.WIDER


def test_a_change_of_scope_loses_and_gains():
    change = snsfilter.diff(Policy.parse({"k": ["a"]}), Policy.parse({"k": ["a"]}, BODY))
    assert change.relation is Relation.DIFFERENT
    assert (change.lost.body, change.gained.attributes) == ("{}", {})


def test_a_hard_pair_is_unknown_and_may_lose():
    change = diff(hard_pair.OLD, hard_pair.NEW, budget=20_000)
    assert (change.relation, change.may_lose) == (Relation.UNKNOWN, True)
    assert diff(hard_pair.OLD, hard_pair.OLD, budget=100).relation is Relation.SAME


def test_one_policy_in_place_of_a_list_is_a_type_error():
    with pytest.raises(TypeError, match="lists of policies"):
        find({"k": ["a"]})


def test_an_edit_to_an_attribute_that_publish_refuses_is_the_same_and_says_why():
    old, new = {"event type": ["a", "b"]}, {"event type": ["a"]}
    change = diff(old, new)
    assert change.relation is Relation.SAME
    assert change.notes[0].startswith("no message has `event type`")
    assert diff(old, new, BODY).notes == ()
