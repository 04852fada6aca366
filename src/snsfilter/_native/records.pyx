"""The native reader's face to Python: blocks of records, routed without the GIL."""

cimport cython
from cpython.bytearray cimport PyByteArray_Resize
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from .block cimport (
    BLANKS,
    COMMA,
    MOST_CONTEXTS,
    Record,
    Results,
    Row,
    Settings,
    Undigested,
    Worker,
    add_bytes,
    route_plain,
)
from .buffer cimport Buffer, release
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
from .lines cimport DIGEST_SIZE, DIGEST_START, EACH_DELIVERY, OBSERVED, Selection
from .plain cimport is_string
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
    start_record,
)
from .scratch cimport free_scratch
from .strings cimport Characters
from .tables cimport Dictionary, Entry, find_entry, head_of, mix
from .windows cimport (
    SOURCE_IS_GONE,
    WIDE_PADDING,
    guard_mappings,
    guarded_copy,
    read_block,
    take_text,
    unguard_mappings,
)

from array import array

from snsfilter.sns import Message
from snsfilter.sns.arn import has_all_elements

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
        release(&worker.unpacker.bitmap)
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
    cdef uint64_t counts[MOST_CONTEXTS]
    cdef size_t next_record
    cdef Py_ssize_t names
    cdef readonly object text
    cdef readonly size_t stop

    def __dealloc__(self):
        release(&self.results.records)
        release(&self.results.rows)
        release(&self.results.receivers)
        release(&self.results.output)
        release(&self.results.undigested)
        release(&self.results.contexts)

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

    def contexts(self):
        cdef const uint32_t* ends = self.results.context_ends
        cdef size_t index
        cdef list found = []
        for index in range(self.results.context_count):
            found.append((<char*>self.results.contexts.data)[ends[index]:ends[index + 1]])
        return found

    def taken(self):
        """How many messages of each context a `Ledger` has taken."""
        cdef size_t index
        cdef list found = []
        for index in range(self.results.context_count):
            found.append(self.counts[index])
        return found

    cpdef bint seek(self, size_t start) noexcept:
        """Pass the plain records before this byte, and say whether one starts at it."""
        cdef const Record* records = <Record*>self.results.records.data
        cdef size_t count = self.results.records.size // sizeof(Record)
        while self.next_record < count and records[self.next_record].start < start:
            self.next_record += 1
        return self.next_record < count and records[self.next_record].start == start

    cdef fill_digests(self):
        cdef const Undigested* waiting = <Undigested*>self.results.undigested.data
        cdef char* output = <char*>self.results.output.data
        cdef size_t index
        cdef Undigested each
        cdef bytes digest
        if not self.results.undigested.size:
            return
        from hashlib import md5  # Slow to import.
        for index in range(self.results.undigested.size // sizeof(Undigested)):
            each = waiting[index]
            body = output[each.body_start:each.body_start + each.body_size]
            digest = md5(body, usedforsecurity=False).hexdigest().encode()
            memcpy(output + each.line_start + DIGEST_START, <char*>digest, DIGEST_SIZE)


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
        size_t most_attributes,
        size_t most_record_bytes,
        int input_format,
        dict attribute_types not None,
        bint no_attributes,
        tuple telling_starts not None,
        int selection,
        bint can_write,
    ):
        cdef Parser* parser = &self.model.unpacker.parser
        cdef Py_ssize_t index
        declared = list(attribute_types.items())
        self.engine, self.memory, self.spare = engine, [], []
        self.model.settings = Settings(
            topic_in(engine),
            min(most_bytes, <size_t>MOST_BLOCK_BYTES),
            most_attributes,
            most_record_bytes,
            no_attributes,
            <Selection>selection,
            can_write,
        )
        self.model.unpacker.format = <InputFormat>input_format
        if len(telling_starts) > MOST_TELLING_STARTS:
            raise ValueError("too many telling starts")
        for index in range(len(telling_starts)):
            parser.telling_starts[index] = folded_start(self.kept(telling_starts[index]).data)
        bits = (1023 + 2 * len(declared)).bit_length()
        parser.words = Dictionary(
            <Entry*>self.allocate(sizeof(Entry) << bits), (1 << bits) - 1, 64 - bits, 0
        )
        for index in range(len(RECORD_FIELDS)):
            self.add_word(OF_RECORD, RECORD_FIELDS[index], index + 1)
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
        block.text, block.stop, block.names = text, given.size, len(self.engine.names)
        if start < given.size <= MOST_BLOCK_BYTES:
            if is_mapped:
                guard_mappings()
            with nogil:
                block.stop = read_block(&space.worker, &block.results, given, start)
            if is_mapped:
                unguard_mappings()
        self.spare.append(space)
        block.fill_digests()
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
                if route_row(worker, body, given) < 0 or not add_bytes(
                    receivers, worker.scratch.subscribers, 4 * worker.scratch.subscriber_count
                ):
                    with gil:
                        handed_over.append(row)
                ends[row + 1] = receivers.size // 4
        self.spare.append(space)
        indexes = (<char*>receivers.data)[:receivers.size] if receivers.size else b""
        return ends.base, indexes, handed_over
