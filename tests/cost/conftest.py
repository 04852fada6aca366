import json

import pytest


@pytest.fixture
def write(tmp_path):
    """Save a JSON document, or with `.jsonl` several, and give the path."""

    def save(name, content):
        documents = content if name.endswith(".jsonl") else [content]
        path = tmp_path / name
        path.write_text("".join(json.dumps(document) + "\n" for document in documents))
        return path

    return save


@pytest.fixture
def estimate(run, write):
    """The JSON of `snsfilter cost` for a list of subscriptions."""

    def cost(subscriptions, *arguments):
        result = run("cost", write("source.json", subscriptions), *arguments, "--format", "json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return cost


@pytest.fixture
def refusal(run, write):
    """The error of a `snsfilter cost` that cannot run."""

    def cost(subscriptions, *arguments):
        result = run("cost", write("source.json", subscriptions), *arguments)
        assert (result.exit_code, result.stdout) == (2, "")
        return result.stderr

    return cost
