"""Read subscriptions from wherever people write them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from snsfilter.sources.json_reader import read_json
from snsfilter.sources.listings import read_listing
from snsfilter.sources.repository import read_text
from snsfilter.sources.yaml_reader import read_yaml
from snsfilter.subscription import Subscription

StrPath = str | os.PathLike[str]


def load(
    source: StrPath,
    *,
    scope: str | None = None,
    variables: Mapping[str, str] | None = None,
    var_files: Iterable[StrPath] = (),
) -> list[Subscription]:
    """The subscriptions of a file or folder, with unique names. `scope` is a bare policy's."""
    path = Path(source)
    read = read_yaml if path.suffix.lower() in (".yaml", ".yml") else read_json
    document = read(read_text(path), str(path))
    listed = read_listing(document, path.stem, named=True)
    if listed is None:
        return [Subscription(path.stem, document, scope, span=document.span)]
    return listed
