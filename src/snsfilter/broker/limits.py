"""The limits of SQS and of the endpoint itself. Those of SNS's rules are in `snsfilter.sns`."""

from typing import NamedTuple

KIB = 1024
MIB = 1024 * KIB
DAY = 24 * 60 * 60


class Setting(NamedTuple):
    """A queue attribute that is a whole number."""

    least: int
    most: int
    default: int | None


QUEUE_SETTINGS = {
    "DelaySeconds": Setting(0, 900, 0),
    "MaximumMessageSize": Setting(KIB, MIB, MIB),
    "MessageRetentionPeriod": Setting(60, 14 * DAY, 4 * DAY),
    "ReceiveMessageWaitTimeSeconds": Setting(0, 20, 0),
    "VisibilityTimeout": Setting(0, 43_200, 30),
    "KmsDataKeyReusePeriodSeconds": Setting(60, DAY, None),
}
BATCH_ENTRIES = 10
BATCH_BYTES = MIB
MESSAGES_PER_RECEIVE = 10
MESSAGE_ATTRIBUTES = 10
MAX_RECEIVE_COUNT = 1000
DEDUPLICATION_SECONDS = 300
SCOPE_CHANGE_SECONDS = 60
MOVES_PER_SECOND = 500
MOVE_TASKS_KEPT = 10
QUEUES_PER_PAGE = 1000
TAGS = 50
TAG_KEY_LENGTH = 128
TAG_VALUE_LENGTH = 256
RECEIVE_ATTEMPTS_KEPT = 10_000

TOPICS_PER_PAGE = 100
RECENT_MESSAGES = 100
TOKENS_KEPT = 20
REPLAYED_AT_ONCE = 500
POSTS_IN_FLIGHT = 16
"""To one subscription."""
POST_SECONDS = 30
"""AWS's guide says 15, but SNS was recorded waiting for 20."""

MEMORY_BYTES = 4096 * MIB
"""The default for what waiting messages may take, with `MESSAGE_OVERHEAD` for each."""
MESSAGE_OVERHEAD = 600
ATTRIBUTE_OVERHEAD = 350
ENVELOPE_BYTES = 1200
DEDUPLICATION_BYTES = 700
CLOCK_SECONDS = 36_525 * DAY

CONNECTIONS = 10_000
REQUEST_BYTES = 8 * MIB
"""A 1 MiB message grows sixfold if JSON escapes all of it."""
HEAD_BYTES = 64 * KIB
REQUEST_SECONDS = 30
"""From a request's first byte to its last, and for a client to take its reply."""
BUFFERED_BYTES = 256 * MIB
"""What all unfinished requests may hold together."""
