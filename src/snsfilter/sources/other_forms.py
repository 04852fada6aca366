"""Notice a file that plainly sets a filter policy, in a form that no reader takes."""

from __future__ import annotations

import os
import re
from pathlib import Path

from snsfilter.base.errors import InputError, Span
from snsfilter.sources.problems import Unread, Why
from snsfilter.sources.repository import Repository
from snsfilter.sources.resources import Root

MAX_SCANNED_BYTES = 2 * 2**20

# The long patterns are compiled on first use, since a run on one file needs neither.
# Prose, data, generated code and what is not text.
_NO_CODE = (
    r"(?i)\.(?:md|mdx|markdown|rst|adoc|txt|html?|pdf|docx?|tex|ipynb|log|jsonl|ndjson|csv|tsv|parquet"
    r"|lock|sum|map|snap|min\.js|d\.[cm]?ts|pyi|pyc|class|jar|so|dll|dylib|exe|o|a|wasm|db|sqlite"
    r"|png|jpe?g|gif|svg|ico|webp|mp[34]|woff2?|ttf|gz|tgz|zip|zst|bz2|xz|tar|patch|diff|css|graphql|proto"
    r"|tfstate(?:\.backup)?)$|^(?:readme|changelog|license|notice)[^.]*$"
)
_PROGRAMS = (".ts", ".js", ".cjs", ".mjs", ".py", ".go", ".java", ".kt", ".cs", ".rb", ".sh")
_VENDORED = {
    *("vendor", "vendored", "_vendor", "third_party", "third-party", "bower_components", "pods"),
    *("botocore", "boto3", "aws-sdk", "__pycache__", ".yarn", ".tox"),
}
_KEY = rb"filter[-_]?policy(?:[-_]?with[-_]?message[-_]?body)?(?![-_]?scope|\w)"
# A key with a value, a builder's call, an option of a command, or an attribute that is set by name.
_SETS = (
    rb"""%s\\?["']?\]?\s*(?::=|=>|:(?!:)|=(?!=)|\()"""
    rb"""(?![ \t]*(?:(?:str|string|dict|any|none|null|optional)\b|\)))"""
    rb"""|attribute-?_?name\W{1,8}(?:aws\.string\W+)?filterpolicy\b|["']filterpolicy["']\s*,"""
    rb"""|--filter-policy\b|[{,]\s*filterpolicy\s*[,}]""" % _KEY
)
_CONTEXT = re.compile(rb"sns|subscri|topic")
# RocksDB and its kin have a `filter_policy` too, and often store a broker's topics.
_STORAGE = re.compile(rb"rocksdb|leveldb|pebble\.|bloom_?filter")
_NATIVE = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp")
_COMMENT = re.compile(rb"\s*(?:#|//|/?\*|--\s|;|<!--)")
_SYNTHESIZE = "run `cdk synth`, and lint `cdk.out`"


def may_be_code(name: str) -> bool:
    return not re.search(_NO_CODE, name)


def find_unread(path: Path, repository: Repository, scripts: list[Path]) -> list[Root | Unread]:
    """Of a file that a walk came upon, and that has no reader. It may be added to `scripts`."""
    try:
        if os.path.getsize(path) > MAX_SCANNED_BYTES:
            return []
        data = repository.read_bytes(path)
    except InputError as error:
        is_denied = Unread.of(error).why is Why.DENIED
        return [Unread(error.cause, Span(str(path)))] if is_denied and is_program(path) else []
    except OSError:
        return []
    if may_give_variables(words := searchable(data)):
        scripts.append(path)
    unread = unread_form(path, words, repository)
    return [unread] if unread else []


def may_give_variables(words: bytes) -> bool:
    return b"-var" in words or b"tf_var_" in words


def is_program(path: Path) -> bool:
    return path.suffix.lower() in _PROGRAMS


def searchable(data: bytes) -> bytes:
    """Without its zero bytes, ASCII in UTF-16 reads as ASCII."""
    return data.replace(b"\0", b"").lower()


def unread_form(path: Path, words: bytes, repository: Repository) -> Unread | None:
    """`words` is the file's `searchable` text."""
    if b"olicy" not in words or b"filter" not in words or not (line := setting_line(words)):
        return None
    if path.name == "tree.json" and b'"tree-0.' in words:  # The CDK's index of its own templates.
        return None
    if is_vendored(path, repository):
        return None
    cause, remedy = _form(path, words, repository.folders_above(path))
    return Unread(cause, Span(str(path), line), remedy=remedy) if cause else None


def is_vendored(path: Path, repository: Repository) -> bool:
    return any(each.name.lower() in _VENDORED for each in repository.folders_above(path)[:-1])


def setting_line(words: bytes) -> int | None:
    for found in re.finditer(_SETS, words):
        start = words.rfind(b"\n", max(found.start() - 500, 0), found.start()) + 1
        if not _COMMENT.match(words, start, found.start()):
            return words.count(b"\n", 0, found.start()) + 1
    return None


def _form(path: Path, words: bytes, folders: list[Path]) -> tuple[str | None, str | None]:
    """The cause and the remedy. No cause if nothing ties the file to SNS."""

    def is_beside(*names: str) -> bool:
        return any(os.path.exists(folder / name) for folder in folders for name in names)

    if re.search(rb"^apiversion:", words, re.MULTILINE):
        is_of_sns = b"sns" in words
        return "subscriptions in Kubernetes manifests are not read" if is_of_sns else None, None
    if b"sns" not in words and (path.suffix.lower() in _NATIVE or _STORAGE.search(words)):
        return None, None
    programs = [f"serverless.{suffix}" for suffix in ("ts", "js", "cjs", "mjs")]
    marks = ("cdk.json", "Pulumi.yaml", "sst.config.ts", *programs)
    if not _CONTEXT.search(words) and not is_beside(*marks):
        return None, None
    if b"pulumi" in words or is_beside("Pulumi.yaml", "Pulumi.yml"):
        return "Pulumi programs are not read", "lint the deployed topic's ARN"
    if b"cdktf" in words or is_beside("cdktf.json"):
        return "CDKTF source is not read", "run `cdktf synth`, and lint `cdktf.out`"
    if re.search(rb"""["']sst[/"']""", words) or is_beside("sst.config.ts", "sst.json"):
        return "SST programs are not read", "lint the deployed topic's ARN"
    if re.search(rb"aws[-_.]cdk|awscdk|amazon\.cdk", words) or is_beside("cdk.json"):
        return "CDK source is not read", _SYNTHESIZE
    if path.suffix in (".ts", ".js", ".cjs", ".mjs") and is_beside(*programs):
        return "this is a program", "lint the output of `serverless print`"
    return "this file sets a filter policy, in a form that is not read", None
