"""A message's context: all that Python must judge of it, which few messages do not share.

That is its kind, flags, faults and topic, and a piece for each thing that is not plain.
`replay.contexts` reads it.
"""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from .buffer cimport Buffer, append, reserve
from .cursor cimport Text, is_same
from .formats cimport Published, attributes_of, may_be_lookalike
from .message cimport NUMBER_TYPE
from .plain cimport (
    LONGEST_SUBJECT,
    exponent_of,
    holds_binary,
    is_plain_id,
    is_plain_number,
    is_plain_subject,
    kind_of,
)
from .record cimport MESSAGE, Fields, NamedValue, text_of
from .routing cimport Routing
from .scan cimport TopKey
from .simd cimport load_word
from .tables cimport mix
from .worker cimport Worker


cdef enum:
    SEPARATOR = 0xFF  # UTF-8 has no such byte
    LONGEST_PIECE = 2048
    SLOT_BITS = 12
    MOST_PROBES = 4

cdef enum:  # the flags
    HAS_LOST_ATTRIBUTES = 1
    HOLDS_JSON = 2
    IS_STRUCTURED = 4
    IS_TOO_LONG = 8
    IS_EMPTY = 16
    HAS_GROUP_ID = 32
    HAS_DEDUPLICATION_ID = 64
    LACKS_DEFAULT = 128

cdef enum Mark:  # what a piece is
    KEY
    NAME
    NAME_WITH_LOST_TYPE
    DATA_TYPE
    STRING_VALUE
    BINARY_VALUE
    SUBJECT
    GROUP_ID
    DEDUPLICATION_ID
    FAULTS_BY_PROTOCOL

cdef struct Span:
    uint32_t start
    uint32_t size

cdef struct Contexts:
    Buffer texts
    Buffer spans
    uint32_t latest
    # Each holds a number plus one. A context that finds no room is only listed twice.
    uint32_t slots[(1 << SLOT_BITS) + MOST_PROBES]


cdef inline bint add_bytes(Buffer* buffer, const void* data, size_t size) noexcept nogil:
    if size == 0:
        return True
    cdef void* out = append(buffer, size)
    return out != NULL and memcpy(out, data, size) != NULL


cdef inline bint add_piece(Buffer* context, Mark mark, Text text) noexcept nogil:
    cdef uint8_t start[2]
    start[0], start[1] = SEPARATOR, mark
    if text.size > LONGEST_PIECE:
        return False
    return add_bytes(context, start, 2) and add_bytes(context, text.data, text.size)


cdef inline Text odd_part_of_value(const NamedValue* named) noexcept nogil:
    """Or a text that has the same fault, or none, so that ever new values share a context."""
    cdef Text value = named.value
    cdef size_t index
    if value.size == 0:
        return value
    if kind_of(named) != NUMBER_TYPE:
        for index in range(value.size):
            if value.data[index] >= 0xF0:
                return Text(value.data + index, 4)
    elif not is_plain_number(value):
        return value if exponent_of(value) >= 0 else Text(<uint8_t*>b"x", 1)
    return Text(<uint8_t*>b"0", 1)


cdef inline bint add_subject(Buffer* context, Text subject) noexcept nogil:
    """With the plain characters made alike, and no more of them than show that it is too long."""
    cdef uint8_t shown[4 * (LONGEST_SUBJECT + 1)]
    cdef size_t index, size = 0, characters = 0
    cdef uint8_t byte
    for index in range(subject.size):
        byte = subject.data[index]
        characters += byte & 0xC0 != 0x80
        if characters > LONGEST_SUBJECT + 1 or size == sizeof(shown):
            break
        shown[size] = c'x' if c' ' <= byte < 0x7F else byte
        size += 1
    return add_piece(context, SUBJECT, Text(&shown[0], size))


cdef inline bint add_attribute(Buffer* context, const NamedValue* named) noexcept nogil:
    cdef Text value = odd_part_of_value(named)
    return (
        add_piece(context, NAME_WITH_LOST_TYPE if named.has_lost_type else NAME, named.name)
        and add_piece(context, DATA_TYPE, named.type)
        and add_piece(context, BINARY_VALUE if holds_binary(named) else STRING_VALUE, value)
    )


