"""Say what SNS would refuse in the policies of a source, and what looks wrong."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from snsfilter.linter.collector import Collector
from snsfilter.linter.finding import Coverage, Finding, Findings, Severity
from snsfilter.linter.policy_variant import PolicyVariant, variants_of
from snsfilter.linter.registry import Topic
from snsfilter.linter.settings import rule_names
from snsfilter.linter.spans import SourceLines
from snsfilter.sns import Subscription
from snsfilter.sources.config import find_config, read_config
from snsfilter.sources.loading import Options, StrPath, as_list, read
from snsfilter.sources.select import on_topics

if TYPE_CHECKING:
    from snsfilter.linter.samples import GivenSamples

__all__ = ["Finding", "Findings", "Severity", "lint"]


def lint(
    source: StrPath | Iterable[StrPath],
    *,
    scope: str | None = None,
    variables: Mapping[str, str] | None = None,
    var_files: Iterable[StrPath] = (),
    topics: Iterable[str] = (),
    environment: str | None = None,
    ignore: Iterable[str] = (),
    exclude: Iterable[str] = (),
    config: StrPath | None = None,
    endpoint_url: str | None = None,
    samples: GivenSamples | None = None,
    known_values: Mapping[str, StrPath | Iterable[str]] | None = None,
    max_message_size: int | None = None,
) -> Findings:
    """The findings of one source or of several. Raises `InputError` if one cannot be read.

    `ignore` names rules, and `exclude` has patterns of paths; both add to the config file's.
    `samples` has files, folders, events or `Message`s; `known_values` a file or a list by key.
    """
    if isinstance(source, Mapping):
        raise TypeError(
            "lint takes files and folders; check a policy's dict with snsfilter.compile"
        )
    paths = list(map(Path, as_list(source)))
    settings = read_config(Path(config)) if config else find_config(next(iter(paths), Path()))
    ignored = {*rule_names(settings.ignore, settings.span), *rule_names(as_list(ignore))}
    exclusions = settings.exclusions(as_list(exclude))
    options = Options(
        scope,
        variables or {},
        as_list(var_files),
        endpoint_url,
        config=settings,
        exclusions=exclusions,
    )
    whole = read(paths, options)
    stack = whole.stack(environment)
    subscriptions = stack.subscriptions
    if topics:
        subscriptions = on_topics(subscriptions, as_list(topics))

    sources = SourceLines()
    arms = {each.name: variants_of(each, sources) for each in subscriptions}
    collector = Collector(ignored, sources)
    collector.check_sources(stack.problems)
    for variant in chain.from_iterable(arms.values()):
        collector.check_policy(variant)
    deployed_topics = _topics(subscriptions, arms)
    for topic in deployed_topics:
        collector.check_topic(topic)
    if samples is not None or known_values:
        from snsfilter.linter.samples import take_samples
        from snsfilter.linter.samples.known_values import read_known_values

        known = {key: read_known_values(given) for key, given in (known_values or {}).items()}
        deployed = [variant for each in deployed_topics for variant in each.variants]
        collector.check_samples(
            take_samples(
                [s for s in subscriptions if s.deployed], deployed, known, samples, max_message_size
            )
        )
    coverage = filter(None, map(_coverage, arms.values()))
    return Findings(collector.findings(), coverage, whole.unused_variables)


def _coverage(arms: list[PolicyVariant]) -> Coverage | None:
    """None when no arm has a policy."""
    kinds = {variant.coverage for variant in arms if variant.has_policy}
    return Coverage.PARTIAL if len(kinds) > 1 else next(iter(kinds), None)


def _topics(subscriptions: list[Subscription], arms: dict[str, list[PolicyVariant]]) -> list[Topic]:
    """Subscriptions that name no topic share one with the others of their file."""
    topics: dict[tuple[str | None, str | None], Topic] = {}
    for each in subscriptions:
        if each.deployed:
            file = each.span.file if each.span and not each.topic else None
            topic = topics.setdefault((each.topic, file), Topic(each.topic, [], []))
            topic.subscriptions.append(each)
            topic.variants.extend(variant for variant in arms[each.name] if variant.has_policy)
    return list(topics.values())
