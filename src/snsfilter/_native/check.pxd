"""Decide whether a clause holds for the values of a message."""

from libc.stdint cimport uint32_t

from .joins cimport all_agree, start_join
from .patterns cimport matches_caseless, matches_folded, matches_glob
from .program cimport (
    ADDRESS_RANGE,
    ALWAYS,
    FOLDED,
    GLOB,
    MAX_CONDITIONS,
    MAY_SHARE_ARRAY,
    NEVER,
    NONE_OF,
    NUMBER_RANGE,
    STRING,
    SYMBOL,
    SYMBOL_SET,
    Audience,
    Check,
    Clause,
    Condition,
    Matcher,
    Program,
    Range,
    is_below,
)
from .scratch cimport Container, Scratch, Value, deliver
from .simd cimport lowest_bit
from .tables cimport NONE, find_transition
from .values cimport is_address, is_number, symbol_of


cdef inline bint is_within(const Value* value, const Range* bounds) noexcept nogil:
    return not (is_below(value.key, bounds.lowest) | is_below(bounds.highest, value.key))


cdef inline bint __stdcall accepts(
    const Program* program, const Matcher* matcher, Value* value
) noexcept nogil:
    if matcher.test == SYMBOL_SET:
        return (
            find_transition(&program.transitions, matcher.first, symbol_of(program, value)).state
            != NONE
        )
    if matcher.test == NUMBER_RANGE:
        return is_number(value) and is_within(value, &program.ranges[matcher.first])
    if matcher.test == ADDRESS_RANGE:
        return (
            is_address(value)
            and (matcher.count == 0 or matcher.count == value.ip_version)
            and is_within(value, &program.ranges[matcher.first])
        )
    if matcher.test == NONE_OF:
        return not any_accepts(program, matcher.first, matcher.count, value)
    if matcher.test == ALWAYS or matcher.test == NEVER:
        return matcher.test == ALWAYS
    if value.kind != STRING:
        return False
    if matcher.test == GLOB:
        return matches_glob(program, matcher, value)
    if matcher.test == FOLDED:
        return matches_folded(program, matcher, value)
    return matches_caseless(program, matcher, value)


cdef inline bint __fastcall any_accepts(
    const Program* program, uint32_t first, uint32_t count, Value* value
) noexcept nogil:
    cdef const Matcher* matcher = program.matchers + first
    cdef const Matcher* end = matcher + count
    while matcher < end:
        if matcher.test == SYMBOL:
            if matcher.first == symbol_of(program, value):
                return True
        elif accepts(program, matcher, value):
            return True
        matcher += 1
    return False


cdef inline bint __fastcall condition_holds(
    const Program* program, const Scratch* scratch, const Condition* condition
) noexcept nogil:
    cdef Value* value = scratch.first_value[condition.path]
    if value == NULL:
        return condition.holds_if_absent
    while value != NULL:
        if any_accepts(program, condition.first_matcher, condition.matcher_count, value):
            return True
        value = value.next
    return False


cdef inline bint __fastcall check_holds(
    const Program* program, Scratch* scratch, const Check* check
) noexcept nogil:
    if check.first.matcher_count and not condition_holds(program, scratch, &check.first):
        return False
    cdef const Clause* clause = &program.clauses[check.clause]
    cdef uint32_t unproved = check.unproved & MAY_SHARE_ARRAY - 1
    while unproved:
        if not condition_holds(
            program, scratch, &program.conditions[clause.conditions[lowest_bit(unproved)]]
        ):
            return False
        unproved &= unproved - 1
    if check.unproved & MAY_SHARE_ARRAY and scratch.has_choice:
        return hold_together(program, scratch, clause)
    return True


cdef inline void __fastcall deliver_to(
    const Program* program, Scratch* scratch, const Audience* audience
) noexcept nogil:
    if audience.count == 1:
        deliver(scratch, &audience.first, 1)
    else:
        deliver(scratch, program.subscribers + audience.first, audience.count)


cdef inline bint __stdcall hold_together(
    const Program* program, Scratch* scratch, const Clause* clause
) noexcept nogil:
    """Given that each condition holds, whether those that share an array do in one element."""
    cdef const Condition* in_arrays[MAX_CONDITIONS]
    cdef const Condition* condition
    cdef size_t index, count = 0
    cdef Value* value
    for index in range(<size_t>MAX_CONDITIONS):
        if clause.conditions[index] != NONE:
            condition = &program.conditions[clause.conditions[index]]
            value = scratch.first_value[condition.path]
            if value != NULL and (value.element or value.next != NULL):
                in_arrays[count] = condition
                count += 1
    if count < 2:
        return True
    cdef Container* containers = start_join(scratch)
    for index in range(count):
        condition = in_arrays[index]
        value = scratch.first_value[condition.path]
        while value != NULL:
            if any_accepts(program, condition.first_matcher, condition.matcher_count, value):
                containers[value.element].met |= 1 << index
            value = value.next
    return all_agree(scratch, count)
