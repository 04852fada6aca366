import json
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import snsfilter
from snsfilter import InputError, Subscription, reference
from snsfilter.replay.guard import LostFactGuard
from snsfilter.traffic import lost_fact

# Each value as Lambda shows it, with the types that it may have been sent as.
VALUES = {
    "TH": ["String"],
    "640": ["String", "Number"],
    "007": ["String", "Number"],
    "[640]": ["String", "String.Array"],
    '["TH"]': ["String", "String.Array"],
    '[{"x": 640}]': ["String", "String.Array"],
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


def subscription(policy, scope=None):
    return Subscription("s", json.dumps(policy), scope)


@given(POLICIES, st.dictionaries(st.sampled_from("abc"), st.sampled_from(list(VALUES))))
def test_refuses_exactly_when_some_two_readings_disagree(policy, values):
    subscriber, message = subscription(policy), from_lambda(**values)
    verdicts = {
        reference.matches(
            subscriber.policy,
            "{}",
            {n: {"Type": t, "Value": values[n]} for n, t in zip(values, types, strict=True)},
        )
        for types in product(*(VALUES[text] for text in values.values()))
    }
    assert (lost_fact(subscriber, message) is not None) == (len(verdicts) == 2)
    if len(verdicts) == 2:
        with pytest.raises(InputError, match="--attribute-type"):
            LostFactGuard([subscriber]).check(message)
    else:
        LostFactGuard([subscriber]).check(message)


@pytest.mark.parametrize(
    ("policy", "values", "depends"),
    [
        ({"n": [{"numeric": [">", 500]}]}, {"n": "640"}, True),
        ({"n": [{"numeric": [">", 500]}]}, {"n": "35"}, False),
        ({"n": [{"exists": True}]}, {"n": "640"}, False),
        ({"n": [640], "m": [640]}, {"n": "640", "m": "640"}, True),
        ({"n": [640], "c": ["DE"]}, {"n": "640", "c": "TH"}, False),
        ({"c": ["TH"]}, {"n": "640", "c": "TH"}, False),
        # Sent as a String, the quotes would have sunk the whole message.
        ({"c": ["TH"]}, {"tags": '["gift"]', "c": "TH"}, True),
    ],
)
def test_only_a_verdict_that_needs_a_type_is_refused(policy, values, depends):
    assert bool(lost_fact(subscription(policy), from_lambda(**values))) == depends


def test_only_attribute_policies_need_lost_attributes():
    (message,) = snsfilter.messages({"a": 1})
    assert "--no-attributes" in str(lost_fact(subscription({"a": [{"exists": False}]}), message))
    assert lost_fact(subscription({"a": [1]}, "MessageBody"), message) is None
    assert lost_fact(subscription({}), message) is None
