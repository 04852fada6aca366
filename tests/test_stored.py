"""What users stored with an earlier release still opens, whole."""

import json
import pickle

import pytest

import snsfilter
from tests.corpus import ROOT

FIRST = ROOT / "corpus" / "stored" / "1"
GOLD_ORDER = '{"customer": {"tier": "gold"}}'


def test_pickles():
    router, gold, policy = pickle.loads((FIRST / "matchers.pickle").read_bytes())
    receivers = router.route(GOLD_ORDER, snsfilter.attributes({"amount": 640}))
    assert receivers == ["email", "analytics", "fraud-check", "gold-customers"]
    assert (gold.matches(GOLD_ORDER), gold.matches("{}"), policy.text) == (True, False, '{"a":[1]}')


def test_routing_tests(run):
    assert run("test", FIRST / "routing-tests.yaml").stdout.endswith("4 passed, 0 failed\n")


def test_config():
    source = ROOT / "corpus" / "templates" / "warning-yaml-no"
    assert "yaml-retyped" in {each.rule for each in snsfilter.lint(source)}
    found = snsfilter.lint(source, config=FIRST / "config.toml")
    assert "yaml-retyped" not in {each.rule for each in found}


def test_prices(run):
    traffic = ["--monthly-messages", "50M", "--message-bytes", "2KB", "--match-rate", "10%"]
    prices = ["--prices", FIRST / "prices.json", "--format", "json"]
    result = json.loads(run("cost", FIRST / "subscriptions.json", *traffic, *prices).stdout)
    assert (result["total_usd"], result["prices_date"]) == (36.94, "2025-06-05")


@pytest.mark.parametrize(
    ("name", "options", "frauds"),
    [
        ("requests", [], 2),
        ("envelopes", [], 2),
        ("raw", [], 2),
        ("lost-types", ["--attribute-type=amount=Number", "--attribute-type=tags=String.Array"], 2),
        ("lost-attributes", ["--no-attributes"], 0),
    ],
)
def test_routed_messages(run, name, options, frauds):
    given = FIRST / "subscriptions.json", FIRST / "out" / f"{name}.jsonl"
    result = json.loads(run("route", *given, *options, "--format", "json").stdout)
    counts = {each["name"]: each["delivered"] for each in result["subscriptions"]}
    assert (counts["email"], counts["gold-customers"], counts["fraud-check"]) == (3, 2, frauds)
