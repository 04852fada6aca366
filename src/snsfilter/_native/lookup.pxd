"""Follow the edges of one switch that a message's values satisfy."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from .program cimport (
    BY_ABSENCE,
    BY_ADDRESS,
    BY_CONTAINED,
    BY_FOLDED_PREFIX,
    BY_FOLDED_SUFFIX,
    BY_NUMBER,
    BY_PRESENCE,
    BY_SUFFIX,
    BY_SYMBOL,
    STRING,
    Bound,
    Key,
    Pivot,
    Program,
    Switch,
    is_below,
)
from .scratch cimport Scratch, Value
from .tables cimport NONE, find_transition
from .values cimport is_address, is_number, symbol_of


cdef inline bint reach(Scratch* scratch, uint32_t node) noexcept nogil:
    """Queue a node, unless there is none or it has been reached before."""
    if node == NONE or scratch.is_reached[node]:
        return False
    scratch.is_reached[node] = True
    scratch.reached[scratch.reached_count] = node
    scratch.reached_count += 1
    return True


cdef inline uint32_t step(const Program* program, uint32_t state, uint8_t byte) noexcept nogil:
    if program.states[state].next_byte == byte:
        return state + 1
    if not program.states[state].has_transitions:
        return NONE
    return find_transition(&program.transitions, state, byte).target


cdef inline void follow(
    const Program* program, Scratch* scratch, const Switch* switch
) noexcept nogil:
    cdef Value* value = scratch.first_value[switch.path]
    cdef uint32_t symbol
    if switch.lookup >= BY_PRESENCE:
        if (value == NULL) == (switch.lookup == BY_ABSENCE):
            reach(scratch, switch.start)
        return
    while value != NULL:
        if switch.lookup == BY_SYMBOL:
            symbol = symbol_of(program, value)
            reach(scratch, find_transition(&program.transitions, switch.start, symbol).target)
        elif switch.lookup == BY_NUMBER or switch.lookup == BY_ADDRESS:
            if is_number(value) if switch.lookup == BY_NUMBER else is_address(value):
                follow_intervals(program, scratch, switch.start, value.key)
        elif value.kind == STRING:
            if switch.lookup == BY_CONTAINED:
                follow_contained(program, scratch, switch.start, value)
            else:
                follow_affixes(program, scratch, switch, value)
        value = value.next


cdef inline void follow_affixes(
    const Program* program, Scratch* scratch, const Switch* switch, const Value* value
) noexcept nogil:
    cdef bint is_backwards = switch.lookup == BY_SUFFIX or switch.lookup == BY_FOLDED_SUFFIX
    cdef bint is_folded = switch.lookup == BY_FOLDED_PREFIX or switch.lookup == BY_FOLDED_SUFFIX
    cdef uint32_t state = switch.start
    cdef size_t used = 0
    cdef uint8_t byte
    while state != NONE:
        reach(scratch, program.states[state].node)
        if used == value.size:
            return
        byte = value.text[value.size - 1 - used if is_backwards else used]
        byte |= (is_folded & (<uint8_t>(byte - c'A') < 26)) << 5
        state = step(program, state, byte)
        used += 1


cdef inline void follow_contained(
    const Program* program, Scratch* scratch, uint32_t root, const Value* value
) noexcept nogil:
    """Aho-Corasick."""
    cdef uint32_t state = root, found
    cdef size_t index
    for index in range(value.size):
        found = step(program, state, value.text[index])
        while found == NONE and state != root:
            state = program.states[state].suffix
            found = step(program, state, value.text[index])
        if found == NONE:
            continue
        state = found
        if program.states[found].node == NONE:
            found = program.states[found].shorter_match
        # Once a literal has been reported, so have all the shorter ones that end it.
        while found != NONE and reach(scratch, program.states[found].node):
            found = program.states[found].shorter_match


cdef inline void follow_intervals(
    const Program* program, Scratch* scratch, uint64_t index, Key key
) noexcept nogil:
    cdef const Pivot* pivot
    cdef const Bound* bound
    cdef const Bound* end
    while index != NONE:
        pivot = &program.pivots[index]
        bound = &program.bounds[pivot.first_bound]
        if is_below(key, pivot.key):
            end = bound + pivot.count
            while bound < end and not is_below(key, bound.key):
                reach(scratch, bound.node)
                bound += 1
            index = pivot.below
        else:
            bound += pivot.count
            end = bound + pivot.count
            while bound < end and not is_below(bound.key, key):
                reach(scratch, bound.node)
                bound += 1
            index = pivot.above
