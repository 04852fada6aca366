import json
import subprocess
import sys

import pytest

from tests.corpus import SHOP
from tests.orders import FORMATS, LOSSLESS, LOSSY, TOPIC, delivered, lines, request, write

SUBSCRIPTIONS = SHOP / "subscriptions.json"
ORDERS = {
    "email": 3,
    "analytics": 3,
    "fraud-check": 2,
    "partner-webhook": 1,
    "on-call": 1,
    "gold-customers": 2,
}
GOLD = {"FilterPolicyScope": "MessageBody", "FilterPolicy": {"customer": {"tier": ["gold"]}}}
TYPES = ("--attribute-type", "amount=Number", "--attribute-type", "tags=String.Array")


@pytest.fixture
def route(run, tmp_path):
    """Route a file, or else standard input, through the shop or the given subscriptions."""

    def invoke(messages, *options, subscriptions=None, output="json"):
        source = write(tmp_path / "source.json", subscriptions) if subscriptions else SUBSCRIPTIONS
        path, stdin = ("-", messages) if isinstance(messages, str) else (messages, None)
        return run("route", source, path, "--format", output, *options, stdin=stdin)

    return invoke


@pytest.mark.parametrize("name", LOSSLESS)
def test_each_format_routes_the_orders_alike_and_is_announced(route, name):
    result = route(FORMATS / name)
    assert delivered(result) == ORDERS
    assert result.stderr.startswith("read 3 ")


@pytest.mark.parametrize("name", LOSSY)
def test_a_lossy_format_serves_a_body_policy(route, name):
    assert delivered(route(FORMATS / name, subscriptions=[{"Name": "g", **GOLD}])) == {"g": 2}


@pytest.mark.parametrize(
    ("name", "remedy", "fraud"), [(LOSSY[0], ("--no-attributes",), 0), (LOSSY[1], TYPES, 2)]
)
def test_a_lost_fact_stops_the_run_until_its_remedy_is_given(route, name, remedy, fraud):
    result = route(FORMATS / name, "--skip-unreadable")
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"{name}:1: " in result.stderr
    assert " ".join(remedy) in result.stderr
    assert delivered(route(FORMATS / name, *remedy))["fraud-check"] == fraud


def test_array_text_that_no_policy_names_is_read_as_an_array_with_a_remark(route):
    fraud = [{"Name": "fraud", "FilterPolicy": {"amount": [{"numeric": [">=", 500]}]}}]
    arguments = (FORMATS / LOSSY[1], "--attribute-type", "amount=Number")
    result = route(*arguments, subscriptions=fraud)
    assert delivered(result) == {"fraud": 2}
    assert "took the array text of `tags`" in result.stderr
    assert "the type of `tags`" in route(*arguments).stderr  # One of the shop's policies names it.
    result = route(*arguments, "--attribute-type", "tags=String", subscriptions=fraud)
    assert delivered(result) == {"fraud": 0}
    assert "took" not in result.stderr


def test_a_test_event_with_a_made_up_topic_is_routed(route):
    event = {"Records": [{"Sns": {"TopicArn": "arn:aws:sns:EXAMPLE", "Message": "hello"}}]}
    assert delivered(route(lines(event)))["email"] == 1


def test_counts_the_reasons_and_lists_what_reached_nobody(route):
    subscriptions = [{"Name": "a", "FilterPolicy": {"n": [1]}}, {"Name": "b", **GOLD}]
    messages = lines(request(n=1), request("{}", n=2), request("{}"), request(n=1, s='"'))
    rows = route(messages, subscriptions=subscriptions, output="text").stdout.splitlines()
    assert [" ".join(row.split()) for row in rows[1:]] == [
        "a 1 25.0% 3 MessageAttributes 1, NoMessageAttributes 1, InvalidAttributes 1",
        "b 0 0.0% 4 MessageBody 2, InvalidMessageBody 2",
        "",
        "4 messages: 1 reached a subscription, 3 reached nobody",
        "Reached nobody:",
        "<stdin>:2",
        "<stdin>:3",
        "<stdin>:4",
    ]


def test_what_publish_refuses_is_reported_by_line_and_not_routed(route):
    messages = lines(request(), request(""), request("x" * 262_145), request(**{"a b": "c"}))
    result = route(messages)
    report = json.loads(result.stdout)
    assert (report["messages"], report["refused"], delivered(result)["email"]) == (4, 3, 1)
    assert [each["line"] for each in report["refused_lines"]] == [2, 3, 4]
    assert "<stdin>:3: Publish would refuse: Invalid parameter: Message too long" in result.stderr
    assert delivered(route(messages, "--max-message-size", "1MiB"))["email"] == 2
    assert route(messages, "--max-message-size", "1048577").exit_code == 2


