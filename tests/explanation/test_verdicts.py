"""An explanation's verdict and metric are those of the other back ends."""

from collections import Counter
from dataclasses import replace

from hypothesis import given, settings

from snsfilter import Policy, Router, Scope, explain, reference
from tests.corpus import each_case
from tests.strategies import policy_sets_with_messages


@each_case("match")
def test_conformance_case_gets_its_verdict_and_a_cause_for_a_miss(case):
    policy, message = Policy.parse(case["policy"], case["scope"]), case["message"]
    body, attributes = message["Message"], message.get("MessageAttributes")
    result = explain(policy, body, attributes)
    assert result.matched is case["match"]
    assert result.metric is reference.filtered_out(policy, body, attributes)
    assert bool(result.causes) is not case["match"]


def test_verdict_equals_the_engines_and_each_check_the_references():
    verdicts = Counter()

    @settings(max_examples=120)
    @given(policy_sets_with_messages(most_policies=8))
    def agree(case):
        router = Router(case.policies)
        for body, attributes in case.messages:
            results = explain(case.policies, body, attributes)
            misses = {name: each.metric for name, each in results.items() if not each.matched}
            assert misses == router.filtered_out(body, attributes)
            for name, result in results.items():
                verdicts[result.matched] += 1
                assert bool(result.causes) is not result.matched
                assert all(line.isprintable() for line in str(result).split("\n"))
                if result.checks:
                    assert_true_to_the_reference(result, case.policies[name], body, attributes)

    agree()
    assert min(verdicts[True], verdicts[False]) > verdicts.total() / 10


def assert_true_to_the_reference(result, policy, body, attributes):
    fields = reference.read(policy.scope, body, attributes)
    clause = policy.clauses[result.clause - 1]
    assert tuple(check.condition for check in result.checks) == clause
    assert reference.holds(clause, fields) is result.matched
    for check in result.checks:
        assert check.holds is reference.holds((check.condition,), fields)
        assert set(check.seen) == {f.value for f in fields if f.path == check.condition.path}
    failed = {check.condition.path for check in result.checks if not check.holds}
    assert {cause.key for cause in result.causes} - {None} == failed
    kinds = {cause.kind for cause in result.causes}
    assert ("other-element" in kinds) is not (result.matched or bool(failed))
    if "other-scope" in kinds:
        (other,) = set(Scope) - {policy.scope}
        assert reference.matches(replace(policy, scope=other), body, attributes)
