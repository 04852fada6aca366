"""Filter policies compiled together for the native engine. They filter, and do nothing else."""

from __future__ import annotations

import sys
from collections.abc import Container, Mapping
from typing import NamedTuple, NoReturn, Self

from snsfilter._native import engine
from snsfilter.policy import Policy, Scope
from snsfilter.sns import FilteredOut
from snsfilter.tree.lower import build_programs


class PlainLimits(NamedTuple):
    """Within these, the filters alone decide who gets a message that Publish accepts."""

    most_bytes: int = sys.maxsize
    most_attributes: int = sys.maxsize


class FilterSet(engine.Engine):
    """A policy of None lets every message through. The indexes in `muted` never match."""

    __slots__ = ("__weakref__", "policies")
    policies: tuple[Policy | None, ...]

    def __new__(
        cls,
        named: Mapping[str, Policy | None],
        muted: Container[int] = (),
        limits: PlainLimits = PlainLimits(),  # noqa: B008
    ) -> Self:
        policies = tuple(named.values())
        active = [None if at in muted else policy for at, policy in enumerate(policies)]
        unfiltered = [
            at
            for at, policy in enumerate(policies)
            if not (policy and policy.filters) and at not in muted
        ]
        programs = build_programs(active)
        filters = super().__new__(
            cls,
            tuple(named),
            unfiltered,
            programs.get(Scope.ATTRIBUTES),
            programs.get(Scope.BODY),
            *limits,
        )
        object.__setattr__(filters, "policies", policies)
        return filters

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a {type(self).__name__} cannot be changed; build a new one")

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)


def reason(scope: Scope, faults: int) -> FilteredOut:
    """Why a policy of this scope did not match a message with these fault flags."""
    if scope is Scope.BODY:
        is_invalid = faults & engine.HAS_INVALID_BODY
        return FilteredOut.INVALID_MESSAGE_BODY if is_invalid else FilteredOut.MESSAGE_BODY
    if faults & engine.HAS_NO_ATTRIBUTES:
        return FilteredOut.NO_MESSAGE_ATTRIBUTES
    is_invalid = faults & engine.HAS_INVALID_ATTRIBUTES
    return FilteredOut.INVALID_ATTRIBUTES if is_invalid else FilteredOut.MESSAGE_ATTRIBUTES
