"""Whether a `Message` object is so ordinary that Publish is sure to take it."""


cdef enum:
    ARN_COLONS = 5
    # No topic takes more. Routing the body checks the limit of a topic that is known.
    LARGEST_MESSAGE = 1 << 20


cdef inline Text ascii_of(PyObject* text) noexcept:
    """Empty unless it is exactly a `str` of ASCII."""
    if not is_str(text) or not PyUnicode_IS_ASCII(text):
        return Text(<uint8_t*>b"", 0)
    return Text(<uint8_t*>PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text))


cdef inline size_t plain_attribute_size(PyObject* name, PyObject* attribute) noexcept:
    cdef Py_ssize_t place = 0
    cdef PyObject* key
    cdef PyObject* value
    cdef NamedValue named
    named.name, named.value_word = ascii_of(name), STRING_VALUE
    named.type = named.value = Text(<uint8_t*>b"", 0)
    if not is_dict(attribute):
        return 0
    while next_item(attribute, &place, &key, &value):
        if is_word(ascii_of(key), "DataType", 8):
            named.type = ascii_of(value)
        elif is_word(ascii_of(key), "StringValue", 11):
            named.value = ascii_of(value)
        else:
            return 0
    cdef AttributeType kind = kind_of(&named)
    return attribute_size(&named, kind) if is_plain_attribute(&named, kind) else 0


cdef bint is_plain_message(message) except -1:
    """Its IDs and its lost facts are not looked at."""
    cdef Py_ssize_t place = 0
    cdef PyObject* name
    cdef PyObject* attribute
    body, attributes = message.body, message.attributes
    topic, subject = message.topic, message.subject
    if type(body) is not str or not body or type(attributes) is not dict or message.structure:
        return False
    if topic is not None and (type(topic) is not str or (<str>topic).count(":") < ARN_COLONS):
        return False
    if subject is not None and not is_plain_subject(ascii_of(<PyObject*>subject)):
        return False
    cdef size_t added, size = most_bytes(characters_of(<PyObject*>body))
    while next_item(<PyObject*>attributes, &place, &name, &attribute):
        added = plain_attribute_size(name, attribute)
        if added == 0:
            return False
        size += added
    return size <= LARGEST_MESSAGE
