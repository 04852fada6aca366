"""`cannot-deliver`, and what a proof of it changes."""

import json
import re

import pytest

import snsfilter
from snsfilter.sources import Options, read
from tests.projects import template, write

TERRAFORM = """
resource "aws_sns_topic" "t" {}
resource "aws_sns_topic" "other" { name = "other" }
resource "aws_sqs_queue" "spare" {}
resource "aws_sqs_queue" "q" {
  QUEUE
}
resource "aws_sns_topic_subscription" "s" {
  topic_arn = aws_sns_topic.t.arn
  protocol  = "sqs"
  endpoint  = aws_sqs_queue.q.arn
}
"""
TEMPLATE = """
Resources:
  T: {Type: AWS::SNS::Topic}
  Other: {Type: AWS::SNS::Topic}
  Q: {Type: AWS::SQS::Queue, Properties: {QUEUE}}
  S:
    Type: AWS::SNS::Subscription
    Properties: {TopicArn: !Ref T, Protocol: sqs, Endpoint: !GetAtt Q.Arn}
"""
ALLOW = {"Effect": "Allow", "Principal": "*", "Action": "sqs:SendMessage", "Resource": "*"}
TOPIC, OTHER = "${aws_sns_topic.t.arn}", "${aws_sns_topic.other.arn}"
IN_ACCOUNT = "arn:*:sns:*:${data.aws_caller_identity.%s.account_id}:*"
OPEN, PROVED, FINE = "warned", "proved", "silent"


def from_source(arn, operator="ArnEquals"):
    return {"Condition": {operator: {"aws:SourceArn": arn}}}


def heredoc(*changes, queue="aws_sqs_queue.q.id", name="p"):
    document = json.dumps({"Statement": [ALLOW | each for each in changes]})
    return f"""
resource "aws_sqs_queue_policy" "{name}" {{
  queue_url = {queue}
  policy = <<EOF
{document}
EOF
}}
"""


def policy(topic="!Ref T", queue="Q", name="P"):
    return f"""
  {name}:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref {queue}]
      PolicyDocument:
        Statement:
          - {{Effect: Allow, Principal: "*", Action: "sqs:*", Resource: !GetAtt {queue}.Arn,
             Condition: {{ArnEquals: {{"aws:SourceArn": {topic}}}}}}}
"""


def findings(folder, files):
    return [each for each in snsfilter.lint(write(folder, files)) if each.rule == "cannot-deliver"]


def verdict(folder, files):
    found = findings(folder, files)
    is_proved = any(each.unreachable for each in snsfilter.load(folder))
    assert found or not is_proved
    return PROVED if is_proved else OPEN if found else FINE


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("", OPEN),
        (heredoc({}), FINE),
        (heredoc({}, queue="aws_sqs_queue.spare.id"), OPEN),
        (heredoc({}, queue="var.any"), FINE),
        (heredoc(from_source(TOPIC)), FINE),
        (heredoc(from_source([OTHER, TOPIC])), FINE),
        (heredoc(from_source(OTHER)), PROVED),
        (heredoc(from_source("${var.any}")), FINE),
        (heredoc(from_source("arn:aws:sns:*:*:shop-*", "ArnLike")), FINE),
        (heredoc(from_source("arn:aws:s3:::uploads")), PROVED),
        (heredoc(from_source("${aws_s3_bucket.b.arn}")), PROVED),
        (heredoc(from_source("${aws_sqs_queue.q.arn}")), PROVED),
        (heredoc(from_source("${aws_sns_topic_subscription.s.arn}")), PROVED),
        (heredoc({"Resource": "${aws_sqs_queue.spare.arn}"}), PROVED),
        (heredoc({"Resource": "${aws_sqs_queue.q.id}"}), PROVED),
        (heredoc({"Action": "sqs:ReceiveMessage"}), PROVED),
        (heredoc({"Principal": {"Service": "s3.amazonaws.com"}}), PROVED),
        (heredoc({"Principal": {"AWS": "${data.aws_caller_identity.me.account_id}"}}), PROVED),
        (heredoc({}, {"Effect": "Deny"} | from_source(TOPIC, "ArnNotEquals")), FINE),
        (heredoc({}, {"Effect": "Deny"} | from_source(OTHER, "ArnNotEquals")), PROVED),
        (heredoc({"Principal": {"Service": "SNS.amazonaws.com"}}), FINE),
        (heredoc({}, {"Effect": "Deny"} | from_source(IN_ACCOUNT % "me", "ArnLike")), FINE),
        (heredoc({}, {"Effect": "Deny"} | from_source(IN_ACCOUNT % "current", "ArnLike")), PROVED),
        (heredoc({}) + heredoc(from_source(OTHER), name="rival"), OPEN),
        ('module "m" {\n source = "acme/grant/aws"\n queue_url = aws_sqs_queue.q.id\n}', FINE),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_queues_policy_in_terraform(tmp_path, more, expected):
    declared = 'variable "any" {}\nresource "aws_s3_bucket" "b" {}\n'
    declared += 'data "aws_caller_identity" "me" {}\ndata "aws_caller_identity" "current" {}\n'
    files = {"main.tf": declared + TERRAFORM.replace("QUEUE", "") + more}
    assert verdict(tmp_path, files) == expected


