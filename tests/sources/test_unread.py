import builtins
import os
import warnings

import pytest

from snsfilter import lint, load
from snsfilter.sources import Options, SourceWarning, read
from tests.projects import rules, service, template, write

GOOD = template("FilterPolicy: {k: [a]}")
CDK = "import * as sns from 'aws-cdk-lib/aws-sns';\nnew Sub(q, {\n  filterPolicy: {k: f},\n});"


def unread(folder, files):
    return read([write(folder, files)]).default.problems.unread


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("lib/stack.ts", CDK, "stack.ts:3: CDK source is not read; run `cdk synth`"),
        ("S.java", "import software.amazon.awscdk.sns;\nb.filterPolicyWithMessageBody(m)", "CDK"),
        ("main.py", "import pulumi_aws\nsns.TopicSubscription(filter_policy=p)", "Pulumi"),
        ("app.ts", "import {Topic} from 'sst/constructs'\nt.add({filterPolicy})", "SST"),
        ("s.py", 'sns.subscribe(Attributes={"FilterPolicy": p})', "sets a filter policy"),
        ("s.py", 'sns.set(AttributeName="FilterPolicy")', "sets a filter policy"),
        ("setup", "aws sns set-subscription-attributes --attribute-name FilterPolicy", "sets"),
        ("s.sh", r'aws sns subscribe --attributes "{\"FilterPolicy\": 1}"', "sets"),
        ("s.go", 'attributes["FilterPolicy"] = policy // for the topic', "sets"),
        ("s.java", 'attributes.put("FilterPolicy", policy); sns.subscribe()', "sets"),
        ("manifest.yml", "subscribe:\n  topics: [{filter_policy: {k: [a]}}]", "sets"),
        (
            "c.yaml",
            "apiVersion: x/v1\nbase: {apiVersion: sns.aws/v1, filterPolicy: x}",
            "Kubernetes",
        ),
        ("s.ps1", "Connect-SNSNotification @{FilterPolicy = $p}".encode("utf-16"), "sets"),
    ],
)
def test_file_of_any_type_that_sets_a_policy_is_noted(tmp_path, name, text, said):
    [found] = unread(tmp_path, {name: text})
    assert said in str(found)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("README.md", CDK),
        ("vendor/x/stack.ts", CDK),
        ("node_modules/x/stack.ts", CDK),
        ("lib/stack.d.ts", CDK),
        ("tree.json", '{"version": "tree-0.1", "topic": {"filterPolicy": {}}}'),
        ("s.py", "# sns: FilterPolicy: see the template"),
        ("s.ts", "interface Subscription { filterPolicy: string }"),
        ("s.py", "print(subscription['FilterPolicy'] == wanted)"),
        ("topic.cpp", "// One store for each topic.\ntable.filter_policy = shared;"),
        ("store.py", "import rocksdb\ntopics = Table(filter_policy=bloom)"),
        ("db.cc", "options.filter_policy = NewBloomFilterPolicy(10);"),
        ("s.sh", "aws sns set-subscription-attributes --attribute-name FilterPolicyScope"),
    ],
)
def test_prose_and_other_code_are_not_noted(tmp_path, name, text):
    assert unread(tmp_path, {name: text}) == []


def test_file_that_a_reader_consumed_is_not_noted(tmp_path):
    files = {"serverless.yml": service("filterPolicy: ${file(c.yml):topic.filterPolicy}")}
    assert unread(tmp_path, {**files, "c.yml": "topic:\n  filterPolicy: {k: [a]}"}) == []


@pytest.mark.parametrize(
    "text",
    [
        "functions: {f: {events: [{snsQueue: {filterPolicy: {k: [a]}}}]}}",
        "functions: {}\nconstructs: {c: {filterPolicy: {k: [a]}}}",
        "functions: {}\nplugins: [p]\ncustom: {fanout: {topic: t, filterPolicy: {k: [a]}}}",
    ],
)
def test_policy_for_an_unknown_plugin_is_noted_with_what_it_says(tmp_path, text):
    [old], [new] = (
        unread(tmp_path, {"serverless.yml": f"service: s\nprovider: {{}}\n{each}"})
        for each in (text, text.replace("[a]", "[b]"))
    )
    assert "plugin" in old.cause
    assert old.content != new.content


def test_load_reports_what_it_left_out_and_assumed(tmp_path):
    listing = [{"Name": "raw", "RawMessageDelivery": True}]
    write(tmp_path, {"s.json": listing, "a.ts": CDK, "b.ts": CDK})
    with pytest.warns(SourceWarning) as warned:
        found = load(tmp_path, variables={"Stgae": "prod"})
    assert [each.span.file for each in found.skipped] == [
        str(tmp_path / "a.ts"),
        str(tmp_path / "b.ts"),
    ]
    assert [str(each.message) for each in warned] == list(found.caveats)
    assert {each.filename for each in warned} == {__file__}
    files, variable, protocol = found.caveats
    assert ("b.ts" in files, "`Stgae`" in variable, "protocol" in protocol) == (True, True, True)


def test_load_of_a_clean_source_is_silent(tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert load(write(tmp_path, {"t.yaml": GOOD})).skipped == ()


@pytest.fixture
def deny(monkeypatch):
    """The tests may run as root, whom no mode keeps out."""

    def refusing(real, path):
        def call(given=".", *arguments, **options):
            if str(given) == str(path):
                raise PermissionError(13, "Permission denied", str(path))
            return real(given, *arguments, **options)

        return call

    def deny(path):
        for module, name in ((builtins, "open"), (os, "scandir"), (os, "listdir")):
            monkeypatch.setattr(module, name, refusing(getattr(module, name), path))

    return deny


@pytest.mark.parametrize("command", ["lint", "tree"])
@pytest.mark.parametrize("name", ["", "team", "team/t.yaml", "team/main.tf"])
def test_source_that_may_not_be_read_is_exit_2(tmp_path, run, deny, command, name):
    write(tmp_path, {"t.yaml": GOOD, "team/t.yaml": GOOD, "team/main.tf": ""})
    deny(tmp_path / name)
    result = run(command, tmp_path)
    assert (result.exit_code, f"{tmp_path / name}: Permission denied" in result.stderr) == (2, True)


@pytest.mark.parametrize("name", ["terraform.tfvars", "prod.tfvars"])
def test_variable_file_that_may_not_be_read_is_exit_2(tmp_path, run, deny, name):
    write(tmp_path, {"main.tf": 'resource "aws_sns_topic_subscription" "s" {}', name: "a = 1"})
    deny(tmp_path / name)
    result = run("lint", tmp_path)
    assert (result.exit_code, f"{name}: Permission denied" in result.stderr) == (2, True)


def test_folder_that_the_config_excludes_need_not_be_readable(tmp_path, run, deny):
    write(tmp_path, {"t.yaml": GOOD, "data/x": "", ".snsfilter.toml": "exclude = ['data']"})
    deny(tmp_path / "data")
    assert (run("tree", tmp_path).exit_code, rules(lint(tmp_path))) == (0, [])


def test_only_what_changed_files_can_affect_is_read(tmp_path):
    write(tmp_path, {"t.yaml": GOOD})

    def count(*changed):
        return len(
            read(
                [tmp_path], Options(changed=[tmp_path / each for each in changed])
            ).default.subscriptions
        )

    assert (count(), count("main.tf"), count("t.yaml"), count("samconfig.toml")) == (0, 0, 1, 1)
