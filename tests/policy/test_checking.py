"""A command parses each policy once, however many environments and versions have it."""

import pytest

from snsfilter import policy
from tests.corpus import SHOP
from tests.projects import write

MODULE = """
variable "stage" {}
resource "aws_sns_topic" "t" { name = "orders-${var.stage}" }
resource "aws_sns_topic_subscription" "s" {
  topic_arn     = aws_sns_topic.t.arn
  protocol      = "https"
  endpoint      = "https://shop.example"
  filter_policy = jsonencode({ KEY = ["a"] })
}
"""
SAMPLES = SHOP / "orders.jsonl"
COMMANDS = {
    "lint": ["--samples", SAMPLES],
    "route": [SAMPLES, "--env", "prod"],
    "explain": [SAMPLES, "--env", "prod"],
    "cost": [SAMPLES, "--env", "prod", "--monthly-messages", "1M"],
    "topic": ["--env", "prod"],
    "diff": [".", "--samples", SAMPLES],
}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_policy_is_parsed_once(run, tmp_path, monkeypatch, command):
    stages = {f"{stage}.tfvars": f'stage = "{stage}"' for stage in ("dev", "prod")}
    write(tmp_path, {"main.tf": MODULE.replace("KEY", f"of_{command}"), **stages})
    monkeypatch.chdir(tmp_path)
    parsed, parse = [], policy.parse
    monkeypatch.setattr(policy, "parse", lambda given: parsed.append(given) or parse(given))
    assert run(command, ".", *COMMANDS[command]).exit_code == 0
    assert len(parsed) == 1
