"""`snsfilter test`."""

import json
import shutil
from xml.etree import ElementTree

import pytest

from snsfilter.routing_tests import run_file
from tests.corpus import CORPUS, SHOP
from tests.projects import template

HEAD = "source: subscriptions.json\ntests:\n"


@pytest.fixture
def write(tmp_path):
    shutil.copy(SHOP / "subscriptions.json", tmp_path)

    def write_file(text, name="tests.yaml", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write_file


def test_shop_example_passes(run):
    result = run("test", SHOP / "routing-tests.yaml")
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "4 passed, 0 failed")


def test_failure_prints_the_explanation(run):
    result = run("test", CORPUS / "parcels" / "routing-tests.yaml")
    assert result.exit_code == 1
    assert "`refunds` must receive the message" in result.stdout
    assert "spelt nearly alike" in result.stdout


def test_only_to_forbids_everyone_else(run, write):
    file = write(HEAD + "- {message: hi, attributes: {amount: 640}, only_to: [email, analytics]}")
    report = json.loads(run("test", file, "--format", "json").stdout)
    assert (report["passed"], report["failed"]) == (0, 1)
    assert [each["name"] for each in report["tests"][0]["failures"]] == ["fraud-check"]


def test_junit_report_is_xml_whatever_the_names(run, write, tmp_path):
    file = write(HEAD + '- {name: "<a> & \\x01 ]]>", not_to: email}\n- {to: email}')
    assert (
        run("test", file, SHOP / "routing-tests.yaml", "--junit", tmp_path / "r.xml").exit_code == 1
    )
    root = ElementTree.parse(tmp_path / "r.xml").getroot()
    assert [(s.get("tests"), s.get("failures")) for s in (root, *root)] == [
        ("6", "1"),
        ("2", "1"),
        ("4", "0"),
    ]
    failed, passed = root[0]
    assert (failed.get("name"), failed.get("line")) == ("<a> & \\x01 ]]>", "3")
    assert failed.find("failure").text == "email: delivered (no filter policy)"
    assert (passed.get("name"), len(passed)) == ("test 2", 0)


def test_message_that_raw_delivery_drops_is_not_received(run, write):
    attributes = json.dumps(dict.fromkeys("abcdefghijk", "x"))
    result = run("test", write(HEAD + f"- {{attributes: {attributes}, to: [email, analytics]}}"))
    assert result.exit_code == 1
    assert "`email` must receive the message\n  email: dropped" in result.stdout


def test_folder_of_the_junit_report_is_made(run, tmp_path):
    report = tmp_path / "build" / "reports" / "routing.xml"
    assert run("test", SHOP / "routing-tests.yaml", "--junit", report).exit_code == 0
    assert ElementTree.parse(report).getroot().get("tests") == "4"


def test_junit_report_never_replaces_a_test_file(run, write):
    first, second = write(HEAD + "- to: email", "a.yaml"), write(HEAD + "- to: email", "b.yaml")
    assert run("test", "--junit", first, second).exit_code == 2
    assert first.read_text().startswith("source")


@pytest.mark.parametrize(
    ("written", "data_type", "text"),
    [
        ("DE", "String", "DE"),
        ("NO", "String", "NO"),
        ("true", "String", "true"),
        ("2025-03-01", "String", "2025-03-01"),
        ('"640"', "String", "640"),
        ("640", "Number", "640"),
        ("9.90", "Number", "9.9"),
        ("[gift, 2, true]", "String.Array", '["gift",2,true]'),
        ("{DataType: Number, StringValue: .5}", "Number", ".5"),
        ("{Type: String, Value: 010}", "String", "010"),
    ],
)
def test_attribute_takes_its_type_from_how_it_is_written(write, written, data_type, text):
    (outcome,) = run_file(
        write(HEAD + f"- {{to: email, attributes: {{a: {written}}}}}"), pytest.fail
    )
    assert outcome.test.message.attributes == {"a": {"DataType": data_type, "StringValue": text}}


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "has no test"),
        (HEAD, 2, "has no test"),
        ("source: subscriptions.json\ntests: []", 2, "has no test"),
        ("tests: [{to: email}]", 1, "`source` is missing"),
        ("source: gone.json\ntests: [{to: email}]", 1, "does not exist"),
        (HEAD + "- to: email\ntests: [{to: email}]", 4, "`tests` is given twice"),
        (HEAD + "- name: a\n  to: [email,\n    fraudcheck]", 5, "did you mean `fraud-check`?"),
        (HEAD + "- to: email\n  not-to: email", 4, "did you mean `not_to`?"),
        (HEAD + "- to: email\n  not_to: email", 4, "both must and must not"),
        (HEAD + "- message: hi\n  to: []", 3, "checks nothing"),
        (HEAD + "- not_to: gold-customers", 3, "give a `message`"),
        (HEAD + "- to: email\n  message: {country: NO}", 4, "YAML reads `NO` as false"),
        (HEAD + "- to: email\n  attributes: {zip: 01234}", 4, "YAML reads `01234` as 668"),
        (HEAD + "- to: email\n  attributes: {a: {Type: String}}", 4, "needs `DataType`"),
        (HEAD + "- not_to: on-call\n  attributes: {a b: x}", 3, "Publish would refuse"),
        (HEAD + "- to: [email", 4, "not valid YAML"),
    ],
)
def test_bad_file_is_an_error_at_its_line(run, write, tmp_path, text, line, words):
    result = run("test", write(text), "--junit", tmp_path / "r.xml")
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"tests.yaml:{line}:" in result.stderr
    assert words in result.stderr
    assert not (tmp_path / "r.xml").exists()


