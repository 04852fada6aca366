"""What became of a message, in words, for the log, the page and tests."""

from __future__ import annotations

from collections.abc import Iterator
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
    if publication.is_duplicate:
        return "nobody; a duplicate"
    text = ", ".join(publication.receivers()) or "nobody"
    if filtered_out := publication.filtered_out():
        text += f"; {filtered_out:,} filtered out"
    if failures := publication.failures():
        text += f"; failed for {', '.join(name for name, _ in failures)}"
    return text


def log_entry(publication: Publication, *, verbose: bool) -> str:
    """A failure always has its cause, since nothing else would show it."""
    entry = printable(
        f"{publication.topic.name} {publication.message.message_id} -> {summary(publication)}"
    )
    if verbose:
        misses = [f"{v.name}: {v.text}" for v in verdicts(publication) if not v.is_delivered]
    elif failures := publication.failures():
        misses = [printable(f"{name}: failed: {failure}") for name, failure in failures]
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
    for subscription, outcome, *_ in publication.fates():
        if isinstance(outcome, Filtered):
            text = str(explained[subscription.arn])
        else:
            text = printable(f"failed: {outcome}" if isinstance(outcome, Failure) else str(outcome))
        is_delivered, is_filtered = isinstance(outcome, Delivered), isinstance(outcome, Filtered)
        yield NamedOutcome(printable(subscription.name), text, is_delivered, is_filtered)
