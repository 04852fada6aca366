"""What a value is as a number, an address or a symbol. Each is worked out once, on demand."""

from libc.stdint cimport int64_t, uint8_t, uint32_t

from .addresses cimport read_address, read_ipv4
from .keys cimport integer_key, number_key
from .numbers cimport is_long_integer, is_short_integer, small_integer, to_double
from .program cimport LONG_INTEGER, NUMBER, STRING, Key, Program
from .scratch cimport Value
from .tables cimport NONE, find_entry


cdef inline bint __fastcall is_number(Value* value) noexcept nogil:
    """If so, its key is set."""
    if value.kind != NUMBER or value.has_key:
        return value.kind == NUMBER
    cdef const uint8_t* end = value.text + value.size
    cdef int64_t small = small_integer(value.text, value.size)
    if small < 0 and is_long_integer(value.text, end):
        value.kind = LONG_INTEGER
        return False
    value.key = Key(integer_key(small) if small >= 0 else number_key(to_double(value.text, end)), 0)
    value.has_key = True
    return True


cdef inline bint is_address(Value* value) noexcept nogil:
    """If so, its key and IP version are set."""
    if value.kind != STRING:
        return False
    if not value.has_key:
        value.has_key = True
        value.ip_version = read_address(value.text, value.text + value.size, &value.key)
    return value.ip_version != 0


cdef inline void __stdcall read_addresses(Value* value) noexcept nogil:
    """Of a whole path. The processor overlaps more searches when no reading comes between them."""
    while value != NULL:
        if value.kind == STRING and not value.has_key:
            if read_ipv4(value.text, value.text + value.size, &value.key):
                value.has_key, value.ip_version = True, 4
        value = value.next


cdef inline uint32_t __fastcall symbol_of(const Program* program, Value* value) noexcept nogil:
    if value.symbol == NONE:
        value.symbol = find_symbol(program, value)
    return value.symbol


cdef inline uint32_t __fastcall find_symbol(const Program* program, Value* value) noexcept nogil:
    cdef uint32_t owner = value.path << 2
    if value.kind == NUMBER and is_short_integer(value.text, value.size):
        return find_entry(&program.integers, value.path, value.text, value.size).number
    if is_number(value):
        return find_entry(&program.symbols, owner | NUMBER, <uint8_t*>&value.key.high, 8).number
    return text_symbol(program, owner | value.kind, value.text, value.size)


cdef inline uint32_t __fastcall text_symbol(
    const Program* program, uint32_t owner, const uint8_t* text, size_t size
) noexcept nogil:
    if size > program.symbols.longest:
        return 0
    return find_entry(&program.symbols, owner, text, size).number
