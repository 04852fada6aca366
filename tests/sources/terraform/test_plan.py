"""Plans and state. These are model-written, in the shapes that Terraform documents."""

import pytest

import snsfilter
from snsfilter.sources.resources import Kind
from tests.projects import policies, rules, write
from tests.sources.terraform.project import load, matching, properties, source, values

KIND = "aws_sns_topic_subscription"
ARN = "arn:aws:sns:eu-west-1:111122223333:orders"
SET = {"topic_arn": ARN, "protocol": "sqs", "filter_policy": '{"k": [1]}'}
NESTED = {"topic_arn": ARN, "filter_policy": '{"a": {"b": [1]}}'}


def resource(address, attributes, kind=KIND):
    return {"address": address, "mode": "managed", "type": kind, "values": attributes}


def plan(*resources, configuration=None, changes=()):
    return {
        "format_version": "1.2",
        "planned_values": {"root_module": {"child_modules": [{"resources": resources}]}},
        "resource_changes": changes,
        "configuration": {"root_module": configuration or {}},
    }


def test_shown_state(tmp_path):
    none = {**SET, "filter_policy": "", "filter_policy_scope": "", "raw_message_delivery": True}
    root = {"resources": [resource(f"{KIND}.a", SET), resource(f"{KIND}.b", none)]}
    state = {"format_version": "1.0", "values": {"root_module": root}}
    found = load(tmp_path, {"state.json": state})
    assert policies(found) == {f"{KIND}.a": {"k": [1]}, f"{KIND}.b": None}
    assert [(s.topic, s.protocol, s.raw_delivery) for s in found] == [
        (ARN, "sqs", False),
        (ARN, "sqs", True),
    ]


def test_state_file(tmp_path):
    instances = [{"index_key": "a", "attributes": SET}, {"deposed": "1", "attributes": SET}]
    listed = {"module": "module.m", "type": KIND, "name": "s", "instances": instances}
    state = {"version": 4, "terraform_version": "1.9.8", "resources": [listed]}
    found = snsfilter.load(write(tmp_path, {"terraform.tfstate": state}) / "terraform.tfstate")
    assert policies(found) == {f'module.m.{KIND}.s["a"]': {"k": [1]}}


@pytest.mark.parametrize(
    ("own", "given", "rule"),
    [
        ([], None, "nested-attribute-policy"),
        (["var.scope"], None, "nested-attribute-policy"),
        (["var.scope"], ["var.of_root"], "nested-attribute-policy"),
        (["var.scope"], ["aws_ssm_parameter.p.value", "aws_ssm_parameter.p"], "partly-checked"),
        (["var.scope", "local.scope"], None, "partly-checked"),
        (["each.value"], None, "partly-checked"),
    ],
)
def test_scope_is_unknown_only_if_it_may_wait_for_the_apply(tmp_path, own, given, rule):
    def scope(name, references):
        return {name: {"references": references}} if references else {}

    address = f"module.m.{KIND}.s[0]"
    configured = {
        "address": f"{KIND}.s",
        "type": KIND,
        "expressions": scope("filter_policy_scope", own),
    }
    module = {"expressions": scope("scope", given), "module": {"resources": [configured]}}
    change = {"after": NESTED, "after_unknown": {"filter_policy_scope": True}}
    document = plan(
        resource(address, NESTED),
        configuration={"module_calls": {"m": module}},
        changes=[{"address": address, "type": KIND, "change": change}],
    )
    assert rules(snsfilter.lint(write(tmp_path, {"plan.json": document}))) == [rule]


def test_new_topic_is_found_through_outputs_and_inputs(tmp_path):
    def refers(*references):
        return {"references": references}

    topic = "aws_sns_topic.t"
    configured = {"address": f"{KIND}.s", "type": KIND}
    configured["expressions"] = {"topic_arn": refers("var.arn")}
    output = {"expression": refers(f"{topic}[0].arn", f"{topic}[0]", topic)}
    calls = {
        "topic": {"module": {"outputs": {"arn": output}}},
        "team": {
            "expressions": {"arn": refers("module.topic.arn", "module.topic")},
            "module": {"resources": [configured]},
        },
    }
    document = plan(
        resource(f"module.topic.{topic}[0]", {"name": "orders"}, "aws_sns_topic"),
        resource(f'module.team["a.b"].{KIND}.s', {"filter_policy": None}),
        configuration={"module_calls": calls},
    )
    assert [each.topic for each in load(tmp_path, {"plan.json": document})] == ["orders"]


