"""One pass over JSON text that validates all of it and keeps only what policies test."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp

from .fields cimport add_container, add_member, add_value, drop_members, member_count, path_of_key
from .numbers cimport digit_count, is_short_integer, read_number
from .program cimport KEYWORD, NUMBER, STRING, Program
from .scratch cimport INVALID, MAX_DEPTH, OK, OUT_OF_MEMORY, Frame, Scratch, Status
from .simd cimport (
    EACH_BYTE,
    Specials,
    find_in_value,
    find_special,
    likely_false,
    likely_true,
    load_word,
    lowest_bit,
    specials_at,
)
from .strings cimport Unescaped, unescape
from .tables cimport NONE


cdef inline uint8_t* __fastcall skip_space(uint8_t* p) noexcept nogil:
    while p[0] <= c' ' and (<uint64_t>0x100002600ULL >> p[0] & 1):
        p += 1
        if p[0] == c' ':
            p += lowest_bit(load_word(p) ^ EACH_BYTE(c' ') | <uint64_t>1 << 63) >> 3
    return p


cdef inline uint8_t* __fastcall read_string(
    const Scratch* scratch, uint8_t** text, uint8_t* special, size_t* size
) noexcept nogil:
    """Validate the string at `text`, which is moved to an unescaped copy if it has escapes.

    `special` is its first special byte. Returns the place after its closing quote, or NULL.
    A copy is followed by a quote too.
    """
    if likely_true(special[0] == c'"'):
        size[0] = special - text[0]
        return special + 1
    cdef uint8_t* copy = <uint8_t*>(<size_t>text[0] + scratch.to_unescaped)
    cdef Unescaped found = unescape(scratch.specials, text[0], copy)
    if found.after != NULL:
        found.end[0] = c'"'
    text[0] = copy
    size[0] = <size_t>found.end - <size_t>copy
    return found.after


cdef inline uint8_t* read_keyword(uint8_t* p) noexcept nogil:
    if memcmp(p, b"true", 4) == 0 or memcmp(p, b"null", 4) == 0:
        return p + 4
    return p + 5 if memcmp(p, b"false", 5) == 0 else NULL


cdef inline uint8_t* __stdcall read_integers(
    Scratch* scratch, uint8_t* p, uint32_t path, uint32_t element
) noexcept nogil:
    """Go on through an array while it has integers of under eight digits, each before a comma.

    Each waits for the end of the one before, and a word gives that sooner than a vector.
    `p` and the result are places after a value. `path` is NONE unless it is tested.
    """
    cdef uint8_t* start
    cdef size_t size
    while p[0] == c',':
        start = skip_space(p + 1)
        size = digit_count(load_word(start))
        if size == 0 or start[size] != c',' or ((start[0] == c'0') & (size > 1)):
            break
        if path != NONE and not add_value(scratch, path, element, NUMBER, start, size):
            break
        p = start + size
    return p


cdef inline bint __fastcall open_frame(
    const Program* program, Scratch* scratch, Frame* frame, uint32_t path, uint8_t closer
) noexcept nogil:
    """`path` is NONE where no policy looks. Returns False when memory runs out."""
    cdef const Frame* outer = frame - 1
    frame.closer = closer
    frame.path = path
    frame.first_bytes = 0 if path == NONE else program.paths[path].first_bytes
    frame.first_member = member_count(scratch)
    frame.element = outer.element
    # Two conditions can meet in an array only if paths lead on from it.
    if frame.first_bytes == 0:
        return True
    if outer.closer == c']':
        frame.element = add_container(scratch, outer.array, False)
        if frame.element == NONE:
            return False
        scratch.has_choice |= frame.element > outer.array + 1
    if closer == c']':
        frame.array = add_container(scratch, frame.element, True)
        return frame.array != NONE
    return True


cdef inline Status scan(
    const Program* program, Scratch* scratch, uint8_t* p, const uint8_t* end, uint32_t path
) noexcept nogil:
    """Scan the one JSON value from `p` to `end`, which lies at `path`. The text must be padded."""
    cdef Status status = scan_value(program, scratch, skip_space(p), end, path)
    if status != OK:
        drop_members(scratch, 0)
    return status


cdef inline Status __stdcall scan_value(
    const Program* program, Scratch* scratch, uint8_t* p, const uint8_t* end, uint32_t path
) noexcept nogil:
    cdef Specials specials = scratch.specials
    cdef Frame* top = scratch.frames
    cdef Frame* frame = top
    cdef uint8_t* start
    cdef uint8_t* key = p
    cdef uint64_t key_bits = 0
    cdef size_t size = 0
    cdef bint is_tested
    cdef int kind
    top[0] = Frame(0, path, 0, 0, 0, 0)
    while True:
        # A key, if this is an object.
        if frame.closer == c'}':
            if p[0] != c'"':
                return INVALID
            key = start = p + 1
            key_bits = specials_at(specials, key)
            p = find_special(specials, key)
            p = read_string(scratch, &start, p, &size)
            if p == NULL:
                return INVALID
            path = NONE
            if frame.first_bytes >> (start[0] & 63) & 1:
                path = path_of_key(program, frame.path, start, size)
                if path == 0:
                    path = NONE
                elif not add_member(scratch, path, frame.first_member):
                    return OUT_OF_MEMORY
            if likely_false(p[0] != c':'):
                p = skip_space(p)
                if p[0] != c':':
                    return INVALID
            p = skip_space(p + 1)
        else:
            path = frame.path

        # Its value.
        start = p
        is_tested = path != NONE and program.paths[path].is_tested
        if likely_true(p[0] == c'"'):
            kind = STRING
            start += 1
            p = find_in_value(specials, key, key_bits, p)
            p = read_string(scratch, &start, p, &size)
        elif p[0] | 0x20 == c'{':
            if frame == top + MAX_DEPTH:
                return INVALID
            frame += 1
            if not open_frame(program, scratch, frame, path, p[0] + 2):  # "[" + 2 is "]"
                return OUT_OF_MEMORY
            p = skip_space(p + 1)
            if p[0] != frame.closer:
                continue
            is_tested = False
        elif p[0] <= c'9':
            kind, p = NUMBER, read_number(p)
            size = <size_t>p - <size_t>start
            if size - 2 < 6 and frame.closer == c']' and is_short_integer(start, size):
                p = read_integers(scratch, p, path if is_tested else NONE, frame.element)
        else:
            kind, p = KEYWORD, read_keyword(p)
            size = <size_t>p - <size_t>start
        if p == NULL:
            return INVALID
        if is_tested and not add_value(scratch, path, frame.element, kind, start, size):
            return OUT_OF_MEMORY

        # The objects and arrays that end here, and the comma before the next value.
        while p[0] != c',':
            if p[0] == frame.closer:
                if frame == top:
                    return OK if p == end else INVALID
                drop_members(scratch, frame.first_member)
                frame -= 1
                p += 1
            else:
                start = p
                p = skip_space(p)
                if p == start:
                    return INVALID
        if frame == top:
            return INVALID
        p = skip_space(p + 1)
