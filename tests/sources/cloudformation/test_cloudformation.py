import json

import pytest

from snsfilter import InputError, lint, load
from snsfilter.sources import read
from snsfilter.sources.documents.nodes import outline
from tests.projects import policies, rules, template, write

HEAD = """
    Parameters:
      Stage: {Type: String, Default: prod, AllowedValues: [dev, test, prod]}
      Kinds: {Type: CommaDelimitedList, Default: "a, b"}
      Extra: {Type: String, Default: ""}
      Open: {Type: String}
      Stored: {Type: AWS::SSM::Parameter::Value<String>, Default: /shop/kind}
    Mappings:
      Map: {prod: {Kinds: [x, y]}}
    Conditions:
      IsProd: !Equals [!Ref Stage, prod]
      IsDev: !Equals [!Ref Stage, dev]
      NotProd: !Not [!Condition IsProd]
      HasExtra: !Not [!Equals [!Ref Extra, ""]]
      IsOpen: !Equals [!Ref Open, "yes"]
      Both: !And [!Condition IsDev, !Condition IsOpen]
      NotBoth: !Not [!Condition Both]
"""


@pytest.fixture
def project(tmp_path):
    return lambda properties: write(tmp_path, {"t.yaml": template(properties, HEAD)})


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ("!Ref Kinds", ["a", "b"]),
        ("[!Sub '${Stage}-${!Kept}']", ["prod-${Kept}"]),
        ("[!Sub ['${A}', {A: !Ref Stage}]]", ["prod"]),
        ("[!Join ['+', !Ref Kinds]]", ["a+b"]),
        ("[!Join ['-', [a, !If [IsDev, b, !Ref AWS::NoValue], c]]]", ["a-c"]),
        ("[!Select [1, !Split [',', 'p,q']]]", ["q"]),
        ("!FindInMap [Map, !Ref Stage, Kinds]", ["x", "y"]),
        ("!FindInMap [Map, dev, Kinds, DefaultValue: [z]]", ["z"]),
        ("[a, !If [NotProd, b, !Ref AWS::NoValue]]", ["a"]),
        ("!If [Both, [a], [b]]", ["b"]),
    ],
)
def test_functions(project, written, values):
    assert policies(load(project(f"FilterPolicy:\n  k: {written}"))) == {"Sub": {"k": values}}


@pytest.mark.parametrize(
    "written",
    [
        "!Ref Open",
        "!Ref Stored",
        "!GetAtt Q.Arn",
        "!ImportValue kind",
        "'{{resolve:ssm:kind}}'",
        "{cidr: !Sub '${Open}/24'}",
        "{numeric: ['>', !Ref Open]}",
    ],
)
def test_unknown_value_is_never_guessed(project, written):
    folder = project(f"FilterPolicy:\n  k:\n    - {written}")
    assert rules(lint(folder)) == ["partly-checked"]
    with pytest.raises(InputError, match="not fully known"):
        _ = load(folder)[0].policy


def test_undecided_condition_is_checked_but_needs_a_variable_to_route(project):
    folder = project("FilterPolicy: !If [IsOpen, {k: [a]}, !Ref AWS::NoValue]")
    assert lint(folder).policies["checked"] == 1
    with pytest.raises(InputError, match="--var Open=VALUE"):
        _ = load(folder)[0].policy
    assert policies(load(folder, variables={"Open": "yes"})) == {"Sub": {"k": ["a"]}}
    assert load(folder, variables={"Open": "no"})[0].policy is None


@pytest.mark.parametrize(
    "properties",
    [
        "FilterPolicy: !If [IsProd, {a: {b: [c]}}, {a: [b]}]\n"
        "FilterPolicyScope: !If [NotProd, MessageAttributes, MessageBody]",
        "FilterPolicy: !If [Both, {a: {b: [c]}}, {a: [b]}]\n"
        "FilterPolicyScope: !If [NotBoth, MessageAttributes, MessageBody]",
        "FilterPolicy: {a: [1], b: [1], c: [1], d: [1], e: !If [IsProd, [1], !Ref AWS::NoValue], "
        "f: !If [IsDev, [1], !Ref AWS::NoValue]}",
        """FilterPolicy: !If [HasExtra, !Sub '{"k": ${Extra}}', {k: [a]}]""",
    ],
)
def test_outcomes_that_cannot_happen_raise_no_error(project, properties):
    assert set(rules(lint(project(properties)))) <= {"partly-checked"}


@pytest.mark.parametrize(
    "policy",
    [
        "!If [IsProd, {k: [a]}, {k: a}]",
        "{k: [!If [IsProd, a, !Ref AWS::NoValue]]}",
        """!Join ['', ['{"k": ', !If [IsProd, '["a"]', '[]'], '}']]""",
    ],
)
def test_arm_that_is_not_taken_is_checked(project, policy):
    folder = project(f"FilterPolicy: {policy}")
    assert rules(lint(folder)) == ["invalid-syntax"]
    assert policies(load(folder)) == {"Sub": {"k": ["a"]}}


