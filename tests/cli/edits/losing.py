"""Edits that lose messages, or may."""

from tests.cli.diffing import subscription
from tests.cli.edits import (
    APPLY,
    BY_POLICY,
    BY_TOPIC,
    CDK,
    GRANT,
    NAMELESS,
    PLACES,
    PLAIN,
    READER,
    SERVICE,
    SWITCH,
    TOPIC,
    UNIT,
    backend,
    beside_plain,
    by_file,
    by_variable,
    configured,
    function,
    in_child,
    moved,
    provided,
    readdressed,
    reading,
    script,
    synthesized,
    under_root,
    unit,
    workflow,
    writer,
)
from tests.projects import service, template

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
    "-var-file in a list": script('extra_args: ["-var-file", "«a¦b».tfvars"]', "atlantis.yaml"),
    "-var-file of an action": workflow("- uses: a/apply@v1\n  with:\n    var_file: «a¦b».tfvars"),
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
    "samconfig's profile": configured("profile = '«a¦b»'"),
    "samconfig's Region dropped": configured("«region = 'eu-west-1'¦»"),
    "service's profile": {"serverless.yml": SERVICE.replace("aws", "aws, profile: «a¦b»")},
    "service's stage in a script": {"serverless.yml": SERVICE, "d.sh": "sls deploy -s «prod¦dev»"},
    "stack's name in a script": {"t.yaml": PLAIN, "d.sh": "sam deploy --stack-name «a¦b»"},
    "stack's name in a folded command": {
        "t.yaml": PLAIN,
        "ci.yml": "run: >\n  sam deploy\n  --stack-name «a¦b»",
    },
    "list in a parameter": BY_POLICY | {"d.sh": "sam deploy --parameter-overrides K=a,«a¦b»"},
    "parameter of a built template": BY_POLICY
    | {"d.sh": "sam deploy -t out.yaml --parameter-overrides K=«a¦b»"},
    "stage in a script": {
        "t.yaml": template("FilterPolicy: {k: [!Ref Env]}", "Parameters: {Env: {Default: dev}}\n"),
        "d.sh": "sam deploy --parameter-overrides Env=«prod¦dev»",
    },
    "stage no longer used": {
        "serverless.yml": service("filterPolicy:\n  k: ['«${sls:stage}¦dev»']")
    },
    "allowed value no longer used": {
        "t.yaml": template(
            "FilterPolicy: {k: [«!Ref K¦a»]}",
            "Parameters: {K: {Default: a, AllowedValues: [a, b]}}\n",
        )
    },
    "CDK's account": synthesized("«1¦2»/eu-west-1"),
    "CDK's stack name": synthesized("1/eu-west-1", "«a¦b»"),
    "Region dropped": provided('«region = "eu-west-1"¦»'),
    "role added": provided("«¦assume_role { role_arn = var.role }»"),
    "allowed account": provided('allowed_account_ids = ["«1¦2»"]'),
    "provider of an unread module": {
        "main.tf": 'provider "aws" {\n alias = "b"\n region = "us-east-1"\n}\n'
        'module "m" {\n source = "a/b/aws"\n filter_policy = "{}"\n'
        "«¦providers = { aws = aws.b }»\n}"
    },
    "queue's prefix": {"main.tf": NAMELESS.replace('"q" {}', '"q" { name_prefix = "«a¦b»" }')},
    "arm of a member": by_variable('var.k.on ? ["«a¦b»"] : ["z"]', "{ on = false }"),
    "arm of a number": by_variable('var.k > 3 ? ["«a¦b»"] : ["z"]', "1"),
    "arm of a list": by_variable('length(var.k) > 0 ? ["«a¦b»"] : ["z"]', "[]"),
    "key removed": by_variable('{ z = ["z"]«, y = ["z"], x = ["a"]¦» }[var.k]'),
    "unit's get_env": unit('inputs = { k = get_env("K") }') | {"d.sh": "K=«a¦b» terragrunt apply"},
    "unit's generated values": unit(
        'generate "v" {\n path = "a.auto.tfvars"\n contents = "k = «1¦2»"\n}'
    ),
    "stack of units": unit("inputs = { k = values.k }")
    | {"terragrunt.stack.hcl": 'unit "a" {\n values = { k = "«a¦b»" }\n}'},
    "stage dropped from a matrix": script(
        f"matrix:\n  env: [dev«, prod¦»]\nsteps:\n{APPLY}", "ci.yml"
    ),
    "item after a comment": script("TF_VAR_k: >\n  a\n  # b\n\n  «a¦b»", "ci.yml"),
    "input's default": script(
        "inputs:\n  env:\n    type: string\n    default: «a¦b»\nTF_VAR_k: ${{ inputs.env }}",
        "ci.yml",
    ),
    "targets' values swapped": script(
        "a:\n\ttofu apply -var k=«a¦b»\nb:\n\ttofu apply -var k=«b¦a»", "Makefile"
    ),
    "key in a backend's file": script("tofu init -backend-config=states/$E.hcl")
    | {"states/a.hcl": 'key = "«a¦b»"'},
    "workflow that enters both roots": workflow(
        "- run: cd dns\n- run: terraform -chdir=${{ matrix.env }} apply -var k=«a¦b»"
    )
    | {"dns/main.tf": "", ".gitignore": ""},
    "nameless queue at another address": readdressed("aws_sqs_queue"),
    "prefixed topic at another address": readdressed("aws_sns_topic", 'name_prefix = "t"'),
    "queue moved and renamed": readdressed(
        "aws_sqs_queue", 'name = "«a¦b»-${var.env}"', moved("aws_sqs_queue.a", "aws_sqs_queue.b")
    ),
    "topic moved and renamed": readdressed(
        "aws_sns_topic", 'name = "«a¦b»-${var.env}"', moved("aws_sns_topic.a", "aws_sns_topic.b")
    ),
    "arm of a built key": by_variable('{ x-z = ["z"], x-y = ["«a¦b»"] }["x-${var.k}"]'),
    "stage's file": by_file("var.env", "kinds: [«a¦b»]", 'default = "dev"'),
    "workspace's file": by_file("terraform.workspace", "kinds: [«a¦b»]"),
    "file that a variable chooses": by_file("var.team", "kinds: [«a¦b»]", 'default = "dev"'),
    "stage's file broken": by_file("var.env", "«kinds¦kind»: [a]"),
    "stage's file deleted": by_file("var.env", "kinds: [a]") | {"«conf/qa.yaml¦»": "kinds: [a]"},
    "arm of a built name": by_variable('format("%s_x", var.k) == "y_x" ? ["«a¦b»"] : ["z"]'),
    "generated provider's fallback": under_root(
        'generate "p" {\n contents = "region = \\"${get_env("R", "«a¦b»")}\\""\n}'
    ),
    "value that a policy reads from SSM": {
        "a/main.tf": 'resource "aws_ssm_parameter" "k" {\n name = "/t"\n value = "«a¦b»"\n}',
        "b/main.tf": READER.replace('"paid"', "data.aws_ssm_parameter.t.value").replace(
            "= data.aws_ssm_parameter.t.value", f'= "{TOPIC}"'
        ),
    },
    "value that a policy imports": {
        "a.yaml": "Resources: {B: {Type: AWS::S3::Bucket}}\n"
        "Outputs: {O: {Value: «a¦b», Export: {Name: k}}}",
        "t.yaml": template("FilterPolicy: {k: [!ImportValue k]}"),
    },
}
