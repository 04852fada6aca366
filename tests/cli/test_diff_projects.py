"""Whole projects, as teams lay them out, compared as two folders and as a large Git repository.

`«a¦b»` in a file or its name is `a` in the old version and `b` in the new. No name is no file.
"""

import re
import shutil
import subprocess

import pytest

from snsfilter.analysis import versions
from tests.cli.diffing import subscription
from tests.projects import service, template, write

TOPIC = "arn:aws:sns:eu-west-1:111122223333:orders"
PLACES = f"TopicArn: {TOPIC}\nEndpoint: arn:aws:sqs:eu-west-1:111122223333:billing\n"
PLAIN = template(f"{PLACES}FilterPolicy: {{k: [a]}}")
BY_POLICY = {
    "template.yaml": template("FilterPolicy: {k: [!Ref K]}", "Parameters: {K: {Default: z}}\n")
}
BY_TOPIC = {
    "template.yaml": template("TopicArn: !Ref Topic", "Parameters: {Topic: {}, Size: {}}\n")
}
SERVICE = service("filterPolicy: {k: [a]}")
CDK = {"main.tf": subscription(), "cdk.json": "{}"}
GRANT = "{FunctionName: !Ref F, Action: 'lambda:InvokeFunction', Principal: sns.amazonaws.com}"
UNIT = 'terraform { source = "../../infra" }\n'
NAMELESS = subscription(
    topic_arn="var.topic", endpoint="aws_sqs_queue.q.arn", more='resource "aws_sqs_queue" "q" {}'
)
SWITCH = 'variable "j" { default = false }'
READER = subscription(
    more='data "aws_ssm_parameter" "t" { name = "/t" }', topic_arn="data.aws_ssm_parameter.t.value"
)


def by_variable(kinds, default='"z"', more=""):
    declared = f'variable "k" {{ default = {default} }}\nvariable "size" {{ default = 1 }}\n{more}'
    policy = f"jsonencode({{k = {kinds}}})"
    return {"infra/main.tf": subscription(more=declared, filter_policy=policy)}


def script(text, name="deploy.sh"):
    return by_variable("[var.k]") | {name: text}


def backend(key, more=""):
    return f'{more}terraform {{\n backend "s3" {{\n bucket = "b"\n key = "{key}"\n }}\n}}'


def under_root(text, unit="prod/app"):
    included = 'include "root" { path = find_in_parent_folders("root.hcl") }'
    files = {".gitignore": "", "root.hcl": text, f"{unit}/terragrunt.hcl": UNIT + included}
    return files | {"infra/main.tf": NAMELESS}


def in_child(kinds, passed="var.k"):
    root = f'variable "k" {{ default = "z" }}\nmodule "m" {{\n source = "./m"\n k = {passed}\n}}'
    return {"main.tf": root, "m/main.tf": subscription(kinds, 'variable "k" {}')}


def function(setting, head=""):
    text = service("filterPolicy: {k: [a]}", head)
    return {"serverless.yml": text.replace("  work:\n", f"  work:\n    {setting}\n")}


def reading(variable, head=""):
    return {"serverless.yml": service(f"filterPolicy:\n  k: [\"${{{variable}, 'z'}}\"]", head)}


def writer(name="/t", module="a"):
    modules = (f'module "{x}" {{ source = "git::https://example.com/sns.git" }}\n' for x in "ab")
    body = f'name = "{name}"\nvalue = module.{module}.topic_arn'
    return "".join(modules) + f'resource "aws_ssm_parameter" "t" {{\n{body}\n}}'


def beside_plain(kind, properties):
    return {"t.yaml": f"{PLAIN}  X: {{Type: '{kind}', Properties: {properties}}}"}


