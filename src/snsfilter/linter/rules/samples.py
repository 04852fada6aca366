"""Warnings that take sample messages to find."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from snsfilter.base.errors import Span
from snsfilter.base.text import counted, listed, printable, quoted
from snsfilter.explanation.result import shown, shown_list
from snsfilter.explanation.scopes import OTHER_SCOPE, PARTS, scope_remedy
from snsfilter.explanation.value_types import ValueType, either, tested_types
from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.registry import sample_rule
from snsfilter.linter.samples import Sampled, Samples
from snsfilter.linter.samples.census import Census
from snsfilter.linter.samples.conditions import ConditionEvidence
from snsfilter.policy import Scope


@sample_rule("unseen-key", Severity.WARNING)
def unseen_key(samples: Samples) -> Iterator[Problem]:
    """No sample has a key that the policy tests."""
    for each in samples.sampled:
        scope = each.evidence.policy.scope
        for key in each.evidence.unseen_keys():
            text = f"{quoted(key.path)} is in the {PARTS[scope]} of 0 of {_readable(key)}"
            mend = "have the publisher send it, or remove the key"
            if key.similar_key:
                other, how = key.similar_key
                text += f"; there is {quoted(other)}, which {how}"
                mend = f"did you mean {quoted(other)}?"
            elif key.in_other_scope:
                text += f", and in the {PARTS[OTHER_SCOPE[scope]]} of {key.in_other_scope:,}"
                mend = f"a policy reads one scope; have the publisher put it in the {PARTS[scope]}"
            yield each.problem(text, mend, key)


@sample_rule("wrong-scope", Severity.WARNING)
def wrong_scope(samples: Samples) -> Iterator[Problem]:
    """The samples have the policy's keys, but in the part that the policy does not read."""
    for each in samples.sampled:
        evidence, scope = each.evidence, each.evidence.policy.scope
        for key in evidence.misplaced_keys[:1]:
            text = (
                f"{quoted(key.path)} is in the {PARTS[OTHER_SCOPE[scope]]} of "
                f"{key.in_other_scope:,} of {counted(evidence.samples, 'sample')}, and in the "
                f"{PARTS[scope]} of none"
            )
            if evidence.in_other_scope is not None:
                text += f"; in the other scope the policy would match {evidence.in_other_scope:,}"
            yield each.problem(
                text,
                scope_remedy(evidence.policy, each.variant.subscription.filter.scope_option),
                key,
            )


@sample_rule("wrong-type", Severity.WARNING)
def wrong_type(samples: Samples) -> Iterator[Problem]:
    """The samples send a key as one type, and the policy compares it as another."""
    for each in samples.sampled:
        for key in each.evidence.conditions.values():
            if key.wrong_forms:
                profile = key.profile
                kind = max(key.wrong_forms, key=profile.forms.__getitem__)[0]
                forms = [form for form in key.wrong_forms if form[0] is kind]
                count = min(sum(profile.forms[form] for form in forms), profile.messages)
                wanted = either(tested_types(key.matchers) - {ValueType.NULL})
                yield each.problem(
                    f"{quoted(key.path)} is a {kind}, such as {shown(profile.examples[forms[0]])}, "
                    f"in {count:,} of {counted(profile.messages, 'sample')} with that key; "
                    f"the policy compares it as {wanted}",
                    f"SNS converts no type: send {wanted}, or have the policy test a {kind}",
                    key,
                )


@sample_rule("invalid-attributes", Severity.WARNING)
def invalid_attributes(samples: Samples) -> Iterator[Problem]:
    """A sample has a malformed attribute, so no attribute policy matches it."""
    return _invalid(samples, Scope.ATTRIBUTES, "have the publisher send that attribute well formed")


@sample_rule("invalid-body", Severity.WARNING)
def invalid_body(samples: Samples) -> Iterator[Problem]:
    """A sample's body is not a JSON object, so no body policy matches it."""
    return _invalid(samples, Scope.BODY, "have the publisher send one JSON object, encoded once")


