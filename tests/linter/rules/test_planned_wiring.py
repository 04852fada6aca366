"""`cannot-deliver` and `invalid-subscription` on Terraform's plans."""

import json

import pytest

import snsfilter
from tests.linter.rules.test_delivery import (
    ALLOW,
    FINE,
    OPEN,
    PROVED,
    findings,
    verdict,
)
from tests.linter.rules.test_invalid_subscriptions import errors
from tests.linter.rules.test_receivers import OWN, REFUSING, queue_arn


def planned(*resources):
    """Each is an address, its known values, and what each of the others refers to."""
    changes, configured = [], []
    for address, known, waiting in resources:
        change = {"after": known, "after_unknown": dict.fromkeys(waiting, True)}
        changes.append({"address": address, "type": address.split(".")[0], "change": change})
        expressions = {name: {"references": [each]} for name, each in waiting.items()}
        configured.append({"address": address, "expressions": expressions})
    configuration = {"root_module": {"resources": configured}}
    top = {"format_version": "1.2", "terraform_version": "1.9.0", "planned_values": {}}
    return {"plan.json": top | {"resource_changes": changes, "configuration": configuration}}


def subscribing(protocol, known=None, **waiting):
    known = {"topic_arn": f"arn:aws:sns:eu-west-1:{OWN}:t", "protocol": protocol, **(known or {})}
    return "aws_sns_topic_subscription.s", known, waiting


@pytest.mark.parametrize(("action", "expected"), [("sqs:*", FINE), ("sqs:Receive*", PROVED)])
def test_a_planned_policy_replaces_the_one_that_the_queue_has(tmp_path, action, expected):
    arn = json.loads(queue_arn("eu-west-1", OWN))
    url = f"https://sqs.eu-west-1.amazonaws.com/{OWN}/work"
    new, old = (
        json.dumps({"Statement": [ALLOW | {"Action": each}]})
        for each in (action, "sqs:Receive*" if expected == FINE else "sqs:*")
    )
    files = planned(
        ("aws_sqs_queue.q", {"name": "work", "arn": arn, "url": url, "policy": old}, {}),
        ("aws_sqs_queue_policy.p", {"queue_url": url, "policy": new}, {}),
        subscribing("sqs", {"endpoint": arn}),
    )
    assert verdict(tmp_path, files) == expected


def test_a_plan_does_not_show_what_is_built_around_an_arn(tmp_path):
    function, arn = (
        ("aws_lambda_function.f", {"function_name": "f"}, {}),
        "aws_lambda_function.f.arn",
    )
    allowed = {"function_name": "f", "qualifier": "live", "principal": "*", "action": "*"}
    permission = "aws_lambda_permission.p", allowed, {}
    assert verdict(tmp_path, planned(function, subscribing("lambda", endpoint=arn))) == OPEN
    files = planned(function, permission, subscribing("lambda", endpoint=arn))
    assert verdict(tmp_path, files) == FINE
    assert errors(tmp_path, planned(function, subscribing("https", endpoint=arn))) == []


NEW_QUEUE = "aws_sqs_queue.q", {"name": "work"}, {}
NEW_POLICY = "aws_sqs_queue_policy.p", {}, {"queue_url": "aws_sqs_queue.q.id", "policy": "x"}


@pytest.mark.parametrize("attribute", ["id", "url", "name", "arn"])
def test_a_plan_may_make_an_arn_of_any_attribute(tmp_path, attribute):
    subscription = subscribing(
        "sqs", endpoint=f"aws_sqs_queue.q.{attribute}", redrive_policy="aws_sqs_queue.q.url"
    )
    assert verdict(tmp_path, planned(NEW_QUEUE, subscription)) == OPEN
    files = planned(NEW_QUEUE, NEW_POLICY, subscription)
    assert (verdict(tmp_path, files), errors(tmp_path, files)) == (FINE, [])


@pytest.mark.parametrize(
    "resources",
    [
        [("aws_sqs_queue.q", {"name": "work.fifo", "fifo_queue": True}, {}), NEW_POLICY],
        [("aws_sqs_queue.q", {"kms_master_key_id": "alias/aws/sqs"}, {}), NEW_POLICY],
        [("aws_sqs_queue.q", {"name": "work", "policy": json.loads(REFUSING)}, {})],
    ],
)
def test_a_plans_references_warn_and_prove_nothing(tmp_path, resources):
    files = planned(*resources, subscribing("sqs", endpoint="aws_sqs_queue.q.arn"))
    assert (verdict(tmp_path, files), errors(tmp_path, files)) == (OPEN, [])


def test_nor_do_they_prove_a_delivery(tmp_path):
    queue = "aws_sqs_queue.q", {"policy": json.dumps({"Statement": [ALLOW]})}, {}
    files = planned(queue, subscribing("sqs", endpoint="aws_sqs_queue.q.arn"))
    assert verdict(tmp_path, files) == FINE
    assert [(s.is_admitted, s.may_use_key) for s in snsfilter.load(tmp_path)] == [(False, False)]


def test_a_plans_new_topic_and_key_are_no_proof(tmp_path):
    topic = "aws_sns_topic.t", {"name": "t.fifo", "fifo_topic": True}, {}
    mail = {"protocol": "email", "endpoint": "a@example.org"}
    files = planned(topic, ("aws_sns_topic_subscription.s", mail, {"topic_arn": f"{topic[0]}.id"}))
    assert (verdict(tmp_path, files), errors(tmp_path, files)) == (OPEN, [])
    arn = json.loads(queue_arn("eu-west-1", OWN))
    known = {"name": "work", "arn": arn, "policy": json.dumps({"Statement": [ALLOW]})}
    files = planned(
        ("aws_kms_key.k", {"policy": json.loads(REFUSING)}, {}),
        ("aws_sqs_queue.q", known, {"kms_master_key_id": "aws_kms_key.k.arn"}),
        subscribing("sqs", {"endpoint": arn}),
    )
    assert verdict(tmp_path, files) == OPEN


@pytest.mark.parametrize("reference", ["aws_sqs_queue.q.arn", "random_id.suffix.hex"])
def test_one_reference_in_a_plan_may_give_two_endpoints(tmp_path, reference):
    first = subscribing("sqs", endpoint=reference)
    second = f"{first[0]}2", first[1] | {"raw_message_delivery": True}, first[2]
    assert errors(tmp_path, planned(NEW_QUEUE, first, second)) == []


def test_a_plans_dead_letter_queue(tmp_path):
    subscription = subscribing("https", redrive_policy="aws_sqs_queue.dead.arn")
    (found,) = findings(tmp_path, planned(("aws_sqs_queue.dead", {}, {}), subscription))
    assert "queue_url = aws_sqs_queue.dead.id" in found.help