KEY_FOR = 'jsonencode({ Statement = [{ Effect = "Allow", Principal = %s, Action = %s, Resource = "*" }] })'  # noqa: E501
SNS = '{ Service = "sns.amazonaws.com" }'


@pytest.mark.parametrize(
    ("key", "document", "expected"),
    [
        ('"alias/aws/sqs"', "null", PROVED),
        ('"alias/someone-elses"', "null", FINE),
        ("aws_kms_key.k.arn", "null", OPEN),
        ("aws_kms_alias.a.name", "null", OPEN),
        ("aws_kms_key.k.id", KEY_FOR % (SNS, '["kms:Decrypt", "kms:GenerateDataKey*"]'), FINE),
        ("aws_kms_alias.a.name", KEY_FOR % (SNS, '"kms:Decrypt"'), PROVED),
        ("aws_kms_key.k.id", KEY_FOR % ('{ AWS = "arn:aws:iam::1:root" }', '"kms:*"'), PROVED),
    ],
)
def test_a_queues_key(tmp_path, key, document, expected):
    declared = f'resource "aws_kms_key" "k" {{\n policy = {document}\n}}\n'
    declared += 'resource "aws_kms_alias" "a" {\n name = "alias/a"\n'
    declared += " target_key_id = aws_kms_key.k.key_id\n}\n"
    text = TERRAFORM.replace("QUEUE", f"kms_master_key_id = {key}") + heredoc({}) + declared
    assert verdict(tmp_path, {"main.tf": text}) == expected


CONNECTOR = """
  C:
    Type: AWS::Serverless::Connector
    Properties: {Source: {Id: %s}, Destination: {Id: Q}, Permissions: [Write]}
"""


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("", OPEN),
        (policy(), FINE),
        (policy("!Ref Other"), PROVED),
        (policy('!Sub "arn:aws:sns:${AWS::Region}:${AWS::AccountId}:${T.TopicName}"'), FINE),
        (policy("!ImportValue elsewhere"), FINE),
        (policy("!GetAtt T.TopicName"), PROVED),
        (CONNECTOR % "T", FINE),
        (CONNECTOR % "Other", PROVED),
        (policy() + CONNECTOR % "Other", OPEN),
        (policy() + CONNECTOR % "F" + "  F: {Type: AWS::Serverless::Function}", FINE),
        ("  X: {Type: Custom::Grant, Properties: {Queue: !Ref Q}}", FINE),
        ("  X: {Type: Custom::Other, Properties: {Size: 1}}", OPEN),
        ("Transform: HouseRules", FINE),
        (
            "  X: {Type: AWS::SQS::QueueInlinePolicy, Properties: "
            f"{{Queue: !Ref Q, PolicyDocument: '{json.dumps({'Statement': ALLOW})}'}}}}",
            FINE,
        ),
    ],
    ids=lambda value: "" if ":" in value else value,
)
def test_a_queues_policy_in_a_template(tmp_path, more, expected):
    assert verdict(tmp_path, {"t.yaml": TEMPLATE.replace("QUEUE", "") + more}) == expected


