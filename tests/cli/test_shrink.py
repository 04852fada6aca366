import json

import pytest

from snsfilter import Policy
from tests.corpus import CORPUS


@pytest.fixture
def shrink(run, tmp_path):
    def run_shrink(policies, *options):
        source = tmp_path / "subscriptions.json"
        listed = [{"Name": name, "FilterPolicy": policy} for name, policy in policies.items()]
        source.write_text(json.dumps(listed))
        return run("shrink", source, *options)

    return run_shrink


def test_json_has_a_policy_with_the_counts_that_the_parser_finds(run):
    result = run("shrink", CORPUS / "edits" / "seven-keys.json", "--format", "json")
    (found,) = json.loads(result.stdout)["policies"]
    policy = Policy.parse(found["policy"])
    assert (found["keys"], found["combinations"]) == (policy.keys, policy.combinations) == (3, 4)
    assert (result.exit_code, found["keys_before"]) == (0, 7)


def test_a_policy_that_still_does_not_fit_is_a_negative_answer(shrink):
    result = shrink({"wide": {key: [1] for key in "abcdef"}, "fine": {"k": [1]}})
    assert result.exit_code == 1
    assert "it still does not fit: policy has 6 keys" in result.stdout


def test_an_invalid_policy_is_named_and_the_rest_are_shrunk(shrink):
    result = shrink({"bad": {"k": 1}, "good": {"k": [1, 1]}})
    assert result.exit_code == 2
    assert '{"k": [1]}' in result.stdout
    assert "bad: not checked" in result.stdout


@pytest.mark.parametrize("output_format", ["text", "json"])
def test_a_count_of_thousands_of_digits_can_be_printed(shrink, output_format):
    result = shrink({"huge": {f"k{n}": [1] * 10 for n in range(4400)}}, "--format", output_format)
    assert result.exit_code == 1


def test_control_characters_are_escaped_as_json(shrink):
    text = shrink({"a": {"k": ["\x9b\ud800", "\x9b\ud800"]}}).stdout
    assert text.splitlines()[1] == '{"k": ["\\u009b\\ud800"]}'
