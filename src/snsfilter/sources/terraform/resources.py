"""What is known of a resource or data source before it is deployed, topics above all."""

from __future__ import annotations

import re
from dataclasses import replace

from snsfilter.base.errors import Span
from snsfilter.base.text import quoted
from snsfilter.sources.terraform.instances import Instance
from snsfilter.sources.terraform.values import (
    PartialText,
    Primitive,
    UnknownValue,
    Value,
    is_null,
    wrap,
)

SNS_MODULE = re.compile(
    r"(registry\.(terraform\.io|opentofu\.org)/)?terraform-aws-modules/sns/aws"
    r"|.*github\.com[/:]terraform-aws-modules/terraform-aws-sns(\.git)?(\?.*)?"
)

_TOPIC_TYPES = ("aws_sns_topic", "awscc_sns_topic")
_NAME_ARGUMENTS = {"aws_sqs_queue": "name", "aws_lambda_function": "function_name"}
_IDENTIFIERS = ("arn", "id", "topic_arn", "url")
_META_ARGUMENTS = ("count", "for_each", "provider", "depends_on")


def known_text(value: Value | None) -> str | None:
    return value.value if isinstance(value, Primitive) and isinstance(value.value, str) else None


def is_on(flag: Value | None) -> bool:
    return isinstance(flag, Primitive) and flag.value in (True, "true", "1")


def is_off(flag: Value | None) -> bool:
    return isinstance(flag, Primitive) and flag.value in (False, "false", "0")


def at_deploy_time(instance: Instance, name: str, span: Span, *, is_filled: bool) -> UnknownValue:
    label = f"{instance.address}.{name}"
    reason = f"{quoted(label)} is known only at deploy time"
    return UnknownValue(reason, span, label=label, is_filled=is_filled)


def resource_attribute(instance: Instance, name: str, span: Span) -> Value:
    """The argument of that name if one is given, since a provider has to keep it."""
    kind, is_data = instance.block.labels[0], instance.block.kind == "data"
    unknown = at_deploy_time(instance, name, span, is_filled=name in _IDENTIFIERS)
    if kind in _TOPIC_TYPES and name in _IDENTIFIERS:
        given = instance.argument("name") or instance.argument("topic_name")
        return _topic_arn(instance, unknown, known_text(given))
    if name == "arn" and kind in _NAME_ARGUMENTS:
        called = known_text(instance.argument(_NAME_ARGUMENTS[kind]))
        return _named(unknown, called) if called else unknown
    is_parameter = kind == "aws_ssm_parameter" and name in ("value", "insecure_value")
    if is_data and is_parameter and (parameter := known_text(instance.argument("name"))):
        return _named(unknown, f"ssm:{parameter}")
    given = None if name in _META_ARGUMENTS else instance.argument(name)
    return unknown if given is None or is_null(given) else given


def sns_module_output(call: Instance, name: str, span: Span) -> Value:
    """An output of `terraform-aws-modules/sns`."""
    is_of_topic = name in ("topic_arn", "topic_id", "topic_name")
    unknown = at_deploy_time(call, name, span, is_filled=is_of_topic)
    if not is_of_topic:
        return unknown
    if is_off(call.argument("create")):
        return wrap(None, span)
    topic = known_text(call.argument("name"))
    is_prefix, is_fifo = call.argument("use_name_prefix"), call.argument("fifo_topic")
    if is_on(is_prefix) or isinstance(is_prefix, UnknownValue) or isinstance(is_fifo, UnknownValue):
        topic = None
    elif topic:
        topic = topic.removesuffix(".fifo") + (".fifo" if is_on(is_fifo) else "")
    if name == "topic_name":
        return wrap(topic, span) if topic else unknown
    return _topic_arn(call, unknown, topic)


def _topic_arn(topic: Instance, arn: UnknownValue, name: str | None) -> UnknownValue:
    if name:
        return _named(arn, name)
    given = topic.argument("name")
    is_fifo = is_on(topic.argument("fifo_topic")) or (
        isinstance(given, PartialText) and str(given.parts[-1]).endswith(".fifo")
    )
    return _named(arn, topic.address + (".fifo" if is_fifo else ""))


def _named(arn: UnknownValue, name: str) -> UnknownValue:
    return replace(arn, label=name, is_filled=True)
