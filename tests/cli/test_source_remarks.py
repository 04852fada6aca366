"""What a command did not use or could not read is said, never passed over."""

import shutil

import pytest

from tests.corpus import CORPUS, SHOP

TERRAFORM = """
variable "Aisle" { default = "1" }
resource "aws_sns_topic_subscription" "s" {
  topic_arn     = "arn:aws:sns:us-east-1:111122223333:orders"
  filter_policy = jsonencode({ aisle = [var.Aisle] })
}
"""


@pytest.mark.parametrize("command", ["lint", "shrink"])
@pytest.mark.parametrize("is_terraform", [False, True])
def test_a_misspelt_variable(run, tmp_path, command, is_terraform):
    (tmp_path / "main.tf").write_text(TERRAFORM)
    source = tmp_path if is_terraform else CORPUS / "templates" / "cfn-sub"
    result = run(command, source, "--var", "Aisle=12", "--var", "Asile=13")
    assert "no subscription depends on `Asile`;" in result.stderr


def test_a_file_that_is_passed_over(run, tmp_path):
    shutil.copy(SHOP / "template.yaml", tmp_path)
    (tmp_path / "serverless.ts").write_text("export default { filterPolicy: { a: ['b'] } }")
    result = run("tree", tmp_path)
    assert result.exit_code == 0
    assert "left out, though it may hold subscriptions" in result.stderr
    assert "serverless.ts" in result.stderr


def test_routing_tests_say_what_their_source_leaves_in_doubt(run, tmp_path):
    (tmp_path / "main.tf").write_text(TERRAFORM)
    (tmp_path / "serverless.ts").write_text("export default { filterPolicy: { a: ['b'] } }")
    (tmp_path / "tests.yaml").write_text("{source: ., variables: {Asile: 2}, tests: [only_to: []]}")
    result = run("test", tmp_path / "tests.yaml")
    assert result.exit_code == 0
    assert "serverless.ts" in result.stderr
    assert "no subscription depends on `Asile`;" in result.stderr
