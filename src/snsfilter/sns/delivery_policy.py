"""The `DeliveryPolicy` of a topic or a subscription: retries, throttle and content type."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

from snsfilter.sns.errors import SettingError, invalid_value
from snsfilter.sns.retries import BACKOFF_FUNCTIONS, Retries
from snsfilter.sns.setting_values import compact, flag, json_object, whole_number

NAME = "DeliveryPolicy"
DEFAULT_CONTENT_TYPE = "text/plain; charset=UTF-8"

_MOST_SECONDS = 3600
_MOST_RETRIES = 100
_RETRY_FIELDS = (
    "minDelayTarget",
    "maxDelayTarget",
    "numRetries",
    "numMaxDelayRetries",
    "numNoDelayRetries",
    "numMinDelayRetries",
    "backoffFunction",
)
_OF_SUBSCRIPTION = ("healthyRetryPolicy", "throttlePolicy", "requestPolicy")
_OF_TOPIC = ("defaultHealthyRetryPolicy", "defaultThrottlePolicy", "defaultRequestPolicy")
_NO_OVERRIDES = "disableSubscriptionOverrides"
_ENVELOPE_TYPES = ("application/json", "text/plain")
_RAW_TYPES = (
    *(f"text/{each}" for each in ("css", "csv", "html", "plain", "xml")),
    *(f"application/{each}" for each in ("atom+xml", "json", "octet-stream", "soap+xml")),
    *(f"application/{each}" for each in ("x-www-form-urlencoded", "xhtml+xml", "xml")),
)


class DeliveryPolicy(NamedTuple):
    """A part is None where it is not set."""

    retries: Retries | None = None
    per_second: int | None = None
    content_type: str | None = None
    is_final: bool = False
    """Of a topic's: its subscriptions may not override it."""

    def parts(self) -> list[dict[str, Any] | None]:
        return [
            dict(zip(_RETRY_FIELDS, self.retries, strict=True)) if self.retries else None,
            {"maxReceivesPerSecond": self.per_second} if self.per_second else None,
            {"headerContentType": self.content_type} if self.content_type else None,
        ]

    def subscription_text(self) -> str:
        healthy, throttle, request = self.parts()
        return compact(
            {
                "healthyRetryPolicy": healthy,
                "sicklyRetryPolicy": None,
                "throttlePolicy": throttle,
                "requestPolicy": request,
                "guaranteed": False,
            }
        )

    def topic_text(self) -> str:
        retries, *others = zip(_OF_TOPIC, self.parts(), strict=True)
        fields = (retries, (_NO_OVERRIDES, self.is_final), *others)
        return compact({"http": {name: value for name, value in fields if value is not None}})


def effective(topic: DeliveryPolicy, own: DeliveryPolicy | None = None) -> DeliveryPolicy:
    own = topic if own is None or topic.is_final else own
    return DeliveryPolicy(
        own.retries or topic.retries or Retries(),
        own.per_second or topic.per_second,
        own.content_type or topic.content_type or DEFAULT_CONTENT_TYPE,
        topic.is_final,
    )


def of_subscription(text: str | None, is_raw: bool | None = None) -> DeliveryPolicy:
    """Raises `SettingError`. `is_raw` is None where it is not known."""
    known = (*_OF_SUBSCRIPTION, "sicklyRetryPolicy", "guaranteed")
    document = _members(json_object(NAME, text or "{}"), NAME, known)
    return _read(document, _OF_SUBSCRIPTION, _ENVELOPE_TYPES if is_raw is False else _RAW_TYPES)


def of_topic(text: str | None) -> DeliveryPolicy:
    """Raises `SettingError`."""
    document = _members(json_object(NAME, text or "{}"), NAME, ("http",))
    known = (*_OF_TOPIC, _NO_OVERRIDES, "defaultSicklyRetryPolicy")
    http = _members(document.get("http", {}), "http", known)
    is_final = flag(NAME, str(http.get(_NO_OVERRIDES, False))) == "true"
    return _read(http, _OF_TOPIC, _RAW_TYPES)._replace(is_final=is_final)


def _read(
    document: dict[str, Any], names: tuple[str, str, str], content_types: Collection[str]
) -> DeliveryPolicy:
    healthy, throttle, request = names
    limits = _members(document.get(throttle, {}), throttle, ("maxReceivesPerSecond",))
    headers = _members(document.get(request, {}), request, ("headerContentType",))
    content_type = str(headers["headerContentType"]) if headers else None
    if content_type is not None and not (
        content_type.partition(";")[0].strip().lower() in content_types
        and content_type.isascii()
        and content_type.isprintable()
    ):
        raise _ours(
            f"{request}.headerContentType: Invalid value [{content_type}]",
            f"use one of {', '.join(content_types)}",
        )
    return DeliveryPolicy(
        _retries(document[healthy], healthy) if healthy in document else None,
        _number(limits, throttle, "maxReceivesPerSecond", 1) if limits else None,
        content_type,
    )


def _retries(given: object, place: str) -> Retries:
    fields = _members(given, place, _RETRY_FIELDS)
    for name in ("numRetries", "minDelayTarget", "maxDelayTarget"):
        if name not in fields:
            raise invalid_value(NAME, f"{place}.{name} must be specified", f"add `{name}`")
    least = _number(fields, place, "minDelayTarget", 1, _MOST_SECONDS)
    retries = Retries(
        least,
        _number(fields, place, "maxDelayTarget", least, _MOST_SECONDS),
        _number(fields, place, "numRetries", 0, _MOST_RETRIES),
        _number(fields, place, "numMaxDelayRetries", 0),
        _number(fields, place, "numNoDelayRetries", 0),
        _number(fields, place, "numMinDelayRetries", 0),
        str(fields.get("backoffFunction", "linear")).lower(),
    )
    if retries.backoff not in BACKOFF_FUNCTIONS:
        raise _ours(
            f"{place}.backoffFunction: Invalid value [{fields['backoffFunction']}]",
            f"use one of {', '.join(BACKOFF_FUNCTIONS)}",
        )
    if retries.backing_off < 0:
        raise _ours(
            f"{place}.numRetries must be at least the sum of the retries of each phase",
            f"raise `numRetries` to {retries.total - retries.backing_off}",
        )
    if (seconds := sum(retries.delay(each) or 0 for each in range(retries.total))) > _MOST_SECONDS:
        raise invalid_value(
            NAME,
            f"{place}: Total policy retry time cannot be greater than {_MOST_SECONDS} seconds",
            f"use fewer retries or shorter delays; these take {seconds:,} seconds",
        )
    return retries


def _members(given: object, place: str, known: Collection[str]) -> dict[str, Any]:
    """Without those that are null."""
    if not isinstance(given, dict):
        raise _ours(f"{place} must be a JSON object", f"make `{place}` an object")
    for name in given:
        if name not in known:
            remedy = f"`{place}` takes {', '.join(known)}"
            raise invalid_value(NAME, f"Unexpected JSON member: {name}", remedy)
    return {name: value for name, value in given.items() if value is not None}


def _number(fields: dict[str, Any], place: str, name: str, least: int, most: int = 2**31) -> int:
    number = whole_number(fields.get(name, 0))
    if number is None:
        raise _ours(f"{place}.{name} must be a whole number", f"give `{name}` a whole number")
    if number < least:
        raise invalid_value(NAME, f"{place}.{name} must be >= {least}", f"raise `{name}`")
    if number > most:
        raise _ours(f"{place}.{name} must be <= {most}", f"lower `{name}`")
    return number


def _ours(reason: str, remedy: str) -> SettingError:
    return invalid_value(NAME, reason, remedy, is_recorded=False)
