"""Work that each instance repeats is done once, so that a block can have all its 10,000."""

import json

import pytest

from snsfilter.sources.terraform import budget
from tests.sources.terraform.project import call, load, matching, subscription, values

COUNT = 600
TEAMS = {f"team-{n:04}": [f"event-{n}"] for n in range(COUNT)}
DATA = 'locals { teams = jsondecode(file("teams.json")) }\n'
COUNTED = "count = length(keys(local.teams))"
EACH = "for_each = local.teams"
SHAPES = {
    "keys": matching("local.teams[keys(local.teams)[count.index]]", COUNTED),
    "values": matching("element(values(local.teams), count.index)", COUNTED),
    "for": matching("[for v in local.teams : v][count.index]", COUNTED),
    "index": matching("values(local.teams)[index(keys(local.teams), each.key)]", EACH),
    "contains": matching("contains(keys(local.teams), each.key) ? each.value : []", EACH),
    "file": matching('jsondecode(file("teams.json"))[each.key]', EACH),
    "conditional": matching('(each.key != "" ? local.teams : {})[each.key]', EACH),
    "splat": 'resource "a_b" "c" {\n count = length(local.teams)\n'
    " v = values(local.teams)[count.index]\n}\n"
    + matching("element(a_b.c.*.v, count.index)", COUNTED),
    "module": call("./m", COUNTED, "teams = local.teams", "n = count.index"),
}
MODULE = 'variable "teams" { type = map(list(string)) }\n' + matching("values(var.teams)[var.n]")


@pytest.mark.parametrize("shape", SHAPES)
def test_steps_grow_with_the_instances(tmp_path, monkeypatch, shape):
    monkeypatch.setattr(budget, "MAX_STEPS", 1000 + 40 * COUNT)
    monkeypatch.setattr(budget, "STEPS_PER_INSTANCE", 150)
    files = {"main.tf": DATA + SHAPES[shape], "teams.json": json.dumps(TEAMS)}
    files |= {"m/main.tf": MODULE} if shape == "module" else {}
    assert values(load(tmp_path, files)) == list(TEAMS.values())


def test_try_catches_a_missing_file(tmp_path):
    text = subscription('try(file("${each.key}.json"), null)', 'for_each = toset(["all", "paid"])')
    loaded = load(tmp_path, {"main.tf": text, "paid.json": '{"kind":["paid"]}'})
    assert [each.policy_text for each in loaded] == [None, '{"kind":["paid"]}']


@pytest.mark.parametrize(
    "use", ["var.v", "upper(var.v)", 'split("-", var.v)[1]', 'sensitive("hunter2hunter")']
)
def test_sensitive_value_is_not_shown(tmp_path, run, use):
    (tmp_path / "terraform.tfvars").write_text('v = "key-hunter2hunter"')
    (tmp_path / "main.tf").write_text('variable "v" { sensitive = true }\n' + matching(f"[{use}]"))
    output = run("explain", tmp_path, "-m", "x", "-a", "k=other").output
    assert "****" in output
    assert "hunter2" not in output.lower()


def test_one_instance_of_an_unknown_set_is_read_by_its_key(tmp_path):
    topics = 'variable "names" {}\nresource "aws_sns_topic" "t" {\n for_each = var.names\n'
    topics += ' name = "shop-${each.key}"\n}\n'
    main = topics + matching('[aws_sns_topic.t["orders"].name]')
    assert values(load(tmp_path, {"main.tf": main})) == [["shop-orders"]]
