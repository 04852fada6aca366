"""Every conformance case, on every back end."""

import pytest

import snsfilter
from snsfilter import Policy, PolicyError, reference
from tests.corpus import each_case


@each_case("match")
def test_reference_gives_the_verdict(case):
    policy, message = Policy.parse(case["policy"], case["scope"]), case["message"]
    verdict = reference.matches(policy, message["Message"], message.get("MessageAttributes"))
    assert verdict is case["match"]


@each_case("match")
def test_engine_gives_the_verdict(case):
    policy, message = snsfilter.compile(case["policy"], case["scope"]), case["message"]
    body, attributes = message["Message"], message.get("MessageAttributes")
    assert policy.matches(body, attributes) is case["match"]
    assert policy.matches(body.encode(errors="surrogatepass"), attributes) is case["match"]


@each_case("validate")
def test_policy_is_accepted_or_refused_with_the_text_of_sns(case):
    if case["valid"]:
        policy = Policy.parse(case["policy"], case["scope"])
        assert policy.keys == case.get("keys", policy.keys)
        assert policy.combinations == case.get("combinations", policy.combinations)
    else:
        with pytest.raises(PolicyError) as refusal:
            Policy.parse(case["policy"], case["scope"])
        assert case["error"] in refusal.value.aws_message
