"""Stop before a verdict that depends on a fact that the messages' format has lost."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import combinations

from snsfilter.base.attributes import Attributes, typed_attribute
from snsfilter.base.errors import InputError
from snsfilter.base.text import listed, printable, quoted
from snsfilter.filters import FilterSet
from snsfilter.policy import Scope
from snsfilter.sns import Message, Subscription
from snsfilter.sns.lost_types import names_read, other_type

# The work is exponential in the first, and quadratic in the second.
_MOST_COMBINED = 8
_MOST_LOST = 200


class LostFactGuard:
    """Routes a message in each way that it may have been sent, and compares the verdicts."""

    def __init__(self, subscriptions: Sequence[Subscription]) -> None:
        self._subscriptions = [
            each for each in subscriptions if each.policy and each.policy.scope is Scope.ATTRIBUTES
        ]

    def check(self, message: Message) -> None:
        """Raises `InputError`, with the cause and the remedy."""
        if not self._subscriptions:
            return
        if message.lost_attributes:
            raise _lost_attributes(self._subscriptions[0], message)
        given = message.attributes
        in_doubt = tuple(name for name in message.lost_types if name in self._names)
        if not in_doubt:
            return
        as_read = set(self._receivers(given))
        for names in _swaps(in_doubt, self._name_sets):
            other = {**given, **{name: _swapped(given[name]) for name in names}}
            if unsure := as_read.symmetric_difference(self._receivers(other)):
                raise InputError(
                    f"the verdict of {_called(self._subscriptions[min(unsure)])} depends on "
                    f"the type of {listed(names)}, which this record has lost, as Lambda's SNS "
                    "events turn Number and String.Array into String; "
                    + type_remedy(message, in_doubt),
                    message.place,
                )

    def may_matter(self, message: Message) -> bool:
        """False if `check` passes any message with these lost facts."""
        is_named = not self._names.isdisjoint(message.lost_types)
        return bool(self._subscriptions) and (message.lost_attributes or is_named)

    def assumed_arrays(self, message: Message) -> list[str]:
        """An attribute that no policy names matters only if it was sent malformed.

        That is so unlikely that it keeps the well-formed type that it was read with.
        """
        return [
            name
            for name in (message.lost_types if self._subscriptions else ())
            if name not in self._names and message.attributes[name]["DataType"] != "String"
        ]

    def _receivers(self, attributes: Attributes) -> Sequence[int]:
        return self._filters.passing("", attributes)[0]

    @cached_property
    def _filters(self) -> FilterSet:
        return FilterSet({each.name: each.policy for each in self._subscriptions})

    @cached_property
    def _name_sets(self) -> frozenset[frozenset[str]]:
        return frozenset(names_read(each.policy) for each in self._subscriptions if each.policy)

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset().union(*self._name_sets)


def type_remedy(message: Message, names: Iterable[str]) -> str:
    """The options that would settle the types of these attributes."""
    types = (f"{name}={other_type(message.attributes[name]['StringValue'])}" for name in names)
    options = " ".join(f"--attribute-type {shlex.quote(printable(each))}" for each in types)
    return (
        f"say what the publisher sent, as in `{options}`, "
        "with `=String` for one that really is a string (`attribute_types`, in Python)"
    )


def _called(subscription: Subscription) -> str:
    """A policy that is matched alone has no name."""
    return quoted(subscription.name) if subscription.name else "the policy"


def _lost_attributes(subscription: Subscription, message: Message) -> InputError:
    cause = (
        f"{_called(subscription)} filters on attributes, and this record has lost them: a bare "
        "body or a raw archive keeps none, and SQS returns them only with "
        "`--message-attribute-names All`; use a capture that has them, or pass `--no-attributes` "
        "if there really were none"
    )
    if '"MessageAttributes"' in message.body:
        cause += "; if it is no body but a request or an envelope, say so with `--input-format`"
    return InputError(cause, message.place)


@lru_cache(maxsize=256)
def _swaps(lost: tuple[str, ...], name_sets: frozenset[frozenset[str]]) -> list[tuple[str, ...]]:
    """Enough groups of attributes to give their other types, to show every possible verdict.

    Those that a policy does not name reach it only by being malformed, and one is enough for that.
    """
    swaps: set[tuple[str, ...]] = set()
    for names in {tuple(name for name in lost if name in names) for names in name_sets}:
        if len(names) > _MOST_COMBINED or len(lost) > _MOST_LOST:
            raise InputError("too many attributes have lost their types; pass `--attribute-type`")
        for count in range(1, len(names) + 1):
            swaps.update(combinations(names, count))
    return sorted(swaps, key=lambda names: (len(names), names))


def _swapped(attribute: Mapping[str, str]) -> dict[str, str]:
    text = attribute["StringValue"]
    data_type = other_type(text) if attribute["DataType"] == "String" else "String"
    return typed_attribute(data_type or "String", text)
