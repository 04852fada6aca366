"""What an access policy lets through: allowed, denied, or not known.

A document is decoded JSON. Any part may be an `Unknown`, and any string may hold symbols.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from snsfilter.base.text import quoted
from snsfilter.sns.arn import ARN_START, Arn, last_element
from snsfilter.sns.symbols import Truth, all_of, any_of, equal, like, negated, symbol

SNS_PRINCIPAL = "sns.amazonaws.com"
SEND_MESSAGE, INVOKE = "sqs:SendMessage", "lambda:InvokeFunction"

_POLICY_VARIABLE = re.compile(r"\$\{[^}]*\}")
_SOME_TEXT = symbol(0xFFFF)
_SOME_ARN = ARN_START + _SOME_TEXT
_OPERATOR = re.compile(
    r"(forallvalues:|foranyvalue:)?(?:string|arn|(?=bool))(not)?"
    r"(equalsignorecase|equals|like|bool)(ifexists)?"
)


class DenialCause(StrEnum):
    NO_POLICY = "no-policy"
    NOT_ALLOWED = "not-allowed"
    EXPLICIT_DENY = "explicit-deny"
    MANAGED_KEY = "managed-key"


class AccessRequest(NamedTuple):
    """By a `service`, or else by someone in an `account`."""

    action: str
    resource: str
    context: Mapping[str, str | None]
    """By key in lower case. None is a key that is absent; one that is not here is not known."""
    service: str | None = None
    account: str | None = None

    @property
    def source(self) -> str:
        """The ARN of what the service acts for."""
        return self.context.get("aws:sourcearn") or ""


class Denial(NamedTuple):
    cause: DenialCause
    request: AccessRequest
    statement: int | None = None
    """The index of the `Deny`, or of the `Allow` that came nearest."""
    element: str | None = None
    """What that `Allow` failed on: `Principal`, `Action`, `Resource` or `Condition`."""
    key: str | None = None
    """The alias of the key that AWS manages."""

    def __str__(self) -> str:
        action = self.request.action
        match self.cause:
            case DenialCause.NO_POLICY:
                return f"it has no policy, so nothing allows {action}"
            case DenialCause.MANAGED_KEY:
                return f"it is encrypted with {quoted(self.key or '')}, a key that SNS may not use"
            case DenialCause.EXPLICIT_DENY:
                return f"statement {(self.statement or 0) + 1} of its policy denies {action}"
        text = f"its policy does not allow {action}"
        if self.statement is None:
            return text
        return f"{text}: the {self.element} of statement {self.statement + 1} does not match"

    @property
    def grant(self) -> dict[str, Any] | None:
        """The statement to add, where one would help."""
        request = self.request
        if self.cause in (DenialCause.MANAGED_KEY, DenialCause.EXPLICIT_DENY):
            return None
        allowing = statement(request.action, request.resource, request.source)
        return allowing if request.service else allowing | {"Principal": {"AWS": request.account}}


class Decision(NamedTuple):
    allowed: Truth
    denial: Denial | None = None
    """Given exactly when `allowed` is False."""


def statement(action: object, resource: object, topic: object) -> dict[str, Any]:
    """One that lets SNS in: for one topic, or with None for any."""
    return {
        "Effect": "Allow",
        "Principal": {"Service": SNS_PRINCIPAL},
        "Action": action,
        "Resource": resource,
        **({"Condition": {"ArnEquals": {"aws:SourceArn": topic}}} if topic else {}),
    }


def of_permission(principal: str, action: str, source_arn: str, account: str) -> dict[str, Any]:
    """The policy that Lambda makes of one permission. What is not given is empty."""
    allowing = statement(action, "*", source_arn)
    allowing["Principal"] = {"Service": principal, "AWS": principal}
    if account:
        allowing.setdefault("Condition", {})["StringEquals"] = {"aws:SourceAccount": account}
    return {"Statement": [allowing]}


def from_topic(action: str, resource: str, topic_arn: str) -> AccessRequest:
    """What SNS asks of a queue, a function or a key when it delivers."""
    context: dict[str, str | None] = {
        "aws:sourcearn": topic_arn,
        "aws:securetransport": "true",
        "aws:principalisawsservice": "true",
        "aws:principalservicename": SNS_PRINCIPAL,
        **dict.fromkeys(("aws:sourcevpc", "aws:sourcevpce", "aws:principalorgid")),
    }
    if arn := Arn.parse(topic_arn):
        context |= dict.fromkeys(("aws:sourceaccount", "aws:sourceowner"), arn.account)
    return AccessRequest(action, resource, context, service=SNS_PRINCIPAL)


def from_account(action: str, resource: str, account: str) -> AccessRequest:
    context = {
        **dict.fromkeys(("aws:principalaccount", "aws:sourceowner"), account),
        "aws:principalisawsservice": "false",
        "aws:sourcearn": None,
    }
    return AccessRequest(action, resource, context, account=account)


def to_queue(policy: object, key: str | None, queue_arn: str, topic_arn: str) -> Decision:
    """Whether a topic can send to a queue. `key` is the queue's `KmsMasterKeyId`."""
    request = from_topic(SEND_MESSAGE, queue_arn, topic_arn)
    verdict = evaluate(policy, request)
    if verdict.allowed is not False and (denial := by_managed_key(key, request)):
        return Decision(False, denial)
    return verdict


