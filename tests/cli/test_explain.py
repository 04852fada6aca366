"""`snsfilter explain`."""

import json
import re

import pytest

from tests.corpus import SHOP

SOURCE, ORDERS = SHOP / "subscriptions.json", SHOP / "orders.jsonl"


def reports(result):
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["messages"]


def lambda_event(**attributes):
    strings = {name: {"Type": "String", "Value": text} for name, text in attributes.items()}
    record = {"Type": "Notification", "Message": "{}", "MessageAttributes": strings}
    return json.dumps({"Records": [{"EventSource": "aws:sns", "Sns": record}]})


def test_every_message_is_explained_as_route_counts_it(run):
    messages = reports(run("explain", SOURCE, ORDERS, "--format", "json"))
    routed = json.loads(run("route", SOURCE, ORDERS, "--format", "json").stdout)
    assert [message["line"] for message in messages] == list(range(1, 9))
    for index, subscription in enumerate(routed["subscriptions"]):
        matched = sum(message["subscriptions"][index]["matched"] for message in messages)
        assert matched == subscription["delivered"]


def test_limit_and_subscription_narrow_the_output(run):
    result = run("explain", SOURCE, ORDERS, "--limit", 1, "-s", "on-call")
    assert result.stdout.splitlines() == [
        f"{ORDERS}:1: goes to 0 of 1 subscription",
        "  on-call: filtered out (scope MessageAttributes)",
        '    MISS  amount: wants [{"numeric": [">=", 5000]}], saw 640',
        "    cause: `amount` is 640, outside the policy's range",
        "    metric: NumberOfNotificationsFilteredOut-MessageAttributes",
    ]
    assert result.stderr == "read 1 Publish request\n"


def test_messages_of_one_line_are_told_apart(run):
    result = run("explain", SOURCE, "-", "-s", "gold-customers", stdin='{"a": 1}{"a": 2}\n{"a": 3}')
    places = re.findall(r":(\d.*): goes to", result.stdout)
    assert places == ["1", "1 (message 2 of that line)", "2"]


@pytest.mark.parametrize(("count", "receivers"), [(10, 2), (11, 1)])
def test_raw_queue_drops_a_message_with_more_than_10_attributes(run, count, receivers):
    result = run("explain", SOURCE, "-m", "hi", *(f"--attribute=a{n}=x" for n in range(count)))
    assert f"goes to {receivers} of 6" in result.stdout
    dropped = "email: dropped (no filter policy)\n    cause: raw delivery to SQS carries at most 10"
    assert (dropped in result.stdout) is (count == 11)


@pytest.mark.parametrize(
    ("options", "matched"),
    [
        (["--attribute", "amount:Number=640"], True),
        (["--attribute", "amount=640", "--attribute-type", "amount=Number"], True),
        (["--attribute", "amount=640"], False),
    ],
)
def test_inline_attribute_is_a_string_unless_it_has_a_type(run, options, matched):
    result = run("explain", SOURCE, "-s", "fraud-check", "-m", "hi", *options, "--format", "json")
    assert reports(result)[0]["subscriptions"][0]["matched"] is matched
    assert ("amount:Number=640" in result.stderr) is not matched


def test_message_that_publish_refuses_goes_to_nobody(run):
    (report,) = reports(run("explain", SOURCE, "-a", "n:Number=ten", "--format", "json"))
    assert "Could not cast" in report["refusal"]
    assert report["subscriptions"] == []


def test_each_protocol_is_explained_with_its_own_text(run):
    texts = {"default": "hi", "sqs": '{"customer": {"tier": "gold"}}'}
    request = json.dumps({"Message": json.dumps(texts), "MessageStructure": "json"})
    assert "gold-customers: delivered" in run("explain", SOURCE, "-", stdin=request).stdout


def test_verdict_that_needs_a_lost_type_is_refused(run):
    result = run("explain", SOURCE, "-", stdin=lambda_event(amount="640"))
    assert (result.exit_code, result.stdout) == (2, "")
    assert "--attribute-type amount=Number" in result.stderr


def test_lost_type_is_not_blamed_for_a_sure_miss(run):
    result = run("explain", SOURCE, "-", "-s", "on-call", stdin=lambda_event(amount="35"))
    assert "filtered out" in result.stdout
    assert "has lost its type" in result.stdout
    assert "is the String" not in result.stdout


def test_control_characters_stay_text(run):
    result = run("explain", SOURCE, "-m", '{"customer": {"tier": "\\u001b[2J\u202e"}}')
    assert result.exit_code == 0
    assert all(line.isprintable() for line in result.stdout.split("\n"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "either MESSAGES"),
        ([ORDERS, "-m", "hi"], "either MESSAGES"),
        (["-a", "amount"], "NAME=VALUE"),
        (["-a", "a=x", "-a", "a=y"], "twice"),
        ([ORDERS, "-s", "oncall"], "did you mean `on-call`?"),
        (["-"], "no message"),
    ],
)
def test_bad_arguments_exit_with_2(run, arguments, words):
    result = run("explain", SOURCE, *arguments, stdin="")
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr
