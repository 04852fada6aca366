import pytest

from snsfilter import Subscription, load
from snsfilter.analysis import diff_subscriptions
from snsfilter.sns import Topic

SQS = "arn:aws:sqs:eu-west-1:111122223333:"
FUNCTION = "arn:aws:lambda:eu-west-1:111122223333:function:"
SNS = "arn:aws:sns:eu-west-1:111122223333:"


def relations(old, new, **options):
    return [change.relation for change in diff_subscriptions(old, new, **options)]


def at(name, endpoint, topic=None):
    return Subscription(name, endpoint=endpoint, subscribed_to=Topic.called(topic))


@pytest.mark.parametrize(
    ("deployed", "written", "is_paired"),
    [
        ("https://a.example/x", "https://a.example/x", True),
        (f"{SQS}orders", "orders", True),
        (f"{SQS}orders", "arn:aws:sqs:${var.region}:${var.account}:orders", True),
        (f"{SQS}new-orders", "module.shop.aws_sqs_queue.new_orders.arn", True),
        (f"{SQS}shop-OrdersQueue-A1B2C3D4E5F6", "OrdersQueue", True),
        (f"{FUNCTION}shop-prod-notify", "notify", True),
        (f"{SQS}orders", "arn:aws:sqs:eu-west-1:444455556666:orders", False),
        (f"{SQS}orders-dlq", "orders", False),
        ("https://a.example/orders", "https://b.example/orders", False),
        ("https://${?}/x", "https://${?}/x", False),
        (None, None, False),
    ],
)
def test_other_names_pair_by_endpoint(deployed, written, is_paired):
    expected = ["same"] if is_paired else ["added", "removed"]
    assert relations([at("a", deployed)], [at("b", written)]) == expected


@pytest.mark.parametrize(("endpoint", "is_noted"), [("r", True), ("q", False), (f"{SQS}x", True)])
def test_a_new_endpoint_under_one_name_is_noted(endpoint, is_noted):
    (change,) = diff_subscriptions([at("a", "q")], [at("a", endpoint)])
    assert any("endpoint changes" in note for note in change.notes) == is_noted


def test_an_ambiguous_endpoint_pairs_nothing_and_says_so():
    changes = diff_subscriptions([at("a", "q")], [at("b", "q"), at("c", "q")])
    assert [change.relation for change in changes] == ["added", "added", "removed"]
    assert "may be one of the added" in changes[-1].notes[0]


def test_the_topic_tells_apart_two_subscriptions_of_one_queue():
    new = [at("b", "q", "stock"), at("c", "q", "orders")]
    assert relations([at("a", f"{SQS}q", f"{SNS}orders")], new) == ["added", "same"]


def test_a_move_to_another_topic_is_no_same():
    old, new = [at("a", "q", "orders")], [at("a", "q", "stock")]
    assert relations(old, new) == ["added", "removed"]
    assert relations(old, new, one_topic=True) == ["same"]


def test_a_new_stack_with_the_same_names_is_only_added(tmp_path):
    for stack in ("old/prod", "new/prod", "new/test"):
        (tmp_path / stack / "sns").mkdir(parents=True)
        (tmp_path / stack / "sns" / "main.tf").write_text(TEMPLATES["main.tf"])
    assert relations(load(tmp_path / "old"), load(tmp_path / "new")) == ["same", "added"]


TEMPLATES = {
    "main.tf": """
resource "aws_sqs_queue" "this" { name = "packing" }
resource "aws_sns_topic_subscription" "s" {
  topic_arn = var.topic
  protocol  = "sqs"
  endpoint  = aws_sqs_queue.this.arn
}""",
    "template.yaml": """
Resources:
  Queue: {Type: "AWS::SQS::Queue", Properties: {QueueName: packing}}
  S:
    Type: AWS::SNS::Subscription
    Properties: {TopicArn: !Ref Topic, Protocol: sqs, Endpoint: !GetAtt Queue.Arn}""",
    "sam.yaml": """
Resources:
  Packer:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: packing
      Events: {E: {Type: SNS, Properties: {Topic: !Ref Topic}}}""",
    "serverless.yml": """
service: shop
provider: {name: aws}
functions: {packing: {events: [{sns: orders}]}}""",
}


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_template_names_the_endpoint_as_it_is_deployed(tmp_path, name):
    (tmp_path / name).write_text(TEMPLATES[name])
    assert [each.endpoint for each in load(tmp_path / name)] == ["packing"]


def test_one_address_under_another_protocol_is_another_subscription():
    old, same, other = (
        Subscription(name, protocol=protocol, endpoint="ops@example.com")
        for name, protocol in (("a", "email"), ("b", "email"), ("b", "email-json"))
    )
    assert relations([old], [same]) == ["same"]
    assert relations([old], [other]) == ["added", "removed"]


def test_an_endpoint_that_sns_has_masked_still_pairs():
    written = [at("b", "https://shop:secret@example.com/in?key=1")]
    deployed = [at(f"{SNS}orders:1", "https://shop:****@example.com/in?key=1")]
    assert relations(deployed, written) == ["same"]
    assert relations([at("a", "https://shop:other@example.com/in?key=1")], written)[0] == "added"


def test_a_subscription_that_becomes_unreachable_loses_everything():
    working, cut_off = Subscription("a"), Subscription("a", unreachable="its queue denies SNS")
    (change,) = diff_subscriptions([working], [cut_off])
    assert (change.relation, change.may_lose) == ("narrower", True)
    assert change.notes == ("new: its queue denies SNS",)
    assert relations([cut_off], [working]) == ["wider"]
    assert relations([cut_off], [cut_off]) == ["same"]
