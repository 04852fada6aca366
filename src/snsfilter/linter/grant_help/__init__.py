"""Say how to let SNS in, with the statement to add as the source's own tool writes it."""

from __future__ import annotations

from snsfilter.linter.grant_help import templates, terraform
from snsfilter.linter.grant_help.statements import place_of
from snsfilter.sources import Stack
from snsfilter.sources.obstacles import Barrier, Obstacle, Route

_MOST_TOPICS = 20


def help_for(route: Route, obstacle: Obstacle, stack: Stack) -> str:
    holder = obstacle.holder
    is_terraform = (holder or route.resource).is_terraforms
    match obstacle.barrier:
        case Barrier.FIFO:
            return "use a standard queue for the dead letters of a standard topic"
        case Barrier.OTHER_PLACE:
            return "use a dead-letter queue of the subscription's account, in the topic's Region"
        case Barrier.DENY if holder:
            return f"narrow the `Deny` in {place_of(holder)}"
        case Barrier.POLICY | Barrier.RIVAL_POLICIES if holder and holder.value("IsImplied"):
            return (
                f"the deploy tool writes {place_of(holder)} for one sender: use another queue, or "
                "declare that sender's subscription and one policy for them all yourself"
            )
        case Barrier.RIVAL_POLICIES:
            return "keep one policy for the queue, with the statements of them all"
        case Barrier.MANAGED_KEY:
            managed = (
                "sqs_managed_sse_enabled = true" if is_terraform else "SqsManagedSseEnabled: true"
            )
            return f"use `{managed}` in its place, or a key of your own whose policy admits SNS"
    # A queue keeps one policy, so its first must admit all its topics.
    senders = stack.routes_beside(route) if obstacle.barrier is Barrier.NO_POLICY else []
    senders = senders if 0 < len(senders) <= _MOST_TOPICS else [route]
    return (terraform.advice if is_terraform else templates.advice)(route, obstacle, senders)
