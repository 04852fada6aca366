"""Every way to ask who receives a message gives one answer."""

import json
import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

import snsfilter
from snsfilter import reference
from snsfilter.server import running
from tests.server.wire import Client, Refused

SEEDS = range(12)
ACCOUNT = "us-east-1:123456789012"
POLICIES = [
    (None, None),
    ({"kind": ["paid"]}, "MessageAttributes"),
    ({"amount": [{"numeric": [">", 100]}]}, "MessageAttributes"),
    ({"tier": ["gold"]}, "MessageBody"),
    ({"tier": [{"anything-but": "gold"}]}, "MessageBody"),
]
ENDPOINTS = {
    "sqs": f"arn:aws:sqs:{ACCOUNT}:NAME",
    "SQS": f"arn:aws:sqs:{ACCOUNT}:NAME",
    "lambda": f"arn:aws:lambda:{ACCOUNT}:function:NAME",
    "https": "https://example.invalid/NAME",
    None: None,
}


@dataclass
class Case:
    """`expected` has the receivers of each request, or None where Publish refuses it."""

    subscriptions: list
    max_size: int
    requests: list
    expected: list
    source: Path
    messages: Path

    @property
    def counts(self):
        return Counter(name for names in self.expected for name in names or ())


def random_subscription(rng, name, may_be_pending):
    policy, scope = rng.choice(POLICIES)
    protocol = rng.choice(list(ENDPOINTS))
    fields = {
        "Name": name,
        "Protocol": protocol,
        "Endpoint": protocol and ENDPOINTS[protocol].replace("NAME", name),
        "FilterPolicy": policy,
        "FilterPolicyScope": scope,
        "RawMessageDelivery": protocol != "lambda" and rng.random() < 0.6,
        "PendingConfirmation": "true" if may_be_pending and rng.random() < 0.2 else None,
    }
    return {key: value for key, value in fields.items() if value}


def random_request(rng, max_size):
    def body():
        return rng.choice(['{"tier": "gold"}', '{"tier": "é"}', "plain text"])

    values = {"kind": rng.choice(["paid", "sent"]), "amount": rng.choice([5, 640])}
    values = {**values, **{f"a{n}": "x" for n in range(rng.choice([0, 8, 9, 9]))}}
    request = {"Message": body(), "MessageAttributes": snsfilter.attributes(values)}
    match rng.randrange(10):
        case 0 | 1:
            texts = {protocol: body() for protocol in ("default", "sqs", "https")}
            request |= {"Message": json.dumps(texts), "MessageStructure": "json"}
        case 2 | 3:
            request["Message"] += " " * (max_size - size_of(request) + rng.randrange(2))
        case 4:
            request |= rng.choice([{"MessageStructure": "JSON"}, {"MessageDeduplicationId": "d"}])
    return request


def size_of(request):
    attributes = request["MessageAttributes"].items()
    texts = (name + each["DataType"] + each["StringValue"] for name, each in attributes)
    return len((request["Message"] + "".join(texts)).encode())


def receivers(subscriptions, max_size, request):
    """SNS's rules, written out again over the reference."""
    structure, attributes = request.get("MessageStructure"), request["MessageAttributes"]
    if size_of(request) > max_size or structure == "JSON" or "MessageDeduplicationId" in request:
        return None
    texts = json.loads(request["Message"]) if structure else {"default": request["Message"]}
    names = []
    for each in subscriptions:
        protocol = each.get("Protocol", "").lower()
        policy = snsfilter.compile(
            each.get("FilterPolicy", {}), each.get("FilterPolicyScope", "MessageAttributes")
        )
        is_lost = "PendingConfirmation" in each or (
            protocol == "sqs" and "RawMessageDelivery" in each and len(attributes) > 10
        )
        text = texts.get(protocol, texts["default"])
        if not is_lost and reference.matches(policy, text, attributes):
            names.append(each["Name"])
    return names


