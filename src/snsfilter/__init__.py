"""Compile Amazon SNS filter policies, and get SNS's verdicts locally."""

from __future__ import annotations

from typing import TYPE_CHECKING

from snsfilter.base.lazy import lazy_names

if TYPE_CHECKING:
    from snsfilter import reference
    from snsfilter.analysis import diff, shrink
    from snsfilter.base.attributes import attributes
    from snsfilter.base.errors import InputError, PolicyError
    from snsfilter.explanation import explain
    from snsfilter.linter import lint
    from snsfilter.policy import Policy, Scope
    from snsfilter.router import CompiledPolicy, Router, compile
    from snsfilter.sns import FilteredOut, Message, RequestError, Subscription
    from snsfilter.sources import load
    from snsfilter.traffic import messages

__all__ = [
    "CompiledPolicy",
    "FilteredOut",
    "InputError",
    "Message",
    "Policy",
    "PolicyError",
    "RequestError",
    "Router",
    "Scope",
    "Subscription",
    "attributes",
    "compile",
    "diff",
    "explain",
    "lint",
    "load",
    "messages",
    "reference",
    "shrink",
]

# Imported on first use, so that routing loads no YAML or HCL code, and linting no engine.
_LAZY_NAMES = {
    "CompiledPolicy": "router",
    "FilteredOut": "sns",
    "InputError": "base.errors",
    "Message": "sns",
    "Policy": "policy",
    "PolicyError": "base.errors",
    "RequestError": "sns",
    "Router": "router",
    "Scope": "policy",
    "Subscription": "sns",
    "attributes": "base.attributes",
    "compile": "router",
    "diff": "analysis",
    "explain": "explanation",
    "lint": "linter",
    "load": "sources",
    "messages": "traffic",
    "shrink": "analysis",
}
_LAZY_MODULES = ("analysis", "cost", "moto", "reference", "router", "server", "spark")

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_names(__name__, _LAZY_NAMES, _LAZY_MODULES)
