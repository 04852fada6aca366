"""Lint against sample messages and known values."""

import json
import tracemalloc

import pytest

import snsfilter
from bench import workloads
from snsfilter import InputError, Message
from snsfilter.linter.registry import sample_rule
from snsfilter.linter.rules import all_rules
from tests.corpus import CORPUS, SHOP

all_rules()
RULES = {name for name, _ in sample_rule.functions}
PARCELS = CORPUS / "parcels"
EVENTS = ["order.created", "order.paid", "order.shipped"]


def message(body="{}", **attributes):
    def typed(value):
        if isinstance(value, tuple):
            return dict(zip(("DataType", "StringValue"), value, strict=True))
        return typed(("String", value) if isinstance(value, str) else ("Number", str(value)))

    text = body if isinstance(body, str) else json.dumps(body)
    return Message(text, {name: typed(value) for name, value in attributes.items()})


ELEVEN = message(**dict.fromkeys("abcdefghijk", "x"))


def orders(count):
    return [
        message(
            {"user": {"tier": "gold"}, "step": n % 3}, event=EVENTS[n % 3], amount=n, step=n % 3
        )
        for n in range(count)
    ]


@pytest.fixture
def lint(tmp_path):
    def findings(policy, samples=None, scope=None, **options):
        (tmp_path / "queue.json").write_text(json.dumps(policy, indent=1))
        found = snsfilter.lint(tmp_path / "queue.json", scope=scope, samples=samples, **options)
        return {finding.rule: finding for finding in found if finding.rule in RULES}

    return findings


@pytest.mark.parametrize(
    ("policy", "count", "rules"),
    [
        ({"event": EVENTS}, 3, []),
        ({"event": ["order.paid", "order.updated"]}, 2000, []),
        ({"event": ["order.paid", "order.refunded"]}, 15000, ["unseen-value"]),
        ({"event": ["order.refunded"]}, 6, ["unchecked-samples"]),
        ({"event": ["order.refunded"]}, 60, ["receives-nothing"]),
        ({"event": ["order.refunded"]}, 1500, ["receives-nothing", "unseen-value"]),
        ({"event": ["order.shippers"]}, 60, ["receives-nothing", "unseen-value"]),
        ({"event": ["order.paid", "order.shiped"]}, 3, ["unseen-value"]),
        ({"event": ["order.shipped", "order.shiped"]}, 60, []),
        ({"event": [{"prefix": "Order."}]}, 3, ["receives-nothing", "unseen-value"]),
        ({"event": [{"anything-but": "order_paid"}]}, 3, ["unseen-value"]),
        ({"event": [{"anything-but": "order.test"}]}, 60, []),
        ({"region": ["eu"]}, 3, ["receives-nothing", "unseen-key"]),
        ({"Event": [{"exists": False}]}, 3, ["unseen-key"]),
        ({"coupon": [{"exists": False}]}, 60, []),
        ({"coupon": [{"exists": True}]}, 6, ["unchecked-samples"]),
        ({"coupon": [{"exists": True}]}, 60, ["receives-nothing", "unseen-key"]),
        ({"event": ["order.refunded"], "reason": ["late"]}, 6, ["unchecked-samples"]),
        ({"user.tier": ["gold"]}, 3, ["receives-nothing", "wrong-scope"]),
        ({"user.tier": ["gold"], "event": EVENTS}, 3, ["receives-nothing", "unseen-key"]),
        ({"amount": ["1"]}, 3, ["receives-nothing", "wrong-type"]),
        ({"step": [{"anything-but": "1"}]}, 3, ["wrong-type"]),
        ({"amount": [{"numeric": [">", 100]}]}, 60, ["unchecked-samples"]),
        ({"amount": [{"numeric": [">", 100000]}]}, 60, ["receives-nothing"]),
        ({"event": ["order.paid"], "step": [0]}, 6, ["unchecked-samples"]),
        ({"event": ["order.paid"], "step": [0]}, 60, ["receives-nothing"]),
    ],
)
def test_rules_raised(lint, policy, count, rules):
    assert sorted(lint(policy, orders(count))) == rules


