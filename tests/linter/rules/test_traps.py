"""The traps that a policy shows by itself."""

import json

import pytest

from snsfilter import Message, attributes, lint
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


def sent(count=20, body=None, subject=None, **values):
    return [Message(json.dumps(body or {}), attributes(values), subject=subject)] * count


@pytest.mark.parametrize(
    ("policy", "scope", "samples", "rule", "words"),
    [
        ({"k": [True]}, None, sent(k="true"), "wrong-type", 'write "true" in the policy'),
        (
            {"k": ["a.b", "a.loan.loan.due"]},
            None,
            sent(k="a.b") + sent(1, k="a.loan.due"),
            "unseen-value",
            'did you mean "a.loan.due"?',
        ),
        (
            {"a": EXISTS},
            BODY,
            sent(3, {"a": {"id": 1}}),
            "unseen-key",
            "an object in 3 of 3 samples",
        ),
        ({"a": [{"exists": False}]}, BODY, sent(3, {"a": {"id": 1}}), "unseen-key", "`a.id`"),
        (
            {"a": EXISTS},
            BODY,
            sent(3, {"a": {"id": 1}}) + sent(1, {"a": None}),
            "exists-on-object",
            "3 of 4",
        ),
        (
            {"k": ["true"]},
            None,
            sent(5, {"scan": {"k": True}}),
            "unseen-key",
            "`scan.k` as a Boolean",
        ),
        (
            {"k": [{"prefix": "y=1/"}]},
            BODY,
            sent(1, {"k": "y%3D1/a"}),
            "unseen-value",
            "URL-encodes",
        ),
        ({"k": ["Put:*"]}, BODY, sent(1, {"k": "Put:a"}), "unseen-value", "plain character"),
        (
            {"k": [{"suffix": ".jpg"}]},
            BODY,
            sent(1, {"k": "a.JPG"}),
            "unseen-value",
            '{"suffix": ".JPG"}?',
        ),
        (
            {"Subject": ["x"]},
            None,
            sent(subject="x"),
            "unseen-key",
            "cannot see the message's Subject",
        ),
        ({"k": ["b"]}, None, sent(k="b") + sent(2, k="a,b"), "wrong-type", "send a String.Array"),
        ({"k": [None]}, BODY, sent(body={"j": 1}), "unseen-key", '{"exists": false}'),
        ({"k": [{"anything-but": "x"}]}, None, sent(j="y"), "unseen-key", '{"exists": false}'),
        (
            {"k": [{"anything-but": "x"}]},
            None,
            sent(3, j="y") + sent(k="y"),
            "needs-the-key",
            "3 of 23",
        ),
    ],
)
def test_trap_in_samples(findings, policy, scope, samples, rule, words):
    (finding,) = (
        each for each in findings(policy, scope, samples=samples) if each.rule != "receives-nothing"
    )
    assert finding.rule == rule
    assert words in f"{finding.message} {finding.help}"


@pytest.mark.parametrize(
    ("policy", "samples"),
    [
        ({"k": [True]}, sent(k=[True])),
        ({"k": ["a*"]}, sent(k="a*")),
        ({"k": ["*", "eu"]}, sent(k="eu") + sent(k="us")),
        ({"k": ["order.order.paid"]}, sent(k="order.order.paid")),
        ({"Subject": ["x"]}, sent(subject="y", Subject="x")),
        ({"k": ["Paris"]}, sent(k="Paris") + sent(k="Paris, Texas")),
        ({"j": ["a"], "k": [{"anything-but": "x"}]}, sent(j="a", k="y") + sent(j="b")),
    ],
)
def test_samples_clear_a_suspicion(findings, policy, samples):
    assert findings(policy, samples=samples) == []


@pytest.mark.parametrize(
    ("alternatives", "sent", "advice"),
    [
        (["a,b"], {"k": "a"}, 'write ["a", "b"]'),
        (["a,b", "a"], {"k": "a"}, None),
        ([True], {"k": "True"}, 'write "True" in the policy'),
        ([{"anything-but": "a"}], {}, "a message with no attributes matches no policy"),
    ],
)
def test_advice_fits_the_samples(findings, alternatives, sent, advice):
    found = findings({"k": alternatives}, samples=[Message("{}", attributes(sent))] * 40)
    helps = [each.help for each in found if each.rule in ("wrong-type", "unseen-key")]
    assert [advice in each for each in helps] == [True] * bool(advice)
