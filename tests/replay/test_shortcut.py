"""The native reader gives exactly what the Python reader does."""

import gzip
import json
import subprocess
import sys
from random import Random
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

import snsfilter
from snsfilter.fanout import Fanout
from snsfilter.replay import Job, Tally, shortcut, threads
from snsfilter.sns import Filter, Topic
from snsfilter.traffic import Reader, boundaries, decoding, find_parts, parts, records
from tests.captures import OUTPUTS, Capture, assert_readers_agree, piped, random_job, result_of
from tests.corpus import SHOP
from tests.orders import FORMATS, TOPIC, lines, request, write


@pytest.mark.parametrize(("oddity", "least_native"), [(0, 0.5), (0.02, 0.3), (0.15, 0.03)])
def test_random_captures(oddity, least_native):
    routed = in_python = 0
    for seed in range(250):
        rng = Random(seed)
        data = Capture(rng, oddity).data()
        counts = assert_readers_agree(random_job(rng), rng.choice(OUTPUTS), piped(data))
        routed, in_python = routed + counts[0], in_python + counts[1]
    assert routed > 500
    assert 1 - in_python / routed > least_native


@pytest.mark.parametrize("count", [1, 3])
def test_files_in_small_blocks_on_threads(tmp_path, monkeypatch, count):
    for seed in range(60):
        rng = Random(seed)
        size = rng.choice([40, 300, 2000])
        for module in (threads, parts, decoding):
            monkeypatch.setattr(module, "BLOCK_SIZE", size)
        monkeypatch.setattr(threads, "LARGEST_STRETCH", size)
        monkeypatch.setattr(boundaries, "_LEAST_CUT", size)
        monkeypatch.setattr(shortcut, "_GLIMPSE", rng.choice([1, 50, 1000]))
        monkeypatch.setattr(threads, "_MOST_IN_A_HEAD", rng.choice([1, 4000]))
        monkeypatch.setattr(records, "MAX_RECORD_SIZE", rng.choice([3000, 1 << 20]))
        capture = Capture(rng, 0.02)
        for name in "abc":
            (tmp_path / name).write_bytes(rng.choice([bytes, bytes, gzip.compress])(capture.data()))
        job, output = random_job(rng), rng.choice(OUTPUTS)
        assert_readers_agree(job, output, lambda: find_parts([tmp_path]), count)


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("name", sorted(path.name for path in FORMATS.iterdir()))
def test_python_reads_only_the_first_record_of_each_real_format(name, output):
    types = {"amount": "Number", "tags": "String.Array"}
    job = Job(Fanout(snsfilter.load(SHOP / "subscriptions.json")), Reader("auto", types, True))
    routed, in_python = assert_readers_agree(job, output, piped((FORMATS / name).read_bytes() * 9))
    assert routed == 27
    assert in_python <= 3


def lambda_event(**values):
    attributes = {name: {"Type": "String", "Value": text} for name, text in values.items()}
    return {"Records": [{"Sns": {"Message": "x", "MessageAttributes": attributes}}]}


def structured(**texts):
    return request({"default": "x"} | texts) | {"MessageStructure": "json"}


UNUSUAL = {
    "a bad name": lambda n: request(**{f"a {n}": 1}),
    "an empty body": lambda _: request(""),
    "too long": lambda n: request("x" * (1100 + n)),
    "a long subject": lambda n: request() | {"Subject": f"{n}" + "é" * (99 + n % 3)},
    "a number that is none": lambda n: (
        request() | {"MessageAttributes": {"a": {"DataType": "Number", "StringValue": f"x{n}"}}}
    ),
    "no default text": lambda _: request("{}") | {"MessageStructure": "json"},
    "a reserved name that is allowed": lambda _: request(**{"AWS.SNS.SMS.SenderID": "shop"}),
    "too many for a raw queue": lambda _: request({"a": 1}, **dict.fromkeys("abcdefghijk", 1)),
    "padding that counts for nothing": lambda _: (
        request() | {"MessageAttributes": {"b": {"DataType": "Binary", "BinaryValue": "=" * 9000}}}
    ),
    "one text for all": lambda _: structured(sqs='{"a": 1}', https='{"a": 1}'),
    "a text for each": lambda n: structured(sqs=json.dumps({"a": n % 2})),
    "new lost types": lambda n: lambda_event(**{f"k{n}": "7"}, ids="[1]", tag="[x] y"),
    "new keys": lambda n: {"message": "up", f"k{n}": 1, "a": n % 2},
    "a raw body that names a topic": lambda _: {"Body": '{"TopicArn": "a"}', "MD5OfBody": ""},
}


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("name", UNUSUAL)
def test_python_reads_only_the_first_of_many_unusual_records(monkeypatch, name, output):
    policy = Filter('{"a": [1]}', "MessageBody")
    subscriptions = [
        snsfilter.Subscription(f"{protocol}-{n}", each, protocol=protocol, raw_delivery=n > 0)
        for protocol in ("sqs", "https")
        for n, each in enumerate([policy, policy, Filter()])
    ]
    if output == "invert" or "lost" in name:
        subscriptions = subscriptions[:2]
    job = Job(Fanout(subscriptions, Topic(max_size=1024)), Reader(no_attributes=True), measure=True)
    data = lines(*map(UNUSUAL[name], range(300))).encode()
    assert_readers_agree(job, output, piped(data))
    parsed = []
    monkeypatch.setattr(records, "orjson", Mock(loads=lambda x: parsed.append(x) or json.loads(x)))
    tally, *_ = result_of(job, output, lambda given: job.run(piped(data)(), None, given))
    assert tally.messages == 300
    assert len(parsed) == 1


