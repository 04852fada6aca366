"""Turn a policy's text into plain values, as SNS does before it reads the grammar."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from typing import NoReturn

from snsfilter.base.errors import PolicyError, Refusal

MAX_BYTES = 262_144


def _decimal(text: str) -> float | str:
    # SNS rewrites the policy, and its writer turns an overflowing number into a string.
    number = float(text)
    return number if math.isfinite(number) else json.dumps(number)


def _constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


def _as_dict(value: object) -> dict[object, object]:
    if not isinstance(value, Mapping):
        kind = type(value).__name__
        raise TypeError(f"give a policy as a str of JSON, or as a dict of JSON values; got {kind}")
    return dict(value)


_DECODER = json.JSONDecoder(parse_float=_decimal, parse_constant=_constant)
_ENCODER = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, default=_as_dict)


def encode(document: object) -> str:
    """The shortest text of a policy that is given as plain values."""
    try:
        return _ENCODER.encode(document)
    except RecursionError:
        raise _not_json("it is nested too deeply") from None


def size_fault(text: str) -> PolicyError | None:
    size = len(text.encode(errors="surrogatepass"))
    if size <= MAX_BYTES:
        return None
    return PolicyError(
        Refusal.SIZE,
        f"policy is {size:,} bytes long; SNS allows {MAX_BYTES:,}",
        "remove white space, or split the values across two subscriptions",
        f"must be at most {MAX_BYTES} bytes long in UTF-8 encoding",
    )


def decode(text: str) -> object:
    """Of a repeated key the last value wins. A syntax error's `__cause__` has its offset."""
    try:
        return _DECODER.decode(text or "{}")
    except json.JSONDecodeError as error:
        place = f"(line {error.lineno}, column {error.colno})"
        raise _not_json(f"{_complaint(error)} {place}") from error
    except ValueError as error:
        raise _not_json(str(error).partition(";")[0]) from None
    except RecursionError:
        raise _not_json("it is nested too deeply") from None


def unplaced_problem(error: json.JSONDecodeError) -> str:
    """For a caller that shows the place by itself."""
    return _not_json(_complaint(error).removesuffix(" at")).problem


def _complaint(error: json.JSONDecodeError) -> str:
    return f"{error.msg[0].lower()}{error.msg[1:]}"


def _not_json(detail: str) -> PolicyError:
    return PolicyError(
        Refusal.JSON,
        f"policy is not valid JSON: {detail}",
        "write one JSON object, with double quotes and no trailing commas or comments",
        f"failed to parse JSON. {detail}",
    )
