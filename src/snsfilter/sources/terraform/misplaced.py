"""Find a policy or scope that is misspelled, or is given to something that takes none."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from snsfilter.errors import Span
from snsfilter.sources.inventory import Misplaced
from snsfilter.sources.terraform.blocks import Block
from snsfilter.text import nearest

POLICY, SCOPE = "filter_policy", "filter_policy_scope"


def _meant(key: str) -> str | None:
    # `delivery_policy` is as near as a misspelling is.
    return nearest(key, (POLICY, SCOPE)) if key.lower().startswith("fi") else None


def misplaced_in(block: Block, mend: str) -> Iterator[Misplaced]:
    for key, argument in block.arguments.items():
        if _meant(key):
            yield Misplaced(key, argument.span, mend)


def misspelled_in(keys: Mapping[str, Span]) -> Iterator[Misplaced]:
    for key, span in keys.items():
        if key not in (POLICY, SCOPE) and (meant := _meant(key)):
            yield Misplaced(key, span, f"did you mean `{meant}`?")
