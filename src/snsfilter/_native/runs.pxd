"""Scan the scalars that follow each other in an array, and keep one of those that are alike.

Values are alike if they get the same token, which means that no policy can tell them apart.
"""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from .addresses cimport read_ipv4
from .estimates cimport Estimate, estimate_long, magnitude_of, read_short_number
from .fields cimport add_value
from .grids cimport UNCOVERED, UNSURE, class_at, place_of
from .keys cimport number_key
from .numbers cimport Parts, is_digit, is_long_integer, read_parts
from .program cimport ADDRESSES, KEYWORD, LITERALS, NUMBER, STRING, Grid, Key, Path, Program
from .scratch cimport SEEN_BITS, Frame, Scratch, Seen, Value
from .simd cimport find_special, likely_false, likely_true, load_word
from .tables cimport NONE, mix
from .tokens cimport is_scalar, read_keyword, read_string, skip_space
from .values cimport text_symbol


cdef enum:
    # A token is 0 for a value like no other, a number's class, a short text in the high bytes, or
    # one of these added to an address's class or to a symbol.
    OF_ADDRESS = 1 << 16
    OF_SYMBOL = 2 << 16
    MOST_ESTIMATES = 128

cdef struct Run:
    const Frame* frame
    const Path* path
    Grid grid
    uint64_t number
    bint has_long_numbers
    bint is_out_of_memory


cdef inline uint8_t* __stdcall read_run(
    const Program* program, Scratch* scratch, const Frame* frame, uint8_t* p
) noexcept nogil:
    """From a scalar's start to the place after the last. NULL if one is invalid, or `p` itself if
    memory runs out.
    """
    cdef Run run
    cdef uint8_t* start = p
    cdef uint8_t* after
    run.frame, run.path = frame, &program.paths[0 if frame.path == NONE else frame.path]
    run.has_long_numbers = False
    if not run.path.is_tested:
        while True:
            after = read_alike(program, scratch, &run, &p, False)
            if after == NULL or p == NULL:
                return after
    scratch.run_count += 1
    run.number, run.is_out_of_memory = scratch.run_count, False
    while True:
        after = read_alike(program, scratch, &run, &p, True)
        if after == NULL or p == NULL:
            return start if run.is_out_of_memory else after


cdef inline uint8_t* __fastcall read_alike(
    const Program* program, Scratch* scratch, Run* run, uint8_t** start, bint is_tested
) noexcept nogil:
    """Read while the type stays the same, and move `start` to the next scalar, or to NULL."""
    cdef uint8_t* p = start[0]
    cdef uint8_t* after = NULL
    cdef Estimate estimates[MOST_ESTIMATES]
    cdef Estimate* estimate = estimates
    if p[0] == c'"':
        if is_tested:
            run.grid = program.grids[run.path.first_grid + 1]
        while True:
            after = take_string(program, scratch, run, p, is_tested)
            p = next_scalar(run.frame, after)
            if p == NULL or p[0] != c'"':
                break
    elif p[0] <= c'9':
        if is_tested:
            run.grid = program.grids[run.path.first_grid]
        while estimate < estimates + MOST_ESTIMATES:
            after = take_number(scratch, run, p, &estimate, is_tested)
            p = next_scalar(run.frame, after)
            if p == NULL or <uint8_t>(p[0] - c'-') > c'9' - c'-':
                break
        after = keep_numbers(scratch, run, estimates, estimate - estimates, after)
    else:
        while True:
            after = read_keyword(p)
            if after != NULL and is_tested and is_new(scratch, run, short_text(p, 4)):
                after = keep(scratch, run, KEYWORD, p, after - p, after)
            p = next_scalar(run.frame, after)
            if p == NULL or <uint8_t>(p[0] - c'a') > c'z' - c'a':
                break
    start[0] = p if p != NULL and is_scalar(p[0]) else NULL
    return after


cdef inline uint8_t* __fastcall next_scalar(const Frame* frame, uint8_t* after) noexcept nogil:
    """Where the next value starts, or NULL. It may be in the next of a list of arrays."""
    if likely_false(after == NULL):
        return NULL
    if likely_true(after[0] == c','):
        return skip_space(after + 1)
    cdef uint8_t* p = skip_space(after)
    # Such arrays differ only if paths lead on from them.
    if p[0] != c']' or frame.first_bytes or (frame - 1).closer != c']' or p[1] != c',':
        return NULL
    p = skip_space(p + 2)
    return skip_space(p + 1) if p[0] == c'[' else NULL


