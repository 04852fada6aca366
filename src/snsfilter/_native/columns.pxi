"""Route a DataFrame's rows, whose attributes are JSON text."""


cdef inline bint route_row(
    Worker* worker, Text body, Text attributes, Buffer* receivers
) noexcept nogil:
    """Add its receivers, unless the row is not plain. Empty `attributes` are none."""
    cdef Parser* parser = &worker.unpacker.parser
    cdef size_t index, start = receivers.size
    cdef Fields fields
    cdef Routing routing
    cdef uint8_t* p
    fields.attribute_count = fields.odd = worker.is_scanned = 0
    if attributes.size:
        p = take_text(worker, attributes)
        if p == NULL or p[0] != c'{' or not worker.is_all_utf8:
            return False
        start_record(parser, worker.unescaped.data)
        if read_attributes(parser, p, &fields) != p + attributes.size:
            return False
    cdef NamedValue* named = <NamedValue*>parser.attributes.data
    cdef bint is_plain = route(
        worker, body, False, named, fields.attribute_count, receivers, &routing
    ) and not routing.is_too_long
    # Publish's rules for names and values do not apply here, but Python must check the shape.
    cdef size_t count = fields.attribute_count * routing.has_odd_attribute
    for index in range(count):
        kind = kind_of(&named[index])
        is_plain &= kind != UNKNOWN_TYPE and holds_binary(&named[index]) == (kind == BINARY_TYPE)
    receivers.size = start + is_plain * routing.delivered * sizeof(uint32_t)
    return is_plain


cdef inline Text cell(
    const uint8_t[::1] data, const int64_t[::1] offsets, size_t row
) noexcept nogil:
    if offsets[row] == offsets[row + 1]:
        return Text(<uint8_t*>b"", 0)
    return Text(<uint8_t*>&data[offsets[row]], offsets[row + 1] - offsets[row])


cdef int check_column(const uint8_t[::1] data, const int64_t[::1] offsets, size_t count) except -1:
    cdef size_t row
    if <size_t>len(offsets) != count + 1:
        raise ValueError("the columns have different lengths")
    for row in range(count):
        if not 0 <= offsets[row] <= offsets[row + 1] <= data.shape[0]:
            raise ValueError(f"the offsets of row {row} are not in order within the data")
    return 0
