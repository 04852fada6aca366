"""No command shows a secret, whichever way it comes in."""

import json

import pytest

import snsfilter
from snsfilter.cli.main import cli
from tests.cli.diffing import subscription
from tests.cli.edits import by_variable, version
from tests.projects import write
from tests.server.process import serve
from tests.server.wire import tags

SECRET = "s3cr3t"
TOPIC = "arn:aws:sns:eu-west-1:111122223333:orders"
URL = f"https://shop:{SECRET}-password@example.com/v1?key={SECRET}-key&{SECRET}-flag"


def terraform(more):
    return {
        "main.tf": f"""
variable "tenant" {{
  sensitive = true
  default   = "{SECRET}-default"
}}
variable "token" {{ sensitive = true }}
resource "aws_sns_topic_subscription" "hook" {{
  topic_arn     = "{TOPIC}"
  protocol      = "https"
  endpoint      = "{URL.replace("v1", "v1/${var.token}/${base64encode(var.token)}" + more[:1])}"
  filter_policy = jsonencode({{ event = [var.tenant, {{ prefix = var.token }}{more}] }})
}}""",
        "terraform.tfvars": f'token = "{SECRET}-token"',
    }


def template(more):
    properties = {"TopicArn": TOPIC, "Protocol": "https", "Endpoint": URL + more[:1]}
    policy = {"event": json.loads(f'[{{"Ref": "Tenant"}}, "*{more[:1]}"{more}]')}
    document = {
        "Parameters": {
            "Tenant": {"Type": "String", "NoEcho": True, "Default": f"{SECRET}-tenant "}
        },
        "Resources": {
            "Hook": {
                "Type": "AWS::SNS::Subscription",
                "Properties": properties | {"FilterPolicy": policy},
            }
        },
    }
    # On one line, so that any excerpt has it all.
    return {"template.json": json.dumps(document)}


def listing(more):
    attributes = {"SubscriptionArn": f"{TOPIC}:{len(more)}", "TopicArn": TOPIC, "Protocol": "https"}
    policy = f'{{"event": ["a", "a"{more}]}}'
    return {
        "live.json": json.dumps(
            {"Attributes": attributes | {"Endpoint": URL, "FilterPolicy": policy}}
        )
    }


SOURCES = [terraform, template, listing]
ENCODED = "czNjcjN0"
ARGUMENTS = {
    "route": [["old", "m.jsonl"], ["bad", "m.jsonl"], ["old", "m.jsonl", "--topic", "x"]],
    "match": [["old", "m.jsonl"]],
    "tree": [["old"]],
    "lint": [["old"], ["bad"], ["old", "--samples", "m.jsonl"]],
    "explain": [["old", "m.jsonl"], ["old", "-a", "event=other"]],
    "test": [["routing.yaml"]],
    "diff": [["old", "new"], ["new", "old"], ["bad", "old"], ["old", "bad"], ["other", "old"]],
    "shrink": [["old"], ["bad"]],
    "topic": [["old"], ["bad"], ["old", "--event", "x"]],
    "cost": [["old", "--monthly-messages", "1M", "--message-bytes", "1KB"]],
}


