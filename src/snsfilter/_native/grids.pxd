"""Sort numbers and addresses into classes that no policy on their path can tell apart.

A grid is a row of equal cells. Cells that no span's end comes near have a class.
"""

from libc.math cimport fabs, isinf
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .program cimport Grid, Span
from .simd cimport leading_zeros, likely_false


cdef enum:  # classes; the others count on from these
    UNSURE
    UNCOVERED

cdef enum:
    MOST_CELLS = 1 << 14
    # A number's first eight digits give its place to within this.
    MARGIN = 1
    # Of 2 ** 52, short of the first integer that no double holds.
    LONG_PLACE = 52 << 22
    # Of 2 ** 65. From well before there, every integer is read as a double.
    HUGE_PLACE = 65 << 22


cdef inline int64_t place_of(double magnitude, bint is_negative) noexcept nogil:
    """Linear up to one and logarithmic beyond, which suits both shares and amounts."""
    cdef int64_t bits
    magnitude += 1
    memcpy(&bits, &magnitude, sizeof(bits))
    bits = (bits >> 30) - (<int64_t>1023 << 22)
    return -bits if is_negative else bits


cdef inline size_t cell_at(const Grid* grid, int64_t place) noexcept nogil:
    return min(<uint64_t>max(place - grid.origin, <int64_t>0) >> grid.shift, grid.last_cell)


cdef inline uint32_t class_at(const Grid* grid, int64_t place) noexcept nogil:
    return grid.classes[cell_at(grid, place)]


cdef inline uint32_t __fastcall class_of_number(const Grid* grid, int64_t place) noexcept nogil:
    cdef uint32_t found = class_at(grid, place)
    # No range holds an integer that no double does.
    if likely_false(<uint64_t>(place + LONG_PLACE) > 2 * LONG_PLACE) and found != UNCOVERED:
        return UNSURE if -HUGE_PLACE < place < HUGE_PLACE else found
    return found


cdef inline int64_t place_of_end(double end, bint is_address) noexcept nogil:
    return <int64_t>end if is_address else place_of(fabs(end), end < 0)


cdef inline Grid plan_grid(
    const Span* spans, size_t count, bint is_address, size_t cells
) noexcept nogil:
    """A grid with no classes yet. Its first and last cells, which reach forever, hold no end."""
    cdef int64_t place, lowest = <int64_t>1 << 40, highest = -lowest
    cdef const double* ends = <const double*>spans
    cdef size_t index
    for index in range(2 * count):
        if not isinf(ends[index]):
            place = place_of_end(ends[index], is_address)
            lowest, highest = min(lowest, place - MARGIN), max(highest, place + MARGIN)
    if highest < lowest:
        lowest = highest = 0
    cdef uint64_t width = highest - lowest
    cdef unsigned shift = 63 - leading_zeros(2 * (width // min(cells, <size_t>MOST_CELLS)) + 1)
    return Grid(NULL, lowest - (<int64_t>1 << shift), (width >> shift) + 2, shift)


cdef inline void fill_grid(
    Grid* grid, const Span* spans, size_t count, bint is_address, int32_t* changes
) noexcept nogil:
    """`grid.classes` and `changes` are zeros, one for each cell."""
    cdef uint16_t* classes = grid.classes
    cdef const double* ends = <const double*>spans
    cdef size_t index, cell
    cdef int64_t place
    for index in range(2 * count):
        place = place_of_end(ends[index], is_address)
        changes[cell_at(grid, place)] += -1 if index % 2 else 1
        if not isinf(ends[index]):
            for cell in range(cell_at(grid, place - MARGIN), cell_at(grid, place + MARGIN) + 1):
                classes[cell] = True
    cdef uint16_t latest = UNCOVERED + 1
    cdef int32_t depth = 0
    for cell in range(grid.last_cell + 1):
        # A span with no upper end covers the last cell too.
        depth += changes[cell] if cell < grid.last_cell else 0
        latest += classes[cell]
        classes[cell] = UNSURE if classes[cell] else latest if depth else UNCOVERED