def to_key(policy: object, sending: AccessRequest) -> list[Decision]:
    """Of each thing that SNS needs of the key of a queue, when it is `sending` to that.

    AWS does not say whether KMS then sees the topic or the queue as the source.
    """
    decisions = []
    for action in ("kms:GenerateDataKey", "kms:Decrypt"):
        sources = sending.source, sending.resource
        first, other = (evaluate(policy, from_topic(action, _SOME_ARN, s)) for s in sources)
        is_open = first.denial and other.allowed is not False
        decisions.append(Decision(None) if is_open else first)
    return decisions


def may_be_sns(principal: str) -> bool:
    return like("sns.*", principal.lower()) is not False


def to_topic(policy: object, action: str, topic_arn: Arn, account: str) -> Decision:
    """The owner's own IAM policies may allow it, so only a `Deny` stops the owner."""
    verdict = evaluate(policy, from_account(action, str(topic_arn), account))
    is_denied = verdict.denial and verdict.denial.cause is DenialCause.EXPLICIT_DENY
    return verdict if is_denied or account != topic_arn.account else Decision(True)


def by_managed_key(key: str | None, request: AccessRequest) -> Denial | None:
    """No key that AWS manages lets SNS encrypt for a queue, and none can be changed."""
    alias = last_element(key or "")
    is_managed = alias.startswith("alias/aws/")
    return Denial(DenialCause.MANAGED_KEY, request, key=alias) if is_managed else None


def evaluate(policy: object, request: AccessRequest) -> Decision:
    """`policy` is None where there is none."""
    if policy is None:
        return Decision(False, Denial(DenialCause.NO_POLICY, request))
    if not isinstance(policy, Mapping):
        return Decision(None)
    allows: list[Truth] = []
    denies: list[Truth] = []
    misses = []
    for index, written in enumerate(_each(policy.get("Statement", []))):
        if not isinstance(written, Mapping):
            allows.append(None)
            denies.append(None)
            continue
        elements = _elements(written, request)
        applies, effect = all_of(elements.values()), written.get("Effect")
        allows.append(all_of([applies, _text_test(effect, lambda text: equal(text, "Allow"))]))
        denies.append(all_of([applies, _text_test(effect, lambda text: equal(text, "Deny"))]))
        if denies[-1]:
            return Decision(False, Denial(DenialCause.EXPLICIT_DENY, request, index))
        failed = [name for name, truth in elements.items() if truth is False]
        if effect == "Allow" and len(failed) == 1:
            misses.append((index, failed[0]))
    if any_of(allows) is False:
        # A statement for other actions or callers is the less likely to be the one meant.
        nearest = min(misses, key=lambda miss: miss[1] in ("Action", "Principal"), default=())
        return Decision(False, Denial(DenialCause.NOT_ALLOWED, request, *nearest))
    return Decision(all_of([any_of(allows), negated(any_of(denies))]))


