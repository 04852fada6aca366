"""`cannot-deliver` and `invalid-subscription`, where it matters which queue or alias is meant."""

import json
import re

import pytest

import snsfilter
from tests.linter.rules.test_delivery import (
    ALLOW,
    FINE,
    FUNCTION,
    KEY_FOR,
    OPEN,
    OTHER,
    PROVED,
    TEMPLATE,
    TERRAFORM,
    findings,
    from_source,
    heredoc,
    policy,
    verdict,
)
from tests.projects import write

OWN, FOREIGN = "111122223333", "999988887777"
PROVIDER = f"""
provider "aws" {{
  region = "eu-west-1"
  assume_role {{ role_arn = "arn:aws:iam::{OWN}:role/deploy" }}
}}
"""
REFUSING = json.dumps(json.dumps({"Statement": [ALLOW | {"Action": "sqs:ReceiveMessage"}]}))
FOR_THE_ACCOUNT = KEY_FOR % ('{ AWS = "arn:aws:iam::1:root" }', '"kms:*"')


def queue_arn(region, account, name="work"):
    return f'"arn:aws:sqs:{region}:{account}:{name}"'


def ignoring(names):
    return f"\nlifecycle {{\n ignore_changes = {names}\n}}\n"


@pytest.mark.parametrize(
    ("provider", "endpoint", "expected"),
    [
        (PROVIDER, queue_arn("eu-west-1", OWN), PROVED),
        (PROVIDER, queue_arn("eu-west-1", FOREIGN), FINE),
        (PROVIDER, queue_arn("us-east-1", OWN), FINE),
        ("", queue_arn("eu-west-1", OWN), FINE),
        ('data "aws_sqs_queue" "far" { name = "work" }', "data.aws_sqs_queue.far.arn", FINE),
        ("", queue_arn("eu-west-1", FOREIGN, "${aws_sqs_queue.q.name}"), FINE),
        (PROVIDER, queue_arn("eu-west-1", "${data.aws_caller_identity.this.account_id}"), PROVED),
    ],
    ids=lambda value: "",
)
def test_a_name_is_a_local_queue_only_in_its_place(tmp_path, provider, endpoint, expected):
    text = TERRAFORM.replace("QUEUE", f'name = "work"\npolicy = {REFUSING}')
    text = text.replace("aws_sqs_queue.q.arn", endpoint) + 'data "aws_caller_identity" "this" {}'
    assert verdict(tmp_path, {"main.tf": provider + text}) == expected


@pytest.mark.parametrize(
    ("provider", "partition", "expected"),
    [(PROVIDER, "aws", True), (PROVIDER, "aws-cn", False), ("", "aws", False)],
    ids=lambda value: "",
)
def test_a_region_shows_the_partition(tmp_path, provider, partition, expected):
    account = "${data.aws_caller_identity.current.account_id}"
    allowing = from_source(f"arn:{partition}:sns:*:{account}:*", "ArnLike")
    text = TERRAFORM.replace("QUEUE", "") + heredoc(allowing | {"Resource": "arn:aws:sqs:*"})
    (found,) = snsfilter.load(write(tmp_path, {"main.tf": provider + text}))
    assert found.is_admitted is expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pip install -t ${path.module}/lambda .", OPEN),
        ("./open.sh ${aws_sqs_queue.q.id}", FINE),
        ("aws sqs set-queue-attributes --cli-input-json file://work.json", FINE),
    ],
)
def test_a_command_that_may_grant(tmp_path, command, expected):
    provisioner = f'provisioner "local-exec" {{ command = "{command}" }}'
    run = f'resource "null_resource" "n" {{\n {provisioner}\n}}'
    assert verdict(tmp_path, {"main.tf": TERRAFORM.replace("QUEUE", "") + run}) == expected


@pytest.mark.parametrize(("region", "expected"), [("eu-west-1", FINE), ("us-east-1", PROVED)])
def test_a_condition_that_names_another_region(tmp_path, region, expected):
    text = TERRAFORM.replace("QUEUE", "") + heredoc(from_source(f"arn:aws:sns:{region}:{OWN}:*"))
    assert verdict(tmp_path, {"main.tf": PROVIDER + text}) == expected


@pytest.mark.parametrize(
    ("queue", "more", "expected"),
    [
        (ignoring("[policy]"), "", FINE),
        (ignoring("all"), "", FINE),
        (ignoring('[tags["policy_of"], delay_seconds]'), "", OPEN),
        (f"policy = {REFUSING}" + ignoring('[tags, "policy"]'), "", FINE),
        (ignoring("[policy]"), heredoc(from_source(OTHER)), PROVED),
        (f"policy = {REFUSING}", heredoc({}), OPEN),
        (f"policy = {REFUSING}" + ignoring("[policy]"), heredoc({}), FINE),
        ("", heredoc(from_source(OTHER)).replace("EOF\n}", f"EOF{ignoring('all')}}}"), FINE),
        ('kms_master_key_id = "alias/aws/sns"', heredoc({}), PROVED),
        ('kms_master_key_id = "alias/aws/sqs"' + ignoring("all"), heredoc({}), FINE),
    ],
    ids=lambda value: "",
)
def test_what_terraform_leaves_to_others(tmp_path, queue, more, expected):
    assert verdict(tmp_path, {"main.tf": TERRAFORM.replace("QUEUE", queue) + more}) == expected


