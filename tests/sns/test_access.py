import pytest

from snsfilter.base.errors import Span
from snsfilter.base.unknown import Unknown
from snsfilter.sns import Arn, access
from snsfilter.sns.access import DenialCause
from snsfilter.sns.symbols import equal, like, symbol

TOPIC = "arn:aws:sns:eu-west-1:111111111111:orders"
QUEUE = "arn:aws:sqs:eu-west-1:111111111111:billing"
UNKNOWN = Unknown("not given", Span("main.tf"))
X, Y = symbol(1), symbol(2)
ALLOW = {
    "Effect": "Allow",
    "Principal": {"Service": "sns.amazonaws.com"},
    "Action": "sqs:SendMessage",
    "Resource": QUEUE,
}
DENY = {"Effect": "Deny", "Principal": "*", "Action": "sqs:*", "Resource": "*"}


def verdict(*statements, key=None):
    return access.to_queue({"Statement": list(statements)}, key, QUEUE, TOPIC)


def when(operator, key, value):
    return {"Condition": {operator: {key: value}}}


@pytest.mark.parametrize(
    ("change", "allowed"),
    [
        ({}, True),
        ({"Principal": "*"}, True),
        ({"Principal": {"AWS": ["*"]}}, True),
        ({"Principal": {"AWS": "arn:aws:iam::111111111111:root"}}, False),
        ({"Principal": {"Service": "events.amazonaws.com"}}, False),
        ({"Principal": {"Service": "sns.af-south-1.amazonaws.com"}}, None),
        ({"Principal": UNKNOWN}, None),
        ({"Action": ["sqs:ReceiveMessage", "SQS:send*"]}, True),
        ({"Action": "sqs:ReceiveMessage"}, False),
        ({"Resource": QUEUE + "-dead"}, False),
        ({"Resource": "arn:aws:sqs:*:*:bill???"}, True),
        ({"Resource": f"arn:aws:sqs:{X}:{Y}:billing"}, None),
        ({"Resource": f"arn:aws:sqs:{X}:{Y}:other"}, False),
        ({"Effect": UNKNOWN}, None),
        (when("ArnEquals", "aws:SourceArn", [TOPIC + "2", TOPIC]), True),
        (when("ArnEquals", "AWS:sourcearn", TOPIC[:-3] + "*"), True),
        (when("StringEquals", "aws:SourceArn", TOPIC[:-3] + "*"), False),
        (when("ArnLike", "aws:SourceArn", QUEUE), False),
        (when("ArnNotEquals", "aws:SourceArn", TOPIC), False),
        (when("ForAnyValue:ArnEquals", "aws:SourceArn", [UNKNOWN, QUEUE]), None),
        (when("StringEquals", "aws:SourceAccount", 111111111111), True),
        (when("StringEquals", "aws:SourceAccount", "222222222222"), False),
        (when("StringEquals", "aws:SourceAccount", "${aws:ResourceAccount}"), None),
        (when("StringEquals", "aws:PrincipalOrgID", "o-1"), False),
        (when("StringEqualsIfExists", "aws:SourceVpce", "vpce-1"), True),
        (when("StringEquals", "aws:SourceOrgID", "o-1"), None),
        (when("Null", "aws:SourceArn", "false"), True),
        (when("Bool", "aws:SecureTransport", True), True),
    ],
)
def test_an_allow(change, allowed):
    assert verdict(ALLOW | change).allowed is allowed


@pytest.mark.parametrize(
    ("deny", "allowed"),
    [
        (DENY, False),
        (DENY | when("Bool", "aws:SecureTransport", "false"), True),
        (DENY | when("ArnNotEquals", "aws:SourceArn", TOPIC), True),
        (DENY | when("StringNotEquals", "aws:SourceVpce", "vpce-1"), False),
        (DENY | when("NumericLessThan", "s3:TlsVersion", 1.2), None),
        ({"Effect": "Deny", "Principal": "*", "NotAction": "sqs:Send*", "Resource": "*"}, True),
        (
            {"Effect": "Deny", "NotPrincipal": {"AWS": "1"}, "Action": "*", "NotResource": "x"},
            False,
        ),
        (UNKNOWN, None),
    ],
)
def test_a_deny_beats_an_allow(deny, allowed):
    assert verdict(ALLOW, deny).allowed is allowed


def test_a_denial_has_its_cause_and_a_grant_that_lifts_it():
    denial = access.to_queue(None, None, QUEUE, TOPIC).denial
    assert denial.cause is DenialCause.NO_POLICY
    assert verdict(denial.grant).allowed
    near = verdict(DENY | {"Action": "x"}, ALLOW | {"Resource": "x"}).denial
    assert (near.cause, near.statement, near.element) == (DenialCause.NOT_ALLOWED, 1, "Resource")
    assert verdict(ALLOW, DENY).denial.grant is None


def test_only_the_managed_key_is_known_to_stop_sns():
    assert verdict(ALLOW, key="alias/aws/sqs").denial.cause is DenialCause.MANAGED_KEY
    assert verdict(ALLOW, key="arn:aws:kms:eu-west-1:1:alias/aws/sqs").allowed is False
    assert verdict(ALLOW, key="alias/ours").allowed


def test_another_account_needs_an_allow_and_the_owner_does_not():
    def allowed(account, *statements):
        policy = {"Statement": list(statements)}
        return access.to_topic(policy, "sns:Publish", Arn.parse(TOPIC), account).allowed

    grant = {"Effect": "Allow", "Action": "SNS:Publish", "Resource": TOPIC}
    assert allowed("111111111111") is True
    assert allowed("111111111111", DENY | {"Action": "sns:*"}) is False
    assert allowed("222222222222") is False
    assert allowed("222222222222", grant | {"Principal": {"AWS": "222222222222"}}) is True


def test_a_symbol_is_itself_and_may_be_anything_else():
    assert (equal(f"a{X}", f"a{X}"), equal(f"a{X}", f"a{Y}"), equal(f"a{X}", "b")) == (
        True,
        None,
        False,
    )
    assert (like("a*", f"a{X}"), like("a?", f"a{X}"), like("*.fifo", f"{X}-q")) == (
        True,
        None,
        False,
    )
