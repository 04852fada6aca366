"""Read the values of topics' and subscriptions' attributes, all of which travel as text."""

from __future__ import annotations

import json
import re
from typing import Any

import orjson

from snsfilter.sns.errors import invalid_value

_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,18}")


def flag(name: str, text: str) -> str:
    """`true` or `false`, from any letter case."""
    if text.lower() not in ("true", "false"):
        reason = f"Invalid value [{text}]. Must be true or false."
        raise invalid_value(name, reason, "use `true` or `false`")
    return text.lower()


def whole_number(value: object) -> int | None:
    """SNS also takes one in quotes, which is how CloudFormation sends it."""
    return int(str(value)) if _WHOLE_NUMBER.fullmatch(str(value)) else None


def json_object(name: str, text: str, refusal: str = "") -> dict[str, Any]:
    try:
        value = orjson.loads(text)
        orjson.dumps(value)
    except orjson.JSONEncodeError:
        detail = "It is nested too deeply"
    except orjson.JSONDecodeError as error:
        detail = f"{error.msg} (line {error.lineno}, column {error.colno})"
    else:
        if isinstance(value, dict):
            return value
        detail = "It is not an object"
    raise invalid_value(name, refusal or f"failed to parse JSON. {detail}", "write one JSON object")


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
