"""Take the messages out of a parsed record, as `traffic.formats` does, if it is a plain one."""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcmp, memset

from .buffer cimport Buffer, append
from .cursor cimport Text, is_word
from .inside cimport IS_JSON, UNSURE, Validity, read_fields_in, validity_of
from .plain cimport exponent_of, is_string, needs_escapes
from .record cimport (
    ATTRIBUTES,
    BODY,
    DEDUPLICATION_ID,
    DIGEST,
    ENTRIES,
    EVENT_SOURCE,
    GROUP_ID,
    LAMBDA_ATTRIBUTES,
    LAMBDA_BODY,
    LAMBDA_CERTIFICATE,
    LAMBDA_METADATA,
    LAMBDA_RECEIPT,
    LAMBDA_UNSUBSCRIBE,
    MESSAGE,
    MESSAGE_ID,
    MESSAGES,
    METADATA,
    OF_DECLARED_TYPE,
    OTHER,
    RECEIPT,
    RECORDS,
    RESPONSE,
    RESPONSE_IN_JAVASCRIPT,
    SNS,
    STRUCTURE,
    SUBJECT,
    TARGET_ARN,
    TELLING,
    TIMESTAMP,
    TOPIC_ARN,
    TYPE,
    Field,
    Fields,
    NamedValue,
    Parser,
    bit,
    text_of,
)
from .simd cimport find_pair
from .tables cimport find_entry
from .tokens cimport skip_space


cdef enum RecordKind:  # in the order of `traffic.formats.RecordKind`
    PUBLISH
    BATCH
    ENVELOPE
    SQS_ENVELOPED
    SQS_RAW
    LAMBDA_SNS
    LAMBDA_SQS_ENVELOPED
    LAMBDA_SQS_RAW
    BARE_BODY

cdef enum InputFormat:  # in the order of `traffic.formats.INPUT_FORMATS`
    AS_ANY
    AS_PUBLISH
    AS_ENVELOPE
    AS_SQS_ENVELOPED
    AS_SQS_RAW
    AS_LAMBDA_SNS
    AS_BODY

cdef struct Published:  # a message; the data of a Text that it lacks is NULL
    RecordKind kind
    bint has_lost_attributes
    bint has_lost_types
    bint is_structured
    uint32_t line
    uint32_t first_attribute
    uint32_t attribute_count
    Text body
    Text topic
    Text subject
    Text group_id
    Text deduplication_id
    Text message_id
    Text timestamp

cdef struct Unpacker:
    Parser parser
    InputFormat format
    const Text* types  # `String.Array`, then each declared type, by its number in Parser.words
    Buffer messages


cdef inline bint has_only(const Fields* fields, uint32_t allowed) noexcept nogil:
    return not fields.seen & ~allowed


cdef inline bint has_all(const Fields* fields, uint32_t wanted) noexcept nogil:
    return fields.seen & wanted == wanted


cdef inline Published* add_message(
    Unpacker* unpacker, RecordKind kind, const Fields* fields, Field body
) noexcept nogil:
    """With its body and its attributes, or NULL."""
    cdef bint is_lambdas = body == LAMBDA_BODY
    if fields.odd or fields.seen & bit(ATTRIBUTES if is_lambdas else LAMBDA_ATTRIBUTES):
        return NULL
    cdef Published* message = <Published*>append(&unpacker.messages, sizeof(Published))
    if message == NULL or not fields.strings & bit(body):
        return NULL
    memset(message, 0, sizeof(Published))
    message.kind = kind
    message.body = fields.texts[<int>body]
    message.line = fields.body_line
    message.first_attribute = fields.first_attribute
    message.attribute_count = fields.attribute_count
    return message


cdef inline void take_ids(Published* message, const Fields* fields) noexcept nogil:
    message.group_id = text_of(fields, GROUP_ID)
    message.deduplication_id = text_of(fields, DEDUPLICATION_ID)


cdef inline bint add_request(
    Unpacker* unpacker, RecordKind kind, const Fields* fields, Text topic
) noexcept nogil:
    cdef Published* message = add_message(unpacker, kind, fields, MESSAGE)
    if message == NULL or fields.seen & bit(TELLING):
        return False
    message.is_structured = fields.strings & bit(STRUCTURE) != 0
    if message.is_structured and not is_word(fields.texts[<int>STRUCTURE], "json", 4):
        return False
    message.topic = topic if topic.size else text_of(fields, TARGET_ARN)
    message.subject = text_of(fields, SUBJECT)
    take_ids(message, fields)
    return True


