"""Walk the tree with a message's values, and list the subscriptions that it reaches."""

from libc.stdint cimport uint32_t, uint64_t

from .buffer cimport reserve
from .check cimport check_holds, deliver_to
from .fields cimport container_count, link_values, unlink_values
from .lookup cimport follow_all, reach
from .program cimport BY_ABSENCE, BY_PRESENCE, Node, Program, Switch
from .scratch cimport OK, OUT_OF_MEMORY, Reached, Scratch, Status, Tally, Value
from .sieve cimport sift
from .simd cimport lowest_bit, prefetch


cdef enum:
    # The tree may read an array once for each node and check, and sieves read it once each. They
    # win when a message has so many more values than paths, for each of them.
    REPEATS_FOR_A_SIEVE = 8


cdef inline Status walk(const Program* program, Scratch* scratch) noexcept nogil:
    cdef size_t index
    if scratch.has_choice:
        if reserve(&scratch.tallies, container_count(scratch) * sizeof(Tally)) == NULL:
            return OUT_OF_MEMORY
    cdef size_t repeats = link_values(scratch)
    if 0 < program.covering_sieves * REPEATS_FOR_A_SIEVE <= repeats:
        for index in range(program.covering_sieves):
            sift(program, scratch, &program.sieves[index])
    else:
        walk_tree(program, scratch)
    unlink_values(program, scratch)
    return OK


cdef inline void __stdcall walk_tree(const Program* program, Scratch* scratch) noexcept nogil:
    """Checks wait until every node is reached, so that their rows arrive from memory meanwhile."""
    cdef Reached reached = Reached(scratch.reached, scratch.is_reached, 0)
    cdef size_t index, visited = 0
    cdef const Node* node
    cdef const Switch* switch
    cdef Value* value
    reach(&reached, 0)
    while visited < reached.count:
        node = &program.nodes[reached.targets[visited]]
        visited += 1
        prefetch(program.checks + node.first_check, 0)
        prefetch(program.checks + node.first_check, 64)
        for index in range(node[0].first_switch, node[1].first_switch):
            switch = &program.switches[index]
            value = scratch.first_value[switch.path]
            if switch.lookup < BY_PRESENCE:
                follow_all(program, &reached, switch, value)
            elif (value == NULL) == (switch.lookup == BY_ABSENCE):
                reach(&reached, switch.start)
    for visited in range(reached.count):
        node = &program.nodes[reached.targets[visited]]
        reached.is_listed[reached.targets[visited]] = False
        for index in range(node[0].first_check, node[1].first_check):
            if check_holds(program, scratch, &program.checks[index]):
                deliver_to(program, scratch, &program.checks[index].audience)
        for index in range(node[0].first_sieve, node[1].first_sieve):
            sift(program, scratch, &program.sieves[index])


cdef inline void collect(Scratch* scratch) noexcept nogil:
    """Move the hits, in order and each once, to `scratch.subscribers`."""
    cdef size_t group, word, count = 0
    cdef uint64_t words, bits
    for group in range(scratch.hit_word_count):
        words = scratch.hit_words[group]
        scratch.hit_words[group] = 0
        while words:
            word = group * 64 + lowest_bit(words)
            words &= words - 1
            bits = scratch.hits[word]
            scratch.hits[word] = 0
            while bits:
                scratch.subscribers[count] = word * 64 + lowest_bit(bits)
                count += 1
                bits &= bits - 1
    scratch.subscriber_count = count
