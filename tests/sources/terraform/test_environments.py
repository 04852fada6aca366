"""Files of values and workspaces, each of which is an environment."""

import json

import pytest

from snsfilter.sources.resources import MAX_ENVIRONMENTS
from tests.projects import write
from tests.sources.terraform.project import block, call, covered, load, matching, source, values

MAIN = block("variable v", 'default = "own"') + matching("[var.v]")


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("prod.tfvars", "prod"),
        ("Prod.TFVARS", "Prod"),
        ("envs/prod.tfvars", "prod"),
        ("prod/terraform.tfvars", "prod"),
        ("environments/prod/eu.auto.tfvars", "prod/eu"),
        ("default.tfvars", "default.tfvars"),
    ],
)
def test_file_that_is_not_loaded_by_itself(tmp_path, file, name):
    found = source(tmp_path, {"main.tf": MAIN, file: 'v = "given"'})
    assert covered(found) == {"default": [["own"]], name: [["given"]]}


def test_file_lies_over_the_automatic_ones_and_under_options(tmp_path):
    files = {
        "main.tf": "".join(block(f"variable {n}") for n in "abc")
        + matching("[var.a, var.b, var.c]"),
        "terraform.tfvars": "a = 1\nb = 1\nc = 1",
        "prod.tfvars.json": {"b": 2, "c": 2},
    }
    assert covered(source(tmp_path, files, variables={"c": "3"}))["prod"] == [[1, 2, "3"]]


def test_defaults_that_lack_a_value_are_not_an_environment(tmp_path):
    files = {"main.tf": block("variable v") + matching("[var.v]"), "prod.tfvars": "v = 1"}
    assert covered(source(tmp_path, files)) == {"prod": [[1]]}


def test_settings_of_a_backend_are_no_environment(tmp_path):
    found = source(tmp_path, {"main.tf": MAIN, "backend.tfvars": 'bucket = "b"'})
    assert found.environments == ["default"]


def test_file_belongs_to_the_nearest_module(tmp_path):
    files = {"main.tf": MAIN, "inner/main.tf": MAIN, "inner/env/prod.tfvars": "v = 1"}
    assert covered(source(tmp_path, files)) == {"default": [["own"], ["own"]], "prod": [[1]]}


def test_choosing_a_file_leaves_the_others_out(tmp_path):
    files = {"main.tf": MAIN, "dev.tfvars": "v = 1", "prod.tfvars": "v = 2"}
    assert covered(source(tmp_path, files, var_files=[tmp_path / "dev.tfvars"])) == {
        "default": [[1]]
    }


def test_broken_file_makes_its_environment_unknown(tmp_path):
    found = source(tmp_path, {"main.tf": MAIN, "prod.tfvars": "v = ["})
    (subscription,) = found.stack("prod").subscriptions
    assert "prod.tfvars" in subscription.filter.text.reason


def test_subscription_that_only_one_environment_has_is_not_switched_off(tmp_path):
    main = block("variable n", "default = 0") + matching("[1]", "count = var.n")
    assert source(tmp_path, {"main.tf": main}).default.problems.switched_off
    assert not source(tmp_path, {"prod.tfvars": "n = 1"}).default.problems.switched_off


def test_past_the_limit_the_rest_is_reported(tmp_path):
    files = {f"envs/{n:03}.tfvars": f"v = {n}" for n in range(MAX_ENVIRONMENTS + 1)}
    found = source(tmp_path, {"main.tf": MAIN, **files})
    assert len(found.environments) == 1 + MAX_ENVIRONMENTS
    (before,) = found.default.problems.unread
    (after,) = source(tmp_path, {max(files): "v = 0"}).default.problems.unread
    assert before.content != after.content


REST = "default-workspace"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("local.by[terraform.workspace]", {"dev": 1, "prod": 2}),
        ("local.by[local.env]", {"dev": 1, "prod": 2}),
        ("lookup(local.by, local.env, 0)", {"dev": 1, "prod": 2, REST: 0}),
        ("try(local.by[local.env], 0)", {"dev": 1, "prod": 2, REST: 0}),
        ('local.env == "prod" ? 1 : 0', {"prod": 1, REST: 0}),
        ('contains(["a", "b"], local.env) ? 1 : 0', {"a": 1, "b": 1, REST: 0}),
        ("{ default = 0, prod = 1 }[local.env]", {"prod": 1, REST: 0}),
    ],
)
def test_workspaces_that_the_code_looks_up(tmp_path, value, expected):
    main = block("locals", "by = { dev = 1, prod = 2 }", "env = terraform.workspace")
    found = covered(source(tmp_path, {"main.tf": main + matching(f"[{value}]")}))
    assert found == {name: [[number]] for name, number in expected.items()}


