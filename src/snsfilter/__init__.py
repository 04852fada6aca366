"""Compile Amazon SNS filter policies, and get SNS's verdicts locally."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from snsfilter import reference
from snsfilter.errors import InputError, PolicyError
from snsfilter.message import Message
from snsfilter.metrics import FilteredOut
from snsfilter.policy import Policy, Scope
from snsfilter.router import CompiledPolicy, Router, compile
from snsfilter.subscription import Subscription

if TYPE_CHECKING:
    from snsfilter.analysis import diff, shrink
    from snsfilter.explanation import explain
    from snsfilter.linter import lint
    from snsfilter.sources import load
    from snsfilter.traffic import messages

__all__ = [
    "CompiledPolicy",
    "FilteredOut",
    "InputError",
    "Message",
    "Policy",
    "PolicyError",
    "Router",
    "Scope",
    "Subscription",
    "compile",
    "diff",
    "explain",
    "lint",
    "load",
    "messages",
    "reference",
    "shrink",
]

# Imported on first use, so that a program that only routes never loads YAML or HCL code.
_LAZY_FUNCTIONS = {
    "diff": "analysis",
    "explain": "explanation",
    "lint": "linter",
    "load": "sources",
    "messages": "traffic",
    "shrink": "analysis",
}
_LAZY_MODULES = ("analysis", "cost", "moto", "spark")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _LAZY_MODULES:
            return import_module(f"{__name__}.{name}")
        if name not in _LAZY_FUNCTIONS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LAZY_FUNCTIONS[name]}"), name)
