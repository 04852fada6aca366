"""What could not be checked, and why."""

from __future__ import annotations

from collections.abc import Iterator

from snsfilter.base.unknown import merge_unknowns
from snsfilter.linter.finding import Coverage, Problem, Severity
from snsfilter.linter.policy_variant import PolicyVariant
from snsfilter.linter.registry import LintedSource, rule, source_rule
from snsfilter.sources.problems import Why

_REASONS_SHOWN = 4


@rule("partly-checked", Severity.NOTE)
def partly_checked(variant: PolicyVariant) -> Iterator[Problem]:
    """Some of the policy is not known, so only its shape and limits were checked.

    The note says why, and which `--var` would settle it.
    """
    if variant.coverage is Coverage.PARTIAL:
        yield _unknown("policy is only partly checked", variant)


@rule("unresolved-policy", Severity.NOTE)
def unresolved_policy(variant: PolicyVariant) -> Iterator[Problem]:
    """The policy is not known, so it was not checked."""
    if variant.coverage is Coverage.UNRESOLVED:
        yield _unknown("policy is not checked", variant)


def _unknown(verdict: str, variant: PolicyVariant) -> Problem:
    reasons = list(dict.fromkeys(unresolved.reason for unresolved in variant.unresolved))
    if len(reasons) > _REASONS_SHOWN:
        reasons[_REASONS_SHOWN:] = [f"and {len(reasons) - _REASONS_SHOWN:,} more"]
    unknown = merge_unknowns(variant.unresolved)
    span = variant.subscription.filter.span or variant.unresolved[0].span
    return Problem(span, f"{verdict}: {'; '.join(reasons)}", unknown.remedy if unknown else None)


@source_rule("no-instances", Severity.NOTE)
def no_instances(source: LintedSource) -> Iterator[Problem]:
    """In no environment does `count` or `for_each` make an instance, so the policy is unchecked.

    Give the values that deploy it. A plain `count = 0` gets no note.
    """
    for span in source.problems.switched_off:
        message = "policy is not checked: `count` or `for_each` makes no instance of it"
        yield Problem(span, message, "give the values that deploy it, with `--var` or `--var-file`")


@source_rule("unreadable-file", Severity.ERROR)
def unreadable_file(source: LintedSource) -> Iterator[Problem]:
    """A file mentions a filter policy or is included as one, and is broken or past a limit.

    Correct it, or leave it out with `exclude`. The other files are still checked.
    """
    for each in source.problems.unread:
        if each.why is not Why.SKIPPED:
            remedy = each.remedy or "correct the file, or leave it out with `--exclude`"
            yield Problem(each.span, each.cause, remedy)


@source_rule("skipped-file", Severity.NOTE)
def skipped_file(source: LintedSource) -> Iterator[Problem]:
    """A file that may hold a policy was not read.

    It is too large, is linked from outside the repository, or is of a form that no reader takes,
    such as a program or a manifest.
    """
    for each in source.problems.unread:
        if each.why is Why.SKIPPED:
            yield Problem(each.span, each.cause, each.remedy)
