"""The statement to add, and where, whichever tool is to write it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from snsfilter.base.text import quoted
from snsfilter.sns import access
from snsfilter.sources.obstacles import Barrier
from snsfilter.sources.resources import Kind, Resource


def statement(barrier: Barrier, arn: object, topics: Iterable[object]) -> dict[str, Any]:
    if barrier is Barrier.KEY_POLICY:
        return access.statement(["kms:Decrypt", "kms:GenerateDataKey*"], "*", None)
    distinct = list({repr(each): each for each in topics}.values())
    return access.statement(access.SEND_MESSAGE, arn, distinct if distinct[1:] else distinct[0])


def whole_policy(allowing: object) -> dict[str, object]:
    return {"Version": "2012-10-17", "Statement": [allowing]}


def place_of(holder: Resource) -> str:
    return f"{quoted(holder.address)} ({holder.span})"


def adding_to(holder: Resource) -> str:
    """A key's first policy replaces the default one, so it must keep the account in."""
    if holder.kind is Kind.KEY and holder.value("KeyPolicy") is None:
        return f"give {place_of(holder)} a policy with your account's own statement and"
    return f"add to the statements of {place_of(holder)}:"