cdef inline bint describe(
    Buffer* context,
    const Worker* worker,
    const Fields* fields,
    const Published* message,
    const Routing* routing,
) noexcept nogil:
    cdef const NamedValue* named = attributes_of(&worker.unpacker, message)
    cdef const TopKey* keys = <TopKey*>worker.unpacker.parser.keys.data
    cdef size_t index, key_count = 0
    cdef Text text = text_of(fields, MESSAGE)
    cdef uint8_t head[3]
    if may_be_lookalike(&worker.unpacker, fields, message):
        key_count = worker.unpacker.parser.keys.size // sizeof(TopKey)
    head[0], head[2] = message.kind, routing.faults[0]
    head[1] = (
        HAS_LOST_ATTRIBUTES * message.has_lost_attributes
        | HOLDS_JSON * (key_count != 0 and text.size != 0 and text.data[0] == c'{')
        | IS_STRUCTURED * message.is_structured
        | IS_TOO_LONG * routing.is_too_long
        | LACKS_DEFAULT * routing.lacks_default
        | IS_EMPTY * (message.body.size == 0)
        | HAS_GROUP_ID * (message.group_id.data != NULL)
        | HAS_DEDUPLICATION_ID * (message.deduplication_id.data != NULL)
    )
    cdef bint fits = add_bytes(context, head, 3)
    fits &= add_bytes(context, message.topic.data, message.topic.size)
    for index in range(key_count):
        fits &= add_piece(context, KEY, Text(keys[index].text, keys[index].size))
    if message.has_lost_types or routing.has_odd_attribute:
        for index in range(message.attribute_count):
            if named[index].has_lost_type or named[index].is_odd:
                fits &= add_attribute(context, &named[index])
    if message.subject.data != NULL and not is_plain_subject(message.subject):
        fits &= add_subject(context, message.subject)
    if message.group_id.data != NULL and not is_plain_id(message.group_id):
        fits &= add_piece(context, GROUP_ID, message.group_id)
    if message.deduplication_id.data != NULL and not is_plain_id(message.deduplication_id):
        fits &= add_piece(context, DEDUPLICATION_ID, message.deduplication_id)
    if not routing.has_one_text:
        text = Text(<uint8_t*>routing.faults, worker.settings.protocol_count)
        fits &= add_piece(context, FAULTS_BY_PROTOCOL, text)
    return fits


cdef inline size_t context_count(const Contexts* contexts) noexcept nogil:
    return contexts.spans.size // sizeof(Span)


cdef inline Text context_at(const Contexts* contexts, size_t number) noexcept nogil:
    cdef Span span = (<Span*>contexts.spans.data)[number]
    return Text(contexts.texts.data + span.start, span.size)


cdef inline bint is_context(const Contexts* contexts, size_t number, Text text) noexcept nogil:
    return is_same(context_at(contexts, number), text)


cdef inline int number_context(Contexts* contexts, size_t start) noexcept nogil:
    """Of the one that was just written from `start`, or -1. A repeat is taken away again."""
    cdef uint8_t* padding = reserve(&contexts.texts, 8)
    if padding == NULL:
        return -1
    cdef Text text = Text(contexts.texts.data + start, contexts.texts.size - start)
    cdef uint64_t code = 0
    cdef size_t at
    cdef uint32_t* slot
    cdef Span span = Span(start, text.size)
    if not context_count(contexts) or not is_context(contexts, contexts.latest, text):
        memset(padding, 0, 8)
        for at in range(0, text.size, 8):
            code = mix((code << 32 | code >> 32) + load_word(text.data + at))
        for at in range(<size_t>MOST_PROBES):
            slot = &contexts.slots[(code >> 64 - SLOT_BITS) + at]
            if slot[0] == 0 or is_context(contexts, slot[0] - 1, text):
                break
        if slot[0] == 0 or not is_context(contexts, slot[0] - 1, text):
            if not add_bytes(&contexts.spans, &span, sizeof(Span)):
                return -1
            slot[0], start = context_count(contexts), contexts.texts.size
        contexts.latest = slot[0] - 1
    contexts.texts.size = start
    return contexts.latest
