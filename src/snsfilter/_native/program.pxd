"""The rows of a `tree.program.Program`. Nothing changes them once they are loaded."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from .tables cimport Dictionary, Transitions


cdef enum:
    MAX_CONDITIONS = 5

cdef enum:  # tree.guards.Kind
    STRING
    NUMBER
    LONG_INTEGER  # fits 64 bits but no double, so it equals only the same digits
    KEYWORD

cdef enum:  # tree.guards.Lookup, and what Switch.start is
    BY_SYMBOL  # a state
    BY_PREFIX  # for these five, the root state of a trie
    BY_SUFFIX
    BY_FOLDED_PREFIX
    BY_FOLDED_SUFFIX
    BY_CONTAINED
    BY_NUMBER  # for these two, a pivot
    BY_ADDRESS
    BY_PRESENCE  # for these two, a node
    BY_ABSENCE

cdef enum:  # tree.lower_matchers.Test, and what Matcher.first and Matcher.count are
    SYMBOL  # the symbol
    SYMBOL_SET  # a state with a transition for each symbol
    GLOB  # the literals around the stars
    NUMBER_RANGE  # a range
    ADDRESS_RANGE  # a range, and the IP version that a value must have, or 0
    CASELESS  # for these three, text: each character's two sizes and then its two spellings
    CASELESS_PREFIX
    CASELESS_SUFFIX
    ALWAYS
    NEVER
    NONE_OF  # other matchers

cdef struct Key:  # a number or an address, as 128 bits that sort as it does
    uint64_t high
    uint64_t low

cdef struct Word:  # a segment of a path with its parent, or a symbol with its kind
    uint32_t owner
    uint32_t offset
    uint32_t size

cdef struct Path:
    uint64_t first_bytes  # a bit for the first byte, modulo 64, of each key that can lead on
    bint is_tested

cdef struct Node:
    uint32_t first_switch
    uint32_t first_check

cdef struct Switch:
    uint32_t path
    uint32_t lookup
    uint32_t start

cdef struct State:
    uint32_t node
    uint32_t suffix  # the longest suffix of this state's text that is in the trie
    uint32_t shorter_match  # the longest that has a node
    uint32_t next_byte  # leads to the next state in memory
    uint32_t has_transitions  # for other bytes

cdef struct Pivot:
    Key key
    uint64_t below
    uint64_t above
    uint64_t first_bound  # `count` lower bounds, rising, then as many upper bounds, falling
    uint64_t count

cdef struct Bound:
    Key key
    uint64_t node

cdef struct Clause:
    uint32_t conditions[MAX_CONDITIONS]  # NONE after the last
    uint32_t may_share_array
    uint32_t first_subscriber
    uint32_t subscriber_count

cdef struct Condition:
    uint32_t path
    uint32_t first_matcher
    uint32_t matcher_count
    uint32_t holds_if_absent

cdef struct Check:
    Condition first  # copied here, since most checks end at it; no matchers if all are proved
    uint32_t clause
    uint32_t unproved  # a bit for each other condition that is left

cdef struct Matcher:
    uint32_t test
    uint32_t first
    uint32_t count

cdef struct Range:
    Key lowest
    Key highest

cdef struct Literal:
    uint32_t offset
    uint32_t size
    uint32_t first_border

cdef struct Program:
    size_t path_count
    size_t node_count
    const uint8_t* text
    Path* paths
    Dictionary segments
    Dictionary symbols
    Transitions transitions
    const Node* nodes
    const Switch* switches
    const State* states
    const Pivot* pivots
    const Bound* bounds
    const Check* checks
    const Clause* clauses
    const uint32_t* subscribers
    const Condition* conditions
    const Matcher* matchers
    const Range* ranges
    const Literal* literals
    const uint32_t* borders


cdef inline bint is_below(Key left, Key right) noexcept nogil:
    return (left.high < right.high) | ((left.high == right.high) & (left.low < right.low))
