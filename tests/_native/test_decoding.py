"""Text and numbers are decoded as Python decodes them, on each fast path and beside it."""

import itertools
import json
from random import Random

import pytest

import snsfilter
from tests._native.comparison import ANY_OBJECT, assert_agreement, assert_same_validity, body_policy
from tests.strategies import hard_numbers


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


def test_dense_escapes_with_a_fault_or_a_code_at_every_place():
    dense = b'\\"a\\\\\\\\\\n\\/b\\t\\\\\\"\\r\\f\\bnr' * 9
    odd = [b"\\", b'"', b"\n", b"\\\0", b"\\\n", b"\\x", b"\\\xc3\xa9", b"\\u00e9", b"\\u00", b"u"]
    places = range(50, len(dense))
    assert_same_validity([b'"%s%s%s"' % (dense[:at], x, dense[at:]) for at in places for x in odd])


def test_every_byte_after_a_backslash_among_dense_escapes():
    assert_same_validity([b'"%s\\%c%s"' % (b"\\n" * 40, byte, b"\\n" * 40) for byte in range(256)])


def test_long_numbers_beside_a_bound_fall_on_the_right_side():
    """A number's first digits place it among the ranges, unless it is near a bound."""
    rng = Random(1)
    bounds = [rng.choice([-1, 1]) * 10 ** rng.uniform(-30, 30) for _ in range(30)]
    bounds += [rng.uniform(-100, 100) for _ in range(8)] + [0, 0.5, -2]
    router = snsfilter.Router({b: body_policy({"k": [{"numeric": [">=", b]}]}) for b in bounds})
    for _ in range(20_000):
        near = rng.choice(bounds) * (1 + rng.uniform(-1, 1) * 10 ** rng.uniform(-18, 0))
        near *= rng.choice([1, 1, 10 ** rng.uniform(-2, 2)])
        shift = rng.randint(-9, 9)
        shifted = f"{near / 10**shift:.12f}E{shift:0{rng.randint(1, 12)}}"
        text = rng.choice([repr(near), f"{near:.{rng.randint(1, 25)}f}", f"{near:e}", shifted])
        assert router.route(f'{{"k":{text}}}') == [b for b in bounds if float(text) >= b], text


@pytest.mark.parametrize("shortest", [1, 3, 5, 7, 9, 14, 40])
def test_many_inner_literals_are_found_at_every_place(shortest):
    rng = Random(shortest)
    literals = {"".join(rng.choices("abя", k=shortest + rng.randrange(3))) for _ in range(20)}
    router = snsfilter.Router({x: body_policy({"k": [{"wildcard": f"*{x}*"}]}) for x in literals})
    for literal, before, after in itertools.product(literals, range(0, 90, 7), (0, 1, 70)):
        text = "".join([*rng.choices("abя-", k=before), literal, *rng.choices("ab-", k=after)])
        assert set(router.route(json.dumps({"k": text}))) == {x for x in literals if x in text}


def test_every_pair_of_bytes_is_judged_as_python_judges_it():
    for lead, byte in itertools.product(range(0x7F, 0x100), [0x20, *range(0x7F, 0x100)]):
        for rest in (b"", b"\x80", b"\xbf\x80"):
            text = bytes([lead, byte]) + rest
            is_valid = text.decode(errors="ignore").encode() == text
            assert ANY_OBJECT.matches(b'{"k":"%s"}' % text) is is_valid, text


@pytest.mark.parametrize("last", [0xFF, 0xFFFF, 0x10FFFF])
def test_a_long_str_of_each_width_is_encoded_as_python_encodes_it(last):
    rng = Random(last)
    codes = [*range(0x80, 0x900), *(rng.randint(0x80, last) for _ in range(4000)), last]
    characters = [chr(code) for code in codes if code <= last and code >> 11 != 0xD800 >> 11]
    for run in (1, 15, 16, 255, 256, 257, 600):
        text = "".join("".join(rng.choices(characters, k=run)) + "a" * gap for gap in (0, 9, 40))
        text += characters[-1]
        assert body_policy({"k": [text]}).matches(f'{{"k":"{text}"}}')


def test_runs_of_escaped_pairs_with_a_fault_or_another_first_half():
    units = [b"\\ud83d\\ude00", b"\\ud83e\\udd14", b"\\ud83d", b"\\ude00", b"\\u00e9", b"\\udeg0"]
    units += [b" ", b" \\u", b" \\ude00"]
    policies = {text: body_policy({"k": [text]}) for text in ("😀😀🤔", "😀😀😀", "🤔😀é")}
    bodies = [(b'{"k":"%s"}' % b"".join(run), None) for run in itertools.product(units, repeat=3)]
    assert sum(len(missed) == 2 for missed in assert_agreement(policies, bodies)) == 3


def test_anything_may_follow_a_run_of_integers():
    items = [b"0", b"7", b"00", b"012", b"-5", b"1234567", b"12345678", b"1.5", b"1e2", b"1.", b""]
    items += [b" 34", b"34 ", b"null", b'"34"', b"[34,56,0]", b"3a", b"3\xc3\xa9"]
    pairs = list(itertools.product(items, repeat=2))
    assert_same_validity([b"[12,%s,%s]" % pair for pair in pairs] + [b"[12,34,", b'{"a":12,34,5}'])
    policies = {n: body_policy({"k": [n]}) for n in (0, 7, 12, 34, 56, 100, 1234567, 12345678)}
    assert_agreement(policies, [(b'{"k":[12,%s,%s,9]}' % pair, None) for pair in pairs])


def test_an_integer_is_one_number_however_either_side_writes_it():
    numbers = [0, *(int("1234567890123456"[:size]) for size in range(1, 17)), 10**15 - 1, 10**15]
    policies = {
        repr(x): body_policy({"k": [x]}) for n in numbers for x in (n, float(n), -n, str(n))
    }
    forms = ["{}", "{}.0", "{}e0", "{}0E-1", "-{}", '"{}"', "{}.5"]
    assert_agreement(policies, [(f'{{"k":{f.format(n)}}}', None) for n in numbers for f in forms])


def test_addresses_in_arrays_with_octets_of_every_size():
    rng = Random(1)
    octets = ["0", "9", "10", "099", "200", "255"] * 6 + ["", "256", "999", "0001", '1"', "1a"]
    texts = [".".join(rng.choices(octets, k=rng.choice([3, 4, 4, 4, 5]))) for _ in range(600)]
    blocks = [f"{a}.{b}.{b}.{a}/{n}" for a in (9, 255) for b in (0, 200) for n in (8, 16, 24, 31)]
    policies = {block: body_policy({"k": [{"cidr": block}]}) for block in blocks}
    bodies = [json.dumps({"k": [text, 1, rng.choice(texts), "::1"]}) for text in texts]
    bodies += [body.replace(".", "\\u002e") for body in bodies[:200]]
    reasons = assert_agreement(policies, [(body, None) for body in bodies])
    assert len({len(missed) for missed in reasons}) > 3


def test_each_bit_of_a_character_in_each_plane_is_decoded():
    for plane, bit in itertools.product(range(17), range(17)):
        text = chr(plane << 16 | (1 << bit & 0xFFFF))
        policy = body_policy({"k": [text]})
        assert policy.matches(json.dumps({"k": text})), ascii(text)
        assert policy.matches(json.dumps({"k": text}, ensure_ascii=False)), ascii(text)
