"""The settings of access that `ignore_changes` leaves to something other than Terraform."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import partial

from snsfilter.sources.resources import Kind
from snsfilter.sources.terraform.blocks import Block
from snsfilter.sources.terraform.declared import Declared
from snsfilter.sources.terraform.expressions import Constant, Expression, Name, Object, parts_of
from snsfilter.sources.terraform.values import UnknownValue, known_text, wrap

IGNORED = "ignore_changes"
_OF_ACCESS = {
    "aws_sqs_queue": ("policy", "kms_master_key_id"),
    "aws_sqs_queue_policy": ("policy",),
    "aws_kms_key": ("policy",),
    "aws_kms_key_policy": ("policy",),
    "aws_lambda_permission": ("source_arn", "source_account"),
    "aws_ssm_parameter": ("value", "insecure_value"),
}


def ignored_in(block: Block) -> Collection[str]:
    arguments = _OF_ACCESS.get(block.labels[0], ())
    if not (arguments and IGNORED in block.text and (lifecycle := block.get("lifecycle"))):
        return ()
    named = set(_named((lifecycle.blocks or lifecycle.read)(), is_listed=False))
    # What is left out stays unset, but for a queue's policy, which is often set from outside.
    given = [name for name in arguments if block.get(name) or name == "policy"]
    return [name for name in given if not named.isdisjoint((name, "all", "*"))]


def set_elsewhere(found: Declared, ignored: Collection[str]) -> Declared:
    for name in ignored:
        # A parameter that starts with an ARN from AWS, and not a stand-in, keeps it.
        if found.type.kind is Kind.SHARED_VALUE and known_text(found.argument(name)) is None:
            continue
        reason, label = f"`{IGNORED}` lists `{name}`", f"{found.address}.{name}"
        found = found.overridden(name, partial(UnknownValue, reason, found.span, (), label))
    is_own_policy = found.type.needs in ignored
    return found.overridden("is_replaceable", partial(wrap, is_own_policy or None, found.span))


def _named(expression: Expression, *, is_listed: bool) -> Iterator[str | None]:
    """Each is written as a reference, or in quotes."""
    if isinstance(expression, Object):
        for key, value in expression.pairs:
            yield from _named(value, is_listed=IGNORED in _named(key, is_listed=True))
    elif is_listed and isinstance(expression, Name | Constant):
        yield expression.name if isinstance(expression, Name) else known_text(expression.value)
    else:
        for part in parts_of(expression):
            yield from _named(part, is_listed=is_listed)
