"""Every command, as a real process, on Ctrl-C, a closed pipe and a full disk."""

import os
import signal
import subprocess
import sys
import time
from subprocess import DEVNULL, PIPE

import pytest

from snsfilter.cli.main import cli
from tests.corpus import SHOP
from tests.orders import lines, request

resource = pytest.importorskip("resource")

SOURCE, ORDERS = SHOP / "subscriptions.json", SHOP / "orders.jsonl"
# The first argument of each but `rule` is a file that the command reads.
ARGUMENTS = {
    "route": [SOURCE, ORDERS],
    "match": [SOURCE, ORDERS],
    "rule": ["never-matches"],
    "tree": [SOURCE],
    "lint": [SOURCE],
    "explain": [SOURCE, ORDERS],
    "test": [SHOP / "routing-tests.yaml"],
    "diff": [SOURCE, SOURCE],
    "shrink": [SOURCE],
    "topic": [SOURCE],
    "cost": [SOURCE, ORDERS, "--monthly-messages", "1M"],
    "serve": [SOURCE, "--port", "0"],
}


@pytest.fixture(params=cli.list_commands(None))
def command(request):
    return [request.param, *ARGUMENTS[request.param]]


@pytest.fixture
def start():
    """`room` is the size that a file can reach, as if the disk were then full."""
    started = []

    def popen(*arguments, room=None, closed=None, **options):
        def prepare():
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            if room is not None:
                resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
            if closed:
                os.close(closed)

        options = {"stdin": DEVNULL, "stdout": PIPE, "stderr": PIPE, "text": True} | options
        # Unbuffered, Python itself would not notice a write that is cut short.
        environment = os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        words = [sys.executable, "-m", "snsfilter", *map(str, arguments)]
        started.append(subprocess.Popen(words, preexec_fn=prepare, env=environment, **options))
        return started[-1]

    yield popen
    for process in started:
        with process:
            process.kill()


def ending(process):
    """The exit status, and the last line of standard error."""
    errors = process.communicate(timeout=60)[1] or ""
    assert "Traceback" not in errors
    assert "Exception ignored" not in errors
    return process.returncode, errors.rstrip().rpartition("\n")[2]


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.fixture
def file(tmp_path):
    with (tmp_path / "output").open("w") as file:
        yield file


def test_a_closed_pipe(start, command, closed_pipe):
    status, last_line = ending(start(*command, stdout=closed_pipe))
    assert status == 141
    assert "error" not in last_line


def test_a_disk_that_fills_up(start, command, file):
    assert ending(start(*command, stdout=file, room=10)) == (2, "error: File too large")


@pytest.mark.parametrize("name", [name for name in ARGUMENTS if name != "rule"])
def test_ctrl_c(start, name, tmp_path):
    first, *others = ARGUMENTS[name]
    os.mkfifo(fifo := tmp_path / first.name)
    process = start(name, fifo, *others)
    # Opening it waits for the command to do so, which then waits for its content.
    with fifo.open("w"):
        process.send_signal(signal.SIGINT)
    assert ending(process) == (130, "error: interrupted")


@pytest.mark.parametrize("arguments", [["--version"], ["route"], ["match", SOURCE, ORDERS]])
def test_the_status_holds_when_the_error_cannot_be_written_either(start, arguments, file):
    assert ending(start(*arguments, stdout=file, stderr=file, room=0)) == (2, "")


def test_help_into_a_closed_pipe(start, closed_pipe):
    assert ending(start("--help", stdout=closed_pipe)) == (141, "")


def test_a_stream_that_was_never_open(start):
    assert ending(start("tree", SOURCE, closed=1)) == (2, "error: standard output is closed")
    assert ending(start("route", SOURCE, ORDERS, closed=2)) == (0, "")


@pytest.mark.parametrize(
    ("name", "option"), [("route", "--out"), ("test", "--junit"), ("cost", "--html")]
)
def test_a_full_disk_leaves_no_output_file(start, tmp_path, name, option):
    if option == "--html":
        # This also builds its font cache, which the command would have no room for.
        pytest.importorskip("matplotlib.font_manager")
    out = tmp_path / "out"
    process = start(name, *ARGUMENTS[name], option, out, room=100)
    assert ending(process) == (2, f"error: {out}: File too large")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_route_leaves_no_output_file(start, tmp_path, how):
    process = start("route", SOURCE, "-", "--out", tmp_path / "out", stdin=PIPE)
    while not list(tmp_path.glob("out/*/*")):
        process.stdin.write(lines(request("x" * 200_000)))
    process.send_signal(how)
    assert ending(process) == (130, "error: interrupted")
    assert list(tmp_path.iterdir()) == []


def test_an_interrupt_does_not_wait_for_a_reader_that_has_stalled(start, tmp_path):
    (tmp_path / "many").write_text(lines(request()) * 50_000)
    process = start("match", SOURCE, tmp_path / "many")
    process.stdout.readline()
    time.sleep(0.3)  # For the pipe to fill.
    process.terminate()
    assert process.wait(timeout=60) == 130


def test_match_answers_a_live_pipe_at_once(start):
    process = start("match", SOURCE, "-", stdin=PIPE)
    print(lines(request()), file=process.stdin, flush=True)
    assert process.stdout.readline() == lines(request())