def as_template(subscriptions, max_size):
    topic = {"TopicName": "topic", "MaximumMessageSize": max_size}
    resources = {"Topic": {"Type": "AWS::SNS::Topic", "Properties": topic}}
    for each in subscriptions:
        properties = {"TopicArn": {"Ref": "Topic"}, **each}
        name = properties.pop("Name")
        resources[name] = {"Type": "AWS::SNS::Subscription", "Properties": properties}
    return {"Resources": resources}


def random_case(seed, folder):
    """Only a template gives a size limit, and only a listing an unconfirmed subscription."""
    rng, is_template = random.Random(seed), seed % 3
    max_size = rng.choice([1024, 4096]) if is_template else 256 * 1024
    subscriptions = [random_subscription(rng, f"s{n}", not is_template) for n in range(7)]
    requests = [random_request(rng, max_size) for _ in range(rng.choice([2, 16]))]
    source, messages = folder / "source.json", folder / "messages.jsonl"
    document = as_template(subscriptions, max_size) if is_template else subscriptions
    source.write_text(json.dumps(document))
    messages.write_text("".join(json.dumps(each) + "\n" for each in requests))
    expected = [receivers(subscriptions, max_size, each) for each in requests]
    return Case(subscriptions, max_size, requests, expected, source, messages)


@pytest.fixture(params=SEEDS)
def case(request, tmp_path):
    return random_case(request.param, tmp_path)


@pytest.fixture
def answer(run):
    return lambda *arguments: json.loads(run(*arguments, "--format", "json").stdout)


def test_the_cases_meet_each_rule(tmp_path, answer):
    seen = Counter()
    for seed in SEEDS:
        case = random_case(seed, tmp_path)
        for message in answer("explain", case.source, case.messages)["messages"]:
            seen[(message["refusal"] or "").partition(" Reason")[0]] += 1
            seen.update(c["kind"] for each in message["subscriptions"] for c in each["causes"])
    refusals = ("Message too long", "MessageStructure", "MessageDeduplicationId")
    wanted = {"raw-delivery", "unconfirmed", *(f"Invalid parameter: {x}" for x in refusals)}
    assert min(seen[each] for each in wanted) >= 2


def test_route(case, answer):
    # Twice over, on two threads, so that their counts are merged.
    (copy := case.messages.with_name("copy.jsonl")).write_text(case.messages.read_text())
    result = answer("route", case.source, case.messages, copy, "--jobs", 2)
    assert result["refused"] == 2 * case.expected.count(None)
    for each in result["subscriptions"]:
        assert each["delivered"] == 2 * case.counts[each["name"]]
        others = each["dropped"] + sum(each["filtered_out"].values())
        assert each["delivered"] + others == result["messages"] - result["refused"]


def test_explain(case, answer):
    assert case.expected == [
        None if each["refusal"] else [s["name"] for s in each["subscriptions"] if s["delivered"]]
        for each in answer("explain", case.source, case.messages)["messages"]
    ]


def test_routing_tests(case, run, tmp_path):
    for request, names in zip(case.requests, case.expected, strict=True):
        if request.keys() == {"Message", "MessageAttributes"}:
            test = {"message": request["Message"], "attributes": request["MessageAttributes"]}
            suite = {"source": "source.json", "tests": [test | {"only_to": names or []}]}
            (path := tmp_path / "tests.json").write_text(json.dumps(suite))
            assert run("test", path).exit_code == (2 if names is None else 0)


def test_lint_samples(case, answer):
    findings = answer("lint", case.source, "--samples", case.messages)["findings"]
    starved = {n for f in findings if f["rule"] == "receives-nothing" for n in f["subscriptions"]}
    routed = answer("route", case.source, case.messages)["subscriptions"]
    assert not starved & case.counts.keys()
    assert starved >= {each["name"] for each in routed if each["dropped"] and not each["delivered"]}


