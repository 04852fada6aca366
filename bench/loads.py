"""Routers for the generated workloads. Each subscription is named by its index."""

from pathlib import Path

import snsfilter
from bench import workloads

EXPECTED = Path(__file__).parent / "expected"
"""Event Ruler 2.0.1's matches for the first 2,000 messages of each workload."""


def router_of(subscriptions):
    policies = (snsfilter.compile(s["FilterPolicy"], s["FilterPolicyScope"]) for s in subscriptions)
    return snsfilter.Router(dict(enumerate(policies)))


def workload_router(name):
    return router_of(workloads.subscriptions(name))


def hard_router(case):
    return router_of({"FilterPolicy": p, "FilterPolicyScope": "MessageBody"} for p in case.policies)
