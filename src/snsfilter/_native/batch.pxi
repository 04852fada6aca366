"""The messages of one batch, and their results."""


@cython.final
@cython.internal
cdef class Batch:
    cdef size_t count
    cdef Message* messages
    cdef int64_t* offsets
    cdef uint8_t* faults
    cdef Buffer memory
    cdef Buffer indexes

    def __cinit__(self, size_t count):
        self.count = count
        self.messages = <Message*>append(
            &self.memory, (count + 1) * (sizeof(Message) + sizeof(int64_t) + 1)
        )
        if self.messages == NULL or reserve(&self.indexes, sizeof(uint32_t)) == NULL:
            raise MemoryError()
        self.offsets = <int64_t*>(self.messages + count)
        self.faults = <uint8_t*>(self.offsets + count + 1)
        self.offsets[0] = 0

    def __dealloc__(self):
        release(&self.memory)
        release(&self.indexes)

    cdef bint route(self, const Topic* topic, Scratch* scratch) noexcept nogil:
        """False when memory runs out."""
        cdef size_t index, size
        cdef int faults
        cdef void* out
        for index in range(self.count):
            faults = route_message(topic, scratch, &self.messages[index], False)
            size = scratch.subscriber_count * sizeof(uint32_t)
            out = append(&self.indexes, size)
            if faults < 0 or out == NULL:
                return False
            memcpy(out, scratch.subscribers, size)
            self.offsets[index + 1] = self.offsets[index] + scratch.subscriber_count
            self.faults[index] = faults
        return True

    cdef tuple result(self):
        return (
            (<char*>self.offsets)[:(self.count + 1) * sizeof(int64_t)],
            (<char*>self.indexes.data)[:self.indexes.size],
            (<char*>self.faults)[:self.count],
        )
