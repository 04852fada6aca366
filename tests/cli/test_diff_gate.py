"""`diff` as a required check: every way to lose messages fails, and what did not change passes."""

import copy
import json

import pytest

from tests.cli.diffing import subscription
from tests.projects import template

SQS, SNS = (f'"arn:aws:{each}:eu-west-1:111122223333:' for each in ("sqs", "sns"))
OWN_TOPIC = {"topic_arn": "aws_sns_topic.t.arn"}
OWN_QUEUE = {"endpoint": "aws_sqs_queue.q.arn"}
UNKNOWN = 'variable "a" {}\nvariable "b" {}'
DEAD_LETTERS = {"redrive_policy": f'jsonencode({{ deadLetterTargetArn = {SQS}dead" }})'}


def declared(kind, *lines):
    return f'resource "aws_{kind}" "{kind[4]}" {{\n' + "\n".join(lines) + "\n}"


def on_topic(*lines):
    return subscription(more=declared("sns_topic", *lines), **OWN_TOPIC)


def to_queue(*lines):
    return subscription(more=declared("sqs_queue", *lines), **OWN_QUEUE)


def from_module(name):
    module = f'module "q" {{\n source = "git::https://example.com/q.git"\n sqs_name = "{name}"\n}}'
    return subscription(more=module, endpoint="module.q.sqs_arn")


def hook(url):
    return subscription(protocol='"https"', endpoint=f'"{url}"', more=UNKNOWN)


def partly_known(account):
    return subscription(topic_arn=f'"arn:aws:sns:${{var.a}}:{account}:orders"', more=UNKNOWN)


def assuming(account):
    role = f'assume_role {{ role_arn = "arn:aws:iam::{account}:role/deploy" }}'
    return on_topic('name = "orders"') + f'provider "aws" {{\n{role}\n}}'


def looking_up(name):
    lookup = f'data "aws_sns_topic" "t" {{ name = "${{var.a}}-{name}" }}\n{UNKNOWN}'
    return subscription(more=lookup, topic_arn="data.aws_sns_topic.t.arn")


def in_region(region):
    return on_topic('name = "orders"') + f'provider "aws" {{ region = "{region}" }}'


FIFO = ('name = "orders.fifo"', "fifo_topic = true")
LOSING = {
    "raw on": (subscription(), subscription(raw_message_delivery="true"), "raw delivery"),
    "raw off": (subscription(raw_message_delivery="true"), subscription(), "envelope"),
    "raw unknown": (
        subscription(),
        subscription(raw_message_delivery="var.a", more=UNKNOWN),
        "raw delivery may change",
    ),
    "protocol": (
        hook("https://x.example"),
        hook("http://x.example").replace("https", "http"),
        "protocol",
    ),
    "queue": (subscription(), subscription(endpoint=f'{SQS}other"'), "endpoint changes"),
    "queue's name": (to_queue('name = "a"'), to_queue('name = "b"'), "endpoint changes"),
    "module's name": (from_module("a"), from_module("b"), "another name"),
    "queue's size": (to_queue(), to_queue("max_message_size = 2048"), "2,048 bytes"),
    "unknown host": (hook("https://${var.a}/"), hook("https://${var.b}/"), "endpoint changes"),
    "password": (hook("https://u:1@x.example"), hook("https://u:2@x.example"), "password"),
    "account": (
        subscription(),
        subscription().replace("111122223333:o", "444455556666:o"),
        "moves",
    ),
    "account, in part": (partly_known("111122223333"), partly_known("444455556666"), "account"),
    "region": (in_region("eu-west-1"), in_region("us-east-1"), "Region"),
    "unknown topic": (
        subscription(),
        subscription(topic_arn="var.a", more=UNKNOWN),
        "topic changes",
    ),
    "provider's account": (assuming("111122223333"), assuming("444455556666"), "own account"),
    "topic's name": (
        *(on_topic(f'name = "${{var.a}}-{x}"') + UNKNOWN for x in "xy"),
        "another name",
    ),
    "looked-up topic": (looking_up("x"), looking_up("y"), "another name"),
    "fifo": (on_topic(), on_topic("fifo_topic = true"), "FIFO"),
    "deduplication": (
        on_topic(*FIFO, "content_based_deduplication = true"),
        on_topic(*FIFO),
        "MessageDeduplicationId",
    ),
    "conditional": (subscription(), subscription(count="var.a ? 1 : 0", more=UNKNOWN), ""),
    "condition": (
        subscription(count="var.a ? 1 : 0", more=UNKNOWN),
        subscription(count="var.a ? 0 : 1", more=UNKNOWN),
        "deployed",
    ),
    "dead letters": (subscription(**DEAD_LETTERS), subscription(), "dead-letter"),
    "unknown value": (
        subscription("[var.a]", UNKNOWN),
        subscription("[var.b]", UNKNOWN),
        "not fully known",
    ),
    "unknown list": (
        subscription('concat(var.a, ["paid"])', UNKNOWN),
        subscription('concat(var.a, ["sent"])', UNKNOWN),
        "not fully known",
    ),
}


