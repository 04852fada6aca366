"""Find the values that a file names for a variable, by evaluating it with one that none has."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

PROBE = "zzProbedValue"


def values_fitting(pattern: str, names: Iterable[str]) -> Iterator[str]:
    """What `PROBE` must be for `pattern` to be one of the names."""
    if pattern == PROBE:
        return iter(names)
    before, *others = map(re.escape, pattern.split(PROBE))
    fitting = re.compile(before + r"([\w-]+)" + r"(?:\1)".join(others))
    return (found[1] for name in names if others and (found := fitting.fullmatch(name)))
