import json
import shutil
import subprocess

import pytest

from tests.corpus import CORPUS, SHOP

OLD, NEW = SHOP / "subscriptions.json", CORPUS / "edits" / "subscriptions.json"
TERRAFORM = """
variable "kind" {}
resource "aws_sns_topic_subscription" "s" {
  topic_arn     = "arn:aws:sns:eu-west-1:111122223333:orders"
  filter_policy = %s
}"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write_file(name, content):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return name

    return write_file


@pytest.fixture
def changes(run):
    def run_diff(*arguments, status):
        result = run("diff", *arguments, "--format", "json")
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)["changes"]

    return run_diff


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


def test_a_policy_that_is_not_known_is_never_the_same(write, changes):
    source = write("main.tf", TERRAFORM % "jsonencode({ k = [var.kind] })")
    (change,) = changes(source, source, "--samples", SHOP / "orders.jsonl", status=1)
    assert (change["relation"], change["samples_lost"]) == ("unknown", None)
    assert "--var kind=VALUE" in change["notes"][0]
    assert changes(source, source, "--var", "kind=a", status=0)[0]["relation"] == "same"


def test_only_the_old_policy_may_be_one_that_sns_refuses(run, write, changes):
    refused = write("refused.json", {"$or": [{"k": [n]} for n in range(6)]})
    mended = write("mended.json", {"k": list(range(6))})
    assert changes(refused, mended, status=0)[0]["relation"] == "same"
    assert changes(write("bad.json", {"k": 1}), mended, status=1)[0]["relation"] == "unknown"
    result = run("diff", mended, refused)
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


def commit():
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "old"]):
        subprocess.run(["git", *command], check=True, capture_output=True)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
class TestAgainst:
    @pytest.fixture(autouse=True)
    def repository(self, write):
        write("infra/main.tf", TERRAFORM % 'templatefile("../policy.json", { kind = var.kind })')
        write("policy.json", {"k": ["${kind}", "b"]})
        write("prod.tfvars", 'kind = "a"')
        write("gone.json", {"k": [1]})
        write(".gitattributes", "policy.json export-ignore")
        write(".gitignore", "terraform.tfvars\nbuild")
        commit()

    def test_files_outside_the_source_are_old_too(self, write, changes):
        arguments = ("--against", "HEAD", "infra", "--var-file", "prod.tfvars")
        assert changes(*arguments, status=0)[0]["relation"] == "same"
        write("policy.json", {"k": ["${kind}"]})
        assert changes(*arguments, status=1)[0]["relation"] == "narrower"
        write("prod.tfvars", 'kind = "c"')
        assert changes(*arguments, status=1)[0]["relation"] == "different"

    def test_a_new_file_is_added_and_a_deleted_one_removed(self, write, changes, tmp_path):
        (tmp_path / "gone.json").rename("new.json")
        assert changes("--against", "HEAD", "new.json", status=0)[0]["relation"] == "added"
        assert changes("--against", "HEAD", "gone.json", status=1)[0]["relation"] == "removed"

    def test_ignored_variables_apply_to_both_sides(self, write, changes):
        write("infra/terraform.tfvars", 'kind = "a"')
        assert changes("--against", "HEAD", "infra", status=0)[0]["relation"] == "same"

    def test_ignored_variables_are_not_copied_through_an_old_link(
        self, write, changes, tmp_path, tmp_path_factory
    ):
        outside = tmp_path_factory.mktemp("outside")
        (tmp_path / "link").symlink_to(outside)
        commit()
        (tmp_path / "link").unlink()
        write("link/terraform.tfvars", 'kind = "a"')
        changes("--against", "HEAD", "gone.json", status=0)
        assert not list(outside.iterdir())

    def test_an_ignored_file_is_unknown_and_not_added(self, write, changes):
        source = write("build/subscriptions.json", [{"Name": "a", "FilterPolicy": {"k": [1]}}])
        samples = ("--samples", SHOP / "orders.jsonl")
        (change,) = changes("--against", "HEAD", source, *samples, status=1)
        assert (change["relation"], change["samples_lost"]) == ("unknown", None)

    def test_a_submodule_is_unknown_and_not_added(self, write, changes, monkeypatch):
        write("inner/main.tf", TERRAFORM % "jsonencode({ k = [1] })")
        with monkeypatch.context() as inside:
            inside.chdir("inner")
            commit()
        commit()
        found = changes("--against", "HEAD", "--var", "kind=a", status=1)
        assert [change["relation"] for change in found] == ["same", "unknown"]

    def test_it_works_inside_a_hook(self, changes, monkeypatch):
        monkeypatch.setenv("GIT_DIR", ".git")
        (change,) = changes("--against", "HEAD", "infra", "--var", "kind=a", status=0)
        assert change["relation"] == "same"

    def test_the_repository_is_left_untouched(self, write, changes, tmp_path):
        def files():
            return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

        hook = write(".git/hooks/post-index-change", "#!/bin/sh\ntouch hook-ran")
        (tmp_path / hook).chmod(0o755)
        write("gone.json", {"k": [2]})
        before = files()
        changes("--against", "HEAD", "gone.json", status=1)
        assert files() == before

    def test_old_places_are_named_by_their_revision(self, changes):
        assert changes("--against", "HEAD", status=1)[0]["notes"][0].startswith("old: HEAD:")

    @pytest.mark.parametrize(
        "arguments", [("nope",), ("--all",), ("HEAD", "never.json"), ("HEAD", "-")]
    )
    def test_what_git_does_not_have_is_an_error(self, run, arguments):
        result = run("diff", "--against", *arguments)
        assert result.exit_code == 2
        assert f"`{arguments[-1]}` is not" in result.stderr
