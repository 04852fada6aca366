"""Test all the rows of a sieve at once. `tree.sieves` says what that is."""

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memset

from .check cimport accepts, deliver_to
from .fields cimport container_count
from .joins cimport all_agree, join_tallies, start_join
from .lookup cimport follow, step_of, symbol_target
from .masks cimport (
    MASK_WORDS,
    Mask,
    both,
    differing,
    either,
    has_row,
    has_rows,
    no_rows,
    other_rows,
    without,
    word_of,
)
from .program cimport (
    BY_ADDRESS_STEPS,
    BY_NUMBER_STEPS,
    BY_SYMBOL_RUN,
    Column,
    Hit,
    Program,
    Sieve,
    Step,
    Switch,
)
from .scratch cimport Container, Reached, Scratch, Tally, Value
from .simd cimport lowest_bit
from .tables cimport NONE
from .values cimport read_addresses


cdef enum:
    SHORT = 200  # bytes; searching a longer value costs more than asking whether any row needs it

cdef struct LastStep:
    const Switch* switch
    const Step* step

cdef struct Sifting:
    Mask alive  # the rows that have not failed yet
    Reached hits
    LastStep last


cdef inline void __stdcall sift(
    const Program* program, Scratch* scratch, const Sieve* sieve
) noexcept nogil:
    """Deliver each row that holds. `scratch.tallies` has room for every container."""
    cdef const Column* columns = program.columns + sieve.first_column
    cdef const Column* column
    cdef uint64_t later = 0
    cdef size_t index, nodes = program.node_count
    cdef Value* value
    cdef Sifting sifting
    sifting.alive = program.masks[sieve.every_row]
    sifting.hits = Reached(scratch.reached + nodes, scratch.is_reached + nodes, 0)
    sifting.last = LastStep(NULL, NULL)
    # Paths with one short value go first, since they may spare the others.
    for index in range(sieve.column_count):
        column = &columns[index]
        value = scratch.first_value[column.path]
        if value == NULL:
            sifting.alive = both(sifting.alive, program.masks[column.if_absent])
        elif value.next != NULL or value.size > SHORT or (column.is_joined and scratch.has_choice):
            later |= <uint64_t>1 << index
        else:
            sifting.alive = both(sifting.alive, accepting(program, &sifting, column, value))
            if not has_rows(sifting.alive):
                return
    cdef bint is_settled = not later or sift_arrays(program, scratch, &sifting, columns, later)
    cdef uint64_t rows
    cdef size_t row
    for index in range(<size_t>MASK_WORDS):
        rows = word_of(sifting.alive, index)
        while rows:
            row = 64 * index + lowest_bit(rows)
            rows &= rows - 1
            if is_settled or row_agrees(program, scratch, &sifting, sieve, row):
                deliver_to(program, scratch, &program.rows[sieve.first_row + row])


cdef inline bint leads_to_masks(const Switch* switch) noexcept nogil:
    """The edges of the others lead to hits."""
    return switch.lookup <= BY_SYMBOL_RUN or switch.lookup >= BY_NUMBER_STEPS


cdef inline const Switch* only_switch(const Program* program, const Column* column) noexcept nogil:
    """The switch of a column that needs no more than `mask_of`, or NULL."""
    cdef const Switch* switch = program.switches + column.first_switch
    if column.end_switch == column.first_switch + 1 and leads_to_masks(switch):
        return switch
    return NULL


cdef inline uint32_t __fastcall mask_of(
    const Program* program, const Switch* switch, Value* value, LastStep* last
) noexcept nogil:
    """Mask 0 is empty."""
    cdef uint32_t target
    if switch.lookup <= BY_SYMBOL_RUN:
        target = symbol_target(program, switch, value)
        return 0 if target == NONE else target
    cdef const Step* step = last.step if last.switch == switch else NULL
    last[0] = LastStep(switch, step_of(program, switch, value, step))
    return last.step.outcome if last.step else 0


cdef inline Mask __fastcall accepting(
    const Program* program, Sifting* sifting, const Column* column, Value* value
) noexcept nogil:
    """The rows that this value does not fail. It is right only for those that are alive."""
    cdef const Switch* switch = program.switches + column.first_switch
    cdef const Switch* end = program.switches + column.end_switch
    cdef Mask found = no_rows()
    cdef const Hit* hit
    cdef uint32_t target
    while switch < end:
        if leads_to_masks(switch):
            found = either(found, program.masks[mask_of(program, switch, value, &sifting.last)])
        else:
            target = follow(program, &sifting.hits, switch, value, True)
            while True:
                hit = &program.hits[target]
                if hit.matcher == NONE or (
                    has_rows(both(sifting.alive, program.masks[hit.mask]))
                    and accepts(program, &program.matchers[hit.matcher], value)
                ):
                    found = either(found, program.masks[hit.mask])
                target = hit.next
                if target == 0:
                    if sifting.hits.count == 0:
                        break
                    sifting.hits.count -= 1
                    target = sifting.hits.targets[sifting.hits.count]
                    sifting.hits.is_listed[target] = False
        switch += 1
    return differing(found, program.masks[column.flipped])


