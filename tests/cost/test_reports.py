import re
import sys
from base64 import b64decode
from decimal import Decimal
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from snsfilter.report.numbers import dollars, percent
from tests.cost.topics import guess, on_body, plain

HOSTILE = ['<script>alert(1)</script>"><img src=x>', r"$\frac{a$ & $title", "\x1b[2J\n東京"]
TRAFFIC = guess("100M", "2KB", "--match-rate", "10%")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_the_table_gives_the_figures_and_names_what_has_none(run, write):
    source = write("s.json", [on_body("gold"), on_body(HOSTILE[2], None)])
    text = run("cost", source, *TRAFFIC).stdout
    assert re.search(r"SNS bill +\$86\.00 +\$83\.53 +\$86\.00", text)
    assert re.search(r"gold +200 +\$18\.00 +reject 15% +pays: saves \$90\.00", text)
    assert "Deliveries for `\\x1b[2J\\n東京`: the protocol is not known" in text
    assert "\x1b" not in text


def test_the_page_stands_alone_and_keeps_names_as_text(run, write, tmp_path):
    pytest.importorskip("matplotlib")
    source = write("s.json", [on_body(name, TopicArn=HOSTILE[0]) for name in HOSTILE])
    assert run("cost", source, *TRAFFIC, "--html", tmp_path / "cost.html").exit_code == 0
    page = Page((tmp_path / "cost.html").read_text("utf-8"))
    assert not page.tags & {"script", "link"}
    assert {*HOSTILE[:2], "$104.00"} <= set(page.texts)
    images = [link.removeprefix("data:image/svg+xml;base64,") for link in page.links]
    bars, sizes, curve = (set(ElementTree.fromstring(b64decode(i)).itertext()) for i in images)
    assert {*HOSTILE[:2], "$18.00", "$108.00"} <= bars
    assert "Billed minimum" in sizes
    assert "SQS" in curve


def test_the_page_names_its_extra(refusal, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "`html` extra" in refusal([plain()], *TRAFFIC, "--html", tmp_path / "cost.html")
    assert not (tmp_path / "cost.html").exists()


def test_rounding_never_shows_something_as_nothing_or_all():
    amounts = ["0", "0.00864", "0.000000123", "0.125", "1234.5"]
    assert [dollars(Decimal(each)) for each in amounts] == [
        *("$0.00", "$0.0086", "$0.00000012", "$0.13", "$1,234.50")
    ]
    shares = [percent(Decimal(each)) for each in ["0", "0.0001", "0.075", "0.9999", "1"]]
    assert shares == ["0%", "<0.1%", "7.5%", ">99.9%", "100%"]
