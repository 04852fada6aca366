import json

import pytest

from snsfilter.cost.prices import PRICE_FILE
from tests.cost.topics import guess, on_attributes, on_body, plain

TRAFFIC = guess("100M", "2KB")
ORDERS, REFUNDS = (f"arn:aws:sns:us-east-1:123456789012:{name}" for name in ("orders", "refunds"))
TEMPLATE = """
Parameters:
  Stage: {Type: String, Default: dev, AllowedValues: [dev, prod]}
  Kind: {Type: String}
Conditions: {IsProd: !Equals [!Ref Stage, prod]}
Resources:
  Ledger: {Type: AWS::SNS::Topic, Properties: {FifoTopic: true, ArchivePolicy: ARCHIVE}}
  Opaque:
    Type: AWS::SNS::Subscription
    Properties: {TopicArn: !Ref Ledger, Protocol: sqs, FilterPolicy: !Ref Kind}
  Gold:
    Type: AWS::SNS::Subscription
    Properties:
      {TopicArn: !Ref Ledger, Protocol: sqs, FilterPolicy: {k: [a]}, FilterPolicyScope: SCOPE}
"""


@pytest.fixture
def priced(run, write):
    def diff(old, new, *options):
        sides = write("old.json", old), write("new.json", new)
        return json.loads(run("diff", *sides, *options, "--format", "json").stdout)

    return diff


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ([on_attributes("s")], [on_body("s")], 18),
        ([on_body("s")], [on_attributes("s")], -18),
        ([on_body("s")], [on_body("s")], 0),
        ([plain()], [plain(), plain("hook", "https")], 59.94),
        ([on_body("s")], [], -18),
        ([], [on_body("s")], 18),
    ],
)
def test_the_change_to_the_bill(priced, old, new, change):
    assert priced(old, new, *TRAFFIC)["monthly_change_usd"] == pytest.approx(change)


def test_without_traffic_nothing_is_priced(priced):
    assert priced([plain()], [on_body("all")])["monthly_change_usd"] is None


def test_each_topic_has_its_own_traffic(priced):
    old, new = (
        [make("a", TopicArn=ORDERS), make("b", TopicArn=REFUNDS)] for make in (plain, on_body)
    )
    both = guess("orders=100M", "2KB", "--monthly-messages", "refunds=10M")
    assert priced(old, new, *both)["monthly_change_usd"] == 19.8
    result = priced(old, new, *guess("orders=100M", "2KB"))
    assert result["monthly_change_usd"] is None
    assert "no traffic was given" in result["monthly_changes"][0]["notes"][0]


def test_samples_give_each_side_its_match_rate(priced, write):
    old, new = [plain("hook", "https")], [on_body("hook", "https")]
    samples = write("m.jsonl", [{"Message": json.dumps({"kind": kind})} for kind in "abbb"])
    result = priced(old, new, "--samples", samples, "--monthly-messages", "100M")
    assert result["monthly_change_usd"] == 9 - 45
    assert "taken to match `hook`" in priced(old, new, *TRAFFIC)["monthly_changes"][0]["notes"][0]


@pytest.fixture
def edited(run, tmp_path):
    def diff(scope, archive, *options):
        for name, given in (("old", ("MessageAttributes", "{}")), ("new", (scope, archive))):
            (tmp_path / name).mkdir(exist_ok=True)
            text = TEMPLATE.replace("SCOPE", given[0]).replace("ARCHIVE", given[1])
            (tmp_path / name / "template.yaml").write_text(text)
        result = run("diff", tmp_path / "old", tmp_path / "new", *TRAFFIC, *options)
        assert result.exit_code < 2, result.stderr
        return result.stdout

    return diff


def test_an_edit_to_production_alone_is_priced_there(edited):
    scope = "!If [IsProd, MessageBody, MessageAttributes]"
    assert json.loads(edited(scope, "{}", "--format", "json"))["monthly_change_usd"] == 18
    assert "the SNS bill rises by $18.00 a month in prod" in edited(scope, "{}")
    assert "**Cost:** the SNS bill rises by $18.00 a month in `prod`" in edited(
        scope, "{}", "--format", "markdown"
    )


def test_an_archive_costs_though_no_subscription_changes(edited):
    assert "rises by $24.60" in edited("MessageAttributes", "{MessageRetentionPeriod: 30}")


def test_traffic_needs_a_size(run, write):
    source = write("s.json", [plain()])
    result = run("diff", source, source, "--monthly-messages", "1M")
    assert (result.exit_code, "--message-bytes" in result.stderr) == (2, True)


def test_an_archive_that_is_not_known_is_never_free(edited):
    result = json.loads(edited("MessageAttributes", "!Ref Kind", "--format", "json"))
    assert result["monthly_change_usd"] is None
    assert "--var Kind=" in result["monthly_changes"][0]["notes"][0]


def test_an_archive_that_the_price_file_lacks_is_never_free(edited, write):
    prices = json.loads(PRICE_FILE.read_text())
    for row in (prices["every_region"], *prices["regions"].values()):
        row.pop("fifo_archive_gb", None)
    options = "--prices", write("prices.json", prices)
    assert "cannot be priced" in edited(
        "MessageAttributes", "{MessageRetentionPeriod: 30}", *options
    )


@pytest.mark.parametrize("option", ["--region", "--prices"])
def test_a_wrong_region_or_price_file_stops_the_run(run, write, option):
    source = write("s.json", [plain()])
    assert run("diff", source, source, *TRAFFIC, option, source).exit_code == 2


@pytest.mark.parametrize(
    ("policy", "change"), [({"kind": [{"Ref": "Kind"}]}, 18), ({"Ref": "Kind"}, None)]
)
def test_one_more_subscription_with_the_same_unknown_policy_is_not_free(priced, policy, change):
    settings = {"TopicArn": ORDERS, "Protocol": "sqs", "FilterPolicyScope": "MessageBody"}
    resource = {"Type": "AWS::SNS::Subscription", "Properties": settings | {"FilterPolicy": policy}}
    old, new = (
        {"Parameters": {"Kind": {"Type": "String"}}, "Resources": dict.fromkeys(names, resource)}
        for names in ("A", "AB")
    )
    assert priced(old, new, *TRAFFIC)["monthly_change_usd"] == change


SUBSCRIBER = """
variable "given" {}
resource "aws_sns_topic_subscription" "s" {
  topic_arn = "arn:aws:sns:us-east-1:123456789012:orders"
  protocol  = "https"
  endpoint  = "https://shop.example"
  # more
}
"""
UNREAD = 'module "q" {\n source = "shop/sns-subscription/aws"\n topic_arn = var.given\n}\n'


@pytest.mark.parametrize(
    ("new", "note"),
    [
        (SUBSCRIBER.replace("# more", "for_each = var.given"), "is counted once"),
        (SUBSCRIBER + UNREAD, "was not read"),
    ],
    ids=["instances", "module"],
)
def test_an_edit_that_is_not_known_is_never_free(run, tmp_path, new, note):
    for name, text in (("old", SUBSCRIBER), ("new", new)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "main.tf").write_text(text)
    result = run("diff", tmp_path / "old", tmp_path / "new", *TRAFFIC, "--format", "json")
    (change,) = json.loads(result.stdout)["monthly_changes"]
    assert (change["usd"], note in change["notes"][0]) == (None, True)
