import json

import pytest

import snsfilter
from snsfilter import InputError
from snsfilter.sns import publish
from snsfilter.traffic import Reader, ReadLog, RecordKind, find_parts
from tests.orders import FORMATS, LOSSLESS, TOPIC, lines, request, write

ENVELOPE = {"Type": "Notification", "TopicArn": TOPIC, "Message": "inner"}
QUEUED = {"ReceiptHandle": "r", "Body": "b"}


def read(name, **options):
    return list(Reader(**options).read(find_parts([FORMATS / name]), ReadLog()))


def bodies(event, **options):
    return [message.body for message in snsfilter.messages(event, **options)]


def contents(messages):
    return [(message.body, message.attributes) for message in messages]


@pytest.mark.parametrize("name", LOSSLESS)
def test_each_format_holds_the_same_orders(name):
    messages = read(name)
    assert contents(messages) == contents(read("publish-requests.ndjson"))
    assert [publish.check(message) for message in messages] == [240, 203, 224]
    assert not any(message.lost_types or message.lost_attributes for message in messages)


def test_a_bare_body_keeps_its_text_and_has_lost_its_attributes():
    messages = read("firehose-raw-concatenated.txt")
    assert [m.body for m in messages] == [m.body for m in read("publish-requests.ndjson")]
    assert all(message.lost_attributes for message in messages)


def test_declared_types_restore_a_lambda_event():
    assert read("lambda-sns-events.ndjson")[0].lost_types == ("amount", "tags")
    types = {"amount": "Number", "tags": "String.Array", "country": "Number"}
    restored = read("lambda-sns-events.ndjson", attribute_types=types)
    assert contents(restored) == contents(read("publish-requests.ndjson"))
    assert restored[0].lost_types == ()


def test_an_envelope_taken_out_of_a_lambda_event_has_lost_its_types_too():
    event = json.loads((FORMATS / "lambda-sns-events.ndjson").read_bytes().splitlines()[0])
    (message,) = snsfilter.messages(event["Records"][0]["Sns"])
    assert message.lost_types == ("amount", "tags")


def test_each_message_of_a_document_has_the_line_of_its_body():
    assert [message.line for message in read("sqs-receive-raw.json")] == [7, 34, 61]


@pytest.mark.parametrize(
    "body",
    [
        {"Message": "hello", "level": "info"},
        {"Message": {"text": "hello"}},
        {"Records": [{"eventSource": "aws:s3", "s3": {}}]},
        {"Records": [{"body": "text"}]},
        {"Records": 3},
        {"Messages": [{"Body": "hi", "From": "a"}]},
        {"Type": "Notification", "Message": "hello"},
        {"Type": ["Notification"], "TopicArn": TOPIC},
    ],
)
def test_a_body_that_only_resembles_a_format_stays_a_body(body):
    assert list(map(json.loads, bodies(body))) == [body]


@pytest.mark.parametrize(
    "event",
    [
        {},
        {"ResponseMetadata": {"HTTPStatusCode": 200}},
        {"Records": []},
        {"Type": "SubscriptionConfirmation", "TopicArn": TOPIC, "Message": "confirm"},
        {
            "Messages": [
                QUEUED | {"Body": json.dumps(ENVELOPE | {"Type": "UnsubscribeConfirmation"})}
            ]
        },
    ],
)
def test_holds_no_message(event):
    assert bodies(event) == []


def test_an_empty_object_is_what_its_neighbours_are():
    assert bodies(lines({}, {"Messages": [QUEUED]}, {})) == ["b"]
    assert bodies(lines({}, {"a": 1}, {"Records": []})) == ["{}", '{"a": 1}', '{"Records": []}']


def test_a_raw_sqs_message_has_lost_its_attributes_unless_the_response_shows_some():
    def lost(event):
        return [message.lost_attributes for message in snsfilter.messages(event)]

    assert lost({"Messages": [QUEUED]}) == [True]
    assert lost({"Messages": [QUEUED, QUEUED | request(a="b")]}) == [False, False]
    assert lost({"Records": [{"eventSource": "aws:sqs", "body": "b"}]}) == [False]


