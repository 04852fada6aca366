"""Parse one record, and keep the fields that some format has."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from .buffer cimport Buffer, append
from .cursor cimport Cursor, Text, enter, has_next, is_same, read_key, read_text, skip_value
from .scan cimport TopKey
from .simd cimport load_word
from .tables cimport Dictionary, find_entry, head_of, mix


cdef enum Field:  # in the order of `RECORD_FIELDS` in records.pyx
    OTHER
    MESSAGE
    TOPIC_ARN
    TARGET_ARN
    PHONE_NUMBER
    SUBJECT
    STRUCTURE
    GROUP_ID
    DEDUPLICATION_ID
    TYPE
    MESSAGE_ID
    TIMESTAMP
    BODY
    RECEIPT
    DIGEST
    LAMBDA_BODY
    LAMBDA_RECEIPT
    EVENT_SOURCE
    LAMBDA_UNSUBSCRIBE
    LAMBDA_CERTIFICATE
    # The rest hold no string.
    ATTRIBUTES
    LAMBDA_ATTRIBUTES
    METADATA
    LAMBDA_METADATA
    SNS
    MESSAGES
    RECORDS
    ENTRIES
    RESPONSE
    RESPONSE_IN_JAVASCRIPT
    TELLING  # any other key with one of `traffic.lookalikes.TELLING_STARTS`

cdef enum:  # the owners of the words in `Parser.words`
    OF_RECORD
    OF_ATTRIBUTE
    OF_DECLARED_TYPE

cdef enum:  # what a word of an attribute stands for
    DATA_TYPE = 1
    STRING_VALUE
    BINARY_VALUE
    ANY_VALUE

cdef enum:
    MOST_ATTRIBUTES = 128
    MOST_TELLING_STARTS = 8
    START_BITS = 10

cdef struct Fields:  # of one object; each set has a bit for each Field
    uint32_t seen
    uint32_t strings
    uint32_t odd  # neither null nor what a format has there
    uint32_t body_line
    uint32_t first_attribute  # in Parser.attributes
    uint32_t attribute_count
    uint32_t sns  # in Parser.inner
    uint32_t metadata
    Text texts[<int>ATTRIBUTES]

cdef struct NamedValue:  # an attribute
    Text name
    Text type
    Text value
    uint8_t value_word
    uint8_t has_lost_type
    uint8_t is_odd  # so that only Python can say whether Publish takes it

cdef struct Parser:
    Cursor cursor
    Dictionary words
    uint32_t telling_starts[MOST_TELLING_STARTS]
    uint32_t telling_fields  # a bit for each Field that starts so
    uint8_t is_known_start[1 << START_BITS]  # by `start_code`, of fields and telling keys
    Buffer keys  # each TopKey of the record
    Buffer items  # the Fields of each element of its Messages, Records or entries
    Buffer inner
    Buffer attributes
    Buffer inner_bitmap  # of JSON inside a string


cdef inline uint32_t bit(Field field) noexcept nogil:
    return <uint32_t>1 << field


cdef inline Text text_of(const Fields* fields, Field field) noexcept nogil:
    """Its data is NULL unless the field is a string."""
    return fields.texts[<int>field] if fields.strings & bit(field) else Text(NULL, 0)


cdef inline uint32_t folded_start(const uint8_t* text) noexcept nogil:
    return (load_word(text) & 0xFFFFFF) | 0x202020


cdef inline size_t start_code(const uint8_t* text) noexcept nogil:
    return mix(folded_start(text)) >> 64 - START_BITS


cdef inline bint is_telling(const Parser* parser, const uint8_t* key) noexcept nogil:
    cdef uint32_t start = folded_start(key), found = 0
    cdef int index
    for index in range(MOST_TELLING_STARTS):
        found |= start == parser.telling_starts[index]
    return found


cdef inline bint repeats_a_name(const NamedValue* attributes, size_t count) noexcept nogil:
    cdef uint64_t mark, marks = 0
    cdef size_t index, earlier
    cdef Text name
    for index in range(count):
        name = attributes[index].name
        mark = <uint64_t>1 << (mix(head_of(name.data, name.size) + name.size) >> 58)
        for earlier in range(index if marks & mark else 0):
            if is_same(attributes[earlier].name, name):
                return True
        marks |= mark
    return False


cdef inline uint8_t* read_attribute(Parser* parser, uint8_t* p, NamedValue* named) noexcept nogil:
    """It must have one type and one value."""
    cdef Cursor* cursor = &parser.cursor
    cdef Text key
    cdef uint32_t word, seen = 0
    named.type.data = named.value.data = NULL
    named.has_lost_type = False
    cdef bint has_more = p[0] == c'{' and enter(cursor, &p, c'}')
    while has_more:
        p = read_key(cursor, p, &key)
        if p == NULL:
            return NULL
        word = find_entry(&parser.words, OF_ATTRIBUTE, key.data, key.size).number
        if word and seen >> word & 1:
            return NULL
        seen |= 1 << word
        if word == 0 or (p[0] == c'n' and word != ANY_VALUE):
            p = skip_value(cursor, p, 0)
        elif p[0] != c'"' or (word != DATA_TYPE and named.value.data != NULL):
            return NULL
        elif word == DATA_TYPE:
            p = read_text(cursor, p, &named.type)
        else:
            p = read_text(cursor, p, &named.value)
            named.value_word = word
        has_more = has_next(cursor, &p, c'}')
    return p if named.type.data != NULL and named.value.data != NULL else NULL


cdef inline uint8_t* read_attributes(Parser* parser, uint8_t* p, Fields* fields) noexcept nogil:
    cdef NamedValue* named
    fields.first_attribute = parser.attributes.size // sizeof(NamedValue)
    fields.attribute_count = 0
    cdef bint has_more = enter(&parser.cursor, &p, c'}')
    while has_more:
        named = <NamedValue*>append(&parser.attributes, sizeof(NamedValue))
        if named == NULL or fields.attribute_count == MOST_ATTRIBUTES:
            return NULL
        p = read_key(&parser.cursor, p, &named.name)
        if p != NULL and p[0] == c'n':
            # Only a DataFrame has these, for the attributes that a row lacks.
            if repeats_a_name(named - fields.attribute_count, fields.attribute_count + 1):
                return NULL
            parser.attributes.size -= sizeof(NamedValue)
            fields.odd |= bit(ATTRIBUTES)
            p = skip_value(&parser.cursor, p, 0)
        elif p != NULL:
            fields.attribute_count += 1
            p = read_attribute(parser, p, named)
        has_more = has_next(&parser.cursor, &p, c'}')
    return p


cdef inline uint8_t* read_inner(Parser* parser, uint8_t* p, uint32_t* index) noexcept nogil:
    index[0] = parser.inner.size // sizeof(Fields)
    cdef Fields* fields = <Fields*>append(&parser.inner, sizeof(Fields))
    return NULL if fields == NULL else read_fields(parser, p, fields, 2)


cdef inline uint8_t* read_items(Parser* parser, uint8_t* p, Fields* wrapper) noexcept nogil:
    cdef Fields* item
    cdef bint has_more = enter(&parser.cursor, &p, c']')
    while has_more:
        if p[0] == c'{':
            item = <Fields*>append(&parser.items, sizeof(Fields))
            p = NULL if item == NULL else read_fields(parser, p, item, 1)
        else:
            wrapper.odd |= bit(RECORDS)
            p = skip_value(&parser.cursor, p, 0)
        has_more = has_next(&parser.cursor, &p, c']')
    return p


cdef inline void clear_fields(Fields* fields) noexcept nogil:
    fields.seen = fields.strings = fields.odd = fields.first_attribute = fields.attribute_count = 0


cdef inline Field __fastcall field_named(
    const Parser* parser, Text key, const uint8_t* value, Fields* fields
) noexcept nogil:
    """OTHER for a key that no format has, which is all that `fields` needs to know of it."""
    cdef Field field
    if parser.is_known_start[start_code(key.data)]:
        field = <Field>find_entry(&parser.words, OF_RECORD, key.data, key.size).number
        if field != OTHER:
            return field
        if is_telling(parser, key.data):
            fields.seen |= bit(TELLING)
            if value[0] == c'"' and (value[1] == c'{' or value[1] == c'\\'):
                fields.odd |= bit(TELLING)  # It may be a `Message`, spelt otherwise.
            return OTHER
    fields.seen |= bit(OTHER)
    return OTHER


cdef inline uint8_t* read_fields(
    Parser* parser, uint8_t* p, Fields* fields, int level
) noexcept nogil:
    """The object at `p`. A record has level 0, its items 1, and what is inside either 2."""
    cdef Cursor* cursor = &parser.cursor
    cdef Text key
    cdef TopKey* kept
    cdef Field field
    cdef uint32_t line
    clear_fields(fields)
    cdef bint has_more = enter(cursor, &p, c'}')
    while has_more:
        line = cursor.line
        p = read_key(cursor, p, &key)
        if p == NULL:
            return NULL
        if level == 0:
            kept = <TopKey*>append(&parser.keys, sizeof(TopKey))
            if kept == NULL:
                return NULL
            kept[0] = TopKey(key.data, key.size, p)
        field = field_named(parser, key, p, fields)
        if field == MESSAGE or field == BODY or field == LAMBDA_BODY:
            fields.body_line = line
        if field == OTHER:
            p = skip_value(cursor, p, 0)
        else:
            p = read_field(parser, p, fields, field, level)
        has_more = has_next(cursor, &p, c'}')
    return p


cdef inline bint read_noted_fields(Parser* parser, Fields* fields) noexcept nogil:
    """`read_fields` for a record whose `keys` the scanner has noted, but with no lines."""
    cdef const TopKey* keys = <TopKey*>parser.keys.data
    cdef Field field
    cdef size_t index
    clear_fields(fields)
    for index in range(parser.keys.size // sizeof(TopKey)):
        field = field_named(
            parser, Text(keys[index].text, keys[index].size), keys[index].value, fields
        )
        if field != OTHER and read_field(parser, keys[index].value, fields, field, 0) == NULL:
            return False
    return True


cdef inline uint8_t* read_field(
    Parser* parser, uint8_t* p, Fields* fields, Field field, int level
) noexcept nogil:
    if fields.seen & bit(field):
        return NULL
    fields.seen |= bit(field)
    if field < ATTRIBUTES:
        if p[0] == c'"':
            fields.strings |= bit(field)
            return read_text(&parser.cursor, p, &fields.texts[<int>field])
    elif field <= LAMBDA_ATTRIBUTES:
        if p[0] == c'{':
            return read_attributes(parser, p, fields)
    elif field <= SNS:
        if p[0] == c'{' and level < 2:
            return read_inner(parser, p, &fields.sns if field == SNS else &fields.metadata)
    elif field <= ENTRIES and p[0] == c'[' and level == 0:
        return read_items(parser, p, fields)
    if field < RESPONSE and (p[0] != c'n' or field >= METADATA):
        fields.odd |= bit(field)
    return skip_value(&parser.cursor, p, 0)


cdef inline void start_record(Parser* parser, uint8_t* free) noexcept nogil:
    parser.keys.size = parser.items.size = parser.inner.size = parser.attributes.size = 0
    parser.cursor.free = free
    parser.cursor.body_keys = 0
