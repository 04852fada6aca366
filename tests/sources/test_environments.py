import json

import pytest

from snsfilter import InputError, load
from snsfilter.sources import Options, read
from snsfilter.sources.resources import MAX_ENVIRONMENTS
from tests.projects import policies, service, template, write

STAGE = "Parameters:\n  Env: {Type: String, Default: dev}\n"
IS_PROD = "Conditions:\n  IsProd: !Equals [!Ref Env, prod]\n"
BY_STAGE = template("FilterPolicy: {k: !If [IsProd, [p], [d]]}", STAGE + IS_PROD)
EVENT = template("FilterPolicy: {k: [!Ref Event]}", "Parameters: {Event: {Default: placed}}\n")


def covered(folder, **variables):
    """The values of `k` that each environment covers."""
    return {
        stack.environment: [
            json.loads(each.policy_text or "{}").get("k")
            for each in stack.deployed()
            if each.root in stack.own_roots
        ]
        for stack in read([folder], Options(variables=variables)).stacks()
    }


def flags(count, conditions=None, policy=None):
    names = [f"F{i}" for i in range(count)]
    values = [{"Fn::If": [name, name, {"Ref": "AWS::NoValue"}]} for name in names]
    properties = {"FilterPolicy": policy or {"k": ["always", *values]}}
    return {
        "Parameters": {name: {"Default": "false"} for name in names},
        "Conditions": {n: {"Fn::Equals": [{"Ref": n}, "true"]} for n in names} | (conditions or {}),
        "Resources": {"Sub": {"Type": "AWS::SNS::Subscription", "Properties": properties}},
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BY_STAGE, {"dev": [["d"]], "prod": [["p"]]}),
        (
            BY_STAGE.replace("Default: dev", "Default: prod"),
            {"prod": [["p"]], "Env=other": [["d"]]},
        ),
        (
            BY_STAGE.replace("Default: dev", "AllowedValues: [qa, prod]"),
            {"default": [], "prod": [["p"]], "qa": [["d"]]},
        ),
        (
            template("FilterPolicy: {k: [a]}", STAGE + IS_PROD) + "    Condition: IsProd\n",
            {"dev": [], "prod": [["a"]]},
        ),
        (
            template(
                "FilterPolicy: {k: !FindInMap [M, !Ref Env, K]}",
                STAGE + "Mappings: {M: {dev: {K: [d]}, live: {K: [l]}}}\n",
            ),
            {"dev": [["d"]], "live": [["l"]]},
        ),
        (
            template(
                "FilterPolicy: {k: !If [Wanted, [a], [b]]}",
                STAGE + "Mappings: {M: {dev: {K: x}, live: {K: z}}}\n"
                "Conditions: {Wanted: !Equals [!FindInMap [M, !Ref Env, K], z]}\n",
            ),
            {"dev": [["b"]], "live": [["a"]]},
        ),
        (
            BY_STAGE.replace("!Ref Env, prod", "!Ref AWS::Region, eu-west-1"),
            {"default": [], "AWS::Region=eu-west-1": [["p"]], "AWS::Region=other": [["d"]]},
        ),
        (template("FilterPolicy: {k: [a]}", STAGE + IS_PROD), {"default": [["a"]]}),
    ],
)
def test_conditions_and_mappings_are_read_through_each_value(tmp_path, text, expected):
    assert covered(write(tmp_path, {"t.yaml": text})) == expected


def test_a_given_parameter_is_not_varied(tmp_path):
    assert covered(write(tmp_path, {"t.yaml": BY_STAGE}), Env="prod") == {"default": [["p"]]}


def test_independent_conditions_add_up_and_do_not_multiply(tmp_path):
    found = covered(write(tmp_path, {"t.json": flags(20)}))
    assert len(found) == 21
    assert found["F7=true"] == [["always", "F7"]]


@pytest.mark.parametrize(("function", "needed"), [("Fn::And", 10), ("Fn::Or", 1)])
def test_values_are_combined_only_to_reach_an_arm(tmp_path, function, needed):
    joined = {"All": {function: [{"Condition": f"F{i}"} for i in range(10)]}}
    policy = {"k": {"Fn::If": ["All", ["hit"], ["miss"]]}}
    found = covered(write(tmp_path, {"t.json": flags(10, joined, policy)}))
    assert {name.count("=true") for name, k in found.items() if k == [["hit"]]} == {needed}
    assert found["default"] == [["miss"]]


def test_an_arm_inside_another_is_reached(tmp_path):
    policy = {"k": {"Fn::If": ["F0", {"Fn::If": ["F1", ["both"], ["one"]]}, ["none"]]}}
    assert covered(write(tmp_path, {"t.json": flags(2, None, policy)}))["F0=true,F1=true"] == [
        ["both"]
    ]