def test_another_template_may_hold_the_policy(tmp_path):
    files = {"a.yaml": TEMPLATE.replace("QUEUE", "QueueName: work")}
    assert verdict(tmp_path, files) == OPEN
    url = "https://sqs.us-east-1.amazonaws.com/111122223333/work"
    properties = {"Queues": [url], "PolicyDocument": {"Statement": [ALLOW]}}
    files["b.json"] = {
        "Resources": {"P": {"Type": "AWS::SQS::QueuePolicy", "Properties": properties}}
    }
    assert verdict(tmp_path, files) == FINE


def test_two_policies_replace_each_other(tmp_path):
    second = (
        TEMPLATE[TEMPLATE.index("  S:") :].replace("S:\n", "S2:\n").replace("Ref T,", "Ref Other,")
    )
    text = TEMPLATE.replace("QUEUE", "") + second + policy() + policy("!Ref Other", name="P2")
    found = findings(tmp_path, {"t.yaml": text})
    assert ["only the last applied" in each.message for each in found] == [True, True]


FUNCTION = """
Resources:
  T: {Type: AWS::SNS::Topic}
  Other: {Type: AWS::SNS::Topic}
  F: {Type: AWS::Lambda::Function}
  S:
    Type: AWS::SNS::Subscription
    Properties: {TopicArn: !Ref T, Protocol: lambda, Endpoint: !GetAtt F.Arn}
"""


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("FunctionName: !Ref F, Principal: sns.amazonaws.com, SourceArn: !Ref T", FINE),
        ("FunctionName: !GetAtt F.Arn, Principal: sns.amazonaws.com", FINE),
        ("FunctionName: !Ref F, Principal: sns.amazonaws.com, SourceArn: !Ref Other", OPEN),
        ("FunctionName: !Ref F, Principal: s3.amazonaws.com", OPEN),
    ],
)
def test_a_functions_permission(tmp_path, settings, expected):
    more = f"  P: {{Type: AWS::Lambda::Permission, Properties: {{Action: 'lambda:*', {settings}}}}}"
    assert verdict(tmp_path, {"t.yaml": FUNCTION + more}) == expected


def test_sam_grants_all_but_the_dead_letter_queue(tmp_path):
    text = """
    Resources:
      T: {Type: AWS::SNS::Topic}
      Dead: {Type: AWS::SQS::Queue}
      F:
        Type: AWS::Serverless::Function
        Properties:
          Events:
            Queued: {Type: SNS, Properties: {Topic: !Ref T, SqsSubscription: true}}
            Direct:
              Type: SNS
              Properties: {Topic: !Ref T, RedrivePolicy: {deadLetterTargetArn: !GetAtt Dead.Arn}}
    """
    (found,) = findings(tmp_path, {"t.yaml": text})
    assert "dead-letter queue `Dead`" in found.message


def test_serverless_grants_the_dead_letter_queue_too(tmp_path):
    text = """
    service: shop
    provider: {name: aws}
    functions:
      work:
        events:
          - sns: {topicName: orders, redrivePolicy: {deadLetterTargetRef: Dead}}
          - snsSqs: {name: Jobs, topicArn: !Ref SNSTopicOrders}
    resources: {Resources: {Dead: {Type: AWS::SQS::Queue}}}
    """
    assert verdict(tmp_path, {"serverless.yml": text}) == FINE
    assert all(each.is_admitted for each in snsfilter.load(tmp_path))


def from_module(name, admitted, inputs=""):
    text = f"""
module "{name}" {{
  source = "github.com/acme/queue?ref=1"
  {inputs}
}}
resource "aws_sns_topic_subscription" "{name}" {{
  topic_arn = data.aws_ssm_parameter.topic.value
  protocol  = "sqs"
  endpoint  = module.{name}.sqs_arn
}}
"""
    arn = f"arn:aws:sns:eu-west-2:111122223333:{admitted}"
    return text + (
        heredoc(from_source(arn), queue=f"module.{name}.sqs_id", name=name) * bool(admitted)
    )


@pytest.mark.parametrize(
    ("peers", "last", "said"),
    [
        (3, from_module("last", "orders"), None),
        (3, from_module("last", "trial"), "3 others know this topic as `orders`"),
        (1, from_module("last", "trial"), None),
        (3, from_module("last", None), "other callers attach one"),
        (3, from_module("last", None, "create_policy = true"), None),
        (0, from_module("last", None), None),
    ],
    ids=lambda value: "",
)
def test_a_queue_from_an_unread_module_is_judged_by_its_peers(tmp_path, peers, last, said):
    text = 'data "aws_ssm_parameter" "topic" { name = "/shop/topic" }\n' + last
    text += "".join(from_module(f"peer{number}", "orders") for number in range(peers))
    assert verdict(tmp_path, {"main.tf": text}) == (OPEN if said else FINE)
    assert all(said in each.message for each in findings(tmp_path, {}))