def test_diff_samples(case, answer, tmp_path):
    """Against the same topic with no filters, what is lost is what the filters stop."""
    unfiltered = [{k: v for k, v in s.items() if "Filter" not in k} for s in case.subscriptions]
    is_template = "Resources" in case.source.read_text()
    (old := tmp_path / "old" / "source.json").parent.mkdir()
    old.write_text(
        json.dumps(as_template(unfiltered, case.max_size) if is_template else unfiltered)
    )
    before = Counter(
        n for r in case.requests for n in receivers(unfiltered, case.max_size, r) or ()
    )
    changes = answer("diff", old, case.source, "--samples", case.messages)["changes"]
    assert len(changes) == len(unfiltered)
    assert +Counter({c["subscription"]: c["samples_lost"] for c in changes}) == before - case.counts


def test_cost(case, answer):
    result = answer("cost", case.source, case.messages, "--covers", "month")
    accepted = len(case.expected) - case.expected.count(None)
    assert result["monthly_messages"] == accepted
    for each in result["subscriptions"]:
        assert each["match_rate"] * accepted == pytest.approx(case.counts[each["name"]])


def test_python(case):
    subscriptions = snsfilter.load(case.source)
    router = snsfilter.Router(subscriptions)
    for request, names in zip(case.requests, case.expected, strict=True):
        (message,) = snsfilter.messages(request)
        explained = snsfilter.explain(subscriptions, message)
        assert router.route(message) == (names or [])
        assert [name for name, each in explained.items() if each.delivered] == (names or [])
        if request.keys() == {"Message", "MessageAttributes"}:
            assert router.route(message.body, message.attributes) == (names or [])


def test_the_endpoint(case):
    with running(case.source, unsigned=True) as endpoint:
        client = Client(endpoint.url)
        queues = client.sqs("ListQueues").get("QueueUrls", [])
        for request, names in zip(case.requests, case.expected, strict=True):
            fields = {key: value for key, value in request.items() if isinstance(value, str)}
            for at, (name, attribute) in enumerate(request["MessageAttributes"].items(), 1):
                entry = f"MessageAttributes.entry.{at}"
                fields[f"{entry}.Name"] = name
                fields |= {f"{entry}.Value.{key}": text for key, text in attribute.items()}
            try:
                client.query("Publish", fields | {"TopicArn": endpoint.topic_arn("topic")})
            except Refused:
                assert names is None
            else:
                received = [url.rpartition("/")[2] for url in queues if client.receive(url)]
                assert sorted(received) == names
        client.connection.close()


def test_the_moto_patch(case):
    """It has no pending subscription and no unknown protocol, and here it delivers to queues."""
    moto, boto3 = pytest.importorskip("moto"), pytest.importorskip("boto3")
    queued = [
        each
        for each in case.subscriptions
        if each.get("Protocol", "").lower() == "sqs" and "PendingConfirmation" not in each
    ]
    with moto.mock_aws(), snsfilter.moto.patch():
        sns, sqs = boto3.client("sns"), boto3.client("sqs")
        limit = {"MaximumMessageSize": str(case.max_size)}
        topic = sns.create_topic(Name="topic", Attributes=limit)["TopicArn"]
        urls = {s["Name"]: sqs.create_queue(QueueName=s["Name"])["QueueUrl"] for s in queued}
        for each in queued:
            settings = {
                key: value if isinstance(value, str) else json.dumps(value)
                for key, value in each.items()
                if key.startswith(("Filter", "Raw"))
            }
            sns.subscribe(
                TopicArn=topic, Protocol="sqs", Endpoint=each["Endpoint"], Attributes=settings
            )
        for request, names in zip(case.requests, case.expected, strict=True):
            try:
                sns.publish(TopicArn=topic, **request)
            except sns.exceptions.ClientError:
                assert names is None
            else:
                got = [
                    n for n, u in urls.items() if sqs.receive_message(QueueUrl=u).get("Messages")
                ]
                assert got == [name for name in names if name in urls]