@pytest.mark.parametrize("levels", [63, 64, 65, 1100])
def test_a_deep_body_among_bodies(levels):
    fanout = Fanout([snsfilter.Subscription("a", Filter('{"b": [1]}', "MessageBody"))])
    data = lines({"b": 1}) * 2 + '{"a":' * levels + "1" + "}" * levels + '{"b":\n1}\n{"b": 2}'
    job = Job(fanout, Reader(skip_unreadable=True))
    assert assert_readers_agree(job, "invert", piped(data.encode()))[0] >= 3


def test_results_too_large_for_one_pass_are_still_native():
    job = Job(Fanout([snsfilter.Subscription(f"s{n}") for n in range(3000)]))
    assert assert_readers_agree(job, "count", piped(lines(request()).encode() * 800)) == (800, 1)


@pytest.mark.skipif(sys.platform == "win32", reason="a mapped file cannot be shortened")
@pytest.mark.parametrize("is_read_first", [False, True])
def test_a_mapped_file_that_is_emptied_is_an_error_and_no_crash(tmp_path, is_read_first):
    path = write(tmp_path / "a", *[request("x" * 1000)] * 100)
    stretch = find_parts([path])[0].from_byte(len(lines(request("x" * 1000))))
    native = shortcut.NativeShortcut(Job(Fanout([])), Tally(), None)
    ((text,),) = stretch.mapped_text(None)
    block = native.read(text) if is_read_first else None
    path.write_bytes(b"")
    with pytest.raises(snsfilter.InputError, match="a: became shorter"):
        list(native.handed_over(stretch, iter([block or native.read(text)])))


BUS_ERRORS = """
import os, signal, sys
from snsfilter.fanout import Fanout
from snsfilter.replay import Job, Tally, shortcut
from snsfilter.traffic import find_parts

((text,),) = find_parts(sys.argv[1:])[0].from_byte(1).mapped_text(None)
read = shortcut.NativeShortcut(Job(Fanout([])), Tally(), None).read
read(text)
signal.signal(signal.SIGBUS, lambda *_: print("own"))
os.truncate(sys.argv[1], 0)
for _ in range(2):
    print(read(text).piece(0, 9))
    signal.raise_signal(signal.SIGBUS)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="a mapped file cannot be shortened")
def test_a_programs_own_bus_error_handler_and_the_guard_both_work(tmp_path):
    command = [sys.executable, "-c", BUS_ERRORS, write(tmp_path / "a", *[request()] * 9)]
    assert subprocess.check_output(command, timeout=60).split() == [b"None", b"own"] * 2


@pytest.mark.parametrize("oddity", [0, 0.01])
@pytest.mark.parametrize("layout", ["%s\n", "[%s]"])
def test_a_block_of_many_windows(oddity, layout):
    capture = Capture(Random(1), oddity)
    makers = [capture.request, capture.response, capture.bare, lambda: request("é" * 9000)]
    texts = [capture.dumps(capture.rng.choice(makers)()) for _ in range(120)] * 3
    texts.insert(300, json.dumps(request("x" * 200_000)))
    data = (layout % (",\n " if "[" in layout else "\n").join(texts)).encode()
    job = replace(random_job(Random(3)), reader=Reader("auto", {}, True, True, ["orders"]))
    job = replace(job, fanout=Fanout(job.fanout.subscriptions), pairing=None, examples=0)
    routed, in_python = assert_readers_agree(job, "invert", piped(data))
    assert in_python < (routed / 5 if oddity else 15)


@pytest.mark.parametrize("text", [r"\\", r"\"", r"\\\"", r"\x", r"\ud800", "\\n\n", "\\", "\t"])
@pytest.mark.parametrize("start", ['"a": ', '"Type": "Notification", "Message": "x", "a": '])
def test_a_string_that_is_skipped_among_bodies_is_still_checked(start, text):
    fanout = Fanout([snsfilter.Subscription("a", Filter('{"b": [1]}', "MessageBody"))])
    envelope = lines({"Type": "Notification", "TopicArn": TOPIC, "Message": "x"})
    topic = f'"TopicArn": "{TOPIC}", ' if "Type" in start else ""
    data = envelope + (lines({"b": 1}) * 2 + f'{{{topic}{start}"{text}", "b": 1}}\n') * 2
    job = Job(fanout, Reader(skip_unreadable=True))
    assert assert_readers_agree(job, "match", piped(data.encode()))[0] >= 5
