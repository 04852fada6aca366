"""Rules that compare the subscriptions of one topic."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from snsfilter.base.errors import Pointer
from snsfilter.base.spelling import outline
from snsfilter.base.text import quoted
from snsfilter.linter.finding import Coverage, Problem, Severity
from snsfilter.linter.placeholders import HOLE
from snsfilter.linter.policy_variant import PolicyVariant
from snsfilter.linter.registry import LintedTopic, topic_rule
from snsfilter.policy.limits import MAX_POLICIES_PER_TOPIC
from snsfilter.policy.matchers import Equals, operands


@topic_rule("too-many-policies", Severity.WARNING)
def too_many_policies(linted: LintedTopic) -> Iterator[Problem]:
    """A topic has more than 200 filter policies, which is the default quota.

    Ask AWS to raise it and switch the rule off, or split the topic.
    """
    filtering = {
        variant.subscription.name: variant
        for variant in linted.variants
        if variant.current
        and variant.coverage is not Coverage.UNRESOLVED
        and variant.syntax.members
    }
    if len(filtering) > MAX_POLICIES_PER_TOPIC:
        subject = f"topic {quoted(name)}" if (name := linted.topic.name) else "the topic"
        first_too_many = list(filtering)[MAX_POLICIES_PER_TOPIC]
        yield Problem(
            filtering[first_too_many].span,
            f"{subject} has {len(filtering):,} filter policies; "
            f"the default quota is {MAX_POLICIES_PER_TOPIC}",
            "ask AWS to raise the quota, or split the topic",
            subscription=first_too_many,
        )


@topic_rule("similar-spelling", Severity.NOTE)
def similar_spelling(linted: LintedTopic) -> Iterator[Problem]:
    """Values of one key on one topic differ only in case or in `-`, `_` and `.`.

    SNS compares exactly, so one of them is probably never sent.

    ```yaml
    # Before
    FilterPolicy: {event: [order.paid, Order_Paid]}
    # After
    FilterPolicy: {event: [order.paid]}
    ```
    """
    alike: defaultdict[tuple[str, str], dict[str, list[tuple[PolicyVariant, Pointer]]]] = (
        defaultdict(dict)
    )
    for variant in linted.variants:
        for path, text, pointer in _strings(variant):
            alike[path, outline(text)].setdefault(text, []).append((variant, pointer))
    for (path, _), spellings in alike.items():
        usual = max(spellings, key=lambda text: len(spellings[text]))
        owner = spellings.pop(usual)[0][0].subscription.name
        for text, uses in spellings.items():
            for variant, pointer in uses:
                yield Problem(
                    variant.span_of(pointer),
                    f"{quoted(path)} is {quoted(text)} here and {quoted(usual)} in {quoted(owner)}",
                    "SNS compares values exactly; check which of them the publisher sends",
                    subscription=variant.subscription.name,
                )


def _strings(variant: PolicyVariant) -> Iterator[tuple[str, str, Pointer]]:
    for leaf in variant.leaves:
        for index, matcher in enumerate(leaf.matchers):
            for value in operands(matcher):
                if isinstance(value, Equals) and HOLE not in value.text:
                    yield leaf.path, value.text, (*leaf.pointer, index)
