"""SQS's JSON protocol: reading a request, and writing a result or an error."""

from __future__ import annotations

import orjson

from snsfilter._native import ids, quoting
from snsfilter.server.calls import Fields
from snsfilter.server.http import Reply
from snsfilter.sns import RequestError

_HEADERS = b"Content-Type: application/x-amz-json-1.0\r\nx-amzn-RequestId: %b\r\n"
_TYPES = {
    "InvalidParameterValue": "InvalidParameterValueException",
    "MissingParameter": "MissingRequiredParameterException",
    "NonExistentQueue": "QueueDoesNotExist",
    "QueueAlreadyExists": "QueueNameExists",
}


def read(body: bytes) -> Fields:
    try:
        fields = orjson.loads(body or b"{}")
    except orjson.JSONDecodeError as error:
        raise RequestError(
            f"The body is not JSON: {error.msg}.", "SerializationException"
        ) from None
    if not isinstance(fields, dict):
        raise RequestError("The body is not a JSON object.", "SerializationException")
    return fields


def result(fields: Fields | None) -> Reply:
    return 200, _HEADERS % ids.new_id().encode(), orjson.dumps(fields or {}, _body)


def _body(utf8: bytes) -> orjson.Fragment:
    """A message's body stays the bytes that its MD5 was taken of."""
    return orjson.Fragment(quoting.interleaved((b"", b""), [utf8]))


def error(error: RequestError) -> Reply:
    """SDKs take the Query protocol's code from a header, so that older programs still match it."""
    name = error.code.rpartition(".")[2]
    fault = "Sender" if error.status < 500 else "Receiver"
    headers = (
        _HEADERS % ids.new_id().encode() + f"x-amzn-query-error: {error.code};{fault}\r\n".encode()
    )
    body = {"__type": f"com.amazonaws.sqs#{_TYPES.get(name, name)}", "message": error.text}
    return error.status, headers, orjson.dumps(body)
