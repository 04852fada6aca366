"""Prove what policies mean: find a message, compare two policies, shrink one, survey a topic."""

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
