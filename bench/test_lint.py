"""How long lint takes from the command line, start-up included, and how long `load` takes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import snsfilter

TEMPLATES = Path(__file__).parent.parent / "corpus" / "templates"
FILES_PER_FOLDER = 10
TITLE = "snsfilter lint, start-up included"

QUEUE = """
resource "aws_sqs_queue" "queue_{n}" {{
  name                       = "${{var.team}}-queue-{n}"
  visibility_timeout_seconds = 120
  message_retention_seconds  = 1209600

  redrive_policy = jsonencode({{
    deadLetterTargetArn = aws_sqs_queue.failed_{n}.arn
    maxReceiveCount     = 3
  }})
}}

resource "aws_sqs_queue" "failed_{n}" {{
  name = "${{var.team}}-failed-{n}"
  tags = {{ team = var.team, component = "queue-{n}" }}
}}
"""
VARIABLES = """
variable "team" {{
  type    = string
  default = "team-{n}"
}}

locals {{
  events = [for verb in ["created", "updated"] : "${{var.team}}.${{verb}}"]
}}
"""
SUBSCRIPTION = """
resource "aws_sns_topic_subscription" "events" {{
  topic_arn     = "arn:aws:sns:eu-west-1:111122223333:topic-{topic}"
  protocol      = "sqs"
  endpoint      = aws_sqs_queue.queue_0.arn
  filter_policy = jsonencode({{ event = local.events, amount = [{{ numeric = [">", {n}] }}] }})
}}
"""


def lint(source):
    command = [sys.executable, "-m", "snsfilter", "lint", source, "--format", "json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@pytest.mark.parametrize("case", ["cfn-yaml-object-and-flow", "tf-jsonencode"])
def test_one_template(benchmark, record, case):
    result = benchmark.pedantic(lint, [TEMPLATES / case], rounds=10, warmup_rounds=1)
    record(TITLE, case, seconds=benchmark.stats["median"])
    assert result["policies"] == {"checked": 2, "partial": 0, "unresolved": 0}


@pytest.mark.parametrize("files", [1_000, 10_000])
def test_terraform_tree(benchmark, record, tmp_path, files):
    """Each folder is a module with one policy, which takes its values from another file."""
    for n in range(files // FILES_PER_FOLDER):
        folder = tmp_path / f"namespace-{n}" / "resources"
        folder.mkdir(parents=True)
        (folder / "variables.tf").write_text(VARIABLES.format(n=n))
        (folder / "events.tf").write_text(SUBSCRIPTION.format(n=n, topic=n // 100))
        for queue in range(FILES_PER_FOLDER - 2):
            (folder / f"queue-{queue}.tf").write_text(QUEUE.format(n=queue))
    result = benchmark.pedantic(lint, [tmp_path], rounds=3)
    record(TITLE, f"small modules, {files:,} files", seconds=benchmark.stats["median"])
    assert result["policies"]["checked"] == files // FILES_PER_FOLDER
    # No queue has a policy, so each subscription is followed to its queue and reported.
    assert [each["rule"] for each in result["findings"]] == ["cannot-deliver"] * (
        files // FILES_PER_FOLDER
    )


def test_load_subscriptions_file(benchmark, record, tmp_path):
    policies = ({"shop": [f"s{n}"], "amount": [{"numeric": [">", n]}]} for n in range(10_000))
    listed = [{"Name": f"s{n}", "FilterPolicy": policy} for n, policy in enumerate(policies)]
    file = tmp_path / "subscriptions.json"
    file.write_text(json.dumps(listed, indent=2))
    texts = benchmark.pedantic(lambda: [s.policy_text for s in snsfilter.load(file)], rounds=3)
    record("snsfilter.load", "10,000 subscriptions", seconds=benchmark.stats["median"])
    assert list(map(json.loads, texts)) == [each["FilterPolicy"] for each in listed]
