import codecs
import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from snsfilter import InputError
from snsfilter.traffic import records
from snsfilter.traffic.decoding import utf8_blocks
from snsfilter.traffic.records import Records

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**40), 2**40) | st.text('a}{"\\\né🎉', max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab"), inner, max_size=3),
    max_leaves=6,
)
OBJECTS = st.lists(st.dictionaries(st.text("abé", max_size=2), VALUES, max_size=3), max_size=5)


def split(data, block_size=1 << 16, skipped=None):
    def unreadable(error):
        if skipped is None:
            raise error
        skipped.append(error.span.line)

    blocks = (data[at : at + block_size] for at in range(0, len(data), block_size))
    return [(line, value) for line, _, value in Records(utf8_blocks(blocks, "f"), "f", unreadable)]


@given(
    objects=OBJECTS,
    between=st.sampled_from(["", " ", "\n", "\r\n", "\n\n", "\n\ufeff", None]),
    indent=st.sampled_from([None, 0, 2]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    pack=st.sampled_from([bytes, gzip.compress]),
    block_size=st.integers(1, 40),
)
def test_every_layout_gives_the_same_records_on_their_lines(
    objects, between, indent, encoding, pack, block_size
):
    text, expected = "[" if between is None else "", []
    for index, value in enumerate(objects):
        text += ("," if between is None else between) if index else ""
        expected.append((text.count("\n") + 1, value))
        text += json.dumps(value, indent=indent, ensure_ascii=False)
    text += "]" if between is None else ""
    assert split(pack(text.encode(encoding)), block_size) == expected


@pytest.mark.parametrize("block_size", [1, 7, 1000])
@pytest.mark.parametrize(
    ("data", "error"),
    [
        (b'{"a": 1}\nhello', "f:2: not JSON: `hello`"),
        (b'{"a": 1}\n{"a": "b\n{"a": 1}\n', "f:2: not JSON: the line ends inside a string"),
        (b'{"a": 1}\n\n{"a": [1,', "f:3: not JSON: the record is cut short"),
        (b'{\n"a": 1\n"b": 2}', "f:1: not JSON: expecting ',' delimiter on line 3"),
        (b'[{"a": 1},\n{"a": 1}', "f:2: not JSON: the array is cut short"),
        (b'[{"a": 1} {"a": 1}]', "f:1: not JSON: expected `,` or `]`"),
        (b'{"a": "\xe9"}\n', "f:1: not JSON: the text is not valid UTF-8"),
        (b"2026-10-21 started\n", "f:1: not JSON: `2026-10-21"),
        (gzip.compress(b'{"a": 1}\n')[:-3], "f: the gzip data is truncated"),
        (gzip.compress(b'{"a": 1}\n')[:-8] + b"12345678", "f: the gzip data is damaged"),
        (gzip.compress(b'{"a": 1}\n') + b"more than a header", "f: the gzip data is damaged"),
        (codecs.BOM_UTF16_LE + b"{\0}", "f: is not valid UTF-16 text"),
        (b"PK\x03\x04....", "f: is a ZIP file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_names_the_line_and_the_cause(data, error, block_size):
    with pytest.raises(InputError) as caught:
        split(data, block_size)
    assert str(caught.value).startswith(error)


def test_reads_every_gzip_member():
    data = gzip.compress(b'{"a": 1}\n') + b"\0\0" + gzip.compress(b'{"a": 2}\n') + b"\0"
    assert split(data) == [(1, {"a": 1}), (2, {"a": 2})]


@pytest.mark.parametrize("block_size", [1, 1000])
def test_skipping_loses_no_good_line_and_reads_no_fragment(block_size):
    data = b'{"a":\n{"a": 1}\n[INFO] up\n{\n "b": [\n  {"c": 1}\n ], oops\n}\n{"a": 2}\n{"a'
    skipped = []
    assert split(data, block_size, skipped) == [(2, {"a": 1}), (9, {"a": 2})]
    assert skipped == [1, 3, 4, 10]


def test_a_fault_in_an_array_of_many_lines_cannot_be_skipped():
    with pytest.raises(InputError, match="f:3"):
        split(b'[\n{"a": 1},\n{"a": },\n{"a": 3}\n]', skipped=[])


def test_refuses_a_record_past_the_limit():
    with pytest.raises(InputError, match="f:2: the record is over the limit of 8 MiB"):
        split(b'{}\n{"a": "' + b"x" * records.MAX_RECORD_SIZE + b'"}\n')


def test_refuses_a_gzip_bomb_before_parsing_it():
    with pytest.raises(InputError, match="gzip bomb"):
        split(gzip.compress(b"{}\n" * (1 << 20)) * 30)


def test_steps_into_a_large_response_but_not_into_a_large_body(monkeypatch):
    monkeypatch.setattr(records, "MAX_RECORD_SIZE", 100)
    items = [{"ReceiptHandle": "r", "Body": str(n)} for n in range(10)]
    response = json.dumps({"Messages": items, "ResponseMetadata": {"a": 1}}, indent=1)
    assert [value for _, value in split(response.encode() + b"{}", 16)] == [*items, {}]
    with pytest.raises(InputError, match="over the limit"):
        split(json.dumps({"Records": [{"s3": {}}] * 20}, indent=1).encode(), 16)


@pytest.mark.parametrize("depth", [5_000, 500_000])
def test_deep_nesting_is_refused(depth):
    """The standard library gives up at a depth that depends on Python's version."""
    with pytest.raises(InputError, match=r"^f:1: .*(nested too deeply|depth)"):
        split(b'{"a":' * depth + b"1" + b"}" * depth, 1 << 16)
