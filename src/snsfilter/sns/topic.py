"""A topic's names and settings."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Self

from snsfilter.base import units
from snsfilter.base.errors import InputError, Span
from snsfilter.sns.arn import Arn
from snsfilter.sns.targets import JsonText, Key

DEFAULT_MAX_SIZE = 256 * 1024
MAX_SIZES = range(1024, 1024 * 1024 + 1)
"""What a topic's `MaximumMessageSize` may be."""
FIFO_SUFFIX = ".fifo"
_NAME = re.compile(r"[A-Za-z0-9_-]{1,256}|[A-Za-z0-9_-]{1,251}\.fifo")


@dataclass(frozen=True, slots=True, repr=False)
class Topic:
    """A setting is None where the source does not show it."""

    name: str | None = None
    """What commands list it as. None when its subscriptions name no topic."""
    _: KW_ONLY
    prefix: str = ""
    other_names: frozenset[str] = frozenset()
    real_name: str | None = None
    """Its name in AWS."""
    arn: Arn | None = None
    root: str | None = None
    """The template or root module that declares it, and its address there."""
    address: str | None = None
    stage: str | None = None
    """Such as `prod`, if its name or the folders that use it say so."""
    fifo: bool | None = None
    content_based_deduplication: bool | None = None
    throughput_scope: str | None = None
    max_size: int = DEFAULT_MAX_SIZE
    archive_policy: JsonText = None
    key: Key | None = None
    access_policy: JsonText = None
    signature_version: str | None = None
    delivery_policy: JsonText = None
    span: Span | None = field(default=None, compare=False)

    @classmethod
    def called(cls, name: str | None) -> Self:
        """All that a name alone tells: only a real name says whether the topic is FIFO."""
        arn = Arn.parse(name)
        is_fifo = is_fifo_name(name)
        fifo = is_fifo if arn or is_fifo else None
        return cls(name, real_name=arn.name if arn else None, arn=arn, fifo=fifo)

    def limited_to(self, max_size: int | None) -> Self:
        """With a size limit that the user gives in place of the source's."""
        return replace(self, max_size=max_size) if max_size else self

    @property
    def names(self) -> frozenset[str]:
        return self.other_names.union(str(x) for x in (self.name, self.real_name, self.arn) if x)

    @property
    def local_name(self) -> str:
        """Without the root's path that a source puts before a name which two topics have."""
        return (self.name or "").removeprefix(self.prefix)

    def is_same(self, other: Topic) -> bool | None:
        """Of topics from two sources, or two versions of one. None if their names do not tell."""
        if not self.name or not other.name:
            return True
        if self.arn and other.arn:
            return self.arn == other.arn
        if self.real_name and other.real_name:
            return self.real_name == other.real_name
        # Other names alone prove nothing: one reference may lead to two topics in turn.
        ours, theirs = self.local_name, other.local_name
        return True if ours == theirs or ours in other.names or theirs in self.names else None

    def __repr__(self) -> str:
        return f"Topic({self.name!r})"


def is_topic_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def is_fifo_name(name: str | None) -> bool:
    """Of a topic or a queue, or of its ARN."""
    return bool(name and name.endswith(FIFO_SUFFIX))


def fifo_named(name: str, is_fifo: bool) -> str:
    """With the suffix exactly if `is_fifo`."""
    return name.removesuffix(FIFO_SUFFIX) + FIFO_SUFFIX * is_fifo


def size_limit(typed: str) -> int:
    """One that a user gives. Raises `InputError` unless SNS would take it."""
    with suppress(InputError):
        if (size := units.size(typed)) in MAX_SIZES:
            return size
    raise InputError(f"SNS allows from 1KiB (1024) to 1MiB (1048576), not {typed!r}")
