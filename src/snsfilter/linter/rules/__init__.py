"""The rules. Importing a module registers those in it."""

from snsfilter.linter.rules import (
    attributes,
    coverage,
    mistakes,
    refusals,
    topics,
    unverified,
)

__all__ = [
    "attributes",
    "coverage",
    "mistakes",
    "refusals",
    "topics",
    "unverified",
]
