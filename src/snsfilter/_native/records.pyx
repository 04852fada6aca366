"""The native reader's face to Python: blocks of records, routed without the GIL."""

cimport cython
from cpython.bytearray cimport PyByteArray_Resize
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .block cimport BLANKS, COMMA, Record, Results, Row
from .buffer cimport Buffer, release
from .contexts cimport context_at, context_count
from .cursor cimport Cursor, Text, skip_blanks
from .engine cimport scratch_for, topic_in
from .formats cimport (
    InputFormat,
    Published,
    Unpacker,
    attributes_of,
    has_sure_lines,
    may_be_lookalike,
    stands_alone,
    unpack,
)
from .lines cimport DIGEST, NEW_ID, Gap, Output
from .message cimport BINARY_TYPE, UNKNOWN_TYPE
from .plain cimport holds_binary, is_string, kind_of
from .record cimport (
    ANY_VALUE,
    BINARY_VALUE,
    DATA_TYPE,
    MOST_TELLING_STARTS,
    OF_ATTRIBUTE,
    OF_DECLARED_TYPE,
    OF_RECORD,
    STRING_VALUE,
    Fields,
    NamedValue,
    Parser,
    folded_start,
    read_attributes,
    read_fields,
    start_code,
    start_record,
)
from .routing cimport Routing, route
from .scratch cimport free_scratch
from .strings cimport Characters
from .tables cimport NONE, Dictionary, Entry, find_entry, head_of, mix
from .windows cimport (
    SOURCE_IS_GONE,
    WIDE_PADDING,
    guard_mappings,
    guarded_copy,
    read_block,
    take_text,
    unguard_mappings,
)
from .worker cimport (
    AS_DELIVERED,
    EACH_DELIVERY,
    FORMS,
    MOST_PROTOCOLS,
    OBSERVED,
    Selection,
    Settings,
    Subscriber,
    Worker,
)

from array import array
from time import time

from snsfilter._native.ids import new_id
from snsfilter.sns import Message
from snsfilter.sns.arn import has_all_elements
from snsfilter.sns.envelopes import timestamp

include "columns.pxi"
include "events.pxi"
include "ledger.pxi"

cdef tuple RECORD_FIELDS = tuple(
    """Message TopicArn TargetArn PhoneNumber Subject MessageStructure MessageGroupId
    MessageDeduplicationId Type MessageId Timestamp Body ReceiptHandle MD5OfBody body receiptHandle
    eventSource UnsubscribeUrl SigningCertUrl MessageAttributes messageAttributes Attributes
    attributes Sns Messages Records PublishBatchRequestEntries ResponseMetadata $metadata""".split()
)
cdef dict ATTRIBUTE_FIELDS = {
    "DataType": DATA_TYPE,
    "Type": DATA_TYPE,
    "dataType": DATA_TYPE,
    "StringValue": STRING_VALUE,
    "stringValue": STRING_VALUE,
    "BinaryValue": BINARY_VALUE,
    "binaryValue": BINARY_VALUE,
    "Value": ANY_VALUE,
}

cdef enum:
    MOST_BLOCK_BYTES = 1 << 28
    MOST_KEPT_BYTES = 1 << 20

FOR_OBSERVER = OBSERVED


@cython.auto_pickle(False)
cdef class Observer:
    protocols = ()  # whose texts it is given

    cdef int add(self, Characters body, const uint8_t* attributes, size_t size) noexcept nogil:
        return 0

    def add_message(self, message):
        """Is given, in their turn, the messages that Python routes."""


@cython.final
@cython.internal
cdef class Workspace:
    cdef Worker worker

    def __dealloc__(self):
        cdef Worker* worker = &self.worker
        free_scratch(worker.scratch)
        release(&worker.text)
        release(&worker.bitmap)
        release(&worker.unescaped)
        release(&worker.unpacker.parser.inner_bitmap)
        release(&worker.unpacker.messages)
        release(&worker.unpacker.parser.keys)
        release(&worker.unpacker.parser.items)
        release(&worker.unpacker.parser.inner)
        release(&worker.unpacker.parser.attributes)


