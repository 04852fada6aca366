import json

import pytest

from snsfilter.broker.topics import TopicOptions
from snsfilter.sns.signatures import SigningKey
from tests.server.subscriber import verifies
from tests.server.topics import Topic, follow, queue_arn
from tests.server.wire import Refused, tags

GOLD = {"tier": ["gold"]}
FUNCTION = "arn:aws:lambda:us-east-1:123456789012:function:resize"


def last_failure(endpoint):
    [failure] = endpoint._broker.topics.recent[-1].failures().values()
    return failure


def test_filters_decide_and_metrics_count(topic, endpoint):
    topic.subscribe_queue("all")
    arn = topic.subscribe_queue("gold", FilterPolicy=GOLD)
    topic.subscribe_queue("body", FilterPolicy=GOLD, FilterPolicyScope="MessageBody")
    topic.publish("a", {"tier": "gold"})
    topic.publish('{"tier": "gold"}')
    topic.set(arn, "FilterPolicy", {"tier": ["basic"]})
    topic.publish("{}", {"tier": "gold"})
    assert [len(topic.drain(name)) for name in ("all", "gold", "body")] == [3, 1, 1]
    metrics = endpoint._broker.topics.registry.by_arn[topic.arn].metrics()
    assert {name.rpartition("Of")[2]: n for name, n in metrics.items() if n} == {
        "MessagesPublished": 3,
        "PublishSize": 47,
        "NotificationsDelivered": 5,
        "NotificationsFilteredOut": 2,
        "NotificationsFilteredOut-MessageAttributes": 1,
        "NotificationsFilteredOut-MessageBody": 1,
        "NotificationsFilteredOut-NoMessageAttributes": 1,
        "NotificationsFilteredOut-InvalidMessageBody": 1,
    }


def test_an_invalid_batch_entry_fails_alone(topic):
    topic.subscribe_queue("q")
    reply = topic.publish_batch("a", "", "<c>")
    assert (tags("Id", reply), tags("Code", reply)) == (["e1", "e3", "e2"], ["InvalidParameter"])
    assert topic.drain("q") == ["a", "<c>"]


@pytest.mark.parametrize("version", ["1", "2"])
def test_one_signature_serves_the_whole_fan_out(client, monkeypatch, version):
    signed, sign = [], SigningKey.sign
    monkeypatch.setattr(SigningKey, "sign", lambda *given: signed.append(1) or sign(*given))
    topic = Topic(client, SignatureVersion=version)
    arns = [topic.subscribe_queue(name, raw=False) for name in "abc"]
    topic.publish('é "x"\n', {"n": 1}, Subject="s")
    assert not signed
    texts = [topic.drain(name)[0] for name in "abc"]
    assert len(signed) == 1
    assert texts[0].startswith('{\n  "Type" : "Notification",\n  "MessageId" : "')
    assert texts[0].endswith('" : {\n    "n" : {"Type":"Number","Value":"1"}\n  }\n}')
    for envelope, arn in zip(map(json.loads, texts), arns, strict=True):
        assert envelope["SignatureVersion"] == version
        assert envelope["UnsubscribeURL"].endswith(arn)
        assert verifies(envelope, follow(client, envelope["SigningCertURL"])[2].encode())


def test_unsigned_envelopes_keep_their_fields_and_links_can_be_moved(start, connect):
    options = TopicOptions(unsigned=True, public_url="https://sns.test")
    topic = Topic(connect(start(topics=options).url))
    topic.subscribe_queue("q", raw=False)
    topic.publish()
    envelope = json.loads(topic.drain("q")[0])
    assert envelope["Signature"] == "dW5zaWduZWQ="
    assert envelope["SigningCertURL"].startswith("https://sns.test/SimpleNotificationService-")


def test_a_queue_with_no_policy_gets_nothing_until_it_has_the_one_advised(topic, client, endpoint):
    url = client.queue("q")
    topic.subscribe("sqs", queue_arn("q"), RawMessageDelivery=True, RedrivePolicy=topic.redrive())
    topic.publish("lost")
    failure = last_failure(endpoint)
    assert "it has no policy" in failure.cause
    policy = failure.remedy[failure.remedy.index("{") : failure.remedy.rindex("}") + 1]
    client.sqs("SetQueueAttributes", QueueUrl=url, Attributes={"Policy": policy})
    topic.publish("kept")
    client.sqs("SetQueueAttributes", QueueUrl=url, Attributes={"KmsMasterKeyId": "alias/aws/sqs"})
    topic.publish("encrypted")
    assert "alias/aws/sqs" in last_failure(endpoint).cause
    assert (topic.drain("q"), topic.drain("dead")) == (["kept"], ["lost", "encrypted"])


def test_a_dead_letter_queue_needs_a_policy_too(topic, client, endpoint):
    client.queue("dead")
    topic.subscribe(
        "sqs", queue_arn("gone"), RedrivePolicy={"deadLetterTargetArn": queue_arn("dead")}
    )
    topic.publish()
    assert last_failure(endpoint).dead_letter.startswith("not moved")
    assert topic.drain("dead") == []


def test_access_checks_can_be_turned_off(start, connect):
    topic = Topic(connect(start(topics=TopicOptions(access_checks=False)).url))
    topic.client.queue("q", KmsMasterKeyId="alias/aws/sqs")
    topic.subscribe("sqs", queue_arn("q"), RawMessageDelivery=True)
    topic.publish()
    assert topic.drain("q") == ["hello"]