def test_many_conditions_are_reported_as_partly_checked(tmp_path):
    values = [{"Fn::If": [f"C{i}", f"a{i}", f"b{i}"]} for i in range(30)]
    text = template(f"FilterPolicy: {json.dumps({'k': values})}")
    assert rules(lint(write(tmp_path, {"t.yaml": text}))) == ["partly-checked"]


def test_resource_that_is_switched_off_is_linted_but_not_loaded(tmp_path):
    write(tmp_path, {"t.yaml": template("FilterPolicy: {k: []}", HEAD) + "    Condition: IsDev\n"})
    assert load(tmp_path) == []
    assert rules(lint(tmp_path)) == ["invalid-syntax"]


@pytest.mark.parametrize(
    "content",
    [
        [{"ParameterKey": "Open", "ParameterValue": "v"}],
        ["Open=v"],
        {"Parameters": {"Open": "v"}},
        {"Open": "v"},
    ],
)
def test_parameter_files(project, content):
    folder = write(project("FilterPolicy: {k: [!Ref Open]}"), {"p.json": content})
    assert policies(load(folder, var_files=[folder / "p.json"])) == {"Sub": {"k": ["v"]}}


def test_topics_events_loops_and_misplaced_policies(tmp_path):
    text = """
        Resources:
          Orders:
            Type: AWS::SNS::Topic
            Properties:
              TopicName: orders
              Subscription: [{Protocol: email, Endpoint: a@example.com, FilterPolicy: {k: [a]}}]
          Fn::ForEach::Teams:
            - Team
            - [red, blue]
            - ${Team}Sub:
                Type: AWS::SNS::Subscription
                Properties:
                  TopicArn: !GetAtt Orders.TopicArn
                  Protocol: sqs
                  RawMessageDelivery: "true"
                  FilterPolicy: {team: [!Ref Team]}
          Work:
            Type: AWS::Serverless::Function
            Properties:
              Events:
                Audit:
                  Type: SNS
                  FilterPolicy: {k: [a]}
                  Properties:
                    Topic: !Sub arn:aws:sns:${AWS::Region}:${AWS::AccountId}:audit
                    filterPolicy: {k: [a]}
    """
    found = load(write(tmp_path, {"t.yaml": text}))
    assert [(s.name, s.topic, s.protocol, s.raw_delivery, s.policy_text) for s in found] == [
        ("Orders.Subscription[0]", "orders", "email", False, None),
        ("redSub", "orders", "sqs", True, '{"team":["red"]}'),
        ("blueSub", "orders", "sqs", True, '{"team":["blue"]}'),
        ("Work.Audit", "audit", "lambda", False, None),
    ]
    assert rules(lint(tmp_path)) == ["misplaced-policy"] * 3


def test_included_properties_are_unresolved(project):
    folder = project("Fn::Transform: {Name: AWS::Include, Parameters: {Location: s3://b/k}}")
    assert rules(lint(folder)) == ["unresolved-policy"]


def test_cyclic_conditions_are_refused(tmp_path):
    head = "Conditions: {A: !Not [!Condition B], B: !Not [!Condition A]}\n"
    write(tmp_path, {"t.yaml": template("FilterPolicy: !If [A, {}, {}]", head)})
    with pytest.raises(InputError, match="cycle"):
        load(tmp_path)


def test_resource_that_is_switched_off_is_not_checked_with_its_placeholder(tmp_path):
    head = """
        Parameters: {Policy: {Type: String, Default: NONE}}
        Conditions: {IsWanted: !Not [!Equals [!Ref Policy, NONE]]}
    """
    text = template("FilterPolicy: !Ref Policy", head) + "    Condition: IsWanted\n"
    assert rules(lint(write(tmp_path, {"t.yaml": text}))) == ["unresolved-policy"]


def test_serverless_variable_in_other_text_does_not_change_how_yaml_is_read(tmp_path):
    write(tmp_path, {"t.yaml": template("FilterPolicy: {k: [NO]}", "Description: ${env:TEMP}\n")})
    assert policies(load(tmp_path)) == {"Sub": {"k": [False]}}


@pytest.mark.parametrize(
    ("properties", "remedy"),
    [
        ("FilterPolcy: {k: [a]}", "did you mean `FilterPolicy`?"),
        ("FilterPolicy:\nk: [a]", "indent the policy's keys under it"),
        (
            "FilterPolicy: {k: [a]}\nFilterPolicy: {j: [b]}",
            "the one on line 6 replaces it; keep one of them",
        ),
    ],
)
def test_mistake_that_loses_a_policy(tmp_path, properties, remedy):
    [finding] = lint(write(tmp_path, {"t.yaml": template(properties)}))
    assert (finding.rule, finding.line, finding.help) == ("misplaced-policy", 5, remedy)


