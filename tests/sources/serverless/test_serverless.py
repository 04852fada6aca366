import pytest

from snsfilter import InputError, lint, load
from snsfilter.sources import read
from snsfilter.sources.documents.nodes import outline
from tests.projects import policies, rules, service, template, write

HEAD = """
    custom:
      stage: ${opt:stage, 'dev'}
      kinds: {dev: [d], prod: [p]}
      loop: ${self:custom.loop}
      nest: [a, "${self:custom.nest}"]
    params:
      default: {team: red}
      prod: {team: blue}
"""


@pytest.fixture
def project(tmp_path):
    def build(values):
        text = service(f"filterPolicy:\n  k: {values}", HEAD)
        return write(tmp_path, {"serverless.yml": text, "more.json": {"kinds": ["m"]}})

    return build


@pytest.mark.parametrize(
    ("written", "by_default", "in_prod"),
    [
        ("${self:custom.kinds.${self:custom.stage}}", ["d"], ["p"]),
        ("['${self:service}-${sls:stage}']", ["shop-dev"], ["shop-prod"]),
        ("['${param:team}']", ["red"], ["blue"]),
        ("${self:custom.none, self:custom.kinds.dev}", ["d"], ["d"]),
        ("${env:NONE, ${file(./more.json):kinds}}", ["m"], ["m"]),
        ("""["${env:NONE, 'a, b}'}", "${opt:n, 5}"]""", ["a, b}", 5], ["a, b}", 5]),
        ("[NO, '${Kept}']", ["NO", "${Kept}"], ["NO", "${Kept}"]),
    ],
)
def test_variables(project, written, by_default, in_prod):
    folder = project(written)
    assert policies(load(folder)) == {"work": {"k": by_default}}
    assert policies(load(folder, variables={"stage": "prod"})) == {"work": {"k": in_prod}}
    assert lint(folder) == []


@pytest.mark.parametrize(
    ("written", "reason"),
    [
        ("${self:custom.loop}", "cycle"),
        ("${self:custom.nest}", "cycle"),
        ("${env:PATH}", "has no value"),
        ("${ssm:/kinds, 'x'}", "deploy time"),
        ("${file(kinds.js)}", "program"),
        ("${file(../outside.yml)}", "outside the repository"),
        ("${file(serverless.yml):custom.loop}", "cycle"),
    ],
)
def test_unknown_values_say_why(project, written, reason):
    [finding] = lint(project(written))
    assert finding.rule == "partly-checked"
    assert reason in finding.message


def test_included_files_count_once_and_keep_their_places(tmp_path):
    files = {
        "serverless.yml": """
            service: shop
            provider: {name: aws}
            custom: {kinds: [a]}
            functions: ["${file(parts/functions.yml)}"]
            resources: ["${file(parts/queues.yml)}"]
        """,
        "parts/functions.yml": "f:\n  events:\n    - sns: {topicName: t, filterPolicy: {k: []}}",
        "parts/queues.yml": template("FilterPolicy:\n  k: ${self:custom.kinds}"),
    }
    findings = lint(write(tmp_path, files))
    assert findings.policies == {"checked": 2, "partial": 0, "unresolved": 0}
    assert [(f.file, f.line) for f in findings] == [(str(tmp_path / "parts/functions.yml"), 3)]
    assert rules(lint(tmp_path / "parts/queues.yml")) == ["partly-checked"]


def test_resource_amends_the_subscription_of_an_event(tmp_path):
    head = """
        resources:
          extensions:
            WorkSnsSubscriptionOrders: {Properties: {FilterPolicy: {k: [a]}}}
          Resources:
            Copy: {Type: AWS::SNS::Subscription, Properties: {TopicArn: !Ref SNSTopicOrders}}
    """
    found = load(write(tmp_path, {"serverless.yml": service("", head)}))
    assert policies(found) == {"work": {"k": ["a"]}, "Copy": None}
    assert {each.topic for each in found} == {"orders"}


def test_functions_that_cannot_be_read_are_not_reported_as_clean(tmp_path):
    write(tmp_path, {"serverless.yml": "service: s\nprovider: {}\nfunctions: ${file(f.js)}"})
    assert rules(lint(tmp_path)) == ["unresolved-policy"]


def test_variable_bomb_is_refused(tmp_path):
    levels = [
        f'  a{i}: ["${{self:custom.a{i - 1}}}", "${{self:custom.a{i - 1}}}"]' for i in range(40)
    ]
    head = "\n".join(["custom:", f"  a-1: {'x' * 10_000}", *levels, ""])
    write(tmp_path, {"serverless.yml": service("filterPolicy: ${self:custom.a39}", head)})
    with pytest.raises(InputError, match="limit of 300,000 steps"):
        load(tmp_path)


def test_long_chain_of_variables_is_refused(tmp_path):
    head = "".join(["custom:\n", *(f"  a{i}: ${{self:custom.a{i + 1}}}\n" for i in range(2000))])
    write(tmp_path, {"serverless.yml": service("filterPolicy: ${self:custom.a0}", head)})
    with pytest.raises(InputError, match="nest deeper"):
        load(tmp_path)