def test_another_account_needs_the_topics_permission(topic, endpoint, connect):
    other = Topic(connect(endpoint.url, region="us-east-1", key="222222222222"), create=False)
    assert tags("Account", other.call("GetCallerIdentity", Version="2011-06-15")) == ["2" * 12]
    with pytest.raises(Refused, match="AuthorizationError"):
        other.publish()
    grant = {"AWSAccountId.member.1": "222222222222", "ActionName.member.1": "Publish"}
    topic.call("AddPermission", Label="partner", **grant)
    other.publish()
    topic.call("RemovePermission", Label="partner")
    with pytest.raises(Refused, match="AuthorizationError"):
        other.publish()


def test_other_protocols_land_on_stand_in_queues(topic, client):
    role = {"SubscriptionRoleArn": "arn:aws:iam::123456789012:role/r"}
    topic.subscribe("lambda", FUNCTION)
    topic.subscribe("sms", "+14155550100")
    topic.subscribe("firehose", "arn:aws:firehose:us-east-1:123456789012:deliverystream/s", **role)
    topic.subscribe("email", "ann@shop.example")
    topic.publish("too early")
    [confirmation] = topic.drain("orders-email-ann-shop-example")
    follow(client, json.loads(confirmation)["SubscribeURL"])
    topic.publish(
        json.dumps({"default": "long", "sms": "short"}), {"n": 1}, MessageStructure="json"
    )
    assert topic.drain("orders-email-ann-shop-example") == ["long"]
    assert topic.drain("orders-sms-14155550100")[1] == "short"
    record = topic.drain("orders-firehose-s")[1]
    assert "\n" not in record
    assert "Signature" not in json.loads(record)
    sent = json.loads(topic.drain("orders-lambda-resize")[1])["Records"][0]["Sns"]
    assert (sent["Message"], sent["MessageAttributes"]["n"]["Type"]) == ("long", "String")


def test_pages_skip_and_repeat_nothing(topic):
    arns = [topic.subscribe("sqs", queue_arn(f"q{n}")) for n in range(105)]
    first = topic.call("ListSubscriptionsByTopic")
    topic.call("Unsubscribe", SubscriptionArn=arns[0])
    second = topic.call("ListSubscriptionsByTopic", NextToken=tags("NextToken", first)[0])
    assert tags("SubscriptionArn", first + second) == arns
    assert not tags("NextToken", second)


def test_quotas(start, connect):
    client = connect(start(topics=TopicOptions(policy_quota=1)).url)
    topic = Topic(client)
    first = topic.subscribe_queue("a", FilterPolicy=GOLD)
    with pytest.raises(Refused, match="FilterPolicyLimitExceeded"):
        topic.subscribe_queue("b", FilterPolicy=GOLD)
    topic.set(first, "FilterPolicy", {})
    topic.subscribe_queue("b", FilterPolicy=GOLD)
    topic.subscribe("sms", "+14155550100")
    with pytest.raises(Refused, match="at most 100 subscriptions, all of sqs"):
        topic.call(
            "SetTopicAttributes", AttributeName="MaximumMessageSize", AttributeValue="300000"
        )
    fifo = Topic(client, "orders.fifo")
    for n in range(100):
        fifo.subscribe("sqs", queue_arn(f"q{n}"))
    with pytest.raises(Refused, match="SubscriptionLimitExceeded"):
        fifo.subscribe("sqs", queue_arn("one-more"))


def test_publish_is_throttled_at_the_memory_limit_and_nothing_is_dropped(start, connect):
    topic = Topic(connect(start(memory_limit=10_000).url))
    topic.subscribe_queue("q")
    topic.publish("a" * 10_000)
    with pytest.raises(Refused, match="Throttled"):
        topic.publish()
    assert len(topic.drain("q")) == 1
    topic.publish()


@pytest.mark.parametrize(
    "fields",
    [
        {"MessageAttributes": "x"},
        {"MessageAttributes.entry.1": "x"},
        {"MessageAttributes.entry.1.Name.a": "x"},
        {"MessageAttributes.entry.1.Name": "a", "MessageAttributes.entry.1.Value": "x"},
        {
            "MessageAttributes.entry.1.Name": "a",
            "MessageAttributes.entry.1.Value.DataType": "Binary",
            "MessageAttributes.entry.1.Value.BinaryValue": "!",
        },
        {"Subject.a": "x"},
        {"MessageGroupId": "a b"},
    ],
)
def test_a_malformed_publish_is_the_senders_fault(topic, fields):
    with pytest.raises(Refused) as raised:
        topic.publish(**fields)
    assert raised.value.status == 400


def test_subscriptions_with_like_names_do_not_share_a_stand_in(client):
    topic = Topic(client, "t" * 80)
    for name in ("resize", "index"):
        topic.subscribe("lambda", FUNCTION.replace("resize", name))
    topic.publish()
    assert [len(client.drain(url)) for url in client.sqs("ListQueues")["QueueUrls"]] == [1, 1]


def test_a_queues_size_limit_counts_only_the_text_for_queues(topic):
    arn = topic.admitting_queue("q", MaximumMessageSize="1024")
    topic.subscribe("sqs", arn, RawMessageDelivery=True)
    for texts in ({"default": "x" * 2000, "sqs": "short"}, {"default": "x" * 2000}):
        topic.publish(json.dumps(texts), MessageStructure="json")
    assert topic.drain("q") == ["short"]


def test_the_memory_limit_counts_what_a_text_really_takes(topic, endpoint):
    topic.subscribe_queue("q")
    topic.publish("x" * 10_000 + "😀")
    topic.client.send(topic.url("q"), "x" * 10_000 + "😀")
    assert endpoint._broker.memory.used > 80_000
    topic.drain("q")
    assert endpoint._broker.memory.used == 0