@pytest.mark.parametrize(
    ("key", "grantee", "expected"),
    [
        ("k", '"sns.amazonaws.com"', FINE),
        ("k", "var.any", FINE),
        ("k", "aws_iam_role.r.arn", PROVED),
        ("spare", '"sns.amazonaws.com"', PROVED),
    ],
)
def test_a_grant_on_the_key(tmp_path, key, grantee, expected):
    text = TERRAFORM.replace("QUEUE", "kms_master_key_id = aws_kms_key.k.arn") + heredoc({})
    text += f"""
variable "any" {{}}
resource "aws_iam_role" "r" {{}}
resource "aws_kms_key" "spare" {{}}
resource "aws_kms_key" "k" {{ policy = {FOR_THE_ACCOUNT} }}
resource "aws_kms_grant" "g" {{
  key_id            = aws_kms_key.{key}.key_id
  grantee_principal = {grantee}
}}
"""
    assert verdict(tmp_path, {"main.tf": text}) == expected


@pytest.mark.parametrize(("kind", "expected"), [("iam_role", PROVED), ("sns_topic", FINE)])
def test_a_list_of_arns_from_a_data_source(tmp_path, kind, expected):
    text = TERRAFORM.replace("QUEUE", "").replace("aws_sns_topic.t.arn", "var.topic")
    text += f"""
variable "topic" {{}}
variable "names" {{}}
data "aws_{kind}" "found" {{
  for_each = var.names
  name     = each.value
}}
locals {{
  chosen = {{ for name, each in data.aws_{kind}.found : name => each if each.tags.team == "a" }}
}}
resource "aws_sqs_queue_policy" "p" {{
  queue_url = aws_sqs_queue.q.id
  policy = jsonencode({{ Statement = [merge({json.dumps(ALLOW)}, {{
    Condition = {{ ArnEquals = {{ "aws:SourceArn" = [for each in local.chosen : each.arn] }} }}
  }})] }})
}}
"""
    assert verdict(tmp_path, {"main.tf": text}) == expected


def test_a_templates_bucket_is_no_topic(tmp_path):
    text = TEMPLATE.replace("QUEUE", "") + policy("!GetAtt B.Arn") + "  B: {Type: %s}"
    assert verdict(tmp_path, {"t.yaml": text % "AWS::S3::Bucket"}) == PROVED
    assert verdict(tmp_path, {"t.yaml": text % "Custom::Topic"}) == FINE


@pytest.mark.parametrize(
    ("topic", "endpoint", "dead_letters", "said"),
    [
        (OWN, OWN, ("eu-west-1", OWN), None),
        (OWN, OWN, ("us-east-1", OWN), "Region `us-east-1`"),
        (OWN, OWN, ("eu-west-1", FOREIGN), f"account `{FOREIGN}`"),
        (FOREIGN, OWN, ("eu-west-1", OWN), None),
        (FOREIGN, "${AWS::AccountId}", ("${AWS::Region}", OWN), None),
    ],
)
def test_a_dead_letter_queue_elsewhere(tmp_path, topic, endpoint, dead_letters, said):
    text = f"""
Resources:
  S:
    Type: AWS::SNS::Subscription
    Properties:
      TopicArn: arn:aws:sns:eu-west-1:{topic}:orders
      Protocol: sqs
      Endpoint: !Sub {queue_arn("eu-west-1", endpoint)}
      RedrivePolicy: {{deadLetterTargetArn: !Sub {queue_arn(*dead_letters, "dead")}}}
"""
    found = findings(tmp_path, {"t.yaml": text})
    assert [said in each.message for each in found] == [True] * bool(said)


@pytest.mark.parametrize(("provider", "count"), [("", 0), ("region: us-east-1", 1)])
def test_the_frameworks_default_region_shows_nothing(tmp_path, provider, count):
    text = f"""
service: shop
provider: {{name: aws, {provider}}}
functions:
  work:
    events:
      - sns:
          arn: arn:aws:sns:eu-west-1:{OWN}:orders
          redrivePolicy: {{deadLetterTargetRef: Dead}}
resources: {{Resources: {{Dead: {{Type: AWS::SQS::Queue}}}}}}
"""
    assert len(findings(tmp_path, {"serverless.yml": text})) == count


