"""Evaluate each folder that no other calls, as a root module."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from snsfilter.base.errors import InputError, Span
from snsfilter.sources.documents.nodes import Choice, Encoded, Entries, Items, Node
from snsfilter.sources.filters import written_policy
from snsfilter.sources.inventory import Inventory, Misplaced
from snsfilter.sources.repository import Repository
from snsfilter.sources.terraform import budget
from snsfilter.sources.terraform.folders import Folder, Folders
from snsfilter.sources.terraform.misplaced import POLICY
from snsfilter.sources.terraform.modules import Module
from snsfilter.sources.terraform.subscriptions import Declared, subscriptions_of
from snsfilter.sources.terraform.variables import Inputs, is_automatic, read_variable_files

_LEFT_OUT = "Terraform does not load this file by itself; give its values with `--var-file`"
_TOO_DEEP = "expressions, references and modules nest deeper than the limit of about 100 levels"


def read_roots(
    files: Sequence[Path],
    repository: Repository,
    variables: Mapping[str, str],
    var_files: Sequence[Path],
    named: Collection[Path],
    included: set[Path],
) -> dict[Path, Inventory]:
    from_files = read_variable_files(var_files)
    folders = Folders(repository, named, included)
    given = [folders.at(path) for path in dict.fromkeys(file.parent for file in files)]
    for folder in given:
        folder.check_syntax()
    loaded = set(map(os.path.realpath, var_files))
    for file in files:
        if _is_left_out(file.name) and os.path.realpath(file) not in loaded:
            folders.at(file.parent).pass_over(file, _LEFT_OUT)
    wanted = {os.path.abspath(file) for file in files}
    inventories = {
        root.path: _inventory(Inputs(root, variables, from_files), wanted) for root in _roots(given)
    }
    if not any(inventory.broken for inventory in inventories.values()):
        made = {each.span for found in inventories.values() for each in found.subscriptions}
        for folder in given:
            folder.problems.switched_off += _switched_off(folder, made, wanted)
    for folder in folders.read():
        if folder.problems != Inventory():
            inventory = inventories.setdefault(folder.path, Inventory())
            inventory += folder.problems
    return inventories


def _switched_off(
    folder: Folder, made: Collection[Span | None], wanted: Collection[str]
) -> Iterator[Span]:
    """The policies of blocks that have no instance, unless `count = 0` says that is meant."""
    for block in folder.subscription_blocks:
        if block.span not in made and os.path.abspath(block.span.file) in wanted:
            policy, count = block.arguments.get(POLICY), block.arguments.get("count")
            if policy and not (count and count.text == "0"):
                yield policy.span


def _is_left_out(name: str) -> bool:
    is_values = name.lower().endswith((".tfvars", ".tfvars.json", ".hcl"))
    return is_values and not is_automatic(name)


def _roots(given: Sequence[Folder]) -> list[Folder]:
    """Of folders that only call each other, the first is a root, so that the cycle is reported."""
    called = {child for folder in given for child in folder.descendants}
    roots = dict.fromkeys(folder for folder in given if folder not in called)
    reached = {*roots, *(child for root in roots for child in root.descendants)}
    for folder in given:
        if folder not in reached and folder in folder.descendants:
            roots[folder] = None
            reached |= folder.descendants
    return [root for root in roots if root.may_subscribe]


def _inventory(inputs: Inputs, wanted: Collection[str]) -> Inventory:
    inventory = Inventory()
    misplaced: dict[Misplaced, None] = {}
    place = Span(str(inputs.folder.path))
    try:
        with budget.Work().resumed():
            for found in subscriptions_of(Module(inputs.folder, inputs)):
                if not any(os.path.abspath(file) in wanted for file in _files(found)):
                    continue
                if isinstance(found, Misplaced):
                    misplaced[found] = None
                else:
                    inventory.subscriptions.append(found.subscription)
    except InputError as error:
        inventory.broken.append(InputError(error.cause, error.span or place))
    except RecursionError:
        inventory.broken.append(InputError(_TOO_DEEP, place))
    inventory.misplaced += misplaced
    return inventory


def _files(found: Declared | Misplaced) -> Iterator[str]:
    if isinstance(found, Misplaced):
        yield found.span.file
    else:
        yield from found.files
        yield from set(_written_in(written_policy(found.subscription)))


def _written_in(node: Node | str | None) -> Iterator[str]:
    if node is None or isinstance(node, str):
        return
    yield node.span.file
    match node:
        case Items():
            inner = list(node.items)
        case Entries():
            inner = [entry.value for entry in node.entries]
        case Encoded():
            inner = [node.value]
        case Choice():
            inner = [node.then, node.otherwise]
        case _:
            inner = []
    for each in inner:
        yield from _written_in(each)
