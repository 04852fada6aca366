import json

import pytest


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write_file(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return name

    return write_file


@pytest.fixture
def changes(run):
    def run_diff(*arguments, status):
        result = run("diff", *arguments, "--format", "json")
        assert result.exit_code == status, " ".join(result.output.split())
        return json.loads(result.stdout)["changes"]

    return run_diff
