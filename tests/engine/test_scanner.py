"""The scanner reads exactly what orjson reads, at every alignment of its blocks."""

import itertools
import json
import math
import struct
import sys
from decimal import Decimal, localcontext
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import snsfilter
from tests.engine.comparison import assert_agreement


def body_policy(document):
    return snsfilter.compile(document, "MessageBody")


ANY_OBJECT = body_policy({"absent": [{"exists": False}]})
READERS = {"skips": ANY_OBJECT, "reads": body_policy({"k": [{"anything-but": 1}]})}


def assert_same_validity(values):
    """Each value is tried where no policy looks, and where one does."""
    bodies = [(b'{"%s":%s}' % (key, value), None) for value in values for key in (b"k", b"x")]
    reasons = assert_agreement(READERS, bodies)
    assert {"skips" in each for each in reasons} == {True, False}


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
    """The engine ignores case without backtracking, which is right only while this holds."""
    forms = ((c.lower(), c.upper()) for c in map(chr, range(sys.maxunicode + 1)))
    assert not [(a, b) for a, b in forms if a != b and (a[0] == b[0] or a[-1] == b[-1])]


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


def test_utf8_faults_at_every_place_in_a_block():
    faults = [b"\xc3", b"\xe6\x9d", b"\xf0\x9f\x8e", b"\x80", b"\xed\xa0\x80", "é東🎉".encode()]
    assert_same_validity(
        [
            b'"%s%s%s"' % (b"a" * before, fault, b"a" * after)
            for fault, before, after in itertools.product(faults, range(50, 130), (0, 70))
        ]
    )


CHARACTERS = ["a", "u", " ", "/", '"', "\\", "\n", "\0", "é", "ÿ", "я", "\u07ff", "\u0800", "東"]
CHARACTERS += ["\ud7ff", "\ue000", "\uffff", "\U00010000", "🎉", "\U0010ffff", "a" * 31, "a" * 55]


def test_mixed_text_is_decoded_in_keys_and_values_however_it_is_written():
    rng = Random(1)
    for _ in range(600):
        alphabet = rng.sample(CHARACTERS, rng.randint(1, 4))
        key, text = ("".join(rng.choices(alphabet, k=rng.randint(1, n))) for n in (9, 90))
        policy = body_policy({key: [text]})
        for value, ensure_ascii in itertools.product((text, text + "a"), (True, False)):
            written = json.dumps({"before": text, key: value}, ensure_ascii=ensure_ascii)
            body = written.replace("/", "\\/") if ensure_ascii else written
            assert policy.matches(body) is policy.matches(body.encode()) is (value == text)


@pytest.mark.parametrize("filler", ["a", "é", "東", "🎉"])
def test_a_lone_surrogate_in_a_str_is_refused_wherever_it_lies(filler):
    for place in range(40):
        assert not ANY_OBJECT.matches('{"k":"' + filler * place + "\udc00" + filler * 9 + '"}')


def hard_numbers(rng):
    """Random doubles as programs print them, and digits at and around a tie between two."""
    (number,) = struct.unpack("d", rng.randbytes(8))
    number = rng.choice([number, rng.random(), rng.uniform(-1e6, 1e6), number % 1e-310])
    if not abs(number) < sys.float_info.max:
        return []
    with localcontext(prec=800):
        tie = (Decimal(number) + Decimal(math.nextafter(number, math.inf))) / 2
    near = [f"{tie:.{rng.randint(15, 24)}e}", f"{tie:.{rng.randint(1, 40)}f}", f"{tie:E}"]
    return [repr(number), f"{number:.{rng.randint(1, 12)}f}", *near]


def test_doubles_are_those_of_python():
    rng = Random(1)
    for _ in range(40):
        texts = [text for _ in range(50) for text in hard_numbers(rng)]
        numbers = sorted(set(map(float, texts)))
        router = snsfilter.Router({n: body_policy({"k": [{"numeric": ["=", n]}]}) for n in numbers})
        found = router.route_batch(f'{{"k":{text}}}' for text in texts)
        assert found == [[float(text)] for text in texts]


def test_integers_around_each_power_of_two_and_ten():
    edges = [*(2**n for n in range(52, 66)), *(10**n for n in range(22))]
    numbers = [sign * (edge + step) for edge in edges for step in (-1, 0, 1) for sign in (1, -1)]
    policies = {n: body_policy({"k": [n]}) for n in numbers[::5]}
    policies["numeric"] = body_policy({"k": [{"numeric": [">", -1e30]}]})
    assert_agreement(policies, [(f'{{"k":{n}}}', None) for n in numbers])
