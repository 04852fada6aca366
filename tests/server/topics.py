"""A topic on the endpoint, driven over the wire."""

import json
import time
from urllib.parse import urlsplit

from tests.server.wire import tags

ACCOUNT = "123456789012"
SNS = {"Version": "2010-03-31"}


def queue_arn(name):
    return f"arn:aws:sqs:us-east-1:{ACCOUNT}:{name}"


def entries(attributes):
    fields = {}
    for n, (key, value) in enumerate(attributes.items(), 1):
        text = value if isinstance(value, str) else json.dumps(value)
        fields |= {f"Attributes.entry.{n}.key": key, f"Attributes.entry.{n}.value": text}
    return fields


def message(body, attributes=(), prefix="", **others):
    fields = {"Message": body, **others}
    for n, (name, value) in enumerate(dict(attributes).items(), 1):
        at = f"MessageAttributes.entry.{n}."
        data_type = "String" if isinstance(value, str) else "Number"
        fields[at + "Name"] = name
        fields |= {at + "Value.DataType": data_type, at + "Value.StringValue": value}
    return {prefix + name: value for name, value in fields.items()}


def eventually(read):
    """What `read` gives, once that is anything."""
    for _ in range(2000):
        if value := read():
            return value
        time.sleep(0.01)
    raise AssertionError("it never happened")


def follow(client, url):
    parts = urlsplit(url)
    return client.request("GET", f"{parts.path}?{parts.query}")


class Topic:
    def __init__(self, client, name="orders", create=True, **attributes):
        self.client, self.arn = client, f"arn:aws:sns:us-east-1:{ACCOUNT}:{name}"
        if name.endswith(".fifo"):
            attributes = {"FifoTopic": "true", "ContentBasedDeduplication": "true"} | attributes
        if create:
            client.query("CreateTopic", {**SNS, "Name": name, **entries(attributes)})

    def call(self, action, **fields):
        return self.client.query(action, {**SNS, "TopicArn": self.arn, **fields})

    def admitting_queue(self, name, **attributes):
        statement = {
            "Effect": "Allow",
            "Principal": {"Service": "sns.amazonaws.com"},
            "Action": "sqs:SendMessage",
            "Resource": queue_arn(name),
            "Condition": {"ArnEquals": {"aws:SourceArn": self.arn}},
        }
        self.client.queue(name, Policy=json.dumps({"Statement": [statement]}), **attributes)
        return queue_arn(name)

    def redrive(self, name="dead"):
        return {"deadLetterTargetArn": self.admitting_queue(name)}

    def subscribe(self, protocol, endpoint, **attributes):
        fields = {"Protocol": protocol, "Endpoint": endpoint, "ReturnSubscriptionArn": "true"}
        return tags("SubscriptionArn", self.call("Subscribe", **fields, **entries(attributes)))[0]

    def subscribe_queue(self, name, raw=True, **attributes):
        arn = self.admitting_queue(name)
        return self.subscribe("sqs", arn, RawMessageDelivery=raw, **attributes)

    def subscribe_url(self, receiver, **attributes):
        """And confirm."""
        status, receiver.status = receiver.status, 200
        arn = self.subscribe("http", receiver.url, **attributes)
        assert follow(self.client, receiver.next().json["SubscribeURL"])[0] == 200
        receiver.status = status
        return arn

    def set(self, arn, name, value):
        fields = {"AttributeName": name, "AttributeValue": json.dumps(value)}
        self.client.query("SetSubscriptionAttributes", {"SubscriptionArn": arn, **fields})

    def attributes(self, arn=None):
        xml = self.call("GetSubscriptionAttributes", SubscriptionArn=arn) if arn else None
        xml = xml or self.call("GetTopicAttributes")
        return dict(zip(tags("key", xml), tags("value", xml), strict=True))

    def publish(self, body="hello", attributes=(), **others):
        if self.arn.endswith(".fifo"):
            others.setdefault("MessageGroupId", "g")
        return tags("MessageId", self.call("Publish", **message(body, attributes, **others)))[0]

    def publish_batch(self, *bodies):
        fields = {}
        for n, body in enumerate(bodies, 1):
            fields |= message(body, prefix=f"PublishBatchRequestEntries.member.{n}.", Id=f"e{n}")
        return self.call("PublishBatch", **fields)

    def url(self, queue):
        return f"{self.client.url}/{ACCOUNT}/{queue}"

    def drain(self, queue):
        return self.client.drain(self.url(queue))
