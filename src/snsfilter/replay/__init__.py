"""Route recorded traffic through a topic, and count what happens to it."""

from snsfilter.replay.job import Job
from snsfilter.replay.tally import Pairing, Sampled, Sizes, Tally

__all__ = ["Job", "Pairing", "Sampled", "Sizes", "Tally"]
