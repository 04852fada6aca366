"""Take a message out of Python objects, so that routing it needs no GIL."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from cpython.object cimport PyObject
from libc.stdint cimport uint8_t
from libc.string cimport memcmp, memset

from .buffer cimport PADDING, Buffer, reserve
from .message cimport (
    ARRAY_TYPE,
    BINARY_TYPE,
    NUMBER_TYPE,
    STRING_TYPE,
    UNKNOWN_TYPE,
    Attribute,
    AttributeType,
)
from .strings cimport Characters, most_bytes, put_utf8


cdef extern from "Python.h":
    # These take borrowed pointers, which the declarations in `cpython` would count references to.
    bint is_dict "PyDict_CheckExact"(PyObject* candidate)
    bint is_str "PyUnicode_CheckExact"(PyObject* candidate)
    Py_ssize_t dict_size "PyDict_GET_SIZE"(PyObject* items)
    int next_item "PyDict_Next"(
        PyObject* items, Py_ssize_t* place, PyObject** key, PyObject** value
    )
    bint PyUnicode_IS_ASCII(PyObject* text)
    void* PyUnicode_DATA(PyObject* text)
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject* text)
    int PyUnicode_KIND(PyObject* text)

cdef enum:
    # 256 times what SNS takes. Even as UTF-8, every size then fits 32 bits.
    MAX_CHARACTERS = 1 << 28
    # Stands for a size that only Python can tell. It is past what any topic takes.
    UNMEASURED = 1 << 24


cdef inline Characters characters_of(PyObject* text) noexcept:
    return Characters(
        PyUnicode_DATA(text),
        PyUnicode_GET_LENGTH(text),
        0 if PyUnicode_IS_ASCII(text) else PyUnicode_KIND(text),
    )


cdef inline int check_size(size_t count) except -1:
    if count > MAX_CHARACTERS:
        raise ValueError(f"a body or attribute of {count:,} characters is too long to route")
    return 0


cdef inline object immutable(body):
    """A `bytes` or `str` with the body's text."""
    if isinstance(body, (bytes, str)):
        return body
    if isinstance(body, (bytearray, memoryview)):
        return bytes(body)
    raise TypeError(f"a body is the message's text, as str or bytes, not {type(body).__name__}")


cdef inline int view_body(body, Characters* view) except -1:
    """`body` comes from `immutable`, and must outlive the view."""
    if isinstance(body, bytes):
        view[0] = Characters(PyBytes_AS_STRING(body), PyBytes_GET_SIZE(body), 0)
    else:
        view[0] = characters_of(<PyObject*>body)
    return check_size(view.count)


cdef inline bint spells(Characters text, const char* word, size_t size) noexcept nogil:
    return text.count == size and text.width == 0 and memcmp(text.data, word, size) == 0


cdef inline AttributeType type_named(Characters name) noexcept nogil:
    """Any label counts as its base type, except `Array`."""
    if spells(name, "String.Array", 12) or spells(name, "Number.Array", 12):
        return ARRAY_TYPE
    cdef uint8_t start[7 * 4 + PADDING]
    name.count = min(name.count, <size_t>7)
    cdef Characters base = Characters(name.data, name.count, 0)
    if name.width:
        base = Characters(&start[0], put_utf8(start, name) - &start[0], 0)
    if base.count == 7 and (<const uint8_t*>base.data)[6] == c'.':
        base.count = 6
    if spells(base, "String", 6):
        return STRING_TYPE
    if spells(base, "Number", 6):
        return NUMBER_TYPE
    return BINARY_TYPE if spells(base, "Binary", 6) else UNKNOWN_TYPE


cdef inline int pack(Buffer* packed, PyObject* name, AttributeType kind, PyObject* text) except -1:
    cdef Characters name_view = characters_of(name), text_view = characters_of(text)
    check_size(max(name_view.count, text_view.count))
    if not pack_characters(packed, name_view, kind, text_view):
        raise MemoryError()
    return 0


cdef inline bint pack_characters(
    Buffer* packed, Characters name_view, AttributeType kind, Characters text_view
) noexcept nogil:
    """Append one attribute, as `message.Attribute` describes. False when memory runs out."""
    cdef Attribute* attribute = <Attribute*>reserve(
        packed, sizeof(Attribute) + most_bytes(name_view) + most_bytes(text_view) + 8 + PADDING
    )
    if attribute == NULL:
        return False
    cdef uint8_t* start = put_utf8(<uint8_t*>(attribute + 1), name_view)
    cdef uint8_t* end = put_utf8(start, text_view)
    end[0] = c'"'
    end += kind == STRING_TYPE
    memset(end, 0, PADDING)
    attribute.size = (end - <uint8_t*>attribute + 4) & ~3
    attribute.name_size = start - <uint8_t*>(attribute + 1)
    attribute.text_size = end - start
    attribute.type = kind
    packed.size += attribute.size
    return True


cdef inline bint read_plain_dicts(PyObject* attributes, Buffer* packed, size_t* size) except -1:
    """Pack attributes made of exactly `dict` and `str`, or with no buffer just check their shape.

    Adds to `size` at least what Publish counts for them.
    Returns False at anything else. No Python code runs here, so nothing can change the dicts.
    """
    cdef Py_ssize_t place = 0, inner_place
    cdef PyObject* name
    cdef PyObject* attribute
    cdef PyObject* key
    cdef PyObject* value
    cdef PyObject* found[4]
    cdef PyObject** pair
    cdef Characters field
    cdef AttributeType kind
    if not is_dict(attributes):
        return False
    for _ in range(dict_size(attributes)):
        next_item(attributes, &place, &name, &attribute)
        if not is_str(name) or not is_dict(attribute):
            return False
        memset(found, 0, sizeof(found))
        inner_place = 0
        while not (found[0] and found[1]) and next_item(attribute, &inner_place, &key, &value):
            if not is_str(key):
                return False
            field = characters_of(key)
            if spells(field, "DataType", 8):
                found[0] = value
            elif spells(field, "StringValue", 11):
                found[1] = value
            elif spells(field, "Type", 4):
                found[2] = value
            elif spells(field, "Value", 5):
                found[3] = value
        pair = &found[0] if found[0] else &found[2]
        if pair[0] == NULL or not is_str(pair[0]):
            return False
        kind = type_named(characters_of(pair[0]))
        if kind == BINARY_TYPE:
            size[0] += UNMEASURED
        else:
            if pair[1] == NULL or not is_str(pair[1]):
                return False
            size[0] += (
                most_bytes(characters_of(name))
                + most_bytes(characters_of(pair[0]))
                + most_bytes(characters_of(pair[1]))
            )
            if packed != NULL:
                pack(packed, name, kind, pair[1])
    return True
