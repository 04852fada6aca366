"""What became of a message, in words, for the log, the page and tests."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from textwrap import indent
from typing import NamedTuple

from snsfilter.base.secrets import masked
from snsfilter.base.text import printable
from snsfilter.broker.topics.publication import Failure, Publication
from snsfilter.sns import Delivered, Filtered


class NamedOutcome(NamedTuple):
    name: str
    text: str
    """The outcome, and on further lines why a filter stopped the message."""
    is_delivered: bool
    is_filtered: bool


def summary(publication: Publication) -> str:
    """Who has the message, and how many do not."""
    routing, compiled = publication.routing, publication.compiled
    if routing is None:
        return "nobody; a duplicate"
    passed, names, failed = routing.delivered, compiled.names, ""
    filtered_out = compiled.reachable - len(passed) - len(routing.dropped)
    if (publication.unsettled or routing.dropped) and (failures := publication.failures()):
        passed = [index for index in passed if index not in failures]
        failed = f"; failed for {', '.join(names[index] for index in failures)}"
    receivers = ", ".join(map(names.__getitem__, passed))
    return f"{receivers or 'nobody'}{_filtered_out(filtered_out)}{failed}"


@lru_cache(maxsize=1024)
def _filtered_out(count: int) -> str:
    return f"; {count:,} filtered out" if count else ""


def log_entry(publication: Publication, verbose: bool) -> str:
    """A failure always has its cause, since nothing else would show it."""
    entry = f"{publication.topic.name} {publication.message.message_id} -> {summary(publication)}"
    if verbose:
        misses = [f"{v.name}: {v.text}" for v in verdicts(publication) if not v.is_delivered]
    elif failures := publication.failures():
        names = publication.compiled.names
        misses = [printable(f"{names[at]}: failed: {each}") for at, each in failures.items()]
    else:
        return entry
    return "\n".join([entry, *(indent(masked(miss), "  ") for miss in misses)])


def verdicts(publication: Publication) -> Iterator[NamedOutcome]:
    from snsfilter.explanation.messages import explain_message

    if publication.routing is None:
        return
    explained = explain_message(
        publication.compiled.fanout, publication.message, publication.routing
    )
    compiled = publication.compiled
    for index, routed in enumerate(compiled.fanout.outcomes(publication.routing)):
        outcome = publication.unsettled.get(index, routed)
        if isinstance(outcome, Filtered):
            text = str(explained[compiled.subscriptions[index].arn])
        else:
            text = printable(f"failed: {outcome}" if isinstance(outcome, Failure) else str(outcome))
        is_delivered, is_filtered = isinstance(outcome, Delivered), isinstance(outcome, Filtered)
        yield NamedOutcome(compiled.names[index], text, is_delivered, is_filtered)