def test_a_raw_queue_loses_a_message_with_eleven_attributes(route):
    messages = lines(*(request(**dict.fromkeys("abcdefghijk"[:n], "v")) for n in (10, 11)))
    counts = delivered(route(messages))
    assert (counts["email"], counts["analytics"]) == (1, 2)
    assert "more than 10 attributes" in route(messages, output="text").stdout


def test_a_structured_message_is_filtered_on_the_text_of_each_protocol(route):
    texts = {"default": '{"customer": {"tier": "gold"}}', "lambda": "plain"}
    subscriptions = [{"Name": name, "Protocol": name, **GOLD} for name in ("sqs", "lambda")]
    result = route(
        lines(request(texts) | {"MessageStructure": "json"}), subscriptions=subscriptions
    )
    assert delivered(result) == {"sqs": 1, "lambda": 0}
    assert [each["filtered_out"] for each in json.loads(result.stdout)["subscriptions"]] == [
        {},
        {"NumberOfNotificationsFilteredOut-InvalidMessageBody": 1},
    ]


def test_an_unreadable_line_stops_the_run_unless_it_is_to_be_skipped(route):
    messages = lines(request()) + "oops\n" + lines(request())
    result = route(messages)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "<stdin>:2: not JSON: `oops`" in result.stderr
    result = route(messages, "--skip-unreadable")
    assert delivered(result)["email"] == 2
    assert "<stdin>:2: skipped" in result.stderr


@pytest.mark.parametrize("content", [(FORMATS / "firehose-enveloped.gz").read_bytes()[:-9], b""])
def test_a_truncated_archive_is_never_skipped(route, tmp_path, content):
    (tmp_path / "cut.gz").write_bytes(content)
    result = route(tmp_path / "cut.gz", "--skip-unreadable")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "cut.gz: the gzip data is truncated" in result.stderr


def template(topic):
    properties = {"TopicArn": topic, "Protocol": "email", "Endpoint": "a@example.com"}
    subscription = {"Type": "AWS::SNS::Subscription", "Properties": properties}
    return {"Resources": {"Orders": {"Type": "AWS::SNS::Topic"}, "a": subscription}}


def of_topics(*topics):
    return lines(*(request() | {"TopicArn": topic} for topic in topics))


@pytest.mark.parametrize("topic", [TOPIC, "order-events", "stack:order-events"])
def test_other_topics_are_left_out_and_counted(route, topic):
    messages = of_topics(TOPIC + "-2", TOPIC, TOPIC + "-3", TOPIC)
    result = route(messages, subscriptions=[{"Name": "a", "TopicArn": topic}])
    assert delivered(result) == {"a": 2}
    assert "left out 2 messages of other topics" in result.stderr


@pytest.mark.parametrize("first", ["", lines(request())])
@pytest.mark.parametrize("topic", [{"Ref": "Orders"}, TOPIC.replace("us-east-1", "eu-west-1")])
def test_one_topic_stands_in_where_the_source_does_not_contradict_it(route, first, topic):
    messages = first + of_topics(TOPIC, TOPIC)
    result = route(messages, subscriptions=template(topic))
    assert delivered(result) == {"a": messages.count("\n")}
    assert "the messages name one topic only; taking it for `" in result.stderr


def test_several_topics_cannot_stand_in(route):
    result = route(of_topics(TOPIC, TOPIC + "-2"), subscriptions=template({"Ref": "Orders"}))
    assert (result.exit_code, result.stdout) == (2, "")
    assert "<stdin>:2: the messages are of several topics" in result.stderr


def test_a_topic_of_another_real_name_is_never_guessed(route):
    subscriptions = [{"Name": "a", "TopicArn": TOPIC + "-2"}]
    result = route(of_topics(TOPIC), subscriptions=subscriptions)
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"({TOPIC}), say so with `--message-topic`" in result.stderr
    chosen = route(of_topics(TOPIC), "--message-topic", TOPIC, subscriptions=subscriptions)
    assert delivered(chosen) == {"a": 1}


def test_a_namesake_in_another_account_is_never_counted_with_the_topic(route):
    namesake, subscriptions = TOPIC.replace("1111", "9999"), [{"Name": "a", "TopicArn": TOPIC}]
    assert delivered(route(of_topics(TOPIC, namesake), subscriptions=subscriptions)) == {"a": 1}
    assert route(of_topics(namesake, TOPIC), subscriptions=subscriptions).exit_code == 2


def test_no_other_topic_is_taken_for_one_that_was_chosen_by_its_arn(route):
    subscriptions = [{"Name": "a", "TopicArn": TOPIC}, {"Name": "b", "TopicArn": TOPIC + "-2"}]
    result = route(of_topics(TOPIC + "-2"), "--topic", TOPIC, subscriptions=subscriptions)
    assert delivered(result) == {"a": 0}
    assert "left out 1 message" in result.stderr