def test_workspace_tested_in_another_way_stays_unchecked(tmp_path):
    value = '[terraform.workspace == "a" ? 1 : startswith(terraform.workspace, "b") ? 2 : 3]'
    stack = source(tmp_path, {"main.tf": matching(value)}).default
    assert stack.own_roots
    assert stack.subscriptions[0].filter.text.variables == ("terraform.workspace",)


def test_file_goes_with_the_workspace_of_its_name(tmp_path):
    files = {
        "main.tf": block("variable v") + call("./m", "v = var.v"),
        "m/main.tf": matching("[var.v, { prod = 2 }[terraform.workspace]]"),
        "prod.tfvars": "v = 1",
    }
    assert values(load(tmp_path, files, environment="prod")) == [[1, 2]]


@pytest.mark.parametrize("named", ["", "main.tf", "envs/prod.tfvars"])
def test_lint_finds_what_fails_only_in_production(tmp_path, run, named):
    main = block("variable on", "default = false") + matching("var.on ? [] : [1]")
    write(tmp_path, {".git/HEAD": "", "main.tf": main, "envs/prod.tfvars": "on = true"})
    result = run("lint", tmp_path / named, "--format", "json")
    (finding,) = json.loads(result.stdout)["findings"]
    assert (finding["rule"], finding["environment"]) == ("invalid-syntax", "prod")


def test_broken_file_is_not_quoted(tmp_path, run):
    write(tmp_path, {"main.tf": MAIN, "prod.tfvars": 'v "hunter2" = = 1'})
    output = run("lint", tmp_path).output
    assert ("prod.tfvars" in output, "hunter2" in output) == (True, False)


def test_module_that_an_example_calls_keeps_its_environments(tmp_path):
    files = {"main.tf": MAIN, "prod.tfvars": "v = 2", "example/main.tf": call("..", "v = 1")}
    assert covered(source(tmp_path, files)) == {"default": [[1]], "prod": [[2]]}


def test_file_of_no_module_is_noted_if_a_subscription_uses_what_it_sets(tmp_path):
    files = {"module/main.tf": MAIN, "envs/prod.tfvars": "v = 1", "envs/vpc.tfvars": "cidr = 1"}
    (unread,) = source(tmp_path, files).default.problems.unread
    assert unread.span.file.endswith("prod.tfvars")


def test_shared_file_lies_under_each_environment(tmp_path):
    files = {
        "main.tf": block("variable a") + block("variable b") + matching("[var.a, var.b]"),
        "common.tfvars": "a = 1\nb = 1",
        "envs/prod.tfvars": "b = 2",
    }
    assert covered(source(tmp_path, files)) == {"prod": [[1, 2]]}


@pytest.mark.parametrize(
    ("default", "value", "expected"),
    [
        ('"dev"', "{ dev = 1, prod = 2 }[var.env]", {"default": 1, "prod": 2}),
        ('"dev"', 'var.env == "prod" ? 2 : 1', {"default": 1, "prod": 2}),
        ('"prod"', 'var.env == "prod" ? 2 : 1', {"default": 2, "other": 1}),
        (None, 'var.env == "prod" ? 2 : 1', {"prod": 2, "other": 1}),
        ('"dev"', "var.env", {"default": "dev"}),
    ],
)
def test_stages_that_a_variable_is_tested_against(tmp_path, default, value, expected):
    main = block("variable env", f"default = {default}" if default else "") + matching(f"[{value}]")
    found = covered(source(tmp_path, {"main.tf": main}))
    assert found == {name: [[held]] for name, held in expected.items()}


@pytest.mark.parametrize(
    ("folder", "more", "options"),
    [
        ("envs/dev", {}, {}),
        ("app", {"app/terraform.tfvars": 'env = "dev"'}, {}),
        ("app", {}, {"variables": {"env": "dev"}}),
    ],
)
def test_stage_that_is_settled_is_not_varied(tmp_path, folder, more, options):
    main = block("variable env", 'default = "dev"') + matching('[var.env == "prod"]')
    found = source(tmp_path, {f"{folder}/main.tf": main, **more}, **options)
    assert found.environments == ["default"]