LOSING = {
    "service renamed": {"serverless.yml": SERVICE.replace("shop", "«shop¦store»")},
    "stack renamed": {
        "template.yaml": PLAIN,
        "samconfig.toml": "[prod.deploy.parameters]\nstack_name = '«a¦b»'",
    },
    "function's condition": function(
        "«¦condition: Dev»", "resources: {Conditions: {Dev: !Equals ['${sls:stage}', dev]}}\n"
    ),
    "function switched off": function("enabled: «true¦false»"),
    "function left out by a rule": function(
        "", "custom: {serverlessIfElse: [{If: «a¦b», Exclude: [functions.work]}]}\n"
    ),
    "what a program imports": reading("file(a.js):k") | {"a.js": "require('./b')", "b.js": "«1¦2»"},
    "compose": reading("param:k")
    | {"serverless-compose.yml": "services:\n  a:\n    params:\n      k: «a¦b»"},
    "dotenv without useDotenv": reading("env:K") | {".env.prod": "K=«a¦b»"},
    "samconfig by name": BY_POLICY
    | {"samconfig-prod.toml": "[default.deploy.parameters]\nparameter_overrides = 'K=«a¦b»'"},
    "YAML parameters": BY_POLICY
    | {"params/prod.yaml": "- {ParameterKey: K, ParameterValue: «a¦b»}"},
    "parameters elsewhere": BY_POLICY
    | {"a/b/prod.json": '[{"ParameterKey": "K",\n "ParameterValue": "«a¦b»"}]'},
    "a list of values": BY_POLICY | {"prod.yaml": "parameters:\n  K:\n    - a\n    - «a¦b»\n"},
    "deploy script": BY_POLICY | {"deploy.sh": "sam deploy --parameter-overrides K=«a¦b»"},
    "topic in a script": BY_TOPIC | {"Makefile": "d:\n\tsam --parameter-overrides Topic=«a¦b»"},
    "custom resource": beside_plain("Custom::Subscriber", "{FilterPolicy: {k: [«a¦b»]}}"),
    "stack set": beside_plain(
        "AWS::CloudFormation::StackSet", "{TemplateBody: 'FilterPolicy: {k: [«a¦b»]}'}"
    ),
    "parameter's version": {"t.yaml": template("FilterPolicy: {k: ['{{resolve:ssm:/k:«1¦2»}}']}")},
    "role": {"t.yaml": template(f"{PLACES}SubscriptionRoleArn: «a¦b»")},
    "permission removed": {
        "t.yaml": template(f"TopicArn: {TOPIC}\nProtocol: lambda\nEndpoint: !GetAtt F.Arn")
        + "  F: {Type: AWS::Lambda::Function}\n"
        f"«  P: {{Type: AWS::Lambda::Permission, Properties: {GRANT}}}¦»"
    },
    "module no longer called": {
        "modules/s/main.tf": subscription(),
        "prod/main.tf": '«module "s" { source = "../modules/s" }¦»',
    },
    "file no longer included": {
        "serverless.yml": f"{SERVICE}«resources: ${{file(r.yml)}}¦»",
        "r.yml": PLAIN,
    },
    "CDK context": CDK
    | {"cdk.json": '{"context": «1¦2»}', "lib/a.ts": "x({filterPolicy: tryGetContext('k')})"},
    "Python import": CDK
    | {"lib/a.py": "from config import k\nx(filter_policy=k.K)", "config/k.py": "K = «1¦2»"},
    "file that a script sends": CDK
    | {"a.sh": "aws sns x --attribute-name FilterPolicy file://p.json", "p.json": "«1¦2»"},
    "Helm values": CDK
    | {"c/t/a.yaml": "apiVersion: sns\nfilterPolicy: {{ .Values.p }}", "c/values.yaml": "p: «1¦2»"},
    "folder that looks like a stage": {
        "ab-test/serverless.yml": service(
            "filterPolicy:\n  k: «[a, b]¦${self:custom.${sls:stage}}»",
            "custom: {dev: [a, b], prod: [a]}\n",
        )
    },
    "SSM parameter renamed": {"o/main.tf": writer(name="/«t¦u»"), "r/main.tf": READER},
    "SSM parameter repointed": {"o/main.tf": writer(module="«a¦b»"), "r/main.tf": READER},
    "queue of another root renamed": {
        "a/main.tf": subscription(),
        "b/main.tf": 'resource "aws_sqs_queue" "q" { name = "«billing¦other»" }',
    },
    "parameter that Terraform gives": BY_POLICY
    | {"main.tf": 'resource "aws_cloudformation_stack" "s" {\n parameters = { K = "«a¦b»" }\n}'},
    "-var": script("terraform apply -var k=«a¦b»"),
    "-var with spaces": script("d:\n\tterraform apply -var='k=a «a¦b»'", "infra/Makefile"),
    "-var dropped": script("terraform apply« -var k=a¦»"),
    "-var added": script("terraform apply«¦ -var k=a»"),
    "-var of one deployment": script("tofu apply -var k=a\ntofu apply -var k=«a¦b»"),
    "-var from a variable": script('K ?= «a¦b»\nd:\n\tterraform apply -var "k=$(K)"', "Makefile"),
    "-var in a list": script('run(["terraform", "-var", "k=«a¦b»"])', "deploy.py"),
    "TF_VAR exported": script('export TF_VAR_k="a «a¦b»"'),
    "TF_VAR in a workflow": script("env:\n  TF_VAR_k: «a¦b»", ".github/workflows/d.yml"),
    "TF_VAR from a matrix": script("kind:\n- «a¦b»\nTF_VAR_k: ${{ matrix.kind }}", "ci.yml"),
    "TF_VAR by name": script("env:\n  - name: TF_VAR_k\n    value: «a¦b»", "ci.yml"),
    "arm that is off": by_variable('var.k ? ["«a¦b»"] : ["z"]', "false"),
    "arm that is not on": by_variable('var.k ? ["z"] : ["«a¦b»"]', "true"),
    "arm of a compared value": by_variable('var.k == "x" ? ["«a¦b»"] : ["z"]'),
    "arm of the other values": by_variable('var.k == "z" ? ["z"] : ["«a¦b»"]'),
    "arm of two switches": by_variable('var.k && var.j ? ["«a¦b»"] : ["z"]', "false", SWITCH),
    "arm within an arm": by_variable(
        'var.k ? (var.j ? ["«a¦b»"] : ["z"]) : ["z"]', "false", SWITCH
    ),
    "arm that was alike": by_variable('var.k ? ["«z¦b»"] : ["z"]', "false"),
    "arm made alike": by_variable('var.k ? ["«a¦z»"] : ["z"]', "false"),
    "arm beside a file": by_variable('var.k ? ["«a¦b»"] : ["z"]', "false")
    | {"infra/prod.tfvars": "size = 2"},
    "arm in a unit": by_variable('var.k ? ["«a¦b»"] : ["z"]', "false")
    | {"prod/app/terragrunt.hcl": UNIT},
    "arm that takes a unit's input": by_variable('var.j ? [var.k] : ["z"]', more=SWITCH)
    | {"prod/app/terragrunt.hcl": UNIT + 'inputs = { k = "«a¦b»" }'},
    "arm under a later file": by_variable('var.j ? [var.k] : ["z"]', more=SWITCH)
    | {"infra/a.tfvars": 'k = "a"', "infra/b.tfvars": 'k = "b"', "infra/c.tfvars": 'k = "«a¦b»"'},
    "arm that only one file rules out": by_variable('var.k ? ["«a¦b»"] : ["z"]', "false")
    | {"infra/dev.tfvars": "k = false", "infra/prod.tfvars": "size = 2"},
    "arm of a stage that no file gives": by_variable(
        'var.env == "prod" ? ["«a¦b»"] : ["z"]', more='variable "env" { default = "dev" }'
    )
    | {"infra/big.tfvars": "size = 2"},
    "arm in a folder that looks like a stage": {
        "ab-test/main.tf": subscription(
            'var.env == "prod" ? ["«a¦b»"] : ["z"]', 'variable "env" { default = "dev" }'
        )
    },
    "arm compared in a local": by_variable(
        'local.k == "x y" ? ["«a¦b»"] : ["z"]', more="locals { k = lower(var.k) }"
    ),
    "arm compared in a child": in_child('var.k == "x" ? ["«a¦b»"] : ["z"]', '"${var.k}"'),
    "arm that is looked up": in_child('{ z = ["z"], x = ["«a¦b»"] }[var.k]'),
    "fallback of a lookup": by_variable('lookup({ z = ["z"] }, var.k, ["«a¦b»"])'),
    "arm of a list of names": by_variable('contains(["x", "y"], var.k) ? ["«a¦b»"] : ["z"]'),
    "arm of a filled value": by_variable('var.k != "" ? [var.k, "«a¦b»"] : ["z"]', '""'),
    "arm of a list that is given": by_variable(
        'var.k != null ? concat(var.k, ["«a¦b»"]) : ["z"]', "null"
    ),
    "unused switch put to use": by_variable('«["z"]¦var.k ? ["a"] : ["z"]»', "false")
    | {"infra/prod.tfvars": "size = 2"},
    "-var from a sourced file": script(". ./settings.sh\nterraform apply -var k=$K")
    | {"settings.sh": "K=«a¦b»"},
    "-var from a stage's file": script('source "conf/$1.sh"\nterraform apply -var k=$K')
    | {"conf/prod.sh": "J=«a¦b»\nK=$J"},
    "-var from dotenv": script("terraform apply -var k=${K}") | {".env": "K=«a¦b»"},
    "-var from the caller": script('d:\n\tterraform apply -var "k=$(K)"', "Makefile")
    | {".github/workflows/d.yml": "env:\n  K: «a¦b»\nsteps:\n- run: make d"},
    "-var from an argument": script('terraform apply -var "k=$1"')
    | {"ci.yml": "- run: ./deploy.sh «a¦b»"},
    "-var from a file's text": script('terraform apply -var "k=$(cat k.txt)"') | {"k.txt": "«a¦b»"},
    "-var from an import": script('from conf import K\nrun(["-var", f"k={K}"])', "deploy.py")
    | {"conf.py": "K = '«a¦b»'"},
    "TF_VAR from a workflow's input": script("TF_VAR_k: ${{ inputs.event-kind }}", "ci/d.yml")
    | {"ci/prod.yml": "uses: ./ci/d.yml\nwith:\n  event-kind: «a¦b»"},
    "parameter from another file": BY_POLICY
    | {"d.sh": ". ./v.sh\nsam deploy --parameter-overrides K=$V", "v.sh": "V=«a¦b»"},
    "-var no longer used": by_variable('[«var.k¦"z"»]') | {"d.sh": "terraform apply -var k=a"},
    "-var covered only by chance": by_variable('[«var.k¦{ anything-but = "a" }»]')
    | {"d.sh": "terraform apply -var k=a"},
    "-var that takes an arm": by_variable('length(var.k) > 0 ? ["«a¦b»"] : ["z"]', "[]")
    | {"d.sh": "terraform apply -var 'k=[1]'"},
    "parameter no longer used": {
        "template.yaml": BY_POLICY["template.yaml"].replace("!Ref K", "«!Ref K¦z»"),
        "d.sh": "sam deploy --parameter-overrides K=a",
    },
    "-var that names the topic": {
        "o/main.tf": 'variable "n" {}\nresource "aws_sns_topic" "t" { name = var.n }',
        "o/d.sh": "terraform apply -var n=«a¦b»",
        "r/main.tf": subscription(),
    },
    "-var-file chosen": script("terraform apply -var-file=«a¦b».tfvars"),
    "-var-file put to use": script("terraform apply«¦ -var-file=a.tfvars»"),
    "-var-file of another name": script("terraform apply -var-file=a.vars")
    | {"a.vars": 'k = "«a¦b»"'},
    "workspace chosen": script("terraform workspace select «a¦b»"),
    "backend's key": {"main.tf": subscription(more=backend("«a¦b»"))},
    "backend dropped": {"main.tf": subscription(), "«b.tf¦»": backend("a")},
    "backend's key in a script": script('terraform init -backend-config="key=«a¦b»"'),
    "backend's key in a file": script('key = "«a¦b»"', "infra/prod.s3.tfbackend"),
    "cloud workspace": {
        "main.tf": subscription(more='terraform {\n cloud {\n workspaces { name = "«a¦b»" }\n}\n}')
    },
    "unit's state": under_root('remote_state {\n backend = "s3"\n config = { key = "«a¦b»" }\n}'),
    "unit moved from its state": under_root(
        'remote_state {\n backend = "s3"\n config = { key = path_relative_to_include() }\n}',
        "prod/«a¦b»",
    ),
    "generated provider": under_root(
        'locals { r = "«a¦b»" }\ngenerate "p" {\n'
        ' contents = "provider \\"aws\\" { region = \\"${local.r}\\" }"\n}'
    ),
    "root moved to another state": {"«a¦x/a»/main.tf": NAMELESS + backend("«a¦b»")},
    "root moved to another stage": {"«dev¦prod»/main.tf": NAMELESS},
    "root replaced by a like one": {
        "«a¦b»/main.tf": NAMELESS,
        "«a¦b»/terraform.tfvars": "n = «1¦2»",
    },
    "first file narrows the same subscription": by_variable("var.k", '["a", "b"]')
    | {"«¦infra/prod.tfvars»": 'k = ["a"]'},
    "profile": {"main.tf": subscription(more='provider "aws" { profile = "«a¦b»" }')},
    "profile dropped": {"main.tf": subscription(more='provider "aws" {« profile = "a" ¦»}')},
    "endpoint dropped": {
        "s.yaml": "- {Name: a, FilterPolicy: {k: [a]}«, Endpoint: a@example.com¦»}"
    },
    "template deleted": {"a/main.tf": subscription(), "«b/t.yaml¦»": PLAIN},
}
HARMLESS = {
    "item put first": {
        "t.yaml": "Resources: {T: {Type: AWS::SNS::Topic, Properties: {Subscription: ["
        "«¦{Protocol: sms, Endpoint: '+15550100'}, »{Protocol: email, Endpoint: b@example.com}]}}}"
    },
    "service moved": {"«a¦services/a»/serverless.yml": SERVICE},
    "first samconfig": {
        "template.yaml": PLAIN,
        "«¦samconfig.toml»": "[default.deploy.parameters]\nstack_name = 'a'",
    },
    "other parameter": BY_TOPIC
    | {"d.sh": "«¦set -e\n»sam --parameter-overrides Topic=a Size=«1¦2»"},
    "one more deployment": BY_TOPIC
    | {"d.sh": "sam --parameter-overrides Topic=a«¦\nsam --parameter-overrides Topic=b»"},
    "handler": BY_TOPIC | {"src/a.py": "params = {'Topic': «1¦2»}"},
    "another project's script": BY_TOPIC
    | {"b/template.yaml": "a: b", "b/d.sh": "sam deploy --parameter-overrides Topic=«a¦b»"},
    "code beside unread code": CDK | {"a.ts": "x({filterPolicy: {k: 1}})", "b.ts": "«1¦2»"},
    "SSM parameter's writer added": {"«¦o/main.tf»": writer(), "r/main.tf": READER},
    "absolute path for a module": {
        "main.tf": 'module "m" {\n source = "git::https://example.com/a.git" # «a¦b»\n'
        ' at = [abspath(path.module)]\n filter_policy = "{}"\n}'
    },
    "other -var": script("«¦set -e\n»TF_VAR_k=a terraform apply -var k=a -var size=«1¦2»"),
    "-var in a comment": script("# terraform apply -var k=«a¦b»"),
    "another root's -var": script("terraform apply -var k=«a¦b»", "b/d.sh") | {"b/main.tf": ""},
    "arm widened": by_variable('var.k ? ["a"«¦, "b"»] : ["z"]', "false"),
    "arm that a file rules out": by_variable('var.k ? ["«a¦b»"] : ["z"]', "false")
    | {"infra/terraform.tfvars": "k = false"},
    "new switch that is off": {
        "main.tf": subscription('«["a", "b"]¦var.j ? ["a"] : ["a", "b"]»', f"«¦{SWITCH}»")
    },
    "switch made permanent": {
        "main.tf": subscription(
            '«var.j ? ["a", "b"] : ["a"]¦["a", "b"]»', f'«{SWITCH}¦»\nvariable "n" {{}}'
        ),
        "prod.tfvars": "n = 1",
    },
    "arm widened in a unit": by_variable('var.k ? ["a"«¦, "b"»] : ["z"]', "false")
    | {"prod/app/terragrunt.hcl": UNIT},
    "arm of another stage's folder": {
        "dev/main.tf": subscription(
            'var.env == "prod" ? ["«a¦b»"] : ["z"]', 'variable "env" { default = "dev" }'
        )
    },
    "widened beside a -var": by_variable('[var.k«¦, "b"»]') | {"d.sh": "terraform apply -var k=a"},
    "another script's variable": script("terraform apply -var k=$K") | {"build.sh": "K=«a¦b»"},
    "other line of a sourced file": script(". ./settings.sh\nterraform apply -var k=$K")
    | {"settings.sh": "K=a\nJ=«a¦b»"},
    "one more -var-file": script("tofu apply -var-file=a.tfvars«¦\ntofu apply -var-file=b.tfvars»"),
    "backend's lock": {"main.tf": subscription(more=backend('a"\n dynamodb_table = "«a¦b»'))},
    "first backend": {"main.tf": subscription(), "«¦b.tf»": backend("a")},
    "local state beside a unit": under_root(
        'remote_state {\n backend = "local"\n config = { path = "${get_terragrunt_dir()}/s" }\n}'
    ),
    "nameless root renamed": {"«a¦b»/main.tf": NAMELESS, "a/README.md": ""},
    "nameless root nested and widened": {
        "«a¦x/a»/main.tf": NAMELESS.replace('"paid"', '"paid"«¦, "b"»')
    },
    "root moved with its state": {"«app¦prod»/main.tf": NAMELESS + backend("a") + "«¦ # a»"},
    "nameless template moved": {"«a¦b»/t.yaml": BY_TOPIC["template.yaml"]},
    "first file makes another subscription": {
        "main.tf": subscription(
            "var.k",
            'variable "k" { default = ["a", "b"] }\nvariable "n" { default = "a" }\n'
            'resource "aws_sqs_queue" "q" { name = var.n }',
            endpoint="aws_sqs_queue.q.arn",
        ),
        "«¦dev.tfvars»": 'k = ["a"]\nn = "b"',
    },
    "endpoint filled in": {
        "s.yaml": "- {Name: a, FilterPolicy: {k: [a]}«¦, Endpoint: a@example.com»}"
    },
    "manifest": {"a/main.tf": subscription(), "b/m.yaml": "a: «1¦2»"},
}


