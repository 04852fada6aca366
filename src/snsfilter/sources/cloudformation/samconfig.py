"""The parameters that `samconfig.toml` gives a template in each of its environments."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from glob import glob
from pathlib import Path
from typing import Any, NamedTuple

from snsfilter.base.errors import InputError, Span
from snsfilter.sources.config import parse_toml
from snsfilter.sources.documents import parse_document
from snsfilter.sources.documents.nodes import Node, Scalar, to_python
from snsfilter.sources.repository import Repository, real_path
from snsfilter.sources.resources import DEFAULT

_FILE = re.compile(r"samconfig(?:[-_.](.+))?\.(?:toml|ya?ml)")
_SAMPLES = ("example", "sample", "template", "dist")
_USUAL_TEMPLATES = ("template.yaml", "template.yml", "template.json")
_VALUE = r"""(?:"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|((?:\\.|[^\s"\\])*))"""
_OVERRIDE = re.compile(rf"(?:ParameterKey=(\w+),ParameterValue=|\"?(\w+)\"?=){_VALUE}|(file://\S+)")


class DeployTarget(NamedTuple):
    """Where a template is deployed, and the values that replace its defaults there."""

    parameters: Mapping[str, Node]
    stack_name: str | None = None
    region: str | None = None
    is_region_assumed: bool = False
    profile: str | None = None


def read_samconfig(
    template: Path, repository: Repository, used: set[Path]
) -> dict[str, DeployTarget]:
    """By environment, from the nearest such files that deploy this template."""
    real = real_path(template)
    found: dict[str, DeployTarget] = {}
    for up, folder in enumerate(repository.folders_above(real)):
        # One such as `samconfig-prod.toml` is for `--config-file`.
        for named in filter(
            None, map(_FILE.fullmatch, sorted(glob("samconfig*", root_dir=folder)))
        ):
            file = Path(os.path.normpath(template.parent.joinpath(*[".."] * up, named[0])))
            if named[1] not in _SAMPLES and os.path.isfile(file):
                used.add(folder / named[0])
                for section, target in _targets(file, real, repository, used):
                    name = (section == DEFAULT and named[1]) or section
                    found[f"{named[0]}:{section}" if name in found else name] = target
        if found:
            break
    return found


def _targets(
    file: Path, template: Path, repository: Repository, used: set[Path]
) -> Iterator[tuple[str, DeployTarget]]:
    def read_file(name: str) -> object:
        used.add(real_path(path := file.parent / name))
        return _parsed(repository.read_text(path), path)

    text = repository.read_text(file)
    config = _parsed(text, file)
    for name, commands in _table(config).items():
        settings: dict[str, Any] = {}
        for command in ("global", "deploy"):
            settings |= _table(_table(_table(commands).get(command)).get("parameters"))
        built = _table(_table(_table(commands).get("build")).get("parameters"))
        chosen = (
            each.get(key) for each in (built, settings) for key in ("template_file", "template")
        )
        # What `sam build` and `sam package` write is a copy of the usual template.
        named = [
            c for c in chosen if isinstance(c, str) and not re.search(r"\.aws-sam|packaged", c)
        ]
        paths = (real_path(file.parent / each) for each in named[:1] or _USUAL_TEMPLATES)
        if settings and template in paths:
            span = Span(str(file), _line(text, name))
            parameters = dict(_overrides(settings.get("parameter_overrides"), span, read_file))
            place = (settings.get(key) for key in ("stack_name", "region"))
            stack_name, region = (each if isinstance(each, str) else None for each in place)
            yield (
                name,
                DeployTarget(
                    parameters, stack_name, region, profile=str(settings.get("profile", DEFAULT))
                ),
            )


def _parsed(text: str, file: Path) -> object:
    is_toml = file.suffix.lower() == ".toml"
    return parse_toml(text, Span(str(file))) if is_toml else to_python(parse_document(text, file))


def _overrides(
    written: object, span: Span, read_file: Callable[[str], object] | None
) -> Iterator[tuple[str, Node]]:
    if isinstance(written, list):
        for each in written:
            yield from _overrides(each, span, read_file)
    elif isinstance(written, dict):
        for name, value in written.items():
            items = value if isinstance(value, list) else [value]
            texts = (str(each).lower() if isinstance(each, bool) else str(each) for each in items)
            yield name, Scalar(",".join(texts), span)
    elif isinstance(written, str):
        for long, short, double, single, bare, file in _OVERRIDE.findall(written):
            if file and read_file:
                yield from _overrides(read_file(file.removeprefix("file://")), span, None)
            elif file:
                raise InputError("a file of overrides names another, which is not read", span)
            else:
                yield (
                    long or short,
                    Scalar(re.sub(r"""\\([ "'])""", r"\1", double or single or bare), span),
                )


def _line(text: str, environment: str) -> int | None:
    """TOML's reader keeps no places."""
    section = re.search(rf"""^\[?["']?{re.escape(environment)}["']?[.:\]]""", text, re.MULTILINE)
    at = text.find("parameter_overrides", section.end()) if section else -1
    return text.count("\n", 0, at) + 1 if at >= 0 else None


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