def test_past_the_limit_the_template_is_reported_as_not_read(tmp_path):
    source = read([write(tmp_path, {"t.json": flags(MAX_ENVIRONMENTS + 1)})])
    assert len(source.environments) == MAX_ENVIRONMENTS + 1
    assert [each.span.file for each in source.default.problems.unread] == [str(tmp_path / "t.json")]


def test_an_environment_that_only_the_other_version_names_can_be_read(tmp_path):
    write(tmp_path, {"t.yaml": template("FilterPolicy: {k: [!Ref Env]}", STAGE)})
    assert policies(read([tmp_path]).stack_as("prod").deployed()) == {"Sub": {"k": ["prod"]}}


@pytest.mark.parametrize(
    "overrides",
    [
        '"Other=1 Event=paid"',
        r'"Event=\"paid\" Other=\"a b\""',
        '["Other=1", "Event=paid"]',
        '"ParameterKey=Event,ParameterValue=paid"',
        "{Event = 'paid'}",
    ],
)
def test_samconfig_gives_an_environment_for_each_section(tmp_path, overrides):
    config = (
        'version = 0.1\n[default.global.parameters]\nparameter_overrides = "Event=test"\n'
        f"[prod.deploy.parameters]\nparameter_overrides = {overrides}\n"
    )
    write(tmp_path, {"template.yaml": EVENT, "samconfig.toml": config})
    assert covered(tmp_path) == {"default": [["test"]], "prod": [["paid"]]}
    assert covered(tmp_path, Event="x") == {"default": [["x"]], "prod": [["x"]]}


def test_samconfig_applies_only_to_its_template(tmp_path):
    config = (
        "prod: {deploy: {parameters: {template_file: app/a.yaml, parameter_overrides: Event=paid}}}"
    )
    write(tmp_path, {"app/a.yaml": EVENT, "template.yaml": EVENT, "samconfig.yaml": config})
    assert policies(load(tmp_path, environment="prod")) == {
        "app/a.yaml:Sub": {"k": ["paid"]},
        "template.yaml:Sub": {"k": ["placed"]},
    }


def test_broken_samconfig_is_never_passed_over(tmp_path):
    write(tmp_path, {"template.yaml": EVENT, "samconfig.toml": "[prod"})
    with pytest.raises(InputError, match=r"samconfig\.toml: not valid TOML"):
        load(tmp_path, environment="prod")


def test_files_of_parameters_are_environments(tmp_path):
    files = {
        "t.yaml": EVENT,
        "params/prod.json": [{"ParameterKey": "Event", "ParameterValue": "paid"}],
        "qa-parameters.json": {"Parameters": {"Event": "test"}},
        "params/another-stack.json": [{"ParameterKey": "Size", "ParameterValue": "1"}],
    }
    expected = {"default": [["placed"]], "prod": [["paid"]], "qa": [["test"]]}
    assert covered(write(tmp_path, files)) == expected


@pytest.mark.parametrize(
    ("value", "head"),
    [
        ("${self:custom.k.${sls:stage}}", "custom: {k: {dev: [d], prod: [p]}}\n"),
        ("${self:custom.k-${opt:stage, 'dev'}}", "custom: {k-dev: [d], k-prod: [p]}\n"),
        ("${self:custom.${env:STAGE, 'dev'}.k}", "custom: {dev: {k: [d]}, prod: {k: [p]}}\n"),
        ("['${param:k}']", "params: {default: {k: d}, prod: {k: p}}\n"),
        ("['${param:k}']", "stages: {default: {params: {k: d}}, prod: {params: {k: p}}}\n"),
        ("${file(stages/${sls:stage}.yml):k}", ""),
        (
            "!If [IsProd, [p], [d]]",
            "resources: {Conditions: {IsProd: !Equals ['${sls:stage}', prod]}}\n",
        ),
        (
            "!FindInMap [M, '${sls:stage}', K]",
            "resources: {Mappings: {M: {dev: {K: [d]}, prod: {K: [p]}}}}\n",
        ),
    ],
)
def test_each_stage_that_a_service_names(tmp_path, value, head):
    files = {"stages/dev.yml": "k: [d]", "stages/prod.yml": "k: [p]"}
    write(tmp_path, {**files, "serverless.yml": service(f"filterPolicy:\n  k: {value}", head)})
    assert covered(tmp_path) == {"dev": [["d"]], "prod": [["p"]]}


def test_default_stage_is_not_covered_if_the_service_names_only_others(tmp_path):
    text = service("filterPolicy:\n  k: ${self:custom.${sls:stage}}", "custom: {live: [l]}\n")
    assert covered(write(tmp_path, {"serverless.yml": text})) == {"default": [], "live": [["l"]]}


