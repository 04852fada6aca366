"""Whether conditions that pass through one array hold in one of its elements."""

from libc.stdint cimport uint32_t, uint64_t

from .fields cimport container_count
from .masks cimport Mask, both, either, other_rows
from .program cimport Column, Program
from .scratch cimport Container, Scratch, Tally
from .simd cimport lowest_bit


cdef inline Container* start_join(Scratch* scratch) noexcept nogil:
    """For one clause. The caller sets each container's `met`, and then asks `all_agree`."""
    cdef Container* containers = <Container*>scratch.containers.data
    cdef size_t index
    for index in range(container_count(scratch)):
        containers[index].met = 0
        containers[index].achievable = 1
    return containers


cdef inline bint all_agree(Scratch* scratch, size_t condition_count) noexcept nogil:
    cdef uint32_t sets = achievable_at_top(
        <Container*>scratch.containers.data, container_count(scratch)
    )
    return sets >> ((1 << condition_count) - 1) & 1


cdef inline uint32_t achievable_at_top(Container* containers, size_t count) noexcept nogil:
    """Fold children into parents: an array offers any one element, an element all of its arrays.

    Five conditions have 32 subsets, so a family of subsets is one word and the join is linear.
    """
    cdef Container* child = containers + count - 1
    cdef Container* parent
    cdef uint32_t choices, combined
    while child > containers:
        parent = &containers[child.parent]
        if child.is_array:
            choices = child.achievable
            combined = 0
            while choices:
                combined |= with_conditions(parent.achievable, lowest_bit(choices))
                choices &= choices - 1
            parent.achievable = combined
        else:
            parent.achievable |= with_conditions(child.achievable, child.met)
        child -= 1
    return with_conditions(child.achievable, child.met)


cdef inline uint32_t with_conditions(uint32_t family, uint32_t conditions) noexcept nogil:
    """Every subset in `family`, with or without each of `conditions`."""
    if conditions & 1:
        family |= (family & 0x55555555U) << 1
    if conditions & 2:
        family |= (family & 0x33333333U) << 2
    if conditions & 4:
        family |= (family & 0x0F0F0F0FU) << 4
    if conditions & 8:
        family |= (family & 0x00FF00FFU) << 8
    if conditions & 16:
        family |= family << 16
    return family


cdef inline bint join_tallies(
    const Program* program, const Scratch* scratch, const Column* columns, Tally* tallies
) noexcept nogil:
    """Join all the rows of a sieve, into the first tally.

    Returns False if two parts of an element share a column, since a row could then use either.
    """
    cdef const Container* containers = <Container*>scratch.containers.data
    cdef size_t index
    cdef Tally* child
    cdef Tally* parent
    for index in range(container_count(scratch) - 1, 0, -1):
        child, parent = &tallies[index], &tallies[containers[index].parent]
        if containers[index].is_array:
            if parent.columns & child.columns:
                return False
            parent.failed = either(parent.failed, child.failed)
        elif parent.columns == child.columns:
            parent.failed = both(parent.failed, child.failed)
        else:
            parent.failed = both(
                with_users(program, parent.failed, columns, child.columns & ~parent.columns),
                with_users(program, child.failed, columns, parent.columns & ~child.columns),
            )
        parent.columns |= child.columns
    return True


cdef inline Mask with_users(
    const Program* program, Mask rows, const Column* columns, uint64_t missing
) noexcept nogil:
    """An element fails the rows that need a column which only others in its array have."""
    while missing:
        rows = either(rows, other_rows(program.masks[columns[lowest_bit(missing)].others]))
        missing &= missing - 1
    return rows
