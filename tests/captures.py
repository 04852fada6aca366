"""Random captures in every format and layout, ordinary and odd, and a replay of them both ways."""

import io
import json
import re
from unittest.mock import patch

from snsfilter import InputError, Subscription
from snsfilter.fanout import Fanout
from snsfilter.replay import Job, Pairing, Tally
from snsfilter.replay.folder import DeliveryFiles
from snsfilter.replay.output import Matches
from snsfilter.sns import Arn, Filter, Topic
from snsfilter.traffic import INPUT_FORMATS, Part, Reader
from snsfilter.traffic.parts import Pipe

TOPIC = "arn:aws:sns:us-east-1:111122223333:orders"
OUTPUTS = ("count", "match", "invert", "out", "delivered")
ON_BODY = [{"tier": ["gold"]}, {"n": [{"numeric": [">", 5]}]}, {"a": {"b": [{"prefix": "é"}]}}]
ON_ATTRIBUTES = [{"n": [{"numeric": [">", 5]}]}, {"tags": ["x"]}, {"kind": [{"exists": False}]}]
TEXTS = ["x", "gold", "é", "é🎉", 'a"b\\', "a\nb\t\x01\x7f", "}{", '},{"', "\x85", "y" * 130, ""]
SUBJECTS = [*TEXTS, "é" * 100, "é" * 101, "🎉" * 102, "y" * 99 + "\n"]
NUMBERS = ["7", "3", "-0.5", "1e3", "007", ".5", "5.", "+9", "1e-99", "1e126", "9" * 39, "1e", "."]
ARRAYS = [
    '["x"]',
    '["y", 1]',
    "[]",
    "[7]",
    ' ["x"]',
    '["x"',
    '[{"n": 9}]',
    "[x]",
    "[\n7]",
    "[" * 70 + "]" * 70,
]
ODD_NAMES = ["a.b", "a..b", ".a", "a.", "AWS.x", "amazon.x", "awsx.y", "é", "", "Body", "n" * 257]
ODD_NAMES += ["AWS.SNS.SMS.SenderID"]
ODD_TYPES = ["String.x", "String.", "Strings", "Number.Array", "Number.int", "Binary.z", "string"]
ODD_VALUES = [None, 7, "", "x", [], {}, [1], {"Body": 1}, [{"body": "x"}], True, "Notification"]
ODD_KEYS = """Message TopicArn TargetArn Subject MessageStructure MessageGroupId Type MessageId
MessageDeduplicationId Body body ReceiptHandle receiptHandle MD5OfBody eventSource UnsubscribeUrl
MessageAttributes messageAttributes Attributes attributes Sns Messages Records ResponseMetadata
PublishBatchRequestEntries message topicArn subject level Value StringValue BinaryValue DataType
Timestamp PhoneNumber""".split()  # noqa: SIM905
# The ID and the time that a delivery gets if its message had none.
MADE_UP = re.compile(rb"(?<=MessageId\":\")[0-9a-f-]{36}|(?<=Timestamp\":\")[0-9T:.-]{23}Z")
PROTOCOLS = ["sqs", "lambda", "https", None]