@pytest.mark.parametrize("edit", LOSING)
def test_an_edit_that_may_lose_messages_fails_and_says_how(write, changes, edit):
    old, new, how = LOSING[edit]
    write("old/main.tf", old)
    write("new/main.tf", new)
    write("copy/main.tf", f"# A comment moves every line.\n{new}")
    assert how in str([x["notes"] for x in changes("old", "new", status=1) if x["may_lose"]])
    assert [each["relation"] for each in changes("new", "copy", status=0)] == ["same"]


def sized(limit, raw="false"):
    topic = f'  T: {{Type: "AWS::SNS::Topic", Properties: {{MaximumMessageSize: {limit}}}}}\n'
    return (
        template(f"TopicArn: !Ref T\nProtocol: sqs\nEndpoint: q\nRawMessageDelivery: {raw}") + topic
    )


def test_samples_lose_what_route_does_not_deliver(run, write, changes):
    many = {f"a{n}": {"DataType": "String", "StringValue": "x"} for n in range(11)}
    messages = [{"Message": "x" * size} for size in (9, 3000, 5000)]
    messages.append({"Message": "x", "MessageAttributes": many})
    samples = write("m.jsonl", "\n".join(map(json.dumps, messages)))
    sides = write("old.yaml", sized(4096)), write("new.yaml", sized(2048, raw="true"))
    routed = [json.loads(run("route", x, samples, "--format", "json").stdout) for x in sides]
    assert [each["subscriptions"][0]["delivered"] for each in routed] == [3, 1]
    (change,) = changes(*sides, "--samples", samples, status=1)
    assert (change["samples_lost"], change["samples_gained"]) == (2, 0)
    assert len(change["lost"]["MessageAttributes"]) == 11
    assert "4,096 to 2,048" in str(change["notes"])
    (change,) = changes(*reversed(sides), "--samples", samples, status=1)
    assert (change["samples_lost"], change["samples_gained"]) == (0, 2)


def test_an_unconfirmed_subscription_gets_nothing(write, changes):
    live = {"SubscriptionArn": f"{SNS[1:]}orders:1", "TopicArn": f"{SNS[1:]}orders"}
    live |= {"Protocol": "sqs", "Endpoint": f"{SQS[1:]}billing", "PendingConfirmation": "true"}
    sides = write("live.json", {"Attributes": live}), write("main.tf", subscription())
    assert changes(*sides, status=0)[0]["relation"] == "wider"
    assert changes(*reversed(sides), status=1)[0]["relation"] == "narrower"


def test_every_lost_and_gained_value_is_listed_with_its_line(run, write, changes):
    write("old/main.tf", subscription('[\n"paid",\n"sent", "held",\n"order.1"]'))
    write("new/main.tf", subscription('["paid", { prefix = "order." }]'))
    (change,) = changes("old", "new", status=1)
    assert [(x["value"], x["file"], x["line"]) for x in change["lost_values"]] == [
        ("sent", "old/main.tf", 7),
        ("held", "old/main.tf", 7),
    ]
    assert [x["value"] for x in change["gained_values"]] == [{"prefix": "order."}]
    comment = run("diff", "old", "new", "--format", "markdown").stdout
    assert '`event = "sent", "held" (old/main.tf:7)`' in comment


def test_values_are_listed_by_branch_and_by_exclusion(write, changes):
    def policy(first, excluded):
        return {"$or": [{"e": first, "r": ["eu"]}, {"e": ["b"], "k": [{"anything-but": excluded}]}]}

    old, new = policy(["a", "b"], ["x", "y"]), policy(["a"], ["y", "z"])
    (change,) = changes(write("old.json", old), write("new.json", new), status=1)
    assert [(x["value"], x["file"]) for x in change["lost_values"]] == [
        ("b", "old.json"),
        ("z", "new.json"),
    ]
    assert [x["value"] for x in change["gained_values"]] == ["x"]


