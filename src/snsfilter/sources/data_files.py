"""Tell what kind of source a JSON or YAML file is, and read it."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from pathlib import Path

from snsfilter.errors import InputError, Span
from snsfilter.sources import serverless
from snsfilter.sources.cloudformation import Template, is_template
from snsfilter.sources.documents import YAML_SUFFIXES, is_json, parse_document, parse_documents
from snsfilter.sources.inventory import Inventory
from snsfilter.sources.listings import read_listing
from snsfilter.sources.repository import MAX_FILE_BYTES, Repository, decode_text, read_bytes
from snsfilter.sources.serverless.variables import Variables
from snsfilter.sources.terraform import read_plan
from snsfilter.subscription import Subscription
from snsfilter.written import Entries, Items, Node, Scalar, fields_of, items_of

SUFFIXES = (".json", ".template", ".cfn", *YAML_SUFFIXES)

_POLICY = re.compile(rb"filter[-_]?policy")
_SUBSCRIPTION = re.compile(
    rb"aws::sns::|aws::serverless::|subscriptionarn|rawmessagedelivery|aws_sns_topic_subscription"
)
_SERVICE = re.compile(rb"""^\W{0,8}service["']? *:""", re.MULTILINE)
# Helm, Jinja, Terraform's `templatefile` and ERB.
_TEMPLATE_TAG = re.compile(rb"\{\{-? *(?!resolve:)[.$a-z]|\{%|%\{|<%")
# Names and keys that give away a JSON file which a shell's wildcard swept in with the sources.
_OTHER_JSON = {
    *("package.json", "cdk.json", "$schema", "Statement", "compilerOptions", "lockfileVersion"),
    *("dependencies", "devDependencies", "scripts", "ParameterKey"),
}


class DataFiles:
    """Reads files one by one, and notes those that a Serverless service includes."""

    def __init__(self, scope: str | None, parameters: Mapping[str, str]) -> None:
        self._scope = scope
        self._parameters = parameters
        self.included: set[Path] = set()

    def read_found(self, path: Path, repository: Repository) -> Inventory:
        """A file that a walk came upon, which is most likely about something else."""
        try:
            data = repository.read_bytes(path)
        except InputError as error:
            return Inventory(skipped=[error] if path.is_file() else [])
        words = _searchable(data)
        mentions_policy = bool(_POLICY.search(words))
        is_whole = len(data) <= MAX_FILE_BYTES
        is_service = bool(_SERVICE.search(words)) and b"provider" in words
        if is_whole and not (mentions_policy or is_service or _SUBSCRIPTION.search(words)):
            return Inventory()
        try:
            return self._read(decode_text(data, path), path, repository, named=False) or Inventory()
        except InputError as error:
            if _TEMPLATE_TAG.search(words) and mentions_policy:
                cause = "this is a template for another program; lint the file that it renders"
                return Inventory(skipped=[InputError(cause, Span(str(path)))])
            if mentions_policy:
                return Inventory(broken=[error])
            is_of_interest = not is_whole or path.stem.lower() == "serverless"
            return Inventory(skipped=[error] if is_of_interest else [])

    def read_named(self, path: Path, repository: Repository) -> Inventory:
        """A file that the user named, which may be a bare policy. Raises `InputError` if broken."""
        data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1) if str(path) == "-" else read_bytes(path)
        text = decode_text(data, path)
        if not text.strip():
            raise InputError("file is empty", Span(str(path)))
        words = _searchable(data)
        try:
            found = self._read(text, path, repository, named=True)
        except InputError:
            is_more = (
                _POLICY.search(words) or _SUBSCRIPTION.search(words) or b'"resources"' in words
            )
            if is_more or not is_json(text, path) or text.lstrip().startswith("["):
                raise
            return self._bare_policy(Scalar(text, Span(str(path), 1, 1)), path)
        if found is not None:
            return found
        document = parse_documents(text, path)[:1]
        if not document or not (self._scope or _is_policy(document[0], path, is_json(text, path))):
            cause = "this is no source of subscriptions that snsfilter knows"
            mend = "if it is a bare policy, give `--scope`"
            return Inventory(skipped=[InputError(f"{cause}; {mend}", Span(str(path)))])
        # SNS measures the text as it is sent, so JSON stays text.
        policy = Scalar(text, Span(str(path), 1, 1)) if is_json(text, path) else document[0]
        return self._bare_policy(policy, path)

    def _bare_policy(self, policy: Node, path: Path) -> Inventory:
        return Inventory([Subscription(path.stem, policy, self._scope, span=policy.span)])

    def _read(self, text: str, path: Path, repository: Repository, named: bool) -> Inventory | None:
        """None if no document of the file is a kind that holds subscriptions."""
        found = None
        for document in parse_documents(text, path):
            if serverless.is_service(document):
                return self._read_serverless(text, path, repository, is_service=True)
            if is_template(document) and serverless.VARIABLE.search(text):
                return self._read_serverless(text, path, repository, is_service=False)
            if (part := self._read_document(document, path, named)) is not None:
                found = found or Inventory()
                found += part
        return found

    def _read_document(self, document: Node, path: Path, named: bool) -> Inventory | None:
        if is_template(document):
            return Template(document, self._parameters).inventory()
        if (planned := read_plan(document)) is not None:
            return Inventory(planned)
        listed = read_listing(document, path.stem, named=named)
        return None if listed is None else Inventory(listed)

    def _read_serverless(
        self, text: str, path: Path, repository: Repository, *, is_service: bool
    ) -> Inventory:
        document = parse_document(text, path, yaml_1_2=True)
        variables = Variables(document, path.parent, repository, self._parameters)
        read = serverless.read_service if is_service else serverless.read_fragment
        found = read(document, variables, self._parameters)
        self.included |= {each.resolve() for each in variables.included} - {path.resolve()}
        return found


def _searchable(data: bytes) -> bytes:
    """Without its zero bytes, ASCII in UTF-16 reads as ASCII."""
    return data.replace(b"\0", b"").lower()


def _is_policy(document: Node, path: Path, is_json: bool) -> bool:
    """JSON is a policy, however wrong, unless it is plainly something else. YAML must look it."""
    keys = fields_of(next(iter(items_of(document)), document))
    return (is_json and _OTHER_JSON.isdisjoint([path.name, *keys])) or _has_policy_shape(document)


def _has_policy_shape(node: Node) -> bool:
    values = fields_of(node).values()
    return isinstance(node, Entries) and all(
        isinstance(value, Items) or _has_policy_shape(value) for value in values
    )
