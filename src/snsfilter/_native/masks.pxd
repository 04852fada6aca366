"""A set of the rows of a sieve."""

from libc.stdint cimport uint64_t


cdef extern from "masks.h" nogil:
    enum:
        MASK_WORDS
    ctypedef struct Mask:
        pass
    Mask no_rows()
    Mask other_rows(Mask mask)
    Mask both(Mask left, Mask right)
    Mask either(Mask left, Mask right)
    Mask differing(Mask left, Mask right)
    Mask without(Mask left, Mask right)
    uint64_t word_of(Mask mask, size_t index)
    bint has_row(Mask mask, size_t row)
    bint has_rows(Mask mask)
