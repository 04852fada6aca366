import json
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from snsfilter import Message, Policy, PolicyError, Subscription, cost, reference
from snsfilter.sns import Filter, publish
from tests.corpus import cases

TIER = {"customer": {"tier": ["gold"]}}
TWO_KEYS = {"item": {"sku": ["mug"], "qty": [2]}}


def text(value, data_type="String"):
    return {"DataType": data_type, "StringValue": value}


def sample(body, **attributes):
    return Message(json.dumps(body), attributes)


def on_body(policy, name="body"):
    return Subscription(name, Filter(json.dumps(policy), "MessageBody"), protocol="sqs")


def advise(policy, *samples, beside=()):
    """The advice for a body policy, or why there is none."""
    traffic = replace(cost.guess("100M", "2KB"), examples=samples)
    result = cost.estimate([*beside, on_body(policy)], traffic)
    reasons = {each.subscription: each.reason for each in result.advice_withheld}
    return reasons.get("body") or result.advice[-1]


def summary(advice):
    return [(each.name, each.data_type, each.carried) for each in advice.attributes]


def test_a_nested_policy_becomes_flat_and_saves_its_scan():
    advice = advise({**TIER, "$or": [{"total": [{"numeric": [">", 5]}]}, {"vip": [True]}]})
    assert advice.policy == {
        "customer.tier": ["gold"],
        "$or": [{"total": [{"numeric": [">", 5]}]}, {"vip": [True]}],
    }
    types = [each.data_type for each in advice.attributes]
    assert (types, advice.monthly_saving_usd) == (["String", "Number", "String.Array"], 18)


@pytest.mark.parametrize("value", [True, None, "", "🎉"])
def test_a_value_that_a_string_attribute_cannot_hold_goes_in_an_array(value):
    advice = advise({"k": [value]})
    assert summary(advice) == [("k", "String.Array", None)]
    assert advice.attributes_for(json.dumps({"k": value})) == {
        "k": text(json.dumps([value]), "String.Array")
    }


def test_names_that_no_attribute_can_have_are_respelled():
    advice = advise({"a b": ["x"], "a/b": ["x"], "AWS.id": ["x"], "名": ["x"], "": ["x"]})
    assert list(advice.policy) == ["a_b", "body.a_b", "body.AWS.id", "_", "field"]


@pytest.mark.parametrize(
    ("attributes", "expected", "evidence"),
    [
        ([{"tier": text("gold")}] * 2, ("tier", True), "already sent"),
        ([{"customerTier": text("gold")}] * 2, ("customerTier", True), "already sent"),
        ([{"tier": text("gold")}, {}], ("tier", False), "missing in 1 of the 2"),
        ([{"tier": text("gold")}, {"tier": text("Gold")}], ("customer.tier", False), "differs"),
        ([{"customer.tier": text("1", "Number")}], ("body.customer.tier", False), "differs"),
        ([{"other": text("gold")}], ("customer.tier", False), "not sent"),
    ],
)
def test_whether_the_samples_carry_the_attribute(attributes, expected, evidence):
    samples = [sample({"customer": {"tier": "gold"}}, **each) for each in attributes]
    (mirror,) = advise(TIER, *samples).attributes
    assert (mirror.name, mirror.carried) == expected
    assert evidence in mirror.evidence


@pytest.mark.parametrize(("value", "attribute"), [(1, text("1")), (True, text("1", "Number"))])
def test_a_value_of_another_type_is_not_equal(value, attribute):
    assert not advise({"k": [value]}, sample({"k": value}, k=attribute)).attributes[0].carried


def test_samples_that_lost_their_attributes_show_nothing_of_them():
    bare = replace(sample({"k": 1}), lost_attributes=True)
    untyped = replace(sample({"k": 1}, k=text("1")), lost_types=("k",))
    assert [advise({"k": [1]}, each).attributes[0].carried for each in (bare, untyped)] == [
        None
    ] * 2


def test_an_attribute_that_another_policy_reads_is_left_alone():
    other = Subscription("other", Filter('{"k": ["a"]}'))
    assert advise({"k": ["a"]}, beside=[other]).policy == {"body.k": ["a"]}


def test_two_keys_of_one_object_need_samples_that_show_no_array():
    in_object, in_array = sample({"item": {"sku": "mug"}}), sample({"item": [{"sku": "mug"}]})
    assert "no sample shows" in advise(TWO_KEYS)
    assert "no sample shows" in advise({"item.sku": ["mug"], "item.qty": [2]}, sample({"x": 1}))
    assert "same element of the array `item`" in advise(TWO_KEYS, in_object, in_array)
    assert "`item` is never an array" in advise(TWO_KEYS, in_object).conditions[0]


