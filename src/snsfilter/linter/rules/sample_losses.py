"""Samples that subscriptions do not get, and those that could not be judged."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from snsfilter.base.errors import Span
from snsfilter.base.text import counted, listed, printable, quoted, shown_list
from snsfilter.explanation.scopes import PARTS
from snsfilter.linter.evidence import SampledPolicy, Samples
from snsfilter.linter.evidence.conditions import ConditionEvidence
from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.registry import sample_rule
from snsfilter.policy import Scope
from snsfilter.samples.census import Census
from snsfilter.sns import Subscription
from snsfilter.sns.delivery import MAX_RAW_ATTRIBUTES

_RAW_LIMIT = f"raw delivery to SQS carries at most {MAX_RAW_ATTRIBUTES} attributes"
_RAW_REMEDY = "have the publisher send fewer attributes, or turn raw delivery off"


@sample_rule("invalid-attributes", Severity.WARNING)
def invalid_attributes(samples: Samples) -> Iterator[Problem]:
    """A sample has a malformed attribute, so no attribute policy matches it."""
    return _invalid(samples, Scope.ATTRIBUTES, "have the publisher send that attribute well formed")


@sample_rule("invalid-body", Severity.WARNING)
def invalid_body(samples: Samples) -> Iterator[Problem]:
    """A sample's body is not a JSON object, so no body policy matches it."""
    return _invalid(samples, Scope.BODY, "have the publisher send one JSON object, encoded once")


def _invalid(samples: Samples, scope: Scope, remedy: str) -> Iterator[Problem]:
    """The fault is the publisher's, so it is reported once and not at every policy."""
    hurt, census = _of_scope(samples, scope), samples.census
    if hurt and (invalid := census.scopes[scope].invalid):
        text = (
            f"SNS cannot read the {PARTS[scope]} of {invalid:,} of "
            f"{counted(census.messages, 'sample')}, and drops those for {_names(hurt)}"
        )
        if first := next(census.invalid_examples(scope), None):
            message, causes = first
            at = f" ({printable(str(message.place))})" if message.place else ""
            text += f"; in the first{at}, {causes[0].text}"
        yield hurt[0].problem(text, remedy)


@sample_rule("receives-nothing", Severity.WARNING)
def receives_nothing(samples: Samples) -> Iterator[Problem]:
    """The subscription gets no sample, and chance does not explain that.

    SNS drops them all, or another finding explains it, or the samples are many enough.
    """
    census = samples.census
    count = counted(census.tally.messages, "sample")
    reported = set()
    for index, subscription in enumerate(census.fanout.subscriptions):
        if loss := _total_loss(census, index):
            reported.add(subscription.name)
            text = f"{quoted(subscription.name)} receives 0 of {count}; {printable(loss[0])}"
            yield _at(subscription, text, loss[1])
    for each in samples.sampled:
        if each.evidence.receives_nothing and each.variant.subscription.name not in reported:
            name, count = each.variant.subscription.name, counted(census.messages, "sample")
            reason = _reason(list(each.evidence.conditions.values()))
            yield each.problem(
                f"{quoted(name)} receives 0 of {count}{reason}",
                "`snsfilter explain` shows why each one is filtered out",
            )


def _total_loss(census: Census, index: int) -> tuple[str, str | None] | None:
    """The cause and the remedy, if something other than its filter leaves it no sample."""
    tally = census.tally
    if tally.too_long and not tally.routed:
        limit = census.fanout.topic.max_size
        cause = f"Publish would refuse them, since the topic takes at most {limit:,} bytes"
        return cause, "raise the topic's `MaximumMessageSize`, or give it with `--max-message-size`"
    if blockage := census.fanout.blocked.get(index):
        return blockage.text, None
    if (dropped := tally.dropped[index]) and not tally.delivered[index]:
        return f"{dropped:,} would pass, but {_RAW_LIMIT}", _RAW_REMEDY
    return None


