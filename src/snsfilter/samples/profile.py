"""The values that one key has across the samples."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from snsfilter.explanation.value_types import ValueType, type_of
from snsfilter.reference import Scalar
from snsfilter.sns.publish import NUMBER


class Form(NamedTuple):
    """`"640"` is sent as a String, and spells a Number."""

    sent: ValueType
    spelt: ValueType


class Profile:
    """Counts are of messages, however many values an array has, and cover every sample."""

    def __init__(
        self, messages: int, by_type: Sequence[int], values: Iterable[tuple[Scalar, int]]
    ) -> None:
        self.messages = messages
        self.by_type = dict(zip(ValueType, by_type, strict=True))
        self.values: Counter[Scalar] = Counter()
        """The first 1,000 distinct ones of each type."""
        self.forms: dict[Form, Scalar] = {}
        """With an example of each."""
        for value, count in values:
            self.values[value] += count
            self.forms.setdefault(_form(value), value)

    @cached_property
    def numbers(self) -> list[float]:
        """Sorted."""
        return sorted(
            x for x in self.values if isinstance(x, int | float) and not isinstance(x, bool)
        )


def _form(value: Scalar) -> Form:
    spelt = type_of(value)
    if isinstance(value, str) and NUMBER.fullmatch(value):
        spelt = ValueType.NUMBER
    elif value in ("true", "false"):
        spelt = ValueType.BOOLEAN
    return Form(type_of(value), spelt)
