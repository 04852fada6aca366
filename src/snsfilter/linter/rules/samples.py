"""Keys and types that sample messages show to be wrong."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from snsfilter.base.text import counted, quoted, shown
from snsfilter.explanation.scopes import OTHER_SCOPE, PARTS, moved_key_remedy, scope_remedy
from snsfilter.explanation.value_types import ValueType, either, tested_types
from snsfilter.linter.evidence import SampledPolicy, Samples
from snsfilter.linter.evidence.conditions import ConditionEvidence
from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.registry import sample_rule
from snsfilter.policy import Scope, traps
from snsfilter.policy.matchers import Exists
from snsfilter.samples.census import Census
from snsfilter.sns.publish import name_refusal


@sample_rule("unseen-key", Severity.WARNING)
def unseen_key(samples: Samples) -> Iterator[Problem]:
    """No sample has a key that the policy needs.

    The finding says what they have instead: a near spelling, an object, a Subject, or a key in the
    other scope.
    """
    for each in samples.sampled:
        for key in each.evidence.unseen_keys():
            is_all = key.seen.readable == samples.census.messages
            readable = counted(key.seen.readable, "sample" if is_all else "readable sample")
            more, remedy = _instead(key, each, samples.census)
            text = f"{quoted(key.path)} is in the {PARTS[key.scope]} of 0 of {readable}{more}"
            yield each.problem(text, remedy, key)


def _instead(key: ConditionEvidence, sampled: SampledPolicy, census: Census) -> tuple[str, str]:
    """The rest of the message, and the help."""
    part, other_part = PARTS[key.scope], PARTS[OTHER_SCOPE[key.scope]]
    option = sampled.variant.subscription.filter.scope_option
    if key.objects:
        return f"; it is an object in {_surveyed(key.objects, census)}", _object_remedy(key, census)
    if key.subjects:
        fact = f"; {traps.SUBJECT_IS_UNSEEN}, which {_surveyed(key.subjects, census)} have"
        return fact, traps.subject_remedy(key.scope)
    if key.similar_key:
        other, how = key.similar_key
        return f"; there is {quoted(other)}, which {how}", f"did you mean {quoted(other)}?"
    can_be_sent = key.scope is Scope.BODY or name_refusal(key.path) is None
    moved = partial(moved_key_remedy, key.condition, key.scope, option)
    if key.in_other_scope:
        remedy = (
            f"have the publisher put it in the {part}" if can_be_sent else moved(key.path, None)
        )
        fact = f", and in the {other_part} of {key.in_other_scope:,}"
        return fact, f"a policy reads one scope; {remedy}"
    if there := key.counterpart:
        value = census.survey.keys[OTHER_SCOPE[key.scope]][there]
        return f"; {quoted(there)} is in the {other_part}", moved(there, value)
    if trap := traps.absence_trap(key.matchers):
        has_any = key.scope is Scope.BODY or census.survey.keys[Scope.ATTRIBUTES]
        return f"; {trap[0]}", trap[1] if has_any else traps.SEND_ONE
    return "", "have the publisher send it, or remove the key" if can_be_sent else "remove the key"


def _surveyed(count: int, census: Census) -> str:
    examined = "" if census.survey.count == census.messages else " examined"
    return f"{count:,} of {counted(census.survey.count, 'sample')}{examined}"


def _object_remedy(key: ConditionEvidence, census: Census) -> str:
    inside = (path for path in census.survey.keys[Scope.BODY] if path.startswith(f"{key.path}."))
    return traps.object_remedy(next(inside, None))


@sample_rule("exists-on-object", Severity.WARNING)
def exists_on_object_or_null(samples: Samples) -> Iterator[Problem]:
    for each in samples.sampled:
        for key in each.evidence.conditions.values():
            is_only_null = list(key.profile.values) == [None]
            if is_only_null and any(isinstance(x, Exists) for x in key.matchers) and key.objects:
                text = (
                    f"{quoted(key.path)} is an object in {_surveyed(key.objects, samples.census)}, "
                    "and `exists` finds it only where it is null"
                )
                yield each.problem(text, _object_remedy(key, samples.census), key)


@sample_rule("needs-the-key", Severity.NOTE)
def needs_the_key(samples: Samples) -> Iterator[Problem]:
    """Samples are filtered out only because `anything-but` or `null` does not match an absent key.

    If they should pass, add `exists: false` to the list.
    """
    for each in samples.sampled:
        reported = list(each.evidence.unseen_keys())
        for condition, key in each.evidence.conditions.items():
            trap, lost = traps.absence_trap(key.matchers), each.evidence.lost_to_absence(condition)
            if trap and lost and key not in (*reported, *each.evidence.misplaced_keys):
                share = f"{lost:,} of {counted(each.evidence.samples, 'sample')}"
                text = f"{share} are filtered out only for lack of {quoted(key.path)}; {trap[0]}"
                yield each.problem(text, trap[1], key)


@sample_rule("wrong-scope", Severity.WARNING)
def wrong_scope(samples: Samples) -> Iterator[Problem]:
    """The policy matches no sample, and its keys are in the part that it does not read."""
    for each in samples.sampled:
        evidence, option = each.evidence, each.variant.subscription.filter.scope_option
        for key in evidence.misplaced_keys[:1]:
            text = (
                f"{quoted(key.path)} is in the {PARTS[OTHER_SCOPE[key.scope]]} of "
                f"{key.in_other_scope:,} of {counted(evidence.samples, 'sample')}, and in the "
                f"{PARTS[key.scope]} of none"
            )
            if evidence.in_other_scope is not None:
                text += f"; in the other scope the policy would match {evidence.in_other_scope:,}"
            yield each.problem(text, scope_remedy(evidence.policy, option), key)


@sample_rule("wrong-type", Severity.WARNING)
def wrong_type(samples: Samples) -> Iterator[Problem]:
    """Samples send a key as one type, and the policy compares it as another.

    It never has the policy's type, or some samples spell it as another, as `"640"` does, or send a
    list as one String, as `"a,b"` does.
    """
    for each in samples.sampled:
        for key in each.evidence.conditions.values():
            profile, name = key.profile, quoted(key.path)
            of_all = f"of {counted(profile.messages, 'sample')} with that key"
            if key.wrong_forms:
                form = max(key.wrong_forms, key=lambda form: profile.by_type[form.sent])
                wanted = either(tested_types(key.matchers) - {ValueType.NULL})
                is_attribute = key.scope is Scope.ATTRIBUTES
                remedy = is_attribute and traps.boolean_remedy(key.matchers, profile.values)
                otherwise = f"or have the policy test a {form.sent}"
                yield each.problem(
                    f"{name} is a {form.sent}, such as {shown(profile.forms[form])}, in "
                    f"{profile.by_type[form.sent]:,} {of_all}; the policy compares it as {wanted}",
                    remedy or f"SNS converts no type: send {wanted}, {otherwise}",
                    key,
                )
            elif value := key.unsplit_list:
                text = (
                    f"{name} is a list in one string, {shown(value)}, in {profile.values[value]:,}"
                )
                yield each.problem(f"{text} {of_all}", traps.SEND_AN_ARRAY[key.scope], key)
            elif trap := traps.joined_values(key.matchers, profile.values):
                yield each.problem(f"{trap[0]}, and samples send its parts alone", trap[1], key)
