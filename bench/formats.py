"""The workloads of `untuned.py` in each format that users have.

    python -m bench.formats NAME OUTDIR [--messages N] [--formats all|a,b] [--gzip]

writes OUTDIR/subscriptions.json and one OUTDIR/FORMAT.json for each format. Every format holds
the same messages.
"""

from __future__ import annotations

import argparse
import gzip
import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

from bench.untuned import (
    TOPIC,
    WORKLOADS,
    Json,
    Message,
    blob,
    compact,
    guid,
    messages,
    moment,
    subscriptions,
)


def _groups(items: Iterable[Any], size: int) -> Iterator[list[Any]]:
    iterator = iter(items)
    while group := list(islice(iterator, size)):
        yield group


def _request(message: Message) -> Json:
    body, attributes = message
    return {"Message": body} | ({"MessageAttributes": attributes} if attributes else {})


def _envelope(rng: Random, message: Message, *, signed: bool, for_lambda: bool = False) -> Json:
    body, attributes = message
    url = "Url" if for_lambda else "URL"
    envelope = {
        "Type": "Notification",
        "MessageId": guid(rng),
        "TopicArn": TOPIC,
        "Message": body,
        "Timestamp": moment(rng),
    }
    if signed:
        envelope["SignatureVersion"] = "1"
        envelope["Signature"] = blob(rng, 256)
        envelope[f"SigningCert{url}"] = f"https://sns.example.com/certificate-{'0f' * 16}.pem"
    envelope[f"Unsubscribe{url}"] = f"https://sns.example.com/?Action=Unsubscribe&Arn={TOPIC}:1"
    if attributes or for_lambda:
        envelope["MessageAttributes"] = {
            name: {"Type": "String" if for_lambda else a["DataType"], "Value": a["StringValue"]}
            for name, a in attributes.items()
        }
    return envelope


def _queued(rng: Random, body: str) -> Json:
    digest = hashlib.md5(body.encode(), usedforsecurity=False).hexdigest()
    handle = blob(rng, 300)
    return {"MessageId": guid(rng), "ReceiptHandle": handle, "MD5OfBody": digest, "Body": body}


def _enveloped(rng: Random, message: Message) -> str:
    envelope = _envelope(rng, message, signed=True)
    return json.dumps(envelope, ensure_ascii=False, indent=2, separators=(",", " : "))


def publish(rng: Random, stream: Iterable[Message]) -> Iterator[str]:
    return (compact({"TopicArn": TOPIC} | _request(each)) + "\n" for each in stream)


def structured(rng: Random, stream: Iterable[Message]) -> Iterator[str]:
    """Publish requests with `MessageStructure=json`, whose body is the text for SQS."""
    for body, attributes in stream:
        request = _request((compact({"default": "See the queue.", "sqs": body}), attributes))
        yield compact({"TopicArn": TOPIC, "MessageStructure": "json"} | request) + "\n"


def batch(rng: Random, stream: Iterable[Message]) -> Iterator[str]:
    for group in _groups(stream, 10):
        entries = [{"Id": str(n)} | _request(each) for n, each in enumerate(group)]
        yield compact({"TopicArn": TOPIC, "PublishBatchRequestEntries": entries}) + "\n"


def firehose(rng: Random, stream: Iterable[Message]) -> Iterator[str]:
    return (compact(_envelope(rng, each, signed=False)) + "\n" for each in stream)


def array(rng: Random, stream: Iterable[Message]) -> Iterator[str]:
    """One indented array of envelopes, as `jq -s .` writes it."""
    yield "["
    for n, each in enumerate(stream):
        text = json.dumps(_envelope(rng, each, signed=False), ensure_ascii=False, indent=2)
        yield ",\n" * (n > 0) + text
    yield "]\n"


def sqs(rng: Random, stream: Iterable[Message]) -> Iterator[str]:
    """What a loop of `aws sqs receive-message` prints: indented, with the body escaped twice."""
    for group in _groups(stream, 10):
        items = [_queued(rng, _enveloped(rng, each)) for each in group]
        yield json.dumps({"Messages": items}, ensure_ascii=False, indent=4) + "\n"


def sqs_raw(rng: Random, stream: Iterable[Message]) -> Iterator[str]:
    for group in _groups(stream, 10):
        items = [_queued(rng, body) | {"MessageAttributes": given} for body, given in group]
        yield json.dumps({"Messages": items}, ensure_ascii=False, indent=4) + "\n"


def lambda_sns(rng: Random, stream: Iterable[Message]) -> Iterator[str]:
    """Loses types: `tenants` needs `--attribute-type` for `seats` and `features`."""
    for each in stream:
        envelope = _envelope(rng, each, signed=True, for_lambda=True)
        record = {"EventSource": "aws:sns", "EventVersion": "1.0", "Sns": envelope}
        yield json.dumps({"Records": [record]}) + "\n"


def lambda_sqs(rng: Random, stream: Iterable[Message]) -> Iterator[str]:
    for group in _groups(stream, 10):
        records = [
            {
                "messageId": guid(rng),
                "receiptHandle": blob(rng, 300),
                "body": _enveloped(rng, each),
                "attributes": {"ApproximateReceiveCount": "1", "SentTimestamp": "1790000000000"},
                "messageAttributes": {},
                "eventSource": "aws:sqs",
                "awsRegion": "eu-west-1",
            }
            for each in group
        ]
        yield json.dumps({"Records": records}) + "\n"


def bodies(rng: Random, stream: Iterable[Message]) -> Iterator[str]:
    """Loses the attributes. An indented body takes several lines."""
    return (body + "\n" for body, _ in stream)


def joined(rng: Random, stream: Iterable[Message]) -> Iterator[str]:
    """Bare bodies with nothing between them, as Firehose writes when it adds no delimiter."""
    return (body for body, _ in stream)


FORMATS = {
    each.__name__.replace("_", "-"): each
    for each in (
        publish, structured, batch, firehose, array, sqs, sqs_raw, lambda_sns, lambda_sqs, bodies,
        joined,
    )
}  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a seeded workload in several formats.")
    parser.add_argument("name", choices=WORKLOADS)
    parser.add_argument("outdir", type=Path)
    parser.add_argument("--messages", type=int, default=10_000, metavar="N")
    parser.add_argument("--policies", type=int, metavar="N")
    parser.add_argument("--formats", default="all", help=f"all, or some of {','.join(FORMATS)}")
    parser.add_argument("--gzip", action="store_true", help="also write each file gzipped")
    parser.add_argument("--seed", type=int, default=1, metavar="S")
    args = parser.parse_args()
    args.outdir.mkdir(parents=True, exist_ok=True)
    listed = subscriptions(args.name, args.policies, args.seed)
    (args.outdir / "subscriptions.json").write_text(json.dumps(listed, indent=1) + "\n")
    for name in FORMATS if args.formats == "all" else args.formats.split(","):
        path = args.outdir / f"{name}.json"
        stream = messages(args.name, args.messages, args.seed)
        with path.open("w", encoding="utf-8", newline="\n") as out:
            out.writelines(FORMATS[name](Random(f"wrapping-{args.seed}"), stream))
        if args.gzip:
            with path.open("rb") as plain, gzip.GzipFile(f"{path}.gz", "wb", 6, mtime=0) as packed:
                shutil.copyfileobj(plain, packed)


if __name__ == "__main__":
    main()
