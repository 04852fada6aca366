"""Sort numbers and addresses into classes that no policy on their path can tell apart.

A grid is a row of equal cells. Cells that no span's end comes near have a class.
"""

from libc.math cimport fabs, frexp, isinf, ldexp
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t

from .estimates cimport doubt_near
from .keys cimport double_bits
from .program cimport Grid, Span
from .simd cimport leading_zeros


cdef enum:  # classes; the others count on from these
    UNSURE
    UNCOVERED

cdef enum:
    MOST_CELLS = 1 << 14
    OCTAVE_BITS = 50  # doubling a large number adds two to this power to its place
    # Where spans have fewer places than this power of two each, eight digits often leave doubt.
    CROWDED_BITS = OCTAVE_BITS - 17
    # Numbers count as small if the ends' mean binary exponent is below this.
    SMALL_EXPONENT = -6

cdef struct Extent:
    int64_t lowest
    int64_t highest

cdef struct Changes:  # from the cell before, in how many cover it
    int32_t spans
    int32_t doubts


cdef inline int64_t place_of(double magnitude, bint is_negative, double unit) noexcept nogil:
    """Linear up to the unit and logarithmic beyond, which suits both shares and amounts."""
    cdef int64_t place = double_bits(magnitude + unit) - double_bits(unit) >> 52 - OCTAVE_BITS
    return -place if is_negative else place


cdef inline size_t cell_at(const Grid* grid, int64_t place) noexcept nogil:
    return min(<uint64_t>max(place - grid.origin, <int64_t>0) >> grid.shift, grid.last_cell)


cdef inline uint32_t class_at(const Grid* grid, int64_t place) noexcept nogil:
    return grid.classes[cell_at(grid, place)]


cdef inline int64_t place_by(
    const Grid* grid, double end, int side, bint is_address
) noexcept nogil:
    """Of an end, or with a `side` of -1 or 1, of the furthest estimate that may stand for it."""
    if is_address:
        return <int64_t>end
    if side:
        end += side * doubt_near(end, grid.is_fine)
    return place_of(fabs(end), end < 0, grid.unit)


cdef inline double unit_for(const double* ends, size_t count) noexcept nogil:
    cdef int64_t total = 0, counted = 0
    cdef int binary
    cdef size_t index
    for index in range(count):
        if ends[index] and not isinf(ends[index]):
            frexp(ends[index], &binary)
            total, counted = total + binary, counted + 1
    return ldexp(1, max(total // counted - 4, -1000)) if total < SMALL_EXPONENT * counted else 1


cdef inline Extent extent_of(
    const Grid* grid, const double* ends, size_t count, int side, bint is_address
) noexcept nogil:
    cdef Extent extent = Extent(<int64_t>1 << 62, -(<int64_t>1 << 62))
    cdef size_t index
    for index in range(count):
        if not isinf(ends[index]):
            extent.lowest = min(extent.lowest, place_by(grid, ends[index], -side, is_address))
            extent.highest = max(extent.highest, place_by(grid, ends[index], side, is_address))
    return extent if extent.lowest <= extent.highest else Extent(0, 0)


cdef inline Grid plan_grid(
    const Span* spans, size_t count, bint is_address, size_t cells
) noexcept nogil:
    """A grid with no classes yet. Its first and last cells, which reach forever, hold no end."""
    cdef const double* ends = <const double*>spans
    cdef Grid grid = Grid(NULL, 0, 0, 0, unit_for(ends, 2 * count), False)
    cdef Extent extent = extent_of(&grid, ends, 2 * count, 0, is_address)
    cdef uint64_t width = extent.highest - extent.lowest
    grid.is_fine = grid.unit < 1 or 0 < width < count << CROWDED_BITS
    extent = extent_of(&grid, ends, 2 * count, 1, is_address)
    width = extent.highest - extent.lowest
    grid.shift = 63 - leading_zeros(2 * (width // min(cells, <size_t>MOST_CELLS)) + 1)
    grid.origin = extent.lowest - (<int64_t>1 << grid.shift)
    grid.last_cell = (width >> grid.shift) + 2
    return grid


cdef inline void fill_grid(
    Grid* grid, const Span* spans, size_t count, bint is_address, Changes* changes
) noexcept nogil:
    """`changes` are zeros, one for each cell."""
    cdef const double* ends = <const double*>spans
    cdef size_t index, cell
    cdef double end
    for index in range(2 * count):
        end = ends[index]
        changes[cell_at(grid, place_by(grid, end, 0, is_address))].spans += -1 if index % 2 else 1
        if not isinf(end):
            changes[cell_at(grid, place_by(grid, end, -1, is_address))].doubts += 1
            changes[cell_at(grid, place_by(grid, end, 1, is_address)) + 1].doubts -= 1
    cdef uint16_t latest = UNCOVERED + 1
    cdef int32_t depth = 0, doubts = 0
    for cell in range(grid.last_cell + 1):
        # A span with no upper end covers the last cell too.
        depth += changes[cell].spans if cell < grid.last_cell else 0
        doubts += changes[cell].doubts
        latest += doubts > 0
        grid.classes[cell] = UNSURE if doubts else latest if depth else UNCOVERED
