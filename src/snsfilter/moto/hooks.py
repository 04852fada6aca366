"""Put our functions in the place of moto's methods, and take them out again."""

from __future__ import annotations

import inspect
import re
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import wraps
from pkgutil import resolve_name
from typing import Any, Protocol, TypeVar

from snsfilter.moto.outcomes import RecordedPublication
from snsfilter.moto.versions import unsupported

Original = Callable[..., Any]
Hook = TypeVar("Hook", bound=Callable[..., Any])


class User(Protocol):
    """A patch, which keeps the hooks in place."""

    policy_quota: int

    def record(self, publication: RecordedPublication) -> None: ...


USERS: list[User] = []
"""The innermost is last."""
LOCK = threading.RLock()
"""Held to read or change subscriptions, since moto's server is threaded.

Without it a message could pass a subscription that is still waiting for its policy.
"""
POSTS: set[threading.Thread] = set()
"""Those that are waiting for an HTTP endpoint."""

_HOOKS: dict[str, Callable[..., Any]] = {}
_CALLED = (
    "sns.models:SNSBackend._find_subscription",
    "sns.models:SNSBackend._get_topic_subscriptions",
    "sns.responses:SNSResponse._get_param",
)
_undo = ExitStack()


def hook(method: str) -> Callable[[Hook], Hook]:
    """Replace a function of moto's. The hook takes the original, then the same parameters."""

    def register(function: Hook) -> Hook:
        _HOOKS[method] = function
        return function

    return register


def attach(user: User) -> None:
    """Raises `UnsupportedMotoError`, with moto untouched, unless every hook fits."""
    with LOCK:
        if not USERS:
            for method in _CALLED:
                _find(method)
            replacements = [_replacement(*each) for each in _HOOKS.items()]
            for owner, name, replacement in replacements:
                _undo.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, replacement)
        USERS.append(user)


def detach(user: User) -> None:
    with LOCK:
        del USERS[max(index for index, each in enumerate(USERS) if each is user)]
        if not USERS:
            _undo.close()


def wait_for_posts() -> None:
    with LOCK:
        threads = list(POSTS)
    for thread in threads:
        thread.join()


def _replacement(method: str, function: Callable[..., Any]) -> tuple[type, str, Original]:
    original = _find(method)
    _, *theirs = inspect.signature(original).parameters
    _, _, *ours = inspect.signature(function).parameters
    if theirs != ours:
        raise unsupported(f"`moto.{method}` takes other parameters")

    @wraps(original)
    def replacement(*arguments: Any, **keywords: Any) -> Any:
        return function(original, *arguments, **keywords)

    name = re.split("[.:]", method)[-1]
    return _find(method[: -len(name) - 1]), name, replacement


def _find(name: str) -> Any:
    try:
        return resolve_name(f"moto.{name}")
    except (AttributeError, ImportError):
        raise unsupported(f"`moto.{name}` is missing") from None
