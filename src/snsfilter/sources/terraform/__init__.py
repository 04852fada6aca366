"""Read Terraform and Terragrunt: their source, and Terraform's plans and state.

- `is_terraform(name)` says whether a file is source or variables, `.tf.json` included.
- `read_modules(files, folders, ...)` takes all such files at once, since only then is it known
  which folders are called by others. It gives a `Root` for each root module and Terragrunt unit.
- `read_plan(document)` takes a JSON document, and gives None unless it is a plan or state.
- `without_planned(roots)` keeps a plan from repeating the source that lies beside it.

Each imports its reader only when there is something to read.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from snsfilter.sources.documents.nodes import Node, fields_of, text_of
from snsfilter.sources.resources import Resource, Root

if TYPE_CHECKING:
    from snsfilter.sources.terraform.folders import Folders

__all__ = ["is_terraform", "read_modules", "read_plan", "without_planned"]

_CONTENTS = ("planned_values", "resource_changes", "values", "resources")
_FILE = re.compile(r".*\.(tf|tofu|tfvars)(\.json)?|terragrunt\.hcl", re.IGNORECASE | re.DOTALL)


def is_terraform(name: str) -> bool:
    return bool(_FILE.fullmatch(name))


def read_modules(
    files: Sequence[Path],
    folders: Folders,
    variables: Mapping[str, str],
    var_files: Sequence[Path],
    changed: Collection[Path] | None,
    is_thorough: bool,
) -> list[Root]:
    """Each file's whole module is evaluated, and the subscriptions that touch `files` are kept.

    Raises `InputError` only if one of `var_files` cannot be read.
    """
    from snsfilter.sources.terraform.roots import Roots

    return Roots(files, folders, variables, var_files, is_thorough).read(changed)


def read_plan(document: Node) -> list[Resource] | None:
    top = fields_of(document)
    is_versioned = any(text_of(top.get(key)) for key in ("format_version", "terraform_version"))
    has_contents = not top.keys().isdisjoint(_CONTENTS) or top.keys() == {"format_version"}
    if not (is_versioned and has_contents):
        return None
    from snsfilter.sources.terraform.plan import plan_resources

    return plan_resources(top)


def without_planned(roots: Sequence[Root]) -> list[Root]:
    """Takes from each file what the module of its folder declares, as a saved plan may be stale."""
    by_path = {root.path: root for root in roots}

    def kept(root: Root) -> Root:
        if (module := by_path.get(root.path.parent)) is None or not os.path.isfile(root.path):
            return root
        from snsfilter.sources.terraform.plan import without_declared

        return without_declared(root, module)

    return list(map(kept, roots))
