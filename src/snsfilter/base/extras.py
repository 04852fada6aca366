"""Tell users which optional extra a feature needs."""

from __future__ import annotations

from importlib.util import find_spec


class MissingExtraError(ImportError):
    """Commands print it and exit with status 2."""


def require_extra(extra: str, feature: str, *modules: str) -> None:
    """Call before importing `modules`, the top-level packages that `extra` installs."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise MissingExtraError(
            f"{feature} needs {' and '.join(missing)}: install the `{extra}` extra, "
            f'as with `pip install ".[{extra}]"` in a checkout of snsfilter'
        )
