"""Tell what kind of source a JSON or YAML document is."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from snsfilter.sources.documents.nodes import (
    Entries,
    Entry,
    Items,
    Node,
    Scalar,
    child,
    fields_of,
    items_of,
    text_of,
    to_python,
)

LOOP = "Fn::ForEach::"

_SERVERLESS_VARIABLE = re.compile(r"\$\{\s*(?:(?:self|opt|env|sls|param|ssm|cf):(?!:)|file\()")
# Names and keys that give away a JSON file which a shell's wildcard swept in with the sources.
_OTHER_JSON = {
    *("package.json", "cdk.json", "$schema", "Statement", "compilerOptions", "lockfileVersion"),
    *("dependencies", "devDependencies", "scripts", "ParameterKey", "TemplateBody"),
}


def is_template(document: Node) -> bool:
    """Of CloudFormation or SAM."""
    resources = fields_of(child(document, "Resources"))
    return isinstance(child(document, "AWSTemplateFormatVersion"), Scalar) or any(
        name.startswith(LOOP) or "::" in _type_of(resource) for name, resource in resources.items()
    )


def is_serverless(document: Node) -> bool:
    """A service of the Serverless Framework, or a part that one includes."""
    return _is_service(document) or _is_resources(document) or _is_functions(document)


def as_service(document: Node) -> Node:
    """A part is read on its own when its service is not at hand."""
    if _is_service(document) or child(document, "functions"):
        return document
    key = "resources" if is_template(document) else "functions"
    return Entries([Entry(key, document.span, document)], document.span)


def _is_service(document: Node) -> bool:
    service, provider = child(document, "service"), child(document, "provider")
    is_named = isinstance(child(service, "name") or service, Scalar)
    return is_named and (provider is not None or child(document, "functions") is not None)


def _is_resources(document: Node) -> bool:
    """Only what bears on subscriptions tells, since elsewhere `${env:TEMP}` may be PowerShell."""
    if not is_template(document):
        return False
    resources = fields_of(child(document, "Resources")).values()
    parts = [each for each in resources if not _type_of(each) or "::SNS::" in _type_of(each)]
    parts += filter(
        None, (child(document, key) for key in ("Conditions", "Mappings", "Parameters"))
    )
    return any(_SERVERLESS_VARIABLE.search(str(to_python(part))) for part in parts)


def _is_functions(document: Node) -> bool:
    functions = fields_of(child(document, "functions") or document).values()
    events = (event for function in functions for event in items_of(child(function, "events")))
    return any(child(event, "sns") for event in events)


def is_other_json(path: Path, keys: Iterable[str]) -> bool:
    return not _OTHER_JSON.isdisjoint([path.name, *keys])


def has_policy_shape(node: Node) -> bool:
    values = fields_of(node).values()
    return isinstance(node, Entries) and all(
        isinstance(value, Items) or has_policy_shape(value) for value in values
    )


def _type_of(resource: Node) -> str:
    return text_of(child(resource, "Type")) or ""
