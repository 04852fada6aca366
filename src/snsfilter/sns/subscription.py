"""A subscription, in the one shape that every source yields."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from enum import StrEnum
from functools import cached_property, partial
from typing import Any

from snsfilter.base.errors import InputError, Span
from snsfilter.base.secrets import masked_endpoint, without_hidden
from snsfilter.base.text import listed, quoted
from snsfilter.base.unknown import Unknown
from snsfilter.policy import Checked, Policy, Scope, check, check_once
from snsfilter.policy.syntax import SCOPE_OPTION
from snsfilter.sns.arn import Arn
from snsfilter.sns.targets import Function, JsonText, Queue
from snsfilter.sns.topic import Topic


class Protocol(StrEnum):
    SQS = "sqs"
    LAMBDA = "lambda"
    HTTP = "http"
    HTTPS = "https"
    EMAIL = "email"
    EMAIL_JSON = "email-json"
    SMS = "sms"
    APPLICATION = "application"
    FIREHOSE = "firehose"


@dataclass(frozen=True)
class Filter:
    """A policy and its scope as SNS would be sent them, valid or not."""

    text: str | Unknown | None = None
    scope: str | Unknown = Scope.ATTRIBUTES
    _: KW_ONLY
    span: Span | None = field(default=None, compare=False)
    """The key or argument that gives the policy, which may be written somewhere else."""
    has_keys: bool = False
    """Of an unknown text: it is sure to filter, whatever its values turn out to be."""
    scope_option: str = field(default=SCOPE_OPTION, compare=False, repr=False)
    """How its source spells the setting of the scope."""
    parsed: Policy | None = field(default=None, compare=False, repr=False)

    @cached_property
    def checked(self) -> Checked | None:
        """None when there is no policy, or when it or its scope is not known."""
        if isinstance(self.text, str) and isinstance(self.scope, str):
            return check_once(self.text, self.scope)
        return None

    @property
    def is_usable(self) -> bool:
        """There is no policy, or one that is fully known and that SNS accepts."""
        return self.text is None or bool(self.checked and self.checked.policy)

    @classmethod
    def of(cls, policy: Policy | None) -> Filter:
        """Of a policy that is already parsed."""
        return cls(policy.text, policy.scope, parsed=policy) if policy else cls()

    def __reduce__(self) -> tuple[Any, ...]:
        kept = {name: getattr(self, name) for name in ("span", "has_keys", "scope_option")}
        # Text is far smaller than what is parsed from it.
        return partial(Filter, **kept), (self.text, self.scope)


@dataclass(frozen=True, repr=False)
class Subscription:
    """One subscriber of a topic, with its filter and how SNS delivers to it."""

    name: str
    filter: Filter = field(default=Filter(), repr=False)
    _: KW_ONLY
    subscribed_to: Topic = Topic()  # noqa: RUF009
    protocol: str | None = None
    """In lower case. A `Protocol`, unless SNS would refuse it or the source does not say."""
    endpoint: str | None = None
    target: Queue | Function | None = field(default=None, repr=False)
    """What `endpoint` is, for SQS and Lambda."""
    raw_delivery: bool = False
    confirmed: bool = True
    unreachable: str | None = None
    """The proof that SNS cannot deliver to its endpoint."""
    dead_letters_unreachable: str | None = field(default=None, repr=False)
    is_admitted: bool = field(default=False, compare=False, repr=False)
    """The source shows that its queue or function lets the topic in."""
    may_use_key: bool = field(default=False, compare=False, repr=False)
    """The source shows that its queue has no KMS key, or one that SNS may use."""
    delivery_policy: JsonText = field(default=None, repr=False)
    redrive_policy: JsonText = field(default=None, repr=False)
    dead_letter_queue: Queue | None = field(default=None, repr=False)
    """The one that `redrive_policy` refers to, even if its ARN is not known."""
    role: str | None = field(default=None, repr=False)
    span: Span | None = None
    """Where the subscription is declared."""
    root: str = field(default="", repr=False)
    """Its template or root module, relative to the source."""
    address: str = field(default="", repr=False)
    """What tells it from the others of its root, whatever else the source holds."""
    spelled: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """The properties that say where and how it delivers, with `${...}` for what is not known."""
    deployed: bool = True
    """False when its condition does not hold. Lint still checks it; `load` leaves it out."""
    unknown_existence: Unknown | None = None
    """Why it may not be deployed at all, or more than once. It counts as one."""
    unknown_raw_delivery: Unknown | None = None
    """Why `raw_delivery`, which is then False, may be wrong."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "protocol", protocol_of(self.protocol, self.endpoint))

    def __repr__(self) -> str:
        shown = (each.name for each in fields(self) if each.repr)
        values = {name: getattr(self, name) for name in shown}
        values["endpoint"] = self.endpoint and masked_endpoint(self.endpoint)
        return without_hidden(f"Subscription({', '.join(f'{k}={v!r}' for k, v in values.items())})")

    @property
    def topic(self) -> str | None:
        return self.subscribed_to.name

    @property
    def policy_text(self) -> str | None:
        """What SNS would be sent, valid or not. Raises `InputError` unless it is fully known."""
        text = self.filter.text
        return None if text is None else self._known(text, "policy")

    @property
    def scope(self) -> str:
        """The scope as it is spelled. Raises `InputError` unless it is known."""
        return self._known(self.filter.scope, "scope")

    @cached_property
    def policy(self) -> Policy | None:
        """None when every message passes. Raises `InputError` unless it is known and valid."""
        if parsed := self.filter.parsed:
            return parsed if parsed.filters else None
        if (text := self.policy_text) is None:
            return None
        checked = self.filter.checked or check(text, self.scope)  # An unknown scope raises.
        if checked.policy is None:
            cause = f"SNS would refuse the policy of {quoted(self.name)}: {checked.faults[0]}"
            raise InputError(cause, self.filter.span or self.span) from checked.faults[0]
        return checked.policy if checked.policy.filters else None

    def _known(self, value: str | Unknown, what: str) -> str:
        if isinstance(value, Unknown):
            cause = f"the {what} of {quoted(self.name)} is not fully known: {value}"
            raise InputError(cause, value.span)
        return value


_BY_SERVICE = {"sqs": Protocol.SQS, "lambda": Protocol.LAMBDA, "firehose": Protocol.FIREHOSE}


def protocol_of(written: str | None, endpoint: str | None) -> str | None:
    """In lower case. If none is written, an endpoint's ARN may tell."""
    protocol = (written or "").strip().lower() or None
    if protocol is None and (arn := Arn.parse(endpoint)) and arn.service in _BY_SERVICE:
        return _BY_SERVICE[arn.service].value
    return protocol


def topic_of(subscriptions: Iterable[Subscription]) -> Topic:
    """Raises `InputError` if they are of several: a message is published to one."""
    topics = {each.topic: each.subscribed_to for each in subscriptions}
    if len(topics) > 1:
        names = listed([name or "(none)" for name in topics], 12)
        raise InputError(
            f"the subscriptions are on {len(topics):,} topics, {names}; "
            "choose one, as with `snsfilter.load(source, topic=NAME)`"
        )
    return next(iter(topics.values()), Topic())
