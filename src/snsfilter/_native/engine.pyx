"""The engine's face to Python: single calls, and batches that release the GIL."""

cimport cython
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from .arguments cimport (
    UNMEASURED,
    PyUnicode_DATA,
    PyUnicode_GET_LENGTH,
    PyUnicode_IS_ASCII,
    characters_of,
    check_size,
    dict_size,
    immutable,
    is_dict,
    is_str,
    next_item,
    pack,
    read_plain_dicts,
    type_named,
    view_body,
)
from .buffer cimport PADDING, Buffer, append, release, reserve
from .cursor cimport Text, is_word
from .grids cimport Changes, fill_grid, plan_grid
from .masks cimport Mask
from .message cimport (
    INVALID_ATTRIBUTES,
    INVALID_BODY,
    NO_ATTRIBUTES,
    AttributeType,
    Message,
    Topic,
    route_message,
)
from .plain cimport attribute_size, is_plain_attribute, is_plain_subject, kind_of
from .program cimport (
    Audience,
    Bound,
    Check,
    Clause,
    Column,
    Condition,
    Grid,
    Hit,
    Literal,
    Matcher,
    Node,
    Path,
    Pivot,
    Program,
    Range,
    Search,
    Sieve,
    Span,
    State,
    Step,
    Switch,
    Tested,
    Word,
)
from .record cimport STRING_VALUE, NamedValue
from .scratch cimport Scratch, free_scratch, grown_size, new_scratch
from .simd cimport HIGHEST_POWER, LOWEST_POWER, POWERS_OF_FIVE, VECTOR_KIND
from .strings cimport Characters, most_bytes
from .tables cimport (
    Dictionary,
    Entry,
    Transition,
    Transitions,
    find_entry,
    find_transition,
    head_of,
)

from array import array

from snsfilter.base.attributes import typed_texts
from snsfilter.sns import Message as PublishedMessage

include "batch.pxi"
include "loaded.pxi"
include "published.pxi"

VECTORS = VECTOR_KIND.decode("ascii")
HAS_NO_ATTRIBUTES = NO_ATTRIBUTES
HAS_INVALID_ATTRIBUTES = INVALID_ATTRIBUTES
HAS_INVALID_BODY = INVALID_BODY

cdef enum:
    # A scratch that an unusual message or a batch has grown past this is not kept.
    MOST_KEPT_BYTES = 8 << 20


cdef fill_powers_of_five():
    cdef int power
    # So many bits that dividing again and again leaves the leading 64 exact.
    scaled = 5 ** <object>HIGHEST_POWER << 1024
    for power in range(HIGHEST_POWER, LOWEST_POWER - 1, -1):
        POWERS_OF_FIVE[power - LOWEST_POWER] = scaled >> scaled.bit_length() - 64
        scaled //= 5


fill_powers_of_five()