def test_a_body_among_other_formats_is_pointed_out(route):
    result = route(lines(request(), request() | {"level": "info"}), "--no-attributes")
    assert "read 1 Publish request, 1 bare JSON body (the first at <stdin>:2)" in result.stderr


@pytest.mark.parametrize(("topic", "is_said"), [(TOPIC + ".fifo", True), (TOPIC, False)])
def test_says_when_requests_for_a_fifo_topic_have_no_group(route, topic, is_said):
    sent = request() | {"TopicArn": topic}
    others = [sent | {"MessageGroupId": "g"}, sent | {"Type": "Notification"}]
    result = route(lines(sent, *others, sent), subscriptions=[{"Name": "a"}])
    assert delivered(result) == {"a": 4}
    assert ("2 Publish requests for a FIFO topic had no Mes" in result.stderr) == is_said


@pytest.mark.parametrize("named", [{}, {"TopicArn": "Orders"}])
def test_several_topics_need_a_choice_when_the_source_names_none_of_them(route, named):
    messages, subscriptions = of_topics(TOPIC, TOPIC + "-2", TOPIC), [{"Name": "a", **named}]
    result = route(messages, subscriptions=subscriptions)
    assert result.exit_code == 2
    assert "--message-topic" in result.stderr
    chosen = route(messages, "--message-topic", "order-events", subscriptions=subscriptions)
    assert delivered(chosen) == {"a": 2}


def test_out_writes_files_that_route_alike_and_never_overwrites(route, tmp_path):
    out = tmp_path / "new" / "out"
    route(FORMATS / "sqs-receive-raw.json", "--out", out)
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    assert {name: text.count(b"\n") for name, text in before.items()} == {
        f"{name}.jsonl": count for name, count in ORDERS.items()
    }
    assert delivered(route(out / "email.jsonl")) == ORDERS
    assert route(lines(request()), "--out", out).exit_code == 2
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before


@pytest.mark.parametrize("name", LOSSY)
def test_out_does_not_hide_that_facts_were_lost(route, tmp_path, name):
    subscriptions = [{"Name": "all"}]
    route(FORMATS / name, "--out", tmp_path, subscriptions=subscriptions)
    assert delivered(route(tmp_path / "all.jsonl", subscriptions=subscriptions)) == {"all": 3}
    assert "has lost" in route(tmp_path / "all.jsonl").stderr


def test_a_failed_run_leaves_no_output(route, tmp_path):
    assert route(lines(request()) * 500 + "oops", "--out", tmp_path / "a" / "b").exit_code == 2
    assert list(tmp_path.iterdir()) == []


def test_no_name_leaves_the_folder_or_meets_another(route, tmp_path):
    names = ["../up", "/etc/x", "..", "a/b", "a_b", "a:b", "A_B", "nul", "-f", "é", "x" * 999]
    result = route(
        lines(request()), "--out", tmp_path / "out", subscriptions=[{"Name": n} for n in names]
    )
    files = [each["file"] for each in json.loads(result.stdout)["subscriptions"]]
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == sorted(files)
    assert len({file.lower() for file in files}) == len(names)
    assert not any(file.startswith((".", "-", "nul.")) for file in files)


def test_as_delivered_writes_the_envelope_or_the_raw_form(route, tmp_path):
    subscriptions = [
        {"Name": "wrapped", "Protocol": "sqs"},
        {"Name": "queue", "Protocol": "sqs", "RawMessageDelivery": True},
        {"Name": "hook", "Protocol": "https", "RawMessageDelivery": True},
    ]
    archive = FORMATS / "firehose-enveloped.ndjson"
    route(archive, "--out", tmp_path, "--as-delivered", subscriptions=subscriptions)
    original = json.loads(archive.read_bytes().splitlines()[0])
    del original["UnsubscribeURL"]
    first = {path.stem: path.read_text().splitlines()[0] for path in tmp_path.glob("*.jsonl")}
    assert list(json.loads(first["wrapped"]).items()) == list(original.items())
    assert first["hook"] == json.loads(first["queue"])["Body"] == original["Message"]
    for name in ("wrapped", "queue"):
        assert delivered(route(tmp_path / f"{name}.jsonl")) == ORDERS


def test_out_needs_few_open_files(tmp_path):
    resource = pytest.importorskip("resource")
    source = write(tmp_path / "source.json", [{"Name": f"s{n}"} for n in range(2000)])
    messages = write(tmp_path / "messages", request(), request())
    subprocess.run(
        [sys.executable, "-m", "snsfilter", "route", source, messages, "--out", tmp_path / "out"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)),
        capture_output=True,
        check=True,
    )
    assert [path.read_text().count("\n") for path in (tmp_path / "out").iterdir()] == [2] * 2000
