"""Find a policy or scope that is misspelled, or is given to something that takes none."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from snsfilter.base.errors import Span
from snsfilter.sources.inventory import Misplaced, meant_key
from snsfilter.sources.terraform.blocks import Block

POLICY, SCOPE = "filter_policy", "filter_policy_scope"


def misplaced_in(block: Block, mend: str) -> Iterator[Misplaced]:
    for key, argument in block.arguments.items():
        if meant_key(key, POLICY, SCOPE):
            yield Misplaced(key, argument.span, mend)


def misspelled_in(keys: Mapping[str, Span]) -> Iterator[Misplaced]:
    for key, span in keys.items():
        if key not in (POLICY, SCOPE) and (meant := meant_key(key, POLICY, SCOPE)):
            yield Misplaced(key, span, f"did you mean `{meant}`?")
