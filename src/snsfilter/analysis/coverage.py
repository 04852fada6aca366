"""Decide in which environment each subscription is compared."""

from __future__ import annotations

import re
from dataclasses import replace

from msgspec import Struct

from snsfilter.analysis.identity import ends_of
from snsfilter.analysis.sides import Version
from snsfilter.base.unknown import Unknown
from snsfilter.sns import Subscription
from snsfilter.sources.stack import Stack

_PLACES = (
    "TopicName",
    "QueueName",
    "FunctionName",
    "Region",
    "ProviderRole",
    "ProviderProfile",
    "StackName",
)


class EnvironmentCoverage(Struct, frozen=True):
    """Of one environment, whose stacks are `before` and `after`."""

    old: Version
    new: Version
    before: Stack
    after: Stack
    environment: str

    def of(self, side: list[Subscription], version: Version, stack: Stack) -> list[Subscription]:
        """Those that are compared in this environment, and not in another."""
        others = (self.after if stack is self.before else self.before).own_roots
        is_any_root = not (self.old.is_folder and self.new.is_folder)
        return [
            replace(each, root="") if is_any_root and not version.is_folder else each
            for each in side
            if each.root in stack.own_roots
            or (
                (each.root in others or is_any_root)
                and self._is_deployed_here(each, version, stack)
            )
        ]

    def _is_deployed_here(self, subscription: Subscription, version: Version, stack: Stack) -> bool:
        """Of one whose root does not name this environment, though the other version's does.

        If the root names others, and has no values for this one, the environment is new or gone.
        """
        default = version.source.default
        parameters = version.source.roots[subscription.root].parameters
        switches = (re.split("[.=]", x)[0] for x in self.environment.split(",") if "=" in x)
        if version is self.old and not all(map(parameters.declares, switches)):
            return False  # Nobody has yet set what did not exist.
        if subscription.root not in version.roots_with_environments:
            return not (version is self.old and self._is_beside_default(subscription))
        if stack is default:
            return version is self.new
        if stack.resource_of(subscription) is default.resource_of(subscription):
            return False
        return not (
            isinstance(subscription.filter.text, Unknown) and version.knows_policy_of(subscription)
        )

    def _is_beside_default(self, old: Subscription) -> bool:
        """Whether a root's first `.tfvars` file makes another subscription than its defaults do."""
        usual, source = self.old.source.default, self.new.source
        root = source.roots.get(old.root)
        name = self.environment.partition(",")[0]
        if not (root and root.is_default_deployed and name in root.files_of_values):
            return False
        if self.before.resource_of(old) is not usual.resource_of(old):
            return False
        here, by_default = (
            [
                (*ends_of(each), *map(each.spelled.get, _PLACES))
                for each in stack.written
                if each.deployed and (each.root, each.address) == (old.root, old.address)
            ]
            for stack in (self.after, source.default)
        )
        return bool(here and by_default and here != by_default)
