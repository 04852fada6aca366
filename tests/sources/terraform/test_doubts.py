"""Subscriptions whose existence or raw delivery is not known."""

import pytest

from tests.sources.terraform.project import call, load, matching

VARIABLE = 'variable "on" {}\n'
SNS_MODULE = "terraform-aws-modules/sns/aws"


@pytest.mark.parametrize(
    "text",
    [
        matching("[1]", "count = var.on ? 1 : 0"),
        call("./child", "count = var.on ? 1 : 0"),
        call(SNS_MODULE, "create = var.on", "subscriptions = { a = {} }"),
        call(SNS_MODULE, "subscriptions = var.on ? { a = {} } : {}"),
    ],
)
def test_existence(tmp_path, text):
    child = {"child/main.tf": matching("[1]")} if "child" in text else {}
    files = {"main.tf": VARIABLE + text, **child}
    [doubted] = load(tmp_path, files)
    [certain] = load(tmp_path, files, variables={"on": "true"})
    assert (doubted.unknown_existence.variables, certain.unknown_existence) == (("on",), None)


def test_raw_delivery(tmp_path):
    files = {"main.tf": VARIABLE + matching("[1]", "raw_message_delivery = var.on")}
    [doubted] = load(tmp_path, files)
    [certain] = load(tmp_path, files, variables={"on": "true"})
    assert doubted.unknown_raw_delivery.variables == ("on",)
    assert (certain.raw_delivery, certain.unknown_raw_delivery) == (True, None)