class Capture:
    """`oddity` is the chance of each departure from an ordinary record."""

    def __init__(self, rng, oddity):
        self.rng, self.oddity = rng, oddity
        self.topic = rng.choice([TOPIC, TOPIC, TOPIC + ".fifo"])

    def pick(self, usual, odd):
        return self.rng.choice(odd if self.rng.random() < self.oddity else usual)

    def changed(self, fields):
        if self.rng.random() < self.oddity / 2:
            fields[self.rng.choice([*ODD_KEYS, *fields])] = self.rng.choice(ODD_VALUES)
        if fields and self.rng.random() < self.oddity / 4:
            del fields[self.rng.choice(list(fields))]
        if self.rng.random() < 0.1:
            fields = dict(self.rng.sample(list(fields.items()), len(fields)))
        return fields

    def dumps(self, value):
        indent = self.rng.choice([None, None, 1])
        return json.dumps(value, ensure_ascii=self.rng.random() < 0.3, indent=indent)

    def bare(self):
        choice = self.rng.choice
        fields = {"tier": choice(TEXTS[:3]), "n": choice([1, 9.5]), "a": [{"b": choice(TEXTS)}]}
        return self.changed(fields | choice([{}, {}, {"message": "up"}, {"Records": [{"s3": {}}]}]))

    def body(self):
        return self.pick([self.dumps(self.bare())], [*TEXTS, *ARRAYS, "z" * 2000, '"TopicArn"'])

    def attributes(self, type_field, text_field, binary_field):
        choices = {
            "n": ("Number", self.pick(NUMBERS[:4], NUMBERS)),
            "tags": ("String.Array", self.pick(ARRAYS[:3], ARRAYS)),
            "kind": ("String", self.pick(TEXTS[:3], TEXTS + NUMBERS + ARRAYS)),
            "blob": ("Binary", self.pick(["AAE=", "AAEC"], [*TEXTS, "=" * 900])),
        } | {f"k{n}": ("String", "v") for n in range(self.pick([0], [1, 15]))}
        found = {}
        for name, (data_type, text) in choices.items():
            if self.rng.random() < 0.6:
                field = binary_field if data_type == "Binary" else text_field
                typed = {type_field: self.pick([data_type], ODD_TYPES), field: text}
                found[self.pick([name], [name, name, *ODD_NAMES])] = self.changed(typed)
        return self.changed(found)

    def ids(self):
        usual = [{"MessageGroupId": "g", "MessageDeduplicationId": "d"}, {}]
        odd = [{"MessageGroupId": text} for text in TEXTS] + [{"MessageDeduplicationId": "d"}]
        return self.pick(usual if self.topic.endswith("fifo") else [{}], odd + usual)

    def heading(self):
        topic = self.pick([self.topic], [self.topic] * 20 + [TOPIC + "-2", "arn:short", ""])
        subject = self.pick([{}, {"Subject": "é"}], [{"Subject": text} for text in SUBJECTS])
        return {"TopicArn": topic} | subject

    def entry(self):
        attributes = self.attributes("DataType", "StringValue", "BinaryValue")
        content = self.structured() if self.rng.random() < 0.2 else {"Message": self.body()}
        return content | {"MessageAttributes": attributes} | self.ids()

    def structured(self):
        bodies = [self.body(), self.body(), "plain"]
        keys = ["default", *self.rng.sample([*PROTOCOLS[:3], "email"], self.rng.randrange(4))]
        text = self.dumps(self.changed({key: self.rng.choice(bodies) for key in keys}))
        odd = [text[:-1], text + " x", text.replace('"email"', '"sqs"'), "[]", "{}", ""]
        structure = self.pick(["json"], ["json", "json", "JSON", ""])
        return {"Message": self.pick([text], [text] * 6 + odd), "MessageStructure": structure}

    def request(self):
        return self.changed(self.rng.choice([{}, self.heading()]) | self.entry())

    def some(self, make):
        return [self.changed(make()) for _ in range(self.pick([1, 2, 3], [0]))]

    def batch(self):
        entries = self.some(lambda: {"Id": "1"} | self.entry())
        return self.changed({"TopicArn": self.topic, "PublishBatchRequestEntries": entries})

    def envelope(self):
        kind = self.pick(["Notification"], ["Notification", "SubscriptionConfirmation"])
        fields = {"Type": kind, "MessageId": "m", **self.heading(), "Message": self.body()}
        attributes = self.attributes("Type", "Value", "Value")
        return self.changed(fields | {"Timestamp": "t", "MessageAttributes": attributes})

    def queued(self):
        fields = {"ReceiptHandle": "r", "Body": self.body(), "Attributes": self.ids()}
        if self.rng.random() < 0.5:
            return self.changed(fields | {"Body": self.dumps(self.envelope())})
        attributes = self.attributes("DataType", "StringValue", "BinaryValue")
        return self.changed(fields | ({"MessageAttributes": attributes} if attributes else {}))

    def response(self):
        return self.changed({"Messages": self.some(self.queued), "ResponseMetadata": {"a": {}}})

    def lambda_sqs(self):
        def record():
            body = self.rng.choice([self.body(), self.dumps(self.envelope())])
            attributes = self.attributes("dataType", "stringValue", "binaryValue")
            fields = {"body": body, "attributes": self.ids(), "messageAttributes": attributes}
            return fields | {"eventSource": "aws:sqs"}

        return self.changed({"Records": self.some(record)})

    def lambda_sns(self):
        def record():
            envelope = self.envelope() | {"UnsubscribeUrl": "u"}
            attributes = envelope.get("MessageAttributes")
            for each in attributes.values() if isinstance(attributes, dict) else ():
                if isinstance(each, dict) and each.get("Type") in ("Number", "String.Array"):
                    each["Type"] = "String"
            return {"EventSource": "aws:sns", "Sns": envelope}

        return self.changed({"Records": self.some(record)})

    @property
    def makers(self):
        sent = [self.request, self.batch, self.bare]
        return [*sent, self.envelope, self.response, self.queued, self.lambda_sqs, self.lambda_sns]

    def data(self):
        makers = self.rng.sample(self.makers, self.rng.choice([1, 1, 3]))
        records = []
        for _ in range(self.rng.randint(1, 25)):
            text = self.dumps(self.pick(makers, [*makers, dict])())
            at = self.rng.randrange(len(text))
            broken = [text[:at], text[:at] + text[at + 1 :], "oops", text.replace('"k0"', '"n"')]
            broken += [text.replace("e", "\\u0065", 1), text.replace('"MessageId"', '"Message"')]
            broken += [text.replace("\\u00", "\\x00"), text.replace("\\n", "\n")]
            records.append(self.pick([text], [text] * 12 + broken))
        between = self.rng.choice(["\n", "\n", "\r\n", "", " \n\n", "\n\ufeff", ",", ",\n "])
        text = between.join(records)
        if "," in between:
            text = self.rng.choice(["[%s]", "[\n%s\n]\n", '{"Messages": [%s]}']) % text
        return self.pick([text.encode()], [text.encode()] * 5 + [text.encode("latin-1", "replace")])


