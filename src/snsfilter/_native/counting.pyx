"""Count over sample messages: those that each filter matches, and the values at some paths."""

cimport cython
from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree
from cpython.object cimport PyObject
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .arguments cimport characters_of, pack, type_named, view_body
from .buffer cimport PADDING, Buffer, release, reserve
from .engine cimport route_one, scratch_for, topic_in
from .fields cimport path_of_key
from .message cimport INVALID_ATTRIBUTES, INVALID_BODY, Attribute, Message, Topic
from .program cimport KEYWORD, STRING, Program
from .records cimport Observer
from .scratch cimport Scratch, Value, free_scratch
from .strings cimport Characters
from .tables cimport Dictionary, Entry, find_entry, head_of

import orjson

from snsfilter.base.attributes import typed_texts


cdef enum:  # in the order of explanation.value_types.ValueType
    STRING_VALUE
    NUMBER_VALUE
    BOOLEAN_VALUE
    NULL_VALUE
    TYPES

cdef enum:
    MOST_OF_A_TYPE = 1000
    MOST_VALUES = 2 * MOST_OF_A_TYPE + 3
    SLOT_BITS = 12
    SLOTS = 1 << SLOT_BITS
    LONGEST_VALUE = 400

cdef struct Count:  # of messages, however often something is in one
    uint64_t messages
    uint64_t latest

cdef struct Matches:  # of one filter
    uint64_t as_sent
    uint64_t well_formed  # were malformed attributes left out

cdef struct Values:  # at one path
    Count present
    Count of_type[TYPES]
    uint32_t distinct_of_type[TYPES]
    uint32_t distinct
    Dictionary table  # its owners are types, and its numbers count from 1
    Count of_value[MOST_VALUES + 1]
    Entry slots[SLOTS]


cdef inline void count_once(Count* count, uint64_t message) noexcept nogil:
    count.messages += count.latest != message
    count.latest = message


cdef inline uint32_t type_of(const Value* value) noexcept nogil:
    if value.kind == KEYWORD:
        return NULL_VALUE if value.text[0] == c'n' else BOOLEAN_VALUE
    return STRING_VALUE if value.kind == STRING else NUMBER_VALUE


cdef inline int add_value(Values* values, const Value* value, uint64_t message) noexcept nogil:
    cdef uint32_t owner = type_of(value)
    cdef size_t size = value.size
    if owner == STRING_VALUE:
        size = min(size, <size_t>LONGEST_VALUE)
    count_once(&values.present, message)
    count_once(&values.of_type[owner], message)
    cdef Entry* entry = find_entry(&values.table, owner, value.text, size)
    cdef uint8_t* copy
    if entry.number == 0:
        if values.distinct_of_type[owner] == MOST_OF_A_TYPE:
            return 0
        copy = <uint8_t*>PyMem_RawCalloc(size + PADDING, 1)
        if copy == NULL:
            return -1
        memcpy(copy, value.text, size)
        values.distinct_of_type[owner] += 1
        values.distinct += 1
        entry[0] = Entry(head_of(copy, size), copy, size, owner, values.distinct)
    count_once(&values.of_value[entry.number], message)
    return 0