class TestEnvironments:
    @pytest.fixture(autouse=True)
    def sides(self, write):
        code = subscription("var.events", 'variable "events" { default = ["paid"] }')
        for side in ("old", "new"):
            write(f"{side}/main.tf", code)
            write(f"{side}/prod.tfvars", 'events = ["paid", "sent"]')

    def test_each_is_compared_and_named(self, run, write, changes):
        write("new/prod.tfvars", 'events = ["sent"]')
        found = [(x["environment"], x["relation"]) for x in changes("old", "new", status=1)]
        assert found == [("default", "same"), ("prod", "narrower")]
        assert ".s in prod " in run("diff", "old", "new").stdout
        changes("old", "new", "--env", "default", status=0)
        assert len(changes("old", "new", "--env", "prod", status=1)) == 1

    def test_one_that_is_new_is_added_and_one_that_is_gone_removed(self, write, changes):
        write("new/staging.tfvars", 'events = ["held"]')
        assert changes("old", "new", status=0)[-1]["relation"] == "added"
        assert changes("new", "old", status=1)[-1]["relation"] == "removed"

    def test_a_refused_policy_names_its_environment(self, run, write):
        write("new/prod.tfvars", "events = []")
        result = run("diff", "old", "new")
        assert (result.exit_code, "in `prod`, SNS would refuse" in result.stderr) == (2, True)


def test_two_roots_subscriptions_are_not_paired_by_name(write, changes):
    code = subscription(topic_arn="module.events.topic_arn", endpoint="module.queue.arn")
    module = 'module "%s" { source = "git::https://example.com/m.git" }\n'
    for path in ("old/a", "old/b", "new/a", "new/b"):
        write(f"{path}/modules.tf", module % "events" + module % "queue")
    write("old/a/main.tf", code)
    write("new/b/main.tf", code)
    assert [x["relation"] for x in changes("old", "new", status=1)] == ["added", "removed"]


def test_a_folder_that_is_only_moved_is_the_same(write, changes):
    for path in ("old/billing", "new/teams/billing"):
        write(f"{path}/main.tf", to_queue('name = "billing"'))
    assert [x["relation"] for x in changes("old", "new", status=0)] == ["same"]


def test_what_did_not_change_does_not_fail(write, changes):
    for side in ("old", "new"):
        write(f"{side}/invalid/main.tf", subscription("[]"))
        write(f"{side}/broken/main.tf", subscription("[["))
        write(f"{side}/deploy.sh", "aws sns subscribe --filter-policy x")
    write("old/a/main.tf", subscription())
    write("new/a/main.tf", subscription('["paid", "sent"]'))
    assert [x["relation"] for x in changes("old", "new", status=0)] == ["wider", "same"]


@pytest.mark.parametrize("edited", ["stack.ts", "events.ts"])
def test_an_edit_to_what_is_not_read_is_unknown(write, changes, edited):
    files = {
        "stack.ts": "import {events} from './events'\nnew sns.Sub({filterPolicy: events}) // paid",
        "events.ts": "export const events = ['paid']",
    }
    for name, text in files.items():
        write(f"old/{name}", text)
        write(f"new/{name}", text.replace("paid", "sent") if name == edited else text)
    (change,) = changes("old", "new", status=1)
    assert (change["relation"], change["file"]) == ("unknown", "new/stack.ts")


def test_options_and_the_config_choose_what_fails(run, write, changes):
    for side, events in (("old", '["paid", "sent"]'), ("new", '["paid"]')):
        write(f"{side}/teams/a/main.tf", subscription(events))
        write(f"{side}/teams/b/main.tf", subscription())
    changes("old", "new", "--exclude", "teams/a", status=0)
    changes("old", "new", "--fail-on", "removed,unknown", status=0)
    changes("new", "old", "--fail-on", "wider", status=1)
    assert "did you mean `narrower`" in run("diff", "old", "new", "--fail-on", "narower").stderr
    write("new/.snsfilter.toml", 'fail-on = ["removed"]')
    changes("old", "new", status=0)
    changes("old", "new", "--fail-on", "narrower", status=1)
    write("new/.snsfilter.toml", 'exclude = ["teams/a"]')
    assert len(changes("old", "new", status=0)) == 1


def test_dropping_the_scope_from_a_template_gets_a_note(write, changes):
    policy = "TopicArn: !Ref T\nFilterPolicy: {k: [a]}"
    old = write("old.yaml", template(f"{policy}\nFilterPolicyScope: MessageAttributes"))
    (change,) = changes(old, write("new.yaml", template(policy)), status=0)
    assert "FilterPolicyScope" in change["notes"][0]