def test_the_config_file_can_name_the_topic(tmp_path):
    text = 'data "aws_ssm_parameter" "topic" { name = "/shop/topic" }\n'
    text += from_module("work", "trial")
    text += 'resource "aws_sns_topic" "t" { name = "orders" }\n'
    config = '[topics]\norders = ["ssm:/shop/topic"]\n'
    assert verdict(tmp_path, {"main.tf": text}) == FINE
    assert verdict(tmp_path, {"snsfilter.toml": config}) == PROVED


INLINE = """
Resources:
  Q: {Type: AWS::SQS::Queue}
  T:
    Type: AWS::SNS::Topic
    Properties: {Subscription: [{Protocol: sqs, Endpoint: !GetAtt Q.Arn}]}
"""


@pytest.mark.parametrize(
    "text", [TEMPLATE.replace("QUEUE", ""), FUNCTION, INLINE], ids=["sqs", "lambda", "inline"]
)
def test_the_help_for_a_template_settles_it(tmp_path, text):
    (found,) = findings(tmp_path, {"t.yaml": text})
    assert "!Ref T}" in found.help
    assert findings(tmp_path, {"t.yaml": f"{text}  Added: {found.help.split('`')[1]}\n"}) == []
    assert snsfilter.load(tmp_path)[0].is_admitted


def test_the_help_for_terraform_settles_it(tmp_path):
    text = TERRAFORM.replace("QUEUE", "")
    (found,) = findings(tmp_path, {"main.tf": text})
    kind, *arguments = re.findall("`(.*?)`", found.help)
    added = "\n".join([f'resource "{kind}" "added" {{', *arguments, "}"])
    assert findings(tmp_path, {"main.tf": text + added}) == []
    assert snsfilter.load(tmp_path)[0].is_admitted


def test_diff_sees_a_policy_shut_out_another_templates_subscription(tmp_path):
    owner = TEMPLATE[: TEMPLATE.index("  S:")].replace("QUEUE", "") + "%s"
    owner += "Outputs:\n  A: {Value: !GetAtt Q.Arn, Export: {Name: queue}}\n"
    owner += "  B: {Value: !Ref T, Export: {Name: topic}}\n"
    user = "TopicArn: !ImportValue topic\nProtocol: sqs\nEndpoint: !ImportValue queue"
    files = {"user/t.yaml": template(user)}
    for side, topic in (("old", "!Ref T"), ("new", "!Ref Other")):
        write(tmp_path / side, files | {"owner/t.yaml": owner % policy(topic)})
    old, new = (read([tmp_path / side], Options()).default for side in ("old", "new"))
    assert [bool(each.deployed()[0].unreachable) for each in (old, new)] == [False, True]
    assert old.shared_access != new.shared_access


def test_a_routing_test_fails_where_delivery_is_proved_impossible(tmp_path, run):
    tests = "source: t.yaml\ntests:\n  - {name: paid, attributes: {kind: paid}, to: [S]}\n"
    results = []
    for more in ("", policy("!Ref Other")):
        write(tmp_path, {"t.yaml": TEMPLATE.replace("QUEUE", "") + more, "tests.yaml": tests})
        results.append(run("test", tmp_path / "tests.yaml"))
    assert [each.exit_code for each in results] == [0, 1]
    assert "refuses this topic" in results[1].stdout


@pytest.mark.parametrize(("more", "is_listed"), [("", True), (policy(), False)], ids=["no", "yes"])
def test_explain_lists_only_what_is_not_proved(tmp_path, run, more, is_listed):
    write(tmp_path, {"t.yaml": TEMPLATE.replace("QUEUE", "") + more})
    said = run("explain", tmp_path / "t.yaml", "-a", "kind=paid").stdout
    assert ("access policy admits the topic" in said, "KMS key" in said) == (is_listed, False)


