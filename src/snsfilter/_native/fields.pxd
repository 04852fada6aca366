"""Collect the values that policies test, by path and with their places in arrays."""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memset

from .buffer cimport PADDING, append, reserve
from .program cimport Program
from .scratch cimport Container, Member, Scratch, Value
from .simd cimport find_pair, likely_false, likely_true, map_specials, specials_in
from .tables cimport NONE, find_entry


cdef inline uint32_t __fastcall path_of_key(
    const Program* program, uint32_t path, const uint8_t* key, size_t size
) noexcept nogil:
    """The path that `key` leads to from `path`, or 0. A dot in a key is a level of nesting."""
    cdef uint32_t child = find_entry(&program.segments, path, key, size).number
    if child or likely_true(find_pair(key, key + size, c'.', 0, c'.') >= key + size):
        return child
    return path_of_dotted_key(program, path, key, key + size)


cdef inline uint32_t __stdcall path_of_dotted_key(
    const Program* program, uint32_t path, const uint8_t* key, const uint8_t* end
) noexcept nogil:
    cdef const uint8_t* dot
    while True:
        dot = min(find_pair(key, end, c'.', 0, c'.'), end)
        path = find_entry(&program.segments, path, key, dot - key).number
        if path == 0 or dot == end:
            return path
        key = dot + 1


cdef inline bint start_text(
    Scratch* scratch, const uint8_t* start, const uint8_t* end
) noexcept nogil:
    """Get ready to scan a body, or a message's attributes. False when memory runs out."""
    if not make_room(scratch, start, end):
        return False
    map_specials(scratch.bitmap.data, start, end)
    return True


cdef inline bint make_room(
    Scratch* scratch, const uint8_t* start, const uint8_t* end
) noexcept nogil:
    """`start_text`, but for filling the bitmap."""
    if reserve(&scratch.bitmap, (end - start) // 8 + 24) == NULL:
        return False
    if reserve(&scratch.unescaped, end - start + PADDING) == NULL:
        return False
    scratch.to_unescaped = <size_t>scratch.unescaped.data - <size_t>start
    scratch.specials = specials_in(scratch.bitmap.data, start)
    scratch.values.size = 0
    scratch.containers.size = 0
    scratch.has_choice = False
    return add_container(scratch, 0, False) != NONE


cdef inline bint __fastcall add_value(
    Scratch* scratch, uint32_t path, uint32_t element, int kind, const uint8_t* text, size_t size
) noexcept nogil:
    cdef Value* value = <Value*>append(&scratch.values, sizeof(Value))
    if value == NULL:
        return False
    value.text = text
    value.size = size
    value.path = path
    value.element = element
    value.symbol = NONE
    value.kind = kind
    value.has_key = False
    return True


cdef inline uint32_t __fastcall add_container(
    Scratch* scratch, uint32_t parent, bint is_array
) noexcept nogil:
    """Its number, or NONE when memory runs out."""
    cdef Container* container = <Container*>append(&scratch.containers, sizeof(Container))
    if container == NULL:
        return NONE
    container.parent = parent
    container.is_array = is_array
    return container - <Container*>scratch.containers.data


cdef inline bint __fastcall add_member(
    Scratch* scratch, uint32_t path, uint32_t first_member
) noexcept nogil:
    """Note a key of the object whose members start at `first_member`. A repeat wins."""
    cdef Member* member = <Member*>append(&scratch.members, sizeof(Member))
    if member == NULL:
        return False
    cdef Member* members = <Member*>scratch.members.data
    cdef uint32_t earlier = scratch.member_at[path]
    cdef size_t at
    member[0] = Member(path, earlier, scratch.values.size)
    scratch.member_at[path] = member - members + 1
    if likely_false(earlier > first_member):
        at = members[earlier - 1].first_value
        while at < members[earlier].first_value:
            (<Value*>(scratch.values.data + at)).path = 0
            at += sizeof(Value)
    return True


cdef inline size_t container_count(const Scratch* scratch) noexcept nogil:
    return scratch.containers.size // sizeof(Container)


cdef inline uint32_t member_count(const Scratch* scratch) noexcept nogil:
    return scratch.members.size // sizeof(Member)


cdef inline void drop_members(Scratch* scratch, uint32_t first_member) noexcept nogil:
    cdef const Member* members = <Member*>scratch.members.data
    cdef size_t count = member_count(scratch)
    while count > first_member:
        count -= 1
        scratch.member_at[members[count].path] = members[count].outer
    scratch.members.size = first_member * sizeof(Member)


cdef inline size_t link_values(Scratch* scratch) noexcept nogil:
    """Chain the values of each path, now that their buffer has stopped moving.

    Returns how many are not the first of their path.
    """
    cdef Value* values = <Value*>scratch.values.data
    cdef size_t index, repeats = 0
    for index in range(scratch.values.size // sizeof(Value)):
        values[index].next = scratch.first_value[values[index].path]
        scratch.first_value[values[index].path] = &values[index]
        repeats += values[index].next != NULL
    return repeats


cdef inline void unlink_values(const Program* program, Scratch* scratch) noexcept nogil:
    cdef const Value* values = <Value*>scratch.values.data
    cdef size_t index, count = scratch.values.size // sizeof(Value)
    if count > 4 * program.path_count:
        memset(scratch.first_value, 0, program.path_count * sizeof(Value*))
    else:
        for index in range(count):
            scratch.first_value[values[index].path] = NULL
