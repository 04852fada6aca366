"""One file of a module, which is parsed only once something that it may declare is looked for."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path

from msgspec import Struct

from snsfilter.base.errors import InputError
from snsfilter.sources.terraform.blocks import Block, json_blocks, native_blocks

Header = tuple[str, ...]
"""A block's kind and the labels before its name, such as `resource` and a type."""

_OVERRIDE = re.compile(r"(.*_)?override\.(tf|tofu)(\.json)?", re.IGNORECASE)
_UNNAMED = ("locals",), ("terraform",), ("moved",)


def is_override(name: str) -> bool:
    return bool(_OVERRIDE.fullmatch(name))


@cache
def _start(header: Header) -> re.Pattern[str]:
    """The end of a header, with the block's name if it has one."""
    between = r'[" \t]*(?:/\*[^*]*\*/[" \t]*)*'
    name = "(?=[{])()" if header in _UNNAMED else r"(?<![\w-])(?=([\w-]+))"
    return re.compile(re.escape(header[-1]) + between + name)


class SourceFile(Struct, eq=False, dict=True):
    path: Path
    text: str
    on_error: Callable[[InputError, Path, str], None]
    is_json: bool
    is_override: bool

    def parse(self) -> Mapping[Header, Mapping[str, list[Block]]]:
        """Its blocks by header and name. A broken file has none."""
        return self._parsed

    @cached_property
    def _parsed(self) -> Mapping[Header, Mapping[str, list[Block]]]:
        read = json_blocks if self.is_json else native_blocks
        found: dict[Header, dict[str, list[Block]]] = {}
        try:
            for block in read(self.text, str(self.path)):
                *labels, name = block.labels or ("",)
                found.setdefault((block.kind, *labels), {}).setdefault(name, []).append(block)
        except InputError as error:
            self.on_error(error, self.path, self.text)
            return {}
        return found

    def blocks(self, header: Header) -> Mapping[str, list[Block]]:
        is_likely = header[-1] in self.text and (self.is_json or _start(header).search(self.text))
        return self.parse().get(header, {}) if is_likely else {}

    def may_declare(self, header: Header) -> Iterable[str]:
        """Names, found without parsing where the syntax allows."""
        if self.is_json or header[-1] not in self.text:
            return self.blocks(header)
        return set(_start(header).findall(self.text))
