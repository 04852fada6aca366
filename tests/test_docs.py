"""The examples in the README and the docs give the output that they show."""

import doctest
import re
import shlex
import subprocess
import sys
import tomllib

import pytest

from tests.corpus import ROOT

PAGES = [
    *(ROOT / name for name in ("README.md", "CONTRIBUTING.md", "CHANGELOG.md")),
    *sorted((ROOT / "docs").glob("*.md")),
]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands():
    for page in PAGES:
        for block in blocks(page, "console"):
            for example in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.M)[1:]:
                command, _, output = example.partition("\n")
                # The package is installed already.
                command = command.removeprefix("pip install . && ")
                yield pytest.param(command, output, id=f"{page.stem}: {command[:60]}")


@pytest.mark.parametrize(("command", "shown"), list(commands()))
def test_command(command, shown):
    arguments = [sys.executable, "-m", *shlex.split(command)]
    done = subprocess.run(arguments, cwd=ROOT, capture_output=True, encoding="utf-8", check=False)
    printed = done.stderr if done.returncode == 2 else done.stdout
    assert doctest.OutputChecker().check_output(shown, printed, FLAGS), printed


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "pycon")], ids=lambda p: p.stem)
def test_python(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    source = "\n".join(blocks(page, "pycon"))
    for library in re.findall(r"\b(boto3|moto)\b", source):
        pytest.importorskip(library)
    examples = doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=FLAGS).run(examples).failed == 0


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "corpus" / "README.md"], ids=lambda page: str(page.relative_to(ROOT))
)
def test_links_lead_somewhere(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_design_states_the_layers_that_are_checked():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    table = (ROOT / "docs" / "design.md").read_text().partition("| Modules | Job |")[2]
    rows = re.findall(r"^\| (`[^|]+`) \|", table.partition("\n\n")[0], re.M)
    layers = [row.replace("`", "").replace(", ", " | ") for row in rows]
    assert layers == contracts["contracts"][0]["layers"]
