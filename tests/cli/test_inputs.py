"""What MESSAGES name is read once, whole and unharmed."""

import gzip
import json
import os
import subprocess
import sys

import pytest

from tests.corpus import SHOP
from tests.orders import TOPIC, delivered, lines, request, write

SOURCE = SHOP / "subscriptions.json"
ORDERS = (SHOP / "orders.jsonl").read_text()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "day1.jsonl").write_text(ORDERS)
    return tmp_path / "in"


@pytest.fixture
def route(run):
    return lambda *arguments, **options: run(
        "route", SOURCE, "--format=json", *arguments, **options
    )


def test_a_file_that_is_reached_twice_counts_once(route, folder):
    (folder / "latest.jsonl").symlink_to("day1.jsonl")
    os.link(folder / "day1.jsonl", folder / "same.jsonl")
    result = route(folder, folder / "day1.jsonl", folder / ".." / "in", "-", "-", stdin=ORDERS)
    assert delivered(result)["email"] == 16
    assert "left out 7 repeats of a file that is read" in result.stderr


@pytest.mark.parametrize("options", [(), ("--as-delivered",)])
@pytest.mark.parametrize("out", ["out", "."])
@pytest.mark.parametrize("first_input", [".", "day1.jsonl"])
def test_earlier_output_in_the_input_is_left_out(route, folder, first_input, out, options):
    expected = delivered(route(folder / first_input, "--out", folder / out, *options))
    again = route(folder)
    assert delivered(again) == expected
    assert "left out 6 files that `route --out` wrote" in again.stderr
    assert delivered(route(folder / out / "email.jsonl", folder))["email"] == 16


def test_output_alone_can_be_read(route, folder):
    counts = delivered(route(folder, "--out", folder / "out"))
    assert delivered(route(folder / "out"))["email"] == sum(counts.values())


@pytest.mark.parametrize("out", ["out", "."])
def test_output_of_another_source_is_left_out(run, route, folder, tmp_path, out):
    for name in ("old", "older"):
        source = write(tmp_path / "other.json", [{"Name": name, "TopicArn": TOPIC}])
        assert run("route", source, folder, "--out", folder / out).exit_code == 0
    assert delivered(route(folder))["email"] == 8
    (folder / out / "old.jsonl").write_text(ORDERS * 2)
    assert delivered(route(folder))["email"] == 24


def test_output_of_other_subscriptions_is_not_counted_in_silence(run, route, folder):
    route(folder / "day1.jsonl", "--out", folder / "out")
    result = run("match", SOURCE, folder, "-s", "email", "-c")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "out: may be the output of `route --out`" in result.stderr


@pytest.mark.parametrize("options", [(), ("--as-delivered",)])
def test_output_of_another_source_with_no_note_is_not_counted(
    run, route, folder, tmp_path, options
):
    old = {"Name": "old", "TopicArn": TOPIC, "FilterPolicy": {"amount": [{"numeric": [">", 99]}]}}
    source = write(tmp_path / "other.json", [old])
    run("route", source, folder / "day1.jsonl", "--out", folder / "out", *options)
    assert os.listdir(folder / "out") == ["old.jsonl"]
    result = route(folder)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "since `old.jsonl` repeats the other input" in result.stderr
    count = (folder / "out" / "old.jsonl").read_text().count("\n")
    assert delivered(route(folder, folder / "out" / "old.jsonl"))["email"] == 8 + count
    (folder / "day1.jsonl").write_text('{"Message": "another"}')
    assert delivered(route(folder))["email"] == 1 + count


def test_a_copy_of_other_input_is_no_output(route, folder):
    (folder / "day1.jsonl").write_bytes(gzip.compress(ORDERS.encode()))
    (folder / "later").mkdir()
    (folder / "later" / "day2.jsonl").write_text(ORDERS * 2)
    assert delivered(route(folder))["email"] == 24


def test_captures_that_have_every_subscriptions_name_are_not_dropped(route, folder):
    (folder / "queues").mkdir()
    for name in delivered(route(folder)):
        (folder / "queues" / f"{name}.jsonl").write_text('{ "Message": "x" }')
    result = route(folder)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "may be the output" in result.stderr


def test_a_capture_that_has_a_subscriptions_name_is_read(route, folder):
    (folder / "email.jsonl").write_text(ORDERS)
    assert delivered(route(folder))["email"] == 16


@pytest.mark.parametrize("name", ["day1.jsonl", "capture", "empty.jsonl", "link.html"])
def test_no_report_overwrites_messages(run, folder, name):
    pytest.importorskip("matplotlib")
    (folder / "capture").write_text(ORDERS)
    (folder / "empty.jsonl").touch()
    (folder / "link.html").symlink_to("day1.jsonl")
    before = (folder / name).read_text()
    for messages in (folder / name, SHOP / "orders.jsonl"):
        result = run("cost", SOURCE, "--monthly-messages=1M", "--html", folder / name, messages)
        assert (result.exit_code, (folder / name).read_text()) == (2, before)
        assert "an input" in result.stderr


def test_an_input_that_may_not_be_read_fails_the_run(route, folder, monkeypatch):
    def forbidden(path, *_, **__):
        raise PermissionError(13, "Permission denied", path)

    write(folder / "day2.jsonl", request())
    monkeypatch.setattr("snsfilter.traffic.parts.open", forbidden, raising=False)
    result = route(folder, "--skip-unreadable")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "day1.jsonl: Permission denied" in result.stderr


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_live_pipe_is_answered_line_by_line(tmp_path, jobs):
    source = write(tmp_path / "source.json", [{"Name": "all", "TopicArn": TOPIC}])
    command = [sys.executable, "-m", "snsfilter", "match", source, "-", "--skip-unreadable"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*command, f"-j{jobs}"], **pipes, text=True, bufsize=1) as process:
        for sent, stream, answer in [
            (lines(request("a")), process.stdout, '{"Message": "a"}'),
            ("oops\n", process.stderr, "<stdin>:2: skipped: not JSON"),
            (lines(request("")), process.stderr, "<stdin>:3: Publish would refuse"),
            ('{"Message": "b\n', process.stderr, "<stdin>:4: skipped: not JSON: the line ends"),
            (lines(request() | {"TopicArn": TOPIC + "2"}), process.stderr, "<stdin>:5: leaving"),
            (json.dumps(request("c"), indent=1) + "\n", process.stdout, '{"Message": "c"}'),
        ]:
            process.stdin.write(sent)
            assert stream.readline().startswith(answer)
        process.terminate()
        assert "skipped" not in process.stderr.read()
