"""Make the IDs of messages and requests, of which each Publish needs three."""

from cpython.unicode cimport PyUnicode_DecodeASCII

from os import urandom

cdef enum:
    LENGTH = 36
    AT_ONCE = 4096

cdef const char* SHAPE = b"xxxxxxxx-xxxx-4xxx-axxx-xxxxxxxxxxxx"
cdef const char* DIGITS = b"0123456789abcdef"

cdef bytes noise = b""
cdef Py_ssize_t used = 0


def new_id():
    """A version 4 UUID."""
    global noise, used
    if used == len(noise):
        noise, used = urandom(16 * AT_ONCE), 0
    cdef const unsigned char* random = <const unsigned char*>noise + used
    used += 16
    cdef char text[LENGTH]
    cdef int at, count = 0
    for at in range(LENGTH):
        if SHAPE[at] == c"x":
            text[at] = DIGITS[random[count >> 1] >> (count & 1) * 4 & 15]
            count += 1
        else:
            text[at] = SHAPE[at]
    return PyUnicode_DecodeASCII(text, LENGTH, NULL)
