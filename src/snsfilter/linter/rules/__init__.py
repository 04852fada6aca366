"""The rules. Importing a module registers those in it."""

from snsfilter.linter.rules import (
    attributes,
    coverage,
    mistakes,
    proofs,
    refusals,
    samples,
    topics,
    unseen_values,
    unverified,
)

__all__ = [
    "attributes",
    "coverage",
    "mistakes",
    "proofs",
    "refusals",
    "samples",
    "topics",
    "unseen_values",
    "unverified",
]
