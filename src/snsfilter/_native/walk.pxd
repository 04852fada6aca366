"""Walk the tree with a message's values, and list the subscriptions that it reaches."""

from libc.stdint cimport uint32_t, uint64_t

from .check cimport clause_holds, condition_holds
from .fields cimport link_values, unlink_values
from .lookup cimport follow, reach
from .program cimport Check, Clause, Node, Program
from .scratch cimport Scratch
from .simd cimport lowest_bit


cdef inline void deliver(
    Scratch* scratch, const uint32_t* subscribers, size_t count
) noexcept nogil:
    cdef size_t index, word
    for index in range(count):
        word = subscribers[index] >> 6
        scratch.hits[word] |= <uint64_t>1 << (subscribers[index] & 63)
        scratch.hit_words[word >> 6] |= <uint64_t>1 << (word & 63)


cdef inline void walk(const Program* program, Scratch* scratch) noexcept nogil:
    cdef size_t index, visited = 0
    cdef const Node* node
    cdef const Check* check
    cdef const Clause* clause
    link_values(scratch)
    scratch.reached_count = 0
    reach(scratch, 0)
    while visited < scratch.reached_count:
        node = &program.nodes[scratch.reached[visited]]
        visited += 1
        for index in range(node[0].first_switch, node[1].first_switch):
            follow(program, scratch, &program.switches[index])
        for index in range(node[0].first_check, node[1].first_check):
            check = &program.checks[index]
            if check.first.matcher_count and not condition_holds(program, scratch, &check.first):
                continue
            clause = &program.clauses[check.clause]
            if clause_holds(program, scratch, clause, check.unproved):
                deliver(
                    scratch, program.subscribers + clause.first_subscriber, clause.subscriber_count
                )
    for index in range(visited):
        scratch.is_reached[scratch.reached[index]] = False
    unlink_values(scratch)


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