@cython.final
@cython.auto_pickle(False)
cdef class ScopeCounter:
    """All the `filters` have one scope, and some filter tests each of the `paths`."""

    cdef object filters
    cdef const Topic* topic
    cdef Scratch* scratch
    cdef Buffer kept
    cdef Matches* matches
    cdef Values** by_path  # by the program's numbers; NULL until a value is seen there
    cdef list numbers
    cdef size_t path_count
    cdef uint64_t messages
    cdef readonly uint64_t invalid

    def __cinit__(self, filters, paths, bint is_body):
        self.filters, self.numbers = filters, []
        self.topic, self.scratch = topic_in(filters), scratch_for(filters)
        self.scratch.keeps_every_value = True
        cdef const Program* program = (
            self.topic.body_program if is_body else self.topic.attribute_program
        )
        cdef bytes key
        for path in paths:
            key = path.encode("utf-8", "surrogatepass") + bytes(PADDING)
            self.numbers.append(path_of_key(program, 0, key, len(key) - PADDING))
        self.matches = <Matches*>PyMem_RawCalloc(len(filters.names) + 1, sizeof(Matches))
        cdef size_t path_count = max(self.numbers, default=0) + 1
        self.by_path = <Values**>PyMem_RawCalloc(path_count, sizeof(Values*))
        if self.matches == NULL or self.by_path == NULL:
            raise MemoryError()
        self.path_count = path_count

    def __dealloc__(self):
        cdef size_t path, slot
        for path in range(self.path_count):
            if self.by_path[path] != NULL:
                for slot in range(<size_t>SLOTS):
                    PyMem_RawFree(<void*>self.by_path[path].slots[slot].text)
                PyMem_RawFree(self.by_path[path])
        PyMem_RawFree(self.by_path)
        PyMem_RawFree(self.matches)
        free_scratch(self.scratch)
        release(&self.kept)

    def matched(self, size_t index):
        """The messages as sent, and those that would match without their malformed attributes."""
        if index >= <size_t>len(self.filters.names):
            raise IndexError(index)
        return self.matches[index].as_sent, self.matches[index].well_formed

    def values(self, index):
        """Of one path: how many messages have a value, each type, and each of the first values."""
        cdef Values* values = self.by_path[<size_t>self.numbers[index]]
        if values == NULL:
            return 0, [0] * TYPES, []
        cdef list by_type = [], counted = [None] * values.distinct
        cdef Entry* entry
        cdef size_t at
        for at in range(<size_t>TYPES):
            by_type.append(values.of_type[at].messages)
        for at in range(<size_t>SLOTS):
            entry = &values.slots[at]
            if entry.number:
                text = (<const char*>entry.text)[:entry.size]
                value = (
                    text.decode("utf-8", "ignore") if entry.owner == STRING_VALUE
                    else orjson.loads(text)
                )
                counted[entry.number - 1] = value, values.of_value[entry.number].messages
        return values.present.messages, by_type, counted

    cdef int add(self, Characters body, const uint8_t* attributes, size_t size) noexcept nogil:
        cdef int faults = self.route(body, attributes, size)
        cdef bint is_invalid = faults > 0 and faults & (INVALID_ATTRIBUTES | INVALID_BODY)
        self.invalid += is_invalid
        if is_invalid:
            if faults & INVALID_BODY:
                return 0
            faults = self.route_well_formed(body, attributes, size)
        if faults < 0:
            return -1
        self.messages += 1
        cdef Scratch* scratch = self.scratch
        cdef size_t at
        for at in range(scratch.subscriber_count):
            self.matches[scratch.subscribers[at]].well_formed += 1
            self.matches[scratch.subscribers[at]].as_sent += not is_invalid
        cdef const Value* found = <Value*>scratch.values.data
        for at in range(scratch.values.size // sizeof(Value)):
            if 0 < found[at].path < self.path_count and self.count_value(&found[at]) < 0:
                return -1
        return 0

    cdef int route(self, Characters body, const uint8_t* attributes, size_t size) noexcept nogil:
        cdef Scratch* scratch = self.scratch
        cdef Message message = Message(body, 0, size)
        if size:
            if reserve(&scratch.attributes, size + PADDING) == NULL:
                return -1
            memcpy(scratch.attributes.data, attributes, size)
        scratch.values.size = 0
        return route_one(self.topic, scratch, &message, False)

    cdef int route_well_formed(
        self, Characters body, const uint8_t* attributes, size_t size
    ) noexcept nogil:
        """The attributes beside a malformed one still show what is sent."""
        cdef uint8_t* kept = reserve(&self.kept, size)
        cdef size_t at = 0, kept_size = 0
        cdef Attribute attribute
        cdef int faults
        if kept == NULL:
            return -1
        while at < size:
            memcpy(&attribute, attributes + at, sizeof(Attribute))
            faults = self.route(body, attributes + at, attribute.size)
            if faults < 0:
                return -1
            if not faults & INVALID_ATTRIBUTES:
                memcpy(kept + kept_size, attributes + at, attribute.size)
                kept_size += attribute.size
            at += attribute.size
        return self.route(body, kept, kept_size)

    cdef inline int count_value(self, const Value* value) noexcept nogil:
        cdef Values* values = self.by_path[value.path]
        if values == NULL:
            values = self.by_path[value.path] = <Values*>PyMem_RawCalloc(1, sizeof(Values))
            if values == NULL:
                return -1
            values.table = Dictionary(&values.slots[0], SLOTS - 1, 64 - SLOT_BITS, 0)
        return add_value(values, value, self.messages)


@cython.auto_pickle(False)
cdef class Counters(Observer):
    """Gives each part of a message to the counter of its scope."""

    cdef ScopeCounter of_attributes
    cdef ScopeCounter of_body
    cdef Buffer packed
    cdef readonly size_t bodies_left_out

    def __init__(self, ScopeCounter of_attributes not None, ScopeCounter of_body not None):
        self.of_attributes, self.of_body = of_attributes, of_body

    def __dealloc__(self):
        release(&self.packed)

    cdef int add(self, Characters body, const uint8_t* attributes, size_t size) noexcept nogil:
        if self.of_attributes.add(body, attributes, size) < 0:
            return -1
        self.bodies_left_out += body.data == NULL
        return 0 if body.data == NULL else self.of_body.add(body, NULL, 0)

    def add_parts(self, str body, attributes):
        """A body of None is left out."""
        cdef Characters view = Characters(NULL, 0, 0)
        if body is not None:
            view_body(body, &view)
        self.packed.size = 0
        for name, data_type, value in typed_texts(attributes):
            kind = type_named(characters_of(<PyObject*>data_type))
            pack(&self.packed, <PyObject*>name, kind, <PyObject*>value)
        if self.add(view, self.packed.data, self.packed.size) < 0:
            raise MemoryError()
