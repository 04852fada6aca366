"""Follow the edges of one switch that a value satisfies."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from .keys cimport Rough, rough_key
from .patterns cimport find_literal, folded
from .program cimport (
    BY_ADDRESS,
    BY_CONTAINED,
    BY_FOLDED_PREFIX,
    BY_FOLDED_SUFFIX,
    BY_NUMBER,
    BY_NUMBER_STEPS,
    BY_PREFIX,
    BY_SCREEN,
    BY_SUFFIX,
    BY_SYMBOL_RUN,
    NUMBER,
    STRING,
    Bound,
    Key,
    Literal,
    Pivot,
    Program,
    Search,
    State,
    Step,
    Switch,
    is_below,
)
from .scratch cimport Reached, Value
from .simd cimport leading_zeros, likely_false, load_word, lowest_bit
from .tables cimport NONE, find_transition, mix
from .values cimport is_address, is_number, symbol_of


cdef struct Screen:  # the table of a search, and how to hash a piece of text for it
    const uint8_t* table
    uint64_t factor
    uint32_t shift


cdef inline void reach(Reached* reached, uint32_t target) noexcept nogil:
    if target != NONE and not reached.is_listed[target]:
        reached.is_listed[target] = True
        reached.targets[reached.count] = target
        reached.count += 1


cdef inline uint32_t child_of(
    const Program* program, const State* state, uint32_t label
) noexcept nogil:
    return program.targets[state.first_child + min(label - state.lowest_label, state.label_count)]


cdef inline uint32_t __fastcall symbol_target(
    const Program* program, const Switch* switch, Value* value
) noexcept nogil:
    cdef uint32_t symbol = symbol_of(program, value)
    if switch.lookup == BY_SYMBOL_RUN:
        return child_of(program, &program.states[switch.start], symbol)
    return find_transition(&program.transitions, switch.start, symbol).target if symbol else NONE


cdef inline const Step* __fastcall step_of(
    const Program* program, const Switch* switch, Value* value, const Step* last
) noexcept nogil:
    """NULL for a value of another type. Neighbours in an array often share the `last` step."""
    cdef Rough rough
    if switch.lookup != BY_NUMBER_STEPS:
        return step_at(program, switch, value.key.high, last) if is_address(value) else NULL
    if value.kind == NUMBER and value.size > 8 and not value.has_key:
        rough = rough_key(value.text, value.size)
        if rough.high:
            last = step_at(program, switch, rough.low, last)
            if rough.high < last[1].start:
                return last
    return step_at(program, switch, value.key.high, last) if is_number(value) else NULL


cdef inline const Step* __fastcall step_at(
    const Program* program, const Switch* switch, uint64_t key, const Step* last
) noexcept nogil:
    """A search whose branches do not depend on the key, once that is outside the `last` step."""
    if last != NULL and key - last.start < last[1].start - last.start:
        return last
    cdef const Step* step = program.steps + switch.start
    cdef size_t count = step.start, half = <size_t>1 << 63 - leading_zeros(count)
    # After the first comparison, a power of two of steps is left.
    cdef const Step* middle = step + 1 + count - half
    step = middle if middle.start <= key else step + 1
    half *= sizeof(Step)
    while half > sizeof(Step):
        half //= 2
        middle = <const Step*>(<const uint8_t*>step + half)
        step = middle if middle.start <= key else step
    return step


cdef inline void __fastcall follow_all(
    const Program* program, Reached* reached, const Switch* switch, Value* value
) noexcept nogil:
    """For `value` and the rest of its path's values."""
    cdef const Step* step
    cdef const Step* last = NULL
    cdef const uint32_t* target
    if switch.lookup <= BY_SYMBOL_RUN:
        while value != NULL:
            reach(reached, symbol_target(program, switch, value))
            value = value.next
    elif switch.lookup >= BY_NUMBER_STEPS:
        while value != NULL:
            step = step_of(program, switch, value, last)
            if step != last and step != NULL:
                last, target = step, program.targets + step.outcome
                while target[0] != NONE:
                    reach(reached, target[0])
                    target += 1
            value = value.next
    else:
        while value != NULL:
            follow(program, reached, switch, value, False)
            value = value.next


cdef inline uint32_t __fastcall follow(
    const Program* program, Reached* reached, const Switch* switch, Value* value, bint in_sieve
) noexcept nogil:
    """In a sieve, a trie of affixes lists nothing and returns one hit. Other indexes return 0."""
    cdef const Search* search
    if switch.lookup != BY_SCREEN:
        return follow_index(program, reached, switch.lookup, switch.start, value, in_sieve)
    search = &program.searches[switch.start]
    if value.size < search.stride:
        return 0
    cdef size_t place = search.stride - search.piece_size
    if reads_backwards(search.lookup):
        place = value.size - search.stride
    cdef uint64_t piece = folded(load_word(value.text + place), folds(search.lookup))
    if not offsets_of(screen_of(program, search), piece):
        return 0
    return follow_index(program, reached, search.lookup, search.root, value, in_sieve)


