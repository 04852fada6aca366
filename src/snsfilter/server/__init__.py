"""A local SNS and SQS endpoint. `running` starts one in this process."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager

from snsfilter.broker import limits
from snsfilter.broker.topics import TopicOptions
from snsfilter.policy.limits import MAX_POLICIES_PER_TOPIC
from snsfilter.server.endpoint import DeclaredResources, EndpointOptions, default_region
from snsfilter.server.thread import Running, on_thread
from snsfilter.sns import Subscription

__all__ = ["Running", "running"]


def running(
    source: str | os.PathLike[str] | Iterable[Subscription] | None = None,
    *,
    port: int = 0,
    region: str | None = None,
    data: str | os.PathLike[str] | None = None,
    deliver: Mapping[str, str] | None = None,
    unsigned: bool = False,
    access_checks: bool = True,
    policy_quota: int = MAX_POLICIES_PER_TOPIC,
    memory_limit: int = limits.MEMORY_BYTES // limits.MIB,
) -> AbstractContextManager[Running]:
    """Serve on loopback while inside `with`. The keywords are the options of `snsfilter serve`.

    `source` is a file or a folder, or what `snsfilter.load` returns. Raises `InputError` if it
    cannot be served.
    """
    options = EndpointOptions(
        port=port,
        region=region or default_region(),
        data=None if data is None else os.fspath(data),
        memory_limit=memory_limit * limits.MIB,
        topics=TopicOptions(unsigned, access_checks, policy_quota, deliver or {}),
    )
    return on_thread(options, None if source is None else _declared(source))


def _declared(source: str | os.PathLike[str] | Iterable[Subscription]) -> DeclaredResources:
    if not isinstance(source, str | os.PathLike):
        return DeclaredResources(list(source))
    from snsfilter import sources
    from snsfilter.sources.caveats import caveats

    whole = sources.read([os.fspath(source)], sources.Options())
    stack = whole.stack(None)
    for caveat in caveats(whole, stack, stack.deployed()):
        warnings.warn(caveat, sources.SourceWarning, stacklevel=3)
    return DeclaredResources.of(stack, os.fspath(source))
