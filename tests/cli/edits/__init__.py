"""Parts of projects, and their two versions.

`«a¦b»` in a file or its name is `a` in the old version and `b` in the new. No name is no file.
"""

import re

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
APPLY = "- run: terraform apply -var-file=${{ matrix.env }}.tfvars"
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


def workflow(steps, head=""):
    """Of a job that runs once for each stage."""
    job = "jobs:\n  a:\n    strategy:\n      matrix:\n        env: [dev, prod]\n    steps:\n"
    lines = "".join(f"      {line}\n" for line in steps.splitlines())
    return script(head + job + lines, ".github/workflows/d.yml")


def readdressed(kind, name="", more=""):
    """A topic or queue whose address changes."""
    key = "topic_arn" if kind == "aws_sns_topic" else "endpoint"
    declared = f'variable "env" {{}}\nresource "{kind}" "«a¦b»" {{\n{name}\n}}\n{more}'
    return {"main.tf": subscription(more=declared, **{key: f"{kind}.«a¦b».arn"})}


def by_file(key, prod, default=""):
    """With a file of settings for each stage."""
    kinds = f'yamldecode(file("${{path.module}}/conf/${{{key}}}.yaml")).kinds'
    declared = f'variable "{key.partition(".")[2]}" {{ {default} }}'
    files = {"conf/dev.yaml": "kinds: [z]", "conf/prod.yaml": prod, "conf/sizes.yaml": "a: 1"}
    return files | {"main.tf": subscription(kinds, declared)}


def moved(old, new):
    return f"«¦moved {{\n from = {old}\n to = {new}\n}}»"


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


NAMELESS_TEMPLATE = (
    template("TopicArn: !Ref T\nFilterPolicy: {k: [a]}") + "  T: {Type: AWS::SNS::Topic}"
)


def provided(settings):
    return {"main.tf": NAMELESS + f'provider "aws" {{\n{settings}\n}}'}


def configured(setting):
    section = "[default.deploy.parameters]\nstack_name = 'a'\n"
    return {"template.yaml": NAMELESS_TEMPLATE, "samconfig.toml": section + setting}


def synthesized(environment, stack="a"):
    properties = f'{{"templateFile": "A.template.json", "stackName": "{stack}"}}'
    artifact = f'{{"environment": "aws://{environment}", "properties": {properties}}}'
    return {
        "cdk.out/manifest.json": f'{{"artifacts": {{"A": {artifact}}}}}',
        "cdk.out/A.template.json": '{"Resources": {"S": {"Type": "AWS::SNS::Subscription"}}}',
    }


def unit(text):
    return by_variable("[var.k]") | {"prod/app/terragrunt.hcl": UNIT + text}


def version(folder, files, index):
    def chosen(text):
        return re.sub(r"(?s)«(.*?)¦(.*?)»", lambda found: found[index], text)

    return write(
        folder, {chosen(name): chosen(text) for name, text in files.items() if chosen(name)}
    )