def version(folder, files, index):
    def chosen(text):
        return re.sub(r"(?s)«(.*?)¦(.*?)»", lambda found: found[index], text)

    return write(
        folder, {chosen(name): chosen(text) for name, text in files.items() if chosen(name)}
    )


def commit(folder):
    author = "-c", "user.name=a", "-c", "user.email=a@example.com"
    for command in (["init"], ["add", "-f", "."], [*author, "commit", "--no-gpg-sign", "-m", "a"]):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize("name", LOSING | HARMLESS)
def test_only_an_edit_that_may_lose_messages_fails(tmp_path, run, monkeypatch, name):
    files, status = (LOSING | HARMLESS)[name], int(name in LOSING)
    old, new = version(tmp_path / "old", files, 1), version(tmp_path / "new", files, 2)
    assert run("diff", old, new).exit_code == status
    assert run("diff", new, shutil.copytree(new, tmp_path / "copy")).exit_code == 0

    commit(old)
    (old / ".git").rename(new / ".git")
    monkeypatch.setattr(versions, "MOST_FILES_READ_WHOLE", 0)
    assert run("diff", "--against", "HEAD", new).exit_code == status


def test_a_policys_parameter_that_a_script_sets_is_not_checked(tmp_path, run):
    result = run("lint", version(tmp_path, LOSING["deploy script"], 1), "--require-checked")
    assert result.exit_code == 1
    assert "it gives `K` a value" in result.stdout
    assert run("lint", tmp_path, "--require-checked", "--var", "K=a").exit_code == 0


