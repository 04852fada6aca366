"""Messages on their way, and the envelopes that are made of them when they are first read."""

from __future__ import annotations

import secrets
import threading
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from snsfilter._native import ids, quoting
from snsfilter.broker.memory import held_bytes
from snsfilter.broker.store import Record
from snsfilter.broker.topics.subscription import LiveSubscription
from snsfilter.sns import Message, envelopes
from snsfilter.sns.delivery import text_for
from snsfilter.sns.envelopes import Fields, Signature
from snsfilter.sns.signatures import SigningKey

if TYPE_CHECKING:
    from snsfilter.broker.topics import Topics


class Notification:
    """A message that a topic accepted. All its deliveries share this, and so its signatures."""

    __slots__ = (
        "__weakref__",
        "held",
        "is_replayed",
        "message",
        "sequence_number",
        "signatures",
        "size",
        "time",
        "trace",
        "url",
        "version",
    )

    def __init__(
        self,
        url: str,
        message: Message,
        size: int,
        time: float,
        version: str,
        sequence_number: str | None = None,
        trace: str | None = None,
        is_replayed: bool = False,
    ) -> None:
        self.url = url
        self.message = message
        self.size = size
        self.held = held_bytes(message.body, size)
        self.time = time
        self.version = version
        self.sequence_number = sequence_number
        self.trace = trace
        self.is_replayed = is_replayed
        self.signatures: dict[str, Signature] | None = None
        """By the text that is signed, which differs only with `MessageStructure=json`."""

    def replayed(self) -> Notification:
        facts = (self.message, self.size, self.time, self.version, self.sequence_number)
        return Notification(self.url, *facts, is_replayed=True)

    def record(self) -> Record:
        """Without the URL, which may be another after a restart."""
        m = self.message
        return (
            (m.body, m.attributes, m.topic, m.subject, m.structure, m.group_id, m.deduplication_id),
            m.message_id,
            (self.size, self.time, self.version, self.sequence_number),
            self.trace,
            self.is_replayed,
        )


class Envelope:
    """What a subscription gets, unless that is the bare text."""

    __slots__ = ("_is_signed", "_notification", "_protocol", "_signer", "_subscription_arn")

    def __init__(
        self,
        signer: Signer,
        notification: Notification,
        subscription_arn: str,
        protocol: str | None,
        is_signed: bool,
    ) -> None:
        self._signer = signer
        self._notification = notification
        self._subscription_arn = subscription_arn
        self._protocol = protocol
        self._is_signed = is_signed
        """False where the user has turned signatures off."""

    @property
    def is_slow(self) -> bool:
        notification = self._notification
        if not self._is_signed or not self._has_signature:
            return False
        return text_for(notification.message, self._protocol) not in (notification.signatures or ())

    @property
    def _has_signature(self) -> bool:
        return envelopes.is_signed(self._protocol, self._notification.sequence_number is not None)

    def encode(self) -> bytes:
        notification, protocol = self._notification, self._protocol
        message, url = notification.message, notification.url
        message.timestamp = message.timestamp or envelopes.timestamp(notification.time)
        shared = envelopes.heading(
            message,
            text_for(message, protocol),
            notification.sequence_number,
            notification.is_replayed,
        )
        if not self._has_signature:
            signature = None
        elif self._is_signed:
            signature = self._signer.sign_once(notification, shared)
        else:
            certificate_url = url + self._signer.certificate_path
            signature = envelopes.placeholder_signature(certificate_url, notification.version)
        json = envelopes.wrapped(protocol, shared, message, signature, self._subscription_arn, url)
        return quoting.interleaved(*json)

    def record(self) -> Record:
        return self._notification.record(), self._subscription_arn, self._protocol, self._is_signed


