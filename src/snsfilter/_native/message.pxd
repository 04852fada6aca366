"""Route one message, with no Python objects: its attributes, then its body."""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memset

from .buffer cimport PADDING, reserve
from .fields cimport add_value, make_room, path_of_key, start_text
from .numbers cimport is_digit
from .program cimport STRING, Program
from .scan cimport scan
from .scratch cimport INVALID, OK, OUT_OF_MEMORY, Scratch, Status, deliver
from .simd cimport find_special, map_specials, take_in
from .strings cimport Characters, most_bytes, put_utf8
from .tables cimport NONE
from .tokens cimport read_string, skip_space
from .walk cimport collect, walk


cdef enum:  # filters.reason reads these flags
    NO_ATTRIBUTES = 1
    INVALID_ATTRIBUTES = 2
    INVALID_BODY = 4

cdef enum:
    MARGIN = 16  # zeros before a body

cdef enum AttributeType:
    STRING_TYPE
    NUMBER_TYPE
    ARRAY_TYPE
    BINARY_TYPE
    UNKNOWN_TYPE

cdef struct Attribute:  # followed by the name, and by valid UTF-8 with a zero after it
    uint32_t size  # of all that, rounded up to keep the next one aligned
    uint32_t name_size
    uint32_t text_size  # a String's text includes a closing quote
    AttributeType type

cdef struct Message:
    Characters body
    size_t attributes_start  # in Scratch.attributes
    size_t attributes_end

cdef struct Topic:
    const Program* attribute_program  # NULL when no policy has this scope
    const Program* body_program
    const uint32_t* unfiltered
    size_t unfiltered_count


cdef inline Status scan_attribute(
    const Program* program, Scratch* scratch, Attribute* attribute
) noexcept nogil:
    cdef uint8_t* name = <uint8_t*>(attribute + 1)
    cdef uint8_t* text = name + attribute.name_size
    cdef uint8_t* end = text + attribute.text_size
    cdef uint32_t path = path_of_key(program, 0, name, attribute.name_size)
    cdef bint is_tested = program.paths[path].is_tested
    cdef size_t size = 0
    cdef uint8_t* special
    if attribute.type == STRING_TYPE:
        special = find_special(scratch.specials, text)
        if read_string(scratch, &text, special, &size) != end:
            return INVALID
        if is_tested and not add_value(scratch, path, 0, STRING, text, size):
            return OUT_OF_MEMORY
        return OK
    text = skip_space(text)
    if attribute.type == ARRAY_TYPE or (
        attribute.type == NUMBER_TYPE and (is_digit(text[0]) or text[0] == c'-')
    ):
        return scan(program, scratch, text, end, path if path else NONE)
    return INVALID


cdef inline Status scan_attributes(
    const Program* program, Scratch* scratch, const Message* message
) noexcept nogil:
    cdef uint8_t* p = scratch.attributes.data + message.attributes_start
    cdef uint8_t* end = scratch.attributes.data + message.attributes_end
    cdef Status status = OK if start_text(scratch, p, end) else OUT_OF_MEMORY
    while status == OK and p < end:
        status = scan_attribute(program, scratch, <Attribute*>p)
        p += (<Attribute*>p).size
    return status


cdef inline Status scan_body(
    const Program* program, Scratch* scratch, Characters body
) noexcept nogil:
    """Scans a copy, which can be padded, and which no other thread changes."""
    cdef uint8_t* text = reserve(&scratch.text, MARGIN + most_bytes(body) + PADDING)
    if text == NULL:
        return OUT_OF_MEMORY
    text = <uint8_t*>memset(text, 0, MARGIN) + MARGIN
    cdef uint8_t* end = put_utf8(text, body) if body.width else text + body.count
    memset(end, 0, PADDING)
    if not make_room(scratch, text, end):
        return OUT_OF_MEMORY
    if body.width:
        map_specials(scratch.bitmap.data, text, end)
    elif not take_in(text, <const uint8_t*>body.data, body.count, scratch.bitmap.data):
        return INVALID
    return scan(program, scratch, text, end, 0) if skip_space(text)[0] == c'{' else INVALID


cdef inline int route_message(
    const Topic* topic, Scratch* scratch, const Message* message, bint is_scanned
) noexcept nogil:
    """Fill `scratch.subscribers`. Returns the message's flags, or -1 when memory runs out.

    If it `is_scanned`, it has no attributes, and `scratch` holds the values of its valid body.
    """
    cdef Status attributes = OK, body = OK
    cdef int faults = 0
    deliver(scratch, topic.unfiltered, topic.unfiltered_count)
    if topic.attribute_program != NULL:
        if message.attributes_start == message.attributes_end:
            faults = NO_ATTRIBUTES
        else:
            attributes = scan_attributes(topic.attribute_program, scratch, message)
            if attributes == OK:
                attributes = walk(topic.attribute_program, scratch)
            else:
                faults = INVALID_ATTRIBUTES
    if topic.body_program != NULL:
        body = OK if is_scanned else scan_body(topic.body_program, scratch, message.body)
        if body == OK:
            body = walk(topic.body_program, scratch)
        else:
            faults |= INVALID_BODY
    collect(scratch)
    return -1 if attributes == OUT_OF_MEMORY or body == OUT_OF_MEMORY else faults
