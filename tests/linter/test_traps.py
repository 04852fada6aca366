"""The traps that a policy shows by itself."""

import pytest

from snsfilter import lint
from tests.projects import rules, write

BODY = "MessageBody"
EXISTS = [{"exists": True}]


def s3_key(*alternatives):
    return {"Records": {"s3": {"object": {"key": list(alternatives)}}}}


@pytest.fixture
def findings(tmp_path):
    def of(policy, scope=None, **options):
        return lint(write(tmp_path, {"p.json": policy}) / "p.json", scope=scope, **options)

    return of


@pytest.mark.parametrize(
    ("policy", "scope", "rule", "advice"),
    [
        ({"k": [True]}, None, "keyword-in-attribute", 'write "true"'),
        ({"k": ["a", None]}, None, "keyword-in-attribute", '{"exists": false}'),
        (s3_key({"prefix": "y=1/"}), BODY, "unencoded-s3-key", '{"prefix": "y%3D1/"}'),
        (s3_key({"anything-but": "a b"}), BODY, "unencoded-s3-key", '"a+b"'),
        ({"a": EXISTS, "a.b": [1]}, BODY, "exists-on-object", "`a.b`"),
        ({"k": ["*.jpg"]}, None, "plain-star", '{"suffix": ".jpg"}'),
        ({"k": [{"prefix": "a.*"}]}, None, "plain-star", '{"prefix": "a."}'),
        ({"k": ["a.due", "a.loan.loan.due"]}, None, "repeated-segment", '"a.loan.due"'),
        ({"Subject": ["x"]}, None, "subject-as-key", "as an attribute"),
    ],
)
def test_trap(findings, policy, scope, rule, advice):
    (finding,) = findings(policy, scope)
    assert finding.rule == rule
    assert advice in finding.help


@pytest.mark.parametrize(
    ("policy", "scope"),
    [
        ({"k": [True, None]}, BODY),
        ({"k": [True, "true"]}, None),
        (s3_key({"prefix": "y%3D1/a+b_c-d"}, {"suffix": ".txt"}), BODY),
        ({"key": ["a b"]}, BODY),
        ({"$or": [{"a": EXISTS}, {"a.b": [1]}]}, BODY),
        ({"a": EXISTS, "a.b": [1]}, None),
        ({"k": ["*", "eu"]}, None),
        ({"k": [{"wildcard": "a*"}]}, None),
        ({"k": ["order.order.paid", "order.order.sent"]}, None),
        ({"k": ["vary-a-licence.licence.activated", "v1.1.1", "a.a"]}, None),
        ({"subject": ["x"]}, None),
    ],
)
def test_no_false_alarm(findings, policy, scope):
    assert rules(findings(policy, scope)) == []
