"""Say why a message has no value at a key."""

from __future__ import annotations

from snsfilter.explanation.fields import find
from snsfilter.explanation.reading import Reading
from snsfilter.explanation.result import Cause, CauseKind
from snsfilter.explanation.slips import Slip, likely_key
from snsfilter.policy import Scope
from snsfilter.text import quoted


def absence_cause(path: str, reading: Reading) -> Cause:
    return _unseen_content(path, reading) or _encoded_twice(path, reading) or _absent(path, reading)


def _unseen_content(path: str, reading: Reading) -> Cause | None:
    """The key is there, with something that no condition can test."""
    found = next(find(reading.document, path), None)
    if found and isinstance(found.value, dict):
        problem = "holds an object, and a condition tests only strings, numbers, booleans and null"
    elif found:
        problem = "is an empty array, which counts as absent"
    elif reading.scope is Scope.ATTRIBUTES and path in (reading.attributes or ()):
        problem = "is a Binary attribute, which filters ignore"
    else:
        return None
    return Cause(CauseKind.ABSENT_KEY, f"{quoted(path)} {problem}", path)


def _encoded_twice(path: str, reading: Reading) -> Cause | None:
    for outer, inner in reading.inner_documents.items():
        if any(find(inner, path.removeprefix(f"{outer}."))):
            text = (
                f"{quoted(path)} is absent: {quoted(outer)} is encoded twice, as a string that "
                "holds JSON, and SNS does not look inside a string"
            )
            return Cause(CauseKind.ENCODED_TWICE, text, path)
    return None


def _absent(path: str, reading: Reading) -> Cause:
    where = "the body" if reading.scope is Scope.BODY else "the attributes"
    text = f"{quoted(path)} is absent from {where}"
    likely = likely_key(path, reading.paths)
    if likely is None:
        return Cause(CauseKind.ABSENT_KEY, text, path)
    _, how, words = likely
    kinds = {None: CauseKind.ABSENT_KEY, Slip.CASE: CauseKind.LETTER_CASE}
    return Cause(kinds.get(how, CauseKind.NEAR_SPELLING), f"{text}; there is {words}", path)
