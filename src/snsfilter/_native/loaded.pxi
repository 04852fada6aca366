"""Load a `tree.program.Program`: copy its arrays, and fill the hash tables."""


@cython.final
@cython.internal
@cython.no_gc
cdef class LoadedProgram:
    cdef Program program
    cdef list memory

    def __cinit__(self, source):
        cdef Program* program = &self.program
        self.memory = []
        program.path_count = len(source.paths) // 4 + 1
        program.node_count = len(source.nodes) // 3 - 1
        program.hit_count = len(source.hits) // 3
        program.covering_sieves = source.covering_sieves
        program.text = <uint8_t*>self.copy(source.text)
        program.nodes = <Node*>self.copy(source.nodes)
        program.switches = <Switch*>self.copy(source.switches)
        program.states = <State*>self.copy(source.states)
        program.searches = <Search*>self.copy(source.searches)
        program.pivots = <Pivot*>self.copy(source.pivots)
        program.bounds = <Bound*>self.copy(source.bounds)
        program.checks = <Check*>self.copy(source.checks)
        program.clauses = <Clause*>self.copy(source.clauses)
        program.subscribers = <uint32_t*>self.copy(source.subscribers)
        program.conditions = <Condition*>self.copy(source.conditions)
        program.matchers = <Matcher*>self.copy(source.matchers)
        program.ranges = <Range*>self.copy(source.ranges)
        program.literals = <Literal*>self.copy(source.literals)
        program.borders = <uint32_t*>self.copy(source.borders)
        program.sieves = <Sieve*>self.copy(source.sieves)
        program.rows = <Audience*>self.copy(source.rows)
        program.columns = <Column*>self.copy(source.columns)
        program.hits = <Hit*>self.copy(source.hits)
        program.steps = <Step*>self.copy(source.steps)
        program.targets = <uint32_t*>self.copy(source.targets)
        program.masks = <Mask*>self.copy(source.masks)
        self.fill_dictionary(&program.segments, bytes(source.paths))
        self.fill_dictionary(&program.symbols, bytes(source.symbols))
        self.fill_dictionary(&program.integers, bytes(source.integers))
        self.fill_transitions(bytes(source.transitions))
        self.fill_paths(bytes(source.paths))
        self.fill_tested(bytes(source.tested), bytes(source.spans))

    cdef void* allocate(self, size_t size) except NULL:
        """Zeroed, padded, and freed with this object."""
        cdef bytes block = bytes(size + PADDING)
        self.memory.append(block)
        return <char*>block

    cdef void* copy(self, array) except NULL:
        cdef bytes data = bytes(array)
        return memcpy(self.allocate(len(data)), <char*>data, len(data))

    cdef fill_dictionary(self, Dictionary* table, bytes rows):
        cdef const Word* words = <Word*><char*>rows
        cdef size_t index, count = len(rows) // sizeof(Word)
        cdef const uint8_t* text
        cdef Word word
        table.shift = hash_shift(count)
        table.mask = ~<uint64_t>0 >> table.shift
        table.entries = <Entry*>self.allocate((table.mask + 1) * sizeof(Entry))
        for index in range(count):
            word = words[index]
            text = self.program.text + word.offset
            find_entry(table, word.owner, text, word.size)[0] = Entry(
                head_of(text, word.size), text, word.size, word.owner, word.number
            )
            table.longest = max(table.longest, word.size)

    cdef fill_transitions(self, bytes rows):
        cdef const Transition* listed = <Transition*><char*>rows
        cdef size_t index, count = len(rows) // sizeof(Transition)
        cdef Transitions* table = &self.program.transitions
        table.shift = hash_shift(count)
        table.mask = ~<uint64_t>0 >> table.shift
        table.entries = <Transition*>self.allocate((table.mask + 1) * sizeof(Transition))
        memset(table.entries, 0xFF, (table.mask + 1) * sizeof(Transition))
        for index in range(count):
            find_transition(table, listed[index].state, listed[index].label)[0] = listed[index]

    cdef fill_paths(self, bytes rows):
        cdef const Word* segments = <Word*><char*>rows
        cdef Path* paths = <Path*>self.allocate(self.program.path_count * sizeof(Path))
        cdef size_t index
        cdef Word segment
        for index in range(self.program.path_count - 1):
            segment = segments[index]
            paths[segment.owner].first_bytes |= (
                <uint64_t>1 << (self.program.text[segment.offset] & 63)
                if segment.size
                else ~<uint64_t>0
            )
        self.program.paths = paths

    cdef fill_tested(self, bytes rows, bytes span_rows):
        cdef const Tested* tested = <Tested*><char*>rows
        cdef const Span* spans = <Span*><char*>span_rows
        cdef size_t index, size, count = len(rows) // sizeof(Tested), used = 2
        cdef size_t most_grids = 2 + 2 * min(count, len(span_rows) // sizeof(Span))
        cdef Grid* grids = <Grid*>self.allocate(most_grids * sizeof(Grid))
        cdef Path* path
        cdef int kind
        # Paths with no span share the first two.
        self.load_grid(&grids[0], NULL, 0, False)
        grids[1] = grids[0]
        for index in range(count):
            path = &self.program.paths[tested[index].path]
            path.is_tested, path.string_tests = True, tested[index].string_tests
            if tested[index].span_counts[0] or tested[index].span_counts[1]:
                path.first_grid = used
                for kind in range(2):
                    size = tested[index].span_counts[kind]
                    grids[used] = grids[0]
                    if size:
                        self.load_grid(&grids[used], spans, size, kind)
                    spans += size
                    used += 1
        self.program.grids = grids

    cdef load_grid(self, Grid* grid, const Span* spans, size_t count, bint is_address):
        # Where paths are few, more cells cost little.
        cdef size_t cells = max(64 * count + 1, 2048 // self.program.path_count)
        grid[0] = plan_grid(spans, count, is_address, cells)
        cdef bytes changes = bytes((grid.last_cell + 1) * sizeof(Changes))
        grid.classes = <uint16_t*>self.allocate((grid.last_cell + 1) * sizeof(uint16_t))
        fill_grid(grid, spans, count, is_address, <Changes*><char*>changes)


cdef int hash_shift(entries) except -1:
    """A collision costs a mispredicted branch, so a table is sparse while it fits the cache."""
    return 64 - max(2 * entries, min(8 * entries, 8191), 1).bit_length()
