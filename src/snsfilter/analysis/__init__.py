"""Prove what policies mean: find a message, compare two policies, shrink one, survey a topic."""

from typing import TYPE_CHECKING

from snsfilter.base.lazy import lazy_names

if TYPE_CHECKING:
    from snsfilter.analysis.changes import Change, diff, diff_subscriptions
    from snsfilter.analysis.overview import Overview, topic
    from snsfilter.analysis.relation import Relation
    from snsfilter.analysis.rewrite.shrinking import Shrunk, shrink
    from snsfilter.analysis.solver.prover import Answer, Outcome, find

__all__ = [
    "Answer",
    "Change",
    "Outcome",
    "Overview",
    "Relation",
    "Shrunk",
    "diff",
    "diff_subscriptions",
    "find",
    "shrink",
    "topic",
]

# Lint needs only the solver.
_HOMES = {
    "Answer": "solver.prover",
    "Change": "changes",
    "Outcome": "solver.prover",
    "Overview": "overview",
    "Relation": "relation",
    "Shrunk": "rewrite.shrinking",
    "diff": "changes",
    "diff_subscriptions": "changes",
    "find": "solver.prover",
    "shrink": "rewrite.shrinking",
    "topic": "overview",
}

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_names(__name__, _HOMES)