BUILT = "!Sub 'arn:aws:lambda:${AWS::Region}:${AWS::AccountId}:function:${F}:live'"
QUALIFIED = """
  A: {Type: AWS::Lambda::Alias, Properties: {FunctionName: !Ref F, Name: live}}
  V: {Type: AWS::Lambda::Version, Properties: {FunctionName: !Ref F}}
  P:
    Type: AWS::Lambda::Permission
    Properties: {Action: 'lambda:*', Principal: sns.amazonaws.com, FunctionName: %s}
"""


@pytest.mark.parametrize(
    ("endpoint", "permitted", "expected"),
    [
        ("!Sub '${F.Arn}:live'", "!Ref F", OPEN),
        ("!Sub '${F.Arn}:live'", "!Sub '${F}:next'", OPEN),
        ("!Sub '${F.Arn}:live'", "!Ref A", FINE),
        ("!Join [':', [!GetAtt F.Arn, live]]", "!Sub '${F}:live'", FINE),
        (BUILT, "!GetAtt F.Arn", OPEN),
        (BUILT, "!GetAtt A.AliasArn", FINE),
        ("!Sub '${F.Arn}:$LATEST'", "!Ref F", FINE),
        ("!Ref V", "!Ref F", OPEN),
        ("!Ref V", "!Sub '${F}:${V.Version}'", FINE),
        ("!GetAtt F.Arn", "!Ref A", OPEN),
        ("!GetAtt F.Arn", "!Sub '${Prefix}:name'", FINE),
    ],
)
def test_an_alias_or_a_version_needs_its_own_permission(tmp_path, endpoint, permitted, expected):
    text = FUNCTION.replace("!GetAtt F.Arn", endpoint) + QUALIFIED % permitted
    text += "Parameters: {Prefix: {Type: String}}"
    assert verdict(tmp_path, {"t.yaml": text}) == expected


@pytest.mark.parametrize(
    ("alias", "endpoint", "rules"),
    [
        ("", "!GetAtt F.Arn", ["invalid-subscription"]),
        ("AutoPublishAlias: live", "!Ref F.Alias", ["invalid-subscription"]),
        ("AutoPublishAlias: live", "!GetAtt F.Arn", ["cannot-deliver"]),
    ],
)
def test_a_sam_event_and_a_subscription_of_its_function(tmp_path, alias, endpoint, rules):
    event = "{Type: SNS, Properties: {Topic: !Ref T, FilterPolicy: {kind: [a]}}}"
    function = f"Serverless::Function, Properties: {{Events: {{E: {event}}}}}"
    text = FUNCTION.replace("Lambda::Function", function).replace("!GetAtt F.Arn", endpoint)
    (tmp_path / "t.yaml").write_text(f"Globals: {{Function: {{{alias}}}}}{text}")
    assert [each.rule for each in snsfilter.lint(tmp_path)] == rules


@pytest.mark.parametrize(
    "topic", ["!Ref Given", "{'Fn::ImportValue': !Sub '${Given}-topic'}", "'{{resolve:ssm:/t}}'"]
)
def test_the_help_spells_the_topic_as_the_subscription_does(tmp_path, topic):
    text = f"Parameters: {{Given: {{Type: String, Default: 'arn:aws:sns:eu-west-1:{OWN}:dev'}}}}"
    text += TEMPLATE.replace("QUEUE", "").replace("!Ref T,", f"{topic},")
    (found,) = findings(tmp_path, {"t.yaml": text})
    assert OWN not in found.help
    assert findings(tmp_path, {"t.yaml": f"{text}  Added: {found.help.split('`')[1]}\n"}) == []
    assert snsfilter.load(tmp_path)[0].is_admitted


def test_the_help_gives_a_queue_one_policy_for_all_its_topics(tmp_path):
    text = TERRAFORM.replace("QUEUE", "")
    second = text[text.index('resource "aws_sns_topic_sub') :].replace('"s"', '"second"')
    text += second.replace("aws_sns_topic.t.arn", "one([aws_sns_topic.other.arn])")
    (help_text,) = {each.help for each in findings(tmp_path, {"main.tf": text})}
    kind, *arguments = re.findall("`(.*?)`", help_text)
    added = "\n".join([f'resource "{kind}" "added" {{', *arguments, "}"])
    assert findings(tmp_path, {"main.tf": text + added}) == []


@pytest.mark.parametrize(("topic", "expected"), [("T", FINE), ("Other", OPEN)])
def test_a_serverless_events_permission_serves_another_subscription(tmp_path, topic, expected):
    resources = FUNCTION.replace("F.Arn", "WorkLambdaFunction.Arn").replace("\n", "\n  ")
    event = f"{{sns: {{arn: !Ref {topic}, topicName: t}}}}"
    text = f"service: shop\nprovider: {{name: aws}}\nfunctions: {{work: {{events: [{event}]}}}}\n"
    assert verdict(tmp_path, {"serverless.yml": f"{text}resources:{resources}"}) == expected
