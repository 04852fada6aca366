"""The commands on files of each format, beside `orjson.loads` on each record and beside peers.

A command runs in this process, on one thread. Its start, which is its time on a few records, is
taken off. Times are of the CPU, and the best of several turns.
"""

import gzip
import json
import os
import shutil
import time
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import cache
from importlib.util import find_spec
from random import Random

import orjson
import pytest
from zlib_ng import gzip_ng

import snsfilter
from bench import file_peers, formats, untuned, workloads
from snsfilter.cli.main import cli

DISTINCT, COPIES, TURNS = 2500, 40, 5
COUNT = DISTINCT * COPIES
LOST_TYPES = {"seats": "Number", "features": "String.Array"}
REMEDIES = ["--no-attributes", *(f"--attribute-type={n}={t}" for n, t in LOST_TYPES.items())]
TABLE = "Files: time as a share of orjson.loads on each record"

# The workload, the format, the job, and the most that it may take.
CASES = [
    ("s3", "firehose", "route", 1.4),
    ("tenants", "firehose", "route", 0.9),
    ("tiny", "firehose", "route", 1.1),
    ("body-200", "publish", "route", 1.8),
    ("s3", "sqs", "route", 3),
    ("s3", "lambda-sns", "route", 2),
    ("s3", "lambda-sqs", "route", 2),
    *((name, "bodies", "route", 0.8) for name in ("s3", "intl", "utf8", "scores", "tiny")),
    ("s3", "structured", "route", None),
    ("s3", "firehose.gz", "route", 2.3),
    ("s3", "array", "route", None),
    ("s3", "firehose", "route --out", None),
    ("s3", "firehose", "route --as-delivered", None),
    ("s3", "firehose", "match", 1.5),
    ("s3", "firehose", "cost", 2.5),
    ("s3", "firehose", "diff", 2.5),
    ("s3", "firehose", "lint", 6),
]


@cache
def subscriptions(name):
    listed = (untuned if name in untuned.WORKLOADS else workloads).subscriptions(name)
    return [each | {"TopicArn": untuned.TOPIC} for each in listed]


@cache
def records(name, form):
    if name in untuned.WORKLOADS:
        stream = untuned.messages(name, DISTINCT)
    else:
        made = workloads.messages(name, DISTINCT)
        stream = ((each["Message"], each.get("MessageAttributes", {})) for each in made)
    form = "firehose" if form == "array" else form.removesuffix(".gz")
    return [text.encode() for text in formats.FORMATS[form](Random(1), stream)]


def write(path, texts, form, copies):
    if form == "array":
        return path.write_bytes(b"[" + b",".join(texts * copies) + b"]")
    data = b"".join(texts)
    return path.write_bytes((gzip.compress(data, 6) if form.endswith(".gz") else data) * copies)


def timed(work, clock=time.process_time):
    start = clock()
    work()
    return clock() - start


def best_of_turns(benchmark, *works, clock=time.process_time):
    turns = []
    benchmark.pedantic(lambda: turns.append([timed(w, clock) for w in works]), rounds=TURNS)
    return list(map(min, zip(*turns, strict=True)))


def parsing(texts):
    def work():
        for text in texts:
            orjson.loads(text)

    return work


def inflating(path):
    def work():
        with gzip_ng.open(path) as stream:
            while stream.read1(1 << 20):
                pass

    return work


class Files:
    def __init__(self, folder, name, form, count=None):
        self.folder, self.texts = folder, records(name, form)
        listed = subscriptions(name)[:count]
        for file, source in {"all": listed, "one": listed[:1], "old": listed[1:]}.items():
            (folder / f"{file}.json").write_text(json.dumps(source))
        write(folder / "few", self.texts[:2], form, 1)
        write(folder / "many", self.texts, form, COPIES)

    def command(self, job, messages="many", threads=1):
        source, one, old = (self.folder / f"{file}.json" for file in ("all", "one", "old"))
        path, out, jobs = self.folder / messages, self.folder / "out", f"--jobs={threads}"
        arguments = {
            "route": ["route", source, path, jobs, "--format=json"],
            "route --out": ["route", source, path, jobs, "--out", out],
            "route --as-delivered": ["route", source, path, jobs, "--out", out, "--as-delivered"],
            "match": ["match", one, path, jobs],
            "cost": ["cost", source, path, jobs, "--covers=month"],
            "diff": ["diff", old, source, "--samples", path],
            "lint": ["lint", source, "--samples", path],
        }[job]

        def work():
            with open(self.folder / "printed", "w") as printed, open(os.devnull, "w") as nowhere:
                try:
                    with redirect_stdout(printed), redirect_stderr(nowhere):
                        cli([*map(str, arguments), *REMEDIES])
                except SystemExit as ending:
                    status = ending.code
            assert status in (0, 1)
            with suppress(FileNotFoundError):
                shutil.rmtree(out)

        return work

    def report(self):
        return json.loads((self.folder / "printed").read_text())


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize(("name", "form", "job", "target"), CASES)
def test_a_command(benchmark, record, folder, name, form, job, target):
    files = Files(folder, name, form)
    works = parsing(files.texts * 8), files.command(job, "few"), files.command(job)
    parse, start, whole = best_of_turns(benchmark, *works)
    assert job != "route" or files.report()["messages"] == COUNT
    each = (whole - start) / COUNT
    ratio = each / (parse / 8 / DISTINCT)
    record(TABLE, f"{job}: {name}, {form}", µs=each * 1e6, ratio=ratio, target=target or "")


