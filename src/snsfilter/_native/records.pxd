"""What another extension derives from, to see each message that the native reader routes."""

from libc.stdint cimport uint8_t

from .strings cimport Characters


cdef class Observer:
    # Is called in the order of the input, with the attributes packed as `message.Attribute` says.
    # The body's data is NULL if it differs among the observer's protocols.
    # Returns -1 when memory runs out.
    cdef int add(self, Characters body, const uint8_t* attributes, size_t size) noexcept nogil
