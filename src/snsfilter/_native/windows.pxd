"""Find the records of a block, in a window that stays in the processor's cache.

This changes nothing but the block's results, so any thread can do it. A wrong guess at where a
record starts costs only time: a result counts only if the Python reader arrives at that very byte.
"""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memchr, memset

from .block cimport BLANKS, COMMA, SOMETHING_ELSE, Record, Results, add_rows
from .buffer cimport PADDING, reserve
from .contexts cimport add_bytes
from .cursor cimport MOST_LEVELS, Cursor, Text, skip_blanks
from .fields cimport drop_members, make_room
from .formats cimport BARE_BODY, Published, unpack
from .message cimport MARGIN
from .record cimport Fields, Parser, read_fields, read_noted_fields, start_record
from .scan cimport Outline, scan_value
from .scratch cimport OK
from .simd cimport find_pair, is_utf8
from .worker cimport Worker


cdef extern from "mapped.h" nogil:
    const int SOURCE_IS_GONE
    void guard_mappings()
    void unguard_mappings()
    int guarded_take_in(uint8_t* text, const uint8_t* source, size_t size, uint8_t* bitmap)
    int guarded_copy(void* out, const void* source, size_t size)

cdef enum:
    WINDOW_SIZE = 128 << 10
    ROOM_FOR_A_LINK = 64
    MOST_RESULT_BYTES = 8 << 20
    # `quoted.put_string` reads a whole vector from anywhere in a text's last one.
    WIDE_PADDING = 2 * PADDING


