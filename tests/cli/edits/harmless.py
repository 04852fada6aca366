"""Edits that lose nothing."""

from tests.cli.diffing import subscription
from tests.cli.edits import (
    APPLY,
    BY_TOPIC,
    CDK,
    NAMELESS,
    PLAIN,
    READER,
    SERVICE,
    SWITCH,
    UNIT,
    backend,
    by_file,
    by_variable,
    moved,
    readdressed,
    script,
    under_root,
    workflow,
    writer,
)
from tests.projects import service, template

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
    "other parameter after a comma": BY_TOPIC
    | {"ci.yml": 'parameter-overrides: "Topic=a«¦,Size=2»"'},
    "another template's parameter": BY_TOPIC
    | {"d.sh": "sam deploy -t u.yaml \\\n --parameter-overrides Topic=«a¦b»", "u.yaml": "a: b"},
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
    "key added": by_variable('{ z = ["z"]«¦, y = ["a"]» }[var.k]'),
    "stage's entry widened": {
        "main.tf": subscription(
            '{ dev = ["z"], prod = ["a"«¦, "b"»] }[var.env]', 'variable "env" {}'
        ),
        "d.sh": "terraform apply -var env=$1",
    },
    "file's entry widened": {
        "main.tf": subscription('{ x = ["a"«¦, "b"»] }[var.k]', 'variable "k" {}'),
        "x.tfvars": 'k = "x"',
        "d.sh": "terraform apply -var k=$1",
    },
    "one more plan": script("«¦terraform plan -var k=a\n»terraform apply -var k=a"),
    "script moved": script("terraform apply -var k=a", "«¦scripts/»deploy.sh"),
    "another template's stack name": {
        "t.yaml": PLAIN,
        "u.yaml": "a: b",
        "d.sh": "sam deploy -t u.yaml --stack-name «a¦b»",
    },
    "first deploy script": {"t.yaml": PLAIN, "«¦d.sh»": "sam deploy --stack-name a"},
    "workflow's other variable": workflow(APPLY, "env:\n  TF_VERSION: «1¦2»\n"),
    "stage added to a matrix": script(
        f"matrix:\n  env: [«dev, prod¦prod, qa, dev»]\nsteps:\n{APPLY}", "ci.yml"
    ),
    "stage added to a loop": script(
        "for env in dev «¦qa »prod; do\n  tofu apply -var-file=$env.tfvars\ndone"
    ),
    "step after one that sets a variable": workflow("- run: K=a ./d.sh\n- uses: b@«1¦2»")
    | {"d.sh": "terraform apply -var k=$K"},
    "input's help": script(
        "inputs:\n  kind:\n    description: «a¦b»\n    default: a\nTF_VAR_k: ${{ inputs.kind }}",
        "ci.yml",
    ),
    "script that prints and tests its variable": script(
        'K=$1\n«¦echo "K: $K"\nif [ "$K" = "" ]; then\n  exit\nfi\n»terraform apply -var k=$K'
    )
    | {"ci.yml": "- run: ./deploy.sh a"},
    "quotes and a comment": script('E=a«¦ # b»\ntofu workspace select «$E¦"${E}"»'),
    "script of a package": script(
        '{\n"a": "tofu apply -var-file=a.tfvars",\n"b": "«1¦2»"\n}', "package.json"
    ),
    "targets reordered": script(
        "«a:\n\ttofu apply -var k=a\n¦»b:\n\ttofu apply -var k=b\n«¦a:\n\ttofu apply -var k=a»",
        "Makefile",
    ),
    "lock in a backend's file": script("tofu init -backend-config=states/$E.hcl")
    | {"states/a.hcl": 'key = "a"\n«¦use_lockfile = true»', "«¦states/b.hcl»": 'key = "b"'},
    "workflow of another root": workflow(
        "- run: terraform apply -var k=«a¦b»\n  working-directory: dns"
    )
    | {"dns/main.tf": "", ".gitignore": ""},
    "new stage that names its topic": {
        "serverless.yml": service(
            "filterPolicy:\n  k: ${self:custom.${sls:stage}}",
            "custom: {dev: [a], prod: [a]«¦, qa: [a]»}\n",
        ).replace("orders", "orders-${sls:stage}")
    },
    "new stage in a mapping": {
        "t.yaml": template(
            "FilterPolicy: {k: [!FindInMap [M, !Ref Env, K]]}",
            "Parameters: {Env: {}}\nMappings: {M: {dev: {K: a}, prod: {K: b}«¦, qa: {K: c}»}}\n",
        )
    },
    "stage's file widened": by_file("var.env", "kinds: [a«¦, b»]\nsize: «1¦2»"),
    "workspace's file added": by_file("terraform.workspace", "kinds: [a]")
    | {"«¦conf/qa.yaml»": "kinds: [b]"},
    "file of no stage": by_file("var.env", "kinds: [a]", 'default = "dev"')
    | {"conf/sizes.yaml": "a: «1¦2»", "«¦conf/other.yaml»": "a: 1"},
    "queue at another address": readdressed("aws_sqs_queue", 'name = "q-${var.env}"'),
    "topic at another address": readdressed("aws_sns_topic", 'name = "t-${var.env}"'),
    "nameless queue moved": readdressed(
        "aws_sqs_queue", more=moved("aws_sqs_queue.a", "aws_sqs_queue.b")
    ),
    "nameless topic moved": readdressed(
        "aws_sns_topic", more=moved("aws_sns_topic.a", "aws_sns_topic.b")
    ),
    "unread module moved": {
        "main.tf": subscription(
            endpoint="module.«a¦b».arn",
            more=f'module "«a¦b»" {{ source = "a/b/aws" }}\n{moved("module.a", "module.b")}',
        )
    },
    "arm of a built key widened": by_variable('{ x-z = ["z"], x-y = ["a"«¦, "b"»] }["x-${var.k}"]'),
}
