"""An answer about texts with symbols holds, whatever the symbols stand for."""

import random
from fnmatch import fnmatchcase

from snsfilter.sns.symbols import equal, like, symbol, tag, word

VALUES = {symbol(1): ["", "a", "b:", "a.b"], symbol(2): ["", "b", ":a"], word(1): ["", "a", "ab"]}


def test_no_answer_is_wrong():
    chosen, answers = random.Random(1), set()
    for _ in range(3000):
        one = "".join(chosen.choices([*"ab:.*?", *VALUES], k=chosen.randrange(5)))
        other = "".join(chosen.choices([*"ab:.", *VALUES], k=chosen.randrange(5)))
        values = {ord(key): chosen.choice(each) for key, each in VALUES.items()}
        pattern, text = one.translate(values), other.translate(values)
        assert equal(one, other) in (None, pattern == text), (one, other)
        assert like(one, other) in (None, fnmatchcase(text, pattern)), (one, other)
        answers.add(like(one, other))
    assert answers == {True, False, None}


def test_tags_tell_things_apart_only_within_a_family():
    assert equal(symbol(1) + tag(1, 1), symbol(2) + tag(1, 2)) is False
    assert equal(symbol(1) + tag(1, 1), symbol(2) + tag(2, 2)) is None
    assert equal("work" + tag(1, 1), "work" + tag(1, 2)) is None
    assert like("w*", "work" + tag(1, 1)) is True
