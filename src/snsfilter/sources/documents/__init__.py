"""Choose between the JSON reader and the YAML reader."""

from __future__ import annotations

from pathlib import Path

from snsfilter.sources.documents.json_reader import read_json, read_json_documents
from snsfilter.sources.documents.nodes import Node

YAML_SUFFIXES = (".yaml", ".yml")


def parse_documents(text: str, path: Path, *, yaml_1_2: bool = False) -> list[Node]:
    """Raises `InputError` if the text is broken. A file may hold any number of documents."""
    if is_json(text, path):
        return read_json_documents(text, str(path))
    # A repository with no YAML to read does not pay for the import.
    from snsfilter.sources.documents.yaml_reader import read_yaml_documents

    return read_yaml_documents(text, str(path), yaml_1_2=yaml_1_2)


def parse_document(text: str, path: Path, *, yaml_1_2: bool = False) -> Node:
    if is_json(text, path):
        return read_json(text, str(path))
    from snsfilter.sources.documents.yaml_reader import read_yaml

    return read_yaml(text, str(path), yaml_1_2=yaml_1_2)


def is_json(text: str, path: Path) -> bool:
    """The suffix decides. With one such as `.template`, which may be either, the text does."""
    suffix = path.suffix.lower()
    return suffix == ".json" or (suffix not in YAML_SUFFIXES and text.lstrip()[:1] in ("{", "["))
