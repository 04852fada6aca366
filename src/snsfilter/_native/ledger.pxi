"""Count the results of blocks, in the order of the input, as `replay.job.Job.route` would."""


cdef enum:  # as `traffic.records.Within`
    IN_FILE
    IN_ARRAY
    IN_WRAPPER

cdef enum:  # as `replay.contexts.Handling`
    UNDECIDED
    HAND_OVER
    ROUTE
    REFUSE
    LEAVE_OUT

cdef enum:
    MOST_WRITTEN = 4 << 20


@cython.final
@cython.internal
cdef class Histograms:
    """Counts by size, for each of many series, in one hash table."""

    cdef bytearray memory
    cdef uint64_t* cells  # each key, which is never zero, and its count
    cdef size_t capacity
    cdef size_t used

    cdef inline int add(self, uint64_t series, uint64_t size, uint64_t count) except -1:
        if 2 * self.used >= self.capacity:
            self.grow()
        cdef uint64_t key = series << 32 | size
        cdef size_t slot = mix(key) >> 32 & self.capacity - 1
        while self.cells[2 * slot] != key and self.cells[2 * slot] != 0:
            slot = slot + 1 & self.capacity - 1
        self.used += self.cells[2 * slot] == 0
        self.cells[2 * slot] = key
        self.cells[2 * slot + 1] += count
        return 0

    cdef grow(self):
        cdef bytearray old_memory = self.memory
        cdef const uint64_t* old = self.cells
        cdef size_t slot, count = self.capacity
        cdef size_t capacity = 4 * count if count else 256
        self.memory = bytearray(2 * capacity * sizeof(uint64_t))
        self.capacity, self.used = capacity, 0
        self.cells = <uint64_t*><char*>self.memory
        for slot in range(count):
            if old[2 * slot]:
                self.add(old[2 * slot] >> 32, <uint32_t>old[2 * slot], old[2 * slot + 1])
        del old_memory

    cdef dict by_series(self):
        cdef dict found = {}
        cdef size_t slot
        cdef uint64_t key
        for slot in range(self.capacity):
            key = self.cells[2 * slot]
            if key:
                found.setdefault(key >> 32, {})[<uint32_t>key] = self.cells[2 * slot + 1]
        return found


