"""Read subscriptions from wherever people write them.

Readers yield resources, and `link` makes a `Stack` of them for each environment of a `Source`.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

from snsfilter.sns import Subscription
from snsfilter.sources.caveats import caveats
from snsfilter.sources.environments import Source
from snsfilter.sources.loading import Options, StrPath, as_list, read
from snsfilter.sources.problems import Unread
from snsfilter.sources.select import ChoiceError, on_topics
from snsfilter.sources.stack import Stack

__all__ = [
    "Options",
    "Source",
    "SourceWarning",
    "Stack",
    "StrPath",
    "Subscriptions",
    "load",
    "read",
]


class SourceWarning(UserWarning):
    """`load` left a file out, or had to assume something."""


class Subscriptions(list[Subscription]):
    skipped: tuple[Unread, ...] = ()
    """The files that may hold more, and that were not read."""
    caveats: tuple[str, ...] = ()
    """The text of each warning."""
    environments: tuple[str, ...] = ()
    """All that the source has, with the default first."""


def load(
    source: StrPath,
    *,
    topic: str | Iterable[str] | None = None,
    environment: str | None = None,
    scope: str | None = None,
    variables: Mapping[str, str] | None = None,
    var_files: Iterable[StrPath] = (),
    endpoint_url: str | None = None,
) -> Subscriptions:
    """The subscriptions of a file, a folder or a deployed topic's ARN, with unique names.

    `scope` is a bare policy's, and `endpoint_url` is where to ask for a topic in place of AWS.
    Raises `InputError` if a file that mentions a filter policy cannot be read. A policy that is
    invalid or not fully known raises it only when its `policy` is asked for.
    """
    whole = read([Path(source)], Options(scope, variables or {}, as_list(var_files), endpoint_url))
    try:
        stack = whole.stack(environment)
    except ChoiceError as error:
        raise error.worded("environment=", "") from None
    try:
        found = Subscriptions(stack.deployed(as_list(topic or ())))
        if topic and not (found or stack.topics):
            on_topics(found, as_list(topic))  # Raises, as the source has no topic at all.
    except ChoiceError as error:
        raise error.worded("topic=", "give a list") from None
    found.skipped = tuple(stack.problems.unread)
    found.caveats = tuple(caveats(whole, stack, found))
    found.environments = tuple(whole.environments)
    for caveat in found.caveats:
        warnings.warn(caveat, SourceWarning, stacklevel=2)
    return found
