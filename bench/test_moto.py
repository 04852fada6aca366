"""Publishing through boto3 to a topic with 200 policies, with and without the patch.

Delivery is raw, since signing an envelope would be most of the time on both sides. Plain moto looks
at only the first 100 subscriptions, so it does half the matching, and fewer deliveries where it
loses messages. It crashes on the `$or` policies of `body-200`, hence `body-200-basic`.
"""

import json
from contextlib import nullcontext
from functools import partial
from statistics import median
from timeit import timeit

import pytest

import snsfilter
import snsfilter.moto
from bench import workloads

moto = pytest.importorskip("moto")

MESSAGES = 100


def one_tenant_each():
    """Policies that moto gets right, and messages for those that it looks at: equal deliveries."""
    subscriptions = [
        {"FilterPolicyScope": "MessageBody", "FilterPolicy": {"tenantId": [f"tenant-{number}"]}}
        for number in range(200)
    ]
    messages = [
        {"Message": json.dumps(json.loads(message["Message"]) | {"tenantId": f"tenant-{number}"})}
        for number, message in enumerate(workloads.messages("body-200", MESSAGES))
    ]
    return subscriptions, messages


def workload(name):
    if name == "one-tenant-each":
        return one_tenant_each()
    return workloads.subscriptions(name), list(workloads.messages(name, MESSAGES))


def publish_each(sns, topic, messages):
    """The seconds that each Publish takes."""
    return [timeit(partial(sns.publish, TopicArn=topic, **each), number=1) for each in messages]


@pytest.mark.parametrize("patched", [False, True], ids=["moto", "patched"])
@pytest.mark.parametrize("name", ["one-tenant-each", "attrs-200", "body-200-basic"])
def test_publish_to_200_policies(benchmark, record, name, patched):
    import boto3

    subscriptions, messages = workload(name)
    policies = [
        snsfilter.Policy.parse(s["FilterPolicy"], s["FilterPolicyScope"]) for s in subscriptions
    ]
    expected = {
        (index, message["Message"])
        for message in messages
        for index, policy in enumerate(policies)
        if snsfilter.reference.matches(policy, message["Message"], message.get("MessageAttributes"))
    }
    with moto.mock_aws():
        from moto.sqs import sqs_backends

        sns = boto3.client("sns", region_name="us-east-1")
        topic = sns.create_topic(Name="orders")["TopicArn"]
        sqs = sqs_backends["123456789012"]["us-east-1"]
        queues = [sqs.create_queue(f"queue-{index}") for index in range(len(policies))]
        # Plain moto would refuse some of these policies, so both sides subscribe under the patch.
        with snsfilter.moto.patch():
            for queue, policy in zip(queues, policies, strict=True):
                attributes = {
                    "FilterPolicy": policy.text,
                    "FilterPolicyScope": policy.scope,
                    "RawMessageDelivery": "true",
                }
                sns.subscribe(
                    TopicArn=topic, Protocol="sqs", Endpoint=queue.queue_arn, Attributes=attributes
                )

        with snsfilter.moto.patch() if patched else nullcontext():
            seconds = benchmark.pedantic(publish_each, (sns, topic, messages), rounds=1)
        delivered = {(i, m.body) for i, queue in enumerate(queues) for m in queue.messages}

    record(
        "Publishing to 200 policies through boto3",
        f"{name}, {'patched' if patched else 'moto alone'}",
        median_ms=median(seconds) * 1000,
        deliveries_due=len(expected),
        lost=len(expected - delivered),
        unwanted=len(delivered - expected),
    )
    if patched or name == "one-tenant-each":
        assert delivered == expected