class Confirmation:
    is_slow = True

    def __init__(self, signer: Signer, fields: Fields, version: str, url: str) -> None:
        self._signer = signer
        self.fields = fields
        self._version = version
        self._url = url

    def encode(self) -> bytes:
        signature = self._signer.sign(self.fields, self._version, self._url)
        return quoting.interleaved(
            *envelopes.envelope_json(envelopes.signed(self.fields, signature))
        )

    def record(self) -> Record:
        return {"fields": self.fields, "version": self._version}


class Signer:
    """Called from any thread. The key is made when it is first needed."""

    kind = "signing-key"
    number = 1

    def __init__(self) -> None:
        # Verifiers keep a certificate by its URL, so each key has its own.
        self.certificate_path = f"/SimpleNotificationService-{secrets.token_hex(16)}.pem"
        self.stored_key: str | None = None
        self._key: SigningKey | None = None
        self._lock = threading.Lock()

    def key(self) -> SigningKey:
        with self._lock:
            if self._key is None:
                stored = self.stored_key
                self._key = SigningKey.from_text(stored) if stored else SigningKey.new()
            return self._key

    def sign(self, fields: Fields, version: str, url: str) -> Signature:
        return Signature(version, self.key().sign(fields, version), url + self.certificate_path)

    def sign_once(self, notification: Notification, fields: Fields) -> Signature:
        text = fields["Message"]
        if text not in (notification.signatures or ()):
            with _STRIPES[hash(fields["MessageId"]) % len(_STRIPES)]:
                known = notification.signatures or {}
                if text not in known:
                    signature = self.sign(fields, notification.version, notification.url)
                    notification.signatures = {**known, text: signature}
        assert notification.signatures
        return notification.signatures[text]

    def record(self) -> Record:
        return self.certificate_path, self.stored_key

    def restore(self, number: int, record: Record | None) -> None:
        if record:
            self.certificate_path, self.stored_key = record


# The readers of one message wait for one signature, while other messages are signed alongside.
_STRIPES = [threading.Lock() for _ in range(64)]


class Notifications:
    def __init__(self, owner: Topics) -> None:
        self._owner = owner
        self.signer = Signer()
        self._restored: WeakValueDictionary[tuple[str, bool], Notification] = WeakValueDictionary()
        owner.store.restorers[Signer.kind] = self.signer.restore
        owner.queues.restore_body = self.restore_body

    def keep_key(self) -> None:
        """Where messages outlive the process, so must the key that has signed them."""
        if self.signer.stored_key is None:
            self.signer.stored_key = self.signer.key().text()
            self._owner.store.save(self.signer)

    def body(self, subscription: LiveSubscription, notification: Notification) -> str | Envelope:
        if not subscription.is_wrapped:
            return text_for(notification.message, subscription.protocol)
        is_signed = subscription.url is not None or not self._owner.options.unsigned
        return Envelope(
            self.signer, notification, subscription.arn, subscription.protocol, is_signed
        )

    def confirmation(
        self, subscription: LiveSubscription, kind: str, token: str, url: str
    ) -> Confirmation:
        url = self._owner.options.public_url or url
        sent = envelopes.timestamp(self._owner.clock.now())
        fields = envelopes.confirmation(kind, subscription.arn, token, ids.new_id(), sent, url)
        return Confirmation(self.signer, fields, subscription.topic.signature_version, url)

    def restore(self, record: Record) -> Notification:
        content, message_id, facts, trace, is_replayed = record
        notification = self._restored.get((message_id, is_replayed))
        if notification is None:
            message = Message(*content)
            message.message_id = message_id
            notification = Notification(self._owner.url, message, *facts)
            notification.trace, notification.is_replayed = trace, is_replayed
            self._restored[message_id, is_replayed] = notification
        return notification

    def restore_body(self, record: Record) -> Envelope | Confirmation:
        if isinstance(record, dict):
            return self.restore_confirmation(record)
        return Envelope(self.signer, self.restore(record[0]), *record[1:])

    def restore_confirmation(self, record: Record) -> Confirmation:
        return Confirmation(self.signer, record["fields"], record["version"], self._owner.url)
