import json
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import snsfilter
from snsfilter import InputError, Subscription, reference
from snsfilter.fanout.lost_facts import LostFactGuard
from snsfilter.sns import Filter

# Each value as Lambda shows it, with the types that it may have been sent as, likeliest first.
VALUES = {
    "TH": ["String"],
    "640": ["String", "Number"],
    "007": ["String", "Number"],
    "[640]": ["String", "String.Array"],
    '["TH"]': ["String.Array", "String"],
    '[{"x": 640}]': ["String.Array", "String"],
}
MATCHERS = ["TH", "640", 640, {"exists": True}, {"exists": False}, {"anything-but": "640"}]
POLICIES = st.dictionaries(
    st.sampled_from(["a", "b", "a.x"]),
    st.lists(st.sampled_from(MATCHERS), min_size=1, max_size=2),
    min_size=1,
)


def from_lambda(**values):
    attributes = {name: {"Type": "String", "Value": text} for name, text in values.items()}
    (message,) = snsfilter.messages({"Sns": {"Message": "{}", "MessageAttributes": attributes}})
    return message


def refusal(message, *policies, scope="MessageAttributes"):
    subscriptions = [
        Subscription(f"s{n}", Filter(json.dumps(p), scope)) for n, p in enumerate(policies)
    ]
    try:
        LostFactGuard(subscriptions).check(message)
    except InputError as error:
        return str(error)
    return None


@given(
    st.lists(POLICIES, min_size=1, max_size=2),
    st.dictionaries(st.sampled_from("abc"), st.sampled_from(list(VALUES))),
)
def test_refuses_exactly_when_two_readings_of_named_attributes_disagree(policies, values):
    named = {key[0] for policy in policies for key in policy}
    choices = [VALUES[text][: None if name in named else 1] for name, text in values.items()]
    readings = [
        {n: {"Type": t, "Value": values[n]} for n, t in zip(values, types, strict=True)}
        for types in product(*choices)
    ]
    compiled = list(map(snsfilter.compile, policies))
    verdicts = {tuple(reference.matches(p, "{}", each) for p in compiled) for each in readings}
    message = from_lambda(**values)
    assert (refusal(message, *policies) is not None) == (len(verdicts) > 1)
    assert tuple(policy.matches("{}", message.attributes) for policy in compiled) in verdicts


@pytest.mark.parametrize(
    ("policy", "values", "depends"),
    [
        ({"n": [{"numeric": [">", 500]}]}, {"n": "640"}, True),
        ({"n": [{"numeric": [">", 500]}]}, {"n": "35"}, False),
        ({"n": [{"exists": True}]}, {"n": "640"}, False),
        ({"n": [640], "m": [640]}, {"n": "640", "m": "640"}, True),
        ({"n": [640], "c": ["DE"]}, {"n": "640", "c": "TH"}, False),
        ({"c": ["TH"]}, {"n": "640", "c": "TH"}, False),
        ({"c": ["TH"]}, {"tags": '["gift"]', "zip": "007", "phone": "+1555", "c": "TH"}, False),
        ({"tags": ["gift"]}, {"tags": '["gift"]'}, True),
        # Sent as a String, the quotes would have sunk the whole message.
        ({"tags": [{"exists": True}]}, {"tags": '["gift"]'}, True),
    ],
)
def test_only_a_verdict_that_needs_a_type_is_refused(policy, values, depends):
    assert bool(refusal(from_lambda(**values), policy)) == depends


def test_the_remedy_asks_only_for_types_that_a_policy_names():
    message = from_lambda(n="640", tags='["gift"]', zip="007")
    assert "`--attribute-type n=Number`" in refusal(message, {"n": [640]})


def test_only_attribute_policies_need_lost_attributes():
    (message,) = snsfilter.messages({"a": 1})
    assert "--no-attributes" in refusal(message, {"a": [{"exists": False}]})
    assert refusal(message, {"a": [1]}, scope="MessageBody") is None
    assert refusal(message, {}) is None
