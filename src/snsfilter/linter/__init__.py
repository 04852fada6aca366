"""Say what SNS would refuse in the policies of a source, and what looks wrong."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from pathlib import Path

import snsfilter.linter.rules  # noqa: F401  (registers the rules)
from snsfilter.linter.collector import Collector
from snsfilter.linter.finding import Coverage, Finding, Findings, Severity
from snsfilter.linter.places import SourceLines
from snsfilter.linter.reading import Reading, readings
from snsfilter.linter.registry import Topic
from snsfilter.linter.samples import GivenSamples, take_samples
from snsfilter.linter.settings import find_settings, read_settings, rule_names
from snsfilter.publish import DEFAULT_MAX_SIZE
from snsfilter.sources import StrPath
from snsfilter.sources.survey import take_inventory
from snsfilter.sources.topics import on_topics
from snsfilter.sources.walk import Exclusions
from snsfilter.subscription import Subscription

__all__ = ["Finding", "Findings", "Severity", "lint"]


def lint(
    source: StrPath | Iterable[StrPath],
    *,
    scope: str | None = None,
    variables: Mapping[str, str] | None = None,
    var_files: Iterable[StrPath] = (),
    topics: Collection[str] = (),
    ignore: Iterable[str] = (),
    exclude: Iterable[str] = (),
    config: StrPath | None = None,
    endpoint_url: str | None = None,
    samples: GivenSamples | None = None,
    known_values: Mapping[str, StrPath | Iterable[str]] | None = None,
    max_message_size: int = DEFAULT_MAX_SIZE,
) -> Findings:
    """The findings of one source or of several. Raises `InputError` if one cannot be read.

    `ignore` names rules, and `exclude` has patterns of paths; both add to the config file's.
    `samples` has files, folders, events or `Message`s; `known_values` a file or a list by key.
    """
    paths = list(map(Path, [source] if isinstance(source, str | os.PathLike) else source))
    settings = read_settings(Path(config)) if config else find_settings(next(iter(paths), Path()))
    ignored = {*settings.ignore, *rule_names(ignore)}
    exclusions = Exclusions([(settings.folder, settings.exclude), (Path(), tuple(exclude))])
    inventory = take_inventory(
        paths, scope, variables or {}, list(map(Path, var_files)), exclusions, endpoint_url
    )
    subscriptions = inventory.subscriptions
    if topics:
        subscriptions = on_topics(subscriptions, topics)

    sources = SourceLines()
    arms = {each.name: readings(each, sources) for each in subscriptions}
    collector = Collector(ignored, sources)
    collector.check_sources(inventory)
    for reading in chain.from_iterable(arms.values()):
        collector.check_policy(reading)
    for topic in _topics(subscriptions, arms):
        collector.check_topic(topic)
    if samples is not None or known_values:
        from snsfilter.linter.samples.known_values import read_known_values  # Loads PyYAML.

        known = {key: read_known_values(given) for key, given in (known_values or {}).items()}
        deployed = [reading for each in _topics(subscriptions, arms) for reading in each.readings]
        collector.check_samples(
            take_samples(deployed, known, samples, max_message_size, is_one_topic=bool(topics))
        )
    return Findings(collector.findings(), filter(None, map(_coverage, arms.values())))


def _coverage(arms: list[Reading]) -> Coverage | None:
    """None when no arm has a policy."""
    kinds = {reading.coverage for reading in arms if reading.has_policy}
    return Coverage.PARTIAL if len(kinds) > 1 else next(iter(kinds), None)


def _topics(subscriptions: list[Subscription], arms: dict[str, list[Reading]]) -> Iterable[Topic]:
    """Subscriptions that name no topic share one with the others of their file."""
    topics: dict[tuple[str | None, str | None], Topic] = {}
    for each in subscriptions:
        if each.deployed:
            file = each.span.file if each.span and not each.topic else None
            topic = topics.setdefault((each.topic, file), Topic(each.topic, [], []))
            topic.subscriptions.append(each)
            topic.readings.extend(reading for reading in arms[each.name] if reading.has_policy)
    return topics.values()
