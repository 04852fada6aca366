"""A null or empty value keeps its type, and Terraform converts what stands beside it to that.

The expressions are model-written. Their results were recorded from Terraform 1.15.5.
"""

import pytest

from tests.sources.terraform.project import load, matching, values

VARIABLES = {
    "text": ("string", "null"),
    "lists": ("map(list(string))", "null"),
    "no_lists": ("map(list(string))", "{}"),
    "strings": ("list(string)", "[]"),
    "numbers": ("set(number)", "[]"),
    "names": ("map(string)", "{}"),
    "record": ("object({ a = string, b = optional(list(string)) })", "null"),
    "filled": ("object({ a = optional(string), b = optional(list(string), []) })", "{}"),
    "anything": ("any", "null"),
    "mixed": ("list(any)", "[]"),
    "pair": ("tuple([string, number])", "null"),
}
RECORDED = {
    "var.lists != null ? var.lists : { code = [404] }": {"code": ["404"]},
    "length(var.no_lists) > 0 ? var.no_lists : { code = [404], b = [true] }": {
        "b": ["true"],
        "code": ["404"],
    },
    "false ? var.text : 5": "5",
    "coalesce(var.text, 5)": "5",
    "coalesce(var.lists, { code = [404] })": {"code": ["404"]},
    'lookup(var.names, "a", 5)': "5",
    'lookup(var.no_lists, "a", [5])': ["5"],
    "concat(var.strings, [5])": [5],
    "concat(var.strings, tolist([5]))": ["5"],
    "false ? var.strings : [5, 6]": ["5", "6"],
    "false ? var.numbers : [2, 1, 1]": [1, 2],
    "false ? var.record : { a = 1, b = [2] }": {"a": "1", "b": ["2"]},
    "false ? var.filled.a : 1": "1",
    "false ? var.filled.b : [1]": ["1"],
    "false ? var.filled : { a = 1, b = [2] }": {"a": "1", "b": ["2"]},
    "false ? var.anything : [1]": [1],
    "false ? var.mixed : [1]": [1],
    "false ? var.pair : [1, 2]": ["1", 2],
    "false ? tostring(null) : 1": "1",
    'false ? (true ? null : "a") : 1': "1",
    "false ? compact([]) : [1]": ["1"],
    "false ? keys(var.names) : [1]": ["1"],
    "false ? values(var.no_lists) : [[1]]": [["1"]],
    "false ? toset(var.strings) : [2, 1]": ["1", "2"],
    "false ? distinct(var.strings) : [1]": ["1"],
    "false ? merge(var.names, var.names) : { a = 1 }": {"a": "1"},
    "setunion(var.strings, [1])": ["1"],
    "tolist([var.text, 1])": [None, "1"],
    "tomap({ a = var.strings, b = [1] })": {"a": [], "b": ["1"]},
    "merge(var.no_lists, { a = [1] })": {"a": [1]},
    "coalescelist(var.strings, [1])": [1],
    "false ? { a = var.text } : { a = 1 }": {"a": "1"},
    "false ? [for s in var.strings : s] : [1]": [1],
    "try(var.record.a, 1)": 1,
    'false ? slice(tolist(["a"]), 0, 0) : [1]': ["1"],
    'false ? (true ? [] : ["a"]) : [1]': ["1"],
    '[index(["a", "b", "a"], "a"), contains(var.strings, 1)]': [0, False],
}
DECLARED = "".join(
    f'variable "{name}" {{\n  type = {kind}\n  default = {default}\n}}\n'
    for name, (kind, default) in VARIABLES.items()
)


@pytest.mark.parametrize("expression", RECORDED)
def test_agrees_with_recording(tmp_path, expression):
    assert values(load(tmp_path, {"main.tf": DECLARED + matching(expression)})) == [
        RECORDED[expression]
    ]


def test_variable_with_no_value_still_has_its_type(tmp_path):
    text = 'variable "v" { type = string }\n' + matching("[false ? var.v : 1]")
    assert values(load(tmp_path, {"main.tf": text})) == [["1"]]