def test_plan_beside_its_source_is_not_counted_again(tmp_path):
    files = {"main.tf": matching("[2]"), "plan.json": plan(resource(f"{KIND}.s", SET))}
    assert values(load(tmp_path, files)) == [[2]]


def refers(*references):
    return {"references": list(references)}


def unknown(address, *names, kind=KIND):
    change = {"after": {}, "after_unknown": dict.fromkeys(names, True)}
    return {"address": address, "type": kind, "change": change}


TOPICS = "aws_sns_topic.t"


@pytest.mark.parametrize(
    ("for_each", "arn", "expected"),
    [
        (refers(TOPICS), refers("each.value.arn", "each.value"), ["a", "b"]),
        (refers("local.names"), refers(TOPICS, "each.key"), ["a", "b"]),
        (refers("local.topics"), refers("each.value"), ['local.topics["a"]', 'local.topics["b"]']),
        (
            refers("local.teams"),
            refers(TOPICS, "each.value.topic", "each.value"),
            [f'{KIND}.s["a"].topic_arn', f'{KIND}.s["b"].topic_arn'],
        ),
    ],
)
def test_topic_of_each_instance(tmp_path, for_each, arn, expected):
    configured = {"address": f"{KIND}.s", "type": KIND, "for_each_expression": for_each}
    document = plan(
        *(resource(f'{TOPICS}["{key}"]', {"name": key}, "aws_sns_topic") for key in "ab"),
        *(resource(f'{KIND}.s["{key}"]', {}) for key in "ab"),
        configuration={"resources": [{**configured, "expressions": {"topic_arn": arn}}]},
    )
    assert [each.topic for each in load(tmp_path, {"plan.json": document})] == expected


@pytest.mark.parametrize(
    ("for_each", "rule"),
    [
        (refers("var.teams"), "nested-attribute-policy"),
        (refers("aws_sqs_queue.q.arn", "aws_sqs_queue.q"), "nested-attribute-policy"),
        (refers("random_shuffle.r.result", "random_shuffle.r"), "partly-checked"),
    ],
)
def test_null_scope_through_each_value(tmp_path, for_each, rule):
    scope = {"filter_policy_scope": refers("each.value.scope", "each.value")}
    configured = {"address": f"{KIND}.s", "for_each_expression": for_each, "expressions": scope}
    document = plan(
        resource(f'{KIND}.s["a"]', NESTED),
        configuration={"resources": [configured]},
        changes=[unknown(f'{KIND}.s["a"]', "filter_policy_scope")],
    )
    assert rules(snsfilter.lint(write(tmp_path, {"plan.json": document}))) == [rule]


def test_policy_that_is_left_out_differs_from_one_that_waits(tmp_path):
    queue = "aws_sqs_queue"
    configured = [
        {"address": f"{queue}.none"},
        {"address": f"{queue}.waits", "expressions": {"policy": refers(f"{TOPICS}.arn", TOPICS)}},
    ]
    document = plan(
        resource(f"{KIND}.s", SET),
        resource(f"{queue}.known", {"policy": '{"Id": 1}'}, queue),
        configuration={"resources": configured},
        changes=[unknown(each["address"], "policy", kind=queue) for each in configured],
    )
    found = source(tmp_path, {"plan.json": document})
    assert properties(found, Kind.QUEUE_POLICY, "Queues", "PolicyDocument") == {
        f"{queue}.known.policy": [[f"<{queue}.known>"], {"Id": 1}],
        f"{queue}.waits.policy": [[f"<{queue}.waits>"], "?"],
    }


def test_sensitive_values_are_not_shown(tmp_path, run):
    policy = {**SET, "filter_policy": '{"k": ["hunter2hunter"]}'}
    marked = resource(f"{KIND}.s", policy) | {"sensitive_values": {"filter_policy": True}}
    write(tmp_path, {"plan.json": plan(marked)})
    output = run("explain", tmp_path, "-m", "x", "-a", "k=other").output
    assert ("****" in output, "hunter2" in output) == (True, False)
