"""Find who gets a message that was read, as `fanout.Fanout.deliver` does."""

from libc.stdint cimport uint8_t, uint32_t

from .arguments cimport pack_characters
from .buffer cimport Buffer, append
from .cursor cimport Text, characters_in, is_same
from .engine cimport route_one
from .inside cimport read_strings_in
from .message cimport BINARY_TYPE, AttributeType, Message
from .plain cimport attribute_size, highest_byte, is_plain_attribute, kind_of
from .record cimport NamedValue, repeats_a_name
from .simd cimport lowest_bit
from .worker cimport MOST_PROTOCOLS, OBSERVED, Settings, Worker


cdef struct Routing:
    size_t size  # as Publish counts it
    bint has_odd_attribute
    bint is_too_long
    bint lacks_default
    uint32_t delivered
    uint32_t dropped
    bint has_one_text  # or else the arrays have an entry for each protocol
    Text texts[MOST_PROTOCOLS + 1]
    uint8_t faults[MOST_PROTOCOLS]


cdef inline bint pack_attributes(
    Worker* worker, NamedValue* named, size_t count, Routing* routing
) noexcept nogil:
    """Also measures them, and marks the odd ones."""
    cdef Buffer* packed = &worker.scratch.attributes
    cdef AttributeType kind
    cdef size_t index
    cdef bint packs = worker.settings.topic.attribute_program != NULL
    packs |= worker.settings.selection == OBSERVED
    packed.size = 0
    for index in range(count):
        kind = kind_of(&named[index])
        routing.size += attribute_size(&named[index], kind)
        named[index].is_odd = not is_plain_attribute(&named[index], kind)
        if named[index].is_odd:
            routing.has_odd_attribute = True
            if named[index].type.size == 0:
                return False
            if kind == BINARY_TYPE and highest_byte(named[index].value) >= 0x80:
                return False
        if kind != BINARY_TYPE and packs and not pack_characters(
            packed, characters_in(named[index].name), kind, characters_in(named[index].value)
        ):
            return False
    return not repeats_a_name(named, count)


cdef inline int __fastcall route_text(
    Worker* worker, Text text, uint32_t protocols, Buffer* receivers
) noexcept nogil:
    """Add those that pass, of the `protocols` that have a bit, or of all. Returns the faults."""
    cdef Message message = Message(characters_in(text), 0, worker.scratch.attributes.size)
    cdef int faults = route_one(worker.settings.topic, worker.scratch, &message, worker.is_scanned)
    cdef uint32_t subscriber
    cdef uint32_t* out
    cdef size_t index
    for index in range(worker.scratch.subscriber_count):
        subscriber = worker.scratch.subscribers[index]
        if not protocols or protocols >> worker.settings.subscribers[subscriber].protocol & 1:
            out = <uint32_t*>append(receivers, sizeof(uint32_t))
            if out == NULL:
                return -1
            out[0] = subscriber
    return faults


cdef inline bint route_structure(
    Worker* worker, Text body, Buffer* receivers, Routing* routing
) noexcept nogil:
    cdef const Text* keys = worker.settings.text_keys
    cdef Text text
    cdef Text* texts = routing.texts
    cdef size_t first, other, count = worker.settings.protocol_count
    cdef uint32_t sharing, done = 0
    cdef int faults
    if not count or not read_strings_in(&worker.unpacker.parser, body, keys, texts, count + 1):
        return False
    routing.lacks_default = texts[count].data == NULL
    if routing.lacks_default:
        return True
    for first in range(count):
        if texts[first].data == NULL:
            texts[first] = texts[count]
    for first in range(count):
        if done >> first & 1:
            continue
        sharing, text = 1 << first, texts[first]
        for other in range(first + 1, count):
            if is_same(texts[other], text):
                sharing |= 1 << other
        faults = route_text(worker, text, sharing, receivers)
        if faults < 0:
            return False
        for other in range(first, count):
            if sharing >> other & 1:
                routing.faults[other] = faults
        routing.has_one_text = not done
        done |= sharing
    return True


cdef inline Text text_for(const Routing* routing, uint32_t protocols) noexcept nogil:
    """Of the protocols that have a bit. Its data is NULL if they get different ones."""
    if routing.has_one_text:
        return routing.texts[0]
    cdef Text text = Text(NULL, 0)
    while protocols:
        if text.data != NULL and not is_same(text, routing.texts[lowest_bit(protocols)]):
            return Text(NULL, 0)
        text, protocols = routing.texts[lowest_bit(protocols)], protocols & protocols - 1
    return text


cdef inline uint32_t set_raw_queues_apart(
    const Settings* settings, uint32_t* receivers, uint32_t count
) noexcept nogil:
    """Returns how many others there are, which now come first, in the same order."""
    cdef uint32_t index, kept = 0
    for index in range(count):
        if not settings.subscribers[receivers[index]].is_raw_queue:
            receivers[kept], receivers[index] = receivers[index], receivers[kept]
            kept += 1
    return kept


cdef inline bint route(
    Worker* worker,
    Text body,
    bint is_structured,
    NamedValue* named,
    size_t count,
    Buffer* receivers,
    Routing* routing,
) noexcept nogil:
    """Add those that get the message, then those that drop it. False if Python must route it."""
    cdef size_t start = receivers.size
    cdef int faults
    routing.size, routing.texts[0], routing.has_one_text = body.size, body, True
    routing.lacks_default = False
    routing.has_odd_attribute = routing.delivered = routing.dropped = routing.faults[0] = 0
    if not pack_attributes(worker, named, count, routing):
        return False
    routing.is_too_long = routing.size > worker.settings.most_bytes
    if routing.is_too_long:
        return True
    if not is_structured:
        routing.faults[0] = faults = route_text(worker, body, 0, receivers)
        if faults < 0:
            return False
    elif not route_structure(worker, body, receivers, routing):
        return False
    cdef uint32_t passed = (receivers.size - start) // sizeof(uint32_t)
    routing.delivered = passed
    if passed and count > worker.settings.most_raw_attributes:
        routing.delivered = set_raw_queues_apart(
            &worker.settings, <uint32_t*>(receivers.data + start), passed
        )
        routing.dropped = passed - routing.delivered
    return True
