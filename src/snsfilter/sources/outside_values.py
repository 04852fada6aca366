"""Find where scripts give a root's parameters values, in forms that no reader takes."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from snsfilter.base.errors import Span
from snsfilter.base.text import quoted
from snsfilter.sources.problems import Unread
from snsfilter.sources.repository import real_path
from snsfilter.sources.resources import Root
from snsfilter.sources.script_syntax import folders_entered, headings_of, normalized
from snsfilter.sources.scripts import Scripts
from snsfilter.sources.stages import STAGE_VARIABLE

_BACKEND = "-backend-config"
OPTIONS = ("--stage", "--region", "--profile", "--stack-name", "--config-env")
CHOICES = ("-var-file", _BACKEND, "workspace", "get_env", "unit", *OPTIONS)
"""What a script chooses for any root, whatever its parameters. `OPTIONS` are for templates."""

_SETTINGS = (".json", ".yaml", ".yml", ".toml", ".properties", ".ini", ".params", ".env")
_SCRIPTS = (".sh", ".bash", ".ps1", ".mk", ".py", ".tf", "")
_DEPLOYS = re.compile(
    r"(?i)parameter[-_]?overrides|parameterkey|cloudformation_stack|"
    r"\b(?:sls|serverless|sam) deploy|cloudformation +(?:deploy|\w+-stack)"
)
_HOLDS_PARAMETERS = re.compile(r"""(?im)^[ \t{]*["']?param(?:eter)?s["']?\s*[:=]""")
_IS_TEMPLATE = re.compile(r"""["']?Type["']?\s*:\s*["']?AWS::""")
_PROJECTS = ("template.yaml", "template.yml", "template.json", "serverless.yml", "serverless.yaml")
# A value runs on over the lines that are indented further, or that are items of a list.
_PARAMETER = r"""(?mx)
    ParameterKey\W+{0}\W+ParameterValue(?:=(?:"[^"\n]*"|\S*)|["']?\s*:\s*(?:"[^"\n]*"|.*))
  | ^(?P<indent>[ \t-]*)["']?{0}["']?[ \t]*[:=].*(?:\n+(?P=indent)[ \t-].*)*
  | (?<![\w.-]){0}["']?(?:[ ]?[=:][ ]?)
    (?:\\?"[^"\n]*"|'[^'\n]*'|\[[^\]]*\]|(?:\$\{{\{{.*?\}}\}}|\$\(.*?\)|(?!,\w+=)\S)*)
  | --{0}[ =]\S+
"""
# A quote at a line's end closes a string that the whole command is in.
_WORD = r"""(?:"(?!,?\r?\n)(?:\\.|[^"\\])*"|'[^']*'|\$\{\{.*?\}\}|\$\(.*?\)|\\.|[ ]\+[ ]|\S)+"""
_STAGE = r"(?<![\w.$-])(?:ParameterKey={0},ParameterValue|{0})=(?:\$\{{\{{.*?\}}\}}|(?!,\w+=)\S)+"
"""A word such as `stage` has too many other uses for a looser form."""
_VARIABLE = re.compile(
    r"""(?mx)
    ^(?P<indent>[ \t]*)-[ ]name:[ ]*["']?TF_VAR_([\w-]+).*(?:\n+(?P=indent)[ \t].*)*
  | ^(?P<margin>[ \t]*)["']?TF_VAR_([\w-]+)["']?[ \t]*:.*(?:\n+(?P=margin)[ \t].*)*
  | TF_VAR_([\w-]+)["'\]]*(?:[ \t]+[?+]?=|[ \t]*:|[?+]=|[ \t]).*
  | (?: (?<![\w-])--?var(?:["']?,\s*(?:f(?=["']))?|["']?\s+-[ ]|[=\s\\]+)(?=\\?["']?([\w-]+)["']?=)
      | (?=TF_VAR_([\w-]+)=)
      | (-var-file)(?:["']?,\s*|["']?\s+-[ ]|[=\s]+)
      | \b(var_file):[ \t]*(?:[|>]-?\s+)?
      | (-backend-config)[=\s]+(?=["']?(?:(?:key|bucket|\w*prefix|path|address)=|[^\s=]+(?!\S)))
      | \b(get_env)(?=\()
      | \b(workspace)[ ]+select[ ]+(?:-or-create\S*[ ]+)?
      | TF_(WORKSPACE)[ \t]*[:=][ \t]* )
    """
    + _WORD
)
_ALIASES = {"WORKSPACE": "workspace", "var_file": "-var-file"}
_HINTS = (
    "-var",
    "var_file:",
    "TF_VAR_",
    "-backend-config",
    "workspace select",
    "TF_WORKSPACE",
    "get_env(",
)
_BACKEND_FILE = re.compile(r"(?i).*\.tfbackend|.*backend.*\.(?:hcl|conf|config|tfvars)")
_STATE_SETTING = re.compile(r"(?m)^[ \t]*(?:key|bucket|\w*prefix|path|address)[ \t]*=.*")
_DEPLOY = r"\b(?:(?:sls|serverless|sam)\b.*\bdeploy|cloudformation +(?:deploy|\w+-stack))\b"
# In a folded block of YAML, a command runs on with no backslash.
_COMMAND = re.compile(rf"{_DEPLOY}(?:.*\\\n|.*\n(?=[ \t]+(?:--\w|\w+=\S*$)))*.*", re.MULTILINE)
_RUNS = re.compile(rf"\b(?:terraform|tofu|terragrunt)\b.*\b(?:plan|apply)\b|{_DEPLOY}")
_TEMPLATE = re.compile(r"(?:--template(?:-file|-body)?| -t)[ =]\S*?([\w.-]+\.\w+)(?![\w/.$-])")
_SPELLINGS = {"--stage": "--stage|-s", "--region": "--region|-r", "--profile": "--(?:aws-)?profile"}
# Terragrunt's units in these forms are not read, and each may give any value.
_UNITS = {
    "terragrunt.stack.hcl": re.compile(r"(?ms)^\w.*?^\}"),
    "terragrunt.hcl.json": re.compile(r"(?s).+"),
}


class Given(NamedTuple):
    name: str
    text: str
    file: Path
    line: int


def is_choice(name: str) -> bool:
    """Whether another value of it is another deployment."""
    return name in CHOICES or bool(STAGE_VARIABLE.fullmatch(name))


class OutsideValues:
    """`taken` has the files that a reader took. Only `hinted` ones may hold Terraform's values."""

    def __init__(
        self, scripts: Scripts, taken: Collection[Path], hinted: Sequence[Path] | None = None
    ) -> None:
        self._scripts, self._taken, self._hinted = scripts, taken, hinted
        self._roots: dict[tuple[Path, bool], bool] = {}
        self._made_from: dict[Given, list[str]] = {}
        self._parameters: dict[str, list[Given]] = {}

    def to(self, root: Root, name: str, path: Path | None = None) -> list[Given]:
        """`path` is the root's among the scripts, if it was read from elsewhere."""
        is_terraform = root.parameters.is_terraform
        if name in OPTIONS:
            found = list(self._of_option(name, root.path))
        elif is_terraform:
            found = self.variables.get(name, [])
        else:
            found = [x for x in self._of_parameter(name) if not self._is_for_another(x, root.path)]
        return [x for x in found if self._may_deploy(x.file, path or root.path, is_terraform)]

    def _may_deploy(self, script: Path, root: Path, is_terraform: bool) -> bool:
        """Not if it lies in another root's folder, or only enters such and never names this one."""
        root, above = real_path(root), self._scripts.folders_above(script)
        own = (root / "_").parents
        if any(self._is_root(each, is_terraform) for each in above if each not in own):
            return False
        folder, text = root if root.is_dir() else root.parent, self._scripts.text(script)
        if folder in above or folder.name in text or not (entered := folders_entered(text)):
            return True
        places = ([real_path(start / each) for start in above] for each in entered)
        return not all(
            any(self._is_root(x, is_terraform) and x not in own for x in each) for each in places
        )

    def _is_root(self, folder: Path, is_terraform: bool) -> bool:
        if (key := (folder, is_terraform)) not in self._roots:
            marks = ("*.tf", "terragrunt.hcl") if is_terraform else _PROJECTS
            self._roots[key] = os.path.isdir(folder) and any(any(folder.glob(x)) for x in marks)
        return self._roots[key]

    def headings(self, given: Given) -> tuple[str, ...]:
        return headings_of(given.line, self._scripts.text(given.file))

    def span(self, given: Given) -> Span:
        return Span(self._scripts.shown(given.file), given.line)

    def made_from(self, given: Given) -> list[str]:
        """Texts that change whenever its value may."""
        if given not in self._made_from:
            self._made_from[given] = self._parts_of(given)
        return self._made_from[given]

    def _parts_of(self, given: Given) -> list[str]:
        parts, named = self._scripts.made_from(given.text, given.file, _VARIABLE)
        if is_choice(given.name):  # A plain word, whatever quotes it is in.
            parts = [re.sub("[\"']", "", each) for each in parts]
        if given.name == _BACKEND:
            parts += (x for each in named for x in _STATE_SETTING.findall(self._scripts.text(each)))
        else:
            is_read = given.name == "-var-file"
            parts += (self._scripts.text(x) for x in named if not (is_read and ".tfvars" in x.name))
        return list(filter(None, map(normalized, parts)))

    def count_runs(self) -> int:
        """Of commands that plan or apply."""
        return sum(len(_RUNS.findall(self._scripts.text(x))) for x in self._candidates())

    def _candidates(self) -> Iterable[Path]:
        scripts = self._scripts
        files = scripts.files if self._hinted is None else [*self._hinted, *scripts.outside()]
        return (each for each in dict.fromkeys(files) if each.suffix != ".tf")

    @cached_property
    def variables(self) -> dict[str, list[Given]]:
        """Terraform's, and the `CHOICES`."""
        found: defaultdict[str, list[Given]] = defaultdict(list)
        for file in self._candidates():
            text = self._scripts.text(file)
            if "backend" in file.name and _BACKEND_FILE.fullmatch(file.name):
                found[_BACKEND] += _given(_STATE_SETTING, text, file, _BACKEND)
            elif file.name in _UNITS:
                found["unit"] += _given(_UNITS[file.name], text, file, "unit")
            elif any(map(text.__contains__, _HINTS)) and self._scripts.is_own(file):
                for each in _given(_VARIABLE, text, file):
                    found[each.name].append(each)
        return dict(found)

    def _of_parameter(self, name: str) -> list[Given]:
        if name not in self._parameters:
            pattern = _STAGE if STAGE_VARIABLE.fullmatch(name) else _PARAMETER
            self._parameters[name] = [
                each
                for file, text in self._deploying
                if name in text
                for each in _given(re.compile(pattern.format(re.escape(name))), text, file, name)
            ]
        return self._parameters[name]

    def _of_option(self, name: str, template: Path) -> Iterator[Given]:
        option = re.compile(rf"(?<!\S)(?:{_SPELLINGS.get(name, name)})[ =]{_WORD}")
        for command in self._commands:
            if not self._names_another(command, template):
                found = option.findall(command.text)
                yield from (command._replace(name=name, text=each) for each in found)

    def _is_for_another(self, given: Given, template: Path) -> bool:
        around = [
            each
            for each in self._commands
            if 0 <= given.line - each.line <= each.text.count("\n") and each.file == given.file
        ]
        return bool(around) and all(self._names_another(each, template) for each in around)

    def _names_another(self, command: Given, template: Path) -> bool:
        """One that the repository lacks may be built from this one."""
        named = _TEMPLATE.search(command.text)
        if not named or named[1] == template.name or "packaged" in named[1]:
            return False
        return any(self._scripts.named_in(named[0], command.file))

    @cached_property
    def _commands(self) -> list[Given]:
        return [x for file, text in self._deploying for x in _given(_COMMAND, text, file, "deploy")]

    @cached_property
    def _deploying(self) -> list[tuple[Path, str]]:
        """The scripts that deploy a template, and the files of parameters."""
        scripts = self._scripts
        found: list[tuple[Path, str]] = []
        for file in dict.fromkeys((*scripts.files, *scripts.terraform_files())):
            suffix = file.suffix.lower()
            if suffix in (*_SETTINGS, *_SCRIPTS) and file not in self._taken:
                text = scripts.text(file)
                is_named = "param" in f"{file.parent.name}/{file.name}".lower()
                holds = suffix in _SETTINGS and (is_named or _HOLDS_PARAMETERS.search(text))
                is_deploying = (holds or _DEPLOYS.search(text)) and not _IS_TEMPLATE.search(text)
                found += [(file, text)] if is_deploying and scripts.is_own(file) else ()
        return found

    def of_policies(self, roots: Iterable[Root]) -> Iterator[Unread]:
        for root in roots:
            for name in sorted(root.parameters.near_policies()):
                found = () if STAGE_VARIABLE.fullmatch(name) else self.to(root, name)
                for each in found if found and root.parameters.makes_policy(name) else ():
                    cause = f"it gives {quoted(name)} a value, in a form that is not read"
                    # With no line in its place, none is quoted: a command may hold secrets.
                    remedy = f"give the value of line {each.line} with `--var`"
                    yield Unread(cause, Span(self.span(each).file), remedy=remedy)


def _given(pattern: re.Pattern[str], text: str, file: Path, name: str = "") -> Iterator[Given]:
    line, start = 1, 0
    for found in pattern.finditer(text):
        line, start = line + text.count("\n", start, found.start()), found.start()
        called = name or next(each for each in found.groups() if each and each.strip())
        yield Given(_ALIASES.get(called, called), found[0], file, line)