def test_broken_file_that_is_the_policy_is_an_error(tmp_path):
    files = {"serverless.yml": service("filterPolicy: ${file(p.json)}"), "p.json": '{"k": [1],}'}
    errors = [each for each in lint(write(tmp_path, files)) if each.severity == "error"]
    assert [(each.rule, each.file) for each in errors] == [
        ("unreadable-file", str(tmp_path / "p.json"))
    ]


def test_file_of_functions_is_read_with_or_without_its_service(tmp_path):
    functions = {"work": {"events": [{"sns": {"topicName": "t", "filterPolicy": {"k": [1]}}}]}}
    minified = '{"org": "o", "service": "s", "provider": {}, "functions": "${file(f.json)}"}'
    for files in ({"f.json": functions}, {"serverless.json": minified}):
        assert policies(load(write(tmp_path, files))) == {"work": {"k": [1]}}


ARN = "arn:aws:sns:eu-west-1:111122223333:orders"
OVERRIDE = "{WorkSnsSubscriptionOrders: {Properties: {FilterPolicy: {k: [x], j: [y]}}}}"


@pytest.mark.parametrize(
    ("resources", "expected"),
    [
        (f"{{Resources: {OVERRIDE}}}", {"k": ["x", "b"], "i": ["c"], "j": ["y"]}),
        (
            f"[{{Resources: {OVERRIDE}}}, {{Resources: {OVERRIDE.replace('[y]', '[z]')}}}]",
            {"k": ["x", "b"], "i": ["c"], "j": ["z"]},
        ),
        (f"{{extensions: {OVERRIDE}}}", {"k": ["x"], "j": ["y"]}),
    ],
)
def test_resources_merge_deeply_and_extensions_replace(tmp_path, resources, expected):
    text = service("filterPolicy: {k: [a, b], i: [c]}", f"resources: {resources}\n")
    assert policies(load(write(tmp_path, {"serverless.yml": text}))) == {"work": expected}


def test_extension_applies_to_the_services_own_resource(tmp_path):
    head = """
        resources:
          Resources: {A: {Type: AWS::SNS::Subscription, Properties: {FilterPolicy: {a: {b: [c]}}}}}
          extensions: {A: {Properties: {FilterPolicyScope: MessageBody}}}
    """
    assert lint(write(tmp_path, {"serverless.yml": service("", head)})) == []


def events(folder, *listed):
    text = f"service: shop\nprovider: {{}}\nfunctions: {{work: {{events: [{', '.join(listed)}]}}}}"
    return read([write(folder, {"serverless.yml": text})]).default


def test_two_events_on_one_topic_merge_into_one_subscription(tmp_path):
    first, second = (
        f"sns: {{topicName: t, filterPolicy: {p}}}" for p in ("{k: [a, b]}", "{k: [c]}")
    )
    stack = events(tmp_path, first, second)
    assert policies(stack.subscriptions) == {"work": {"k": ["c", "b"]}}
    assert len(stack.problems.merged) == 1
    stack = events(tmp_path, "sns: t", first)
    assert (len(stack.subscriptions), stack.problems.merged) == (2, [])


def test_dates_are_deployed_as_timestamps(tmp_path):
    write(
        tmp_path, {"serverless.yml": service("filterPolicy: {k: [2026-03-01, 0o10, '2026-03-02']}")}
    )
    assert policies(load(tmp_path)) == {
        "work": {"k": ["2026-03-01T00:00:00.000Z", 8, "2026-03-02"]}
    }
    assert rules(lint(tmp_path)) == ["yaml-retyped"] * 2


def test_sns_sqs_plugin_subscribes_a_queue(tmp_path):
    settings = (
        f"name: Due, topicArn: '{ARN}', filterPolicy: {{k: [a]}}, rawMessageDelivery: true, "
        "maxRetryCount: 2, subscriptionOverride: {filterPolicyScope: MessageBody}"
    )
    [found] = events(tmp_path, f"snsSqs: {{{settings}}}").deployed()
    assert (found.name, found.topic, found.scope, found.raw_delivery) == (
        "work",
        ARN,
        "MessageBody",
        True,
    )
    assert (found.target.real_name, found.target.max_receive_count) == ("shop-dev-WorkDueQueue", 2)
    assert found.target.dead_letter_queue.real_name == "shop-dev-WorkDueDeadLetterQueue"


def test_a_programs_value_is_another_unknown_once_the_program_changes(tmp_path):
    def spelled(program):
        stack = events(
            write(tmp_path, {"p.js": program}),
            "sns: {topicName: t, filterPolicy: '${file(p.js):k}'}",
        )
        return outline(stack.resource_of(stack.subscriptions[0]).value("FilterPolicy"))

    assert spelled("a") == spelled("a") != spelled("b")
