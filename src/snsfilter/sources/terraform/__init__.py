"""Read subscriptions from Terraform: its source, and its plans and state.

- `is_terraform(name)` says whether a file is source or variables, `.tf.json` included.
- `read_modules(files, repository, ...)` takes all such files at once, since only then is it known
  which folders are called by others. It gives an `Inventory` for each root module.
- `read_plan(document)` takes a JSON document, and gives None unless it is a plan or state.
- `without_planned(stacks)` keeps a plan from repeating the source that lies beside it.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from snsfilter.sources.documents.nodes import Node
from snsfilter.sources.inventory import as_resource
from snsfilter.sources.problems import Problems, Unread, Why
from snsfilter.sources.repository import Repository
from snsfilter.sources.resources import Deployment, Kind, Resource, Root
from snsfilter.sources.terraform import plan

__all__ = ["is_terraform", "read_modules", "read_plan", "without_planned"]

_FILE = re.compile(r".*\.(tf|tofu|tfvars)(\.json)?|terragrunt\.hcl", re.IGNORECASE | re.DOTALL)


def is_terraform(name: str) -> bool:
    return bool(_FILE.fullmatch(name))


def read_modules(
    files: Sequence[Path],
    repository: Repository,
    variables: Mapping[str, str],
    var_files: Sequence[Path],
    named: Collection[Path],
    included: set[Path],
    problems: Problems,
    changed: set[Path] | None,
) -> list[Root]:
    """By folder. Each file's whole module is evaluated, and what touches `files` is kept.

    A file in `named` counts as broken even if it mentions no policy. `included` gains each file
    that is read as a template. Raises `InputError` only if one of `var_files` cannot be read.
    """
    # A repository with no Terraform does not pay for the import.
    from snsfilter.sources.terraform.roots import read_roots

    roots = []
    for path, found in read_roots(files, repository, variables, var_files, named, included).items():
        problems.unread += [Unread.of(each, Why.BROKEN) for each in found.broken]
        problems.unread += map(Unread.of, found.skipped)
        problems.misplaced += found.misplaced
        problems.switched_off += found.switched_off
        roots.append(Root(path, Deployment.of(list(map(as_resource, found.subscriptions)))))
    return roots


def read_plan(document: Node) -> list[Resource] | None:
    found = plan.read_plan(document)
    return None if found is None else list(map(as_resource, found))


def without_planned(roots: list[Root]) -> list[Root]:
    """Takes from each file what the module of its folder declares, as a saved plan may be stale."""
    folders = {root.path: root for root in roots}

    def without(root: Root) -> Root:
        if not root.path.is_file() or not (module := folders.get(root.path.parent)):
            return root
        declared = {plan._keyless(r.address) for r in module.default.resources(Kind.SUBSCRIPTION)}
        return root.without(lambda resource: plan._keyless(resource.address) in declared)

    return list(map(without, roots))
