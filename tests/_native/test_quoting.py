import json

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snsfilter._native.quoting import interleaved

TEXTS = st.text() | st.text('"\\\0\n\x1f\x7f/aé😀', min_size=60, max_size=200)


@given(TEXTS, TEXTS)
def test_texts_are_quoted_as_a_json_library_does(first, second):
    made = interleaved((b"[", b",", b"]"), [first, second.encode()])
    assert made == orjson.dumps([first, second])
    assert json.loads(made) == [first, second]


@pytest.mark.parametrize("texts", [[], ["a", "b"], [None], ["\ud800"]])
def test_what_cannot_be_quoted_is_refused(texts):
    with pytest.raises((TypeError, ValueError)):
        interleaved((b"", b""), texts)