cdef inline bint add_batch(Unpacker* unpacker, const Fields* fields) noexcept nogil:
    cdef const Fields* entries = <Fields*>unpacker.parser.items.data
    cdef size_t index
    for index in range(unpacker.parser.items.size // sizeof(Fields)):
        if not add_request(unpacker, BATCH, &entries[index], text_of(fields, TOPIC_ARN)):
            return False
    return not fields.odd


cdef inline bint is_notification(const Fields* fields) noexcept nogil:
    return is_word(text_of(fields, TYPE), "Notification", 12)


cdef inline bint is_envelope(const Fields* fields) noexcept nogil:
    return has_all(fields, bit(TOPIC_ARN) | bit(MESSAGE)) and is_notification(fields)


cdef inline Published* add_notification(
    Unpacker* unpacker, RecordKind kind, const Fields* fields
) noexcept nogil:
    cdef Published* message = add_message(unpacker, kind, fields, MESSAGE)
    if message == NULL or (fields.seen & bit(TYPE) and not is_notification(fields)):
        return NULL
    message.topic = text_of(fields, TOPIC_ARN)
    if text_of(fields, SUBJECT).size:
        message.subject = text_of(fields, SUBJECT)
    message.message_id = text_of(fields, MESSAGE_ID)
    message.timestamp = text_of(fields, TIMESTAMP)
    take_ids(message, fields)
    return message if kind != LAMBDA_SNS or restore_types(unpacker, message) else NULL


cdef inline bint restore_types(Unpacker* unpacker, Published* message) noexcept nogil:
    """As `traffic.lost_types` does."""
    cdef NamedValue* named
    cdef size_t index
    cdef uint32_t declared
    cdef Text value
    cdef Validity validity
    for index in range(message.first_attribute, message.first_attribute + message.attribute_count):
        named = <NamedValue*>unpacker.parser.attributes.data + index
        if not is_string(named):
            continue
        value = named.value
        declared = find_entry(
            &unpacker.parser.words, OF_DECLARED_TYPE, named.name.data, named.name.size
        ).number
        if declared:
            if exponent_of(value) >= 0 or not is_word(unpacker.types[declared], "Number", 6):
                named.type = unpacker.types[declared]
        elif exponent_of(value) >= 0:
            named.has_lost_type = True
        elif skip_space(value.data)[0] == c'[':
            validity = validity_of(&unpacker.parser, value)
            if validity == UNSURE:
                return False
            named.has_lost_type = validity == IS_JSON
            if validity == IS_JSON and needs_escapes(value):
                named.type = unpacker.types[0]
        message.has_lost_types |= named.has_lost_type
    return True


cdef inline bint names_a_topic(Text body) noexcept nogil:
    cdef const uint8_t* end = body.data + body.size
    cdef const uint8_t* p = find_pair(body.data, end, c'"', 1, c'T')
    while p < end and memcmp(p, b'"TopicArn"', 10) != 0:
        p = find_pair(p + 1, end, c'"', 1, c'T')
    return p + 10 <= end


cdef inline bint add_queued(
    Unpacker* unpacker, const Fields* item, bint shows_attributes
) noexcept nogil:
    cdef bint is_lambdas = item.seen & bit(LAMBDA_BODY) != 0
    cdef Field body = LAMBDA_BODY if is_lambdas else BODY
    cdef Fields envelope
    cdef const Fields* metadata
    cdef Published* message
    if item.odd or item.seen & bit(METADATA if is_lambdas else LAMBDA_METADATA):
        return False
    if not item.strings & bit(body):
        return False
    envelope.seen = 0
    if unpacker.format != AS_SQS_RAW and names_a_topic(item.texts[<int>body]):
        if not read_fields_in(&unpacker.parser, item.texts[<int>body], &envelope):
            return False
    if has_all(&envelope, bit(TYPE) | bit(TOPIC_ARN)):
        if not is_envelope(&envelope):
            return False
        message = add_notification(
            unpacker, LAMBDA_SQS_ENVELOPED if is_lambdas else SQS_ENVELOPED, &envelope
        )
        if message == NULL or envelope.seen & (bit(GROUP_ID) | bit(DEDUPLICATION_ID)):
            return False
        message.line = item.body_line
    else:
        message = add_message(unpacker, LAMBDA_SQS_RAW if is_lambdas else SQS_RAW, item, body)
        if message == NULL or unpacker.format == AS_SQS_ENVELOPED:
            return False
        message.has_lost_attributes = not (
            is_lambdas or shows_attributes or item.seen & bit(ATTRIBUTES)
        )
    if item.seen & (bit(METADATA) | bit(LAMBDA_METADATA)):
        metadata = <Fields*>unpacker.parser.inner.data + item.metadata
        take_ids(message, metadata)
        return not metadata.odd
    return True


cdef inline bint may_be_delivery(const Fields* item) noexcept nogil:
    """`traffic.formats.is_delivery`, but for what is inside `Sns`."""
    if item.seen & bit(BODY) and item.seen & (bit(RECEIPT) | bit(DIGEST)):
        return True
    if item.seen & bit(LAMBDA_BODY):
        if item.seen & bit(LAMBDA_RECEIPT) or is_word(text_of(item, EVENT_SOURCE), "aws:sqs", 7):
            return True
    return item.seen & bit(SNS) != 0


cdef inline bint add_deliveries(
    Unpacker* unpacker, const Fields* items, size_t count
) noexcept nogil:
    cdef const Fields* inner = <Fields*>unpacker.parser.inner.data
    cdef bint shows_attributes = False
    cdef size_t index
    for index in range(count):
        if not may_be_delivery(&items[index]) or items[index].odd:
            return False
        if has_all(&items[index], bit(ATTRIBUTES) | bit(LAMBDA_ATTRIBUTES)):
            return False
        shows_attributes |= items[index].seen & bit(ATTRIBUTES) and items[index].attribute_count
    for index in range(count):
        if items[index].seen & bit(SNS):
            if add_notification(unpacker, LAMBDA_SNS, &inner[items[index].sns]) == NULL:
                return False
        elif unpacker.format == AS_LAMBDA_SNS:
            return False
        elif not add_queued(unpacker, &items[index], shows_attributes):
            return False
    return True


cdef inline bint add_body(Unpacker* unpacker, Text record) noexcept nogil:
    cdef Published* message = <Published*>append(&unpacker.messages, sizeof(Published))
    if message != NULL:
        memset(message, 0, sizeof(Published))
        message.kind, message.body, message.has_lost_attributes = BARE_BODY, record, True
    return message != NULL


cdef inline bint unpack(Unpacker* unpacker, const Fields* fields, Text record) noexcept nogil:
    """Fill `unpacker.messages`. Whether a bare body is a lookalike is left for Python to say."""
    cdef InputFormat format = unpacker.format
    cdef const Fields* items = <Fields*>unpacker.parser.items.data
    cdef size_t index, count = unpacker.parser.items.size // sizeof(Fields)
    cdef uint32_t arrays = fields.seen & (bit(MESSAGES) | bit(RECORDS) | bit(ENTRIES))
    cdef uint32_t of_publish = (bit(TYPE) - bit(MESSAGE)) | bit(ATTRIBUTES)
    cdef bint is_lambdas = fields.seen & (bit(LAMBDA_UNSUBSCRIBE) | bit(LAMBDA_CERTIFICATE)) != 0
    unpacker.messages.size = 0
    if format == AS_BODY:
        return add_body(unpacker, record)
    if arrays & bit(ENTRIES):
        if format > AS_PUBLISH or not has_only(fields, bit(ENTRIES) | bit(TOPIC_ARN)):
            return False
        return add_batch(unpacker, fields)
    if format == AS_PUBLISH or (fields.strings & bit(MESSAGE) and has_only(fields, of_publish)):
        if format > AS_PUBLISH:
            return False
        return add_request(unpacker, PUBLISH, fields, text_of(fields, TOPIC_ARN))
    if format == AS_ENVELOPE or has_all(fields, bit(TYPE) | bit(TOPIC_ARN)):
        if format > AS_ENVELOPE or not is_envelope(fields):
            return False
        return add_notification(unpacker, LAMBDA_SNS if is_lambdas else ENVELOPE, fields) != NULL
    if may_be_delivery(fields):
        return not arrays and add_deliveries(unpacker, fields, 1)
    cdef bint is_bare = has_only(fields, arrays | bit(RESPONSE) | bit(RESPONSE_IN_JAVASCRIPT))
    for index in range(count):
        if may_be_delivery(&items[index]):
            if fields.odd or arrays != bit(RECORDS) and (
                arrays != bit(MESSAGES) or format == AS_LAMBDA_SNS
            ):
                return False
            return add_deliveries(unpacker, items, count)
        if is_bare and items[index].seen & (bit(BODY) | bit(LAMBDA_BODY)):
            return False
    if fields.odd & bit(TELLING) and not fields.seen & bit(OTHER):
        return False
    return format == AS_ANY and (count or not is_bare) and add_body(unpacker, record)


cdef inline NamedValue* attributes_of(
    const Unpacker* unpacker, const Published* message
) noexcept nogil:
    if message.attribute_count == 0:
        return NULL
    return <NamedValue*>unpacker.parser.attributes.data + message.first_attribute


cdef inline bint stands_alone(const Published* message) noexcept nogil:
    return (1 << PUBLISH | 1 << ENVELOPE | 1 << LAMBDA_SNS | 1 << BARE_BODY) >> message.kind & 1


cdef inline bint has_sure_lines(const Unpacker* unpacker, bint is_tall) noexcept nogil:
    """Whether `traffic.reader` would find each body on the same line."""
    cdef size_t count = unpacker.messages.size // sizeof(Published)
    return count == 1 or not is_tall or unpacker.parser.cursor.body_keys == count


cdef inline bint may_be_lookalike(
    const Unpacker* unpacker, const Fields* fields, const Published* found
) noexcept nogil:
    if found.kind != BARE_BODY or unpacker.format != AS_ANY:
        return False
    return fields.seen & (bit(TELLING) | unpacker.parser.telling_fields) != 0
