"""Match a string against a glob, or against an operand in any letter case."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from .program cimport CASELESS, CASELESS_SUFFIX, Literal, Matcher, Program
from .scratch cimport Value
from .simd cimport EACH_BYTE, find_pair, load_word
from .tables cimport head_of, same_text


cdef inline bint matches_glob(
    const Program* program, const Matcher* glob, const Value* value
) noexcept nogil:
    """Taking each inner literal at its first place is never wrong, so nothing backtracks."""
    cdef const Literal* literal = &program.literals[glob.first]
    cdef const Literal* last = literal + glob.count - 1
    if value.size < literal.size + last.size:
        return False
    cdef const uint8_t* p = value.text + literal.size
    cdef const uint8_t* end = value.text + value.size - last.size
    if literal.size and not same_text(value.text, program.text + literal.offset, literal.size):
        return False
    if last.size and not same_text(end, program.text + last.offset, last.size):
        return False
    literal += 1
    while literal < last and p != NULL:
        p = find_literal(program, literal, p, end)
        literal += 1
    return p != NULL


cdef inline const uint8_t* find_literal(
    const Program* program, const Literal* literal, const uint8_t* p, const uint8_t* end
) noexcept nogil:
    """The place after the first occurrence, or NULL. Knuth-Morris-Pratt, so linear at worst."""
    cdef const uint8_t* text = program.text + literal.offset
    cdef const uint32_t* borders = program.borders + literal.first_border
    cdef size_t matched = 0, last = literal.size - 1, anchor = literal.anchor
    while matched < literal.size:
        if matched == 0 and <size_t>(end - p) > last:
            p = find_pair(p + anchor, end - last + anchor, text[anchor], last - anchor, text[last])
            p -= anchor
            if last < 16 and p + last < end and same_text(p, text, literal.size):
                return p + literal.size
        if p >= end or <size_t>(end - p) < literal.size - matched:
            return NULL
        while matched and text[matched] != p[0]:
            matched = borders[matched - 1]
        matched += text[matched] == p[0]
        p += 1
    return p


cdef inline uint64_t folded(uint64_t word, bint is_folded) noexcept nogil:
    """As `tree.guards._FOLDS`, if so asked."""
    if not is_folded:
        return word
    cdef uint64_t low = word & EACH_BYTE(0x7F)
    cdef uint64_t capitals = low + EACH_BYTE(0x80 - c'A') & ~(low + EACH_BYTE(0x7F - c'Z') | word)
    cdef uint64_t others = word >> 7 & EACH_BYTE(1), leads = others & word >> 6
    word &= ~(others * 0x30 | leads * 0x0F)
    return word | (capitals & EACH_BYTE(0x80)) >> 2


cdef inline bint matches_folded(
    const Program* program, const Matcher* matcher, const Value* value
) noexcept nogil:
    cdef const uint8_t* text = program.text + matcher.first
    cdef size_t left = matcher.count
    if value.size != left:
        return False
    while left > 8:
        left -= 8
        if folded(load_word(value.text + left), True) != load_word(text + left):
            return False
    return folded(head_of(value.text, left), True) == head_of(text, left)


cdef inline bint matches_caseless(
    const Program* program, const Matcher* matcher, const Value* value
) noexcept nogil:
    """A character's two spellings differ at both ends, so the first that fits is the only one."""
    cdef const uint8_t* forms = program.text + matcher.first
    cdef const uint8_t* forms_end = forms + matcher.count
    cdef bint is_backwards = matcher.test == CASELESS_SUFFIX
    cdef size_t size, used = 0
    cdef bint is_lower, is_upper
    while forms < forms_end:
        is_lower = is_next(value, used, is_backwards, forms + 2, forms[0])
        is_upper = is_next(value, used, is_backwards, forms + 2 + forms[0], forms[1])
        if not is_lower | is_upper:
            return False
        size = forms[0] + forms[1]
        used += forms[0] if forms[0] == forms[1] or is_lower else forms[1]
        forms += 2 + size
    return matcher.test != CASELESS or used == value.size


cdef inline bint __fastcall is_next(
    const Value* value, size_t used, bint is_backwards, const uint8_t* form, size_t size
) noexcept nogil:
    """No spelling has over eight bytes."""
    if size > value.size - used:
        return False
    cdef const uint8_t* text = value.text + (value.size - used - size if is_backwards else used)
    return not (load_word(text) ^ load_word(form)) << 64 - 8 * size
