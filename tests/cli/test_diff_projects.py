"""Whole projects, as teams lay them out, compared as two folders and as a large Git repository."""

import shutil
import subprocess

import pytest

from snsfilter.analysis import against
from snsfilter.sources import read
from tests.cli.diffing import subscription
from tests.cli.edits import PLAIN, READER, by_file, by_variable, version
from tests.cli.edits.harmless import HARMLESS
from tests.cli.edits.losing import LOSING
from tests.projects import write


def commit(folder):
    author = "-c", "user.name=a", "-c", "user.email=a@example.com"
    for command in (["init"], ["add", "-f", "."], [*author, "commit", "--no-gpg-sign", "-m", "a"]):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize("name", LOSING | HARMLESS)
def test_only_an_edit_that_may_lose_messages_fails(tmp_path, run, monkeypatch, name):
    files, status = (LOSING | HARMLESS)[name], int(name in LOSING)
    old, new = version(tmp_path / "old", files, 1), version(tmp_path / "new", files, 2)
    assert run("diff", old, new).exit_code == status
    assert run("diff", new, shutil.copytree(new, tmp_path / "copy")).exit_code == 0

    commit(old)
    (old / ".git").rename(new / ".git")
    monkeypatch.setattr(against, "MOST_FILES_READ_WHOLE", 0)
    assert run("diff", "--against", "HEAD", new).exit_code == status


def test_a_policys_parameter_that_a_script_sets_is_not_checked(tmp_path, run):
    result = run("lint", version(tmp_path, LOSING["deploy script"], 1), "--require-checked")
    assert result.exit_code == 1
    assert "it gives `K` a value" in result.stdout
    assert run("lint", tmp_path, "--require-checked", "--var", "K=a").exit_code == 0


def test_a_subscription_that_its_path_sets_apart_is_not_left_out_in_silence(tmp_path, run):
    declared = 'resource "aws_sns_topic" "t" { name = "orders" }'
    looked_up = 'data "aws_sns_topic" "t" { name = "orders" }'
    files = {
        "prod/main.tf": subscription(more=declared, topic_arn="aws_sns_topic.t.arn"),
        "ab-test/main.tf": subscription(more=looked_up, topic_arn="data.aws_sns_topic.t.arn"),
    }
    remarks = run("topic", write(tmp_path, files), "--topic", "prod:orders").stderr
    assert "`ab-test:orders`, which may be this topic too" in remarks


def test_nor_is_one_that_reads_the_topic_through_ssm(tmp_path, run):
    declared = (
        'resource "aws_sns_topic" "t" { name = "orders" }\n'
        'resource "aws_ssm_parameter" "t" {\n name = "/t"\n value = aws_sns_topic.t.arn\n}'
    )
    owner = subscription(more=declared, topic_arn="aws_sns_topic.t.arn")
    write(tmp_path, {"prod/main.tf": owner, "ab-test/main.tf": READER})
    remarks = run("topic", tmp_path, "--topic", "orders").stderr
    assert "`ssm:/t`, which may be this topic too" in remarks


@pytest.mark.parametrize(
    "files",
    [
        by_file("var.env", "kinds: []", 'default = "dev"'),
        by_file("terraform.workspace", "kinds: []"),
        by_variable('{ x-dev = ["a"], x-prod = [] }["x-${var.env}"]', more='variable "env" {}'),
    ],
)
def test_lint_checks_a_stage_that_a_built_key_or_path_names(tmp_path, run, files):
    result = run("lint", write(tmp_path, files))
    assert result.exit_code == 1
    assert "environment: `prod`" in result.stdout
    assert "sizes" not in result.stdout


def test_a_source_that_was_moved_is_not_simply_added(tmp_path, run):
    commit(write(tmp_path, {"a/t.yaml": PLAIN}))
    write(tmp_path, {"c/t.yaml": PLAIN})
    assert run("diff", "--against", "HEAD", tmp_path / "c").exit_code == 0
    (tmp_path / "a").rename(tmp_path / "b")
    result = run("diff", "--against", "HEAD", tmp_path / "b")
    assert result.exit_code == 1
    assert "moved from `a/t.yaml`" in result.stdout


def test_an_empty_default_that_only_a_switch_reaches_is_no_error(tmp_path, run):
    files = by_variable('var.k ? var.kinds : ["z"]', "false", 'variable "kinds" { default = [] }')
    result = run("lint", write(tmp_path, files))
    assert result.exit_code == 0
    assert "`var.kinds` has no value" in result.stdout


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("deploy script", "template.yaml"),
        ("topic in a script", "template.yaml"),
        ("other parameter", "template.yaml"),
        ("-var", "infra/main.tf"),
        ("TF_VAR in a workflow", "infra"),
        ("other -var", "infra"),
    ],
)
def test_git_shows_an_edit_of_a_script_outside_the_source(tmp_path, run, name, source):
    files = (LOSING | HARMLESS)[name]
    commit(version(tmp_path, files, 1))
    diff = "diff", "--against", "HEAD", version(tmp_path, files, 2) / source
    assert run(*diff).exit_code == int(name in LOSING)
    assert run(*diff, "--exclude", list(files)[-1].split("/")[-1]).exit_code == 0


