import json
import re

from tests.cli.diffing import TERRAFORM
from tests.corpus import CORPUS, SHOP

OLD, NEW = SHOP / "subscriptions.json", CORPUS / "edits" / "subscriptions.json"


def test_samples_are_counted_for_each_subscription(changes):
    found = changes(OLD, NEW, "--samples", SHOP / "orders.jsonl", status=1)
    lines = (SHOP / "orders.jsonl").read_text().splitlines()
    amounts = [json.loads(x).get("MessageAttributes", {}).get("amount") for x in lines]
    numbers = [float(x["StringValue"]) for x in amounts if x and x["DataType"] == "Number"]
    lost = sum(500 <= number < 1000 for number in numbers)
    assert [(x["relation"], x["samples_lost"]) for x in found] == [
        *[("same", 0)] * 2,
        ("narrower", lost),
        ("wider", 0),
        *[("same", 0)] * 2,
    ]
    assert lost
    assert found[3]["samples_gained"]


def test_bare_policies_pair_whatever_their_files_are_called(write, changes):
    old, new = write("old.json", {"k": ["a"]}), write("new.json", {"k": ["a", "b"]})
    (change,) = changes(old, new, status=0)
    assert (change["relation"], change["lost"]) == ("wider", None)
    assert change["gained"]["MessageAttributes"]["k"]["StringValue"] == "b"
    (change,) = changes(old, old, "--old-scope", "MessageBody", status=1)
    assert change["relation"] == "different"


def test_added_is_safe_and_removed_is_not(write, changes):
    one = write("one.json", [{"Name": "a"}])
    two = write("two.json", [{"Name": "a"}, {"Name": "b", "FilterPolicy": {"k": [1]}}])
    assert changes(one, two, status=0)[1]["gained"]
    removed = changes(two, one, status=1)[1]
    assert (removed["subscription"], removed["relation"]) == ("b", "removed")


def test_a_policy_that_is_not_known_fails_only_if_it_changes(write, changes):
    old = write("old/main.tf", TERRAFORM % "jsonencode({ k = [var.kind] })")
    moved = write("moved/main.tf", "\n\n" + TERRAFORM % "jsonencode({k=[var.kind]})")
    assert changes(old, moved, status=0)[0]["relation"] == "same"
    new = write("new/main.tf", TERRAFORM % "jsonencode({ k = [upper(var.kind)] })")
    (change,) = changes(old, new, "--samples", SHOP / "orders.jsonl", status=1)
    assert (change["relation"], change["samples_lost"]) == ("unknown", None)
    assert "--var kind=VALUE" in change["notes"][0]
    assert changes(old, new, "--var", "kind=A", status=0)[0]["relation"] == "same"


def test_only_the_old_policy_may_be_one_that_sns_refuses(run, write, changes):
    refused = write("refused.json", {"$or": [{"k": [n]} for n in range(6)]})
    repaired = write("repaired.json", {"k": list(range(6))})
    assert changes(refused, repaired, status=0)[0]["relation"] == "same"
    assert changes(write("bad.json", {"k": 1}), repaired, status=0)[0]["relation"] == "repaired"
    (shorter,) = changes(refused, write("shorter.json", {"k": list(range(5))}), status=0)
    assert (shorter["relation"], "`narrower`" in shorter["notes"][0]) == ("repaired", True)
    result = run("diff", repaired, refused)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "refused.json:1" in result.stderr


def test_markdown_keeps_users_text_as_text_and_fits_a_comment(run, write):
    names = ["`@all`\n# [x](y)", *(f"{number}{'x' * 300}" for number in range(300))]
    old = write("old.json", [{"Name": name} for name in names])
    text = run("diff", old, write("new.json", [{"Name": "a"}]), "--format", "markdown").stdout
    assert "#### `` `@all`\\n# [x](y) ``: removed" in text
    assert len(text) < 65_536
    assert "did not fit" in text


def test_topic_chooses_on_each_side_by_its_own_names(run, write, changes):
    def source(name, topic, values):
        chosen = {"Name": "a", "TopicArn": topic, "FilterPolicy": {"k": values}}
        return write(name, [chosen, {"Name": name, "TopicArn": "stock"}])

    old = source("old.json", "arn:aws:sns:eu-west-1:111122223333:orders", [1, 2])
    (change,) = changes(old, source("new.json", "orders", [1]), "--topic", "orders", status=1)
    assert change["relation"] == "narrower"
    renamed = source("renamed.json", "Sales", [1, 2])
    assert "in the old source, no topic" in run("diff", old, renamed, "--topic", "Sales").stderr
    (change,) = changes(old, renamed, "--topic", "Sales", "--topic", "orders", status=0)
    assert change["relation"] == "same"


def test_one_source_alone_is_a_usage_error(run):
    assert run("diff", OLD).exit_code == 2


def test_text_says_how_many_samples_are_lost_and_where(run):
    result = run("diff", OLD, NEW, "--samples", SHOP / "orders.jsonl")
    said = " ".join(result.stdout.split())
    assert re.search(r"of 8 messages, 2 lost \(first at \S*orders.jsonl:\d\) and 0 gained", said)
