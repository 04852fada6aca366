"""Say what SNS would refuse in the subscriptions of a source, and what looks wrong."""

from typing import TYPE_CHECKING

from snsfilter.base.lazy import lazy_names

if TYPE_CHECKING:
    from snsfilter.linter.finding import Finding, Findings, Severity
    from snsfilter.linter.linting import lint

__all__ = ["Finding", "Findings", "Severity", "lint"]

# `diff` places values as lint does, and needs none of the rules.
_LAZY_NAMES = dict.fromkeys(__all__, "finding") | {"lint": "linting"}

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_names(__name__, _LAZY_NAMES)
