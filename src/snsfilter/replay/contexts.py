"""Judge, once for all the messages that share it, what the native reader leaves open."""

from __future__ import annotations

from enum import IntEnum
from typing import Self

from msgspec import Struct

from snsfilter.fanout import Fanout
from snsfilter.replay.tally import Tally
from snsfilter.sns import Message, publish
from snsfilter.traffic import RecordKind
from snsfilter.traffic.formats import REQUESTS
from snsfilter.traffic.lookalikes import has_request_keys

# `_native/block.pxd` writes these.
_KINDS = tuple(RecordKind)
_HAS_LOST_ATTRIBUTES, _HAS_GROUP_ID, _HAS_DEDUPLICATION_ID, _HOLDS_JSON = 1, 2, 4, 8
_SEPARATOR = b"\xff"
_KEY, _KEPT_AS_STRING, _TAKEN_FOR_ARRAY = range(3)


class Handling(IntEnum):
    """`_native/ledger.pxi` has the same numbers."""

    HAND_OVER = 0
    ROUTE = 1
    LEAVE_OUT = 2


class SharedFacts(Struct):
    kind: RecordKind
    sample: Message
    """Has the topic, the IDs and the lost facts of each such message, and nothing else of them."""
    is_lookalike: bool
    verdict: Handling | None = None
    """None until Python has read one such message, and logged all that is new about it."""

    @classmethod
    def parse(cls, packed: bytes) -> Self:
        flags, (topic, *pieces) = packed[1], packed[2:].split(_SEPARATOR)
        names = [(piece[0], piece[1:].decode()) for piece in pieces]
        lost = {
            name: {"DataType": "String" if mark == _KEPT_AS_STRING else "String.Array"}
            | {"StringValue": "0"}
            for mark, name in names
            if mark != _KEY
        }
        sample = Message(
            "0",
            lost,
            topic.decode() or None,
            group_id="0" if flags & _HAS_GROUP_ID else None,
            deduplication_id="0" if flags & _HAS_DEDUPLICATION_ID else None,
            lost_attributes=bool(flags & _HAS_LOST_ATTRIBUTES),
            lost_types=tuple(lost),
        )
        keys = tuple(name for mark, name in names if mark == _KEY)
        return cls(_KINDS[packed[0]], sample, has_request_keys(keys, bool(flags & _HOLDS_JSON)))

    def judge(self, fanout: Fanout, tally: Tally, *, allow_lost_facts: bool) -> None:
        log, sample = tally.log, self.sample
        in_doubt = not allow_lost_facts and fanout.lost_facts.may_matter(sample)
        if self.kind not in log.kinds:
            return
        if sample.topic in log.left_out:
            self.verdict = Handling.LEAVE_OUT
        elif self.is_lookalike or in_doubt or publish.refusal(sample, fanout.topic):
            self.verdict = Handling.HAND_OVER
        elif sample.topic is None or sample.topic in log.topics:
            for name in fanout.lost_facts.assumed_arrays(sample):
                if name not in log.assumed_arrays:
                    return
            self.verdict = Handling.ROUTE

    def count(self, tally: Tally, count: int) -> None:
        """Add what goes by the context, for messages that were taken natively."""
        log, sample = tally.log, self.sample
        log.kinds[self.kind] += count
        if self.verdict is Handling.LEAVE_OUT and sample.topic:
            log.left_out[sample.topic] += count
            return
        if self.kind in REQUESTS and not publish.has_ids(sample):
            log.ungrouped[sample.topic] += count
        tally.lost_attributes += count * sample.lost_attributes
        for name in sample.lost_types:
            tally.lost_types[name] += count
