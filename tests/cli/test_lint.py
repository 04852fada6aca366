import json
import re
import subprocess
import sys

import pytest
import yaml

from tests.corpus import ROOT
from tests.projects import template, write


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"bad.yaml": "FilterPolicy: {k: a}", "odd.yaml": "FilterPolicy: {k: [NO]}"}
    return write(tmp_path, {name: template(text) for name, text in files.items()})


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (".", 1),
        ("odd.yaml", 0),
        ("odd.yaml --strict", 1),
        (". --strict --ignore yaml-retyped,invalid-syntax", 0),
        (". --exclude bad.yaml", 0),
        ("missing.yaml", 2),
        (". --ignore nothing", 2),
        (". --var x", 2),
    ],
)
def test_exit_status(run, arguments, status):
    assert run("lint", *arguments.split()).exit_code == status


def test_text(run):
    assert run("lint", "bad.yaml").stdout == (
        "error[invalid-syntax]: `k` holds the string `a`, not an array\n"
        " --> bad.yaml:5:22\n"
        "  |\n"
        "5 |       FilterPolicy: {k: a}\n"
        "  |                      ^\n"
        "  = subscription: `Sub`\n"
        '  = SNS says: Invalid parameter: FilterPolicy: "k" must be an object or an array\n'
        '  = help: put the value in an array: `["a"]`\n'
        "\n"
        "1 policy checked, 0 partly checked, 0 unresolved; 1 error, 0 warnings, 0 notes\n"
    )


def test_standard_input(run):
    assert "-:1:2" in run("lint", "-", stdin='{"k": "a"}').stdout


def test_long_line_is_cut_round_the_fault(run, folder):
    write(folder, {"p.json": json.dumps({"a": ["x" * 5000], "bad": 1, "z": ["y" * 5000]})})
    source, marks = run("lint", "p.json").stdout.splitlines()[3:5]
    assert len(source) < 200
    assert source.index('"bad"') == marks.index("^^^^^")


def test_json(run):
    document = json.loads(run("lint", ".", "--format", "json").stdout)
    assert document["policies"] == {"checked": 2, "partial": 0, "unresolved": 0}
    fields = ("rule", "severity", "file", "line", "column")
    assert [[finding[field] for field in fields] for finding in document["findings"]] == [
        ["invalid-syntax", "error", "bad.yaml", 5, 22],
        ["yaml-retyped", "warning", "odd.yaml", 5, 26],
    ]


def test_sarif(run, folder):
    (folder / "bad.yaml").rename(folder / "a b.yaml")
    [sarif] = json.loads(run("lint", folder, "--format", "sarif").stdout)["runs"]
    result = sarif["results"][0]
    assert result["ruleId"] in [rule["id"] for rule in sarif["tool"]["driver"]["rules"]]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20b.yaml"},
        "region": {"startLine": 5, "startColumn": 22, "endLine": 5, "endColumn": 23},
    }


def test_users_text_stays_text(run, folder):
    write(folder, {"a,b.json": {"\x1b[2J%\n::error::": 1}})
    result = run("lint", "a,b.json", "--scope", "MessageBody", "--format", "github")
    annotation, summary = result.stdout.splitlines()
    assert annotation.startswith("::error file=a%2Cb.json,line=2,col=2,")
    assert "\\x1b[2J%25\\n::error::" in annotation
    assert summary.startswith("1 policy checked")
    assert "\x1b" not in run("lint", "a,b.json").stdout


@pytest.mark.parametrize(
    ("content", "status"), [(b"# caf\xe9", 0), (b"tool.snsfilter = 3", 2), (b"[tool.snsfilter]", 0)]
)
def test_pyproject_matters_only_if_it_has_settings(run, folder, content, status):
    write(folder, {"pyproject.toml": content})
    assert run("lint", "odd.yaml").exit_code == status


def test_run_imports_only_the_readers_and_rules_that_it_needs():
    script = "import snsfilter.cli.lint, sys; snsfilter.lint('odd.yaml'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    unneeded = ["snsfilter.sources.serverless", "snsfilter.linter.evidence", "tree_sitter"]
    assert set(loaded).isdisjoint([*unneeded, "snsfilter.filters", "snsfilter.analysis.changes"])


def test_listing_with_no_queue_loads_no_access_rules():
    listing = ROOT / "corpus" / "shop" / "subscriptions.json"
    script = "import snsfilter, sys; snsfilter.load(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, listing], text=True).split()
    assert set(loaded).isdisjoint(["snsfilter.sources.reach", "snsfilter.sns.access", "yaml"])


@pytest.mark.parametrize(
    ("name", "runs"),
    [
        *[(name, True) for name in ("live/terragrunt.hcl", "prod.tfvars", "samconfig.toml")],
        *[(name, True) for name in ("T.YML", "main.tofu", "policy.json.tftpl", "lib/stack.ts")],
        *[(name, False) for name in ("README.md", "logo.png")],
    ],
)
def test_hook_runs_for_each_file_that_lint_reads(name, runs):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert bool(re.search(hook["files"], name)) is runs


@pytest.mark.parametrize("padding", range(0, 120, 15))
def test_excerpt_that_is_cut_shows_no_part_of_a_password(run, folder, padding):
    endpoint = f"https://hook:{'s3cret' * 6}@example.com/{'x' * padding}"
    listing = [{"Name": "n" * 150, "Endpoint": endpoint, "FilterPolicy": {"k": "v"}, "Owner": "o"}]
    (folder / "subs.json").write_text(json.dumps(listing))
    output = run("lint", "subs.json").stdout
    assert ("invalid-syntax" in output, "s3cret" in output) == (True, False)
