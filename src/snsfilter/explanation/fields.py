"""Look values up in a parsed message, in time that is linear in its size at any depth."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

Document = dict[str, Any]

# Every field repeats its parents' keys, so unbounded paths could be far larger than the message.
_LONGEST_PATH = 300


class Located(NamedTuple):
    """A value, and the keys and array indexes that lead to it."""

    value: Any
    step: str | int = ""
    parent: Located | None = None

    @property
    def is_scalar(self) -> bool:
        return not isinstance(self.value, dict | list)

    @property
    def place(self) -> str:
        """Such as `items[1].sku`."""
        steps, found = [], self
        while found.parent is not None:
            steps.append(f"[{found.step}]" if isinstance(found.step, int) else f".{found.step}")
            found = found.parent
        return "".join(reversed(steps)).removeprefix(".")


def find(document: Document | list[Any], path: str) -> Iterator[Located]:
    """The scalars, objects and empty arrays at a dot-joined path, in text order."""
    pending = [(Located(document), 0)]
    while pending:
        found, start = pending.pop()
        value = found.value
        if isinstance(value, list) and value:
            pending += [(Located(value[i], i, found), start) for i in reversed(range(len(value)))]
        elif start > len(path):
            yield found
        elif isinstance(value, dict):
            for key in reversed(value):
                if path.startswith(key, start):
                    end = start + len(key)
                    if end == len(path) or path[end] == ".":
                        pending.append((Located(value[key], key, found), end + 1))


def walk(document: Document, wanted: Iterable[str] = ()) -> Iterator[tuple[str, Any]]:
    """The path and value of each scalar, object and array, but for very long paths not `wanted`."""
    longest = max([_LONGEST_PATH, *map(len, wanted)])
    pending = list(reversed(document.items()))
    while pending:
        path, value = pending.pop()
        if len(path) > longest:
            continue
        yield path, value
        if isinstance(value, dict):
            pending += [(f"{path}.{key}", inner) for key, inner in reversed(value.items())]
        elif isinstance(value, list):
            pending += [(path, element) for element in reversed(value)]


def all_fields(document: Document) -> Iterator[tuple[str, Any]]:
    """Only the scalars."""
    return (field for field in walk(document) if not isinstance(field[1], dict | list))
