"""What one thread of the native reader works with."""

from libc.stdint cimport uint8_t, uint32_t

from .buffer cimport Buffer
from .cursor cimport Text
from .formats cimport Unpacker
from .message cimport Topic
from .scratch cimport Scratch


cdef enum:
    MOST_PROTOCOLS = 15

cdef enum Selection:  # as `replay.output.Selection`
    NOTHING
    EACH_DELIVERY
    DELIVERED
    UNDELIVERED
    AS_DELIVERED
    OBSERVED  # no lines, but each message's packed attributes and body

cdef enum Form:  # as `replay.lines.DeliveryForm`
    IN_ENVELOPE
    QUEUED
    BARE
    FORMS

cdef struct Subscriber:
    uint8_t protocol  # its index
    uint8_t is_raw_queue
    uint8_t form

cdef struct Settings:
    const Topic* topic
    const Subscriber* subscribers
    Text text_keys[MOST_PROTOCOLS + 1]  # for MessageStructure: each protocol's, then `default`
    size_t protocol_count  # 0 if there are too many
    uint32_t observed_protocols  # a bit for each
    size_t most_bytes
    size_t most_raw_attributes
    size_t most_record_bytes
    bint no_attributes
    Selection selection
    bint can_write
    Text envelope_topic  # unless it is empty, it replaces the message's
    Text unknown_topic

cdef struct Worker:
    Settings settings
    Unpacker unpacker
    Scratch* scratch
    Buffer text
    Buffer bitmap
    Buffer unescaped
    bint is_all_utf8
    bint is_scanned  # the record is a bare body, whose values `scratch` holds