def test_unseen_value_has_its_counts_its_nearest_value_and_its_line(lint):
    finding = lint({"event": ["order.paid", "order.shiped"]}, orders(30))["unseen-value"]
    assert (finding.severity, finding.line) == ("warning", 4)
    assert finding.message == (
        '"order.shiped" matches 0 of 30 samples with `event`; '
        'the nearest value, "order.shipped", is in 10'
    )


def test_one_publisher_of_several_sends_the_wrong_type(lint):
    found = lint({"amount": [{"numeric": [">", 1]}]}, [*orders(9), message(amount="12")])
    assert list(found) == ["wrong-type"]
    assert 'String, such as "12", in 1 of 10 samples' in found["wrong-type"].message


def test_null_and_unrelated_types_are_healthy(lint):
    samples = [message({"id": value}) for value in ("a-1", None, 7)]
    assert lint({"id": ["a-1"]}, samples, "MessageBody") == {}


def test_malformed_attribute_is_the_only_thing_blamed(lint):
    bad = message(event="order.refunded", region="eu", tags=("String.Array", "gift"))
    found = lint({"event": ["order.paid", "order.refunded"]}, [*orders(3), bad])
    assert list(found) == ["invalid-attributes"]
    assert "1 of 4 samples" in found["invalid-attributes"].message
    for key in ("region", "tags"):
        assert "unseen-key" not in lint({key: ["eu"]}, [*orders(3), bad])


def test_invalid_body_matters_only_to_body_policies(lint):
    samples = [message("hello", event="order.paid")]
    assert lint({"event": ["order.paid"]}, samples) == {}
    found = lint({"step": [0]}, samples, "MessageBody")
    assert sorted(found) == ["invalid-body", "receives-nothing"]


@pytest.mark.parametrize(
    "sample",
    [
        Message('{"amount": 640}', lost_attributes=True),
        Message("{}", message(amount="640").attributes, lost_types=("amount",)),
        message(amount=("Number", "many")),
    ],
)
def test_lost_facts_and_refused_samples_are_unchecked(lint, sample):
    found = lint({"amount": [{"numeric": [">", 1]}]}, [sample] * 100)
    assert {(each.rule, each.severity) for each in found.values()} == {
        ("unchecked-samples", "note")
    }


@pytest.mark.parametrize("name", ["attrs-200", "body-200"])
@pytest.mark.parametrize("count", [3, 30, 300, 3000])
def test_healthy_workload_raises_no_warning(tmp_path, name, count):
    (tmp_path / "topic.json").write_text(json.dumps(workloads.subscriptions(name)))
    samples = (Message(*each.values()) for each in workloads.messages(name, count))
    found = snsfilter.lint(tmp_path / "topic.json", samples=samples)
    warnings = [each.message for each in found if each.rule in RULES - {"unchecked-samples"}]
    # That workload's policies test an attribute that its publisher never sends.
    assert [text for text in warnings if name != "attrs-200" or "`coupon`" not in text] == []


def test_memory_does_not_grow_with_the_samples(lint):
    def peak(count):
        tracemalloc.start()
        lint({"id": ["x"]}, (message({"id": f"{n:0200}"}) for n in range(count)), "MessageBody")
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(2_000) * 1.5 > peak(12_000)


def test_command_reads_samples_and_known_values(run):
    healthy = run(
        "lint", SHOP / "subscriptions.json", "--samples", SHOP / "orders.jsonl", "--strict"
    )
    assert healthy.exit_code == 0
    result = run(
        *("lint", PARCELS / "subscriptions.yaml", "--samples", "-", "--format", "json"),
        *("--known-values", f"event={PARCELS / 'events.txt'}", "--ignore", "receives-nothing"),
        stdin=(PARCELS / "messages.jsonl").read_text(),
    )
    findings = json.loads(result.stdout)["findings"]
    assert [(f["rule"], f["line"]) for f in findings] == [("unseen-value", 9), ("wrong-scope", 13)]


