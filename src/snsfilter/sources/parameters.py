"""The values that `--var` and `--var-file` give to CloudFormation and Serverless."""

from __future__ import annotations

import re
from collections import ChainMap, UserDict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from snsfilter.base.errors import InputError
from snsfilter.sources.documents import YAML_SUFFIXES, is_json, parse_document
from snsfilter.sources.documents.nodes import (
    Entries,
    Items,
    Node,
    Scalar,
    child,
    fields_of,
    spelling_of,
    text_of,
)
from snsfilter.sources.repository import read_text

STAND_IN = "Given-"
"""Starts a value that stands for whatever a script gives."""

_SHAPES = "expected an object of values, or a list of `ParameterKey` and `ParameterValue`"
# `NAME=VALUE`, in an environment file or in `.tfvars`. Terraform's other values are its own.
_LINE = re.compile(
    r"""^([\w.:-]+) *= *(?:"([^"\\$\n]*)"|(?!null\b)([\w.,:/@+-]+)) *(?: #.*)?$""", re.MULTILINE
)


class GivenVariables(UserDict[str, str]):
    """Notes which names are read, since a misspelt one would leave a default in force unseen."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        super().__init__(variables)
        self.unused = set(variables)

    def __getitem__(self, name: str) -> str:
        self.unused.discard(name)
        return super().__getitem__(name)


def read_parameters(variables: GivenVariables, files: Iterable[Path]) -> Mapping[str, str]:
    """A later file beats an earlier, and `variables` beat both."""
    parameters: dict[str, str] = {}
    for file in files:
        text = read_text(file)
        if is_json(text, file) or file.suffix.lower() in YAML_SUFFIXES:
            for name, value in assignments(parse_document(text, file)):
                if (spelled := parameter_text(value)) is not None:
                    parameters[name] = spelled
        else:
            parameters |= {name: inside or bare for name, inside, bare in _LINE.findall(text)}
    return ChainMap(variables, parameters)


def parameter_text(value: Node | None) -> str | None:
    """Every parameter is a string, and a list is one with commas."""
    if isinstance(value, Items):
        return ",".join(parameter_text(item) or "" for item in value.items)
    return spelling_of(value)


def assignments(document: Node) -> Iterator[tuple[str, Node | None]]:
    if isinstance(document, Entries):
        yield from (fields_of(child(document, "Parameters")) or fields_of(document)).items()
        return
    if not isinstance(document, Items):
        raise InputError(_SHAPES, document.span)
    for item in document.items:
        name, equals, value = (text_of(item) or "").partition("=")
        if equals:
            yield name, Scalar(value, item.span)
        elif key := text_of(child(item, "ParameterKey")):
            yield key, child(item, "ParameterValue")
        else:
            raise InputError(_SHAPES, item.span)