@cython.final
@cython.auto_pickle(False)
cdef class Block:
    """What became of the plain records of a text, up to byte `stop`."""

    cdef Results results
    cdef object reader
    cdef bytearray verdicts  # by context
    cdef uint64_t* counts  # by context
    cdef size_t next_record
    cdef readonly object text
    cdef readonly size_t stop

    def __dealloc__(self):
        release(&self.results.records)
        release(&self.results.rows)
        release(&self.results.receivers)
        release(&self.results.output.text)
        release(&self.results.output.gaps)
        release(&self.results.output.bodies)
        release(&self.results.contexts.texts)
        release(&self.results.contexts.spans)
        PyMem_RawFree(self.counts)

    def piece(self, Py_ssize_t start, Py_ssize_t end):
        """Of the text, which may be a mapped file. None if that has become shorter."""
        if type(self.text) is bytes:
            return self.text[start:end]
        cdef const uint8_t[::1] view = self.text[start:end]
        cdef bytes copy = PyBytes_FromStringAndSize(NULL, view.shape[0])
        guard_mappings()
        cdef int outcome = guarded_copy(<char*>copy, &view[0], len(copy))
        unguard_mappings()
        return None if outcome == SOURCE_IS_GONE else copy

    def context(self, size_t number):
        if number >= context_count(&self.results.contexts):
            raise IndexError(number)
        cdef Text text = context_at(&self.results.contexts, number)
        return (<char*>text.data)[:text.size]

    def taken(self, size_t number):
        """How many messages of a context a `Ledger` has taken."""
        return self.counts[number] if number < context_count(&self.results.contexts) else 0

    cpdef bint seek(self, size_t start) noexcept:
        """Pass the plain records before this byte, and say whether one starts at it."""
        cdef const Record* records = <Record*>self.results.records.data
        cdef size_t count = self.results.records.size // sizeof(Record)
        while self.next_record < count and records[self.next_record].start < start:
            self.next_record += 1
        return self.next_record < count and records[self.next_record].start == start

    cdef complete(self):
        cdef size_t count = context_count(&self.results.contexts)
        self.verdicts = bytearray(count)
        self.counts = <uint64_t*>PyMem_RawCalloc(count, sizeof(uint64_t))
        if self.counts == NULL:
            raise MemoryError()
        if self.results.output.gaps.size:
            fill_gaps(&self.results.output)


