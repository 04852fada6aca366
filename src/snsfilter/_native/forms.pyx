"""Decode the forms of AWS's Query protocol."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.string cimport memchr, memcmp, memcpy

cdef enum:
    DEEPEST = 12
    SLOTS = 256
    LONGEST_KEPT = 40
    LONGEST_TRAIL = 128

# The parts of names recur in every request, so each is made and hashed once.
cdef list recent_parts = [""] * SLOTS

cdef signed char hex_values[256]
cdef int code
for code in range(256):
    hex_values[code] = b"0123456789abcdef".find(bytes([code]).lower())


cdef Py_ssize_t unescape(
    const unsigned char* at, const unsigned char* end, char* out
) noexcept nogil:
    """Write the bytes that are meant, and return how many. A stray `%` stands for itself."""
    cdef char* start = out
    cdef unsigned char byte
    while at < end:
        byte = at[0]
        if byte == c"%" and end - at > 2 and (hex_values[at[1]] | hex_values[at[2]]) >= 0:
            byte = hex_values[at[1]] << 4 | hex_values[at[2]]
            at += 2
        elif byte == c"+":
            byte = c" "
        out[0] = <char>byte
        out += 1
        at += 1
    return out - start


cdef str name_part(const char* start, Py_ssize_t size):
    if size == 0 or size > LONGEST_KEPT:
        return PyUnicode_DecodeUTF8(start, size, NULL)
    cdef size_t slot = <size_t>(size * 37 + start[0] * 7 + start[size - 1]) % SLOTS
    cdef str part = <str>recent_parts[slot]
    cdef Py_ssize_t kept_size
    cdef const char* kept = PyUnicode_AsUTF8AndSize(part, &kept_size)
    if kept_size != size or memcmp(kept, start, size) != 0:
        part = PyUnicode_DecodeUTF8(start, size, NULL)
        recent_parts[slot] = part
    return part


cdef struct Trail:
    # The last name, and the dict that each of its dots led to. The next one mostly starts alike.
    char name[LONGEST_TRAIL]
    Py_ssize_t depth
    Py_ssize_t starts[DEEPEST]
    PyObject* dicts[DEEPEST]


cdef Py_ssize_t shared_depth(Trail* trail, const char* name, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t depth = trail.depth
    while depth and (trail.starts[depth] > size or memcmp(trail.name, name, trail.starts[depth])):
        depth -= 1
    return depth


cdef int place(Trail* trail, const char* name, Py_ssize_t size, str value) except -1:
    cdef const char* start
    cdef const char* dot
    cdef Py_ssize_t depth
    for depth in range(shared_depth(trail, name, size), DEEPEST):
        fields, start = <dict>trail.dicts[depth], name + trail.starts[depth]
        dot = <const char*>memchr(start, c".", name + size - start)
        part = name_part(start, (dot if dot else name + size) - start)
        inner = fields.get(part)
        if dot == NULL and type(inner) is not dict:
            fields[part] = value
            trail.depth = depth if trail.starts[depth] <= LONGEST_TRAIL else 0
            memcpy(trail.name, name, trail.starts[trail.depth])
            return 0
        if inner is None:
            inner = fields[part] = {}
        if dot == NULL or type(inner) is not dict or depth + 1 == DEEPEST:
            break
        # No reference is taken: a dict, once placed, is never replaced.
        trail.dicts[depth + 1], trail.starts[depth + 1] = <PyObject*>inner, dot + 1 - name
    raise ValueError("a name is too deep, or has both a value and parts")


def decode_form(bytes data not None, /):
    """Nest by the dots in names. Raises `ValueError` if they clash, or if text is not UTF-8."""
    cdef const unsigned char* at = data
    cdef const unsigned char* end = at + len(data)
    cdef const unsigned char* stop
    cdef const unsigned char* equals
    cdef Py_ssize_t size
    cdef dict fields = {}
    cdef Trail trail
    trail.depth, trail.starts[0], trail.dicts[0] = 0, 0, <PyObject*>fields
    cdef char* scratch = <char*>PyMem_Malloc(len(data) + 1)
    if scratch == NULL:
        raise MemoryError
    try:
        while at < end:
            stop = <const unsigned char*>memchr(at, c"&", end - at)
            if stop == NULL:
                stop = end
            if stop > at:
                equals = <const unsigned char*>memchr(at, c"=", stop - at)
                size = unescape(equals + 1, stop, scratch) if equals else 0
                value = PyUnicode_DecodeUTF8(scratch, size, NULL)
                size = (equals if equals else stop) - at
                if memchr(at, c"%", size) or memchr(at, c"+", size):
                    place(&trail, scratch, unescape(at, at + size, scratch), value)
                else:
                    place(&trail, <const char*>at, size, value)
            at = stop + 1
    finally:
        PyMem_Free(scratch)
    return fields
