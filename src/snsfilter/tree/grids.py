"""List what each path's policies can tell apart, so that the scanner may drop a repeat in an array.

`_native/grids.pxd` makes a table of the spans that this lists.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from sys import float_info

from snsfilter.policy import Condition
from snsfilter.policy import matchers as m
from snsfilter.tree.program import Program

# What is asked of a path's strings. Mirrored in `_native/program.pxd`.
_LITERALS, _ADDRESSES, _PATTERNS = 1, 2, 4


def lower_grids(program: Program, conditions: Iterable[Condition]) -> None:
    by_path: defaultdict[str, list[m.Matcher]] = defaultdict(list)
    for condition in conditions:
        by_path[condition.path] += condition.matchers
    for path, matchers in by_path.items():
        tests = 0
        numbers: set[tuple[float, float]] = set()
        blocks: set[tuple[int, int]] = set()
        for each in chain.from_iterable(map(m.operands, matchers)):
            if type(each) is m.Equals:
                tests |= _LITERALS
            elif type(each) is m.Numeric:
                numbers.add((each.low, each.high))
            elif type(each) is m.EqualsNumber:
                if abs(each.number) <= float_info.max:  # no value equals a larger integer
                    numbers.add((each.number, each.number))
            elif type(each) is m.Cidr:
                blocks.add((each.network.number >> 96, each.last >> 96))
            elif type(each) is m.EqualsAddress:
                blocks.add((each.address.number >> 96,) * 2)
            elif not isinstance(each, m.EqualsKeyword | m.Exists):
                tests |= _PATTERNS
        tests |= _ADDRESSES if blocks else 0
        program.tested.extend((program.path_id(path), tests, len(numbers), len(blocks)))
        for span in (*numbers, *blocks):
            program.spans.extend(span)
