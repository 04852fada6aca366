import pytest

from snsfilter import Policy
from snsfilter.policy.decode import decode
from snsfilter.policy.parser import parse
from snsfilter.policy.printer import print_conditions, print_syntax
from tests.corpus import cases


def test_every_policy_of_the_corpus_parses_back_to_the_same_syntax():
    for case in cases("match"):
        policy = Policy.parse(case["policy"], case["scope"])
        syntax, _ = parse(decode(policy.text))
        assert parse(print_syntax(syntax)) == (syntax, []), case["id"]


@pytest.mark.parametrize(
    "alternative",
    [
        {"numeric": [">", 0, "<=", 1.5]},
        {"numeric": ["=", 1e300]},
        {"wildcard": "a\\*b*\\\\"},
        {"cidr": "2001:db8::/32"},
        {"prefix": {"equals-ignore-case": "eu"}},
        {"anything-but": {"suffix": ["a", "b"]}},
        {"anything-but": 5},
        "010.0.0.1",
    ],
)
def test_a_plain_spelling_is_kept(alternative):
    (clause,) = Policy.parse({"a": {"b": [alternative]}}, "MessageBody").clauses
    assert repr(print_conditions(clause)) == repr({"a.b": [alternative]})
