"""A topic and its queues, driven through boto3 as users drive them."""

import json
from functools import cache

import pytest

moto = pytest.importorskip("moto")

import boto3  # noqa: E402
from botocore.config import Config  # noqa: E402
from botocore.exceptions import ClientError  # noqa: E402

ACCOUNT = "123456789012"
CIDR = {"ip": [{"cidr": "10.0.0.0/24"}]}
"""A policy that SNS accepts and moto refuses."""


@cache
def client(service, endpoint_url=None):
    once = Config(retries={"total_max_attempts": 1})
    return boto3.Session().client(service, endpoint_url=endpoint_url, config=once)


def strings(**values):
    return {name: {"DataType": "String", "StringValue": text} for name, text in values.items()}


def refusal(call, *arguments, **keywords):
    """The code and text of the error that the call must raise."""
    with pytest.raises(ClientError) as raised:
        call(*arguments, **keywords)
    error = raised.value.response["Error"]
    return error["Code"], error["Message"]


def drain(sqs, queue_url):
    """Receive and delete all that a queue holds."""
    received = []
    while messages := sqs.receive_message(
        QueueUrl=queue_url, MaxNumberOfMessages=10, MessageAttributeNames=["All"]
    ).get("Messages"):
        for message in messages:
            sqs.delete_message(QueueUrl=queue_url, ReceiptHandle=message["ReceiptHandle"])
        received += messages
    return received


class Topic:
    def __init__(self, name="orders", **attributes):
        self.sns, self.sqs = client("sns"), client("sqs")
        self.arn = self.sns.create_topic(Name=name, Attributes=attributes)["TopicArn"]
        self.urls = {}

    def subscribe(self, queue, policy=None, scope=None, *, raw=True, **attributes):
        """Subscribe a new queue, and return the subscription's ARN."""
        fifo = {"Attributes": {"FifoQueue": "true"}} if queue.endswith(".fifo") else {}
        self.urls[queue] = self.sqs.create_queue(QueueName=queue, **fifo)["QueueUrl"]
        attributes["RawMessageDelivery"] = json.dumps(raw)
        if policy is not None:
            attributes["FilterPolicy"] = policy if isinstance(policy, str) else json.dumps(policy)
        if scope is not None:
            attributes["FilterPolicyScope"] = scope
        return self.subscribe_endpoint("sqs", queue_arn(queue), **attributes)

    def subscribe_endpoint(self, protocol, endpoint, **attributes):
        return self.sns.subscribe(
            TopicArn=self.arn, Protocol=protocol, Endpoint=endpoint, Attributes=attributes
        )["SubscriptionArn"]

    def set(self, arn, name, value):
        text = value if isinstance(value, str) else json.dumps(value)
        self.sns.set_subscription_attributes(
            SubscriptionArn=arn, AttributeName=name, AttributeValue=text
        )

    def attributes(self, arn):
        return self.sns.get_subscription_attributes(SubscriptionArn=arn)["Attributes"]

    def subscriptions(self):
        pages = self.sns.get_paginator("list_subscriptions_by_topic").paginate(TopicArn=self.arn)
        return list(pages.search("Subscriptions[].SubscriptionArn"))

    def publish(self, body="hello", attributes=None, **others):
        return self.sns.publish(
            TopicArn=self.arn, Message=body, MessageAttributes=attributes or {}, **others
        )["MessageId"]

    def publish_batch(self, *entries):
        numbered = [{"Id": str(number)} | entry for number, entry in enumerate(entries)]
        return self.sns.publish_batch(TopicArn=self.arn, PublishBatchRequestEntries=numbered)

    def receive(self, queue):
        return drain(self.sqs, self.urls[queue])

    def bodies(self, queue):
        return [message["Body"] for message in self.receive(queue)]


def queue_arn(name):
    return f"arn:aws:sqs:us-east-1:{ACCOUNT}:{name}"
