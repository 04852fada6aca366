"""`diff --against` in the clones that CI systems make: it works, or says how to make it work."""

import re
import shlex
import subprocess

import pytest

from tests.cli.diffing import subscription
from tests.projects import write

CALL = 'module "m" { source = "../modules/m" }'


def git(folder, *arguments):
    author = "-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"
    subprocess.run(["git", *author, *arguments], cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def remote(tmp_path_factory):
    folder = tmp_path_factory.mktemp("remote")
    git(folder, "init", "-b", "main")
    git(folder, "config", "uploadpack.allowFilter", "true")
    files = {"app/main.tf": CALL, "other/main.tf": subscription()}
    for events in ('["a", "b"]', '["a"]'):
        write(folder, files | {"modules/m/main.tf": subscription(events)})
        git(folder, "add", ".")
        git(folder, "commit", "-m", "a")
        git(folder, "checkout", "-B", "edit")
        if "b" in events:
            git(folder, "branch", "-f", "main")
    return folder.as_uri()


@pytest.mark.parametrize(
    ("options", "ref"),
    [
        ("--filter=blob:none", "origin/main"),
        ("--filter=tree:0", "origin/main"),
        ("--depth=1", "origin/main"),
        ("--depth=1", "main"),
        ("--depth=1", "HEAD~"),
        ("--depth=1 --filter=blob:none", "origin/main"),
        ("--single-branch", "origin/main"),
    ],
)
def test_one_remedy_is_enough(remote, tmp_path, run, options, ref):
    git(tmp_path, "clone", *options.split(), remote, ".")
    refusal = run("diff", "--against", ref, tmp_path)
    assert refusal.exit_code == 2
    for command in re.findall("run `git (.*?)`", refusal.stderr):
        git(tmp_path, *shlex.split(command))
    result = run("diff", "--against", ref, tmp_path, *re.findall("`(--fetch)`", refusal.stderr))
    assert (result.exit_code, "1 narrower" in result.stdout) == (1, True)


def test_a_module_that_a_sparse_checkout_leaves_out(remote, tmp_path, run):
    git(tmp_path, "clone", "--filter=blob:none", "--sparse", remote, ".")
    git(tmp_path, "sparse-checkout", "set", "app", "other")
    assert run("diff", "--against", "origin/main", tmp_path / "other").exit_code == 0
    result = run("diff", "--against", "origin/main", tmp_path / "app")
    assert (result.exit_code, "modules/m/main.tf" in result.stdout) == (1, True)
