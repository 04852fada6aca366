import shutil
import subprocess

import pytest

from snsfilter.analysis import against
from tests.cli.diffing import TERRAFORM, subscription
from tests.corpus import SHOP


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

    def test_a_submodule_is_unknown_once_it_changes(self, write, changes, monkeypatch):
        write("inner/main.tf", subscription())
        with monkeypatch.context() as inside:
            inside.chdir("inner")
            commit()
        commit()
        changes("--against", "HEAD", status=0)
        write("inner/main.tf", subscription('["sent"]'))
        found = changes("--against", "HEAD", status=1)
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

    def test_old_places_are_named_by_their_revision(self, write, changes):
        write("policy.json", {"k": ["b"]})
        (change,) = changes("--against", "HEAD", "infra", "--var", "kind=a", status=1)
        assert change["lost_values"] == [
            {"key": "k", "value": "a", "file": "HEAD:policy.json", "line": 1}
        ]

    @pytest.mark.parametrize(
        "arguments", [("nope",), ("--all",), ("HEAD", "never.json"), ("HEAD", "-")]
    )
    def test_what_git_does_not_have_is_an_error(self, run, arguments):
        result = run("diff", "--against", *arguments)
        assert result.exit_code == 2
        assert f"`{arguments[-1]}` is not" in result.stderr


def git(*arguments):
    subprocess.run(["git", *map(str, arguments)], check=True, capture_output=True)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
class TestLargeRepository:
    @pytest.fixture(autouse=True)
    def repository(self, write, monkeypatch):
        monkeypatch.setattr(against, "MOST_FILES_READ_WHOLE", 0)
        write("owner/main.tf", self.owner("orders"))
        reader = 'data "aws_ssm_parameter" "t" { name = "/shop/topic" }'
        write("a/main.tf", subscription(more=reader, topic_arn="data.aws_ssm_parameter.t.value"))
        write("b/main.tf", 'module "m" { source = "../modules/m" }')
        write("modules/m/main.tf", subscription('["paid", "sent"]'))
        commit()

    def owner(self, name):
        return f"""
resource "aws_sns_topic" "t" {{ name = "{name}" }}
resource "aws_ssm_parameter" "t" {{
  name  = "/shop/topic"
  value = aws_sns_topic.t.arn
}}"""

    def test_a_clean_tree_is_not_read(self, changes, tmp_path):
        (tmp_path / "a/main.tf").touch()
        assert changes("--against", "HEAD", status=0) == []

    def test_an_edit_to_a_module_reaches_its_users(self, write, changes):
        write("modules/m/main.tf", subscription())
        assert [each["relation"] for each in changes("--against", "HEAD", status=1)] == ["narrower"]

    def test_a_module_that_loses_its_subscription_does_so_for_its_users(self, write, changes):
        write("modules/m/main.tf", "")
        (change,) = changes("--against", "HEAD", status=1)
        assert change["subscription"].startswith("module.m.")

    def test_one_topic_is_read_whole(self, write, changes):
        write("modules/m/main.tf", subscription())
        found = changes("--against", "HEAD", "--topic", "orders", status=1)
        assert sorted(each["relation"] for each in found) == ["narrower", "same"]

    def test_an_edit_that_git_was_told_to_overlook_is_found(self, write, changes):
        git("update-index", "--assume-unchanged", "modules/m/main.tf")
        write("modules/m/main.tf", subscription())
        changes("--against", "HEAD", status=1)

    def test_an_edit_to_a_topic_reaches_other_roots(self, write, changes):
        write("owner/main.tf", self.owner("sales"))
        assert "removed" in [each["relation"] for each in changes("--against", "HEAD", status=1)]

    def test_another_root_shows_that_two_names_are_one_topic(self, write, changes):
        write("a/main.tf", subscription())
        changes("--against", "HEAD", status=0)

    @pytest.fixture
    def clone(self, write, tmp_path, tmp_path_factory, monkeypatch):
        write("a/main.tf", subscription('["sent"]'))
        commit()
        git("config", "uploadpack.allowFilter", "true")
        folder = tmp_path_factory.mktemp("clone")
        git("clone", "--filter=blob:none", "--sparse", tmp_path.as_uri(), folder)
        monkeypatch.chdir(folder)
        monkeypatch.setattr(against, "MOST_FILES_READ_WHOLE", 500)

    def test_a_partial_clone_fetches_only_when_asked(self, clone, run, changes):
        git("sparse-checkout", "set", "a")
        assert [each["relation"] for each in changes("--against", "HEAD", status=0)] == ["same"]
        result = run("diff", "--against", "HEAD~")
        assert (result.exit_code, "`a/main.tf`; pass `--fetch`" in result.stderr) == (2, True)
        assert changes("--against", "HEAD~", "--fetch", status=1)

    def test_an_edit_outside_a_sparse_checkout_is_unknown(self, clone, changes):
        git("sparse-checkout", "set", "b", "modules")
        found = changes("--against", "HEAD~", status=1)
        assert [each["relation"] for each in found] == ["same", "unknown"]
        changes("--against", "HEAD~", "b", status=0)
