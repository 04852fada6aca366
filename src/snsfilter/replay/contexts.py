"""Judge, once for all the messages that share it, what the native reader leaves open."""

from __future__ import annotations

from enum import IntEnum
from functools import lru_cache
from typing import TYPE_CHECKING

from snsfilter.fanout import Faults
from snsfilter.replay.tally import Tally
from snsfilter.sns import Message, RequestError, publish
from snsfilter.sns.arn import has_all_elements
from snsfilter.sns.delivery import protocols_of
from snsfilter.traffic import RecordKind
from snsfilter.traffic.formats import REQUESTS
from snsfilter.traffic.log import MOST_LISTED
from snsfilter.traffic.lookalikes import has_request_keys

if TYPE_CHECKING:
    from snsfilter.replay.job import Job

# `_native/contexts.pxd` writes these.
_KINDS = tuple(RecordKind)
_HAS_LOST_ATTRIBUTES, _HOLDS_JSON, _IS_STRUCTURED, _IS_TOO_LONG, _IS_EMPTY = 1, 2, 4, 8, 16
_HAS_GROUP_ID, _HAS_DEDUPLICATION_ID, _LACKS_DEFAULT = 32, 64, 128
_SEPARATOR = b"\xff"
_KEY, _NAME, _NAME_WITH_LOST_TYPE = range(3)
_ATTRIBUTE_FIELDS = {3: "DataType", 4: "StringValue", 5: "BinaryValue"}
_MESSAGE_FIELDS = {6: "subject", 7: "group_id", 8: "deduplication_id"}


class Handling(IntEnum):
    """`_native/ledger.pxi` has the same numbers."""

    UNDECIDED = 0
    """Python must read one such message, and log all that is new about it."""
    HAND_OVER = 1
    ROUTE = 2
    REFUSE = 3
    LEAVE_OUT = 4


class SharedFacts:
    """Its `sample` has all that is not plain in each such message, so Publish treats them alike."""

    __slots__ = ("_faults", "_is_for_python", "_job", "_sample", "kind", "refusal", "verdict")

    def __init__(self, job: Job, packed: bytes) -> None:
        flags, (topic, *pieces) = packed[1], packed[3:].split(_SEPARATOR)
        self.kind = _KINDS[packed[0]]
        self.verdict = Handling.UNDECIDED
        self.refusal: RequestError | None = None
        self._job = job
        self._faults: Faults = packed[2]
        self._sample = sample = Message(
            _body_with(flags, job.fanout.topic.max_size),
            topic=topic.decode() or None,
            structure="json" if flags & _IS_STRUCTURED else None,
            group_id="0" if flags & _HAS_GROUP_ID else None,
            deduplication_id="0" if flags & _HAS_DEDUPLICATION_ID else None,
            lost_attributes=bool(flags & _HAS_LOST_ATTRIBUTES),
        )
        keys = self._read(pieces)
        # The reader gives a delivered message's short topic another form.
        is_renamed = sample.topic and not (self.kind in REQUESTS or has_all_elements(sample.topic))
        # It may be too long for only some subscriptions.
        has_limits = flags & _IS_TOO_LONG and job.pairing and job.pairing.max_sizes
        is_lookalike = keys and has_request_keys(keys, bool(flags & _HOLDS_JSON))
        self._is_for_python = bool(is_renamed or has_limits or is_lookalike)
        try:
            publish.check(sample, job.fanout.topic)
        except RequestError as error:
            self.refusal = error.with_traceback(None)

    def _read(self, pieces: list[bytes]) -> list[str]:
        """Gives the keys of a bare body."""
        keys, lost = [], []
        attributes: dict[str, dict[str, str]] = {}
        attribute: dict[str, str] = {}
        for piece in pieces:
            mark, text = piece[0], piece[1:].decode()
            if mark == _KEY:
                keys.append(text)
            elif mark in (_NAME, _NAME_WITH_LOST_TYPE):
                attribute = attributes[text] = {}
                lost += [text] * (mark == _NAME_WITH_LOST_TYPE)
            elif mark in _ATTRIBUTE_FIELDS:
                attribute[_ATTRIBUTE_FIELDS[mark]] = text
            elif mark in _MESSAGE_FIELDS:
                setattr(self._sample, _MESSAGE_FIELDS[mark], text)
            else:
                protocols = protocols_of(self._job.fanout.subscriptions)
                self._faults = tuple(zip(protocols, piece[1:], strict=True))
        self._sample.attributes, self._sample.lost_types = attributes, tuple(lost)
        return keys

    def judge(self, tally: Tally) -> Handling:
        if not self.verdict:
            self.verdict = self._judged(tally)
        return self.verdict

    def _judged(self, tally: Tally) -> Handling:
        log, sample, lost_facts = tally.log, self._sample, self._job.fanout.lost_facts
        if self._is_for_python:
            return Handling.HAND_OVER
        if self.kind not in log.kinds:
            return Handling.UNDECIDED
        if sample.topic and sample.topic not in log.topics and has_all_elements(sample.topic):
            return Handling.LEAVE_OUT if sample.topic in log.left_out else Handling.UNDECIDED
        if self.refusal:
            return Handling.REFUSE
        if not self._job.allow_lost_facts and lost_facts.may_matter(sample):
            return Handling.HAND_OVER
        may_log = sample.lost_types and len(log.assumed_arrays) < MOST_LISTED
        if may_log and not log.assumed_arrays.issuperset(lost_facts.assumed_arrays(sample)):
            return Handling.UNDECIDED
        return Handling.UNDECIDED if tally.examples.wants(self._faults) else Handling.ROUTE

    def count(self, tally: Tally, count: int) -> None:
        """Add what goes by the context, for messages that were taken natively."""
        log, sample = tally.log, self._sample
        log.kinds[self.kind] += count
        if self.verdict is Handling.LEAVE_OUT and sample.topic:
            log.left_out[sample.topic] += count
            return
        if self.kind in REQUESTS and not publish.has_ids(sample):
            log.ungrouped[sample.topic] += count
        if self.verdict is Handling.ROUTE:
            tally.add_alike(sample, self._faults, count)


@lru_cache(maxsize=64)
def _body_with(flags: int, max_size: int) -> str:
    if flags & _IS_EMPTY:
        return ""
    if flags & _IS_TOO_LONG:
        return "0" * (max_size + 1)
    return '{"default":""}' if flags & _IS_STRUCTURED and not flags & _LACKS_DEFAULT else "0"
