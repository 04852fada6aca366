"""Route a DataFrame's rows, whose attributes are JSON text."""


cdef inline int route_row(Worker* worker, Text body, Text attributes) noexcept nogil:
    """The fault flags, or -1 if the row is not plain. Empty `attributes` are none."""
    cdef Parser* parser = &worker.unpacker.parser
    cdef Fields fields
    cdef uint32_t size
    cdef uint8_t* p
    fields.attribute_count = fields.odd = 0
    if attributes.size:
        p = take_text(worker, attributes)
        if p == NULL or p[0] != c'{' or not worker.is_all_utf8:
            return -1
        start_record(parser, worker.unescaped.data)
        if read_attributes(parser, p, &fields) != p + attributes.size:
            return -1
    return route_plain(
        worker, body, <NamedValue*>parser.attributes.data, fields.attribute_count, &size
    )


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