cdef fill_gaps(Output* output):
    from hashlib import md5  # Slow to import.

    cdef size_t index
    cdef Gap gap
    cdef bytes filling, now = timestamp(time()).encode()
    for index in range(output.gaps.size // sizeof(Gap)):
        gap = (<Gap*>output.gaps.data)[index]
        if gap.filling == DIGEST:
            body = (<char*>output.bodies.data)[gap.body_start:gap.body_start + gap.body_size]
            filling = md5(body, usedforsecurity=False).hexdigest().encode()
        else:
            filling = new_id().encode() if gap.filling == NEW_ID else now
        memcpy(output.text.data + gap.place, <char*>filling, <size_t>gap.filling)
    release(&output.bodies)


@cython.final
@cython.auto_pickle(False)
cdef class BlockReader:
    """Any number of threads may use one at once."""

    cdef Worker model  # with no memory of its own
    cdef object engine
    cdef list memory
    cdef list spare

    def __cinit__(
        self,
        engine,
        size_t most_bytes,
        size_t most_raw_attributes,
        list text_keys not None,
        list subscribers not None,
        size_t most_record_bytes,
        int input_format,
        dict attribute_types not None,
        bint no_attributes,
        tuple telling_starts not None,
        int selection,
        bint can_write,
        envelope_topic,
        unknown_topic,
        list are_observed not None,
    ):
        cdef Parser* parser = &self.model.unpacker.parser
        cdef Settings* settings = &self.model.settings
        cdef Py_ssize_t index
        declared = list(attribute_types.items())
        self.engine, self.memory, self.spare = engine, [], []
        settings.topic = topic_in(engine)
        settings.subscribers = self.kept_subscribers(subscribers)
        if 0 < len(text_keys) <= MOST_PROTOCOLS + 1:
            settings.protocol_count = len(text_keys) - 1
            for index in range(len(text_keys)):
                settings.text_keys[index] = self.kept(text_keys[index])
            for index in range(min(len(are_observed), MOST_PROTOCOLS)):
                settings.observed_protocols |= <bint>are_observed[index] << index
        settings.most_bytes = min(most_bytes, <size_t>MOST_BLOCK_BYTES)
        settings.most_raw_attributes = most_raw_attributes
        settings.most_record_bytes, settings.no_attributes = most_record_bytes, no_attributes
        settings.selection, settings.can_write = <Selection>selection, can_write
        settings.envelope_topic = self.kept(envelope_topic)
        settings.unknown_topic = self.kept(unknown_topic)
        self.model.unpacker.format = <InputFormat>input_format
        if len(telling_starts) > MOST_TELLING_STARTS:
            raise ValueError("too many telling starts")
        for index in range(len(telling_starts)):
            parser.telling_starts[index] = folded_start(self.kept(telling_starts[index]).data)
        for word in RECORD_FIELDS + telling_starts:
            parser.is_known_start[start_code(self.kept(word).data)] = True
        bits = (1023 + 2 * len(declared)).bit_length()
        parser.words = Dictionary(
            <Entry*>self.allocate(sizeof(Entry) << bits), (1 << bits) - 1, 64 - bits, 0
        )
        for index in range(len(RECORD_FIELDS)):
            self.add_word(OF_RECORD, RECORD_FIELDS[index], index + 1)
            if RECORD_FIELDS[index].lower().startswith(telling_starts):
                parser.telling_fields |= 1 << index + 1
        for word, number in ATTRIBUTE_FIELDS.items():
            self.add_word(OF_ATTRIBUTE, word, number)
        cdef Text* types = <Text*>self.allocate((len(declared) + 1) * sizeof(Text))
        types[0] = self.kept("String.Array")
        for index in range(len(declared)):
            self.add_word(OF_DECLARED_TYPE, declared[index][0], index + 1)
            types[index + 1] = self.kept(declared[index][1])
        self.model.unpacker.types = types

    cdef uint8_t* allocate(self, size_t size) except NULL:
        cdef bytearray block = bytearray(size + WIDE_PADDING)
        self.memory.append(block)
        return <uint8_t*><char*>block

    cdef Text kept(self, word) except *:
        cdef bytes text = word.encode(errors="surrogatepass")
        return Text(<uint8_t*>memcpy(self.allocate(len(text)), <char*>text, len(text)), len(text))

    cdef const Subscriber* kept_subscribers(self, list given) except NULL:
        cdef Subscriber* kept = <Subscriber*>self.allocate(len(given) * sizeof(Subscriber))
        cdef Py_ssize_t index
        if len(given) != len(self.engine.names):
            raise ValueError("each of the engine's names needs a subscriber")
        for index in range(len(given)):
            protocol, is_raw_queue, form = given[index]
            kept[index] = Subscriber(min(protocol, MOST_PROTOCOLS), is_raw_queue, form % FORMS)
        return kept

    cdef add_word(self, uint32_t owner, word, uint32_t number):
        cdef Text text = self.kept(word)
        find_entry(&self.model.unpacker.parser.words, owner, text.data, text.size)[0] = Entry(
            head_of(text.data, text.size), text.data, text.size, owner, number
        )

    cdef Workspace workspace(self):
        if self.spare:
            return self.spare.pop()
        cdef Workspace made = Workspace()
        made.worker = self.model
        made.worker.scratch = scratch_for(self.engine)
        return made

    def read(self, text, size_t start=0):
        cdef const uint8_t[::1] view = text
        cdef Block block = Block()
        cdef Workspace space = self.workspace()
        cdef Text given = Text(<uint8_t*>&view[0], view.shape[0])
        cdef bint is_mapped = type(text) is not bytes
        block.text, block.stop, block.reader = text, given.size, self
        if start < given.size <= MOST_BLOCK_BYTES:
            if is_mapped:
                guard_mappings()
            with nogil:
                block.stop = read_block(&space.worker, &block.results, given, start)
            if is_mapped:
                unguard_mappings()
        self.spare.append(space)
        block.complete()
        return block

    def messages(self, bytes text not None, file):
        """Those of a text that is one plain record, or None. They are not routed."""
        cdef Workspace space = self.workspace()
        found = messages_in(&space.worker, text, file)
        if space.worker.text.capacity <= MOST_KEPT_BYTES:
            self.spare.append(space)
        return found

    def route_columns(
        self,
        const uint8_t[::1] bodies not None,
        const int64_t[::1] body_offsets not None,
        const uint8_t[::1] attributes not None,
        const int64_t[::1] attribute_offsets not None,
    ):
        """Each row's receivers, as 64-bit offsets and 32-bit indexes, and the rows handed over."""
        cdef size_t row, count = max(len(body_offsets), 1) - 1
        check_column(bodies, body_offsets, count)
        check_column(attributes, attribute_offsets, count)
        cdef Workspace space = self.workspace()
        cdef Worker* worker = &space.worker
        cdef Block held = Block()
        cdef Buffer* receivers = &held.results.receivers
        cdef int64_t[::1] ends = array("q", bytes(8 * count + 8))
        cdef list handed_over = []
        cdef Text body, given
        with nogil:
            for row in range(count):
                body = cell(bodies, body_offsets, row)
                given = cell(attributes, attribute_offsets, row)
                if not route_row(worker, body, given, receivers):
                    with gil:
                        handed_over.append(row)
                ends[row + 1] = receivers.size // 4
        self.spare.append(space)
        indexes = (<char*>receivers.data)[:receivers.size] if receivers.size else b""
        return ends.base, indexes, handed_over