def test_a_service_that_names_no_stage_takes_any(tmp_path):
    write(tmp_path, {"serverless.yml": service("filterPolicy: {k: ['${sls:stage}']}")})
    assert covered(tmp_path) == {"default": [["dev"]]}
    assert policies(load(tmp_path, environment="qa")) == {"work": {"k": ["qa"]}}


def test_each_root_is_covered_once_in_each_of_its_own_environments(tmp_path):
    write(tmp_path, {"a.yaml": BY_STAGE, "b.yaml": EVENT, "c.json": flags(1)})
    assert covered(tmp_path) == {
        "dev": [["d"], ["placed"], ["always"]],
        "F0=true": [["always", "F0"]],
        "prod": [["p"]],
    }
    assert len(load(tmp_path, environment="prod")) == 3


def test_folders_of_another_stage_are_no_part_of_an_environment(tmp_path):
    write(tmp_path, {"dev/t.yaml": EVENT, "production/t.yaml": EVENT, "t.yaml": BY_STAGE})
    assert {each.root for each in load(tmp_path, environment="prod")} == {
        "production/t.yaml",
        "t.yaml",
    }


def test_commands_read_the_default_and_name_the_others(tmp_path, run):
    write(tmp_path, {"t.yaml": BY_STAGE})
    result = run("tree", tmp_path)
    assert ('"d"' in result.stdout, result.stderr) == (
        True,
        "read the environment `dev`; `--env` chooses `prod`\n",
    )
    for name in ("prod", "Env=prod"):
        result = run("tree", tmp_path, "--env", name)
        assert ('"p"' in result.stdout, result.stderr) == (True, "")
    result = run("tree", tmp_path, "--env", "prdo")
    assert result.exit_code == 2
    assert "no environment is called `prdo`; choose with `--env`:\n  dev\n  prod" in result.stderr
    with pytest.raises(InputError, match="choose with `environment=`"):
        load(tmp_path, environment="prdo")


def test_file_that_only_another_stage_includes_is_no_source_of_its_own(tmp_path):
    files = {
        f"r-{stage}.yml": template(f"FilterPolicy: {{k: [{stage}]}}") for stage in ("dev", "prod")
    }
    text = "service: s\nprovider: {}\nresources: ${file(r-${sls:stage}.yml)}"
    assert covered(write(tmp_path, {**files, "serverless.yml": text})) == {
        "dev": [["dev"]],
        "prod": [["prod"]],
    }


def test_an_environment_shares_the_roots_that_it_leaves_alone(tmp_path):
    source = read([write(tmp_path, {"a.json": flags(1), "b.yaml": EVENT})])
    default, other = source.stacks()
    assert [
        old is new for old, new in zip(default.subscriptions, other.subscriptions, strict=True)
    ] == [False, True]
    assert [each.name for each in other.subscriptions] == ["a.json:Sub", "b.yaml:Sub"]


def test_topic_of_another_root_follows_the_environment(tmp_path):
    topic = {
        "Type": "AWS::SNS::Topic",
        "Properties": {"MaximumMessageSize": {"Fn::If": ["F0", 2048, 1024]}, "TopicName": "t"},
    }
    write(
        tmp_path,
        {"a.json": flags(1) | {"Resources": {"T": topic}}, "b.yaml": template("TopicArn: t")},
    )
    assert [s.subscriptions[0].subscribed_to.max_size for s in read([tmp_path]).stacks()] == [
        1024,
        2048,
    ]


@pytest.mark.parametrize(
    ("folder", "is_read"),
    [("dev-portal", True), ("test_results", True), ("shop-dev", False), ("dev-eu-west-1", False)],
)
def test_only_a_path_that_ends_in_a_stage_is_left_out_and_that_is_said(tmp_path, folder, is_read):
    write(tmp_path, {f"{folder}/t.yaml": EVENT, "t.yaml": BY_STAGE})
    found = load(tmp_path, environment="prod")
    assert (len(found), any(folder in each for each in found.caveats)) == (1 + is_read, not is_read)


def test_condition_on_a_queues_policy_makes_an_environment(tmp_path):
    policy = "  P: {Type: AWS::SQS::QueuePolicy, Condition: IsProd, Properties: {Queues: [q]}}\n"
    write(tmp_path, {"t.yaml": template("FilterPolicy: {k: [a]}", STAGE + IS_PROD) + policy})
    assert list(covered(tmp_path)) == ["dev", "prod"]


def test_broken_file_of_parameters_leaves_its_environment_unknown(tmp_path):
    write(tmp_path, {"t.yaml": EVENT, "prod.json": '[{"ParameterKey": "Event",}]'})
    with pytest.raises(InputError, match=r"prod\.json:1:\d+: not valid JSON"):
        _ = load(tmp_path, environment="prod")[0].policy
