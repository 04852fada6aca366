"""Terragrunt's units. The merging of inputs was compared with Terragrunt 1.0.6."""

import pytest

from tests.projects import rules
from tests.sources.terraform.project import (
    block,
    covered,
    lint,
    load,
    matching,
    source,
    subscription,
    values,
)

MODULE = {"module/main.tf": block("variable v", 'default = "own"') + matching("var.v")}
SOURCE = block("terraform", 'source = "../..//module"')
INCLUDE = 'path = find_in_parent_folders("root.hcl")'


def unit(tmp_path, text, **more):
    files = {**MODULE, "units/a/terragrunt.hcl": text}
    return values(load(tmp_path, files | {n.replace("_", "."): t for n, t in more.items()}))


def test_each_unit_deploys_the_module_and_the_module_is_no_root(tmp_path):
    files = {
        f"live/{env}/terragrunt.hcl": SOURCE + f'inputs = {{ v = ["{env}"] }}'
        for env in ("dev", "prod")
    }
    assert covered(source(tmp_path, MODULE | files)) == {"dev": [["dev"]], "prod": [["prod"]]}


def test_unit_beside_its_module_gives_less_than_a_file_of_values(tmp_path):
    main = block("variable a") + block("variable b") + matching("[var.a, var.b]")
    files = {
        "main.tf": main,
        "terragrunt.hcl": "inputs = { a = 1, b = 1 }",
        "terraform.tfvars": "b = 2",
    }
    assert values(load(tmp_path, files)) == [[1, 2]]


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ("shallow", {"a": [2], "c": 3}),
        ("deep", {"a": [1, 2], "b": 1, "c": 3}),
        ("no_merge", {"a": [2], "c": 3}),
    ],
)
def test_merging(tmp_path, strategy, expected):
    own = SOURCE + block("include root", INCLUDE, f'merge_strategy = "{strategy}"')
    own += "inputs = { v = { a = [2], c = 3 } }"
    assert unit(tmp_path, own, root_hcl="inputs = { v = { a = [1], b = 1 } }") == [expected]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("path_relative_to_include()", "units/a"),
        ("path_relative_from_include()", "../.."),
        ("basename(get_terragrunt_dir())", "a"),
        ("basename(get_original_terragrunt_dir())", "a"),
        ("get_path_from_repo_root()", "units/a"),
        ("get_path_to_repo_root()", "../.."),
        ('file("${get_repo_root()}/name.txt")', "green\n"),
        ('read_terragrunt_config(find_in_parent_folders("env.hcl")).locals.name', "blue"),
        ('trimspace(file("${get_parent_terragrunt_dir()}/name.txt"))', "green"),
        ('file("name.txt")', "green\n"),
        ('try(read_terragrunt_config("env.hcl"), "beside the unit")', "beside the unit"),
        ('find_in_parent_folders("none.hcl", "fallback")', "fallback"),
    ],
)
def test_source_and_inputs_in_an_included_file(tmp_path, value, expected):
    root = block("terraform", 'source = "${get_parent_terragrunt_dir()}/module"')
    root += block("locals", f"v = {value}") + "inputs = { v = local.v }"
    others = {"env_hcl": block("locals", 'name = "blue"'), "name_txt": "green\n"}
    assert unit(tmp_path, block("include", INCLUDE), root_hcl=root, **others) == [expected]


def test_exposed_include_and_parent_that_is_no_unit(tmp_path):
    own = SOURCE + block("include root", "path = find_in_parent_folders()", "expose = true")
    own += "inputs = { v = [include.root.locals.v] }"
    parent = block("locals", "v = 7") + 'inputs = { filter_policy = "{}" }'
    assert unit(tmp_path, own, terragrunt_hcl=parent) == [[7]]


def test_file_of_values_from_extra_arguments(tmp_path):
    extra = block(
        "extra_arguments x",
        'optional_var_files = ["${get_terragrunt_dir()}/../../x.tfvars", "none"]',
    )
    own = block("terraform", 'source = "../../module"', extra) + "inputs = { v = 1 }"
    assert unit(tmp_path, own, x_tfvars="v = 2") == [2]


@pytest.mark.parametrize(
    "text",
    [
        SOURCE + 'inputs = { v = [get_env("V", "x")] }',
        SOURCE + 'inputs = yamldecode(sops_decrypt_file("s.yaml"))',
        block(
            "terraform",
            'source = "../../module"',
            block("extra_arguments x", 'arguments = ["-var", "v=1"]'),
        ),
        SOURCE + block("include", 'path = "missing.hcl"'),
        SOURCE + block("include", 'path = "terragrunt.hcl"'),
    ],
)
def test_what_is_not_known_does_not_fall_back_to_the_default(tmp_path, text):
    assert rules(lint(tmp_path, {**MODULE, "units/a/terragrunt.hcl": text})) == ["partly-checked"]


def test_topic_is_followed_through_a_dependency(tmp_path):
    files = {
        "topic/main.tf": block("resource aws_sns_topic t", 'name = "orders"')
        + block("output arn", "value = aws_sns_topic.t.arn"),
        "topic/terragrunt.hcl": "",
        "team/main.tf": subscription("null", topic="var.arn"),
        "team/terragrunt.hcl": block("dependency topic", 'config_path = "../topic"')
        + "inputs = { arn = dependency.topic.outputs.arn }",
    }
    assert [each.topic for each in load(tmp_path, files)] == ["orders"]


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ('filter_policy = jsonencode({ k = "a" })', ["invalid-syntax", "partly-checked"]),
        ('topic_arn = "t", events = ["a"]', ["skipped-file"]),
        ('cidr = "10.0.0.0/8"', []),
    ],
)
def test_remote_source(tmp_path, inputs, expected):
    text = block("terraform", 'source = "tfr:///example/thing/aws"') + f"inputs = {{ {inputs} }}"
    assert sorted(rules(lint(tmp_path, {"terragrunt.hcl": text}))) == expected


def test_own_inputs_hold_whatever_an_unread_include_gives(tmp_path):
    own = SOURCE + block("include", 'path = "missing.hcl"') + "inputs = { v = [1] }"
    assert unit(tmp_path, own) == [[1]]


def test_broken_unit_is_noted_if_any_module_subscribes(tmp_path):
    assert not rules(lint(tmp_path, {"units/a/terragrunt.hcl": "terraform {"}))
    assert "skipped-file" in rules(lint(tmp_path, MODULE))


@pytest.mark.parametrize(("key", "expected"), [("filter_policy", ["skipped-file"]), ("cidr", [])])
def test_remote_source_with_unknown_inputs(tmp_path, key, expected):
    text = block("terraform", 'source = "tfr:///example/thing/aws"')
    text += f'inputs = merge(yamldecode(sops_decrypt_file("s.yaml")), {{ {key} = "x" }})'
    assert rules(lint(tmp_path, {"terragrunt.hcl": text})) == expected


def test_subscription_beside_a_unit_with_a_source_is_not_passed_over_in_silence(tmp_path):
    files = {"units/a/terragrunt.hcl": SOURCE + "inputs = { v = [1] }"}
    files["units/a/extra.tf"] = subscription('jsonencode({ k = "bare" })', name="extra")
    assert rules(lint(tmp_path, MODULE | files)) == ["skipped-file", "invalid-syntax"]