def random_job(rng):
    filters = [Filter(json.dumps(each), "MessageBody") for each in ON_BODY] * rng.choice([0, 1, 1])
    filters += [Filter(json.dumps(each)) for each in ON_ATTRIBUTES if rng.random() < 0.4]
    filters += [Filter()] * rng.choice([0, 0, 1])
    protocols, arn = rng.choice([PROTOCOLS[:1], PROTOCOLS]), rng.choice([None, TOPIC])
    subscriptions = [
        Subscription(
            f"s{n}",
            each,
            protocol=rng.choice(protocols),
            raw_delivery=rng.random() < 0.4,
            confirmed=n != 4,
            subscribed_to=Topic(arn=Arn.parse(arn)),
        )
        for n, each in enumerate(filters)
    ]
    reader = Reader(
        rng.choice(["auto"] * 20 + list(INPUT_FORMATS)),
        rng.choice([{}, {"n": "Number", "tags": "String.Array"}, {"kind": "Number"}]),
        no_attributes=rng.random() < 0.6,
        skip_unreadable=rng.random() < 0.9,
        topics=rng.choice([(), ["orders"], ["orders", "orders.fifo"], ["orders", "orders.fifo"]]),
    )
    is_paired = len(filters) > 1 and rng.random() < 0.3
    return Job(
        Fanout(subscriptions, Topic(max_size=rng.choice([1024, 4096]))),
        reader,
        measure=rng.random() < 0.5,
        examples=rng.choice([0, 0, 3]),
        first_examples=rng.random() < 0.3,
        pairing=Pairing({0: 1, 1: 0, 2: None}, {0: 150}) if is_paired else None,
        allow_lost_facts=rng.random() < 0.4,
    )


def result_of(job, output_kind, run):
    """All that a user can see of `run(output)`."""
    printed = io.BytesIO()
    subscriptions = job.fanout.subscriptions
    output = {
        "count": None,
        "match": Matches(printed, invert=False, is_live=False),
        "invert": Matches(printed, invert=True, is_live=False),
        "out": DeliveryFiles([None] * len(subscriptions), subscriptions, as_delivered=False),
        "delivered": DeliveryFiles([None] * len(subscriptions), subscriptions, as_delivered=True),
    }[output_kind]
    try:
        tally = run(output)
    except InputError as error:
        return str(error), printed.getvalue()
    places = [each.place for each in tally.examples.spread]
    written = [MADE_UP.sub(b"", each) for each in output.buffers] if output else None
    return tally, list(tally.log.kinds), places, printed.getvalue(), written


def assert_readers_agree(job, output_kind, parts, threads=1):
    """Returns how many messages were routed, and how many of them by Python."""

    def in_python(output):
        tally = Tally()
        job.route(job.reader.read(parts(), tally.log), tally, output)
        return tally

    def natively(output):
        return job.run(parts(), None, output, threads=threads)

    def add(*arguments):
        added.append(1)
        plain_add(*arguments)

    expected, added, plain_add = result_of(job, output_kind, in_python), [], Tally.add
    with patch.object(Tally, "add", add):
        found = result_of(job, output_kind, natively)
    assert found == expected
    return (found[0].routed, len(added)) if isinstance(found[0], Tally) else (0, 0)


def piped(data):
    return lambda: [Part("f", pipe=Pipe(io.BytesIO(data)))]
