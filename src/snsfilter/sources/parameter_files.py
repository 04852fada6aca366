"""Find the files of parameters that the AWS CLI or CodePipeline deploys a template with."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from zlib import crc32

from snsfilter.base.errors import InputError, Span
from snsfilter.base.unknown import Unknown
from snsfilter.sources.documents import YAML_SUFFIXES, parse_document
from snsfilter.sources.documents.nodes import Entries, Node, child, fields_of
from snsfilter.sources.parameters import assignments
from snsfilter.sources.repository import Repository, real_path

_FOLDER = re.compile(r"(?i)(?:cfn[-_]?)?(?:param(?:eter)?s?|env(?:ironment)?s?|config|stages)")
_KEY = re.compile(r'"ParameterKey"\s*:\s*"(\w+)"')
_RESOURCES = re.compile(r'"Resources"|^Resources:', re.MULTILINE)
_FILLER = re.compile(r"(?i)[-_.]?(?:param(?:eter)?s?|config(?:uration)?)[-_.]?")


class ParameterFiles:
    """Reads those of each folder once."""

    def __init__(self) -> None:
        self._in_folder: dict[Path, dict[Path, dict[str, Node]]] = {}

    def of(
        self, template: Node, path: Path, repository: Repository, used: set[Path]
    ) -> Iterator[tuple[str, dict[str, Node]]]:
        """By environment: each beside it or in `parameters/`, whose every key it declares."""
        if not (declared := fields_of(child(template, "Parameters")).keys()):
            return
        if path.parent not in self._in_folder:
            read = ((file, _values(file, repository)) for file in _candidates(path.parent))
            self._in_folder[path.parent] = {file: values for file, values in read if values}
        for file, values in self._in_folder[path.parent].items():
            if values.keys() <= declared:
                used.add(real_path(file))
                name = _FILLER.sub("", file.stem.removeprefix(path.stem)).strip("-_.")
                yield name or file.stem, values


def _values(file: Path, repository: Repository) -> dict[str, Node]:
    text = ""
    try:
        text = repository.read_text(file)
        if not _RESOURCES.search(text) and ("ParameterKey" in text or '"Parameters"' in text):
            document = parse_document(text, file)
            if not isinstance(document, Entries) or child(document, "Parameters"):
                return {key: value for key, value in assignments(document) if value}
    except InputError as error:
        if names := _KEY.findall(text):
            why = Unknown(
                str(error), error.span or Span(str(file)), expression=f"{crc32(text.encode()):x}"
            )
            return dict.fromkeys(names, why)
    return {}


def _candidates(folder: Path) -> Iterator[Path]:
    for inner in (folder, *(folder / name for name in _names(folder) if _FOLDER.fullmatch(name))):
        names = (name for name in _names(inner) if not name.endswith(".template.json"))
        suffixes = (".json",) if inner is folder else (".json", *YAML_SUFFIXES)
        yield from (inner / name for name in names if name.lower().endswith(suffixes))


def _names(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []
