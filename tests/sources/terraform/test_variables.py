"""Where a variable's value comes from."""

import pytest

from snsfilter.base.errors import InputError
from tests.projects import write
from tests.sources.terraform.project import lint, load, matching, places, subscription, values

LOWEST_FIRST = {
    "terraform.tfvars": 'v = "terraform.tfvars"',
    "terraform.tfvars.json": {"v": "terraform.tfvars.json"},
    "a.auto.tfvars.json": {"v": "a.auto.tfvars.json"},
    "b.auto.tfvars": 'v = "b.auto.tfvars"',
}
MAIN = {"main.tf": 'variable "v" { default = "default" }\n' + matching("[var.v]")}


@pytest.mark.parametrize("count", range(5))
def test_later_automatic_file_wins(tmp_path, count):
    files = dict(list(LOWEST_FIRST.items())[:count])
    found = load(tmp_path, {**MAIN, **files, "prod.tfvars": 'v = "prod"'})
    assert values(found) == [[["default", *files][-1]]]


def test_options_beat_files(tmp_path):
    write(tmp_path, {**MAIN, **LOWEST_FIRST, "x.tfvars": 'v = "x"', "y.json": {"v": "${y}"}})
    var_files = [tmp_path / "x.tfvars", tmp_path / "y.json"]
    assert values(load(tmp_path, {}, var_files=var_files)) == [["${y}"]]
    assert values(load(tmp_path, {}, var_files=var_files, variables={"v": "z"})) == [["z"]]


@pytest.mark.parametrize(
    ("declaration", "option", "expected"),
    [
        ("", "[1]", "[1]"),
        ("type = string", "5", "5"),
        ("type = number", "5", 5),
        ("type = bool", "true", True),
        ("type = set(string)", '["b", 1]', ["1", "b"]),
        ('type = "list"', '["a"]', ["a"]),
        ("type = any", "{ a = 1 }", {"a": 1}),
    ],
)
def test_option_is_read_by_type(tmp_path, declaration, option, expected):
    files = {"main.tf": f'variable "v" {{ {declaration} }}\n' + matching("var.v")}
    assert values(load(tmp_path, files, variables={"v": option})) == [expected]


def test_malformed_option_shows_the_shape(tmp_path):
    files = {"main.tf": 'variable "v" { type = list(string) }\n' + matching("var.v")}
    with pytest.raises(InputError, match="`--var v` takes a value such as"):
        values(load(tmp_path, files, variables={"v": "a,b"}))


def test_unknown_policy_names_every_option_that_it_needs(tmp_path):
    files = {"main.tf": matching('concat(var.a, var.b, ["x"])')}
    with pytest.raises(InputError, match="--var a=VALUE --var b=VALUE"):
        values(load(tmp_path, files))


def test_workspace_is_unknown_until_given(tmp_path):
    files = {"main.tf": matching("[terraform.workspace]")}
    assert places(lint(tmp_path, files)) == [("partly-checked", "main.tf", 2)]
    assert values(load(tmp_path, files, variables={"terraform.workspace": "prod"})) == [["prod"]]


@pytest.mark.parametrize(("nullable", "expected"), [("true", None), ("false", "a")])
def test_null_takes_the_default_unless_nullable(tmp_path, nullable, expected):
    variable = f'variable "v" {{\n default = "a"\n nullable = {nullable}\n}}\n'
    files = {"main.tf": variable + matching("[var.v]"), "terraform.tfvars": "v = null"}
    assert values(load(tmp_path, files)) == [[expected]]


def test_type_turns_a_bound_into_a_string_that_sns_refuses(tmp_path):
    variable = 'variable "p" { type = map(list(map(list(string)))) }\n'
    files = {
        "main.tf": variable + subscription("jsonencode(var.p)"),
        "terraform.tfvars": '\np = { total = [{ numeric = [">", 5] }] }',
    }
    assert places(lint(tmp_path, files)) == [("invalid-syntax", "terraform.tfvars", 2)]


def test_unreadable_automatic_file_hides_the_default(tmp_path):
    with pytest.raises(InputError, match=r"may be set in a file .*secrets\.auto\.tfvars"):
        values(load(tmp_path, {**MAIN, "secrets.auto.tfvars": b"\0GITCRYPT\0\xff\xfe\x80"}))


def test_policies_in_a_file_of_no_module_are_noted(tmp_path):
    file = tmp_path / "values/prod.tfvars"
    files = {"module/main.tf": matching("[1]"), "values/prod.tfvars": 'filter_policy = "{}"'}
    (note,) = lint(tmp_path, files)
    assert (note.severity, note.span.file) == ("note", str(file))
    assert not list(lint(tmp_path, files, var_files=[file]))
