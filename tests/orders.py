"""Messages and subscriptions for the tests of reading and routing."""

import json

from tests.corpus import CORPUS

FORMATS = CORPUS / "formats"
TOPIC = "arn:aws:sns:us-east-1:111122223333:order-events"
LOSSY = ("firehose-raw-concatenated.txt", "lambda-sns-events.ndjson")
LOSSLESS = sorted(path.name for path in FORMATS.iterdir() if path.name not in LOSSY)


def request(body="x", **attributes):
    """A Publish request. The type of each attribute follows from its value."""
    types = {str: "String", list: "String.Array"}
    typed = {
        name: {
            "DataType": types.get(type(value), "Number"),
            "StringValue": value if isinstance(value, str) else json.dumps(value),
        }
        for name, value in attributes.items()
    }
    text = body if isinstance(body, str) else json.dumps(body)
    return {"Message": text, **({"MessageAttributes": typed} if typed else {})}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def write(path, *records):
    path.write_text(lines(*records))
    return path


def delivered(result):
    """The counts of `route --format json`, by subscription."""
    assert result.exit_code == 0, result.stderr
    return {each["name"]: each["delivered"] for each in json.loads(result.stdout)["subscriptions"]}