@sample_rule("dropped-samples", Severity.NOTE)
def dropped_samples(samples: Samples) -> Iterator[Problem]:
    """Some samples that pass the filter have too many attributes for raw delivery to SQS."""
    tally = samples.census.tally
    for index, each in enumerate(samples.census.fanout.subscriptions):
        if (dropped := tally.dropped[index]) and (delivered := tally.delivered[index]):
            share = f"{dropped:,} of the {dropped + delivered:,} samples that pass its filter"
            yield _at(each, f"{quoted(each.name)} loses {share}; {_RAW_LIMIT}", _RAW_REMEDY)


def _at(subscription: Subscription, text: str, remedy: str | None) -> Problem:
    span = subscription.span or Span(subscription.name)
    return Problem(span, text, remedy, subscription=subscription.name)


def _reason(conditions: Sequence[ConditionEvidence]) -> str:
    if not conditions[0].seen.readable:
        return ""
    if all(condition.met for condition in conditions):
        return "; each of its conditions is met by some"
    unmet = max(conditions, key=lambda condition: (condition.is_hopeless, not condition.met))
    values = [value for value, _ in unmet.profile.values.most_common()]
    which_has = f", which has {shown_list(values)}" if values else ""
    return f"; none meets the condition on {quoted(unmet.path)}{which_has}"


@sample_rule("unchecked-samples", Severity.NOTE)
def unchecked_samples(samples: Samples) -> Iterator[Problem]:
    """The samples or the known values could not settle a check.

    There are too few, their format has lost a fact, Publish would refuse some, a policy is not
    fully known or differs in another environment, or no policy tests the known values' key.
    """
    census = samples.census
    judged = {each.variant.subscription.name for each in samples.sampled}
    for variant in samples.variants:
        if (name := variant.subscription.name) not in judged and variant.unresolved:
            text = "policy is not fully known, so it is not checked against the samples"
            yield Problem(variant.span, text, subscription=name)
    for variant in samples.variants[:1]:
        if others := samples.other_environments:
            text = f"the samples were not held against the policies of {listed(others)}"
            yield Problem(variant.span, text, "choose one environment with `--env`")
        if refused := census.tally.refused.count:
            text = f"left out {counted(refused, 'sample')} that Publish would refuse"
            yield Problem(variant.span, text, "`snsfilter route` lists them")
    for scope in Scope:
        yield from _lost(_of_scope(samples, scope))
    idle = [
        each
        for each in samples.sampled
        if not (each.evidence.delivered or each.evidence.is_unchecked)
        and not (
            each.evidence.receives_nothing or census.tally.refused.count > census.messages == 0
        )
    ]
    if idle:
        yield idle[0].problem(
            f"0 of {counted(census.messages, 'sample')} reach {_names(idle)}; "
            "these samples cannot tell a fault from a rare event",
            "give more samples, or `--known-values`",
        )


def _lost(of_one_scope: Sequence[SampledPolicy]) -> Iterator[Problem]:
    unchecked = [each for each in of_one_scope if each.evidence.is_unchecked]
    if not unchecked:
        return
    evidence = unchecked[0].evidence
    share = f"{evidence.seen.lost:,} of {counted(evidence.samples, 'sample')}"
    if not evidence.seen.lost:
        conditions = (key for each in of_one_scope for key in each.evidence.conditions.values())
        keys = dict.fromkeys(key.path for key in conditions if key.has_lost_type)
        loss = f"the samples' format has lost the type of {', '.join(map(quoted, keys))}"
        remedy = "give each type, as in `--attribute-type NAME=Number`"
    elif evidence.policy.scope is Scope.ATTRIBUTES:
        loss = f"the format of {share} has lost the attributes"
        remedy = "use a capture that keeps them, or pass `--no-attributes` if there were none"
    else:
        loss, remedy = f"in {share}, each protocol gets another body", None
    yield unchecked[0].problem(f"{loss}, so the check of {_names(unchecked)} is incomplete", remedy)


def _of_scope(samples: Samples, scope: Scope) -> list[SampledPolicy]:
    return [each for each in samples.sampled if each.evidence.policy.scope is scope]


def _names(sampled: Sequence[SampledPolicy]) -> str:
    return listed([each.variant.subscription.name for each in sampled])
