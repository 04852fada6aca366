"""Find where a root's parameters are given values, in forms that no reader takes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from pathlib import Path

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.sources.other_forms import MAX_SCANNED_BYTES, is_vendored
from snsfilter.sources.problems import Unread
from snsfilter.sources.repository import Repository
from snsfilter.sources.resources import Root
from snsfilter.sources.stages import STAGE_VARIABLE

_SETTINGS = (".json", ".yaml", ".yml", ".toml", ".properties", ".ini", ".params", ".env")
_SCRIPTS = (".sh", ".bash", ".ps1", ".mk", ".py", ".tf", "")
_DEPLOYS = re.compile(
    r"(?i)parameter[-_]?overrides|parameterkey|\b(?:sls|serverless) deploy|cloudformation_stack"
)
_HOLDS_PARAMETERS = re.compile(r"""(?im)^[\s{]*["']?param(?:eter)?s["']?\s*[:=]""")
_PROJECTS = ("template.yaml", "template.yml", "template.json", "serverless.yml", "serverless.yaml")
# A value runs on over the lines that are indented further, or that are items of a list.
_ASSIGNMENT = r"""(?mx)
    ParameterKey\W+{0}\W+ParameterValue(?:=(?:"[^"\n]*"|\S*)|["']?\s*:\s*(?:"[^"\n]*"|.*))
  | ^(?P<indent>[ \t-]*)["']?{0}["']?[ \t]*[:=].*(?:\n(?P=indent)[ \t-].*)*
  | (?<![\w.-]){0}["']?(?:[ ]?[=:][ ]?)(?:\\?"[^"\n]*"|'[^'\n]*'|\[[^\]]*\]|\S*)
  | --{0}[ =]\S+
"""


def find_outside_values(
    roots: Sequence[Root], files: Iterable[tuple[Path, Repository]]
) -> Iterator[Unread]:
    """Adds them to each root's `watched`. Gives those that a filter policy is made from."""
    inputs = [
        (root, name, is_of_policy)
        for root in roots
        for name, is_of_policy in root.inputs.items()
        if not STAGE_VARIABLE.fullmatch(name)
    ]
    for root, name, _ in inputs:
        root.watched.setdefault(name, [])
    for file, repository in files if inputs else ():
        text = _deploying_text(file, repository)
        for root, name, is_of_policy in inputs if text else ():
            if name in text and not _is_of_another_project(file, root):
                found = _assignments(name, text, file)
                if is_of_policy:
                    yield from found
                else:
                    root.watched[name] += found


def _assignments(name: str, text: str, file: Path) -> Iterator[Unread]:
    for found in re.finditer(_ASSIGNMENT.format(re.escape(name)), text):
        words = " ".join(found[0].split())
        yield Unread(
            f"it gives {quoted(name)} a value, in a form that is not read",
            Span(str(file), text.count("\n", 0, found.start()) + 1),
            remedy="give the value with `--var`",
            content=sha256(words.encode(errors="replace")).hexdigest(),
        )


def _deploying_text(file: Path, repository: Repository) -> str:
    """Empty unless it is a script that deploys, or a file of parameters."""
    suffix = file.suffix.lower()
    try:
        if suffix not in (*_SETTINGS, *_SCRIPTS) or os.path.getsize(file) > MAX_SCANNED_BYTES:
            return ""
        text = repository.read_text(file)
    except (InputError, OSError):
        return ""
    holds_parameters = suffix in _SETTINGS and (
        "param" in f"{file.parent.name}/{file.name}".lower() or _HOLDS_PARAMETERS.search(text)
    )
    is_template = re.search(r"""(?m)^\s*["']?Type["']?\s*:\s*["']?AWS::""", text)
    is_deploying = (holds_parameters or _DEPLOYS.search(text)) and not is_template
    return text if is_deploying and not is_vendored(file, repository) else ""


def _is_of_another_project(file: Path, root: Root) -> bool:
    own = Path(os.path.abspath(root.path)).parents
    folders = (each for each in Path(os.path.abspath(file)).parents if each not in own)
    return any(os.path.exists(folder / name) for folder in folders for name in _PROJECTS)
