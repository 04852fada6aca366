"""Read a JSON or YAML file as the kind of source that it is."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

from snsfilter.base.errors import InputError, Span
from snsfilter.sources import detect
from snsfilter.sources.documents import YAML_SUFFIXES, is_json, parse_document, parse_documents
from snsfilter.sources.documents.nodes import Node, Scalar, fields_of, items_of
from snsfilter.sources.listings import read_listing
from snsfilter.sources.other_forms import is_program, may_give_variables, searchable, unread_form
from snsfilter.sources.parameter_files import ParameterFiles
from snsfilter.sources.problems import Unread, Why
from snsfilter.sources.repository import MAX_FILE_BYTES, Repository, decode_text, read_bytes
from snsfilter.sources.resources import Deployment, Kind, Resource, Root, properties
from snsfilter.sources.terraform import read_plan

Found = list[Root | Unread]

_SUFFIXES = (".json", ".template", ".cfn", *YAML_SUFFIXES)

_POLICY = re.compile(rb"filter[-_]?policy")
_OF_A_SOURCE = (
    *(
        b"aws::sns::",
        b"aws::serverless::application",
        b"aws::sqs::queue",
        b"aws::cloudformation::stack",
    ),
    *(b"subscriptionarn", b"subscriptionsconfirmed", b"rawmessagedelivery"),
    b"aws_sns_topic_subscription",
)
_SERVICE = re.compile(rb"""^\W{0,8}service["']? *:""", re.MULTILINE)
# Helm, Jinja, Terraform's `templatefile` and ERB.
_TEMPLATE_TAG = re.compile(rb"\{\{-? *(?!resolve:)[.$a-z]|\{%|%\{|<%")
_FIRST_KEY = re.compile(r'"([^"]*)"\s*:')


