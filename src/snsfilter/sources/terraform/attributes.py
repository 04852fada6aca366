"""What is known of an attribute or output before a deploy: above all, whose ARN it is."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TypeGuard

from msgspec.structs import replace

from snsfilter.base.errors import Span
from snsfilter.base.text import quoted
from snsfilter.sources.resources import NAME_PROPERTIES, By, Kind
from snsfilter.sources.terraform.ignored_changes import ignored_in
from snsfilter.sources.terraform.instances import META_ARGUMENTS, Instance
from snsfilter.sources.terraform.resource_types import MAIN_TYPES, ResourceType, attribute_called
from snsfilter.sources.terraform.values import (
    Referent,
    UnknownValue,
    Value,
    is_null,
    known_text,
    spelled,
)

_IDENTIFIER = re.compile(r"(.*_|)(arn|id|url|name)")
_LOOKED_UP_BY = {"aws_kms_alias": "name", "aws_kms_key": "key_id"}


def at_deploy_time(label: str, span: Span, referent: Referent | None = None) -> UnknownValue:
    reason = f"{quoted(label)} is known only at deploy time"
    is_lookup = referent and referent.by is not By.ADDRESS
    expression = f"{label}({referent.name})" if referent and is_lookup else label
    return UnknownValue(reason, span, (), expression, referent=referent, is_filled=bool(referent))


def _from_inputs(instance: Instance, name: str, span: Span) -> UnknownValue:
    label, inputs = f"{instance.address}.{name}", spelled(instance.inputs())
    expression = label if inputs == "{}" else f"{label}({inputs})"
    return replace(
        at_deploy_time(label, span), expression=expression, label=label.removesuffix(".arn")
    )


def resource_attribute(instance: Instance, name: str, span: Span) -> Value:
    """The argument of that name if one is given, since a provider has to keep it."""
    known = MAIN_TYPES.get(instance.block.labels[0])
    is_data = instance.block.kind == "data"
    referent = known and (_looked_up if is_data else _declared)(instance, known, name)
    if referent:
        return at_deploy_time(f"{instance.address}.{name}", span, referent)
    given = None if name in META_ARGUMENTS else instance.argument(name)
    if known and known_text(given) is not None and name in ignored_in(instance.block):
        return at_deploy_time(f"{instance.address}.{name}", span)
    if given is not None and not is_null(given):
        return given
    if not is_data and _IDENTIFIER.fullmatch(name):
        is_own_name = known and name == _name_argument(known)
        referent = Referent(By.ADDRESS, instance.address, "Name") if is_own_name else None
        unknown = at_deploy_time(f"{instance.address}.{name}", span, referent)
    else:
        unknown = _from_inputs(instance, name, span)
    return replace(unknown, is_filled=unknown.is_filled or name in ("arn", "id", "url"))


def _name_argument(known: ResourceType) -> str | None:
    return known.argument(NAME_PROPERTIES[known.kind]) if known.kind in NAME_PROPERTIES else None


def _declared(instance: Instance, known: ResourceType, name: str) -> Referent | None:
    if known.kind is Kind.KEY_ALIAS and name in ("arn", "target_key_arn"):
        key = instance.argument("target_key_id")
        return key.referent if isinstance(key, UnknownValue) else None
    is_named = known.kind in NAME_PROPERTIES or known.kind is Kind.KEY
    attribute = attribute_called(known.kind, name) if is_named else None
    return Referent(By.ADDRESS, instance.address, attribute) if attribute else None


def _looked_up(instance: Instance, known: ResourceType, name: str) -> Referent | None:
    if known.kind is Kind.SHARED_VALUE:
        called = name in ("value", "insecure_value") and known_text(instance.argument("name"))
        return Referent(By.SHARED_NAME, f"ssm:{called}") if called else None
    by = _LOOKED_UP_BY.get(known.name) or _name_argument(known)
    attribute = attribute_called(known.kind, name.removeprefix("target_key_"))
    if not (by and attribute and name != by):
        return None
    if isinstance(given := instance.argument(by), UnknownValue):
        return (
            given.referent._replace(attribute=attribute) if _is_own_name(given.referent) else None
        )
    return Referent(By.REAL_NAME, called, attribute) if (called := known_text(given)) else None


def _is_own_name(referent: Referent | None) -> TypeGuard[Referent]:
    return referent is not None and (referent.by, referent.attribute) == (By.ADDRESS, "Name")


def unread_output(call: Instance, name: str, span: Span) -> UnknownValue:
    """Outputs such as `queue_arn` and `queue_url` are taken to be of one resource."""
    if not (found := _IDENTIFIER.fullmatch(name)):
        return _from_inputs(call, name, span)
    referent = Referent(By.ADDRESS, f"{call.address}.{found[1]}arn", found[2].title())
    unknown = at_deploy_time(f"{call.address}.{name}", span, referent)
    naming = ", ".join(_naming_inputs(call, found[1]))
    expression = f"{unknown.expression}({naming})" if naming else unknown.expression
    return replace(unknown, expression=expression, is_filled=False)


def _naming_inputs(call: Instance, stem: str) -> Iterator[str]:
    """What the resource's name follows from. A plain string saves parsing the block."""
    for name in dict.fromkeys((f"{stem}name", "name", "name_prefix", "queue_name", "topic_name")):
        written = re.findall(rf'\s{re.escape(name)}\s*=(?: *("[\w.-]*") *\n)?', call.block.text)
        if call.block.is_whole and all(written):
            yield from written
        elif value := call.argument(name):
            yield spelled(value)
