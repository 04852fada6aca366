import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from snsfilter import InputError
from snsfilter.sources.documents.json_reader import read_json
from snsfilter.sources.documents.nodes import MAX_DEPTH, child, fields_of, items_of, to_python
from snsfilter.sources.documents.yaml_reader import read_yaml
from snsfilter.sources.repository import MAX_FILE_BYTES, Repository, read_text
from tests.projects import write

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)


@given(VALUES, st.sampled_from([None, 1]), st.booleans())
def test_each_json_span_covers_its_value(value, indent, ensure_ascii):
    text = json.dumps(value, indent=indent, ensure_ascii=ensure_ascii)
    lines = text.split("\n")
    waiting = [(read_json(text, "f"), value)]
    while waiting:
        node, expected = waiting.pop()
        covered = lines[node.span.line - 1 : node.span.end_line]
        covered[-1] = covered[-1][: node.span.end_column - 1]
        assert json.loads("\n".join(covered)[node.span.column - 1 :]) == expected == to_python(node)
        waiting += [(item, expected[i]) for i, item in enumerate(items_of(node))]
        waiting += [(member, expected[key]) for key, member in fields_of(node).items()]


def test_json_nodes_pickle():
    assert to_python(pickle.loads(pickle.dumps(read_json('{"a": [1]}', "f")))) == {"a": [1]}


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_json, '{\n"a" 1}', "f:2:5: not valid JSON"),
        (read_yaml, "é:\n\tb: 1", "f:2:1: not valid YAML: this line is indented with a tab"),
        (read_json, "9" * 5000, "too many digits"),
        (read_json, "[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1), "nesting is deeper"),
        (read_json, "[" * 100_000, "nesting is deeper"),
        (read_json, "[" + "0," * 2_000_000 + "0]", "limit of 2,000,000 values"),
        (read_yaml, "a: [1\nb: 2", "f:2:2: not valid YAML"),
        (read_yaml, "a: 1\nb: \x01", "f:2: not valid YAML"),
        (read_yaml, "- " * 100_000, "nesting is deeper"),
        (read_yaml, "a: &a [*a]", "inside its anchor"),
        (read_yaml, "a: 1\n---\nb: 2", "a second starts here"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_broken_text_is_refused_with_its_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, "f")


def test_alias_bomb_is_refused():
    levels = [f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]" for i in range(1, 30)]
    with pytest.raises(InputError, match="aliases expanded"):
        read_yaml("\n".join(["a0: &a0 x", *levels]), "f")


def test_aliases_cannot_nest_past_the_limit():
    levels = [f"a{i}: &a{i} [*a{i - 1}]" for i in range(1, 400)]
    with pytest.raises(InputError, match="nesting is deeper"):
        read_yaml("\n".join(["a0: &a0 x", *levels]), "f")


def test_own_keys_beat_merged_ones_and_earlier_merges_beat_later():
    document = read_yaml("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}", "f")
    assert to_python(child(document, "c")) == {"x": 3, "y": 1, "z": 2}


@pytest.mark.parametrize(
    ("spelling", "in_1_1", "in_1_2"),
    [
        ("NO", False, "NO"),
        ("'NO'", "NO", "NO"),
        ("!!str on", "on", "on"),
        ("010", 8, 10),
        ("08", "08", 8),
        ("12:30", 750, "12:30"),
        ("1e3", 1000, 1000),
        ("2024-01-01", "2024-01-01", "2024-01-01T00:00:00.000Z"),
        (".inf", ".inf", ".inf"),
        ("=", "=", "="),
        ("!Ref A", {"Ref": "A"}, {"Ref": "A"}),
    ],
)
def test_yaml_types(spelling, in_1_1, in_1_2):
    assert to_python(read_yaml(spelling, "f")) == in_1_1
    assert to_python(read_yaml(spelling, "f", yaml_1_2=True)) == in_1_2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_any_unicode_encoding_gives_the_same_text(tmp_path, encoding):
    write(tmp_path, {"f": "a: Malmö\r\nb: 1\r".encode(encoding)})
    assert read_text(tmp_path / "f") == "a: Malmö\nb: 1\n"


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"a\nMalm\xf6", "f:2: text is not UTF-8"), (b" " * (MAX_FILE_BYTES + 1), "32 MiB")],
    ids=["latin-1", "large"],
)
def test_unreadable_bytes(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        read_text(write(tmp_path, {"f": data}) / "f")


@pytest.mark.parametrize("name", ["../secret", "link", ".git/config"])
def test_repository_holds_nothing_outside_it(tmp_path, name):
    write(tmp_path, {"secret": "x", "repo/.git/config": "x", "repo/app/main.tf": "", "repo/a": "a"})
    (tmp_path / "repo/link").symlink_to(tmp_path / "secret")
    repository = Repository.around(tmp_path / "repo/app/main.tf")
    assert repository.read_text(tmp_path / "repo/app/../a") == "a"
    with pytest.raises(InputError, match="outside the repository"):
        repository.read_text(tmp_path / "repo" / name)
