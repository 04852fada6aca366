"""Put texts into JSON, for envelopes and the replies that carry them."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from .cursor cimport Text
from .quoted cimport put_string

cdef enum:
    OVERRUN = 128  # how far `put_string` may read and write past the end


cdef const char* utf8(text, Py_ssize_t* size) except NULL:
    if type(text) is bytes:
        size[0] = len(<bytes>text)
        return <bytes>text
    return PyUnicode_AsUTF8AndSize(text, size)


def interleaved(tuple pieces not None, list texts not None, /):
    """Each text, a `str` or its UTF-8, as a JSON string between two pieces, which are bytes."""
    if len(pieces) != len(texts) + 1:
        raise ValueError("there must be one more piece than there are texts")
    cdef Py_ssize_t at, size, total = 0, room = OVERRUN
    cdef bytes piece
    for piece in pieces:
        room += len(piece) + 2
    for text in texts:
        utf8(text, &size)
        total += size
    cdef uint8_t* padded = <uint8_t*>PyMem_Malloc(total + OVERRUN + 6 * total + room)
    if padded == NULL:
        raise MemoryError
    cdef uint8_t* start = padded + total + OVERRUN
    cdef uint8_t* out = start
    cdef const char* given
    cdef Text copy
    try:
        for at, piece in enumerate(pieces):
            if at:
                given = utf8(texts[at - 1], &size)
                memset(<uint8_t*>memcpy(padded, given, size) + size, 0, OVERRUN)
                copy.data, copy.size = padded, size
                out = put_string(out, copy)
            out = <uint8_t*>memcpy(out, <const char*>piece, len(piece)) + len(piece)
        return PyBytes_FromStringAndSize(<char*>start, out - start)
    finally:
        PyMem_Free(padded)
