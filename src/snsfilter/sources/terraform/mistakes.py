"""Find a policy or scope that is misspelled or misplaced, or that the AWS provider refuses."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from snsfilter.base.errors import Span
from snsfilter.sources.problems import Misplaced, Refused, meant_key
from snsfilter.sources.terraform.blocks import Block
from snsfilter.sources.terraform.declared import Declared
from snsfilter.sources.terraform.resource_types import POLICY, SCOPE, SUBSCRIPTION
from snsfilter.sources.terraform.values import Primitive, is_given, known_text


def misplaced_in(block: Block, remedy: str) -> Iterator[Misplaced]:
    for key, argument in block.arguments.items():
        if meant_key(key, POLICY, SCOPE):
            yield Misplaced(key, argument.span, remedy)


def misspelled_in(keys: Mapping[str, Span]) -> Iterator[Misplaced]:
    for key, span in keys.items():
        if key not in (POLICY, SCOPE) and (meant := meant_key(key, POLICY, SCOPE)):
            yield Misplaced(key, span, f"did you mean `{meant}`?")


def refusals_of(subscription: Declared) -> Iterator[Refused]:
    """The checks of `internal/service/sns/topic_subscription.go` in the provider's source."""
    if subscription.type is not SUBSCRIPTION or subscription.doubts:
        return
    policy, scope = subscription.argument(POLICY), known_text(subscription.argument(SCOPE))
    spans = subscription.key_spans()
    if scope == "":
        remedy = "give `MessageAttributes`, `MessageBody` or `null`"
        yield Refused(f"Terraform's provider refuses an empty `{SCOPE}`", spans[SCOPE], remedy)
    elif scope and not is_given(policy) and not any(misspelled_in(spans)):
        cause = f"Terraform's provider refuses this: {POLICY} is required when {SCOPE} is set"
        yield Refused(cause, spans[SCOPE], f"set `{SCOPE}` to `null` when there is no policy")
    if isinstance(policy, Primitive) and policy.has_bom:
        cause = "Terraform's provider refuses this policy: its file starts with a byte order mark"
        yield Refused(cause, spans[POLICY], "save the file as UTF-8 with no byte order mark")
