import pickle

import pytest

from snsfilter import InputError, load
from snsfilter.sources import read
from snsfilter.sources.select import named
from tests.projects import service, template, write

ACCOUNT = "arn:aws:sns:eu-west-1:111122223333"
OWNER = """
    Resources:
      Orders: {Type: AWS::SNS::Topic, Properties: {TopicName: orders.fifo, FifoTopic: true}}
      Stored: {Type: AWS::SSM::Parameter, Properties: {Name: /shop/topic, Value: !Ref Orders}}
      Own: {Type: AWS::SNS::Subscription, Properties: {TopicArn: !Ref Orders}}
    Outputs:
      Arn: {Value: !GetAtt Orders.TopicArn, Export: {Name: shop-topic}}
"""
STORED = "Parameters: {T: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /shop/topic}}\n"


def on(topic, head=""):
    return template(f"TopicArn: {topic}", head)


def by_topic(found):
    topics = {}
    for each in found:
        topics.setdefault(each.topic, []).append(each.root)
    return topics


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.yaml", on("!ImportValue shop-topic")),
        (
            "t.yaml",
            on("{Fn::ImportValue: !Sub '${A}-topic'}", "Parameters: {A: {Default: shop}}\n"),
        ),
        ("t.yaml", on("'{{resolve:ssm:/shop/topic:3}}'")),
        ("t.yaml", on("!Ref T", STORED)),
        ("t.yaml", on("!Sub arn:aws:sns:${AWS::Region}:${AWS::AccountId}:orders.fifo")),
        ("t.yaml", on(f"{ACCOUNT}:orders.fifo")),
        ("serverless.yml", service("arn: ${ssm:/shop/topic}")),
        ("serverless.yml", service("arn: !ImportValue shop-topic")),
        ("serverless.yml", service("arn: arn:aws:sns:${aws:region}:${aws:accountId}:orders.fifo")),
    ],
)
def test_a_topic_is_followed_from_one_root_to_another(tmp_path, name, text):
    write(tmp_path, {"owner.yaml": OWNER, name: text})
    first, second = load(tmp_path)
    assert first.subscribed_to is second.subscribed_to
    assert (first.subscribed_to.fifo, first.subscribed_to.root) == (True, "owner.yaml")
    assert len(load(tmp_path, topic="orders.fifo")) == len(load(tmp_path, topic="Orders")) == 2


def test_a_service_reads_another_stacks_output(tmp_path):
    files = {
        "Core.template.json": {
            "Resources": {"T": {"Type": "AWS::SNS::Topic"}},
            "Outputs": {"Arn": {"Value": {"Ref": "T"}}},
        }
    }
    [found] = load(write(tmp_path, {**files, "serverless.yml": service("arn: ${cf:Core.Arn}")}))
    assert found.subscribed_to.root == "Core.template.json"


def test_readers_of_one_name_share_a_topic_without_its_writer(tmp_path):
    write(tmp_path, {"a.yaml": on("!Ref T", STORED), "b.yaml": on("'{{resolve:ssm:/shop/topic}}'")})
    assert by_topic(load(tmp_path)) == {"ssm:/shop/topic": ["a.yaml", "b.yaml"]}


def test_two_stages_topics_are_never_merged(tmp_path):
    files = {"owner.yaml": OWNER, "team.yaml": on("!ImportValue shop-topic")}
    write(
        tmp_path, {f"{stage}/{k}": text for stage in ("dev", "prod") for k, text in files.items()}
    )
    write(tmp_path, {".snsfilter.toml": "[topics]\norders = ['shop-topic', 'orders.fifo']"})
    assert by_topic(load(tmp_path)) == {
        f"{stage}/owner.yaml:orders": [f"{stage}/owner.yaml", f"{stage}/team.yaml"]
        for stage in ("dev", "prod")
    }
    with pytest.raises(
        InputError, match="several topics are called `orders`; choose with `topic=`"
    ):
        load(tmp_path, topic="orders")
    assert len(load(tmp_path, topic="orders", environment="prod")) == 2


def test_a_name_that_holds_its_stage_is_one_topic_for_every_reader(tmp_path):
    write(tmp_path, {f"{stage}/t.yaml": on("!ImportValue prod-topic") for stage in ("qa", "prod")})
    assert list(by_topic(load(tmp_path))) == ["prod-topic"]