cdef inline uint8_t* __fastcall take_string(
    const Program* program, Scratch* scratch, Run* run, uint8_t* quote, bint is_tested
) noexcept nogil:
    cdef uint8_t* text = quote + 1
    cdef size_t size = 0
    cdef uint8_t* after = read_string(scratch, &text, find_special(scratch.specials, text), &size)
    cdef uint64_t token = 0
    cdef uint32_t symbol = NONE
    cdef Key key
    if after == NULL or not is_tested:
        return after
    if run.path.string_tests <= LITERALS:
        symbol = text_symbol(program, run.frame.path << 2 | STRING, text, size)
        token = OF_SYMBOL + <uint64_t>symbol
    elif run.path.string_tests == ADDRESSES and read_ipv4(text, text + size, &key):
        token = class_at(&run.grid, key.high >> 32)
        token += OF_ADDRESS if token else 0
    if is_new(scratch, run, token):
        after = keep(scratch, run, STRING, text, size, after)
        if after != NULL:
            last_kept(scratch).symbol = symbol
    return after


cdef inline uint8_t* __fastcall take_number(
    Scratch* scratch, Run* run, uint8_t* start, Estimate** estimate, bint is_tested
) noexcept nogil:
    """Mostly it only fills the next `estimate`, for `keep_numbers`."""
    cdef Parts parts
    cdef size_t size
    if start[1] == c',':
        if not is_digit(start[0]):
            return NULL
        if is_tested and is_new(scratch, run, short_text(start, 1)):
            return keep(scratch, run, NUMBER, start, 1, start + 1)
        return start + 1
    size = 0 if run.has_long_numbers else read_short_number(start, estimate[0])
    if size == 0:
        parts = read_parts(start)
        if parts.end == NULL:
            return NULL
        size = parts.end - start
        run.has_long_numbers |= (size > 8) | (parts.letter < parts.end)
        if is_tested and not estimate_long(start, parts, run.grid.is_fine, estimate[0]):
            return keep(scratch, run, NUMBER, start, size, start + size)
    if is_tested:
        estimate[0].text, estimate[0].size = start, size
        estimate[0] += 1
    return start + size


cdef inline uint8_t* __fastcall keep_numbers(
    Scratch* scratch, Run* run, const Estimate* numbers, size_t count, uint8_t* after
) noexcept nogil:
    """The processor overlaps more numbers in several short loops than it would in a long one."""
    cdef int64_t places[MOST_ESTIMATES]
    cdef const Estimate* number
    cdef uint64_t token, found
    cdef size_t index
    if count == 0:
        return after
    cdef Grid grid = run.grid  # a copy, which no store changes
    # The same loop twice, so that each is compiled for its own number of digits.
    if grid.is_fine:
        find_places(numbers, count, True, grid.unit, places)
    else:
        find_places(numbers, count, False, grid.unit, places)
    for index in range(count):
        number = &numbers[index]
        token = found = class_at(&grid, places[index])
        if token == UNSURE and number.size <= 8:
            token = short_text(number.text, number.size)
        if is_new(scratch, run, token):
            after = keep_number(scratch, run, number, found, after)
    return after


cdef inline void __fastcall find_places(
    const Estimate* numbers, size_t count, bint is_fine, double unit, int64_t* places
) noexcept nogil:
    cdef const Estimate* number
    cdef size_t index
    for index in range(count):
        number = &numbers[index]
        places[index] = place_of(magnitude_of(number, is_fine), number.is_negative, unit)


cdef inline uint8_t* __fastcall keep_number(
    Scratch* scratch, Run* run, const Estimate* number, uint64_t found, uint8_t* after
) noexcept nogil:
    """No policy can tell a number from its estimate if that has a class, so none is converted."""
    if found > UNCOVERED and is_long_integer(number.text, number.text + number.size):
        # It meets what the others of its class do but for ranges, so it cannot stand for them.
        seen_as(scratch, found).run = 0
        found = UNSURE
        if not is_new(scratch, run, UNCOVERED):
            return after
    after = keep(scratch, run, NUMBER, number.text, number.size, after)
    cdef double magnitude
    if found != UNSURE and after != NULL:
        magnitude = magnitude_of(number, run.grid.is_fine)
        last_kept(scratch).key = Key(number_key(-magnitude if number.is_negative else magnitude), 0)
        last_kept(scratch).has_key = True
    return after


cdef inline Value* last_kept(Scratch* scratch) noexcept nogil:
    return <Value*>(scratch.values.data + scratch.values.size) - 1


cdef inline uint64_t short_text(const uint8_t* text, size_t size) noexcept nogil:
    return load_word(text) << 64 - 8 * size


cdef inline Seen* seen_as(Scratch* scratch, uint64_t token) noexcept nogil:
    return &scratch.seen[mix(token) >> 64 - SEEN_BITS]


cdef inline bint __fastcall is_new(Scratch* scratch, const Run* run, uint64_t token) noexcept nogil:
    """It may forget a token, which costs only time."""
    cdef Seen* seen = seen_as(scratch, token)
    if likely_true(seen.token == token and seen.run == run.number):
        return False
    if token and not scratch.keeps_every_value:
        seen[0] = Seen(token, run.number)
    return True


cdef inline uint8_t* __fastcall keep(
    Scratch* scratch, Run* run, int kind, const uint8_t* text, size_t size, uint8_t* after
) noexcept nogil:
    if add_value(scratch, run.frame.path, run.frame.element, kind, text, size):
        return after
    run.is_out_of_memory = True
    return NULL
