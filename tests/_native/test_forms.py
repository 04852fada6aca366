from urllib.parse import parse_qsl

import pytest
from hypothesis import given
from hypothesis import strategies as st

from snsfilter._native.forms import decode_form
from snsfilter.server.calls import members

PIECES = st.sampled_from([*"ab=&+%é", "%2", "%41", "%c3%A9", "%26", "%zz", "%00", "%ff"])


@given(st.lists(PIECES).map("".join))
def test_agrees_with_the_standard_library(form):
    try:
        expected = dict(parse_qsl(form, keep_blank_values=True, errors="strict"))
    except UnicodeDecodeError:
        with pytest.raises(UnicodeDecodeError):
            decode_form(form.encode())
    else:
        assert decode_form(form.encode()) == expected


NAMES = st.lists(st.sampled_from(["a", "ab", "", "é", "x" * 70]), min_size=1, max_size=4)


@given(st.lists(NAMES, max_size=8))
def test_nests_as_a_plain_loop_does(names):
    expected = {}
    for number, name in enumerate(names):
        fields = expected
        for part in name:
            fields = fields.setdefault(part, {})
        fields["v"] = str(number)
    form = "&".join(f"{'.'.join(name)}.v={number}" for number, name in enumerate(names))
    assert decode_form(form.encode()) == expected


def test_nests_by_dots():
    assert decode_form(b"A.1.B=x.y&A.1.C=&A%2E2=z") == {"A": {"1": {"B": "x.y", "C": ""}, "2": "z"}}


@pytest.mark.parametrize("form", [b"A=1&A.B=2", b"A.B=2&A=1", b"a." * 1000 + b"=1"])
def test_clashing_and_deep_names_are_refused(form):
    with pytest.raises(ValueError, match="too deep, or"):
        decode_form(form)


def test_members_come_in_the_order_of_their_numbers():
    assert members(decode_form(b"A.10=c&A.2=b&A.1=a"), "A", of=str) == ["a", "b", "c"]