def test_samples_need_one_topic(tmp_path):
    listing = [{"Name": n, "TopicArn": n, "FilterPolicy": {"a": ["x"]}} for n in ("one", "two")]
    (tmp_path / "topics.json").write_text(json.dumps(listing))
    with pytest.raises(InputError, match="--topic"):
        snsfilter.lint(tmp_path / "topics.json", samples=SHOP / "orders.jsonl")
    found = snsfilter.lint(tmp_path / "topics.json", samples=SHOP / "orders.jsonl", topics=["two"])
    assert {name for each in found for name in each.subscriptions} == {"two"}


@pytest.mark.parametrize(
    ("alternative", "is_known"),
    [
        ("order.paid", True),
        ("order.refunded", False),
        (404, True),
        (500, False),
        ({"prefix": "order."}, True),
        ({"prefix": "parcel."}, False),
        ({"anything-but": ["order.paid", "order.payed"]}, False),
        ({"exists": True}, True),
    ],
)
def test_known_values_need_no_samples(lint, alternative, is_known):
    found = lint({"event": [alternative]}, known_values={"event": [*EVENTS, "404"]})
    assert list(found) == ([] if is_known else ["unseen-value"])


def test_known_values_of_a_key_that_no_policy_tests_are_noted(lint):
    (note,) = lint({"event": ["x"]}, known_values={"events": EVENTS}).values()
    assert (note.rule, note.help) == ("unchecked-samples", "did you mean `event`?")


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("events.txt", b'# ours\n\n a \nb,\n"c,d"\nNO # Norway'),
        ("EVENTS.TXT", 'a\r\nb\r\n"c,d"\r\nNO\r\n'.encode("utf-16")),
        ("events.json", b'["a", "b", "c,d", "NO"]'),
        ("events.yaml", b"- a\n- b\n- c,d\n- NO"),
    ],
)
def test_forms_of_a_list_of_known_values(lint, tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    found = lint({"k": ["a", "b", "c,d", "NO", "z"]}, known_values={"k": tmp_path / name})
    assert [each.message for each in found.values()] == ['"z" matches 0 of 4 known values of `k`']


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\n", "is empty"),
        ("a\nb,about b", ":2: expected one value"),
        ('{"a": 1}', "must be a list"),
    ],
)
def test_bad_list_of_known_values_is_refused(lint, tmp_path, text, words):
    (tmp_path / "events.txt").write_text(text)
    with pytest.raises(InputError, match=words):
        lint({"k": ["a"]}, known_values={"k": tmp_path / "events.txt"})


@pytest.mark.parametrize(
    ("settings", "samples", "rule", "words"),
    [
        ({}, [ELEVEN] * 3, "receives-nothing", "0 of 3 samples; 3 would pass, but raw delivery"),
        ({}, [ELEVEN, message(a="x")], "dropped-samples", "loses 1 of the 2 samples"),
        ({}, [message("x" * 300_000)], "receives-nothing", "at most 262,144 bytes"),
        ({"PendingConfirmation": "true"}, [message()], "receives-nothing", "is not confirmed"),
    ],
)
@pytest.mark.parametrize("policy", [None, {"a": ["x"]}])
def test_loss_apart_from_the_filter_is_named(tmp_path, settings, samples, rule, words, policy):
    queue = {"Name": "q", "Protocol": "sqs", "RawMessageDelivery": True, "FilterPolicy": policy}
    (tmp_path / "subs.json").write_text(json.dumps([queue | settings]))
    found = snsfilter.lint(tmp_path / "subs.json", samples=samples)
    (finding,) = (each for each in found if each.rule == rule)
    assert words in finding.message
