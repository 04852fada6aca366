"""How long `test` and `lint --samples` take, in CPU time and as whole processes."""

import json
import resource
import subprocess
import sys
import time
from random import Random

import orjson
import pytest

from bench import untuned, workloads
from bench.formats import FORMATS
from snsfilter import Router, load

DISTINCT = 2_000
MEGABYTES = 80


def cpu_seconds(*arguments):
    """The best of three runs."""

    def once():
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [sys.executable, "-m", "snsfilter", *map(str, arguments)]
        subprocess.run(command, capture_output=True, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    return min(once() for _ in range(3))


def parse_seconds(path):
    def once():
        start = time.process_time()
        with path.open("rb") as lines:
            for line in lines:
                orjson.loads(line)
        return time.process_time() - start

    return min(once() for _ in range(3))


@pytest.mark.parametrize("name", ["attrs-200", "body-200"])
def test_routing_tests(benchmark, record, tmp_path, name):
    source = tmp_path / "subscriptions.json"
    source.write_text(json.dumps(workloads.subscriptions(name)))
    router = Router(load(source))
    tests = []
    for each in workloads.messages(name, 200):
        body, attributes = each["Message"], each.get("MessageAttributes") or {}
        tests.append(
            {"message": body, "attributes": attributes, "only_to": router.route(body, attributes)}
        )
    lines = "".join(f"  - {json.dumps(each, ensure_ascii=False)}\n" for each in tests)
    (tmp_path / "tests.yaml").write_text(f"source: {source.name}\ntests:\n{lines}")
    seconds = benchmark.pedantic(cpu_seconds, ["test", tmp_path / "tests.yaml"])
    record("snsfilter test: 200 tests of 200 policies, start-up included", name, seconds=seconds)


@pytest.mark.parametrize("name", ["s3", "tenants", "trail", "wide"])
def test_lint_samples(benchmark, record, tmp_path, name):
    source, few, many = (tmp_path / each for each in ("topic.json", "few.jsonl", "many.jsonl"))
    source.write_text(json.dumps(untuned.subscriptions(name)))
    lines = list(FORMATS["firehose"](Random(1), untuned.messages(name, DISTINCT)))
    few.write_text(lines[0])
    block = "".join(lines).encode()
    many.write_bytes(block * (MEGABYTES * 10**6 // len(block) + 1))
    whole = benchmark.pedantic(cpu_seconds, ["lint", source, "--samples", many])
    start = cpu_seconds("lint", source, "--samples", few)
    ratio = (whole - start) / parse_seconds(many)
    record("lint --samples on Firehose lines", name, start_seconds=start, times_orjson=ratio)
