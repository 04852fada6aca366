"""Two hash tables with open addressing. Only policies fill them, so messages cannot flood them."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from .simd cimport load_word


cdef extern from *:
    const uint32_t NONE "UINT32_MAX"

cdef struct Entry:
    uint64_t head  # the first eight bytes of the text
    const uint8_t* text
    uint32_t size
    uint32_t owner
    uint32_t number  # 0 in an empty slot

cdef struct Dictionary:  # from an owner and a text to a number
    Entry* entries
    size_t mask
    int shift
    size_t longest

cdef struct Transition:
    uint32_t state  # NONE in an empty slot
    uint32_t label
    uint32_t target  # NONE in an empty slot

cdef struct Transitions:
    Transition* entries
    size_t mask
    int shift


cdef inline uint64_t mix(uint64_t word) noexcept nogil:
    """Only the top bits of the product depend on every bit of the word."""
    return word * 0x9E3779B97F4A7C15ULL


cdef inline uint64_t head_of(const uint8_t* text, size_t size) noexcept nogil:
    cdef uint64_t word = load_word(text)
    return word if size >= 8 else word & ((<uint64_t>1 << 8 * size) - 1)


cdef inline bint same_tail(const uint8_t* left, const uint8_t* right, size_t size) noexcept nogil:
    """Whether two texts of one size agree after their first eight bytes."""
    while size > 8:
        size -= 8
        if load_word(left + size) != load_word(right + size):
            return False
    return True


cdef inline bint __fastcall same_text(
    const uint8_t* left, const uint8_t* right, size_t size
) noexcept nogil:
    return head_of(left, size) == head_of(right, size) and same_tail(left, right, size)


cdef inline Entry* __fastcall find_entry(
    const Dictionary* table, uint32_t owner, const uint8_t* text, size_t size
) noexcept nogil:
    """The entry of this text, or the empty slot where it belongs."""
    cdef uint64_t head = head_of(text, size)
    cdef uint64_t code = mix(head + owner * 0xC2B2AE3D27D4EB4FULL)
    cdef size_t rest = size
    cdef Entry* entry
    while rest > 8:
        rest -= 8
        code = mix((code << 32 | code >> 32) + load_word(text + rest))
    code >>= table.shift
    while True:
        entry = &table.entries[code & table.mask]
        if entry.number == 0:
            return entry
        if entry.head == head and entry.size == size and entry.owner == owner:
            if same_tail(entry.text, text, size):
                return entry
        code += 1


cdef inline Transition* find_transition(
    const Transitions* table, uint32_t state, uint32_t label
) noexcept nogil:
    """The transition, or the empty slot where it belongs."""
    cdef uint64_t code = (mix(label) + state * 0xC2B2AE3D27D4EB4FULL) >> table.shift
    cdef Transition* entry
    while True:
        entry = &table.entries[code & table.mask]
        if (entry.state == state and entry.label == label) or entry.state == NONE:
            return entry
        code += 1
