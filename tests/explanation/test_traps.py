"""Each common trap is named, and the advice can be followed."""

import json

import pytest

import snsfilter
from snsfilter import Message, attributes, explain
from snsfilter.sns import Subscription
from tests.projects import write

BODY = "MessageBody"


def causes(policy, scope, message):
    result = explain(snsfilter.compile(policy, scope or "MessageAttributes"), message)
    assert not result.delivered
    return "\n".join(cause.text for cause in result.causes)


def with_body(body, **more):
    return Message(json.dumps(body), **more)


def with_attributes(**values):
    return Message("{}", attributes(values))


@pytest.mark.parametrize(
    ("wrong", "value", "words", "meant"),
    [
        ("a.member.member.moved", "a.member.moved", "has a segment twice", None),
        ("shop.a.shop.a.moved", "shop.a.moved", "has a segment twice", None),
        ("loan-loan-due", "loan-due", "has a segment twice", None),
        ("LOAN_LOAN_DUE", "LOAN_DUE", "has a segment twice", None),
        ("shop/loan/loan/due", "shop/loan/due", "has a segment twice", None),
        ({"prefix": "loan.loan."}, "loan.due", "has a segment twice", {"prefix": "loan."}),
        ({"prefix": "y=1/a b"}, "y%3D1/a+b.txt", "S3 URL-encodes", {"prefix": "y%3D1/a+b"}),
        ("c++ ü", "c%2B%2B+%C3%BC", "S3 URL-encodes", "c%2B%2B+%C3%BC"),
        ({"wildcard": "*/y=1/*"}, "a/y%3D1/b", "S3 URL-encodes", {"wildcard": "*/y%3D1/*"}),
        ("Created:*", "Created:Put", "plain character", {"prefix": "Created:"}),
        ("a*z", "abz", "plain character", {"wildcard": "a*z"}),
        ({"suffix": "*.jpg"}, "a.jpg", "plain character", {"suffix": ".jpg"}),
        ({"suffix": ".jpg"}, "photos/1.JPG", "letter case", {"suffix": ".JPG"}),
        ({"prefix": "photos/"}, "Photos/1", "letter case", {"prefix": "Photos/"}),
        ({"wildcard": "a/*/b*.jpg"}, "A/x/B1.JPG", "letter case", {"wildcard": "A/*/B*.JPG"}),
    ],
)
def test_value_that_was_meant_is_offered_and_matches(wrong, value, words, meant):
    message = with_body({"k": value})
    text = causes({"k": [wrong]}, BODY, message)
    assert words in text
    assert meant is None or text.endswith(f"write {json.dumps(meant)}")
    assert snsfilter.compile({"k": [meant or value]}, BODY).matches(message)


@pytest.mark.parametrize(
    ("policy", "scope", "message", "words"),
    [
        ({"k": [True]}, None, with_attributes(k="true"), 'no Boolean type: write "true"'),
        ({"k": [True]}, None, with_attributes(k="True"), 'no Boolean type: write "True"'),
        ({"k": [{"anything-but": "a"}]}, None, Message("{}"), "does not match an absent key"),
        ({"k": [True]}, None, with_attributes(k="yes"), 'no Boolean type: write "true"'),
        ({"k": [True]}, BODY, with_body({"k": "true"}), "would match as the Boolean true"),
        ({"k": [None]}, None, with_attributes(k="null"), 'write "null"'),
        ({"k": [None]}, None, with_attributes(j="x"), "`null` does not match an absent key"),
        ({"k": [None]}, BODY, with_body({}), '{"exists": false}'),
        ({"k": [{"anything-but": "x"}]}, BODY, with_body({}), "`anything-but` does not match an"),
        ({"k": [{"exists": True}]}, BODY, with_body({"k": {"id": 1}}), "such as `k.id`"),
        ({"k": ["b"]}, None, with_attributes(k="a,b"), "send a String.Array"),
        ({"k": ["b"]}, None, with_attributes(k="[a, b]"), "send a String.Array"),
        ({"k": ["b"]}, BODY, with_body({"k": "a,b"}), "send a JSON array"),
        ({"k": ["a,b"]}, None, with_attributes(k="b"), 'is one value: write ["a", "b"]'),
        ({"Subject": ["x"]}, None, Message("{}"), "cannot see the message's Subject"),
        ({"subject": ["x"]}, BODY, Message("hi", subject="x"), "cannot see the message's Subject"),
        ({"Subject": ["x"]}, None, with_attributes(j="x"), "cannot see the message's Subject"),
        ({"k": ["true"]}, None, with_body({"scan": {"k": True}}), "test `scan.k` as a Boolean"),
        ({"k": ["x"]}, None, with_body({"k": "y"}), "it is in the body"),
        ({"a": {"k": ["x"]}}, BODY, with_attributes(k="x"), "MessageAttributes, and test `k`"),
    ],
)
def test_trap_is_named(policy, scope, message, words):
    assert words in causes(policy, scope, message)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({"k": ["*", "eu"]}, with_attributes(k="us")),
        ({"k": ["200"]}, with_attributes(k="1,200")),
        ({"k": ["sorry"]}, with_attributes(k="sorry, we are closed")),
        ({"k": ["10.0.0.1"]}, with_attributes(k="10.0.1")),
    ],
)
def test_ordinary_miss_blames_no_trap(policy, message):
    assert causes(policy, None, message).endswith("which the policy does not accept")


def test_absence_that_an_object_meets_is_pointed_out():
    result = explain(snsfilter.compile({"k": [{"exists": False}]}, BODY), '{"k": {"id": 1}}')
    assert (result.delivered, "saw an object, which counts as absent" in str(result)) == (
        True,
        True,
    )


def test_unreachable_subscription_says_why():
    result = explain(Subscription("q", unreachable="its policy denies the topic"), "hi")
    assert (result.matched, result.delivered, result.unchecked) == (True, False, ())
    assert "cause: its policy denies the topic" in str(result)


def test_what_was_not_checked_is_listed_only_when_everything_matches(run, tmp_path):
    queue = {"Name": "q", "Protocol": "sqs", "FilterPolicy": {"k": ["a"]}}
    source = write(tmp_path, {"subs.json": [queue]}) / "subs.json"
    matched, missed = (run("explain", source, "-a", f"k={value}").stdout for value in "ab")
    for words in ("not checked", "access policy", "KMS key", "up to 15 minutes"):
        assert (words in matched, words in missed) == (True, False)
    document = json.loads(run("explain", source, "-a", "k=a", "--format", "json").stdout)
    assert len(document["messages"][0]["subscriptions"][0]["unchecked"]) == 2
