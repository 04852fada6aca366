"""The rows of a `tree.program.Program`. Nothing changes them once they are loaded."""

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from .masks cimport Mask
from .tables cimport Dictionary, Transitions


cdef enum:
    MAX_CONDITIONS = 5
    MAY_SHARE_ARRAY = 1 << MAX_CONDITIONS

cdef enum:  # tree.guards.ValueKind
    STRING
    NUMBER
    LONG_INTEGER  # fits 64 bits but no double, so it equals only the same digits
    KEYWORD

cdef enum:  # tree.guards.Lookup, and what Switch.start is
    BY_SYMBOL  # a set of transitions; for these two, the targets in a sieve are masks
    BY_SYMBOL_RUN  # a state, whose children are targets
    BY_PREFIX  # for these four, the root state of a trie
    BY_SUFFIX
    BY_FOLDED_PREFIX
    BY_FOLDED_SUFFIX
    BY_CONTAINED  # a search
    BY_NUMBER  # for these two, a pivot
    BY_ADDRESS
    BY_ONE_CONTAINED  # a literal
    BY_SCREEN  # a search, of one piece at the start or the end
    BY_NUMBER_STEPS  # for these two, a step that holds the number of steps after it
    BY_ADDRESS_STEPS
    BY_PRESENCE  # for these two, a node
    BY_ABSENCE

cdef enum:  # tree.lower_matchers.Test, and what Matcher.first and Matcher.count are
    SYMBOL  # the symbol
    SYMBOL_SET  # a set of transitions, one for each symbol
    GLOB  # the literals around the stars
    NUMBER_RANGE  # a range
    ADDRESS_RANGE  # a range, and the IP version that a value must have, or 0
    CASELESS  # for these three, text: each character's two sizes and then its two spellings
    CASELESS_PREFIX
    CASELESS_SUFFIX
    ALWAYS
    NEVER
    NONE_OF  # other matchers
    FOLDED  # text in ASCII and lower case, which a value must equal in any case

cdef enum:  # as in tree.grids, what is asked of a path's strings
    LITERALS = 1
    ADDRESSES = 2

cdef struct Key:  # a number or an address, as 128 bits that sort as it does
    uint64_t high
    uint64_t low

cdef struct Word:  # a segment of a path with its parent, or a symbol with its path and kind
    uint32_t owner
    uint32_t offset
    uint32_t size
    uint32_t number

cdef struct Path:
    uint64_t first_bytes  # a bit for the first byte, modulo 64, of each key that can lead on
    uint32_t first_grid  # for numbers, and the next for addresses
    uint8_t is_tested
    uint8_t string_tests

cdef struct Tested:  # a path that some condition is on
    uint32_t path
    uint32_t string_tests
    uint32_t span_counts[2]  # of numbers, and of addresses

cdef struct Span:  # what one matcher accepts; of an address, only the first 32 bits count
    double lowest
    double highest

cdef struct Grid:
    uint16_t* classes
    int64_t origin
    uint64_t last_cell
    uint64_t shift
    double unit  # see `grids.place_of`
    bint is_fine  # whether a number's first 16 digits are read, or only 8

cdef struct Node:
    uint32_t first_switch
    uint32_t first_check
    uint32_t first_sieve

cdef struct Switch:
    uint32_t path
    uint32_t lookup
    uint32_t start

cdef struct State:  # of a trie
    uint32_t offset  # of the bytes that lead here from the state before
    uint32_t size
    uint32_t target  # of the edge whose literal ends here: a node, or in a sieve a hit
    uint32_t first_child  # in `targets`, a state or NONE for each of a run of labels, then NONE
    uint32_t lowest_label
    uint32_t label_count

cdef struct Search:  # see tree.indexes._search
    uint32_t root
    uint32_t table_offset
    uint32_t shift
    uint32_t piece_size
    uint32_t stride  # for a screen, the size of the shortest literal
    uint32_t lookup  # of the trie

cdef struct Pivot:
    Key key
    uint64_t below
    uint64_t above
    uint64_t first_bound  # `count` lower bounds, rising, then as many upper bounds, falling
    uint64_t count

cdef struct Bound:
    Key key
    uint64_t target

cdef struct Clause:
    uint32_t conditions[MAX_CONDITIONS]  # NONE after the last

cdef struct Audience:  # of a clause
    uint32_t first  # in `subscribers`, or the only one itself
    uint32_t count

cdef struct Condition:
    uint32_t path
    uint32_t first_matcher
    uint32_t matcher_count
    uint32_t holds_if_absent

cdef struct Check:
    Condition first  # copied here, since most checks end at it; no matchers if all are proved
    uint32_t clause
    uint32_t unproved  # a bit for each other condition that is left, and MAY_SHARE_ARRAY
    Audience audience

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
    uint32_t anchor  # a search looks for this byte and the last
    uint32_t target  # if it is the guard of an edge

cdef struct Sieve:
    uint32_t first_column
    uint32_t column_count
    uint32_t first_row
    uint32_t every_row  # a mask

cdef struct Column:
    uint32_t path
    uint32_t first_switch
    uint32_t end_switch
    uint32_t others  # the mask of the rows that have no condition here
    uint32_t flipped  # of those, and the rows that accept a value unless it hits them
    uint32_t if_absent  # of those, and the rows that accept a missing path
    uint32_t is_joined

cdef struct Hit:  # the target of an edge in a sieve; the first has an empty mask
    uint32_t mask
    uint32_t matcher  # must accept the value too, unless it is NONE
    uint32_t next  # on the same edge or that of a shorter affix, or 0

cdef struct Step:
    uint64_t start  # the high word of a key
    uint64_t outcome  # until the next step: targets up to a NONE, or in a sieve a mask

cdef struct Program:
    size_t path_count
    size_t node_count
    size_t hit_count
    size_t covering_sieves
    const uint8_t* text
    Path* paths
    Grid* grids
    Dictionary segments
    Dictionary symbols
    Dictionary integers  # some symbols again, by path and digits, which saves converting those
    Transitions transitions
    const Node* nodes
    const Switch* switches
    const State* states
    const Search* searches
    const Pivot* pivots
    const Bound* bounds
    const Step* steps
    const uint32_t* targets
    const Check* checks
    const Clause* clauses
    const uint32_t* subscribers
    const Condition* conditions
    const Matcher* matchers
    const Range* ranges
    const Literal* literals
    const uint32_t* borders
    const Sieve* sieves
    const Audience* rows
    const Column* columns
    const Hit* hits
    const Mask* masks


cdef inline bint is_below(Key left, Key right) noexcept nogil:
    return (left.high < right.high) | ((left.high == right.high) & (left.low < right.low))