cdef inline bint sift_arrays(
    const Program* program, Scratch* scratch, Sifting* sifting, const Column* columns, uint64_t left
) noexcept nogil:
    """Apply the columns that are `left`. Returns False if the living rows have yet to be joined.

    That is so when a path has values both in an array and beside it, as dotted keys allow.
    """
    cdef Tally* tallies = NULL
    cdef const Column* column
    cdef uint64_t bit
    cdef bint is_regular = True
    while left:
        column, bit = &columns[lowest_bit(left)], left & -left
        left ^= bit
        if not has_rows(without(sifting.alive, program.masks[column.others])):
            continue
        if not (column.is_joined and scratch.has_choice):
            sift_values(program, sifting, column, scratch.first_value[column.path])
            continue
        if tallies == NULL:
            tallies = <Tally*>scratch.tallies.data
            memset(tallies, 0, container_count(scratch) * sizeof(Tally))
        is_regular &= tally_values(
            program, sifting, column, scratch.first_value[column.path], tallies, bit
        )
    if tallies == NULL or not has_rows(sifting.alive):
        return True
    if not is_regular or not join_tallies(program, scratch, columns, tallies):
        return False
    sifting.alive = without(sifting.alive, tallies[0].failed)
    return True


cdef inline Mask __fastcall unmet_by(
    const Program* program, Switch switch, Value* value, Mask unmet, Mask flipped
) noexcept nogil:
    """The rows that none of a path's values meets. `switch` is a copy, which no store changes."""
    cdef LastStep last = LastStep(NULL, NULL)
    cdef const Mask* masks = program.masks
    while value != NULL:
        unmet = without(unmet, differing(masks[mask_of(program, &switch, value, &last)], flipped))
        value = value.next
    return unmet


cdef inline void __stdcall sift_values(
    const Program* program, Sifting* sifting, const Column* column, Value* value
) noexcept nogil:
    cdef Mask unmet = sifting.alive
    cdef const Switch* only = only_switch(program, column)
    cdef Mask flipped = program.masks[column.flipped]
    # The same loop three times, so that each is compiled for its own lookups alone.
    if only != NULL and only.lookup <= BY_SYMBOL_RUN:
        unmet = unmet_by(program, only[0], value, unmet, flipped)
    elif only != NULL and only.lookup == BY_NUMBER_STEPS:
        unmet = unmet_by(program, Switch(0, BY_NUMBER_STEPS, only.start), value, unmet, flipped)
    elif only != NULL:
        read_addresses(value)
        unmet = unmet_by(program, Switch(0, BY_ADDRESS_STEPS, only.start), value, unmet, flipped)
    else:
        while value != NULL and has_rows(unmet):
            unmet = without(unmet, accepting(program, sifting, column, value))
            value = value.next
    sifting.alive = without(sifting.alive, unmet)


cdef inline bint __stdcall tally_values(
    const Program* program,
    Sifting* sifting,
    const Column* column,
    Value* value,
    Tally* tallies,
    uint64_t bit,
) noexcept nogil:
    """Note which rows each element fails. Returns False if an element's values lie apart."""
    cdef Mask anywhere = no_rows(), here = no_rows()
    cdef uint64_t seen = 0
    cdef Tally* tally
    cdef const Switch* only = only_switch(program, column)
    cdef LastStep last = LastStep(NULL, NULL)
    cdef const Mask* masks = program.masks
    cdef const Mask* flipped = &masks[column.flipped]
    while value != NULL:
        if only != NULL:
            here = either(differing(masks[mask_of(program, only, value, &last)], flipped[0]), here)
        else:
            here = either(accepting(program, sifting, column, value), here)
        if value.next == NULL or value.next.element != value.element:
            tally = &tallies[value.element]
            seen |= tally.columns
            tally.columns |= bit
            tally.failed = either(tally.failed, other_rows(here))
            anywhere, here = either(anywhere, here), no_rows()
        value = value.next
    sifting.alive = both(sifting.alive, anywhere)
    return not seen & bit


cdef inline bint __stdcall row_agrees(
    const Program* program, Scratch* scratch, Sifting* sifting, const Sieve* sieve, size_t row
) noexcept nogil:
    """Join one row, for a message whose tallies cannot be joined."""
    cdef Container* containers = start_join(scratch)
    cdef const Column* column
    cdef size_t index, count = 0
    cdef Value* value
    for index in range(sieve.column_count):
        column = &program.columns[sieve.first_column + index]
        value = scratch.first_value[column.path]
        if column.is_joined and value and not has_row(program.masks[column.others], row):
            while value != NULL:
                if has_row(accepting(program, sifting, column, value), row):
                    containers[value.element].met |= 1 << count
                value = value.next
            count += 1
    return all_agree(scratch, count)