def _invalid(samples: Samples, scope: Scope, mend: str) -> Iterator[Problem]:
    """The fault is the publisher's, so it is reported once and not at every policy."""
    hurt = [each for each in samples.sampled if each.evidence.policy.scope is scope]
    if hurt and (first := hurt[0].evidence.seen.first_invalid):
        evidence, (place, cause) = hurt[0].evidence, first
        at = f" ({printable(str(place))})" if place else ""
        yield hurt[0].problem(
            f"SNS cannot read the {PARTS[scope]} of {evidence.seen.invalid:,} of "
            f"{counted(evidence.samples, 'sample')}, and drops those for {_names(hurt)}; "
            f"in the first{at}, {cause.text}",
            mend,
        )


@sample_rule("receives-nothing", Severity.WARNING)
def receives_nothing(samples: Samples) -> Iterator[Problem]:
    """The subscription gets no sample, and the samples are enough for that to be no accident."""
    if census := samples.census:
        yield from _all_lost(census)
    for each in samples.sampled:
        if each.evidence.receives_nothing:
            name, count = each.variant.subscription.name, counted(each.evidence.samples, "sample")
            reason = _reason(list(each.evidence.conditions.values()))
            yield each.problem(
                f"{quoted(name)} receives 0 of {count}{reason}",
                "`snsfilter explain` shows why each one is filtered out",
            )


def _all_lost(census: Census) -> Iterator[Problem]:
    count = counted(census.messages + census.refused, "sample")
    for index, each in enumerate(census.fanout.subscriptions):
        if census.too_long and not census.messages:
            limit = census.fanout.topic.max_size
            cause = f"Publish would refuse them, since the topic takes at most {limit:,} bytes"
        elif index in census.first_drops and not census.received[index]:
            cause = census.first_drops[index].text
        else:
            continue
        yield Problem(
            each.span or Span(each.name),
            f"{quoted(each.name)} receives 0 of {count}; {printable(cause)}",
            "`snsfilter explain` shows what becomes of each one",
            subscription=each.name,
        )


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
    """The samples or the known values could not settle a check."""
    if (census := samples.census) is None or not samples.variants:
        return
    judged = {each.variant.subscription.name for each in samples.sampled}
    for variant in samples.variants:
        if (name := variant.subscription.name) not in judged and variant.unresolved:
            text = "policy is not fully known, so it is not checked against the samples"
            yield Problem(variant.span, text, subscription=name)
    if census.refused:
        yield Problem(
            samples.variants[0].span,
            f"left out {counted(census.refused, 'sample')} that Publish would refuse",
            "`snsfilter route` lists them",
        )
    for scope in Scope:
        yield from _lost([each for each in samples.sampled if each.evidence.policy.scope is scope])
    idle = [
        each
        for each in samples.sampled
        if not (each.evidence.delivered or each.evidence.is_unchecked)
        and not each.evidence.receives_nothing
    ]
    if idle:
        yield idle[0].problem(
            f"0 of {counted(census.messages, 'sample')} reach {_names(idle)}; "
            "these samples cannot tell a fault from a rare event",
            "give more samples, or `--known-values`",
        )


def _lost(of_one_scope: Sequence[Sampled]) -> Iterator[Problem]:
    unchecked = [each for each in of_one_scope if each.evidence.is_unchecked]
    if not unchecked:
        return
    evidence = unchecked[0].evidence
    share = f"{evidence.seen.lost:,} of {counted(evidence.samples, 'sample')}"
    if not evidence.seen.lost:
        keys = [k for k, profile in evidence.seen.profiles.items() if profile.lost_types]
        loss = f"the samples' format has lost the type of {', '.join(map(quoted, keys))}"
        mend = "give each type, as in `--attribute-type NAME=Number`"
    elif evidence.policy.scope is Scope.ATTRIBUTES:
        loss = f"the format of {share} has lost the attributes"
        mend = "use a capture that keeps them, or pass `--no-attributes` if there were none"
    else:
        loss, mend = f"in {share}, each protocol gets another body", None
    yield unchecked[0].problem(f"{loss}, so the check of {_names(unchecked)} is incomplete", mend)


def _readable(key: ConditionEvidence) -> str:
    return counted(key.seen.readable, "readable sample" if key.seen.invalid else "sample")


def _names(sampled: Sequence[Sampled]) -> str:
    return listed([each.variant.subscription.name for each in sampled])