def test_two_accounts_topics_of_one_name_stay_apart(tmp_path):
    other = ACCOUNT.replace("1111", "9999")
    files = {"a.yaml": on(f"{ACCOUNT}:orders"), "b.yaml": on(f"{other}:orders")}
    write(tmp_path, {**files, ".snsfilter.toml": "[topics]\nshop = ['orders']"})
    assert len(by_topic(load(tmp_path))) == 2
    with pytest.raises(InputError, match="several topics"):
        load(tmp_path, topic="orders")


@pytest.mark.parametrize(
    ("file", "table"), [(".snsfilter.toml", "topics"), ("pyproject.toml", "tool.snsfilter.topics")]
)
def test_config_lists_the_names_of_one_topic(tmp_path, file, table):
    files = {"a.yaml": on("!Ref T", STORED), "b.yaml": on(f"{ACCOUNT}:shop-3f9a.fifo")}
    files |= {"c.yaml": on("!Ref Topic"), "d.yaml": on("!Ref Topic")}
    names = ["ssm:/shop/topic", "shop-3f9a.fifo", "c.yaml:Topic"]
    found = load(write(tmp_path, {**files, file: f"[{table}]\norders = {names}"}))
    assert by_topic(found) == {"orders": ["a.yaml", "b.yaml", "c.yaml"], "Topic": ["d.yaml"]}
    assert found[0].subscribed_to.fifo
    assert len(load(tmp_path, topic="ssm:/shop/topic")) == 3


@pytest.mark.parametrize("text", ["topics = 3", "[topics]\norders = 'a'", "topic = []"])
def test_config_with_a_wrong_shape_is_refused(tmp_path, text):
    with pytest.raises(InputError, match=r"\.snsfilter\.toml: "):
        load(write(tmp_path, {".snsfilter.toml": text, "t.yaml": OWNER}))


def test_fifo_topic_without_a_name_answers_to_its_id_with_or_without_the_suffix(tmp_path):
    [found] = load(write(tmp_path, {"t.yaml": OWNER.replace("TopicName: orders.fifo, ", "")}))
    assert (found.topic, found.subscribed_to.real_name, found.subscribed_to.fifo) == (
        "Orders",
        None,
        True,
    )
    assert load(tmp_path, topic="Orders.fifo") == [found]


def test_subscription_answers_to_its_short_name_while_that_is_unique(tmp_path):
    write(tmp_path, {"a.yaml": on(f"{ACCOUNT}:a"), "b.yaml": on(f"{ACCOUNT}:b")})
    assert named(load(tmp_path, topic="b"), "Sub").name == "b.yaml:Sub"
    with pytest.raises(InputError, match="several subscriptions are called `Sub`"):
        named(load(tmp_path), "Sub")
    (tmp_path / "a.yaml").unlink()
    assert named(load(tmp_path), "b.yaml:Sub").name == "Sub"


WIRED = """
    Resources:
      Key: {Type: AWS::KMS::Key}
      Orders:
        Type: AWS::SNS::Topic
        Properties:
          FifoTopic: true
          ContentBasedDeduplication: true
          FifoThroughputScope: MessageGroup
          MaximumMessageSize: 1048576
          ArchivePolicy: {MessageRetentionPeriod: 7}
          KmsMasterKeyId: !Ref Key
          SignatureVersion: 2
      Access:
        Type: AWS::SNS::TopicPolicy
        Properties: {Topics: [!Ref Orders], PolicyDocument: {Statement: []}}
      Idle: {Type: AWS::SNS::Topic, Properties: {TopicName: idle}}
      Spare: {Type: AWS::SQS::Queue}
      Dead:
        Type: AWS::SQS::Queue
        Properties: {RedrivePolicy: {deadLetterTargetArn: !GetAtt Work.Arn}}
      Work:
        Type: AWS::SQS::Queue
        Properties:
          QueueName: work.fifo
          VisibilityTimeout: 90
          DelaySeconds: "5"
          KmsMasterKeyId: alias/aws/sqs
          RedrivePolicy: !Sub '{"deadLetterTargetArn": "${Dead.Arn}", "maxReceiveCount": 3}'
      Sub:
        Type: AWS::SNS::Subscription
        Properties:
          TopicArn: !Ref Orders
          Protocol: sqs
          Endpoint: !GetAtt Work.Arn
          RedrivePolicy: {deadLetterTargetArn: "arn:aws:sqs:eu-west-1:111122223333:far"}
          ReplayPolicy: {PointType: Timestamp}
      ByArn:
        Type: AWS::SNS::Subscription
        Properties:
          TopicArn: !Ref Orders
          Endpoint: arn:aws:sqs:eu-west-1:111122223333:work.fifo
"""


