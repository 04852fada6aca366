"""Name a root module's outputs alike for the one that writes them and those that read them."""

from __future__ import annotations

import os
from pathlib import Path

from msgspec.structs import replace

from snsfilter.base.errors import InputError, Span
from snsfilter.sources.resources import STATE_SETTINGS, By
from snsfilter.sources.terraform.attributes import at_deploy_time, resource_attribute
from snsfilter.sources.terraform.blocks import LABEL
from snsfilter.sources.terraform.budget import Work
from snsfilter.sources.terraform.evaluator import Evaluator
from snsfilter.sources.terraform.folders import Folder
from snsfilter.sources.terraform.instances import Instance
from snsfilter.sources.terraform.values import (
    Lazy,
    Referent,
    Series,
    Table,
    UnknownValue,
    Value,
    is_given,
    known_text,
    member_of,
    spelled,
)

_ACCOUNTS = "allowed_account_ids"
_LOCAL_FILE = "terraform.tfstate"
_KEYS = {
    "s3": ("bucket", "key"),
    "gcs": ("bucket", "prefix"),
    "azurerm": ("storage_account_name", "container_name", "key"),
    "remote": ("organization", "workspaces.name"),
}
"""The settings of a backend that tell one state from another."""


def shared_name(state: str, output: str) -> str:
    return f"state:{state}:{output}"


def outputs_of(state: str, label: str, span: Span) -> Value:
    def output(name: str, span: Span) -> Value:
        referent = Referent(By.SHARED_NAME, shared_name(state, name))
        return replace(at_deploy_time(f"{label}.{name}", span, referent), label=f"{label}.{name}")

    return Lazy(at_deploy_time(label, span).reason, span, (), f"state:{state}", attribute=output)


def remote_outputs(source: Instance, root: Folder, span: Span) -> Value:
    """The `outputs` of a `terraform_remote_state`."""
    backend, workspace = known_text(source.argument("backend")), source.argument("workspace")
    state = _state(backend, source.argument("config"), root)
    if state is None or isinstance(workspace, UnknownValue):
        return resource_attribute(source, "outputs", span)
    return outputs_of(in_workspace(state, known_text(workspace)), f"{source.address}.outputs", span)


def own_state(root: Folder) -> str | None:
    """None if the backend's settings are left to the command line."""
    return _state(*(_backend(root) or ("local", None)), root)


def own_place(root: Folder) -> dict[str, str]:
    """As `Root.place`."""
    try:
        with Work().resumed():
            place = place_of(*backend) if (backend := _backend(root)) else {}
            allowed = (each.get(_ACCOUNTS) for each in root.blocks(("provider",), _ACCOUNTS))
            accounts = sorted({"".join(each.text.split()) for each in allowed if each})
            return place | ({_ACCOUNTS: "".join(accounts)} if accounts else {})
    except InputError:
        return {}


def place_of(backend: str | None, settings: Value | None) -> dict[str, str]:
    place = {"backend": backend or ""}
    if isinstance(settings, UnknownValue):
        return place | {"config": spelled(settings)}
    given = ((key, member_of(settings, key)) for key in STATE_SETTINGS)
    return place | {key: known_text(x) or spelled(x) for key, x in given if is_given(x)}


def _backend(root: Folder) -> tuple[str | None, Value | None] | None:
    for block in root.blocks(("terraform",)):
        settings = Instance("terraform", block, Evaluator())
        if cloud := _first(settings.blocks("cloud")):
            return "remote", cloud
        if isinstance(backend := _first(settings.blocks("backend")), Table):
            if LABEL in backend.members:
                return known_text(member_of(backend, LABEL)), backend
            kind = next(iter(backend.members), "")  # The JSON syntax has it as a key.
            return kind, member_of(backend, kind)
    return None


def unit_state(path: Path, near: Folder) -> str:
    return f"terragrunt://{in_repository(path, near)}"


def in_workspace(state: str, workspace: str | None) -> str:
    return state if workspace in (None, "default") else f"{state}@{workspace}"


def in_repository(path: Path, root: Folder) -> str:
    return Path(os.path.relpath(os.path.realpath(path), root.folders.repository.root)).as_posix()


def _state(backend: str | None, settings: Value | None, root: Folder) -> str | None:
    if backend == "local":
        path = known_text(given) if is_given(given := member_of(settings, "path")) else _LOCAL_FILE
        return in_repository(root.path / path, root) if path and "\0" not in path else None
    parts = []
    for key in _KEYS.get(backend or "", ()):
        value = settings
        for step in key.split("."):
            value = _first(member_of(value, step))
        parts.append(known_text(value) or "")
    return f"{backend}://{'/'.join(parts)}" if parts and all(parts) else None


def _first(blocks: Value | None) -> Value | None:
    return next(iter(blocks.items), None) if isinstance(blocks, Series) else blocks