def test_a_policy_from_a_parameter_is_unknown_when_its_writer_changes(write, changes):
    reader = 'data "aws_ssm_parameter" "p" { name = "/sns/filter" }'
    for side in ("old", "new"):
        write(
            f"{side}/a/main.tf",
            subscription(more=reader, filter_policy="data.aws_ssm_parameter.p.value"),
        )
        write(
            f"{side}/b/main.tf",
            declared("ssm_parameter", 'name = "/sns/filter"', f'value = "{side}"'),
        )
    assert "`ssm:/sns/filter`, which changes" in changes("old", "new", status=1)[0]["notes"][0]


def test_a_file_that_an_unknown_path_may_lead_to_counts(write, changes):
    for side in ("old", "new"):
        write(
            f"{side}/main.tf", subscription(more=UNKNOWN, filter_policy='file("p/${var.a}.json")')
        )
        write(f"{side}/p/prod.json", {"event": [side]})
    assert changes("old", "new", status=1)[0]["relation"] == "unknown"
    write("new/p/prod.json", {"event": ["old"]})
    changes("old", "new", status=0)


def test_a_new_condition_is_compared_though_the_policy_is_partly_unknown(write, changes):
    def source(name, policy, more=""):
        head = "Parameters: {Id: {Type: String}, Env: {Type: String, Default: dev}}\n"
        head += f"Conditions: {{Qa: !Equals [!Ref Env, qa]{more}}}\n"
        raw = "RawMessageDelivery: !If [Qa, true, false]"
        return write(name, template(f"{raw}\nFilterPolicy: {{k: {policy}}}", head))

    old = source("old.yaml", "[!Ref Id, a]")
    new = source("new.yaml", "!If [P, [!Ref Id], [!Ref Id, a]]", ", P: !Equals [!Ref Env, prod]")
    assert [x["environment"] for x in changes(old, new, status=1) if x["may_lose"]] == ["prod"]


def test_a_topic_that_is_now_found_through_a_parameter_is_the_same(write, changes):
    owner = 'module "t" { source = "git::https://example.com/t.git" }\n' + declared(
        "ssm_parameter", 'name = "/topic"', "value = module.t.topic_arn"
    )
    reader = '\ndata "aws_ssm_parameter" "p" { name = "/topic" }'
    write("old/main.tf", subscription(more=owner, topic_arn="module.t.topic_arn"))
    write(
        "new/main.tf", subscription(more=owner + reader, topic_arn="data.aws_ssm_parameter.p.value")
    )
    changes("old", "new", status=0)


def test_two_names_that_the_config_gives_one_topic_are_the_same(write, changes):
    write("old/main.tf", subscription(more=UNKNOWN, topic_arn="var.a"))
    write("new/main.tf", subscription(more=UNKNOWN, topic_arn="var.b"))
    changes("old", "new", status=1)
    write("new/.snsfilter.toml", '[topics]\norders = ["var.a", "var.b"]')
    changes("old", "new", status=0)


def test_a_scripts_value_casts_doubt_only_on_its_own_root(write, changes):
    """Writing the default in place of a variable is safe only where no script sets that."""
    for side, events in ("old", "[var.kind]"), ("new", '["paid"]'):
        for root, name in ("scripted", "kind"), ("plain", "sort"):
            variable = f'provider "aws" {{}}\nvariable "{name}" {{ default = "paid" }}'
            endpoint = f'"arn:aws:sqs:eu-west-1:111122223333:{root}"'
            text = subscription(events.replace("kind", name), variable, root, endpoint=endpoint)
            write(f"{side}/{root}/main.tf", text)
        write(f"{side}/deploy.sh", 'cd scripted && terraform apply -var "kind=$KIND"')
    assert [each["relation"] for each in changes("old", "new", status=1)] == ["same", "unknown"]


def test_a_new_parameter_was_never_set_for_the_old_template(write, changes):
    old = {
        "Type": "AWS::SNS::Subscription",
        "Properties": {
            "TopicArn": "arn:aws:sns:eu-west-1:111122223333:orders",
            "Protocol": "sqs",
            "Endpoint": "arn:aws:sqs:eu-west-1:111122223333:billing",
        },
    }
    extra = copy.deepcopy(old) | {"Condition": "Audited"}
    extra["Properties"]["Endpoint"] += "-audit"
    new = {
        "Parameters": {"Audit": {"Type": "String", "Default": "no"}},
        "Conditions": {"Audited": {"Fn::Equals": [{"Ref": "Audit"}, "yes"]}},
        "Resources": {"Billing": old, "Audit2": extra},
    }
    sides = write("old/t.json", {"Resources": {"Billing": old}}), write("new/t.json", new)
    assert {each["relation"] for each in changes(*sides, status=0)} == {"same", "added"}
