import pytest

from tests.corpus import SHOP
from tests.orders import FORMATS, delivered

boto3 = pytest.importorskip("boto3")
moto_server = pytest.importorskip("moto.server")

ARCHIVE = (FORMATS / "firehose-enveloped.gz").read_bytes()
OBJECTS = {
    "good/2026/10/20/a": ARCHIVE,
    "good/2026/10/21/": b"",
    "good/2026/10/21/b c+d": ARCHIVE,
    "good/2026/11/01/e": (FORMATS / "sns-envelopes.txt").read_bytes(),
    "day1.gz": ARCHIVE,
    "odd//a": ARCHIVE,
    "odd/b": b"",
    "odd/b/c": ARCHIVE,
    "odd/b/d//e": ARCHIVE,
    "odd/.hidden/f": ARCHIVE,
    "cut/a": ARCHIVE,
    "cut/b": ARCHIVE[:-20],
}


@pytest.fixture(scope="module")
def endpoint():
    server = moto_server.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = "http://{}:{}".format(*server.get_host_and_port())
    s3 = boto3.client("s3", endpoint_url=url)
    s3.create_bucket(Bucket="traffic")
    for key, content in OBJECTS.items():
        s3.put_object(Bucket="traffic", Key=key, Body=content)
    yield url
    server.stop()


@pytest.fixture
def route(run, endpoint, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    return lambda *rest: run("route", SHOP / "subscriptions.json", "--format", "json", *rest)


@pytest.mark.parametrize(
    ("path", "count"),
    [
        ("good", 9),
        ("good/2026/10/", 6),
        ("good/2026/10/2", 6),
        ("cut/a", 3),
        ("day1", 3),
        ("odd/.hidden", 3),
        ("odd", 9),
        ("odd/b", 6),
        ("odd//a", 3),
        ("odd//", 3),
    ],
)
def test_reads_a_folder_a_prefix_or_an_object(route, path, count):
    assert delivered(route(f"s3://traffic/{path}"))["email"] == count


def test_workers_read_objects(route, monkeypatch):
    monkeypatch.setattr("snsfilter.traffic.s3.REQUEST_SIZE", 500)
    assert delivered(route("s3://traffic/good", "--jobs", 2))["email"] == 9


@pytest.mark.parametrize(
    ("url", "error"),
    [
        ("s3://traffic/cut", "s3://traffic/cut/b: the gzip data is truncated"),
        ("s3://traffic", "s3://traffic/cut/b: the gzip data is truncated"),
        ("s3://traffic/none", "s3://traffic/none: holds no files"),
        ("s3://no-bucket/a", "s3://no-bucket/a: "),
        ("s3://", "s3://: names no bucket"),
    ],
)
def test_what_cannot_be_read_fails_the_run_and_is_named(route, url, error):
    result = route(url, "--skip-unreadable")
    assert (result.exit_code, result.stdout) == (2, "")
    assert error in result.stderr
