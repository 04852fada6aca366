"""Read a source, and run every rule over each of its environments."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from snsfilter.linter.collector import Collector
from snsfilter.linter.environments import LintedStack, coverages, linted_stacks, source_problems
from snsfilter.linter.finding import Findings
from snsfilter.linter.policy_variant import Settled
from snsfilter.linter.registry import (
    LintedSource,
    LintedSubscription,
    known_values_rule,
    rule,
    sample_rule,
    source_rule,
    subscription_rule,
    topic_rule,
)
from snsfilter.linter.rules import all_rules, rule_names
from snsfilter.linter.spans import SourceLines
from snsfilter.sources.config import find_config, read_config
from snsfilter.sources.loading import Options, StrPath, as_list, read, read_policy

if TYPE_CHECKING:
    from snsfilter.linter.evidence import GivenSamples, Samples


def lint(
    source: StrPath | Iterable[StrPath] | Mapping[str, Any],
    *,
    environment: str | None = None,
    scope: str | None = None,
    variables: Mapping[str, str] | None = None,
    var_files: Iterable[StrPath] = (),
    topics: Iterable[str] = (),
    ignore: Iterable[str] = (),
    exclude: Iterable[str] = (),
    config: StrPath | None = None,
    endpoint_url: str | None = None,
    samples: GivenSamples | None = None,
    known_values: Mapping[str, StrPath | Iterable[str]] | None = None,
    max_message_size: int | None = None,
    message_topic: str | None = None,
) -> Findings:
    """The findings of sources, or of a policy's dict. Raises `InputError` if one is unreadable.

    Every environment is checked, unless one is named. `ignore` names rules, and `exclude` has
    patterns of paths; both add to the config file's. `samples` has files, folders, events or
    `Message`s; `known_values` a file or a list by key.
    """
    paths = [] if isinstance(source, Mapping) else list(map(Path, as_list(source)))
    settings = read_config(Path(config)) if config else find_config(next(iter(paths), Path()))
    ignored = {*rule_names(settings.ignore, settings.span), *rule_names(as_list(ignore))}
    exclusions = settings.exclusions(as_list(exclude))
    given = scope, variables or {}, as_list(var_files), endpoint_url
    options = Options(*given, config=settings, exclusions=exclusions)
    whole = read_policy(source, scope) if isinstance(source, Mapping) else read(paths, options)

    lines = SourceLines()
    stacks = linted_stacks(whole, environment, as_list(topics), lines)
    collector = Collector(ignored, lines)
    settled: set[Settled] = set()
    if known_values:
        settled.update(_check_known_values(stacks, known_values, collector))
    if samples is not None:
        taken = _take_samples(stacks, samples, max_message_size, message_topic)
        collector.run(sample_rule, replace(taken, known_keys=list(known_values or ())), stacks[0])
        settled.update(fact for each in taken.sampled for fact in each.settled())
    for stack in stacks:
        _check_stack(stack, settled, collector)
    problems = source_problems(whole, stacks)
    files = dict.fromkeys(file for stack in stacks for file in stack.files())
    collector.run(source_rule, LintedSource(problems, list(files), lines))
    return Findings(
        collector.findings(),
        coverages(stacks),
        whole.unused_variables,
        [each.name for each in stacks if each.stack.own_roots] or [stacks[0].name],
        unread=len(problems.unread) + len(problems.switched_off),
    )


def _check_stack(linted: LintedStack, settled: set[Settled], collector: Collector) -> None:
    for subscription in linted.covered:
        collector.run(subscription_rule, LintedSubscription(subscription, linted.stack), linted)
        for variant in linted.checked_variants(subscription):
            variant.settled = settled
            collector.run(rule, variant, linted)
    for topic in linted.topics():
        collector.run(topic_rule, topic, linted)


def _check_known_values(
    stacks: Sequence[LintedStack],
    given: Mapping[str, StrPath | Iterable[str]],
    collector: Collector,
) -> Iterable[Settled]:
    from snsfilter.linter.evidence.known_values import KnownValues, read_known_values

    all_rules()
    values = {key: read_known_values(each) for key, each in given.items()}
    by_stack = [(stack, stack.deployed_variants(stack.covered)) for stack in stacks]
    everywhere = [variant for _, variants in by_stack for variant in variants]
    for stack, variants in by_stack:
        known = KnownValues(values, variants, everywhere)
        collector.run(known_values_rule, known, stack)
        yield from known.settled()


def _take_samples(
    stacks: Sequence[LintedStack], given: GivenSamples, max_size: int | None, topic: str | None
) -> Samples:
    """Samples come from one environment, which is the first."""
    from snsfilter.linter.evidence import take_samples

    all_rules()
    first, *others = stacks
    deployed = [each for each in first.subscriptions if each.deployed]
    taken = take_samples(deployed, first.deployed_variants(deployed), given, max_size, topic)
    filters = {(each.filter.text, each.filter.scope) for each in deployed}
    differing = [
        other.name
        for other in others
        if any(s.deployed and (s.filter.text, s.filter.scope) not in filters for s in other.covered)
    ]
    return replace(taken, other_environments=differing)
