"""A small client for the endpoint, which needs no SDK."""

import json
import re
from html import unescape
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit


class Refused(Exception):
    def __init__(self, status, code, text):
        super().__init__(f"{code}: {text}")
        self.status, self.code = status, code


def tags(name, xml):
    return [unescape(text) for text in re.findall(f"<{name}>([^<]*)</{name}>", xml)]


class Client:
    def __init__(self, url, region=None, key="testing"):
        self.url = url
        self.connection = HTTPConnection(urlsplit(url).netloc, timeout=20)
        scope = f"AWS4-HMAC-SHA256 Credential={key}/20270101/{region}/sqs/aws4_request"
        self._headers = {"Authorization": scope} if region else {}

    def request(self, method, path, body=None, headers=None):
        self.connection.request(method, path, body, self._headers | (headers or {}))
        reply = self.connection.getresponse()
        return reply.status, reply.headers, reply.read().decode()

    def sqs(self, action, **fields):
        target = {"X-Amz-Target": f"AmazonSQS.{action}"}
        status, headers, text = self.request("POST", "/", json.dumps(fields), target)
        if status != 200:
            code = headers["x-amzn-query-error"].partition(";")[0]
            raise Refused(status, code, json.loads(text)["message"])
        return json.loads(text)

    def query(self, action, fields=(), path="/"):
        form = urlencode({"Action": action, **dict(fields)})
        status, _, text = self.request("POST", path, form)
        if status != 200:
            raise Refused(status, *tags("Code", text), *tags("Message", text))
        return text

    def queue(self, name, **attributes):
        if name.endswith(".fifo"):
            attributes["FifoQueue"] = "true"
        return self.sqs("CreateQueue", QueueName=name, Attributes=attributes)["QueueUrl"]

    def attributes(self, queue):
        return self.sqs("GetQueueAttributes", QueueUrl=queue, AttributeNames=["All"])["Attributes"]

    def send(self, queue, body, **fields):
        return self.sqs("SendMessage", QueueUrl=queue, MessageBody=body, **fields)

    def receive(self, queue, **fields):
        fields = {"MaxNumberOfMessages": 10, **fields}
        return self.sqs("ReceiveMessage", QueueUrl=queue, **fields).get("Messages", [])

    def bodies(self, queue, **fields):
        return [message["Body"] for message in self.receive(queue, **fields)]

    def delete(self, queue, messages):
        entries = [
            {"Id": str(n), "ReceiptHandle": m["ReceiptHandle"]} for n, m in enumerate(messages)
        ]
        assert not self.sqs("DeleteMessageBatch", QueueUrl=queue, Entries=entries)["Failed"]

    def drain(self, queue):
        bodies = []
        while messages := self.receive(queue):
            bodies += [message["Body"] for message in messages]
            self.delete(queue, messages)
        return bodies