def test_a_subscription_that_its_path_sets_apart_is_not_left_out_in_silence(tmp_path, run):
    declared = 'resource "aws_sns_topic" "t" { name = "orders" }'
    looked_up = 'data "aws_sns_topic" "t" { name = "orders" }'
    files = {
        "prod/main.tf": subscription(more=declared, topic_arn="aws_sns_topic.t.arn"),
        "ab-test/main.tf": subscription(more=looked_up, topic_arn="data.aws_sns_topic.t.arn"),
    }
    remarks = run("topic", write(tmp_path, files), "--topic", "prod:orders").stderr
    assert "`ab-test:orders`, which may be this topic too" in remarks


def test_nor_is_one_that_reads_the_topic_through_ssm(tmp_path, run):
    declared = (
        'resource "aws_sns_topic" "t" { name = "orders" }\n'
        'resource "aws_ssm_parameter" "t" {\n name = "/t"\n value = aws_sns_topic.t.arn\n}'
    )
    owner = subscription(more=declared, topic_arn="aws_sns_topic.t.arn")
    write(tmp_path, {"prod/main.tf": owner, "ab-test/main.tf": READER})
    remarks = run("topic", tmp_path, "--topic", "orders").stderr
    assert "`ssm:/t`, which may be this topic too" in remarks


