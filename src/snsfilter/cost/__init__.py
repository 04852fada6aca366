"""Estimate a topic's monthly bill, and whether each body filter pays."""

from snsfilter.cost.advice import Advice, Withheld
from snsfilter.cost.cloudwatch import from_cloudwatch
from snsfilter.cost.estimation import Estimate, estimate
from snsfilter.cost.payoff import Payoff, Verdict
from snsfilter.cost.samples import from_samples
from snsfilter.cost.savings import Saving
from snsfilter.cost.settings import Settings
from snsfilter.cost.volume import Traffic, guess

__all__ = [
    "Advice",
    "Estimate",
    "Payoff",
    "Saving",
    "Settings",
    "Traffic",
    "Verdict",
    "Withheld",
    "estimate",
    "from_cloudwatch",
    "from_samples",
    "guess",
]
