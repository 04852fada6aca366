"""Read a template as a root, with each of its environments."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from snsfilter.base.errors import InputError
from snsfilter.sources.cloudformation.environments import Assignment, TemplateEnvironments
from snsfilter.sources.cloudformation.nesting import Children
from snsfilter.sources.cloudformation.samconfig import DeployTarget, read_samconfig
from snsfilter.sources.cloudformation.template import Template
from snsfilter.sources.documents import parse_document
from snsfilter.sources.documents.nodes import Node, child, fields_of, outline, text_of
from snsfilter.sources.parameter_files import ParameterFiles
from snsfilter.sources.repository import Repository
from snsfilter.sources.resources import DEFAULT, Root


def read_template(
    document: Node,
    text: str,
    path: Path,
    repository: Repository,
    given: Mapping[str, str],
    used: set[Path],
    parameter_files: ParameterFiles,
) -> Root:
    """`used` gains each other file that is read for it."""
    children = Children(repository, used)
    document = children.with_includes(document, text)
    targets = read_samconfig(path, repository, used)
    for name, parameters in parameter_files.of(document, path, repository, used):
        targets.setdefault(name, DeployTarget(parameters))
    if path.name.endswith(".template.json"):  # As the CDK names a stack's file.
        targets.setdefault(DEFAULT, DeployTarget({}, path.name.removesuffix(".template.json")))

    def template(target: DeployTarget, assigned: Assignment) -> Template:
        return Template(document, given, children, assigned, target)

    default = partial(template, targets.pop(DEFAULT, DeployTarget({})))
    named = {name: template(target, {}) for name, target in targets.items()}
    root = TemplateEnvironments(default, named).root(path)
    root.place = partial(_place_in_assembly, path, repository)
    return root


def _place_in_assembly(path: Path, repository: Repository) -> dict[str, str]:
    """The CDK writes each stack's account, Region and name beside the templates."""
    file = path.with_name("manifest.json")
    try:
        manifest = parse_document(repository.read_text(file), file)
    except InputError:
        return {}
    for name, artifact in fields_of(child(manifest, "artifacts")).items():
        if text_of(child(artifact, "properties", "templateFile")) == path.name:
            stack = text_of(child(artifact, "properties", "stackName")) or name
            return {"environment": outline(child(artifact, "environment")), "stackName": stack}
    return {}
