"""How shell scripts, Makefiles and workflows write a variable, a block and a folder to run in."""

from __future__ import annotations

import re
from collections.abc import Iterator

_COMMENT = re.compile(r"""(?m)^[ \t]*#.*|[ \t]# [^"'\n]*$""")
_REFERENCE = re.compile(
    r"(?:\$(?:\{\{?|\()?|\{|\+ |get_env\(.)[ ]*((?:\w+[.:](?=\w))*)([A-Za-z_][\w-]*)"
)
# A value runs on over the lines that are indented further than its key, or that are its items.
_DEFINITION = r"""(?mx)
    ^(?P<indent>[ \t]*)(?P<dash>-[ ])?
    (?: (?:.*[^\w\n$])?{0}["']?\]?[ \t]*(?:[?+:]?=(?!=)|in\b)
      | (?:.*[{{,][ \t]*)?["']?{0}["']?[ \t]*: )
    (?P<value>.*(?:\n+(?P=indent)(?(dash)[ ][ ])[ \t-].*)*)
"""
_DEFAULT = re.compile(r"(?m)^[ \t]+(?:default|value):.*(?:\n[ \t]+(?!\s|[\w-]+:).*)*")
_DECLARATION = re.compile(r"(?m)^[ \t]+(?:description|type|required|default):")
_SECTION = re.compile(r"""\s*\n\s*["']?[\w-]+["']?:""")
_WORDS = re.compile(r"(?:[\s\[\],\"']|[\w.-])+(?:; *do\b.*)?", re.DOTALL)
_FOLDER = re.compile(
    r"""(?:working[-_]dir(?:ectory)?:|\bcd|\bpushd|-chdir=)[ \t]*["']?([^\s"';]+)"""
)


def without_comments(text: str) -> str:
    """Each line keeps its number."""
    return _COMMENT.sub("", text) if "#" in text else text


def normalized(text: str) -> str:
    """The same however it is laid out, and whether or not it ends a longer string."""
    return re.sub(r"\$\{(\w+)\}(?!\w)", r"$\1", " ".join(text.split())).rstrip("\"',")


def references_in(text: str) -> list[tuple[str, str]]:
    """Each variable's name, after its scope, such as `matrix.`."""
    return _REFERENCE.findall(text)


def definitions_of(scope: str, name: str, text: str) -> Iterator[str]:
    """A list that a job or loop runs over gives one for each item."""
    # A shell's name ends at a dash, and a workflow's does not.
    for each in filter(text.__contains__, dict.fromkeys((name, name.partition("-")[0]))):
        for found in re.finditer(_DEFINITION.format(each), text):
            whole, value = found[0], found["value"]
            is_repeated = scope == "matrix." or whole.lstrip().startswith("for ")
            if is_repeated and _WORDS.fullmatch(value):
                yield from sorted(re.findall(r"\w[\w.-]*", value.partition(";")[0]))
            elif _SECTION.match(value) and (
                each in ("env", "environment") or _DECLARATION.search(value)
            ):
                yield from _DEFAULT.findall(value)  # An input's help, or other variables.
            elif value.strip() or not whole.rstrip().endswith(":"):
                yield whole


def headings_of(line: int, text: str) -> tuple[str, ...]:
    """Its first word, and the lines that it is indented under, such as its job or target."""
    own, *above = reversed(text.split("\n")[:line])
    found, depth = own.split()[:1], _depth(own)
    for each in filter(str.strip, above):
        if _depth(each) < depth:
            found.append(each.strip())
            depth = _depth(each)
    return tuple(found)


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def folders_entered(text: str) -> list[str]:
    return _FOLDER.findall(text)
