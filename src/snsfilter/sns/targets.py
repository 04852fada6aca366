"""What a subscription delivers to, and the keys that encrypt it."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field

from snsfilter.base.errors import Span
from snsfilter.base.unknown import Unknown
from snsfilter.sns.arn import Arn

DEAD_LETTERS = "deadLetterTargetArn"
"""The key by which a redrive policy names its queue."""

JsonText = str | Unknown | None
"""A policy as AWS would be sent it. None if there is none, or the source does not show it."""


@dataclass(frozen=True, slots=True)
class Named:
    """Something in AWS that a source declares or only mentions."""

    name: str
    """Its real name if that is known, or else what the source calls it."""
    _: KW_ONLY
    real_name: str | None = None
    arn: Arn | None = None
    root: str | None = None
    """The template or root module that declares it. If none does, no setting is known."""
    address: str | None = None
    """Its address in that root."""
    span: Span | None = field(default=None, compare=False)

    @property
    def identity(self) -> tuple[object, ...]:
        """The same for each mention of it in one stack."""
        return (self.root, self.address) if self.root is not None else (self.arn or self.name,)


class Key(Named):
    """A KMS key. An alias, such as `alias/aws/sqs`, is its real name."""

    __slots__ = ()


class Function(Named):
    """A Lambda function."""

    __slots__ = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Queue(Named):
    """A setting is None where the source leaves it to SQS, or does not show it."""

    fifo: bool | None = None
    content_based_deduplication: bool | None = None
    deduplication_scope: str | None = None
    visibility_seconds: int | None = None
    delay_seconds: int | None = None
    retention_seconds: int | None = None
    wait_seconds: int | None = None
    max_size: int | None = None
    dead_letter_queue: Queue | None = None
    max_receive_count: int | None = None
    key: Key | None = None
