import pytest

from snsfilter import InputError, lint, load
from snsfilter.sources import read
from tests.projects import policies, rules, template, write

CHILD = template(
    "TopicArn: !Ref Topic\nFilterPolicy: {k: [!Ref Event]}",
    "Parameters: {Event: {Default: placed}, Topic: {Type: String}}\n",
)


def stack(location="child.yaml", **parameters):
    properties = {"TemplateURL": location, "Parameters": parameters}
    return {"Type": "AWS::CloudFormation::Stack", "Properties": properties}


@pytest.mark.parametrize(
    "nested",
    [
        stack("sub/child.yaml", Event="paid"),
        stack({"Fn::Sub": "https://${Bucket}.s3.amazonaws.com/v1/sub/child.yaml"}, Event="paid"),
        stack("https://example.com/0f3a.json", Event="paid")
        | {"Metadata": {"aws:asset:path": "sub/child.yaml"}},
        {
            "Type": "AWS::Serverless::Application",
            "Properties": {"Location": "./sub/child.yaml", "Parameters": {"Event": "paid"}},
        },
    ],
)
def test_parent_gives_the_child_its_parameters(tmp_path, nested):
    write(tmp_path, {"sub/child.yaml": CHILD, "top.json": {"Resources": {"A": nested}}})
    assert (
        policies(load(tmp_path))
        == policies(load(tmp_path / "top.json"))
        == {"Sub": {"k": ["paid"]}}
    )
    assert policies(load(tmp_path / "sub")) == {"Sub": {"k": ["placed"]}}


def test_child_counts_once_for_each_use_and_sees_a_siblings_topic(tmp_path):
    topic = {"Type": "AWS::SNS::Topic", "Properties": {"FifoTopic": True}}
    core = {"Resources": {"Orders": topic}, "Outputs": {"Arn": {"Value": {"Ref": "Orders"}}}}
    arn = {"Fn::GetAtt": ["Core", "Outputs.Arn"]}
    stacks = {
        "Core": stack("core.json"),
        "A": stack(Topic=arn, Event="paid"),
        "B": stack(Topic=arn, Event={"Ref": "AWS::NoValue"}),
    }
    found = load(
        write(tmp_path, {"child.yaml": CHILD, "core.json": core, "top.json": {"Resources": stacks}})
    )
    assert policies(found) == {"A.Sub": {"k": ["paid"]}, "B.Sub": {"k": ["placed"]}}
    assert {(each.topic, each.subscribed_to.fifo) for each in found} == {("Orders", True)}


def test_childs_conditions_vary_the_parameter_that_feeds_them(tmp_path):
    head = "Parameters: {S: {Type: String}}\nConditions: {P: !Equals [!Ref S, prod]}\n"
    top = {"Parameters": {"Env": {"Default": "dev"}}, "Resources": {"A": stack(S={"Ref": "Env"})}}
    write(
        tmp_path,
        {"child.yaml": template("FilterPolicy: {k: !If [P, [p], [d]]}", head), "top.json": top},
    )
    assert read([tmp_path]).environments == ["dev", "prod"]
    assert policies(load(tmp_path, environment="prod")) == {"Sub": {"k": ["p"]}}


def test_child_that_is_elsewhere_is_noted_if_it_is_given_a_policy(tmp_path):
    stacks = {
        "A": stack("https://example.com/a.yaml", FilterPolicy="{}"),
        "B": stack("b.yaml", Size=1),
    }
    assert rules(lint(write(tmp_path, {"top.json": {"Resources": stacks}}))) == ["skipped-file"]


@pytest.mark.parametrize("copies", [1, 30])
def test_stack_that_nests_itself_is_refused(tmp_path, copies):
    stacks = {f"A{i}": stack("top.json", FilterPolicy="{}") for i in range(copies)}
    with pytest.raises(InputError, match="nest in a cycle"):
        load(write(tmp_path, {"top.json": {"Resources": stacks}}))


def test_stacks_that_feed_each_other_are_refused(tmp_path):
    child = CHILD + "Outputs: {Out: {Value: !Ref Event}}\n"
    stacks = {a: stack(Event={"Fn::GetAtt": [b, "Outputs.Out"]}) for a, b in ("AB", "BA")}
    write(tmp_path, {"child.yaml": child, "top.json": {"Resources": stacks}})
    with pytest.raises(InputError, match="cycle"):
        load(tmp_path / "top.json")
    with pytest.raises(InputError, match="cycle"):
        load(tmp_path)