@pytest.mark.parametrize(
    ("default", "topic", "source", "expected"),
    [
        ("your-topic", "!Ref Given", "!Ref Given", FINE),
        ("''", "!Ref T", "!Ref Given", OPEN),
        ("x", "!Ref T", "!Ref S", PROVED),
    ],
)
def test_a_default_that_a_deploy_replaces_proves_nothing(
    tmp_path, default, topic, source, expected
):
    text = f"Parameters: {{Given: {{Type: String, Default: {default}}}}}"
    text += TEMPLATE.replace("QUEUE", "").replace("!Ref T,", f"{topic},") + policy(source)
    assert verdict(tmp_path, {"t.yaml": text}) == expected


ALIASED = """
resource "aws_sns_topic" "t" {}
resource "aws_lambda_function" "f" { function_name = "f" }
resource "aws_lambda_alias" "live" {
  name          = "live"
  function_name = aws_lambda_function.f.function_name
}
resource "aws_sns_topic_subscription" "s" {
  topic_arn = aws_sns_topic.t.arn
  protocol  = "lambda"
  endpoint  = %s.arn
}
resource "aws_lambda_permission" "p" {
  action        = "lambda:InvokeFunction"
  principal     = "sns.amazonaws.com"
  function_name = %s
  qualifier     = %s
}
"""


@pytest.mark.parametrize(
    ("endpoint", "function", "qualifier", "expected"),
    [
        ("aws_lambda_alias.live", '"f"', "aws_lambda_alias.live.name", FINE),
        ("aws_lambda_alias.live", "aws_lambda_alias.live.arn", "null", FINE),
        ("aws_lambda_alias.live", '"f:live"', "null", FINE),
        ("aws_lambda_alias.live", "aws_lambda_function.f.arn", "null", OPEN),
        ("aws_lambda_function.f", '"f"', '"live"', OPEN),
        ("aws_lambda_function.f", '"f"', '""', FINE),
    ],
)
def test_a_permission_covers_the_function_or_an_alias(
    tmp_path, endpoint, function, qualifier, expected
):
    assert verdict(tmp_path, {"main.tf": ALIASED % (endpoint, function, qualifier)}) == expected


def test_a_sam_events_permission_serves_another_subscription(tmp_path):
    events = "Properties: {Events: {E: {Type: SNS, Properties: {Topic: !Ref T}}}}"
    text = FUNCTION.replace("Lambda::Function", f"Serverless::Function, {events}")
    assert verdict(tmp_path, {"t.yaml": text}) == FINE


def test_the_help_says_which_module_takes_the_policy(tmp_path):
    root = TERRAFORM.replace("QUEUE", "").replace("aws_sqs_queue.q.arn", "module.m.inbox")
    module = 'resource "aws_sqs_queue" "in" {}\noutput "inbox" { value = aws_sqs_queue.in.arn }'
    files = {"main.tf": root + 'module "m" { source = "./m" }', "m/main.tf": module}
    (found,) = findings(tmp_path, files)
    assert found.help.startswith("add to `module.m` an")
    assert "aws_sns_topic" not in found.help


def test_the_help_for_the_registrys_module_settles_it(tmp_path):
    text = TERRAFORM.replace("QUEUE", "").replace("aws_sqs_queue.q.arn", "module.m.queue_arn")
    text += 'module "m" {\n source = "terraform-aws-modules/sqs/aws"\n create_queue_policy = true\n'
    text += ' queue_policy_statements = { a = { actions = ["sqs:ReceiveMessage"] } }\n%s\n}\n'
    (found,) = findings(tmp_path, {"main.tf": text % ""})
    assert findings(tmp_path, {"main.tf": text % found.help.split("`")[-2]}) == []
    assert snsfilter.load(tmp_path)[0].is_admitted


@pytest.mark.parametrize(
    "text",
    [
        TEMPLATE.replace("QUEUE", "FifoQueue: true") + policy(),
        FUNCTION.replace("SNS::Topic}", "SNS::Topic, Properties: {FifoTopic: true}}"),
        TEMPLATE.replace("QUEUE", "").replace("!GetAtt Q.Arn", "!Ref Q") + policy(),
    ],
    ids=["queue", "topic", "url"],
)
def test_explain_does_not_deliver_what_subscribe_refuses(tmp_path, run, text):
    said = run("explain", write(tmp_path, {"t.yaml": text}), "-a", "kind=paid").stdout
    assert "goes to 0 of 1" in said
    assert "SNS would refuse this subscription" in said