cdef inline uint32_t __stdcall follow_index(
    const Program* program,
    Reached* reached,
    uint32_t lookup,
    uint32_t start,
    Value* value,
    bint in_sieve,
) noexcept nogil:
    cdef const Literal* literal
    cdef const uint8_t* text = value.text
    cdef size_t size = value.size
    if lookup == BY_NUMBER or lookup == BY_ADDRESS:
        if is_number(value) if lookup == BY_NUMBER else is_address(value):
            follow_intervals(program, reached, start, value.key)
    elif value.kind != STRING:
        pass
    elif lookup <= BY_FOLDED_SUFFIX:
        reached = NULL if in_sieve else reached
        if lookup == BY_PREFIX:  # apart, so that the commonest walks are compiled without the flags
            return follow_trie(program, reached, start, text, size, False, False)
        if lookup == BY_SUFFIX:
            return follow_trie(program, reached, start, text, size, True, False)
        return follow_trie(program, reached, start, text, size, reads_backwards(lookup), True)
    elif lookup == BY_CONTAINED:
        follow_contained(program, reached, &program.searches[start], value)
    else:
        literal = &program.literals[start]
        if find_literal(program, literal, text, text + size) != NULL:
            reach(reached, literal.target)
    return 0


cdef inline bint reads_backwards(uint32_t lookup) noexcept nogil:
    return lookup == BY_SUFFIX or lookup == BY_FOLDED_SUFFIX


cdef inline bint folds(uint32_t lookup) noexcept nogil:
    return lookup == BY_FOLDED_PREFIX or lookup == BY_FOLDED_SUFFIX


cdef inline uint32_t __fastcall follow_trie(
    const Program* program,
    Reached* reached,
    uint32_t number,
    const uint8_t* text,
    size_t size,
    bint is_backwards,
    bint is_folded,
) noexcept nogil:
    """Returns the target of the last state that it gets to, or 0."""
    cdef const State* state
    cdef const uint8_t* part
    cdef const uint8_t* label
    cdef size_t left
    cdef uint32_t target = 0
    while number != NONE:
        state = &program.states[number]
        left = state.size
        if left > size:
            return target
        size -= left
        part, label = text + (size if is_backwards else 0), program.text + state.offset
        text += 0 if is_backwards else left
        while left > 8:
            left -= 8
            if folded(load_word(part + left), is_folded) != load_word(label + left):
                return target
        if left and (folded(load_word(part), is_folded) ^ load_word(label)) << 64 - 8 * left:
            return target
        target = state.target
        if reached != NULL:
            reach(reached, target)
        if size == 0:
            return target
        number = child_of(program, state, folded(text[size - 1 if is_backwards else 0], is_folded))
    return target


cdef inline Screen screen_of(const Program* program, const Search* search) noexcept nogil:
    # This factor moves the bytes after a piece out of the product.
    cdef uint64_t factor = mix(<uint64_t>1 << 64 - 8 * search.piece_size)
    return Screen(program.text + search.table_offset, factor, search.shift)


cdef inline uint32_t offsets_of(Screen screen, uint64_t piece) noexcept nogil:
    return screen.table[piece * screen.factor >> screen.shift]


cdef inline void __stdcall follow_contained(
    const Program* program, Reached* reached, const Search* search, const Value* value
) noexcept nogil:
    """Start down the trie wherever a piece of the text says that a literal may."""
    cdef Screen screen = screen_of(program, search)
    cdef const uint8_t* text = value.text
    cdef uint32_t offsets
    cdef size_t size = value.size, stride = search.stride, place = stride - 1, start, index, end
    while place < size:
        while place + 3 * stride < size:
            offsets = 0
            for index in range(4):
                offsets |= offsets_of(screen, load_word(text + index * stride + place))
            if offsets:
                break
            place += 4 * stride
        end = min(size, place + 4 * stride)
        while place < end:
            offsets = offsets_of(screen, load_word(text + place))
            while likely_false(offsets):
                start = place - lowest_bit(offsets)
                follow_trie(program, reached, search.root, text + start, size - start, False, False)
                offsets &= offsets - 1
            place += stride


cdef inline void follow_intervals(
    const Program* program, Reached* reached, uint64_t index, Key key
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
                reach(reached, bound.target)
                bound += 1
            index = pivot.below
        else:
            bound += pivot.count
            end = bound + pivot.count
            while bound < end and not is_below(bound.key, key):
                reach(reached, bound.target)
                bound += 1
            index = pivot.above