def _elements(statement: Mapping[str, Any], request: AccessRequest) -> dict[str, Truth]:
    def element(name: str, test: Callable[[object], Truth], absent: Truth) -> Truth:
        if name in statement:
            return test(statement[name])
        return negated(test(statement[f"Not{name}"])) if f"Not{name}" in statement else absent

    def is_action(given: object) -> Truth:
        return _any_text(given, lambda text: like(text.lower(), request.action.lower()))

    def is_resource(given: object) -> Truth:
        # SQS once spelled a queue as `/account/name`.
        return _any_text(given, lambda t: None if t[:1] == "/" else like(t, request.resource))

    return {
        "Principal": element("Principal", lambda given: _is_principal(given, request), False),
        "Action": element("Action", is_action, False),
        # SQS takes a statement with no resource, and what it then covers is not documented.
        "Resource": element("Resource", is_resource, None),
        "Condition": _holds(statement.get("Condition", {}), request),
    }


def _is_principal(given: object, request: AccessRequest) -> Truth:
    if not isinstance(given, Mapping):
        return _any_text(given, lambda text: equal(text, "*"))

    def is_service(text: str) -> Truth:
        if not request.service:
            return False
        # An opt-in Region has a principal of its own. `*` and other letter case are not documented.
        is_recased = text != request.service == text.lower()
        is_unsure = is_recased or text == "*" or like("sns.*.amazonaws.com", text)
        return None if is_unsure else equal(text, request.service)

    def is_account(text: str) -> Truth:
        if request.account is None:
            return equal(text, "*")
        if text in ("*", request.account) or like(f"arn:*:iam::{request.account}:root", text):
            return True
        # Which of the account's roles is calling is not known.
        return False if like(f"*{request.account}*", text) is False else None

    services, accounts = given.get("Service", []), given.get("AWS", [])
    return any_of([_any_text(services, is_service), _any_text(accounts, is_account)])


def _holds(conditions: object, request: AccessRequest) -> Truth:
    if not isinstance(conditions, Mapping):
        return None
    truths: list[Truth] = []
    for operator, keys in conditions.items():
        if isinstance(keys, Mapping):
            truths += [_test(str(operator).lower(), *each, request) for each in keys.items()]
        else:
            truths.append(None)
    return all_of(truths)


def _test(operator: str, key: object, values: object, request: AccessRequest) -> Truth:
    if (key := str(key).lower()) not in request.context:
        return None
    actual = request.context[key]
    if operator == "null":
        return _any_text(values, lambda text: equal(text.lower(), str(actual is None).lower()))
    if not (found := _OPERATOR.fullmatch(operator)):
        return None
    quantifier, is_negative, comparison, if_exists = found.groups()
    if actual is None:
        return bool(if_exists) or (
            quantifier == "forallvalues:" if quantifier else bool(is_negative)
        )
    if comparison == "like" or operator.removeprefix(quantifier or "").startswith("arn"):
        truth = _any_text(values, lambda text: like(text, actual))
    elif comparison == "equals":
        truth = _any_text(values, lambda text: equal(text, actual))
    else:
        truth = _any_text(values, lambda text: equal(text.lower(), actual.lower()))
    return negated(truth) if is_negative else truth


def _any_text(given: object, test: Callable[[str], Truth]) -> Truth:
    return any_of(_text_test(each, test) for each in _each(given))


def _text_test(given: object, test: Callable[[str], Truth]) -> Truth:
    if isinstance(given, bool | int):
        return test(str(given).lower())
    return test(_POLICY_VARIABLE.sub(_SOME_TEXT, given)) if isinstance(given, str) else None


def _each(given: object) -> Iterable[object]:
    return given if isinstance(given, list | tuple) else [given]