@pytest.fixture(params=SOURCES)
def project(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, more in (("old", ""), ("new", ', "sent"'), ("bad", ", [[]]")):
        write(tmp_path / folder, request.param(more))
    write(tmp_path / "other", listing(', "held"'))
    message = {
        "Message": "{}",
        "MessageAttributes": {"event": {"DataType": "String", "StringValue": "x"}},
    }
    tests = {"source": "old", "tests": [{"name": "t", "attributes": {"event": "x"}, "to": ["%s"]}]}
    name = {terraform: "aws_sns_topic_subscription.hook", template: "Hook", listing: f"{TOPIC}:0"}
    write(
        tmp_path,
        {"m.jsonl": json.dumps(message), "routing.yaml": json.dumps(tests) % name[request.param]},
    )


def test_every_command_is_tried():
    assert {*ARGUMENTS, "serve", "rule"} >= set(cli.list_commands(None))


@pytest.mark.parametrize("command", ARGUMENTS)
def test_no_output_shows_a_secret(run, project, command):
    options = {each.name: each for each in cli.get_command(None, command).params}
    formats = options["output_format"].type.choices if "output_format" in options else [None]
    for index, arguments in enumerate(ARGUMENTS[command]):
        for name in formats:
            result = run(command, *arguments, *(["--format", name] if name else []))
            assert index or result.exit_code < 2, result.output
            assert SECRET not in result.output
            assert ENCODED not in result.output
            if name in ("json", "sarif") and result.stdout:
                json.loads(result.stdout)


def test_the_endpoint_s_log_and_page_show_no_secret(project):
    attribute = {"Name": "event", "Value.DataType": "String", "Value.StringValue": "x"}
    fields = {f"MessageAttributes.entry.1.{key}": each for key, each in attribute.items()}
    with serve("old", "--verbose") as served:
        (topic,) = tags("TopicArn", served.client.query("ListTopics", {}))
        served.client.query("Publish", fields | {"TopicArn": topic, "Message": "{}"})
        served.client.connection.request("GET", "/_snsfilter/")
        page = served.client.connection.getresponse().read().decode()
        log = served.stop()
    assert "filtered out" in str(log)
    assert "orders" in page
    assert SECRET not in f"{served.start_up}{log}{page}"


@pytest.mark.parametrize("endpoint", [URL, "${var.a}/x?key=" + SECRET, f"u:{SECRET}@example.com/x"])
def test_an_endpoint_is_masked_with_or_without_its_scheme(run, tmp_path, endpoint):
    for side in ("old", "new"):
        settings = {"protocol": '"https"', "endpoint": f'"{endpoint}{side}"'}
        write(tmp_path / side, {"main.tf": subscription(more='variable "a" {}', **settings)})
    old, new = tmp_path / "old", tmp_path / "new"
    shown = run("diff", old, new).output + run("lint", new).output + repr(snsfilter.load(new))
    assert "****" in shown
    assert SECRET not in shown


@pytest.mark.parametrize("form", ["text", "csv", "markdown", "json"])
def test_the_catalogue_masks_a_short_secret(run, tmp_path, form):
    variable = 'variable "a" {\n sensitive = true\n default = "z7"\n}'
    write(tmp_path, {"main.tf": subscription("[var.a]", variable)})
    shown = run("topic", tmp_path, "--format", form).output
    assert "****" in shown
    assert "z7" not in shown


def test_what_a_secret_is_compared_with_names_no_environment(run, tmp_path):
    text = f"""
    Parameters: {{Key: {{NoEcho: true, Default: none}}}}
    Conditions: {{Live: !Equals [!Ref Key, {SECRET}]}}
    Resources: {{S: {{Type: AWS::SNS::Subscription, Condition: Live, Properties: {{A: b}}}}}}
    """
    shown = run("lint", write(tmp_path, {"t.yaml": text})).output
    assert "Key=****" in shown
    assert SECRET not in shown


@pytest.mark.parametrize(
    "files",
    [
        by_variable("[var.k]") | {"d.sh": "terraform apply -var k=a -var password=hunter2"},
        by_variable('var.k == "https://u:hunter2@a/" ? ["«a¦b»"] : ["z"]'),
        by_variable(
            "[var.s]", more='variable "s" {\n sensitive = true\n default = "\\"é hunter2«a¦b»"\n}'
        ),
        {
            "m.tf": 'module "m" {\n source = "https://u:hunter2@a/?t=hunter2"\n'
            ' filter_policy = "«1¦2»"\n}'
        },
    ],
)
def test_nor_in_a_script_an_environments_name_or_a_modules_source(tmp_path, run, files):
    old, new = version(tmp_path / "old", files, 1), version(tmp_path / "new", files, 2)
    for command in (("lint", new), ("diff", old, new, "--format", "json")):
        result = run(*command)
        assert (result.exit_code < 2, "hunter2" in result.output) == (True, False)
