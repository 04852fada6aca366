import json

import pytest

from tests.corpus import SHOP
from tests.orders import FORMATS, LOSSLESS, delivered, lines, request, write


@pytest.fixture
def policy(tmp_path):
    return write(tmp_path / "policy.json", {"amount": [{"numeric": [">=", 500]}]})


def test_prints_matching_lines_as_they_are(run, policy):
    large, small, refused = request(amount=640), request(amount=5), request("", amount=640)
    messages = lines(large, small, refused, large)
    result = run("match", policy, "-", stdin=messages)
    assert (result.exit_code, result.stdout) == (0, lines(large, large))
    assert "<stdin>:3: Publish would refuse" in result.stderr
    assert run("match", policy, "-", "-v", stdin=messages).stdout == lines(small)
    assert run("match", policy, "-", "-c", stdin=messages).stdout == "2\n"


def test_no_match_is_status_1_and_an_error_is_2(run, policy):
    assert run("match", policy, "-", stdin=lines(request())).exit_code == 1
    assert run("match", policy, "-", stdin=lines(request(amount=640)) + "oops").exit_code == 2


def test_prints_the_matches_before_an_unreadable_line(run, policy, tmp_path):
    result = run("match", policy, write(tmp_path / "messages", request(amount=640), 42))
    assert (result.exit_code, result.stdout) == (2, lines(request(amount=640)))


@pytest.mark.parametrize("name", LOSSLESS)
def test_prints_a_line_for_each_message_that_route_can_read(run, policy, name):
    printed = run("match", policy, FORMATS / name).stdout
    assert len([json.loads(line) for line in printed.splitlines()]) == 2
    again = run("route", policy, "-", "--format", "json", stdin=printed)
    assert list(delivered(again).values()) == [2]


def test_one_subscription_can_be_chosen(run):
    arguments = ("match", SHOP / "subscriptions.json", FORMATS / "publish-batch.json", "-c")
    assert run(*arguments).stdout == "3\n"
    assert run(*arguments, "-s", "on-call").stdout == "1\n"
    assert "did you mean `on-call`?" in run(*arguments, "-s", "oncall").stderr
