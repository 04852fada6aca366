"""The patch as users hold it: a context manager and a decorator that remembers misses."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, Self, TypeVar, overload

from snsfilter.base.secrets import masked_endpoint
from snsfilter.base.text import counted, printable, quoted
from snsfilter.moto import hooks
from snsfilter.moto.decorating import decorate
from snsfilter.moto.outcomes import Miss, RecordedPublication, Subscriber
from snsfilter.moto.versions import UnsupportedMotoError, require_moto, unsupported
from snsfilter.policy.limits import MAX_POLICIES_PER_TOPIC

Target = TypeVar("Target", bound=Callable[..., Any])

_KEPT_MESSAGES = 1000
_EXPLAINED_MISSES = 20


class Patch:
    """While any is started, moto validates and matches as SNS does. Made by `patch`."""

    def __init__(self, keep: int, policy_quota: int) -> None:
        self.policy_quota = policy_quota
        self._with_misses: deque[RecordedPublication] = deque(maxlen=keep)
        self._received: Counter[Subscriber] = Counter()
        self._offered: Counter[Subscriber] = Counter()
        self._published = self._duplicates = 0

    def start(self) -> Self:
        require_moto()
        from moto import settings

        if settings.TEST_SERVER_MODE or settings.is_test_proxy_mode():
            raise UnsupportedMotoError(
                "moto's server or proxy mode sends requests to another process; "
                "run `snsfilter serve` as that server, and leave out the patch"
            )
        try:
            # The hooks import moto, which is slow and optional, so they wait until now.
            import_module("snsfilter.moto.publishing")
        except ImportError as error:
            raise unsupported(str(error)) from error
        hooks.attach(self)
        return self

    def stop(self) -> None:
        if self not in hooks.USERS:
            raise RuntimeError("this patch has not been started")
        hooks.detach(self)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __call__(self, target: Target) -> Target:
        """Patch moto in a function or a test class. Each test starts with no misses."""
        return decorate(target, self._around)

    @contextmanager
    def _around(self, begins_test: bool) -> Iterator[None]:
        if begins_test:
            self.clear()
        with self:
            yield

    def record(self, publication: RecordedPublication) -> None:
        received_by = publication.received_by
        with hooks.LOCK:
            self._published += not publication.is_continued
            self._duplicates += publication.is_duplicate
            self._received.update(received_by)
            self._offered.update(publication.subscribers)
            if len(received_by) < len(publication.subscribers):
                self._with_misses.append(publication)

    def clear(self) -> None:
        """Forget the messages that were published so far."""
        hooks.wait_for_posts()
        with hooks.LOCK:
            self._with_misses.clear()
            self._received.clear()
            self._offered.clear()
            self._published = self._duplicates = 0

    def misses(self, subscriber: str | None = None) -> list[Miss]:
        """Oldest first. `subscriber` is an ARN, an endpoint, or a queue's URL or name."""
        hooks.wait_for_posts()
        with hooks.LOCK:
            misses = [miss for each in self._with_misses for miss in each.misses()]
        return [miss for miss in misses if miss.subscriber.answers_to(subscriber)]

    def explain(self, subscriber: str | None = None) -> str:
        """Why the latest messages did not arrive, as text for a failed assertion."""
        misses = self.misses(subscriber)
        if not misses:
            return self._nothing_missed(subscriber)
        hidden = max(len(misses) - _EXPLAINED_MISSES, 0)
        parts = [f"({counted(hidden, 'earlier miss', 'earlier misses')} not shown)"] * bool(hidden)
        for miss in misses[hidden:]:
            message = f"message {miss.message.message_id} {quoted(miss.message.body)}"
            parts.append(f"{message}\n{miss}")
        return "\n\n".join(parts)

    def _nothing_missed(self, subscriber: str | None) -> str:
        if not self._published:
            return "no message was published to a topic while moto was patched"
        published = f"of {counted(self._published, 'message')} published"
        with hooks.LOCK:
            received, offered = (
                sum(count for each, count in counts.items() if each.answers_to(subscriber))
                for counts in (self._received, self._offered)
            )
        name = printable(masked_endpoint(subscriber or "subscriptions"))
        if missed := offered - received:
            return f"{published}, {name} missed {missed:,}, too long ago to be kept"
        hint = "" if received else "; check what is subscribed to the topic"
        if self._duplicates:
            hint = f"; FIFO topics dropped {counted(self._duplicates, 'duplicate')}"
        return f"{published}, {name} received {received:,} and missed none{hint}"


@overload
def patch(target: Target, /) -> Target: ...
@overload
def patch(*, keep: int = ..., policy_quota: int = ...) -> Patch: ...
def patch(
    target: Target | None = None,
    /,
    *,
    keep: int = _KEPT_MESSAGES,
    policy_quota: int = MAX_POLICIES_PER_TOPIC,
) -> Target | Patch:
    """A context manager and decorator that makes moto filter as SNS does. Use with `mock_aws`.

    It remembers the last `keep` messages that some subscription missed. `policy_quota` is how many
    policies a topic may hold.
    """
    made = Patch(keep, policy_quota)
    return made if target is None else made(target)


def current() -> Patch:
    """The innermost started patch, for a decorated test to ask."""
    for user in reversed(hooks.USERS):
        if isinstance(user, Patch):
            return user
    raise RuntimeError("moto is not patched here; use `snsfilter.moto.patch()`")
