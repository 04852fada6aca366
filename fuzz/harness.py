"""Coverage-guided fuzzing of the engine and the policy parser against the reference.

Run it through `fuzz/run`. Each target turns bytes into policies and one message.
"""

import json
import sys
from pathlib import Path
from random import Random

import atheris

with atheris.instrument_imports(
    include=["snsfilter.policy", "snsfilter.tree", "snsfilter.addresses"]
):
    import snsfilter

from tests.corpus import cases
from tests.engine.comparison import assert_agreement
from tests.strategies import random_case

SEPARATOR = b"\x1e"
TOPICS = [random_case(Random(seed), most_policies=25, message_count=20) for seed in range(32)]


def text(data):
    return data.decode(errors="surrogateescape")


def policies(data):
    return TOPICS[data[0] % len(TOPICS) if data else 0].policies


def body(data):
    assert_agreement(policies(data), [(data[1:], None), (text(data[1:]), None)])


def attributes(data):
    fields = list(map(text, data[1:].split(SEPARATOR)))
    triples = zip(fields[::3], fields[1::3], fields[2::3], strict=False)
    given = {name: {"DataType": kind, "StringValue": value} for name, kind, value in triples}
    assert_agreement(policies(data), [("{}", given)])


def policy(data):
    """Several policies, so that the tree has something to switch on, and then a body."""
    *texts, message = data.split(SEPARATOR)
    compiled = {}
    for index, each in enumerate(texts):
        try:
            compiled[index] = snsfilter.compile(text(each), "MessageBody")
        except snsfilter.PolicyError as error:
            assert str(error).isprintable()
    assert_agreement(compiled, [(message, None)])


def seeds(target):
    for index, topic in enumerate(TOPICS):
        for sent, given in topic.messages:
            if target is body:
                yield bytes([index]) + sent.encode()
            elif target is attributes:
                fields = [
                    field
                    for name, each in (given or {}).items()
                    for field in (name, *each.values())
                ]
                yield bytes([index]) + SEPARATOR.join(map(str.encode, fields))
        if target is policy:
            texts = [each.text for each in topic.policies.values() if each]
            yield SEPARATOR.join(map(str.encode, [*texts[:8], topic.messages[0][0]]))
    if target is policy:
        for case in cases("match") + cases("validate"):
            sent = case.get("message", {}).get("Message", json.dumps({"sku": "mug"}))
            yield case["policy"].encode() + SEPARATOR + sent.encode()


def main():
    name, folder, *options = sys.argv[1:]
    target = {"body": body, "attributes": attributes, "policy": policy}[name]
    for index, seed in enumerate(seeds(target)):
        Path(folder, f"seed-{index}").write_bytes(seed)
    atheris.Setup([sys.argv[0], folder, "-max_len=2500", *options], target)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