@cython.final
@cython.auto_pickle(False)
cdef class Ledger:
    cdef uint64_t[::1] delivered
    cdef uint64_t[::1] exclusive
    cdef uint64_t[::1] dropped
    cdef Histograms sizes
    cdef uint64_t[::1] counterparts
    cdef uint8_t[::1] is_receiver
    cdef bint is_paired
    cdef BlockReader reader
    cdef list buffers
    cdef Observer observer
    # What the latest call of `take` did:
    cdef readonly size_t routed, unrouted, written, first_context
    cdef readonly list unrouted_lines, first_exclusive

    def __cinit__(
        self, BlockReader reader not None, bint measure, counterparts, list buffers, observer
    ):
        cdef size_t count = len(reader.engine.names)
        if (observer is not None) != (reader.model.settings.selection == OBSERVED):
            raise ValueError("blocks are read either for an observer, or for none")
        self.dropped = array("Q", bytes(8 * count + 8))
        self.delivered = array("Q", bytes(8 * count + 8))
        self.exclusive = array("Q", bytes(8 * count + 8))
        self.is_receiver = bytearray(count + 1)
        self.sizes = Histograms() if measure else None
        self.is_paired = counterparts is not None
        if self.is_paired:
            if len(counterparts) != <Py_ssize_t>count or max(counterparts, default=0) > count:
                raise ValueError("each subscription needs a counterpart's index, or their count")
            self.counterparts = array("Q", [*counterparts, count])
        self.reader, self.buffers, self.observer = reader, buffers, observer

    def take(
        self,
        Block block not None,
        size_t start,
        int64_t line,
        int within,
        size_t due,
        size_t most_lines,
        judge,
    ):
        """Count the run of records from byte `start`, which is on `line`; see `Shortcut`.

        It ends before a record that Python must see. The `judge` gives each context's verdict, and
        is told of each refusal. After `due` routed messages it is told where the next one is, and
        says when to be told again.
        """
        cdef const Record* records = <Record*>block.results.records.data
        cdef size_t count = block.results.records.size // sizeof(Record)
        if not block.seek(start):
            return None
        cdef size_t first = block.next_record, at = first, index
        cdef uint8_t* verdicts = <uint8_t*><char*>block.verdicts
        cdef const Row* rows
        cdef const Row* row
        cdef bint is_wanted
        if block.reader is not self.reader:
            raise ValueError("the block is another reader's")
        line -= records[first].line
        self.routed = self.unrouted = self.written = 0
        self.unrouted_lines, self.first_exclusive = [], []
        while at < count and self.written < MOST_WRITTEN:
            if at > first and records[at].link != (BLANKS if within == IN_FILE else COMMA):
                break
            rows = <Row*>block.results.rows.data + records[at].first_row
            is_wanted = within == IN_WRAPPER and not records[at].is_delivery
            for index in range(records[at].row_count):
                if verdicts[rows[index].context] == UNDECIDED:
                    verdicts[rows[index].context] = judge.verdict_on(rows[index].context)
                is_wanted |= verdicts[rows[index].context] <= HAND_OVER
            if is_wanted:
                break
            self.first_context = rows[0].context
            for index in range(records[at].row_count):
                row = &rows[index]
                block.counts[row.context] += 1
                if verdicts[row.context] == REFUSE:
                    judge.refuse(row.context, line + row.line)
                if verdicts[row.context] != ROUTE:
                    continue
                self.add(&block.results, row, line + row.line, most_lines)
                if self.routed == due:
                    due = judge.keep(records[at].start, records[at].end, index, line + row.line)
                self.routed += 1
            at += 1
        if at == first:
            return None
        block.next_record = at
        return records[at - 1].end - start, records[at - 1].end_line - records[first].line

    cdef inline int add(
        self, const Results* results, const Row* row, int64_t line, size_t most_lines
    ) except -1:
        cdef const uint32_t* receivers = <uint32_t*>results.receivers.data
        cdef const Subscriber* subscribers = self.reader.model.settings.subscribers
        cdef Selection selection = self.reader.model.settings.selection
        cdef size_t at, form, end = row.first_receiver + row.receiver_count
        for at in range(end, end + row.dropped_count):
            self.dropped[receivers[at]] += 1
        for at in range(row.first_receiver, end):
            self.delivered[receivers[at]] += 1
        if row.receiver_count == 0:
            self.unrouted += 1
            if self.unrouted <= most_lines:
                self.unrouted_lines.append(line)
        elif self.is_paired:
            self.compare(receivers + row.first_receiver, row.receiver_count, line)
        if self.sizes is not None:
            self.sizes.add(0, row.body_size, 1)
            self.sizes.add(1, row.size, 1)
            for at in range(row.first_receiver, end):
                self.sizes.add(2 + receivers[at], row.size, 1)
        if self.observer is not None:
            self.observe(results.output.text.data, row.outputs)
        elif selection == EACH_DELIVERY or selection == AS_DELIVERED:
            for at in range(row.first_receiver, end):
                form = subscribers[receivers[at]].form if selection == AS_DELIVERED else 0
                self.write(receivers[at], results.output.text.data, &row.outputs[form])
        elif row.outputs[1] != row.outputs[0]:
            self.write(0, results.output.text.data, row.outputs)
        return 0

    cdef int observe(self, const uint8_t* kept, const uint32_t* places) except -1:
        cdef Characters body = Characters(NULL, 0, 0)
        if kept == NULL:
            kept = b""
        if places[2] != NONE:
            body = Characters(kept + places[1], places[2] - places[1], 0)
        if self.observer.add(body, kept + places[0], places[1] - places[0]) < 0:
            raise MemoryError()
        return 0

    cdef int compare(self, const uint32_t* receivers, size_t count, int64_t line) except -1:
        cdef size_t at
        for at in range(count):
            self.is_receiver[receivers[at]] = True
        for at in range(count):
            if not self.is_receiver[self.counterparts[receivers[at]]]:
                self.exclusive[receivers[at]] += 1
                if self.exclusive[receivers[at]] == 1:
                    self.first_exclusive.append((receivers[at], line))
        for at in range(count):
            self.is_receiver[receivers[at]] = False
        return 0

    @cython.boundscheck(True)
    cdef int write(self, Py_ssize_t index, const uint8_t* text, const uint32_t* ends) except -1:
        cdef bytearray buffer = self.buffers[index]
        cdef size_t start = len(buffer), size = ends[1] - ends[0]
        PyByteArray_Resize(buffer, start + size)
        memcpy(<char*>buffer + start, text + ends[0], size)
        self.written += size
        return 0

    def totals(self):
        """Of all that was taken: the deliveries, the exclusive ones, the drops and the sizes."""
        sizes = self.sizes.by_series() if self.sizes is not None else {}
        return list(self.delivered), list(self.exclusive), list(self.dropped), sizes
