"""Route recorded traffic through a topic, and count what happens to it."""

from snsfilter.replay.job import Job
from snsfilter.replay.tally import Sizes, Tally

__all__ = ["Job", "Sizes", "Tally"]