def test_stack_has_the_settings_of_every_topic_and_queue(tmp_path):
    stack = read([write(tmp_path, {"t.yaml": WIRED})]).default
    orders, idle = stack.topics
    assert (orders.content_based_deduplication, orders.throughput_scope) == (True, "MessageGroup")
    assert (orders.max_size, orders.signature_version, orders.key.name) == (2**20, "2", "Key")
    assert (orders.archive_policy, orders.access_policy) == (
        '{"MessageRetentionPeriod":7}',
        '{"Statement":[]}',
    )
    assert (idle.real_name, idle.fifo, idle.max_size) == ("idle", False, 256 * 1024)
    sub, by_arn = stack.deployed()
    work = sub.target
    assert (work.fifo, work.visibility_seconds, work.delay_seconds) == (True, 90, 5)
    assert (work.dead_letter_queue.name, work.max_receive_count) == ("Dead", 3)
    assert (work.key.real_name, by_arn.target) == ("alias/aws/sqs", work)
    assert sub.dead_letter_queue.root is None
    assert sorted(each.name for each in stack.queues) == ["Dead", "Spare", "far", "work.fifo"]
    assert stack.resource_of(work).entry("VisibilityTimeout").key_span.line == 26
    assert pickle.loads(pickle.dumps(sub)).target == work


@pytest.mark.parametrize(("limit", "routed"), [("1048576", True), ("262144", False)])
def test_topics_size_limit_reaches_the_commands(tmp_path, run, limit, routed):
    text = OWNER.replace("TopicName: orders.fifo, FifoTopic: true", f"MaximumMessageSize: {limit}")
    tests = {"source": "t.yaml", "tests": [{"message": "x" * 300_000, "to": ["Own"]}]}
    write(
        tmp_path, {"t.yaml": text, "m.jsonl": f'{{"Message": "{"x" * 300_000}"}}', "r.json": tests}
    )
    assert (run("test", tmp_path / "r.json").exit_code == 0) is routed
    assert (
        "refuse" not in run("route", tmp_path / "t.yaml", tmp_path / "m.jsonl").output
    ) is routed


def test_listing_has_the_topic_that_its_arns_imply(tmp_path):
    listing = [{"SubscriptionArn": f"{ACCOUNT}:orders:1", "Protocol": "sqs"}, {"Name": "audit"}]
    attributes = {
        "TopicArn": f"{ACCOUNT}:orders",
        "SubscriptionsConfirmed": "2",
        "MaximumMessageSize": "2048",
    }
    write(tmp_path, {"s.json": listing})
    assert [each.topic for each in load(tmp_path / "s.json")] == [f"{ACCOUNT}:orders"] * 2
    write(tmp_path, {"topic.json": {"Attributes": attributes}})
    assert {each.subscribed_to.max_size for each in load(tmp_path)} == {2048}


def test_pending_subscriptions_are_named_by_their_endpoints(tmp_path):
    entries = [
        {"SubscriptionArn": "PendingConfirmation", "Protocol": "https", "Endpoint": endpoint}
        for endpoint in ("https://a.example/", "https://u:secret@b.example/")
    ]
    found = load(write(tmp_path, {"l.json": {"Subscriptions": entries}}))
    assert [(each.name, each.confirmed, each.policy) for each in found] == [
        ("PendingConfirmation:https://a.example/", False, None),
        ("PendingConfirmation:https://u:****@b.example/", False, None),
    ]


def test_reader_that_fits_two_topics_is_mentioned(tmp_path):
    files = {"dev/o.yaml": OWNER, "prod/o.yaml": OWNER, "t.yaml": on("orders.fifo")}
    found = load(write(tmp_path, files), topic="prod/o.yaml:orders.fifo")
    assert (len(found), len(found.caveats)) == (1, 1)
    assert "`t.yaml:orders.fifo`, which may be this topic too" in found.caveats[0]
    assert load(tmp_path, topic=["prod/o.yaml:orders.fifo", "t.yaml:orders.fifo"]).caveats == ()
