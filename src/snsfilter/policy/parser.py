"""Parse a policy's keys, nesting and `$or`, collecting every fault of grammar."""

from __future__ import annotations

import json

from snsfilter.base.errors import Pointer, PolicyError, Refusal
from snsfilter.base.text import quoted
from snsfilter.policy.alternatives import OPERATORS, parse_alternative
from snsfilter.policy.grammar import PLACEHOLDER, described, syntax_error
from snsfilter.policy.matchers import Matcher
from snsfilter.policy.syntax import AllOf, AnyOf, Leaf, Placeholder, Syntax

RESERVED_WORDS = frozenset(
    [
        *OPERATORS,
        *("=", "<", "<=", ">", ">="),
        *("regex", "not-wildcard", "not-equals-ignore-case"),
        *("date-after", "date-on-or-after", "date-before", "date-on-or-before", "in-date-range"),
        *("ip-address-in-range", "ip-address-not-in-range"),
    ]
)
"""Names that no key inside a `$or` may have."""

# A leaf is worth its depth in combinations, so no legal policy comes past this.
_MAX_POINTER_LENGTH = 170


def parse(document: object) -> tuple[AllOf, list[PolicyError]]:
    """The syntax of a decoded policy, with placeholders where it is faulty, and its faults."""
    parser = _Parser()
    if not isinstance(document, dict):
        problem = f"a policy is a JSON object, not {described(document)}"
        is_encoded_twice = isinstance(document, str) and document.lstrip().startswith("{")
        remedy = "encode it only once" if is_encoded_twice else 'write `{"key": ["value"]}`'
        return AllOf(()), [syntax_error(problem, remedy, "Filter is not an object")]
    return parser.all_of(document, "", 1, ()) if document else AllOf(()), parser.faults


class _Parser:
    def __init__(self) -> None:
        self.faults: list[PolicyError] = []

    def fault(self, pointer: Pointer, problem: str, remedy: str, aws_message: str) -> None:
        self.faults.append(PolicyError(Refusal.SYNTAX, problem, remedy, aws_message, pointer))

    def all_of(self, members: dict[str, object], prefix: str, depth: int, at: Pointer) -> AllOf:
        if len(at) > _MAX_POINTER_LENGTH:
            problem, remedy = (
                "policy is nested too deeply",
                "join the levels with dots, as in `a.b`",
            )
            aws_message = "Filter policy is too complex"
            self.faults.append(
                PolicyError(Refusal.COMBINATIONS, problem, remedy, aws_message, at[:1])
            )
            return AllOf((), at)
        if not members:
            self.fault(
                at,
                "this object is empty",
                "add a key, or remove it",
                "Empty objects are not allowed",
            )
        parsed: list[Syntax] = []
        for key, value in members.items():
            pointer = (*at, key)
            if key in RESERVED_WORDS and "$or" in at:
                self.reserved_key(key, pointer)
            elif key == "$or":
                parsed.append(self.any_of(value, prefix, depth, pointer))
            elif isinstance(value, dict):
                parsed.append(self.all_of(value, f"{prefix}{key}.", depth + 1, pointer))
            elif isinstance(value, list):
                parsed.append(Leaf(prefix + key, depth, self.alternatives(value, pointer), pointer))
            elif isinstance(value, Placeholder):
                parsed.append(Leaf(prefix + key, depth, (PLACEHOLDER,), pointer))
            else:
                self.bare_scalar(key, value, pointer)
                # An operator that lacks its array is no key, and its object is no nesting.
                if key not in OPERATORS:
                    parsed.append(Leaf(prefix + key, depth, (PLACEHOLDER,), pointer))
        return AllOf(tuple(parsed), at)

    def any_of(self, branches: object, prefix: str, depth: int, at: Pointer) -> AnyOf:
        if isinstance(branches, Placeholder):
            return AnyOf((), at)
        remedy = 'write `"$or": [{"a": ["x"]}, {"b": ["y"]}]`'
        if not isinstance(branches, list):
            problem = f"`$or` takes an array, not {described(branches)}"
            self.fault(at, problem, remedy, "It must be an Array followed with $or.")
            return AnyOf((), at)
        parsed = []
        for index, branch in enumerate(branches):
            if isinstance(branch, dict):
                parsed.append(self.all_of(branch, prefix, depth, (*at, index)))
            elif not isinstance(branch, Placeholder):
                problem = f"a branch of `$or` is an object, not {described(branch)}"
                aws_message = "Only JSON object is allowed in array of $or relationship."
                self.fault((*at, index), problem, remedy, aws_message)
        if len(branches) < 2:
            self.fault(
                at,
                f"`$or` needs at least 2 branches and has {len(branches)}",
                "move the branch's keys out of the `$or`" if branches else "remove the `$or`",
                "There must have at least 2 Objects in $or relationship.",
            )
        return AnyOf(tuple(parsed), at)

    def alternatives(self, values: list[object], at: Pointer) -> tuple[Matcher, ...]:
        if not values:
            remedy = "list at least one value, or remove the key"
            self.fault(
                at, f"{quoted(str(at[-1]))} has no values", remedy, "Empty arrays are not allowed"
            )
            return (PLACEHOLDER,)
        matchers: list[Matcher] = []
        for value in values:
            try:
                matchers.append(parse_alternative(value))
            except PolicyError as fault:
                fault.pointer = (*at, len(matchers))
                self.faults.append(fault)
                matchers.append(PLACEHOLDER)
        return tuple(matchers)

    def reserved_key(self, key: str, at: Pointer) -> None:
        self.fault(
            at,
            f"`{key}` is a reserved word and cannot be a key inside `$or`",
            f'as an operator it belongs in an array, `"key": [{{"{key}": ...}}]`; '
            "a field of this name can be matched only outside `$or` or by a dotted key",
            f"{key} is Ruler reserved fieldName which cannot be used inside $or.",
        )

    def bare_scalar(self, key: str, value: object, at: Pointer) -> None:
        written = json.dumps(value, ensure_ascii=False)
        if key in OPERATORS and len(at) > 1:
            remedy = "put the operator in an array: " + quoted(f'[{{"{key}": {written}}}]')
        else:
            remedy = "put the value in an array: " + quoted(f"[{written}]")
        problem = f"{quoted(key)} holds {described(value)}, not an array"
        self.fault(at, problem, remedy, f'"{key}" must be an object or an array')
