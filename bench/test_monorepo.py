"""`lint`, `diff --against` and `topic` on a repository that holds a whole organisation's Terraform.

It has the shape of ministryofjustice/cloud-platform-environments: a root module for each namespace,
queues from a remote module, and topics that are found through SSM parameters. The text is invented.
"""

import json
import subprocess
import sys
from random import Random

import pytest

from bench.test_lint import QUEUE, VARIABLES
from bench.test_replay import python

TITLE = "A repository of 21,000 files and 639 policies"
STAGES = ("dev", "preprod", "prod")
TEAMS, SUBSCRIBING_TEAMS, SUBSCRIPTIONS_EACH = 470, 71, 3

OWNER = """
module "events" {{
  source = "github.com/example/terraform-sns-topic?ref=5.0.0"
}}

resource "aws_ssm_parameter" "topic" {{
  name  = "/events-{stage}/topic-arn"
  value = module.events.topic_arn
}}
"""
LOOKUP = 'data "aws_ssm_parameter" "topic" {{ name = "/events-{stage}/topic-arn" }}\n'
SUBSCRIBER = """
module "queue_{n}" {{
  source   = "github.com/example/terraform-sqs?ref=5.0.0"
  sqs_name = "queue-{n}"
}}

resource "aws_sns_topic_subscription" "queue_{n}_subscription" {{
  topic_arn     = data.aws_ssm_parameter.topic.value
  protocol      = "sqs"
  endpoint      = module.queue_{n}.sqs_arn
  filter_policy = jsonencode({{ eventType = {events} }})
}}
"""
MANIFEST = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings-{n}\n"
EDITED = "namespaces/team-1-prod/resources/events-0.tf"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="measures as Linux does")


def files():
    yield "bin/apply.sh", 'cd "$(dirname "$0")/.."\nterraform apply -var cluster=live\n'
    rng = Random(1)
    names = [f"service-{index % 40}.event-{index}" for index in range(250)]
    for stage in STAGES:
        yield f"namespaces/events-{stage}/resources/topic.tf", OWNER.format(stage=stage)
        for team in range(TEAMS):
            top = f"namespaces/team-{team}-{stage}"
            yield from ((f"{top}/{n}.yaml", MANIFEST.format(n=n)) for n in range(6))
            yield f"{top}/resources/variables.tf", VARIABLES.format(n=team)
            yield from ((f"{top}/resources/queue-{n}.tf", QUEUE.format(n=n)) for n in range(8))
            if team < SUBSCRIBING_TEAMS:
                yield f"{top}/resources/topic.tf", LOOKUP.format(stage=stage)
                for n in range(SUBSCRIPTIONS_EACH):
                    events = json.dumps(["first", *rng.sample(names, rng.randint(1, 9))])
                    yield f"{top}/resources/events-{n}.tf", SUBSCRIBER.format(n=n, events=events)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("monorepo")
    for name, text in files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    author = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    for command in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "all"]):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def timed(benchmark, record):
    def run_command(row, *arguments):
        runs = []
        command = ("-m", "snsfilter", *arguments, "--format=json")
        benchmark.pedantic(lambda: runs.append(python(*command)), rounds=2)
        seconds, cpu = (min(getattr(x, name) for x in runs) for name in ("seconds", "cpu_seconds"))
        record(TITLE, row, seconds=seconds, cpu_seconds=cpu)
        return json.loads(runs[0].stdout)

    return run_command


def test_lint(timed, repository):
    assert timed("lint", "lint", repository)["policies"]["checked"] == 639


def test_diff_of_a_clean_tree(timed, repository):
    assert not timed("diff, clean tree", "diff", "--against", "HEAD", repository)["may_lose"]


def diff_of_edit(timed, repository, row, name, old, new):
    text = (repository / name).read_text()
    (repository / name).write_text(text.replace(old, new))
    found = timed(f"diff, {row}", "diff", "--against", "HEAD", repository)
    (repository / name).write_text(text)
    return found["changes"]


def test_diff_of_one_edit(timed, repository):
    changes = diff_of_edit(timed, repository, "one file edited", EDITED, '"first", ', "")
    assert [x["value"] for change in changes for x in change["lost_values"]] == ["first"]


def test_diff_of_an_edited_manifest(timed, repository):
    name = "namespaces/team-1-prod/0.yaml"
    assert not diff_of_edit(timed, repository, "a manifest edited", name, "settings", "other")


def test_diff_of_an_edited_script(timed, repository):
    assert not diff_of_edit(timed, repository, "a script edited", "bin/apply.sh", "live", "other")


def test_diff_of_an_edit_that_reaches_every_team(timed, repository):
    name = "namespaces/events-prod/resources/topic.tf"
    changes = diff_of_edit(timed, repository, "the topic's owner edited", name, "topic-arn", "arn")
    assert sum(each["may_lose"] for each in changes) == SUBSCRIBING_TEAMS * SUBSCRIPTIONS_EACH


def test_topic(timed, repository):
    found = timed("topic", "topic", repository, "--topic", "ssm:/events-prod/topic-arn")
    assert found["policies"] == SUBSCRIBING_TEAMS * SUBSCRIPTIONS_EACH
