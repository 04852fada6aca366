"""Push applications, their devices, and SMS settings. What is sent to them lands on a queue."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from snsfilter._native import ids
from snsfilter.broker.store import Record
from snsfilter.broker.topics.deliveries import SENDER_ID
from snsfilter.broker.topics.names import allowed_name
from snsfilter.sns import Message, publish
from snsfilter.sns.delivery import text_for

if TYPE_CHECKING:
    from snsfilter.broker.topics import Topics


class MobileEntry(NamedTuple):
    number: int
    arn: str
    attributes: dict[str, str]

    @property
    def kind(self) -> str:
        return "mobile"

    def record(self) -> Record:
        return self.arn, self.attributes


class Mobile:
    def __init__(self, owner: Topics) -> None:
        self._owner, self._store = owner, owner.store
        self.by_arn: dict[str, MobileEntry] = {}
        self._by_number: dict[int, MobileEntry] = {}
        owner.store.restorers["mobile"] = self._restore

    def under(self, prefix: str) -> Iterator[MobileEntry]:
        return (entry for arn, entry in self.by_arn.items() if arn.startswith(prefix))

    def update(self, arn: str, attributes: dict[str, str]) -> None:
        old = self.by_arn.get(arn) or MobileEntry(self._store.new_number(), arn, {})
        self._restore(old.number, (arn, old.attributes | attributes))
        self._store.save(self.by_arn[arn])

    def delete(self, arn: str) -> None:
        if entry := self.by_arn.get(arn):
            self._restore(entry.number, None)
            self._store.delete(entry)

    def send(self, account: str, region: str, protocol: str, target: str, message: Message) -> str:
        """Publish to one phone or device. The queue is named after `protocol`, such as `sms`."""
        size = publish.check(message, is_request=True)
        self._owner.memory.check("Throttled", 429)
        queue = self._owner.queues.create(account, region, allowed_name(protocol.lower()), {})
        attributes = {"Target": {"DataType": "String", "StringValue": target}}
        queue.put(text_for(message, protocol), size, attributes, SENDER_ID)
        message_id = ids.new_id()
        self._owner.notice(f"{target} {message_id} -> queue {queue.name}")
        return message_id

    def _restore(self, number: int, record: Record | None) -> None:
        if old := self._by_number.pop(number, None):
            del self.by_arn[old.arn]
        if record is not None:
            self._by_number[number] = self.by_arn[record[0]] = MobileEntry(number, *record)