@pytest.mark.parametrize(("name", "form"), [("s3", "lambda-sns"), ("tenants", "lambda-sqs")])
def test_events_in_memory(benchmark, record, folder, name, form):
    files = Files(folder, name, form)
    router = snsfilter.Router(snsfilter.load(folder / "all.json"))
    events = list(map(orjson.loads, files.texts))

    def work():
        for event in events:
            for message in snsfilter.messages(event, attribute_types=LOST_TYPES):
                router.route(message)

    parse, whole = best_of_turns(benchmark, parsing(files.texts), work)
    row = f"messages(event) and routing: {name}, {form}"
    record(TABLE, row, µs=whole / DISTINCT * 1e6, ratio=whole / parse, target=5)


def test_the_worker_of_a_dataframe(benchmark, record, folder):
    pytest.importorskip("pyspark")
    import pyarrow as pa

    from snsfilter.spark.frames import _route_batches

    files = Files(folder, "tenants", "publish")
    router = snsfilter.Router(snsfilter.load(folder / "all.json"))
    rows = list(map(orjson.loads, files.texts))
    columns = [[r["Message"] for r in rows], [json.dumps(r["MessageAttributes"]) for r in rows]]
    batch = pa.record_batch(columns, names=["body", "to"])
    parse, whole = best_of_turns(
        benchmark, parsing(files.texts), lambda: [*_route_batches(router, 0, ["b", "to"], [batch])]
    )
    row = "a DataFrame's worker: tenants"
    record(TABLE, row, µs=whole / DISTINCT * 1e6, ratio=whole / parse, target=0.8)


@pytest.mark.parametrize(("count", "target"), [(60, 5), (1, 2.5)])
def test_beside_peers(benchmark, record, folder, count, target):
    files = Files(folder, "s3", "firehose", count)
    listed = subscriptions("s3")[:count]
    peers = {
        n: make(listed, folder / "many") for n, make in file_peers.PEERS.items() if find_spec(n)
    }
    if not peers:
        pytest.skip("needs the `bench` dependency group")
    works = files.command("route", "few"), files.command("route"), *peers.values()
    start, whole, *times = best_of_turns(benchmark, *works)
    counts = [each["delivered"] for each in files.report()["subscriptions"]]
    assert all(run() == counts for run in peers.values())
    record(
        "Files: µs for a Firehose line of s3, with equal counts",
        f"{count} of its subscriptions",
        snsfilter=(whole - start) / COUNT * 1e6,
        **{name: seconds / COUNT * 1e6 for name, seconds in zip(peers, times, strict=True)},
        times_the_best=min(times) / (whole - start),
        target=target,
    )


@pytest.mark.parametrize("form", ["firehose", "firehose.gz"])
def test_two_threads_beside_one(benchmark, record, folder, form):
    files = Files(folder, "s3", form)
    write(folder / "many", files.texts, form, 4 * COPIES)
    works = [files.command("route", "few"), *(files.command("route", threads=n) for n in (1, 2))]
    if form.endswith(".gz"):
        works.append(inflating(folder / "many"))
    start, one, two, *serial = best_of_turns(benchmark, *works, clock=time.perf_counter)
    # No number of cores can be faster than the one that inflates.
    bound = {"bound": (one - start) / serial[0]} if serial else {}
    row, speedup = f"s3, {form}", (one - start) / (two - start)
    record("Files: one file on two cores, by the clock", row, speedup=speedup, target=1.8, **bound)
