"""An explanation's verdict and metric are those of the other back ends."""

from snsfilter import Policy, explain, reference
from tests.corpus import each_case


@each_case("match")
def test_conformance_case_gets_its_verdict_and_a_cause_for_a_miss(case):
    policy, message = Policy.parse(case["policy"], case["scope"]), case["message"]
    body, attributes = message["Message"], message.get("MessageAttributes")
    result = explain(policy, body, attributes)
    assert result.matched is case["match"]
    assert result.metric is reference.filtered_out(policy, body, attributes)
    assert bool(result.causes) is not case["match"]
