"""The strings worth trying against required and banned sets. Addresses are strings too."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise, product, starmap

from snsfilter.analysis.solver import automata
from snsfilter.analysis.solver.address_spellings import find_spelling
from snsfilter.analysis.solver.value_sets import Block, Listed
from snsfilter.base.addresses import BITS, Address
from snsfilter.base.budget import Budget
from snsfilter.policy.matchers import Equals

_MOST_BLENDS = 400


def candidates(
    required: Sequence[Listed], banned: Sequence[Listed], budget: Budget
) -> Iterator[str]:
    """Plainest first. If any string fits, one of these does, or a required literal, or `""`."""
    if not required:
        yield "other"
    runs = []
    for block, unmet in _address_runs(required, banned, budget):
        yield _plain_address(block)
        runs.append((block, unmet))
    if all(listed.patterns for listed in required) and (blends := _blends(required, budget)):
        for listed in required:
            yield from map(automata.example, _unbanned(listed, banned, budget))
        yield from filter(None, blends)
        yield from _searched(automata.shortest, required, banned, budget)
    for block, unmet in runs:
        if all(listed.may_spell_address for listed in unmet):
            yield from _searched(partial(find_spelling, block), unmet, banned, budget)


def _blends(required: Sequence[Listed], budget: Budget) -> list[str]:
    """Guesses that spare most searches. It is empty only if no string fits every set's patterns."""
    if len(required) < 2 or len(required[0].patterns) * len(required[1].patterns) > _MOST_BLENDS:
        return [""]
    pairs = list(product(required[0].patterns, required[1].patterns))
    budget.spend(2 * len(pairs))
    return [text for text in starmap(automata.blend, pairs) if text is not None]


def _address_runs(
    required: Sequence[Listed], banned: Sequence[Listed], budget: Budget
) -> Iterator[tuple[Block, list[Listed]]]:
    """Each run of addresses that meets a required set, with the sets that patterns must meet."""
    if not any(listed.blocks for listed in required):
        return
    blocks = [block for listed in (*required, *banned) for block in listed.blocks]
    budget.spend(len(blocks))
    for version in BITS:
        cuts = {cut for v, first, last in blocks if v == version for cut in (first, last + 1)}
        for first, end in pairwise(sorted(cuts)):
            unmet = [x for x in required if not x.has_address(version, first, budget)]
            if (
                len(unmet) < len(required)
                and all(listed.patterns for listed in unmet)
                and not any(listed.has_address(version, first, budget) for listed in banned)
            ):
                yield (version, first, end - 1), unmet


def _plain_address(block: Block) -> str:
    version, first, last = block
    # The first address of a network reads as the network, not as a host.
    host = min(first | 1, last)
    return str(Address(version, host << BITS[6] - BITS[version]))


def _unbanned(listed: Listed, banned: Sequence[Listed], budget: Budget) -> list[automata.Pattern]:
    """An edit leaves most patterns on both sides, and those need no search."""
    budget.spend(len(listed.patterns) * (1 + len(banned)))
    return [p for p in listed.patterns if not any(p in other.patterns for other in banned)]


def _searched(
    search: Callable[[automata.Product, Budget], str | None],
    required: Sequence[Listed],
    banned: Sequence[Listed],
    budget: Budget,
) -> Iterator[str]:
    """The automata know no banned literal or address, so they learn each one that they hit."""
    wanted = [_unbanned(listed, banned, budget) for listed in required]
    if not all(wanted):
        return
    budget.spend(2 * sum(len(automata.example(p)) for patterns in wanted for p in patterns))
    starts = list(map(automata.start, wanted))
    avoided = automata.State().union(*(listed.automaton for listed in banned if listed.patterns))
    while (text := search((avoided, *starts), budget)) is not None:
        yield text
        avoided |= automata.start([Equals(text)])
