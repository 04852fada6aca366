"""Read subscriptions from wherever people write them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from snsfilter.sns import Subscription
from snsfilter.sources.survey import StrPath, take_inventory

__all__ = ["StrPath", "load"]


def load(
    source: StrPath,
    *,
    scope: str | None = None,
    variables: Mapping[str, str] | None = None,
    var_files: Iterable[StrPath] = (),
    endpoint_url: str | None = None,
) -> list[Subscription]:
    """The subscriptions of a file, a folder or a deployed topic's ARN, with unique names.

    `scope` is a bare policy's, and `endpoint_url` is where to ask for a topic in place of AWS.
    Raises `InputError` if a file that mentions a filter policy cannot be read. A policy that is
    invalid or not fully known raises it only when its `policy` is asked for.
    """
    return take_inventory(
        [Path(source)], scope, variables, var_files, None, endpoint_url
    ).deployed()
