"""One pass over JSON text that validates all of it and keeps only what policies test."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from .buffer cimport Buffer, append
from .fields cimport add_container, add_member, add_value, drop_members, member_count, path_of_key
from .numbers cimport read_number
from .program cimport KEYWORD, NUMBER, STRING, Program
from .runs cimport read_run
from .scratch cimport INVALID, MAX_DEPTH, OK, OUT_OF_MEMORY, Frame, Scratch, Status
from .simd cimport Specials, find_in_value, find_special, likely_false, likely_true, specials_at
from .tables cimport NONE
from .tokens cimport read_keyword, read_string, skip_space


cdef struct TopKey:
    uint8_t* text
    size_t size
    uint8_t* value

cdef struct Outline:  # what a reader of files must know of an object, whose end it has yet to find
    Buffer* keys
    size_t most_levels
    uint8_t* end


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
    cdef Status status = scan_value(program, scratch, skip_space(p), end, path, NULL)
    if status != OK:
        drop_members(scratch, 0)
    return status


cdef inline Status __stdcall scan_value(
    const Program* program,
    Scratch* scratch,
    uint8_t* p,
    const uint8_t* end,
    uint32_t path,
    Outline* outline,  # always NULL in the engine's extension, where it therefore costs nothing
) noexcept nogil:
    cdef Specials specials = scratch.specials
    cdef Frame* top = scratch.frames
    cdef Frame* frame = top
    cdef uint8_t* start
    cdef uint8_t* key = p
    cdef TopKey* noted
    cdef uint64_t key_bits = 0
    cdef size_t size = 0
    cdef bint is_tested, starts_run
    cdef int kind = STRING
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
            if outline != NULL and frame == top + 1:
                noted = <TopKey*>append(outline.keys, sizeof(TopKey))
                if noted == NULL:
                    return OUT_OF_MEMORY
                noted[0] = TopKey(start, size, p)
            starts_run = False
        else:
            path, starts_run = frame.path, p[0] | 0x20 != c'{' and frame != top

        # Its value.
        start = p
        is_tested = path != NONE and program.paths[path].is_tested
        if starts_run:
            p, is_tested = read_run(program, scratch, frame, p), False
            if p == start:
                return OUT_OF_MEMORY
        elif likely_true(p[0] == c'"'):
            kind = STRING
            start += 1
            p = find_in_value(specials, key, key_bits, p)
            p = read_string(scratch, &start, p, &size)
        elif p[0] | 0x20 == c'{':
            if frame == top + (<size_t>MAX_DEPTH if outline == NULL else outline.most_levels):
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
                if outline != NULL and frame == top:
                    outline.end = p
                    return OK
            else:
                start = p
                p = skip_space(p)
                if p == start:
                    return INVALID
        if frame == top:
            return INVALID
        p = skip_space(p + 1)