cdef inline uint8_t* take_text(Worker* worker, Text given) noexcept nogil:
    """A padded copy that is ready to be parsed, or NULL."""
    cdef uint8_t* text = reserve(&worker.text, MARGIN + given.size + WIDE_PADDING)
    cdef uint8_t* bitmap = reserve(&worker.bitmap, given.size // 8 + PADDING)
    if text == NULL or bitmap == NULL:
        return NULL
    # Strings are unescaped three times where they hold an envelope whose body is checked.
    if reserve(&worker.unescaped, 3 * given.size + WIDE_PADDING) == NULL:
        return NULL
    text = <uint8_t*>memset(text, 0, MARGIN) + MARGIN
    memset(text + given.size, 0, PADDING)
    cdef int found = guarded_take_in(text, given.data, given.size, bitmap)
    if found == SOURCE_IS_GONE:
        return NULL
    worker.is_all_utf8 = found
    worker.unpacker.parser.cursor.specials = <size_t>bitmap - (<size_t>text >> 3)
    return text


cdef inline bint is_full(const Results* results) noexcept nogil:
    cdef size_t size = results.rows.size + results.receivers.size + results.contexts.texts.size
    return size + results.output.text.size + results.output.bodies.size > MOST_RESULT_BYTES


cdef inline uint32_t line_breaks_in(const uint8_t* text, const uint8_t* end) noexcept nogil:
    cdef const uint8_t* p = find_pair(text, end, c'\n', 0, c'\n')
    cdef uint32_t count = 0
    cdef uint8_t few
    cdef size_t index
    while p < end:
        few = 0  # Compilers count in vectors of bytes only if the sum is a byte too.
        for index in range(min(<size_t>(end - p), <size_t>240)):
            few += p[index] == c'\n'
        count, p = count + few, p + min(<size_t>(end - p), <size_t>240)
    return count


cdef inline uint8_t* scan_as_body(
    Worker* worker, uint8_t* p, const uint8_t* end, Fields* fields
) noexcept nogil:
    """Unpack a record in the engine's own scan of it. NULL unless it is a bare body."""
    cdef Parser* parser = &worker.unpacker.parser
    cdef Outline outline = Outline(&parser.keys, MOST_LEVELS, NULL)
    cdef uint32_t line = parser.cursor.line
    if not make_room(worker.scratch, p, end):
        return NULL
    worker.scratch.specials = parser.cursor.specials
    start_record(parser, worker.unescaped.data)
    if scan_value(worker.settings.topic.body_program, worker.scratch, p, end, 0, &outline) != OK:
        drop_members(worker.scratch, 0)
        return NULL
    cdef bint is_body = (
        read_noted_fields(parser, fields)
        and unpack(&worker.unpacker, fields, Text(p, outline.end - p))
        and worker.unpacker.messages.size != 0
        and (<Published*>worker.unpacker.messages.data).kind == BARE_BODY
    )
    parser.cursor.line = line + (line_breaks_in(p, outline.end) if is_body else 0)
    return outline.end if is_body else NULL


cdef inline size_t read_window(
    Worker* worker, Results* results, Text window, size_t offset, bint is_last, Record* record
) noexcept nogil:
    """Returns how much it has read. Unless it `is_last`, it stops at a record that may go on."""
    cdef Cursor* cursor = &worker.unpacker.parser.cursor
    cdef uint8_t* p = window.data
    cdef uint8_t* end = p + window.size
    cdef uint8_t* after
    cdef Fields fields
    cdef Text whole
    cdef bint expects_body = False
    while not is_full(results):
        if p[0] != c'{':
            record.link = SOMETHING_ELSE
            p = <uint8_t*>memchr(p, c'{', end - p)
            if p == NULL:
                return window.size
        record.start, record.line = offset + (p - window.data), cursor.line
        after = NULL
        if expects_body and worker.settings.topic.body_program != NULL:
            after = scan_as_body(worker, p, end, &fields)
        worker.is_scanned, expects_body = after != NULL, False
        if after == NULL:
            start_record(&worker.unpacker.parser, worker.unescaped.data)
            cursor.latest_key = p
            after = read_fields(&worker.unpacker.parser, p, &fields, 0)
        if not is_last and (after == NULL or end - after < ROOM_FOR_A_LINK):
            cursor.line = record.line
            break
        if after == NULL:
            # Going on from where it failed keeps the work in proportion to the block.
            p, record.link = max(p + 1, cursor.latest_key), SOMETHING_ELSE
            continue
        whole = Text(p, after - p)
        record.end, record.end_line = record.start + whole.size, cursor.line
        if (
            whole.size <= worker.settings.most_record_bytes
            and (worker.is_all_utf8 or is_utf8(p, after))
            and (worker.is_scanned or unpack(&worker.unpacker, &fields, whole))
            and add_rows(worker, results, &fields, whole, record)
            and add_bytes(&results.records, record, sizeof(Record))
        ):
            record.link = BLANKS
            expects_body = (<Published*>worker.unpacker.messages.data).kind == BARE_BODY
        else:
            record.link = SOMETHING_ELSE
        p = skip_blanks(cursor, after)
        if p[0] == c',':
            p = skip_blanks(cursor, p + 1)
            record.link = max(record.link, <uint8_t>COMMA)
    return p - window.data


cdef inline size_t whole_characters(const uint8_t* source, size_t size) noexcept nogil:
    """Up to three bytes less, so that valid UTF-8 stays valid. One more byte must follow."""
    cdef uint8_t ending[4]
    cdef size_t back = 0
    if guarded_copy(ending, source + size - 3, 4) != SOURCE_IS_GONE:
        while back < 3 and ending[3 - back] & 0xC0 == 0x80:
            back += 1
    return size - back


cdef inline size_t read_block(
    Worker* worker, Results* results, Text block, size_t start
) noexcept nogil:
    """Returns where it stopped: at the end, unless the results grew too large."""
    cdef size_t done, size = WINDOW_SIZE
    cdef Text window
    cdef Record record
    cdef bint is_last
    record.link = SOMETHING_ELSE
    while start < block.size and not is_full(results):
        is_last = block.size - start <= size
        window.size = block.size - start if is_last else whole_characters(block.data + start, size)
        window.data = take_text(worker, Text(block.data + start, window.size))
        if window.data == NULL:
            return block.size
        done = read_window(worker, results, window, start, is_last, &record)
        start += done
        # A large record, or one that is not JSON, would be read again and again.
        if done < size - size // 8:
            size *= 4
    return start