def is_data_file(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


class DataFiles:
    """Reads files one by one, and notes those that are read for another."""

    def __init__(
        self,
        scope: str | None,
        parameters: Mapping[str, str],
        scripts: list[Path],
        is_thorough: bool,
    ) -> None:
        self._is_thorough = is_thorough
        self._scripts = scripts
        self._scope = scope
        self._parameters = parameters
        self._parameter_files = ParameterFiles()
        self._used: list[set[Path]] = []

    @property
    def included(self) -> set[Path]:
        return set().union(*self._used)

    def read_found(self, path: Path, repository: Repository) -> Found:
        """A file that a walk came upon, which is most likely about something else."""
        try:
            data = repository.read_bytes(path)
        except InputError as error:
            failure = Unread.of(error)
            return [failure] if failure.why is Why.DENIED or os.path.isfile(path) else []
        words = searchable(data)
        if may_give_variables(words):
            self._scripts.append(path)
        mentions_policy = b"filter" in words and bool(_POLICY.search(words))
        if not mentions_policy and _is_manifest(words):
            return []
        is_promising = len(data) > MAX_FILE_BYTES or path.stem.lower() == "serverless"
        is_sharing = self._is_thorough and _shares_values(words)
        may_be_service = b"provider" in words and _SERVICE.search(words)
        if not (
            is_promising
            or mentions_policy
            or may_be_service
            or is_sharing
            or _mentions_source(words)
        ):
            return []
        used: set[Path] = set()
        try:
            found = self._read(decode_text(data, path), path, repository, used, named=False)
        except InputError as error:
            if not mentions_policy and not used:
                is_fault_elsewhere = error.span and error.span.file != str(path)
                return [Unread.of(error)] if is_promising or is_fault_elsewhere else []
            if _is_broken_by_tag(words, error):
                cause = "this is a template for another program"
                return [Unread(cause, Span(str(path)), remedy="lint the file that it renders")]
            return [Unread.of(error, Why.BROKEN)]
        if found is None and mentions_policy and (unread := unread_form(path, words, repository)):
            return [unread]
        return found or []

    def read_named(self, path: Path, repository: Repository) -> Found:
        """A file that the user named, which may be a bare policy. Raises `InputError` if broken."""
        data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1) if str(path) == "-" else read_bytes(path)
        text, words = decode_text(data, path), searchable(data)
        if not text.strip():
            raise InputError("file is empty", Span(str(path)))
        is_other = is_program(path) or _is_manifest(words)
        if is_other and (unread := unread_form(path, words, repository)):
            return [unread]
        try:
            found = self._read(text, path, repository, set(), named=True)
        except InputError:
            is_more = _POLICY.search(words) or _mentions_source(words) or b'"resources"' in words
            if is_more or not is_json(text, path) or text.lstrip().startswith("["):
                raise
            first_key = _FIRST_KEY.search(text)
            is_policy = not detect.is_other_json(path, first_key.groups() if first_key else ())
            return self._bare_policy(_whole(text, path), path, is_policy)
        if found is not None:
            return found
        document = next(iter(parse_documents(text, path)), Scalar(None, Span(str(path))))
        has_shape = detect.has_policy_shape(document)
        if not is_json(text, path):
            return self._bare_policy(document, path, has_shape)
        # JSON is a policy, however wrong, unless it is plainly something else.
        keys = fields_of(next(iter(items_of(document)), document))
        is_policy = has_shape or not detect.is_other_json(path, keys)
        return self._bare_policy(_whole(text, path), path, is_policy)

    def _bare_policy(self, policy: Node, path: Path, is_policy: bool) -> Found:
        if is_policy or self._scope:
            return [bare_policy(policy, path, self._scope)]
        cause = "this is no source of subscriptions that snsfilter knows"
        return [Unread(cause, Span(str(path)), remedy="if it is a bare policy, give `--scope`")]

    def _read(
        self, text: str, path: Path, repository: Repository, used: set[Path], named: bool
    ) -> Found | None:
        """None if no document of the file is a kind that holds subscriptions.

        `used` gains the other files that it takes. They stand alone again if this one is broken.
        """
        given = path, repository, self._parameters, used
        roots: list[Root] = []
        listed: list[Resource] | None = None
        # Imports are most of a short run's time, so a reader is loaded only for its own files.
        for document in parse_documents(text, path):
            if detect.is_serverless(document):
                from snsfilter.sources.serverless import read_service

                service = detect.as_service(parse_document(text, path, yaml_1_2=True))
                roots = [_evaluated(read_service(service, *given))]
                break
            if detect.is_template(document):
                from snsfilter.sources.cloudformation.reading import read_template

                roots.append(
                    _evaluated(read_template(document, text, *given, self._parameter_files))
                )
                continue
            part = read_plan(document)
            part = read_listing(document, path.stem, named=named) if part is None else part
            if part is not None:
                listed = listed or []
                listed += part
        if listed is not None:
            roots.append(Root(path, Deployment.of(listed)))
        self._used += [used] if roots else []
        return [*roots] if roots else None


def _evaluated(root: Root) -> Root:
    """Raises `InputError` now if its policies are past a limit, as a fault of syntax would."""
    for each in root.default.resources(Kind.SUBSCRIPTION):
        each.entry("FilterPolicy")
    return root


def _mentions_source(words: bytes) -> bool:
    is_sam = b"sns" in words and b"aws::serverless::" in words
    return is_sam or any(word in words for word in _OF_A_SOURCE)


def _shares_values(words: bytes) -> bool:
    return b"aws::" in words and (b"export" in words or b"aws::ssm::parameter" in words)


def _is_manifest(words: bytes) -> bool:
    """Of Kubernetes."""
    return words.startswith(b"apiversion:") or b"\napiversion:" in words


def _whole(text: str, path: Path) -> Scalar:
    """SNS measures a policy as it is sent, so JSON stays text."""
    return Scalar(text, Span(str(path), 1, 1))


def _is_broken_by_tag(words: bytes, error: InputError) -> bool:
    """A tag elsewhere may be mere text, as in the email that a CloudFormation template holds."""
    last = error.span.line if error.span else None
    *before, faulty = words.splitlines()[:last] or [b""]
    starts_with_tag = (_TEMPLATE_TAG.match(line.lstrip()) for line in before)
    return bool(_TEMPLATE_TAG.search(faulty)) or any(starts_with_tag)


def bare_policy(policy: Node, path: Path, scope: str | None) -> Root:
    written = properties(policy.span, FilterPolicy=policy, FilterPolicyScope=scope)
    resource = Resource(Kind.SUBSCRIPTION, path.stem, policy.span, written.get)
    return Root(path, Deployment.of([resource]))
