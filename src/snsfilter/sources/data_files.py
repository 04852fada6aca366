"""Read a JSON or YAML file as the kind of source that it is."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from pathlib import Path

from snsfilter.base.errors import InputError, Span
from snsfilter.sns import Subscription
from snsfilter.sources import kinds
from snsfilter.sources.documents import YAML_SUFFIXES, is_json, parse_document, parse_documents
from snsfilter.sources.documents.nodes import Node, Scalar, fields_of, items_of
from snsfilter.sources.filters import written_filter
from snsfilter.sources.inventory import Inventory
from snsfilter.sources.listings import read_listing
from snsfilter.sources.repository import MAX_FILE_BYTES, Repository, decode_text, read_bytes
from snsfilter.sources.terraform import read_plan

_SUFFIXES = (".json", ".template", ".cfn", *YAML_SUFFIXES)
_PROGRAMS = ("serverless.ts", "serverless.js", "serverless.cjs", "serverless.mjs")

_POLICY = re.compile(rb"filter[-_]?policy")
_SUBSCRIPTION = re.compile(
    rb"aws::sns::|aws::serverless::|subscriptionarn|rawmessagedelivery|aws_sns_topic_subscription"
)
_SERVICE = re.compile(rb"""^\W{0,8}service["']? *:""", re.MULTILINE)
_KUBERNETES = re.compile(rb"^apiversion: *sns\.", re.MULTILINE)
# Helm, Jinja, Terraform's `templatefile` and ERB.
_TEMPLATE_TAG = re.compile(rb"\{\{-? *(?!resolve:)[.$a-z]|\{%|%\{|<%")
_FIRST_KEY = re.compile(r'"([^"]*)"\s*:')


def is_data_file(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES) or name in _PROGRAMS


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
        if unsupported := _unsupported(path, words):
            return unsupported if mentions_policy else Inventory()
        is_promising = len(data) > MAX_FILE_BYTES or path.stem.lower() == "serverless"
        may_be_service = _SERVICE.search(words) and b"provider" in words
        if not (is_promising or mentions_policy or may_be_service or _SUBSCRIPTION.search(words)):
            return Inventory()
        try:
            return self._read(decode_text(data, path), path, repository, named=False) or Inventory()
        except InputError as error:
            if not mentions_policy:
                return Inventory(skipped=[error] if is_promising else [])
            if _is_broken_by_tag(words, error):
                cause = "this is a template for another program; lint the file that it renders"
                return _skipped(cause, path)
            return Inventory(broken=[error])

    def read_named(self, path: Path, repository: Repository) -> Inventory:
        """A file that the user named, which may be a bare policy. Raises `InputError` if broken."""
        data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1) if str(path) == "-" else read_bytes(path)
        text, words = decode_text(data, path), _searchable(data)
        if not text.strip():
            raise InputError("file is empty", Span(str(path)))
        if unsupported := _unsupported(path, words):
            return unsupported
        try:
            found = self._read(text, path, repository, named=True)
        except InputError:
            is_more = (
                _POLICY.search(words) or _SUBSCRIPTION.search(words) or b'"resources"' in words
            )
            if is_more or not is_json(text, path) or text.lstrip().startswith("["):
                raise
            first_key = _FIRST_KEY.search(text)
            is_policy = not kinds.is_other_json(path, first_key.groups() if first_key else ())
            return self._bare_policy(_whole(text, path), path, is_policy)
        if found is not None:
            return found
        document = next(iter(parse_documents(text, path)), Scalar(None, Span(str(path))))
        has_shape = kinds.has_policy_shape(document)
        if not is_json(text, path):
            return self._bare_policy(document, path, has_shape)
        # JSON is a policy, however wrong, unless it is plainly something else.
        keys = fields_of(next(iter(items_of(document)), document))
        is_policy = has_shape or not kinds.is_other_json(path, keys)
        return self._bare_policy(_whole(text, path), path, is_policy)

    def _bare_policy(self, policy: Node, path: Path, is_policy: bool) -> Inventory:
        if is_policy or self._scope:
            return Inventory(
                [Subscription(path.stem, written_filter(policy, self._scope), span=policy.span)]
            )
        cause = "this is no source of subscriptions that snsfilter knows"
        return _skipped(f"{cause}; if it is a bare policy, give `--scope`", path)

    def _read(self, text: str, path: Path, repository: Repository, named: bool) -> Inventory | None:
        """None if no document of the file is a kind that holds subscriptions."""
        found = None
        for document in parse_documents(text, path):
            if kinds.is_serverless(document):
                return self._read_serverless(text, path, repository)
            if (part := self._read_document(document, path, named)) is not None:
                found = found or Inventory()
                found += part
        return found

    def _read_document(self, document: Node, path: Path, named: bool) -> Inventory | None:
        if kinds.is_template(document):
            # Imports are most of a short run's time, so a reader is loaded only for its own files.
            from snsfilter.sources.cloudformation import Template

            return Template(document, self._parameters).inventory()
        if (planned := read_plan(document)) is not None:
            return Inventory(planned)
        listed = read_listing(document, path.stem, named=named)
        return None if listed is None else Inventory(listed)

    def _read_serverless(self, text: str, path: Path, repository: Repository) -> Inventory:
        from snsfilter.sources.serverless import read_service
        from snsfilter.sources.serverless.variables import Variables

        service = kinds.as_service(parse_document(text, path, yaml_1_2=True))
        variables = Variables(service, path.parent, repository, self._parameters)
        found = read_service(service, variables, self._parameters)
        self.included |= {each.resolve() for each in variables.included} - {path.resolve()}
        return found


def _searchable(data: bytes) -> bytes:
    """Without its zero bytes, ASCII in UTF-16 reads as ASCII."""
    return data.replace(b"\0", b"").lower()


def _whole(text: str, path: Path) -> Scalar:
    """SNS measures a policy as it is sent, so JSON stays text."""
    return Scalar(text, Span(str(path), 1, 1))


def _skipped(cause: str, path: Path) -> Inventory:
    return Inventory(skipped=[InputError(cause, Span(str(path)))])


def _unsupported(path: Path, words: bytes) -> Inventory | None:
    """Says so of a file that can hold subscriptions, in a form that no reader takes."""
    if path.name in _PROGRAMS:
        return _skipped("this is a program; lint the output of `serverless print`", path)
    if _KUBERNETES.search(words):
        return _skipped("subscriptions in Kubernetes manifests are not read", path)
    return None


def _is_broken_by_tag(words: bytes, error: InputError) -> bool:
    """A tag elsewhere may be mere text, as in the email that a CloudFormation template holds."""
    last = error.span.line if error.span else None
    *before, faulty = words.splitlines()[:last] or [b""]
    starts_with_tag = (_TEMPLATE_TAG.match(line.lstrip()) for line in before)
    return bool(_TEMPLATE_TAG.search(faulty)) or any(starts_with_tag)
