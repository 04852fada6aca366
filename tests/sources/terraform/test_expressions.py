"""The value of an expression.

The expressions in `expressions.jsonl` are model-written. Their results were recorded from the
libraries that Terraform evaluates with, hcl 2.14.1 and go-cty 1.12.1; null is an error.
"""

import json
from pathlib import Path

import pytest

from snsfilter.base.errors import Span
from snsfilter.sources.terraform import budget, functions
from snsfilter.sources.terraform.evaluator import Evaluator
from snsfilter.sources.terraform.native_syntax import read_expression
from snsfilter.sources.terraform.parsing import placed_at, whole_file
from snsfilter.sources.terraform.type_constraints import converted
from snsfilter.sources.terraform.values import InvalidError, UnknownValue

RECORDED = Path(__file__).with_name("expressions.jsonl").read_text(encoding="utf-8")
SPAN = Span("main.tf")
UNKNOWN = "unknown"


def encoded(expression, kind="any"):
    names = {"u": UnknownValue("u", SPAN), "arn": UnknownValue("arn", SPAN, is_filled=True)}
    with budget.Work().resumed():
        try:
            value = Evaluator(names=names).evaluate(read_expression(placed_at(expression, SPAN)))
            value = converted(value, read_expression(placed_at(kind, SPAN)))
        except InvalidError:
            return None
        text = functions.call("jsonencode", [value], SPAN)
    return UNKNOWN if isinstance(text, UnknownValue) else text.value


@pytest.mark.parametrize("text", ["aws_sqs_queue.dead-letters.arn", "var._x", "nullable.C9"])
def test_a_plain_reference_is_read_as_the_parser_reads_it(text):
    with budget.Work().resumed():
        plain, parsed = (read_expression(whole_file(each, "f")) for each in (text, f"{text} "))
    assert repr(plain) == repr(parsed)


@pytest.mark.parametrize("line", RECORDED.strip().split("\n"), ids=lambda line: line[16:70])
def test_agrees_with_recording(line):
    case = json.loads(line)
    assert encoded(case["expression"], case.get("type", "any")) == case["json"]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('[length("é"), length({ a = 1 }), length([u, u])]', [1, 1, 2]),
        ('[lookup({ a = 1 }, "a", 2), lookup({}, "a", null)]', [1, None]),
        ('lookup(tomap({ a = "x" }), "b", 5)', "5"),
        ('[coalesce(null, "", "a"), coalesce(1, "a"), one([]), one([1])]', ["a", "1", None, 1]),
        ('[index(["a", "b"], "b"), sum([1, "2.5"])]', [1, 3.5]),
        ("[alltrue([]), alltrue([true, false]), anytrue([false, true])]", [True, False, True]),
        ('transpose({ a = ["x"], b = ["x", "y"] })', {"x": ["a", "b"], "y": ["b"]}),
        ('[replace("a.b", ".", "_"), replace("a1", "/([a-z])(\\\\d)/", "$2$1")]', ["a_b", "1a"]),
        (
            '[startswith("ab", "a"), endswith("ab", "a"), strcontains("a", "a")]',
            [True, False, True],
        ),
        ('[basename("a/b/"), dirname("a/b"), dirname("a")]', ["b", "a", "."]),
        ('[sensitive(1), format("%v %v %v", "a", 0, null)]', [1, "a 0 null"]),
        ("yamldecode(\"a: [b, 1.50, NO, '010', ~]\")", {"a": ["b", 1.5, False, "010", None]}),
        ("[false && u, u || true, true ? 1 : u, { a = 1, b = u }.a]", [False, True, 1, 1]),
        ('[arn != null, "a${u}" == "", jsonencode([u]) == null]', [True, False, False]),
        ("contains([u, 1], 1)", True),
        ('map("k", list("a", 1))', {"k": ["a", "1"]}),
    ],
)
def test_value(expression, expected):
    assert json.loads(encoded(expression)) == expected


@pytest.mark.parametrize(
    "expression",
    [
        "u ? 1 : 2",
        "u == null",
        "true && u",
        "try(u.a, 1)",
        "can(u.a)",
        "try(timestamp(), 1)",
        "coalesce(u, 1)",
        "contains([u, 1], 2)",
        "length(toset([u, 1]))",
        "length(flatten([u]))",
        "length(compact([u]))",
        "length([for v in [1] : v if u])",
        "length({ (u) = 1 })",
        "length(merge({ a = 1 }, u))",
        'length("a\\u200db")',
        'format("%e", 1)',
        'format("%v", 1e9)',
        'format("%999999999s", "a")',
        'format("%999999999d", 1)',
        'regex("[[:alpha:]]", "a")',
        'can(regex("(a+)+$", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!"))',
        'yamldecode("010")',
        'yamldecode("y")',
        'jsondecode("1e999")',
        "1e99999",
        "1 / 0",
    ],
)
def test_is_never_guessed(expression):
    assert encoded(expression) == UNKNOWN
