"""A load for any local SNS endpoint, and the server's CPU time for each message.

One topic has 200 filtered SQS subscriptions, each with its queue. Messages have 1,024 bytes of JSON
and three attributes. A round publishes 200 of them for 20 of the tenants, and then drains their
queues ten at a time. Every body, MD5, message ID and attribute is checked.
"""

import json
import os
import re
import statistics
from hashlib import md5

SUBSCRIPTIONS, HOT, DEPTH = 200, 20, 10
MOST_ROUNDS, CPU_SECONDS = 45, 1.5


def tag(name, xml):
    return re.findall(f"<{name}>([^<]*)</{name}>", xml.decode())


def message(tenant, number):
    item = {"title": "A blue mug, large", "price": 12.5}
    order = {
        "tenant": tenant,
        "event": "created",
        "amount": 640,
        "orderId": f"o-{number:06}",
        "customer": {"tier": "gold", "name": "Zoë Example", "country": "TH"},
        "items": [{"sku": f"sku-{n:04}", "quantity": n, **item} for n in range(10)],
        "note": "",
    }
    compact = {"separators": (",", ":"), "ensure_ascii": False}
    order["note"] = "x" * (1024 - len(json.dumps(order, **compact).encode()))
    attributes = {
        "tenant": ("String", tenant),
        "event": ("String", "created"),
        "amount": ("Number", "640"),
    }
    return json.dumps(order, **compact), attributes


def form(body, attributes, prefix=""):
    fields = {prefix + "Message": body}
    for n, (name, (kind, value)) in enumerate(attributes.items(), 1):
        at = f"{prefix}MessageAttributes.entry.{n}."
        fields |= {at + "Name": name, at + "Value.DataType": kind, at + "Value.StringValue": value}
    return fields


class Load:
    """`fanout` subscriptions match each message. Only the first `reached` get any."""

    def __init__(self, client, server, *, raw, fanout=1, reached=None):
        self.client, self.server, self.raw = client, server, raw
        name, tenants = f"run-{os.urandom(3).hex()}", SUBSCRIPTIONS // fanout
        [self.topic] = tag("TopicArn", client.one(client.sns("CreateTopic", {"Name": name})))
        self.queues = [self._subscribe(f"{name}-{n}", n % tenants) for n in range(SUBSCRIPTIONS)]
        hot = sorted({k * (reached or tenants) // HOT for k in range(HOT)})
        self.sent = [(t, *message(f"t-{t}", k * 1000 + t)) for k in range(DEPTH) for t in hot]
        self.wanted = {
            queue: {body: attributes for t, body, attributes in self.sent if t == n % tenants}
            for n, queue in enumerate(self.queues)
            if n % tenants in hot
        }
        self.singles = [
            client.sns("Publish", {"TopicArn": self.topic, **form(body, attributes)})
            for _, body, attributes in self.sent
        ]
        self.batches = [self._batch(self.sent[n : n + 10]) for n in range(0, len(self.sent), 10)]

    def _sqs(self, action, **fields):
        return json.loads(self.client.one(self.client.sqs(action, **fields)))

    def _subscribe(self, name, tenant):
        statement = {
            "Effect": "Allow",
            "Principal": {"Service": "sns.amazonaws.com"},
            "Action": "sqs:SendMessage",
            "Resource": "*",
            "Condition": {"ArnEquals": {"aws:SourceArn": self.topic}},
        }
        access = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
        url = self._sqs("CreateQueue", QueueName=name, Attributes={"Policy": access})["QueueUrl"]
        known = self._sqs("GetQueueAttributes", QueueUrl=url, AttributeNames=["QueueArn"])
        policy = {"tenant": [f"t-{tenant}"], "event": ["created", "updated"]}
        settings = {"RawMessageDelivery": str(self.raw).lower(), "FilterPolicy": json.dumps(policy)}
        arn = known["Attributes"]["QueueArn"]
        fields = {"TopicArn": self.topic, "Protocol": "sqs", "Endpoint": arn}
        for k, (key, value) in enumerate(settings.items(), 1):
            fields |= {f"Attributes.entry.{k}.key": key, f"Attributes.entry.{k}.value": value}
        self.client.one(self.client.sns("Subscribe", fields))
        return url

    def _batch(self, messages):
        fields = {"TopicArn": self.topic}
        for k, (_, body, attributes) in enumerate(messages, 1):
            prefix = f"PublishBatchRequestEntries.member.{k}."
            fields |= {prefix + "Id": f"e{k}", **form(body, attributes, prefix)}
        return self.client.sns("PublishBatch", fields)

    def _opened(self, item, ids):
        """The body and attributes that were published."""
        assert md5(item["Body"].encode()).hexdigest() == item["MD5OfBody"]
        if self.raw:
            given = item["MessageAttributes"].items()
            return item["Body"], {k: (v["DataType"], v["StringValue"]) for k, v in given}
        envelope = json.loads(item["Body"])
        assert ids is None or envelope["MessageId"] in ids
        given = envelope["MessageAttributes"].items()
        return envelope["Message"], {k: (v["Type"], v["Value"]) for k, v in given}

    def drain(self, ids):
        client, everything = self.client, ["All"]
        asking = {"MessageAttributeNames": everything, "MessageSystemAttributeNames": everything}
        left = {queue: dict(bodies) for queue, bodies in self.wanted.items()}
        for _ in range(DEPTH + 2):
            asked, deletes = [queue for queue in left if left[queue]], []
            receives = [
                client.sqs("ReceiveMessage", QueueUrl=queue, MaxNumberOfMessages=10, **asking)
                for queue in asked
            ]
            for queue, reply in zip(asked, client.all(receives), strict=True):
                entries = []
                for k, item in enumerate(json.loads(reply).get("Messages") or []):
                    body, attributes = self._opened(item, ids)
                    assert left[queue].pop(body) == attributes
                    entries.append({"Id": f"d{k}", "ReceiptHandle": item["ReceiptHandle"]})
                if entries:
                    deletes.append(
                        client.sqs("DeleteMessageBatch", QueueUrl=queue, Entries=entries)
                    )
            assert not any(json.loads(reply).get("Failed") for reply in client.all(deletes))
        assert not any(left.values())

    def _micros(self, requests, has_backlog):
        """For each message: to publish it, and to publish, receive and delete it."""
        rounds, settled = [], self.server.settled
        while len(rounds) < 3 or (
            len(rounds) < MOST_ROUNDS and sum(map(sum, rounds)) < CPU_SECONDS
        ):
            before = settled()
            replies = self.client.all(requests)
            published = settled()
            ids = {id for reply in replies for id in tag("MessageId", reply)}
            self.drain(None if has_backlog else ids)
            rounds.append((published - before, settled() - published))
        kept = rounds[len(rounds) // 3 :]  # The first third warms up compilers and caches.
        publish, drain = (statistics.fmean(each) for each in zip(*kept, strict=True))
        return publish / len(self.sent) * 1e6, (publish + drain) / len(self.sent) * 1e6

    def measure(self, *, has_backlog=False):
        publish, end_to_end = self._micros(self.singles, has_backlog)
        batch_entry, _ = self._micros(self.batches, has_backlog)
        return {"publish": publish, "batch_entry": batch_entry, "end_to_end": end_to_end}

    def fill(self, count):
        """Leave messages waiting in the queues that `measure` uses."""
        for _ in range(count // len(self.sent)):
            self.client.all(self.batches)
