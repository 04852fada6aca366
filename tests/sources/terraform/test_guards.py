"""Input that would never end, fill the memory, or reach outside the repository."""

import pytest

from snsfilter.sources.terraform import budget
from tests.projects import write
from tests.sources.terraform.project import call, lint, load, matching, subscription, values

PLAIN = matching('["a"]')


def chain(length, first, step):
    links = "".join(f"l{n + 1} = {step.replace('@', f'local.l{n}')}\n" for n in range(length))
    return f"locals {{\nl0 = {first}\n{links}}}\n" + matching(f"[local.l{length}]")


def only_message(folder, files):
    (finding,) = lint(folder, files, ignore=["too-many-policies"])
    return f"{finding.severity}: {finding.message}"


REFUSED = {
    "self call": (call("./") + PLAIN, "in a cycle"),
    "count": (matching("[1]", "count = 1000000000"), "1,000,000,000 instances"),
    "string": (chain(60, '"ab"', '"${@}${@}"'), "grows past"),
    "unknown string": (chain(60, "var.v", '"${@}${@}"'), "grows past"),
    "shared list": (chain(60, "1", "[@, @]"), "grows past"),
    "indent": (matching('[indent(1e12, "a")]'), "grows past"),
    "replace": (chain(5, '"' + "a" * 5000 + '"', 'replace(@, "a", @)'), "grows past"),
    "product": (matching("setproduct(range(999), range(999), range(999))"), "grows past"),
    "references": (chain(1000, "1", "@"), "nest deeper"),
    "brackets": (matching("[" * 5000 + "]" * 5000), "nesting is deeper"),
    "file size": (PLAIN + "#" + "x" * 2**22, "larger than the limit"),
    "tokens": (PLAIN + "[" * 1_000_000, "larger than the limit"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_past_a_limit(tmp_path, case):
    text, cause = REFUSED[case]
    message = only_message(tmp_path, {"main.tf": text})
    assert message.startswith("error")
    assert cause in message


def test_loops_and_module_calls_run_out_of_steps(tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "MAX_STEPS", 20_000)
    loops = matching("[for a in range(999) : [for b in range(999) : b if a < 0]]")
    assert "20,000 steps" in only_message(tmp_path / "loops", {"main.tf": loops})
    files = {f"{n}/main.tf": call(f"../{n + 1}", "count = 10") for n in range(12)}
    assert "20,000 steps" in only_message(tmp_path / "calls", {**files, "12/main.tf": PLAIN})


def test_modules_that_only_call_each_other(tmp_path):
    files = {"a/main.tf": call("../b"), "b/main.tf": call("../a") + PLAIN}
    assert "in a cycle" in only_message(tmp_path, files)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"p.tf": "locals {\np = local.q\nq = local.p\n}"}, "`local.p` depends on itself"),
        (
            {"p.tf": 'locals { p = templatefile("t", {}) }', "t": '${templatefile("t", {})}'},
            "itself",
        ),
        ({"p.tf": "locals { p = jsonencode(range(1e9))[0] }"}, "limit of 1,024"),
    ],
)
def test_policy_that_terraform_cannot_work_out(tmp_path, files, cause):
    assert cause in only_message(tmp_path, {"main.tf": subscription("local.p"), **files})


def test_what_no_subscription_needs_is_not_evaluated(tmp_path):
    unused = chain(60, "1", "[@, @]").partition("resource")[0] + call("./vpc", "count = 1e9")
    files = {"main.tf": 'locals { v = ["a"] }\n' + matching("local.v"), "unused.tf": unused}
    assert values(load(tmp_path, {**files, "vpc/main.tf": ""})) == [["a"]]


def test_long_chain_of_references_within_the_limit(tmp_path):
    assert values(load(tmp_path, {"main.tf": chain(100, "1", "@")})) == [[1]]


@pytest.mark.parametrize(
    ("text", "link"),
    [
        (subscription('file("../outside/main.tf")'), None),
        (subscription('templatefile("OUTSIDE/main.tf", {})'), None),
        (subscription('try(file("../outside/main.tf"), null)'), None),
        (subscription('file(".git/config")'), None),
        (subscription('file("linked")'), "linked"),
        (matching('[fileexists("../outside/main.tf")]'), None),
        (matching('fileset("..", "*/*")'), None),
        (matching('fileset(".", "../*/*")'), None),
        (call("../outside", "topic_arn = 1"), None),
        (subscription("var.v"), "terraform.tfvars"),
        ("", "linked.tf"),
    ],
)
def test_nothing_outside_the_repository_is_read(tmp_path, run, text, link):
    secret = subscription('"SECRET"')
    text = text.replace("OUTSIDE", str(tmp_path / "outside"))
    write(tmp_path, {"outside/main.tf": secret, "repo/.git/config": secret, "repo/main.tf": text})
    if link:
        (tmp_path / "repo" / link).symlink_to(tmp_path / "outside/main.tf")
    result = run("lint", tmp_path / "repo")
    assert result.exit_code == 0
    assert "0 policies checked" in result.output
    assert "1 note" in result.output
    assert "SECRET" not in result.output


def test_module_beside_the_folder_is_read_within_a_git_repository(tmp_path):
    write(tmp_path, {".git/HEAD": "", "live/main.tf": call("../shared"), "shared/main.tf": PLAIN})
    assert values(load(tmp_path / "live", {})) == [["a"]]
