"""Fuzzing of the engine, the policy parser and the native reader against their twins.

Run it through `fuzz/run`. Each target turns bytes into policies and messages.
"""

import json
import math
import re
import sys
from functools import cache
from pathlib import Path
from random import Random

import atheris

# Coverage of Python code is slow, and of use only where the input is a policy.
INSTRUMENTED = ["snsfilter.policy", "snsfilter.tree"] if sys.argv[1] == "policy" else ["nothing"]
with atheris.instrument_imports(include=INSTRUMENTED):
    import snsfilter
    from snsfilter import Scope, reference
    from snsfilter._native.engine import Engine
    from snsfilter.filters import PlainLimits
    from snsfilter.tree.lower import build_programs
    from tests._native.arrays import array_case
    from tests._native.comparison import SHAPES, assert_agreement, in_shape
    from tests.captures import OUTPUTS, Capture, assert_readers_agree, piped, random_job
    from tests.corpus import cases
    from tests.strategies import hard_numbers, random_case

SEPARATOR = b"\x1e"
TOPICS = [random_case(Random(seed), most_policies=25, message_count=20) for seed in range(32)]
TOPICS += [array_case(Random(seed), oddity=seed % 2 / 5) for seed in range(10)]
NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+(e[-+]?[0-9]+)?|e[-+]?[0-9]+)")


def text(data):
    return data.decode(errors="surrogateescape")


@cache
def compiled_topic(index, scope):
    policies = [each for each in TOPICS[index].policies.values() if each and each.scope is scope]
    with in_shape(list(SHAPES)[index % len(SHAPES)]):
        programs = build_programs(policies)
    return policies, list(map(programs.get, Scope))


def compare(data, scope, *spellings):
    """The first byte picks the topic. Each of `spellings` is the same message."""
    policies, programs = compiled_topic(sum(data[:1]) % len(TOPICS), scope)
    fields = reference.read(scope, *spellings[0])
    expected = [
        index
        for index, each in enumerate(policies)
        if isinstance(fields, list) and any(reference.holds(c, fields) for c in each.clauses)
    ]
    for message in spellings:
        # A new engine's buffers fit the message exactly, so the sanitizer sees any overrun.
        engine = Engine(tuple(range(len(policies))), [], *programs, *PlainLimits())
        _, indexes, faults = engine._route_indexes([message[0]], [message[1]])
        assert list(memoryview(indexes).cast("I")) == expected
        assert any(faults) == bool(policies and not isinstance(fields, list))


def body(data):
    compare(data, Scope.BODY, (data[1:], None), (text(data[1:]), None))


def attributes(data):
    fields = list(map(text, data[1:].split(SEPARATOR)))
    triples = zip(fields[::3], fields[1::3], fields[2::3], strict=False)
    given = {name: {"DataType": kind, "StringValue": value} for name, kind, value in triples}
    compare(data, Scope.ATTRIBUTES, ("{}", given))


def number(data):
    """The engine's double is the one that Python reads, and lies between the same neighbours."""
    written = text(data)
    if NUMBER.fullmatch(written) and abs(value := float(written)) < sys.float_info.max:
        bounds = [math.nextafter(value, -math.inf), value, math.nextafter(value, math.inf)]
        tests = [[">=", bound] for bound in bounds] + [[">", value / 2], ["<", value / 2]]
        for chosen in (tests, tests[3:]):  # with no bound close by, the first digits decide
            policies = {
                index: snsfilter.compile({"k": [{"numeric": test}]}, "MessageBody")
                for index, test in enumerate(chosen)
            }
            values = written, f"[{value * 0.9999999!r},{written}]", f"[{value / 3!r},{written}]"
            assert_agreement(policies, [(f'{{"k":{each}}}', None) for each in values])
        assert snsfilter.compile({"k": [value]}, "MessageBody").matches(f'{{"k":{written}}}')


def policy(data):
    """Several policies, so that the tree has something to switch on, and then a body."""
    *texts, message = data.split(SEPARATOR)
    compiled, refusals = {}, []
    for index, each in enumerate(texts):
        try:
            compiled[index] = snsfilter.compile(text(each), "MessageBody")
        except snsfilter.PolicyError as error:
            refusals.append(str(error))
    assert all(map(str.isprintable, refusals))
    assert_agreement(compiled, [(message, None)])


@cache
def job_of(seed):
    return random_job(Random(seed))


def records(data):
    """The first byte picks the job. The rest comes twice, since Python reads what is new."""
    seed = sum(data[:1])
    assert_readers_agree(job_of(seed), OUTPUTS[seed % len(OUTPUTS)], piped(data[1:] + data[1:]))


def seeds(target):
    for seed in range(256 if target is records else 0):
        capture = Capture(Random(seed), 0.02)
        made = (capture.dumps(capture.rng.choice(capture.makers)()) for _ in range(2))
        yield bytes([seed]) + "".join(f"{each}\n" for each in made).encode()
    if target is number:
        rng = Random(1)
        yield from (each.encode() for _ in range(100) for each in hard_numbers(rng))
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
    target = {each.__name__: each for each in (body, attributes, number, policy, records)}[name]
    for index, seed in enumerate(seeds(target)):
        Path(folder, f"seed-{index}").write_bytes(seed)
    atheris.Setup([sys.argv[0], folder, "-max_len=2500", *options], target)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
