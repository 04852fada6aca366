import json
from urllib.parse import urlencode


def ask(client, action, **fields):
    query = urlencode({"Action": action, **fields})
    status, headers, text = client.request(
        "GET", f"/?{query}", None, {"Accept": "application/json"}
    )
    assert headers["Content-Type"] == "application/json"
    reply = json.loads(text)
    return reply[f"{action}Response"][f"{action}Result"] if status == 200 else reply["Error"]


def test_sqs_lists_are_lists_even_of_one(client):
    url = client.queue("work")
    client.send(url, 'a\r<&"é')
    assert ask(client, "ListQueues") == {"queueUrls": [url]}
    assert ask(client, "GetQueueUrl", QueueName="work") == {"QueueUrl": url}
    [message] = ask(client, "ReceiveMessage", QueueUrl=url)["messages"]
    assert message["Body"] == 'a\r<&"é'
    assert ask(client, "ReceiveMessage", QueueUrl=url) == {}


def test_sns_has_lists_and_maps(client, topic):
    assert ask(client, "ListTopics") == {"Topics": [{"TopicArn": topic.arn}]}
    assert ask(client, "ListSubscriptions") == {"Subscriptions": []}
    assert ask(client, "GetTopicAttributes", TopicArn=topic.arn)["Attributes"] == topic.attributes()


def test_errors(client, topic):
    assert ask(client, "Fly")["Code"] == "InvalidAction"
    assert ask(client, "Publish", TopicArn=topic.arn)["Message"].endswith("Empty message")
