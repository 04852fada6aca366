"""How lint scales with Terraform of other shapes than `test_lint.py`'s tree of small modules."""

import json

import pytest

from bench.test_lint import FILES_PER_FOLDER, QUEUE, SUBSCRIPTION, TITLE, VARIABLES, lint

CALL = """
module "events" {{
  source = "../../modules/subscriber"
  topic  = "topic-{topic}"
  events = ["team-{n}.created", "team-{n}.updated"]
}}
"""
MODULE = """
variable "topic" {}
variable "events" { type = list(string) }

resource "aws_sns_topic_subscription" "this" {
  topic_arn     = "arn:aws:sns:eu-west-1:111122223333:${var.topic}"
  filter_policy = jsonencode({ event = var.events })
}
"""


def one_module(policies):
    """Every file is in one folder, where each reference could lead to any of them."""
    yield "variables.tf", VARIABLES.format(n=0)
    for n in range(policies * FILES_PER_FOLDER - 1):
        text = QUEUE.format(n=n)
        if n < policies:
            text += SUBSCRIPTION.format(n=n, topic=n // 100).replace('"events"', f'"events_{n}"')
        yield f"queue-{n}.tf", text


def shared_module(policies):
    """Each root module passes its values to the same local module."""
    yield "modules/subscriber/main.tf", MODULE
    for n in range(policies):
        yield f"teams/{n}/events.tf", CALL.format(n=n, topic=n // 100)
        for queue in range(FILES_PER_FOLDER - 1):
            yield f"teams/{n}/queue-{queue}.tf", QUEUE.format(n=queue)


def plan(policies):
    """One plan, with a resource for each file of the other shapes."""
    resources = []
    for n in range(policies * FILES_PER_FOLDER):
        kind, values = "aws_sqs_queue", {"name": f"queue-{n}"}
        if n < policies:
            kind = "aws_sns_topic_subscription"
            values = {"topic_arn": f"topic-{n // 100}", "filter_policy": json.dumps({"team": [n]})}
        resources.append({"address": f"{kind}.r{n}", "type": kind, "values": values})
    planned = {"root_module": {"resources": resources}}
    yield "plan.json", json.dumps({"format_version": "1.2", "planned_values": planned})


@pytest.mark.parametrize("policies", [100, 1_000])
@pytest.mark.parametrize("shape", [one_module, shared_module, plan])
def test_shape(benchmark, record, tmp_path, shape, policies):
    for name, text in shape(policies):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    result = benchmark.pedantic(lint, [tmp_path], rounds=3)
    record(TITLE, f"{shape.__name__}, {policies:,} policies", seconds=benchmark.stats["median"])
    assert result["policies"] == {"checked": policies, "partial": 0, "unresolved": 0}
    assert [each for each in result["findings"] if each["severity"] == "error"] == []
