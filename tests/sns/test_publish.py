import json

import pytest

from snsfilter import Message
from snsfilter.sns import RequestError, publish
from snsfilter.sns.delivery import text_for


def with_attribute(name="a", data_type="String", **value):
    return Message("x", {name: {"DataType": data_type, **(value or {"StringValue": "1"})}})


def number(text):
    return with_attribute(data_type="Number", StringValue=text)


def structured(body):
    return Message(body, structure="json")


@pytest.mark.parametrize(
    "message",
    [
        Message("x" * 262_144, subject="s" * 100),
        with_attribute("A-z_0.9"),
        with_attribute("n" * 256),
        with_attribute("AWS.SNS.SMS.SenderID"),
        with_attribute("awsRegion"),
        with_attribute(data_type="String.prefixed"),
        with_attribute(data_type="String.Array", StringValue="not-json"),
        with_attribute(data_type="Number.Array", StringValue="[1, 2]"),
        with_attribute(data_type="Binary", BinaryValue=b"\0"),
        with_attribute(StringValue="東京"),
        *map(number, [".5", "5.", "-1E3", "9.99e125", "1e-128", "9" * 38, "0e999", "1" + "0" * 50]),
        structured('{"default": "a", "default": "b", "sqs": 1}'),
    ],
)
def test_accepts(message):
    assert publish.refusal(message) is None


@pytest.mark.parametrize(
    ("message", "text"),
    [
        (Message(""), "Invalid parameter: Empty message"),
        (Message("é" * 131_072 + "x"), "Invalid parameter: Message too long"),
        (Message("x", topic="orders"), "at least 6 elements, not 1"),
        *[(Message("x", subject=s), "parameter: Subject") for s in ("", "a\nb", "s" * 101)],
        (with_attribute("a^"), "character '#x5E' was found"),
        (with_attribute(""), "must be non-empty"),
        (with_attribute("n" * 257), "less than 256 bytes"),
        (with_attribute(".a"), "starting with character '.'"),
        (with_attribute("a."), "ending with character '.'"),
        (with_attribute("a..b"), "successive '.'"),
        (with_attribute("aMaZoN.a"), "reserved"),
        *[
            (with_attribute(data_type=data_type), "invalid message attribute type")
            for data_type in ("String.", "Stringprefixed", "string", "String." + "x" * 250)
        ],
        (with_attribute(data_type=None), "Member must not be null"),
        (with_attribute(StringValue=""), "must contain non-empty"),
        (with_attribute(data_type="Number", BinaryValue="AA=="), "must use field 'String'"),
        (with_attribute(data_type="Binary"), "must use field 'Binary'"),
        (with_attribute(StringValue="🎉"), "Invalid attribute value"),
        *[(number(text), "Could not cast") for text in ("NaN", "1_0", " 1", "1\n", "٣", ".")],
        *[(number(text), "scale must be") for text in ("1e126", "1e-129", "1e" + "9" * 30)],
        (number("9" * 39), "38 precision digits"),
        (structured("{"), "failed to parse"),
        *[(structured(body), "No default entry") for body in ("[]", '{"default": {}}')],
    ],
)
def test_refuses(message, text):
    assert text in publish.refusal(message)


def test_an_error_has_the_code_of_sns():
    with pytest.raises(RequestError) as caught:
        publish.check(number("x"))
    assert caught.value.code == "ParameterValueInvalid"


def test_size_counts_attributes_and_decoded_binary_but_no_subject():
    attributes = {
        "k": {"DataType": "String", "StringValue": "é"},
        "b": {"DataType": "Binary", "BinaryValue": "AAECAw=="},
    }
    assert publish.check(Message("né", attributes, subject="long")) == 3 + (1 + 6 + 2) + (1 + 6 + 4)


def test_a_protocol_gets_its_own_string_or_else_the_default():
    message = structured(json.dumps({"default": "d", "sqs": "q", "lambda": {}}))
    texts = [text_for(message, p) for p in ("sqs", "lambda", "https", None)]
    assert texts == ["q", "d", "d", "d"]
