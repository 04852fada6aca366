"""Paths as GitHub wants them: from the root of the repository."""

from __future__ import annotations

import os
from pathlib import Path


def from_root(file: str) -> Path:
    """Outside any Git work tree, from the working directory if it is under that."""
    path = Path(os.path.realpath(os.path.dirname(file) or ".")) / os.path.basename(file)
    if not os.path.lexists(file):  # Such as a topic's ARN.
        return Path(file)
    work_trees = [folder for folder in path.parents if os.path.exists(folder / ".git")]
    # A submodule's files belong to the checkout around it.
    workspace = Path(os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or "."))
    root = workspace if workspace in work_trees else next(iter(work_trees), Path.cwd())
    return path.relative_to(root) if path.is_relative_to(root) else Path(file)
