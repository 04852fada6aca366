import json

import pytest

from snsfilter.base.secrets import (
    hide,
    hide_in_endpoint,
    json_without_hidden,
    masked,
    masked_endpoint,
    without_hidden,
)
from snsfilter.base.text import quoted


@pytest.mark.parametrize(
    ("endpoint", "shown"),
    [
        ("https://bob:pw@example.com/in", "https://bob:****@example.com/in"),
        ("https://bob:p@s/s@example.com/in", "https://bob:****@example.com/in"),
        ("https://bob:p?w@example.com/in?to=a@b", "https://bob:****@example.com/in?to=****"),
        ("https://token@example.com", "https://****@example.com"),
        ("https://example.com:8443/a@b", "https://example.com:8443/a@b"),
        ("http://example.com/?a=1&b=x=y&c2VjcmV0==", "http://example.com/?a=****&b=****&****"),
        ("https://${?}/in?key=k", "https://${?}/in?key=****"),
        ("arn:aws:sqs:us-east-1:111122223333:q", "arn:aws:sqs:us-east-1:111122223333:q"),
        ("bob@example.com", "bob@example.com"),
    ],
)
def test_an_endpoint_shows_no_password_or_query_value(endpoint, shown):
    assert masked_endpoint(endpoint) == masked_endpoint(shown) == shown
    assert masked(f'endpoint = "{endpoint}" # x') == f'endpoint = "{shown}" # x'
    hide_in_endpoint(endpoint)
    assert without_hidden(f"to {endpoint}, then") == f"to {shown}, then"


def test_a_url_that_is_no_endpoint_is_data():
    hide_in_endpoint("https://example.com/?key=abc")
    assert without_hidden("https://example.com/?page=2") == "https://example.com/?page=2"


def test_a_secret_is_masked_however_it_is_escaped_or_cut():
    secret = 'tö"p\tsecret value'
    hide({"a": [secret]})
    assert without_hidden(json.dumps(json.dumps(secret))) == json.dumps(json.dumps("****"))
    assert quoted("x" * 150 + secret) == f"`{'x' * 150}****`"


def test_a_short_secret_spoils_no_other_word():
    hide(["prod", "a", True])
    assert without_hidden('a product of prod is "a", true') == 'a product of **** is "****", true'


def test_json_stays_json():
    hide('{"pin": [123456]}')
    assert json.loads(json_without_hidden('[123456, "x 123456", 7]')) == ["****", "x ****", 7]
