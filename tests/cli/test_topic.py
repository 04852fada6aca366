import csv
import json

import pytest

from snsfilter.analysis import topic as overview_of
from snsfilter.analysis.overview import MAX_COMPARED
from snsfilter.base.errors import InputError
from snsfilter.sns import Filter, Subscription, Topic
from tests.cli.diffing import subscription

POLICIES = {
    "orders": {"event": [{"prefix": "order."}]},
    "twin": {"event": [{"wildcard": "order.*"}]},
    "paid": {"event": ["order.paid"]},
    "large": {"event": ["order.paid", "refund"], "amount": [{"numeric": [">", 9]}]},
    "stock": {"event": ["stock"]},
    "dead": {"no such name": [1]},
}


@pytest.fixture
def topic(run, tmp_path):
    def run_topic(policies, *options):
        source = tmp_path / "subscriptions.json"
        listed = [{"Name": name, "FilterPolicy": policy} for name, policy in policies.items()]
        source.write_text(json.dumps(listed))
        result = run("topic", source, *options)
        assert result.exit_code == 0
        return json.loads(result.stdout) if "json" in options else result.stdout

    return run_topic


def test_each_pair_is_identical_contained_overlapping_or_apart(topic):
    found = topic(POLICIES, "--format", "json")
    assert (found["room"], found["never_match"]) == (194, ["dead"])
    assert found["identical"] == [["orders", "twin"]]
    assert found["contains"] == [{"wider": x, "narrower": "paid"} for x in ("orders", "twin")]
    overlaps = [each["subscriptions"] for each in found["overlaps"]]
    assert overlaps == [[name, "large"] for name in ("orders", "twin", "paid")]
    assert found["unrouted"]["message"]["MessageAttributes"]["event"]["StringValue"] == "other"


def test_each_event_name_has_its_receivers(topic):
    events = topic(POLICIES | {"all": None}, "--format", "json")["events"]
    assert [(each["name"], each["always"], each["sometimes"]) for each in events] == [
        ("order.paid", ["orders", "twin", "paid", "all"], ["large"]),
        ("refund", ["all"], ["large"]),
        ("stock", ["stock", "all"], []),
    ]


def test_thousands_of_event_names_are_all_decided(topic):
    names = [f"event-{number:04}" for number in range(2000)]
    policies = {f"s{n}": {"event": [{"anything-but": names[n::40]}]} for n in range(40)}
    events = topic(policies, "--format", "json")["events"]
    assert [each["always"] for each in events] == [
        [f"s{n}" for n in range(40) if n != number % 40] for number in range(2000)
    ]


def test_a_key_too_long_to_publish_is_no_error(topic):
    assert topic({"a": {"k" * 262_130: ["a"]}}, "--format", "json")["never_match"] == ["a"]


def test_text_says_which_claims_assume_single_values(topic):
    text = topic(POLICIES)
    assert "Identical (arrays included)\n  orders, twin\n" in text
    assert "Overlaps (assumes single values)\n  orders overlaps large\n" in text


def test_a_refused_policy_is_counted_and_leaves_nobody_unknown(topic):
    text = topic({"wide": {key: [1] for key in "abcdef"}, "paid": POLICIES["paid"]})
    assert "6/5" in text
    assert "unknown: 1 policy not checked" in text


def test_a_huge_topic_is_counted_but_not_compared(topic):
    found = topic({f"s{n}": {"k": [n]} for n in range(MAX_COMPARED + 1)}, "--format", "json")
    assert (found["compared"], found["room"]) == (False, -301)


def test_it_starts_with_who_receives_which_event(topic):
    assert topic(POLICIES | {"all": None}).splitlines()[:6] == [
        "Who receives each `event` (assumes single values)",
        "  (every one): all",
        "  order.paid: orders, twin, paid; if other keys allow, large",
        "  refund: if other keys allow, large",
        "  stock: stock",
        '  (named by {"prefix": "order."}): orders',
    ]


def test_an_event_that_no_policy_spells_out_has_its_receivers(topic):
    policies = POLICIES | {"all": None, "bad": {"event": []}}
    assert topic(policies, "--event", "order.sent").splitlines()[1:] == [
        "  order.sent: orders, twin, all",
        "  (not checked): bad",
    ]


def test_cells_stay_text(topic):
    policies = {"=cmd|x": {"event": ["@a", 'b,"\n']}}
    assert list(csv.reader(topic(policies, "--format", "csv").splitlines()))[1:] == [
        ["'@a", "'=cmd|x", "always", "'=cmd|x"],
        ['b,"\\n', "'=cmd|x", "always", "'=cmd|x"],
    ]
    assert topic(policies, "--format", "markdown").splitlines()[2] == r"| `@a` | `=cmd\|x` |  |"


def test_an_unconfirmed_subscription_receives_no_event():
    policy = Filter('{"event": ["paid"]}')
    overview = overview_of([Subscription("a", policy), Subscription("b", policy, confirmed=False)])
    assert (overview.events["paid"].always, overview.never_match) == (["a"], ["b"])


def test_python_refuses_subscriptions_of_several_topics():
    on = [Subscription(name, subscribed_to=Topic(name)) for name in "ab"]
    with pytest.raises(InputError, match="on 2 topics"):
        overview_of(on)


def test_a_config_that_is_named_joins_topics_for_every_command(write, run):
    for side, name in (("old", "var.topic"), ("new", "var.orders")):
        write(f"{side}/a/main.tf", subscription())
        write(f"{side}/b/main.tf", subscription(name="u", topic_arn=name))
    config = write("c.toml", '[topics]\no = ["orders", "var.topic", "var.orders"]')
    both = [f"aws_sns_topic_subscription.{name}" for name in "su"]
    test = {"message": "x", "attributes": {"event": "paid"}, "to": both}
    for command in (
        ["lint", "old", "--topic", "o"],
        ["topic", "old"],
        ["test", write("t.json", {"source": "old", "tests": [test]})],
        ["diff", "old", "new"],
        ["cost", "old", "--monthly-messages", "9", "--message-bytes", "9"],
    ):
        assert run(*command).exit_code != 0
        assert run(*command, "--config", config).exit_code == 0