def test_source_with_several_topics_needs_one_chosen(run, write):
    write("[{Name: a, TopicArn: orders}, {Name: b, TopicArn: parcels}]", "two.yaml")
    result = run("test", write("source: two.yaml\ntests: [{to: a}]"))
    assert result.exit_code == 2
    assert "`topic:`" in result.stderr
    tests = "source: two.yaml\ntopic: orders\ntests: [{only_to: a}, {topic: parcels, only_to: b}]"
    assert run("test", write(tests)).exit_code == 0


def test_variables_and_scope_reach_the_source(run, write):
    write('{"tier": ["gold"]}', "gold.json")
    bare = "source: gold.json\nscope: MessageBody\ntests: [{message: {tier: gold}, to: gold}]"
    write(
        "Parameters: {Env: {Type: String}}\n"
        "Resources:\n  Queue:\n    Type: AWS::SNS::Subscription\n"
        "    Properties: {TopicArn: t, Protocol: sqs, FilterPolicy: {env: [!Ref Env]}}",
        "stack.yaml",
    )
    stack = (
        "source: stack.yaml\nvariables: {Env: prod}\ntests: [{attributes: {env: prod}, to: Queue}]"
    )
    result = run("test", write(bare, "a.yaml"), write(stack, "b.yaml"))
    assert result.stdout.endswith("2 passed, 0 failed\n"), result.stderr


def test_file_saved_on_windows_reads_the_same(run, write):
    text = (SHOP / "routing-tests.yaml").read_text().replace("\n", "\r\n")
    result = run("test", write(text, "TESTS.YML", "utf-16"))
    assert result.stdout == run("test", SHOP / "routing-tests.yaml").stdout


@pytest.mark.parametrize(("limit", "status"), [("", 2), ("max_message_size: 1MiB\n", 0)])
def test_message_meets_the_size_limit(run, write, limit, status):
    result = run("test", write(f"{limit}{HEAD}- {{message: {'x' * 300_000}, to: analytics}}"))
    assert (result.exit_code, "`max_message_size`" in result.stderr) == (status, bool(status))


def test_size_limit_that_sns_refuses_is_an_error(run, write):
    result = run("test", write(f"max_message_size: 2MiB\n{HEAD}- {{to: analytics}}"))
    assert (result.exit_code, "tests.yaml:1" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("field", "option", "status"),
    [
        ("", [], 1),
        ("prod", [], 0),
        ("", ["--env", "prod"], 0),
        ("prod", ["--env", "dev"], 1),
        ("x", [], 2),
    ],
)
def test_environment(run, write, field, option, status):
    head = "Parameters: {Env: {Type: String, Default: dev, AllowedValues: [dev, prod]}}\n"
    head += "Conditions: {IsProd: !Equals [!Ref Env, prod]}\n"
    write(template("FilterPolicy: {stage: [!If [IsProd, prod, dev]]}", head), "t.yaml")
    tests = "source: t.yaml\ntests: [{attributes: {stage: prod}, to: Sub}]"
    result = run("test", write(f"environment: {field}\n" * bool(field) + tests), *option)
    assert result.exit_code == status
    assert ("`--env` chooses" in result.stderr) == (not field and not option)


def test_name_works_while_it_is_unique_on_its_topic(run, write, tmp_path):
    for stage in ("dev", "prod"):
        (tmp_path / "infra" / stage).mkdir(parents=True)
        topic = f"TopicArn: arn:aws:sns:us-east-1:111122223333:orders-{stage}"
        write(template(topic), f"infra/{stage}/t.yaml")
    assert (
        run("test", write("source: infra\ntopic: orders-prod\ntests: [{to: Sub}]")).exit_code == 0
    )
