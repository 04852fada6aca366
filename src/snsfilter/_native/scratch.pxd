"""The memory that one call works in. Threads share a program and never a scratch."""

from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from .buffer cimport Buffer, release
from .masks cimport Mask
from .program cimport Key
from .simd cimport Specials


cdef enum:
    MAX_DEPTH = 1024
    SEEN_BITS = 8

cdef enum Status:
    OK
    INVALID
    OUT_OF_MEMORY

cdef struct Value:  # a scalar at a path that some condition tests
    const uint8_t* text
    Value* next  # at the same path
    uint32_t size
    uint32_t path  # 0 once a repeated key has replaced it
    uint32_t element  # the innermost container that is an element of an array, or 0
    uint32_t symbol  # NONE until it is looked up, 0 if no policy names it
    uint8_t kind
    uint8_t has_key
    uint8_t ip_version
    Key key

cdef struct Container:  # an array, or an object or array that is an element of one
    uint32_t parent
    uint32_t is_array
    uint32_t met  # for the join: the conditions that this element's own values meet
    uint32_t achievable  # for the join: a bit for each set of conditions that can hold in here

cdef struct Tally:  # for the join in a sieve, one for each container
    Mask failed  # the rows whose conditions in `columns` cannot all hold in here
    uint64_t columns  # a bit for each that has a value in here

cdef struct Reached:  # targets of edges, each listed once
    uint32_t* targets
    uint8_t* is_listed
    size_t count

cdef struct Member:  # a key of an open object, kept so that a repeat of it can replace it
    uint32_t path
    uint32_t outer  # the member that `Scratch.member_at` held before this one
    size_t first_value  # in bytes

cdef struct Seen:  # see runs.pxd
    uint64_t token
    uint64_t run

cdef struct Frame:  # an open object or array
    uint64_t first_bytes
    uint32_t path
    uint32_t element
    uint32_t array
    uint32_t first_member
    uint8_t closer

cdef struct Scratch:
    Buffer text
    Buffer bitmap
    Specials specials
    Buffer unescaped  # each string that has escapes, at the same offset as in its text
    size_t to_unescaped  # what to add to an address in the text
    Buffer attributes
    Buffer values
    bint keeps_every_value  # even one that changes no verdict
    uint64_t run_count
    Buffer containers
    bint has_choice  # whether some array has two containers
    Buffer tallies
    Buffer members
    # These are all zero between messages; each user clears only what it has set.
    Value** first_value  # by path
    uint32_t* member_at  # by path, counting from 1
    uint8_t* is_reached  # by node, and after those by hit
    uint64_t* hits  # a bit for each subscription
    uint64_t* hit_words  # a bit for each word of `hits` that is not zero
    size_t hit_word_count
    uint32_t* reached
    uint32_t* subscribers  # the result, in order
    size_t subscriber_count
    Seen seen[1 << SEEN_BITS]
    Frame frames[MAX_DEPTH + 1]


cdef inline Scratch* new_scratch(size_t paths, size_t nodes, size_t subscriptions) noexcept nogil:
    cdef Scratch* scratch = <Scratch*>PyMem_RawCalloc(1, sizeof(Scratch))
    if scratch == NULL:
        return NULL
    scratch.hit_word_count = subscriptions // 4096 + 1
    scratch.first_value = <Value**>PyMem_RawCalloc(paths, sizeof(Value*))
    scratch.member_at = <uint32_t*>PyMem_RawCalloc(paths, sizeof(uint32_t))
    scratch.is_reached = <uint8_t*>PyMem_RawCalloc(nodes, 1)
    scratch.reached = <uint32_t*>PyMem_RawCalloc(nodes, sizeof(uint32_t))
    scratch.hits = <uint64_t*>PyMem_RawCalloc(subscriptions // 64 + 1, sizeof(uint64_t))
    scratch.hit_words = <uint64_t*>PyMem_RawCalloc(scratch.hit_word_count, sizeof(uint64_t))
    scratch.subscribers = <uint32_t*>PyMem_RawCalloc(subscriptions, sizeof(uint32_t))
    if (
        scratch.first_value and scratch.member_at and scratch.is_reached and scratch.reached
        and scratch.hits and scratch.hit_words and scratch.subscribers
    ):
        return scratch
    free_scratch(scratch)
    return NULL


cdef inline size_t grown_size(const Scratch* scratch) noexcept nogil:
    return (
        scratch.text.capacity + scratch.attributes.capacity + scratch.values.capacity
        + scratch.bitmap.capacity + scratch.containers.capacity + scratch.members.capacity
        + scratch.unescaped.capacity + scratch.tallies.capacity
    )


cdef inline void free_scratch(Scratch* scratch) noexcept nogil:
    if scratch == NULL:
        return
    release(&scratch.text)
    release(&scratch.bitmap)
    release(&scratch.unescaped)
    release(&scratch.attributes)
    release(&scratch.values)
    release(&scratch.containers)
    release(&scratch.tallies)
    release(&scratch.members)
    PyMem_RawFree(scratch.first_value)
    PyMem_RawFree(scratch.member_at)
    PyMem_RawFree(scratch.is_reached)
    PyMem_RawFree(scratch.reached)
    PyMem_RawFree(scratch.hits)
    PyMem_RawFree(scratch.hit_words)
    PyMem_RawFree(scratch.subscribers)
    PyMem_RawFree(scratch)


cdef inline void deliver(
    Scratch* scratch, const uint32_t* subscribers, size_t count
) noexcept nogil:
    cdef size_t index, word
    for index in range(count):
        word = subscribers[index] >> 6
        scratch.hits[word] |= <uint64_t>1 << (subscribers[index] & 63)
        scratch.hit_words[word >> 6] |= <uint64_t>1 << (word & 63)
