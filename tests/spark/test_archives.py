"""Commands with `--spark`, which find the fixture's session running."""

import gzip
import json
import os
import subprocess
import sys
from functools import partial

import pytest

from bench import workloads
from snsfilter import InputError, cost, load


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """A source, and a folder with a file that is large enough to be cut and some gzipped ones."""
    root = tmp_path_factory.mktemp("archive")
    subscriptions = workloads.subscriptions("body-200")[:20]
    protocols = ["sqs", "lambda", "https", "firehose"] * 5
    entries = [each | {"Protocol": p} for each, p in zip(subscriptions, protocols, strict=True)]
    (root / "source.json").write_text(json.dumps(entries))
    lines = [json.dumps(each).encode() + b"\n" for each in workloads.messages("body-200", 3000)]
    (folder := root / "messages").mkdir()
    (folder / "large").write_bytes(b"".join(lines[:2700]) + b'{"Message": ""}\n')
    for start in (2700, 2800, 2900):
        (folder / f"{start}.gz").write_bytes(gzip.compress(b"".join(lines[start : start + 100])))
    return root / "source.json", folder


@pytest.mark.usefixtures("spark")
@pytest.mark.parametrize(
    ("command", "field", "count"),
    [(["route"], "messages", 3001), (["cost", "--covers", "1min"], "sample_messages", 3000)],
)
def test_spark_and_one_process_agree_exactly(run, archive, command, field, count):
    local = run(*command, *archive, "--format", "json")
    on_spark = run(*command, *archive, "--format", "json", "--spark", "local[2]")
    assert json.loads(on_spark.stdout)[field] == count
    assert (on_spark.stdout, on_spark.stderr) == (local.stdout, local.stderr)


def test_the_python_api_replays_on_a_running_spark(spark, archive):
    from snsfilter.spark import run_on_spark

    route = partial(cost.from_samples, load(archive[0]), archive[1], covers="month")
    assert route(run=partial(run_on_spark, context=spark.sparkContext)) == route()


def test_the_command_starts_its_own_spark_and_reads_s3(run, archive):
    pytest.importorskip("pyspark")
    boto3 = pytest.importorskip("boto3")
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        url = "http://{}:{}".format(*server.get_host_and_port())
        s3 = boto3.client("s3", endpoint_url=url)
        s3.create_bucket(Bucket="archive")
        for file in archive[1].iterdir():
            s3.put_object(Bucket="archive", Key=f"2026/{file.name}", Body=file.read_bytes())
        command = ["cost", "--covers", "1min", "--format", "json", archive[0]]
        printed = subprocess.check_output(
            [sys.executable, "-m", "snsfilter", *command, "s3://archive/2026/", "--spark=local[2]"],
            env=os.environ | {"AWS_ENDPOINT_URL": url},
        )
    finally:
        server.stop()
    assert json.loads(printed) == json.loads(run(*command, archive[1]).stdout)


@pytest.mark.usefixtures("spark")
def test_a_truncated_file_fails_the_run_and_is_named(run, archive, tmp_path):
    (cut := tmp_path / "cut.gz").write_bytes((archive[1] / "2700.gz").read_bytes()[:-100])
    result = run("cost", *archive, cut, "--covers", "month", "--spark", "local[2]")
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith(f"error: {cut}")


@pytest.mark.usefixtures("spark")
def test_what_needs_one_machine_is_refused(run, archive, tmp_path):
    piped = run("route", archive[0], "-", "--spark", "local[2]", stdin="{}")
    written = run("route", *archive, "--out", tmp_path, "--spark", "local[2]")
    assert "cannot read a pipe" in piped.stderr
    assert "cannot go with --spark" in written.stderr


def test_without_the_extra_the_command_says_what_to_install(run, archive, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("snsfilter.spark")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "pyspark", None)
    result = run("route", *archive, "--spark", "local[2]")
    assert result.exit_code == 2
    assert "`spark` extra" in result.stderr


def test_a_misspelt_master_is_refused_before_java_starts():
    session = pytest.importorskip("snsfilter.spark.session", exc_type=ImportError)
    with pytest.raises(InputError, match="is no Spark master"):
        session.start("local2")
