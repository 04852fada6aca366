"""The values that one key has across the samples, in bounded memory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf

from snsfilter.explanation.value_types import ValueType, type_of
from snsfilter.reference import Scalar
from snsfilter.sns.publish import NUMBER

MOST_VALUES = 1_000
_LONGEST_VALUE = 400

Form = tuple[ValueType, ValueType]
"""A value's kind, and the kind that it spells: `"640"` is a String that spells a Number."""


@dataclass(slots=True)
class Profile:
    """Counts are of messages, however many values an array has."""

    messages: int = 0
    values: Counter[Scalar] = field(default_factory=Counter)
    """The first `MOST_VALUES` distinct ones."""
    forms: Counter[Form] = field(default_factory=Counter)
    examples: dict[Form, Scalar] = field(default_factory=dict)
    lowest: float = inf
    highest: float = -inf
    lost_types: int = 0

    def add(self, values: Iterable[Scalar]) -> None:
        forms, distinct = set(), {}
        for value in values:
            kind = spelt = type_of(value)
            if isinstance(value, str):
                value = value[:_LONGEST_VALUE]
                if NUMBER.fullmatch(value):
                    spelt = ValueType.NUMBER
                elif value in ("true", "false"):
                    spelt = ValueType.BOOLEAN
            elif value is not None and kind is ValueType.NUMBER:
                self.lowest, self.highest = min(self.lowest, value), max(self.highest, value)
            distinct[value] = True
            forms.add((kind, spelt))
            self.examples.setdefault((kind, spelt), value)
        self.messages += bool(forms)
        for form in forms:
            self.forms[form] += 1
        for value in distinct:
            if len(self.values) < MOST_VALUES or value in self.values:
                self.values[value] += 1
