"""Names that AWS allows, for topics and queues that have none of their own."""

from __future__ import annotations

import re
from collections.abc import Container
from itertools import chain, count

from snsfilter.sns.topic import FIFO_SUFFIX

LONGEST_TOPIC_NAME = 256
LONGEST_QUEUE_NAME = 80


def allowed_name(
    wanted: str,
    is_fifo: bool = False,
    taken: Container[str] = (),
    longest: int = LONGEST_QUEUE_NAME,
) -> str:
    """The nearest name to `wanted` that is not taken."""
    wanted, suffix = wanted.removesuffix(FIFO_SUFFIX), FIFO_SUFFIX if is_fifo else ""
    stem = re.sub(r"[^A-Za-z0-9_-]+", "-", wanted)
    stem = (stem if stem == wanted else stem.strip("-")) or "unnamed"
    endings = chain([suffix], (f"-{number}{suffix}" for number in count(2)))
    names = (stem[: longest - len(ending)] + ending for ending in endings)
    return next(name for name in names if name not in taken)
