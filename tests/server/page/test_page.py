import json
import os
import re
import shutil
import subprocess
from html import unescape

import pytest

from snsfilter.server import running
from tests.server.wire import tags

MARKUP = "</pre><img src=x onerror='document.title=1'><script>document.title=1</script>"
HOOK = "http://user:hunter22@localhost:1/in?token=s3cr3t"


@pytest.fixture
def client(tmp_path, connect):
    source = tmp_path / "subscriptions.json"
    subscriptions = [
        {"Name": "all", "RawMessageDelivery": True},
        {"Name": "some", "FilterPolicy": {"kind": [MARKUP]}},
        {"Name": "hook", "Protocol": "http", "Endpoint": HOOK, "FilterPolicy": {"never": [1]}},
    ]
    source.write_text(json.dumps(subscriptions))
    with running(source, deliver={"hook": HOOK}) as endpoint:
        client = connect(endpoint.url)
        attribute = {"Name": "kind", "Value.DataType": "String", "Value.StringValue": MARKUP + "!"}
        fields = {f"MessageAttributes.entry.1.{key}": value for key, value in attribute.items()}
        fields |= {"TopicArn": endpoint.topic_arn("topic"), "Subject": MARKUP}
        reply = client.query("Publish", fields | {"Message": f"{MARKUP} {HOOK} \u202e"})
        [client.message_id] = tags("MessageId", reply)
        yield client


def every_page(client):
    pages, waiting = {}, ["/_snsfilter/"]
    for path in waiting:
        if path not in pages:
            status, _, pages[path] = client.request("GET", path)
            assert status == 200
            waiting += map(unescape, re.findall(r'<a href="([^"]*)"', pages[path]))
    return pages


def test_pages_show_text_as_text_and_no_secret(client):
    pages = every_page(client)
    assert len(pages) == 6
    for page in pages.values():
        assert not re.search("<img|<script|hunter22|s3cr3t|\u202e", page)
    assert sum(MARKUP in unescape(page) for page in pages.values()) == 3


def test_message_has_every_outcome_and_looking_consumes_nothing(client):
    page = unescape(every_page(client)[f"/_snsfilter/?message={client.message_id}"])
    outcomes = re.findall(r'"Subscription"><div>(\w+).*?(delivered|filtered out)', page, re.S)
    assert outcomes == [("all", "delivered"), ("some", "filtered out"), ("hook", "filtered out")]
    assert "MISS  kind" in page
    [message] = client.receive("all", AttributeNames=["All"])
    assert message["Attributes"]["ApproximateReceiveCount"] == "1"


def test_what_is_gone_is_not_found(client):
    assert client.request("GET", "/_snsfilter/?queue=gone")[0] == 404


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_chromium_shows_a_message_as_text_on_a_phone(client, tmp_path):
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom
    --disable-background-networking --disable-component-update --window-size=360,740""".split()  # noqa: SIM905
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    url = f"{client.url}/_snsfilter/?message={client.message_id}"
    command = ["chromium", *flags, f"--user-data-dir={tmp_path / 'profile'}", url]
    page = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout
    assert "<title>snsfilter</title>" in page
    assert "&lt;script&gt;" in page
    assert "<img" not in page