def test_binary_attributes_are_base64_in_every_spelling():
    from_boto3 = {"k": {"DataType": "Binary", "BinaryValue": b"\0\1"}}
    from_sns = {"k": {"Type": "Binary", "Value": "AAE="}}
    events = [
        QUEUED | {"MessageAttributes": from_boto3},
        ENVELOPE | {"MessageAttributes": from_sns},
    ]
    expected = {"k": {"DataType": "Binary", "BinaryValue": "AAE="}}
    assert [message.attributes for message in snsfilter.messages(events)] == [expected] * 2


def test_an_event_may_hold_several_topics():
    assert len(bodies([ENVELOPE, ENVELOPE | {"TopicArn": TOPIC + "-2"}])) == 2


def test_a_format_can_be_forced():
    queued = QUEUED | {"Body": json.dumps(ENVELOPE)}
    assert bodies(queued) == ["inner"]
    assert bodies(queued, input_format="sqs-raw") == [queued["Body"]]
    assert bodies('{"Message": "a"}\n42\n', input_format="body") == ['{"Message": "a"}', "42"]
    assert bodies([{"Id": "1", "Message": "a"}], input_format="publish") == ["a"]
    assert bodies({"Message": "a", "Other": 1}, input_format="envelope") == ["a"]
    assert bodies({"Records": [{"Sns": ENVELOPE}]}, input_format="lambda-sns") == ["inner"]


@pytest.mark.parametrize(
    ("event", "input_format", "cause"),
    [
        ("42", "auto", "`42` is not an object"),
        ({"Message": "a", "MessageAttributes": {"n": 640}}, "auto", "attribute `n` must look like"),
        ({"Message": "a", "MessageAttributes": []}, "auto", "attributes must be an object"),
        ({"Message": "a", "Subject": 1}, "auto", "`Subject` must be a string"),
        (ENVELOPE | {"Message": {}}, "auto", "`Message` must be a string"),
        ({"Messages": [QUEUED, 1]}, "auto", "`Messages` must be an array of objects"),
        ({"PublishBatchRequestEntries": [{"Id": "1"}]}, "auto", "found no `Message`"),
        (QUEUED, "sqs-enveloped", "not an SNS envelope"),
    ],
)
def test_a_malformed_record_is_an_error(event, input_format, cause):
    with pytest.raises(InputError, match=cause) as caught:
        bodies(event, input_format=input_format)
    assert "--skip-unreadable" not in str(caught.value)


def test_a_folder_is_read_in_name_order_without_hidden_files_or_loops(tmp_path):
    (tmp_path / "10").mkdir()
    (tmp_path / "10" / "b").write_text(lines(request("1")))
    (tmp_path / "11").write_text(lines({"a": 2}))
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    (tmp_path / "loop").symlink_to(tmp_path)
    log = ReadLog()
    assert [m.body for m in Reader().read(find_parts([tmp_path]), log)] == ["1", '{"a": 2}']
    assert log.kinds == {RecordKind.PUBLISH: 1, RecordKind.BODY: 1}


IDS = {"MessageGroupId": "g", "MessageDeduplicationId": "d"}
FIFO_ENVELOPE = ENVELOPE | {"TopicArn": TOPIC + ".fifo"}
LOST_NUMBER = {"MessageAttributes": {"n": {"Type": "String", "Value": "1"}}}


@pytest.mark.parametrize(
    "record",
    [
        request() | IDS,
        {"PublishBatchRequestEntries": [request() | IDS]},
        {"Messages": [QUEUED | {"Attributes": IDS}]},
        {"Messages": [QUEUED | {"Attributes": IDS, "Body": json.dumps(FIFO_ENVELOPE)}]},
        {"Records": [{"eventSource": "aws:sqs", "body": "b", "attributes": IDS}]},
        {"eventSource": "aws:sqs", "body": json.dumps(FIFO_ENVELOPE), "attributes": IDS},
        {"Sns": FIFO_ENVELOPE | IDS | LOST_NUMBER},
    ],
)
def test_the_ids_of_a_fifo_message_survive_reading_and_writing(run, tmp_path, record):
    source, path = (
        write(tmp_path / "s.json", [{"Name": "a"}]),
        write(tmp_path / "m", record, record),
    )
    assert run("route", source, path, "--out", tmp_path).exit_code == 0
    found = [*snsfilter.messages(record), *read(path), *read(tmp_path / "a.jsonl")]
    assert [(each.group_id, each.deduplication_id) for each in found] == [("g", "d")] * 5
