"""A block of memory that grows. Nothing here needs the GIL."""

from cpython.mem cimport PyMem_RawFree, PyMem_RawRealloc
from libc.stdint cimport uint8_t

from .simd cimport likely_true


cdef enum:
    # All text is followed by this many readable bytes, the first a zero. No token can hold a zero,
    # so every loop of the scanner stops there, and loads of a whole word or vector are safe.
    PADDING = 80

cdef struct Buffer:
    uint8_t* data
    size_t size
    size_t capacity


cdef inline uint8_t* __fastcall reserve(Buffer* buffer, size_t more) noexcept nogil:
    """Room for `more` bytes after `size`, or NULL when memory runs out."""
    if likely_true(more <= buffer.capacity - buffer.size):
        return buffer.data + buffer.size
    cdef size_t capacity = max(buffer.size + more, 2 * buffer.capacity)
    cdef uint8_t* data = <uint8_t*>PyMem_RawRealloc(buffer.data, capacity)
    if data == NULL:
        return NULL
    buffer.data = data
    buffer.capacity = capacity
    return data + buffer.size


cdef inline void* __fastcall append(Buffer* buffer, size_t size) noexcept nogil:
    cdef uint8_t* item = reserve(buffer, size)
    if item != NULL:
        buffer.size += size
    return item


cdef inline void release(Buffer* buffer) noexcept nogil:
    PyMem_RawFree(buffer.data)
    buffer[0] = Buffer(NULL, 0, 0)
