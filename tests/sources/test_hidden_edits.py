"""Edits that lose messages only under values that are not the defaults."""

import pytest

from tests.projects import service, template, write

ENV = "Parameters: {Env: {Default: dev}}\n"
IS_PROD = "Conditions: {P: !Equals [!Ref Env, prod]}\n"
MAP = "Mappings: {M: {xdev: {K: [a]}, xprod: {K: [@]}}}\n"
X = template("FilterPolicy: {k: [!Ref X]}", "Parameters: {X: {Default: z}}\n")
ARMS = "!If [P, [@], [b]]"
INCLUDE = "Fn::Transform: {Name: AWS::Include, Parameters: {Location: p.yaml}}"


def values(written, head):
    return {"t.yaml": template(f"FilterPolicy: {{k: {written}}}", head)}


def parent(parameters, head):
    properties = f"{{TemplateURL: t.yaml, Parameters: {parameters}}}"
    stack = f"{{Type: AWS::CloudFormation::Stack, Properties: {properties}}}"
    return {"parent.yaml": f"{head}Resources: {{C: {stack}}}"}


def selected(value, head):
    return {"serverless.yml": service(f"filterPolicy:\n  k: {value}", f"{head}\n")}


EDITS = {
    "key built by Sub": values("!FindInMap [M, !Sub 'x${Env}', K]", ENV + MAP),
    "key built by Join": values("!FindInMap [M, !Join ['', [x, !Ref Env]], K]", ENV + MAP),
    "unknown key": values("!FindInMap [M, !ImportValue e, K]", MAP),
    "key from a mapping": values(
        "!FindInMap [M, !FindInMap [N, !Ref 'AWS::AccountId', E], K]",
        MAP.replace("{M:", "{N: {'1': {E: xdev}, '2': {E: xprod}}, M:"),
    ),
    "compared inside a string": values(
        ARMS, ENV + "Conditions: {P: !Equals [!Sub 'a-${Env}', a-b]}\n"
    ),
    "two parameters compared": values(
        ARMS,
        "Parameters: {A: {Default: x}, B: {Default: z}}\n"
        "Conditions: {P: !Equals [!Ref A, !Ref B]}\n",
    ),
    "index": values(
        "[!Select [!Ref I, [a, @]]]", "Parameters: {I: {Default: 0, AllowedValues: [0, 1]}}\n"
    ),
    "loop": {
        "t.yaml": ENV
        + MAP
        + "Resources:\n  Fn::ForEach::L:\n  - X\n  - !FindInMap [M, !Sub 'x${Env}', K]\n"
        "  - S${X}: {Type: AWS::SNS::Subscription, Properties: {FilterPolicy: {k: [!Ref X]}}}"
    },
    "parent's condition": {"t.yaml": X} | parent("{X: !If [P, @, z]}", ENV + IS_PROD),
    "child's two parameters": values(
        ARMS,
        "Parameters: {A: {}, B: {}}\n"
        "Conditions: {P: !And [!Equals [!Ref A, p], !Equals [!Ref B, q]]}\n",
    )
    | parent("{A: !Ref C, B: !Ref D}", "Parameters: {C: {Default: z}, D: {Default: z}}\n"),
    "exported topic": {
        "t.yaml": template("TopicArn: !ImportValue t"),
        "owner.yaml": ENV
        + IS_PROD
        + "Resources: {old: {Type: AWS::SNS::Topic}, new: {Type: AWS::SNS::Topic}}\n"
        "Outputs: {O: {Value: !If [P, !Ref @, !Ref old], Export: {Name: t}}}",
    },
    "included properties": {"t.yaml": template(INCLUDE), "p.yaml": "FilterPolicy: {k: [@]}"},
    "included policy": {"t.yaml": template(f"FilterPolicy:\n  {INCLUDE}"), "p.yaml": "k: [@]"},
    "file of overrides": {
        "template.yaml": X,
        "samconfig.toml": "[prod.deploy.parameters]\nparameter_overrides = 'file://v.yaml'",
        "v.yaml": "X: @",
    },
    "default entry": selected(
        "${self:custom.${sls:stage}, self:custom.default}", "custom: {dev: [a], default: [@]}"
    ),
    "default parameter": selected("['${param:k}']", "params: {dev: {k: a}, default: {k: @}}"),
    "region": selected("${self:custom.${aws:region}}", "custom: {us-east-1: [a], eu-west-1: [@]}"),
    "option": selected("${self:custom.${opt:env, 'dev'}}", "custom: {dev: [a], prod: [@]}"),
    "dotenv": selected("['${env:K}']", "useDotenv: true") | {".env.prod": "K=@"},
    "variable": selected("${self:custom.${env:TIER}}", "custom: {dev: [a], prod: [@]}"),
}


@pytest.mark.parametrize("name", EDITS)
def test_diff_sees_the_edit_and_passes_without_it(tmp_path, run, name):
    for side in ("old", "new"):
        write(
            tmp_path / side, {file: text.replace("@", side) for file, text in EDITS[name].items()}
        )
    statuses = [run("diff", tmp_path / "old", tmp_path / side).exit_code for side in ("old", "new")]
    assert statuses == [0, 1]
