"""The scanner reads exactly what orjson reads, at every alignment of its blocks."""

import itertools
import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests._native.comparison import (
    ANY_OBJECT,
    READERS,
    assert_agreement,
    assert_same_validity,
    body_policy,
)


def test_every_short_run_of_tokens():
    tokens = [b"{", b"}", b"[", b"]", b",", b":", b'"k"', b"1", b" "]
    assert_same_validity([b"".join(run) for run in itertools.product(tokens, repeat=4)])


def test_every_short_spelling_of_a_number():
    assert_same_validity(
        [bytes(run) for n in (1, 3, 4) for run in itertools.product(b"01-+.eE", repeat=n)]
    )


def test_every_byte_in_and_between_tokens():
    forms = [
        b'"%c"',
        b'"\\%c"',
        b'"\\u00%c0"',
        b"%c1",
        b"1%c",
        b"[1%c2]",
        b"tru%c",
        b"fals%c",
        b"[%c",
    ]
    assert_same_validity([form % byte for form in forms for byte in range(256)])


def test_edges_of_utf8():
    leads = b"\x80\xc1\xc2\xdf\xe0\xe1\xed\xee\xf0\xf1\xf4\xf5\xff"
    runs = itertools.product(leads, b"\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0", b"a\x80", b"a\xbf")
    assert_same_validity([b'"%s"' % bytes(run) for run in runs])


def test_surrogate_escapes():
    units = [b"\\ud7ff", b"\\ud800", b"\\udbff", b"\\udc00", b"\\uDFFF", b"\\ue000", b"a", b"\\n"]
    assert_same_validity([b'"%s%s"' % pair for pair in itertools.product(units, repeat=2)])


def test_numbers_at_the_edge_of_overflow():
    largest = int(sys.float_info.max)
    numbers = [largest, largest + 2**970 - 1, largest + 2**970, "1e308", "1e309", "0e999", "1e-999"]
    numbers += [
        "0." + "0" * 400 + "1e700",
        "1" + "0" * 900 + "e-600",
        "1e" + "9" * 30,
        "0." + "1" * 999,
    ]
    assert_same_validity([f"{sign}{number}".encode() for number in numbers for sign in ("", "-")])


@pytest.mark.parametrize(("opener", "closer"), [("[", "]"), ('{"k":', "}")])
def test_nesting_stops_at_1024_levels(opener, closer):
    def nested(levels):
        return '{"k":' + opener * (levels - 1) + "1" + closer * (levels - 1) + "}"

    assert ANY_OBJECT.matches(nested(1024))
    assert not ANY_OBJECT.matches(nested(1025))
    assert_agreement(READERS, [(nested(1024), None), (nested(1025), None)])


@pytest.mark.parametrize("special", ["", '"', "\n", "é", "\u8000", "🎉"])
def test_strings_of_every_length_and_offset(special):
    for length in range(140):
        value = "a" * length + special + "b" * (length % 19)
        policy = body_policy({"k": [value]})
        for body_value, verdict in ((value, True), (value + "a", False), ("c" + value[1:], False)):
            body = " " * (length % 9) + json.dumps({"k": body_value}, ensure_ascii=False)
            assert policy.matches(body) is policy.matches(body.encode()) is verdict


DIGITS = st.text("0123456789", min_size=1, max_size=25)


@settings(max_examples=400)
@given(st.integers(-(10**20), 10**20), st.none() | DIGITS, st.none() | st.integers(-340, 280))
def test_numbers_round_as_python_rounds_them(whole, fraction, exponent):
    text = str(whole) + (f".{fraction}" if fraction else "") + (f"e{exponent}" if exponent else "")
    policies = {
        "literal": body_policy(f'{{"k": [{text}]}}'),
        "numeric": body_policy({"k": [{"numeric": ["=", float(text)]}]}),
    }
    (missed,) = assert_agreement(policies, [(f'{{"k": {text}}}', None)])
    assert "literal" not in missed


def test_a_digit_far_past_a_tie_decides_the_rounding():
    tie = "9007199254740993." + "0" * 2000
    policy = body_policy({"k": [{"numeric": ["=", 9007199254740994]}]})
    assert not policy.matches(f'{{"k": {tie}}}')
    assert policy.matches(f'{{"k": {tie}1}}')


def test_addresses_of_every_shape():
    policies = {
        "any": body_policy({"k": [{"cidr": "0.0.0.0/0"}]}),
        "one": body_policy({"k": ["1::1"]}),
    }
    texts = ["".join(run) for run in itertools.product(["1", ":", "::", "0:0:0", "."], repeat=5)]
    texts += [
        "1.1.1.1",
        "1.1.1.1.",
        "1.1.1.1111",
        "1.1.1.256",
        "1::00001",
        "1:0:0:0:0:0:0:0:1",
        "1::g",
    ]
    reasons = assert_agreement(policies, [(json.dumps({"k": text}), None) for text in texts])
    assert {len(missed) for missed in reasons} == {0, 1, 2}


def test_no_characters_spellings_share_an_end():
    """The engine compares a word for each, and never backtracks. That is right while this holds."""
    forms = ((c.lower(), c.upper()) for c in map(chr, range(sys.maxunicode + 1)))
    cased = [(a, b) for a, b in forms if a != b]
    assert not [(a, b) for a, b in cased if a[0] == b[0] or a[-1] == b[-1]]
    assert max(len(form.encode()) for pair in cased for form in pair) <= 8


@pytest.mark.parametrize("colon", [":", ": ", "\t:", ":\r\n"])
@pytest.mark.parametrize("awkward", ["", '\\"', "é"])
def test_a_value_at_every_distance_from_its_key(colon, awkward):
    """The scanner looks for a value's end in the 57 to 64 bits that it loaded for the key."""
    policies = {"ends": body_policy({"k": [{"suffix": "z"}]})}
    members = ['"k"{0}"{1}z"', '"{1}"{0}"","k"{0}"z"', '"k"{0}["{1}","z"]', '"{1}"{0}"\t","k":"z"']
    bodies = [
        (" " * shift + "{" + member.format(colon, "a" * size + awkward) + "}", None)
        for member, shift, size in itertools.product(members, range(8), range(70))
    ]
    delivered = ["ends" not in each for each in assert_agreement(policies, bodies)]
    assert delivered == ['\t",' not in body for body, _ in bodies]


def test_ascii_in_any_case_differs_at_every_place():
    text = "aZ@[`{09-mQ_x"
    for word in ((text * 2)[:size] for size in range(20)):
        edits = itertools.product(range(len(word) + 1), "é\u212a")
        values = [
            word,
            word.swapcase(),
            word[:-1],
            *(word[:at] + x + word[at + 1 :] for at, x in edits),
        ]
        values += [word[:at] + chr(ord(x) ^ 32) + word[at + 1 :] for at, x in enumerate(word)]
        policies = {"any": body_policy({"k": [{"equals-ignore-case": word}]})}
        assert_agreement(policies, [(json.dumps({"k": each}), None) for each in values])
