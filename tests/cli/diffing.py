"""What the tests of `diff` share."""

TERRAFORM = """
variable "kind" {}
resource "aws_sns_topic_subscription" "s" {
  topic_arn     = "arn:aws:sns:eu-west-1:111122223333:orders"
  filter_policy = %s
}"""


def subscription(events='["paid"]', more="", name="s", **given):
    """Terraform, with each argument as it is written."""
    arguments = {
        "topic_arn": '"arn:aws:sns:eu-west-1:111122223333:orders"',
        "protocol": '"sqs"',
        "endpoint": '"arn:aws:sqs:eu-west-1:111122223333:billing"',
        "filter_policy": f"jsonencode({{ event = {events} }})",
    }
    lines = "".join(f"  {key} = {value}\n" for key, value in (arguments | given).items())
    return f'resource "aws_sns_topic_subscription" "{name}" {{\n{lines}}}\n{more}\n'
