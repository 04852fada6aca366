"""Sign envelopes as SNS does. `cryptography` is slow to import, so it waits for the first key."""

from __future__ import annotations

from base64 import b64encode
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Self

from snsfilter.sns.envelopes import Fields

_SIGNED = (
    "Message",
    "MessageId",
    "Subject",
    "SubscribeURL",
    "Timestamp",
    "Token",
    "TopicArn",
    "Type",
)


def text_to_sign(fields: Fields) -> bytes:
    """No field depends on the subscription, so one signature serves the whole fan-out."""
    return "".join(f"{name}\n{fields[name]}\n" for name in _SIGNED if name in fields).encode()


class SigningKey:
    """Making one takes about 0.1 s, and a signature 1 ms. Both let other threads run."""

    def __init__(self, key: Any) -> None:
        self._key = key

    @classmethod
    def new(cls) -> Self:
        from cryptography.hazmat.primitives.asymmetric import rsa

        return cls(rsa.generate_private_key(public_exponent=65537, key_size=2048))

    @classmethod
    def from_text(cls, pem: str) -> Self:
        from cryptography.hazmat.primitives.serialization import load_pem_private_key

        return cls(load_pem_private_key(pem.encode(), None))

    def text(self) -> str:
        from cryptography.hazmat.primitives import serialization as formats

        pem: bytes = self._key.private_bytes(
            formats.Encoding.PEM, formats.PrivateFormat.PKCS8, formats.NoEncryption()
        )
        return pem.decode()

    def sign(self, fields: Fields, version: str) -> str:
        from cryptography.hazmat.primitives import hashes
        from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15

        digest = hashes.SHA1() if version == "1" else hashes.SHA256()
        return b64encode(self._key.sign(text_to_sign(fields), PKCS1v15(), digest)).decode()

    @cached_property
    def certificate(self) -> bytes:
        """Self-signed, in PEM, and valid wherever a test may set the clock."""
        from cryptography import x509
        from cryptography.hazmat.primitives import hashes, serialization

        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "sns.amazonaws.com")])
        start, end = (datetime(year, 1, 1, tzinfo=UTC) for year in (2000, 2100))
        builder = x509.CertificateBuilder(name, name, self._key.public_key(), 1, start, end)
        return builder.sign(self._key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
