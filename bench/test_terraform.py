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
COUNTED = """
locals { teams = jsondecode(file("teams.json")) }

resource "aws_sns_topic_subscription" "this" {
  count         = length(keys(local.teams))
  topic_arn     = "arn:aws:sns:eu-west-1:111122223333:topic-${count.index % 100}"
  filter_policy = jsonencode({ event = local.teams[keys(local.teams)[count.index]] })
}
"""


def one_module(policies):
    """Every file is in one folder, where each reference could lead to any of them."""
    yield "variables.tf", VARIABLES.format(n=0)
    for n in range(policies * FILES_PER_FOLDER - 1):
        text = QUEUE.format(n=n)
        if n < policies:
            own = SUBSCRIPTION.format(n=n, topic=n // 100).replace('"events"', f'"events_{n}"')
            text += own.replace("queue_0", f"queue_{n}")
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


def counted(policies):
    """One block, each instance of which goes through the keys of one large map."""
    yield "teams.json", json.dumps({f"team-{n}": [f"team-{n}.created"] for n in range(policies)})
    yield "main.tf", COUNTED


def environments(policies):
    """Each root module has a file of values for each of four environments."""
    for n in range(policies):
        yield f"teams/{n}/main.tf", MODULE
        for name in ("dev", "qa", "staging", "prod"):
            values = f'topic = "{name}-{n // 100}"\nevents = ["team-{n}.{name}"]\n'
            yield f"teams/{n}/envs/{name}.tfvars", values


SHAPES = [one_module, shared_module, plan, counted, environments]


@pytest.mark.parametrize(
    ("shape", "policies"),
    [*((shape, n) for shape in SHAPES for n in (100, 1_000)), (counted, 10_000)],
)
def test_shape(benchmark, record, tmp_path, shape, policies):
    for name, text in shape(policies):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    result = benchmark.pedantic(lint, [tmp_path], rounds=3)
    record(TITLE, f"{shape.__name__}, {policies:,} policies", seconds=benchmark.stats["median"])
    assert result["policies"] == {"checked": policies, "partial": 0, "unresolved": 0}
    assert [each for each in result["findings"] if each["severity"] == "error"] == []
