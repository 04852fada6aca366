"""`snsfilter serve` beside other local endpoints, under the load of `drive.py`.

fauxqs is measured if its command is on PATH (it needs Node.js 22), and the server of moto if it is
installed. `serve` writes its log to the null device; that of fauxqs is off, as it triples its cost.
"""

import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from bench.drive import Load
from bench.endpoints import started

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads another process's CPU clock")

TABLE = "The endpoint's CPU, in µs a message"
BACKLOG = 1_000_000

# fauxqs listens on every interface and has no option for that, so the listener is narrowed here.
FAUXQS = """
import net from "node:net";
const [app, port] = process.argv.slice(1), listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (options, ...rest) {
  return listen.call(this, { ...options, host: "127.0.0.1" }, ...rest);
};
await (await import(app)).startFauxqs({ port: Number(port), logger: false });
"""


def serve(*options):
    return [sys.executable, "-m", "snsfilter", "serve", *options, "--port"]


def command(name, folder):
    if name == "fauxqs":
        program = shutil.which("fauxqs") or pytest.skip("fauxqs is not installed")
        app = Path(program).resolve().with_name("app.js")
        return ["node", "--input-type=module", "--eval", FAUXQS, app.as_uri()]
    if name == "moto":
        if not (find_spec("moto") and find_spec("flask_cors")):
            pytest.skip("moto's server is not installed")
        return [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port"]
    options = name.split()[1:]
    return serve(*options, str(folder / "data.db")) if "--data" in options else serve(*options)


@pytest.mark.parametrize(
    ("name", "raw"),
    [
        ("serve", True),
        ("fauxqs", True),
        ("serve --data", True),
        ("serve --unsigned", False),
        ("fauxqs", False),
        ("serve --unsigned --data", False),
        ("serve", False),
        ("moto", True),
    ],
)
def test_cpu_for_each_message(benchmark, record, tmp_path, name, raw):
    with started(command(name, tmp_path)) as (client, server):
        start = {"start_s": server.cpu(), "start_MB": server.megabytes()}
        # moto delivers to only its first 100 subscriptions.
        load = Load(client, server, raw=raw, reached=100 if name == "moto" else None)
        figures = benchmark.pedantic(load.measure, rounds=1)
    record(TABLE, f"{name}, {'raw' if raw else 'enveloped'}", **figures, **start)


def test_16_connections(benchmark, record):
    with started(serve(), connections=16) as (client, server):
        figures = benchmark.pedantic(Load(client, server, raw=True).measure, rounds=1)
    record(TABLE, "serve, raw, 16 connections", **figures)


@pytest.mark.parametrize("options", [(), ("--unsigned",)], ids=["signed", "unsigned"])
def test_ten_receivers_share_a_signature(benchmark, record, options):
    with started(serve(*options)) as (client, server):
        figures = benchmark.pedantic(Load(client, server, raw=False, fanout=10).measure, rounds=1)
    record(TABLE, " ".join(("serve", *options)) + ", enveloped, 10 receivers", **figures)


def test_backlog(benchmark, record):
    with started(serve()) as (client, server):
        load = Load(client, server, raw=True)
        before = server.settled()
        load.fill(BACKLOG)
        filling = (server.settled() - before) / BACKLOG * 1e6
        figures = benchmark.pedantic(load.measure, kwargs={"has_backlog": True}, rounds=1)
        figures |= {"filling": filling, "MB": server.megabytes()}
    record(TABLE, f"serve, raw, {BACKLOG:,} waiting", **figures)