def test_computed_sam_event_is_unresolved(tmp_path):
    events = {"E": {"Fn::If": ["C", {"Type": "SNS"}, {"Ref": "AWS::NoValue"}]}}
    function = {"Type": "AWS::Serverless::Function", "Properties": {"Events": events}}
    write(tmp_path, {"t.json": {"Resources": {"F": function}}})
    assert lint(tmp_path).policies["unresolved"] == 1


def test_size_of_a_partly_known_policy_is_checked(tmp_path):
    write(tmp_path, {"t.yaml": template(f"FilterPolicy: {{k: [!Ref A, {'x' * 2**18}]}}")})
    assert {each.rule for each in lint(tmp_path)} == {"partly-checked", "policy-too-large"}


def test_commands_say_what_they_assume_of_a_subscription(tmp_path, run):
    text = """
        Parameters: {On: {Type: String}, Raw: {Type: String}}
        Conditions: {IsOn: !Equals [!Ref "On", "true"]}
        Resources:
          Topic:
            Type: AWS::SNS::Topic
            Properties: {Subscription: [!If [IsOn, {Protocol: sqs}, !Ref AWS::NoValue]]}
          Sub:
            Type: AWS::SNS::Subscription
            Condition: IsOn
            Properties: {TopicArn: !Ref Topic, Protocol: sqs, RawMessageDelivery: !Ref Raw}
    """
    write(tmp_path, {"t.yaml": text})
    assert run("tree", tmp_path).stderr.splitlines() == [
        "read the environment `default`; `--env` chooses `On=false`, `On=true`",
        "each of `Topic.Subscription[0]`, `Sub` may not exist, and is counted: "
        "parameter `On` has no value; give `--var On=VALUE`",
        "`Sub` is taken to have no raw delivery: "
        "parameter `Raw` has no value; give `--var Raw=VALUE`",
    ]
    assert run("tree", tmp_path, "--var", "On=true", "--var", "Raw=true").stderr == ""


@pytest.mark.parametrize(
    ("operand", "remedy"), [("!Ref N", "`Fn::Sub`"), ('"5"', "without quotes")]
)
def test_remedy_of_a_number_that_is_a_string_fits_its_cause(tmp_path, operand, remedy):
    head = "Parameters: {N: {Type: Number, Default: 5}}\n"
    text = template(f'FilterPolicy: {{k: [{{numeric: [">", {operand}]}}]}}', head)
    [finding] = lint(write(tmp_path, {"t.yaml": text}))
    assert finding.help.endswith(remedy)


@pytest.mark.parametrize(
    ("value", "deployed"),
    [
        ("098765432109", 98765432109),
        ("!Ref Octal", "1402433619"),
        ("!Ref Float", "1.2345678901E10"),
    ],
)
def test_unquoted_id_with_a_leading_zero_becomes_a_number(tmp_path, value, deployed):
    head = "Parameters: {Octal: {Default: 012345670123}, Float: {Default: 012345678901}}\n"
    write(tmp_path, {"t.yaml": template(f"FilterPolicy: {{k: [{value}, '098']}}", head)})
    assert policies(load(tmp_path)) == {"Sub": {"k": [deployed, "098"]}}
    assert rules(lint(tmp_path)) == ["yaml-retyped"]


def test_queue_that_sam_makes_for_a_fifo_topic_is_fifo(tmp_path):
    text = """
        Resources:
          T: {Type: AWS::SNS::Topic, Properties: {FifoTopic: true}}
          F:
            Type: AWS::Serverless::Function
            Properties:
              Events: {E: {Type: SNS, Properties: {Topic: !Ref T, SqsSubscription: true}}}
    """
    [found] = load(write(tmp_path, {"t.yaml": text}))
    assert (found.protocol, found.target.name, found.target.fifo) == ("sqs", "FEQueue", True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("!ImportValue a", "!ImportValue b"),
        ("!Select [0, !Ref Open]", "!Select [1, !Ref Open]"),
        ("!GetAtt A.Outputs.X", "!GetAtt A.Outputs.Y"),
        ("!If [IsOpen, a, b]", "!If [IsOpen, b, a]"),
        ("!Sub ${Open}-a", "!Sub ${Open}-b"),
    ],
)
def test_unknown_values_can_be_told_apart(project, old, new):
    def spelled(value):
        stack = read([project(f"FilterPolicy:\n  k:\n    - {value}")]).default
        return outline(stack.resource_of(stack.subscriptions[0]).value("FilterPolicy"))

    assert spelled(old) == spelled(f"\n      {old}") != spelled(new)


@pytest.mark.parametrize("options", [[], ["--var", "Token=given-s3cr3t"]])
def test_value_of_a_no_echo_parameter_is_not_shown(tmp_path, run, options):
    head = "Parameters: {Token: {NoEcho: true, Default: default-s3cr3t}}\n"
    write(tmp_path, {"t.yaml": template("FilterPolicy: {k: [!Ref Token]}", head)})
    shown = run("tree", tmp_path, *options).output
    assert ("s3cr3t" in shown, "****" in shown) == (False, True)
