"""Tell from the edited roots alone whether an edit bears on the others."""

from __future__ import annotations

from collections.abc import Sequence

from snsfilter.analysis.identity import ends_of
from snsfilter.analysis.sides import Version, stack_pairs
from snsfilter.analysis.source_changes import Compared
from snsfilter.sources.stack import Stack


def may_reach_other_roots(old: Version, new: Version, compared: Sequence[Compared]) -> bool:
    """Of two versions of which only the edited roots were read: whether the rest matter too."""
    for before, after in stack_pairs(old, new, None):
        kept = _offered(after)
        if any(each not in kept for each in _offered(before)):
            return True
    # Another root may show that two names are of one topic or queue.
    return any(
        change.old and change.may_lose and ends_of(change.old) != ends_of(other)
        for each in compared
        for change in each.changes
        for other in each.new
        if change.old and (other.root, other.address) == (change.old.root, change.old.address)
    )


def may_change_access(old: Version, new: Version) -> bool:
    """Of the same two: whether SNS may reach another root's endpoints differently."""
    return any(
        before.access != after.access
        or any(after.shared_values.get(k, x) != x for k, x in before.shared_values.items())
        for before, after in stack_pairs(old, new, None)
    )


def _offered(stack: Stack) -> list[object]:
    """All that another root can refer to."""
    topics = [
        (t.name, t.fifo, t.max_size, t.content_based_deduplication, t.throughput_scope)
        for t in stack.topics
        if t.root is not None
    ]
    queues = [(q.name, q.fifo, q.max_size) for q in stack.queues if q.root is not None]
    return [*topics, *queues, *stack.shared_values.items(), *stack.shared_access]