@pytest.mark.parametrize(
    ("name", "source"),
    [("-var", ""), ("TF_VAR in a workflow", ""), ("TF_VAR in a workflow", "infra/main.tf")],
)
def test_lint_notes_a_script_that_gives_a_policy_its_variable(tmp_path, run, name, source):
    lint = "lint", version(tmp_path, LOSING[name] | {".git/HEAD": ""}, 1) / source
    result = run(*lint, "--require-checked")
    assert (result.exit_code, "it gives `k` a value" in result.stdout) == (1, True)
    assert run(*lint, "--require-checked", "--var", "k=a").exit_code == 0


@pytest.mark.parametrize("kinds", ['["a"]', 'var.k ? ["a"] : ["b"]', "[local.all.kind]"])
def test_but_not_one_whose_value_changes_nothing_that_was_checked(tmp_path, run, kinds):
    files = by_variable(kinds, "false", 'locals { all = { kind = "a", size = var.size } }')
    write(tmp_path, files | {"d.sh": "terraform apply -var k=true -var size=2"})
    assert run("lint", tmp_path, "--require-checked").exit_code == 0


def test_two_checkouts_scripts_are_compared_or_said_not_to_be(tmp_path, run):
    old, new = (version(tmp_path / x, LOSING["-var"], n) for n, x in enumerate("ab", 1))
    assert run("diff", old / "infra", new / "infra").exit_code == 1
    result = run("diff", old / "infra", (new / "infra").rename(new / "other"))
    assert "no script elsewhere that may give `k` a value" in result.stdout


@pytest.mark.parametrize(
    ("owner", "reader", "is_merged"),
    [
        ("dev/a", "live/b", False),
        ("envs/dev/a", "envs/blue/b", False),
        ("dev/a", "dev2/b", False),
        ("prod-eu/a", "prod-us/b", False),
        ("prod/eu-west-1/a", "prod/us-east-1/b", False),
        ("prod/global/a", "prod/eu-west-1/b", True),
        ("envs/shared/a", "envs/prod/b", True),
        ("live/a", "live/prod/b", True),
    ],
)
def test_a_name_is_one_topic_only_within_one_environment(tmp_path, owner, reader, is_merged):
    files = {
        f"{folder}/main.tf": subscription(
            more=f'{kind} "aws_sns_topic" "t" {{ name = "orders" }}',
            topic_arn=f"{prefix}aws_sns_topic.t.arn",
        )
        for folder, kind, prefix in ((owner, "resource", ""), (reader, "data", "data."))
    }
    topics = {each.topic for each in read([write(tmp_path, files)]).default.subscriptions}
    assert (len(topics) == 1) is is_merged


def test_env_leaves_out_only_what_is_surely_of_another_stage(tmp_path, run):
    for edited, status in (("ab-test", 1), ("shop-test", 0)):
        files = {f"{x}/main.tf": subscription() for x in ("ab-test", "shop-test", "shop-prod")}
        files[f"{edited}/main.tf"] = subscription('["«a¦b»"]')
        sides = (version(tmp_path / edited / x, files, n) for n, x in enumerate("ab", 1))
        result = run("diff", *sides, "--env", "prod")
        assert result.exit_code == status
        assert "not compared, as the path names another stage: `shop-test`" in result.stdout


@pytest.mark.parametrize(
    ("name", "source"), [("-var", "infra"), ("deploy script", "template.yaml")]
)
def test_a_copy_without_its_scripts_is_the_same(tmp_path, run, name, source):
    whole = version(tmp_path / "a", LOSING[name] | {".git/HEAD": ""}, 1)
    copy = version(tmp_path / "b", LOSING[name], 1)
    (copy / "deploy.sh").unlink()
    assert run("diff", copy / source, whole / source).exit_code == 0
    assert run("diff", whole / source, copy / source).exit_code == 0


@pytest.mark.parametrize("setting", ['exclude = ["b"]', "fail-on = []"])
def test_an_edit_that_loosens_the_config_says_so(tmp_path, run, setting):
    files = {
        "a/main.tf": subscription(),
        "b/main.tf": subscription('["«a¦b»"]'),
        "«¦.snsfilter.toml»": setting,
    }
    old, new = (version(tmp_path / x, files, n) for n, x in enumerate("xy", 1))
    commit(old)
    results = [run("diff", old, new), run("diff", "--against", "HEAD", version(old, files, 2))]
    for result in results:
        assert result.exit_code == 0
        assert f"the config's `{setting.split()[0]}`" in result.stdout
    commit(old)
    assert "config" not in run("diff", "--against", "HEAD", old).stdout
