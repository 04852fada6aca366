"""Choose the attribute that mirrors a body field, without disturbing one that is in use."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import count

from snsfilter.base.spelling import outline
from snsfilter.base.text import counted, quoted
from snsfilter.policy import matchers as m
from snsfilter.samples.survey import ARRAY, Agreement, Survey, as_attribute
from snsfilter.sns.publish import name_refusal, text_size

_LONGEST_STEM = 200


@dataclass(frozen=True, slots=True)
class Mirror:
    """An attribute that the publisher must send, with the values of the body field at `path`."""

    name: str
    path: str
    data_type: str
    carried: bool | None
    """Whether every sample already has it, with equal values. None when they cannot tell."""
    evidence: str
    largest_bytes: int = 0


class Mirrors:
    """One attribute for each body field, shared by all the advice for a topic."""

    def __init__(self, survey: Survey, read_by_policies: Collection[str]) -> None:
        self._survey = survey
        self._read_by_policies = read_by_policies
        self._sent: set[str] = set().union(*survey.name_sets)
        self._chosen: set[str] = set()

    def choose(self, path: str, matchers: Iterable[m.Matcher]) -> Mirror:
        name, carried, evidence = self._name(path)
        self._chosen.add(name)
        seen = [as_attribute(values) for values in self._survey.fields[path].values()]
        types = {each["DataType"] for each in seen} | set(filter(None, map(_type_for, matchers)))
        data_type = ARRAY if len(types) > 1 else next(iter(types), "String")
        sizes = (text_size(f"{name}{ARRAY}{each['StringValue']}") for each in seen)
        return Mirror(name, path, data_type, carried, evidence, max(sizes, default=0))

    def _name(self, path: str) -> tuple[str, bool | None, str]:
        survey = self._survey
        spellings = {outline(_stem(each)) for each in (path, path.rpartition(".")[2])}
        similar = sorted(name for name in self._sent - self._chosen if outline(name) in spellings)
        comparisons = {name: survey.compare(path, name) for name in similar}
        for name, found in comparisons.items():
            if found and found.equal and not found.different:
                if not found.missing:
                    return name, True, f"already sent, and equal in {self._samples}"
                # Sending it more often would change what its other readers receive.
                if name not in self._read_by_policies:
                    return (
                        name,
                        False,
                        f"equal where sent, but missing in {self._some(found.missing)}",
                    )
        fresh = next(name for name in _spellings(path) if self._is_free(name))
        if comparisons:
            name, found = next(iter(comparisons.items()))
            return fresh, False if found else None, self._why_not(name, found)
        if survey.shows_attributes:
            return fresh, False, f"not sent in {self._samples}"
        if path in self._read_by_policies:
            return (
                fresh,
                None,
                f"no sample shows that the attribute {quoted(path)} equals the field",
            )
        return fresh, None, "no sample shows whether it is sent"

    def _why_not(self, name: str, found: Agreement | None) -> str:
        if found is None:
            return f"the samples have {quoted(name)}, but lost its type (`--attribute-type`)"
        if found.different:
            return f"new, as {quoted(name)} differs from the field in {self._some(found.different)}"
        return f"new, as {quoted(name)} is missing in {self._some(found.missing)}"

    @property
    def _samples(self) -> str:
        return f"the {counted(self._survey.count, 'sample')} checked"

    def _some(self, number: int) -> str:
        return f"{number:,} of {self._samples}"

    def _is_free(self, name: str) -> bool:
        in_use = (self._sent, self._chosen, self._read_by_policies)
        return name_refusal(name) is None and not any(name in names for names in in_use)


def _spellings(path: str) -> Iterator[str]:
    stem = _stem(path)
    yield stem
    yield f"body.{stem}"
    yield from (f"body{number}.{stem}" for number in count(2))


def _stem(path: str) -> str:
    steps = re.sub(r"[^A-Za-z0-9_.-]", "_", path[:_LONGEST_STEM]).split(".")
    return ".".join(filter(None, steps)) or "field"


def _type_for(matcher: m.Matcher) -> str | None:
    """The type of attribute that this alternative is written for."""
    match matcher:
        case m.Equals(value) | m.EqualsIgnoreCase(value):
            return as_attribute([value])["DataType"]
        case m.EqualsKeyword():
            return ARRAY
        case m.EqualsNumber() | m.Numeric():
            return "Number"
        case m.AnythingBut(excluded):
            return _type_for(excluded[0])
        case m.Exists():
            return None
        case _:
            return "String"