@cython.auto_pickle(False)
cdef class Engine:
    cdef readonly tuple names
    cdef Topic topic
    cdef list memory
    cdef list reasons  # by fault flags, what `filtered_out` gives when no policy matches
    cdef size_t path_count
    cdef size_t node_count
    # A message that may be past these is handed over to the subclass.
    cdef size_t most_bytes
    cdef size_t most_attributes
    # Taken and given back under the GIL. A call that finds none makes its own.
    cdef Scratch* spare

    def __cinit__(
        self,
        tuple names not None,
        unfiltered,
        attribute_program,
        body_program,
        size_t byte_limit,
        size_t attribute_limit,
    ):
        cdef bytes indexes = bytes(array("I", unfiltered))
        self.names = names
        self.most_bytes, self.most_attributes = byte_limit, attribute_limit
        self.memory = [indexes]
        self.reasons = [None] * (2 * INVALID_BODY)
        self.topic.unfiltered = <uint32_t*><char*>indexes
        self.topic.unfiltered_count = len(unfiltered)
        if attribute_program is not None:
            self.topic.attribute_program = self.load(attribute_program)
        if body_program is not None:
            self.topic.body_program = self.load(body_program)

    def __dealloc__(self):
        free_scratch(self.spare)

    def route(self, body, attributes=None):
        """The names of the subscriptions that get this message, in the order they were given."""
        cdef Message message
        cdef Scratch* scratch
        cdef list names
        if isinstance(body, (bytes, str)) or not isinstance(body, PublishedMessage):
            body = immutable(body)
            view_body(body, &message.body)
            scratch = self.take_scratch()
            try:
                if self.read_attributes(attributes, scratch, &message):
                    if route_message(&self.topic, scratch, &message, False) < 0:
                        raise MemoryError()
                    return self.names_at(scratch.subscribers, scratch.subscriber_count)
            finally:
                self.give_back(scratch)
        elif attributes is None and is_plain_message(body) and self.is_routable(body):
            return self.route(body.body, body.attributes)
        names = []
        for index in self._receivers(body, attributes):
            names.append(self.names[index])
        return names

    cdef bint is_routable(self, message) except -1:
        """Whether a plain `Message` goes where its body and its attributes alone would."""
        if message.group_id is None and message.deduplication_id is None:
            if not message.lost_attributes and not message.lost_types:
                return True
        return self._is_routable(message)

    def passing(self, body, attributes):
        """The indexes of the filters that let a message through, and its fault flags."""
        cdef list indexes = []
        cdef size_t at
        cdef Scratch* scratch = self.take_scratch()
        try:
            faults = self.filter(body, attributes, scratch)
            for at in range(scratch.subscriber_count):
                indexes.append(scratch.subscribers[at])
            return indexes, faults
        finally:
            self.give_back(scratch)

    def filtered_out(self, body, attributes=None):
        """For each subscription whose policy rejects this message, the metric that counts it."""
        if not isinstance(body, (bytes, str)) and isinstance(body, PublishedMessage):
            return self._filtered_out(body, attributes)
        cdef size_t at
        cdef dict rejecting
        cdef Scratch* scratch = self.take_scratch()
        try:
            rejecting = self.every_reason(self.filter(body, attributes, scratch))
            for at in range(scratch.subscriber_count):
                rejecting.pop(self.names[scratch.subscribers[at]], None)
            return rejecting
        finally:
            self.give_back(scratch)

    def _every_reason(self, faults):
        return self.every_reason(faults & 2 * INVALID_BODY - 1)

    @cython.final
    cdef dict every_reason(self, size_t faults):
        if self.reasons[faults] is None:
            self.reasons[faults] = self._all_reasons(faults)
        # Copying a dict is many times faster than filling one.
        return (<dict?>self.reasons[faults]).copy()

    @cython.final
    cdef int filter(self, body, attributes, Scratch* scratch) except -1:
        """Fill `scratch.subscribers` whatever the limits, and return the fault flags."""
        cdef Message message
        body = immutable(body)
        view_body(body, &message.body)
        self.read_attributes(attributes, scratch, &message)
        cdef int faults = route_message(&self.topic, scratch, &message, False)
        if faults < 0:
            raise MemoryError()
        return faults

    def route_batch(self, bodies, attributes=None):
        """What `route` gives for each message. Releases the GIL while it scans and matches."""
        offsets, indexes, faults = self._route_indexes(bodies, attributes)
        cdef const int64_t* starts = <int64_t*><char*><bytes>offsets
        cdef const uint32_t* subscribers = <uint32_t*><char*><bytes>indexes
        cdef Py_ssize_t index
        # No comprehensions in this module: Cython 3.3 frees an item twice if adding it fails.
        cdef list routed = []
        for index in range(len(faults)):
            routed.append(
                self.names_at(subscribers + starts[index], starts[index + 1] - starts[index])
            )
        return routed

    def _route_indexes(self, bodies, attributes):
        if isinstance(bodies, (str, bytes, bytearray)):
            raise TypeError("a batch takes a list of bodies, not one body")
        cdef list pinned = []
        for body in bodies:
            pinned.append(immutable(body))
        cdef Batch batch = Batch(len(pinned))
        cdef size_t index
        for index in range(batch.count):
            view_body(pinned[index], &batch.messages[index].body)
        return self.run(batch, attributes, pinned)

    def _route_packed(
        self, const uint8_t[::1] data not None, const int64_t[::1] offsets not None, attributes
    ):
        cdef Batch batch = Batch(max(len(offsets), 1) - 1)
        cdef const uint8_t* text = &data[0] if len(data) else <const uint8_t*>b""
        cdef int64_t start, end
        cdef size_t index
        for index in range(batch.count):
            start, end = offsets[index], offsets[index + 1]
            if not 0 <= start <= end <= data.shape[0]:
                raise ValueError(f"the offsets of body {index} are not in order within the data")
            check_size(end - start)
            batch.messages[index].body = Characters(text + start, end - start, 0)
        return self.run(batch, attributes, None)

    cdef tuple run(self, Batch batch, attributes, list bodies):
        cdef tuple listed = (None,) * batch.count if attributes is None else tuple(attributes)
        if <size_t>len(listed) != batch.count:
            raise ValueError(f"{batch.count} bodies came with {len(listed)} sets of attributes")
        cdef Scratch* scratch = self.take_scratch()
        cdef size_t index
        cdef bint had_memory
        cdef list handed_over = []
        cdef Characters body
        try:
            for index in range(batch.count):
                if not self.read_attributes(listed[index], scratch, &batch.messages[index]):
                    body = batch.messages[index].body
                    text = bodies[index] if bodies else (<const char*>body.data)[:body.count]
                    handed_over.append((index, text, listed[index]))
            with nogil:
                had_memory = batch.route(&self.topic, scratch)
        finally:
            self.give_back(scratch)
        if not had_memory:
            raise MemoryError()
        return self._revised(batch.result(), handed_over) if handed_over else batch.result()

    cdef const Program* load(self, source) except NULL:
        cdef LoadedProgram loaded = LoadedProgram(source)
        self.memory.append(loaded)
        self.path_count = max(self.path_count, loaded.program.path_count)
        self.node_count = max(self.node_count, loaded.program.node_count + loaded.program.hit_count)
        return &loaded.program

    @cython.final
    cdef inline Scratch* take_scratch(self) except NULL:
        cdef Scratch* scratch = self.spare
        self.spare = NULL
        if scratch == NULL:
            scratch = new_scratch(self.path_count, self.node_count, len(self.names))
            if scratch == NULL:
                raise MemoryError()
        scratch.attributes.size = 0
        return scratch

    @cython.final
    cdef inline void give_back(self, Scratch* scratch) noexcept:
        if self.spare == NULL and grown_size(scratch) <= MOST_KEPT_BYTES:
            self.spare = scratch
        else:
            free_scratch(scratch)

    @cython.final
    cdef inline int read_attributes(self, attributes, Scratch* scratch, Message* message) except -1:
        """Returns whether the message is sure to be within the plain limits."""
        # A wrong shape is an error even where no policy reads attributes.
        cdef Buffer* packed = &scratch.attributes if self.topic.attribute_program else NULL
        cdef size_t size = most_bytes(message.body), count = 0
        message.attributes_start = scratch.attributes.size
        if read_plain_dicts(<PyObject*>attributes, packed, &size):
            count = dict_size(<PyObject*>attributes)
        elif attributes is not None:
            size = UNMEASURED
            scratch.attributes.size = message.attributes_start
            for name, data_type, text in typed_texts(attributes):
                pack(
                    &scratch.attributes,
                    <PyObject*>name,
                    type_named(characters_of(<PyObject*>data_type)),
                    <PyObject*>text,
                )
            count = len(attributes)
        message.attributes_end = scratch.attributes.size
        return size <= self.most_bytes and count <= self.most_attributes

    @cython.final
    cdef inline list names_at(self, const uint32_t* subscribers, size_t count):
        cdef list found = PyList_New(count)
        cdef PyObject* name
        cdef size_t index
        for index in range(count):
            name = PyTuple_GET_ITEM(self.names, subscribers[index])
            Py_INCREF(<object>name)
            PyList_SET_ITEM(found, index, <object>name)
        return found


cdef const Topic* topic_in(engine) except NULL:
    return &(<Engine?>engine).topic


cdef Scratch* scratch_for(engine) except NULL:
    """The caller frees it."""
    return (<Engine?>engine).take_scratch()


cdef int route_one(
    const Topic* topic, Scratch* scratch, const Message* message, bint is_scanned
) noexcept nogil:
    return route_message(topic, scratch, message, is_scanned)
