"""String patterns as small automata, and the search of their lazy product."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import assert_never

from snsfilter.base.budget import Budget
from snsfilter.policy import matchers as m

Pattern = m.Equals | m.EqualsIgnoreCase | m.Prefix | m.Suffix | m.Wildcard
Token = tuple[str, ...]
"""The spellings that may stand at one place of a pattern. A star has none."""

_STAR: Token = ()
# None of these can be part of an IP address.
_FILLERS = "xzywvuts_-"


class TrieNode:
    """A place in a trie of patterns. Patterns that start alike share their first nodes."""

    __slots__ = ("accepts", "children", "edges", "loops")

    def __init__(self, *, loops: bool = False) -> None:
        self.children: dict[Token, TrieNode] = {}
        self.edges: dict[str, list[TrieNode]] = {}
        self.loops = loops
        self.accepts = False

    def child(self, token: Token) -> TrieNode:
        if token not in self.children:
            child = self.children[token] = TrieNode(loops=token == _STAR)
            for spelling in token:
                node = self
                # One character's upper case can be several, as `SS` is of `ß`.
                for character in spelling[:-1]:
                    between = TrieNode()
                    node.edges.setdefault(character, []).append(between)
                    node = between
                node.edges.setdefault(spelling[-1], []).append(child)
        return self.children[token]


State = frozenset[TrieNode]


def start(patterns: Iterable[Pattern]) -> State:
    """The first state of the automaton that accepts what any of the patterns does."""
    root = TrieNode()
    for pattern in patterns:
        node = root
        for token in _tokens(pattern):
            node = node.child(token)
        node.accepts = True
    return _closed([root])


def example(pattern: Pattern) -> str:
    """A readable string of the pattern's shape."""
    return _FILLERS[0].join(_parts(pattern))


def blend(first: Pattern, second: Pattern) -> str | None:
    """A string that is likely to fit both. None is the proof that no string does."""
    (head, *middle), (other_head, *other_middle) = _parts(first), _parts(second)
    if not middle or not other_middle or _ignores_case(first) or _ignores_case(second):
        return example(first)
    heads = sorted((head, other_head), key=len)
    tails = sorted((middle.pop(), other_middle.pop()), key=len)
    if heads[1].startswith(heads[0]) and tails[1].endswith(tails[0]):
        return "".join((heads[1], *middle, *other_middle, tails[1]))
    return None


def can_spell_with(pattern: Pattern, alphabet: frozenset[str]) -> bool:
    return all(any(map(alphabet.issuperset, token)) for token in _tokens(pattern) if token)


def _parts(pattern: Pattern) -> tuple[str, ...]:
    match pattern:
        case m.Equals(text) | m.EqualsIgnoreCase(text):
            return (text,)
        case m.Prefix(text):
            return (text, "")
        case m.Suffix(text):
            return ("", text)
        case m.Wildcard(parts):
            return parts
        case _:
            assert_never(pattern)


def _ignores_case(pattern: Pattern) -> bool:
    if isinstance(pattern, m.Prefix | m.Suffix):
        return pattern.ignore_case
    return isinstance(pattern, m.EqualsIgnoreCase)


def _tokens(pattern: Pattern) -> list[Token]:
    any_case = _ignores_case(pattern)
    tokens: list[Token] = []
    for part in _parts(pattern):
        tokens += [tuple(dict.fromkeys((c.lower(), c.upper()))) if any_case else (c,) for c in part]
        tokens.append(_STAR)
    return tokens[:-1]


def _closed(nodes: list[TrieNode]) -> State:
    """A star may match nothing, so to be before one is also to be in it."""
    nodes += [node.children[_STAR] for node in nodes if _STAR in node.children]
    for node in nodes:
        if node.loops and node.accepts:
            return _ACCEPTS_ALL
    return frozenset(nodes)


_LAST_STAR = TrieNode(loops=True)
_LAST_STAR.accepts = True
_ACCEPTS_ALL = frozenset([_LAST_STAR])


def step(state: State, character: str, budget: Budget) -> State:
    budget.spend(2 + len(state) // 2)
    nodes = [node for node in state if node.loops]
    for node in state:
        nodes += node.edges.get(character, ())
    return _closed(nodes)


def accepts(state: State, text: str, budget: Budget) -> bool:
    for character in text:
        if not state or state is _ACCEPTS_ALL:
            break
        state = step(state, character, budget)
    return any(node.accepts for node in state)


Product = tuple[State, ...]
"""The state of the banned patterns, and then that of each set of required patterns."""


def advance(product: Product, text: str, budget: Budget) -> Product | None:
    """None when no ending can make a string that starts so acceptable."""
    for character in text:
        product = tuple([step(state, character, budget) for state in product])
        if product[0] is _ACCEPTS_ALL or not all(product[1:]):
            return None
    return product


def is_accepting(product: Product) -> bool:
    banned, *required = (any(node.accepts for node in state) for state in product)
    return not banned and all(required)


def shortest(first: Product, budget: Budget) -> str | None:
    """A shortest non-empty string that the product accepts."""
    came_from: dict[Product, tuple[Product | None, str]] = {}
    queue: deque[Product | None] = deque([None])
    while queue:
        before = queue.popleft()
        for character in _alphabet(before or first):
            after = advance(before or first, character, budget)
            if after is None or after in came_from:
                continue
            came_from[after] = (before, character)
            if is_accepting(after):
                return _path_to(after, came_from)
            queue.append(after)
    return None


def _alphabet(product: Product) -> Sequence[str]:
    """The characters that some pattern expects next, after one that stands for all the rest."""
    expected = {character for state in product for node in state for character in node.edges}
    spare = chain(_FILLERS, filter(is_sendable, map(chr, count(0xC0))))
    filler = next(character for character in spare if character not in expected)
    return [filler, *sorted(filter(is_sendable, expected), key=lambda c: (not c.islower(), c))]


def _path_to(end: Product | None, came_from: dict[Product, tuple[Product | None, str]]) -> str:
    characters = []
    while end is not None:
        end, character = came_from[end]
        characters.append(character)
    return "".join(reversed(characters))


def is_sendable(text: str) -> bool:
    """A policy can hold a lone surrogate, but no message that SNS can read does."""
    return text.isascii() or not any("\ud800" <= character <= "\udfff" for character in text)