def test_a_source_that_was_moved_is_not_simply_added(tmp_path, run):
    commit(write(tmp_path, {"a/t.yaml": PLAIN}))
    write(tmp_path, {"c/t.yaml": PLAIN})
    assert run("diff", "--against", "HEAD", tmp_path / "c").exit_code == 0
    (tmp_path / "a").rename(tmp_path / "b")
    result = run("diff", "--against", "HEAD", tmp_path / "b")
    assert result.exit_code == 1
    assert "moved from `a/t.yaml`" in result.stdout


def test_an_empty_default_that_only_a_switch_reaches_is_no_error(tmp_path, run):
    files = by_variable('var.k ? var.kinds : ["z"]', "false", 'variable "kinds" { default = [] }')
    result = run("lint", write(tmp_path, files))
    assert result.exit_code == 0
    assert "`var.kinds` has no value" in result.stdout


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("deploy script", "template.yaml"),
        ("topic in a script", "template.yaml"),
        ("other parameter", "template.yaml"),
        ("-var", "infra/main.tf"),
        ("TF_VAR in a workflow", "infra"),
        ("other -var", "infra"),
    ],
)
def test_git_shows_an_edit_of_a_script_outside_the_source(tmp_path, run, name, source):
    files = (LOSING | HARMLESS)[name]
    commit(version(tmp_path, files, 1))
    against = "diff", "--against", "HEAD", version(tmp_path, files, 2) / source
    assert run(*against).exit_code == int(name in LOSING)
    assert run(*against, "--exclude", list(files)[-1].split("/")[-1]).exit_code == 0


