"""What the record reader, which is another extension, takes from an `Engine`."""

from .message cimport Message, Topic
from .scratch cimport Scratch


cdef const Topic* topic_in(engine) except NULL
cdef Scratch* scratch_for(engine) except NULL
cdef int route_one(
    const Topic* topic, Scratch* scratch, const Message* message, bint is_scanned
) noexcept nogil
