"""Route the messages of a plain record, and note in a block's results what became of each."""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memset

from .buffer cimport Buffer, append
from .contexts cimport Contexts, add_bytes, describe, number_context
from .cursor cimport Text
from .formats cimport (
    BARE_BODY,
    Published,
    Unpacker,
    attributes_of,
    has_sure_lines,
    may_be_delivery,
    stands_alone,
)
from .lines cimport Output, write_delivered, write_published, write_record
from .record cimport MESSAGE, Fields
from .routing cimport Routing, route, text_for
from .tables cimport NONE
from .worker cimport (
    AS_DELIVERED,
    EACH_DELIVERY,
    FORMS,
    NOTHING,
    OBSERVED,
    UNDELIVERED,
    Form,
    Selection,
    Subscriber,
    Worker,
)


cdef enum Link:  # what lies between a record and the one that is listed before it
    BLANKS
    COMMA
    SOMETHING_ELSE

cdef struct Record:
    uint32_t start
    uint32_t end
    uint32_t line  # only the differences within a run of linked records mean anything
    uint32_t end_line
    uint32_t first_row
    uint32_t row_count
    uint8_t link
    uint8_t is_delivery

cdef struct Row:  # a message
    uint32_t line
    uint32_t context
    uint32_t body_size
    uint32_t size
    uint32_t first_receiver
    uint32_t receiver_count
    uint32_t dropped_count  # these follow the receivers
    # Where each Form's line starts, and the last ends. Any other output stands in the first's
    # place, but an observer's body in the second's, whose end is NONE if there is no one body.
    uint32_t outputs[<int>FORMS + 1]

cdef struct Results:
    Buffer records
    Buffer rows
    Buffer receivers
    Output output
    Contexts contexts


cdef inline bint keep_message(
    Output* output, const Buffer* packed, Text text, Row* row
) noexcept nogil:
    row.outputs[1] = output.text.size + packed.size
    row.outputs[2] = NONE if text.data == NULL else row.outputs[1] + text.size
    return add_bytes(&output.text, packed.data, packed.size) and add_bytes(
        &output.text, text.data, text.size
    )


cdef inline bint write_forms(
    Worker* worker, Results* results, const Published* message, const Routing* routing, Row* row
) noexcept nogil:
    cdef const uint32_t* receivers = <uint32_t*>results.receivers.data + row.first_receiver
    cdef const Subscriber* subscriber
    cdef uint32_t index
    cdef uint32_t protocols[<int>FORMS]  # of those that get each form
    cdef Text text
    memset(protocols, 0, sizeof(protocols))
    for index in range(row.receiver_count):
        subscriber = &worker.settings.subscribers[receivers[index]]
        protocols[subscriber.form] |= 1 << subscriber.protocol
    for index in range(<uint32_t>FORMS):
        if protocols[index]:
            text = text_for(routing, protocols[index])
            if text.data == NULL:
                return False
            if not write_delivered(worker, &results.output, message, text, <Form>index):
                return False
        row.outputs[index + 1] = results.output.text.size
    return True


cdef inline bint write_selected(
    Worker* worker,
    Results* results,
    const Published* message,
    const Routing* routing,
    Row* row,
    Text record,
) noexcept nogil:
    """`record` is empty unless it holds this message alone."""
    cdef Selection selection = worker.settings.selection
    cdef Output* output = &results.output
    cdef Text text
    if selection == OBSERVED:
        text = text_for(routing, worker.settings.observed_protocols)
        return keep_message(output, &worker.scratch.attributes, text, row)
    if (selection == UNDELIVERED) != (row.receiver_count == 0):
        return True
    if not worker.settings.can_write:
        return False
    if selection == AS_DELIVERED:
        return write_forms(worker, results, message, routing, row)
    cdef bint fits = (
        write_record(output, record) if record.size and selection != EACH_DELIVERY
        else write_published(worker, output, message)
    )
    row.outputs[1] = output.text.size
    return fits


cdef inline bint add_rows(
    Worker* worker, Results* results, const Fields* fields, Text text, Record* record
) noexcept nogil:
    cdef Unpacker* unpacker = &worker.unpacker
    cdef Published* message = <Published*>unpacker.messages.data
    cdef Routing routing
    cdef Row* row
    cdef int context
    cdef bint is_refused
    cdef size_t start, index, count = unpacker.messages.size // sizeof(Published)
    if count == 0 or not has_sure_lines(unpacker, record.line != record.end_line):
        return False
    record.is_delivery = (
        message.kind != BARE_BODY and may_be_delivery(fields) and not fields.seen & 1 << MESSAGE
    )
    record.first_row, record.row_count = results.rows.size // sizeof(Row), count
    if count > 1 or not stands_alone(message):
        text.size = 0
    for index in range(count):
        message = <Published*>unpacker.messages.data + index
        row = <Row*>append(&results.rows, sizeof(Row))
        if row == NULL or results.receivers.size >> 30:
            return False
        if message.topic.data != NULL and message.topic.size == 0:
            return False
        message.has_lost_attributes &= not worker.settings.no_attributes
        row.first_receiver = results.receivers.size // sizeof(uint32_t)
        start = results.contexts.texts.size
        if not route(
            worker,
            message.body,
            message.is_structured,
            attributes_of(unpacker, message),
            message.attribute_count,
            &results.receivers,
            &routing,
        ) or not describe(&results.contexts.texts, worker, fields, message, &routing):
            return False
        row.context = context = number_context(&results.contexts, start)
        if context < 0:
            return False
        row.line = message.line if count > 1 else record.line
        row.body_size, row.size = message.body.size, routing.size
        row.receiver_count, row.dropped_count = routing.delivered, routing.dropped
        row.outputs[0] = row.outputs[1] = results.output.text.size
        is_refused = routing.is_too_long or routing.lacks_default
        if worker.settings.selection != NOTHING and not is_refused:
            if not write_selected(worker, results, message, &routing, row, text):
                return False
    return True