@pytest.mark.parametrize(
    ("name", "source"),
    [("-var", ""), ("TF_VAR in a workflow", ""), ("TF_VAR in a workflow", "infra/main.tf")],
)
def test_lint_notes_a_script_that_gives_a_policy_its_variable(tmp_path, run, name, source):
    lint = "lint", version(tmp_path, LOSING[name] | {".git/HEAD": ""}, 1) / source
    result = run(*lint, "--require-checked")
    assert (result.exit_code, "it gives `k` a value" in result.stdout) == (1, True)
    assert run(*lint, "--require-checked", "--var", "k=a").exit_code == 0


@pytest.mark.parametrize("kinds", ['["a"]', 'var.k ? ["a"] : ["b"]', "[local.all.kind]"])
def test_but_not_one_whose_value_changes_nothing_that_was_checked(tmp_path, run, kinds):
    files = by_variable(kinds, "false", 'locals { all = { kind = "a", size = var.size } }')
    write(tmp_path, files | {"d.sh": "terraform apply -var k=true -var size=2"})
    assert run("lint", tmp_path, "--require-checked").exit_code == 0


def test_two_checkouts_scripts_are_compared_or_said_not_to_be(tmp_path, run):
    old, new = (version(tmp_path / x, LOSING["-var"], n) for n, x in enumerate("ab", 1))
    assert run("diff", old / "infra", new / "infra").exit_code == 1
    result = run("diff", old / "infra", (new / "infra").rename(new / "other"))
    assert "no script elsewhere that may give `k` a value" in result.stdout