def test_one_key_of_an_array_becomes_an_array_attribute():
    advice = advise({"item": {"sku": ["mug"]}}, sample({"item": [{"sku": "a"}, {"sku": "b"}]}))
    assert summary(advice) == [("item.sku", "String.Array", False)]


@pytest.mark.parametrize(
    ("policy", "reason"),
    [
        ({"k": [{"exists": False}]}, "no attributes"),
        ({"$or": [{"j": ["a"]}, {"k": ["a", {"exists": False}]}]}, "no attributes"),
        ({"k": ['say "hi"']}, "quote, backslash"),
        ({"k": [{"anything-but": {"prefix": "C:\\"}}]}, "quote, backslash"),
        ({p: {"$or": [{"x": [1]}, {"y": [1]}]} for p in "ab"}, "without nesting"),
    ],
)
def test_a_policy_that_would_mean_something_else_is_kept(policy, reason):
    assert reason in advise(policy)


def test_samples_that_an_attribute_policy_would_treat_otherwise():
    assert "malformed" in advise(TIER, sample({}, note=text('a "b"')))
    assert "MessageStructure" in advise(TIER, replace(sample({"default": "{}"}), structure="json"))
    assert "size limit" in advise({"k": ["a"]}, sample({"k": "a" * 200_000}))


def test_new_attributes_must_not_wake_another_policy():
    other = [Subscription("other", Filter('{"test": [{"exists": false}]}'))]
    assert "could change what `other` receives" in advise(TIER, sample({}), beside=other)
    assert advise(TIER, sample({}, a=text("b")), beside=other).policy


def test_all_the_advice_together_keeps_a_raw_queue_within_ten_attributes():
    raw = Subscription("raw", protocol="sqs", raw_delivery=True)
    nine = sample({"a": 1, "b": 1}, **{f"n{i}": text("x") for i in range(9)})
    assert "10 attributes" in advise({"a": [1]}, nine, beside=[raw]).conditions[0]
    assert "11 attributes" in advise({"a": [1]}, nine, beside=[raw, on_body({"b": [1]}, "first")])


def same_verdict(policy, message, advice):
    sent = {**message.attributes, **advice.attributes_for(message.body)}
    assert publish.refusal(Message("body", sent)) is None
    verdict = reference.matches(Policy.parse(policy, "MessageBody"), message.body)
    assert reference.matches(Policy.parse(advice.policy), "", sent) == verdict
    return verdict


def test_advice_keeps_the_verdict_of_every_conformance_case():
    verdicts = Counter()
    for case in cases("match"):
        if case["scope"] == "MessageBody" and Policy.parse(case["policy"], "MessageBody").filters:
            policy, message = json.loads(case["policy"]), Message(case["message"]["Message"])
            if isinstance(advice := advise(policy, message), cost.Advice):
                verdicts[same_verdict(policy, message, advice)] += 1
    assert min(verdicts[True], verdicts[False]) > 50


KEYS = st.sampled_from(["a", "b", "a.b", "a b"])
VALUES = st.sampled_from(["x", "", 'q"', "\\n", "🎉", "1", 1, 1e300, True, None])
OPERATORS = st.sampled_from([{"exists": True}, {"exists": False}, {"anything-but": "x"}])
POLICIES = st.recursive(
    st.dictionaries(
        KEYS, st.lists(VALUES | OPERATORS, min_size=1, max_size=3), min_size=1, max_size=2
    ),
    lambda inner: (
        st.dictionaries(KEYS, inner, min_size=1, max_size=2)
        | st.fixed_dictionaries({"$or": st.lists(inner, min_size=2, max_size=2)})
    ),
    max_leaves=2,
)
DOCUMENTS = st.recursive(
    VALUES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner), max_leaves=6
)


def test_advice_keeps_the_verdict_of_any_sample():
    verdicts = Counter()

    @settings(max_examples=300)
    @given(POLICIES, st.lists(st.dictionaries(KEYS, DOCUMENTS), min_size=2, max_size=3))
    def check(policy, bodies):
        try:
            Policy.parse(policy, "MessageBody")
        except PolicyError:
            return
        samples = list(map(sample, bodies))
        if isinstance(advice := advise(policy, *samples), cost.Advice):
            verdicts.update(same_verdict(policy, each, advice) for each in samples)

    check()
    assert min(verdicts[True], verdicts[False]) > 10
