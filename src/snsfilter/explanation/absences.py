"""Say why a message has no value at a key."""

from __future__ import annotations

from snsfilter.base.spelling import Difference, similar_keys
from snsfilter.base.text import quoted
from snsfilter.explanation.fields import find
from snsfilter.explanation.message_view import MessageView
from snsfilter.explanation.result import Cause, CauseKind
from snsfilter.explanation.scopes import OTHER_SCOPE, PARTS
from snsfilter.policy import Condition, Scope

_MOST_TRIED = 10
_KINDS = {Difference.CASE: CauseKind.LETTER_CASE, Difference.PARENT: CauseKind.ABSENT_KEY}


def absence_cause(condition: Condition, reading: MessageView, is_in_other_scope: bool) -> Cause:
    return (
        _unseen_content(condition.path, reading)
        or _encoded_twice(condition.path, reading)
        or _absent(condition, reading, is_in_other_scope)
    )


def _unseen_content(path: str, reading: MessageView) -> Cause | None:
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


def _encoded_twice(path: str, reading: MessageView) -> Cause | None:
    for outer, inner in reading.inner_documents.items():
        if any(find(inner, path.removeprefix(f"{outer}."))):
            text = (
                f"{quoted(path)} is absent: {quoted(outer)} is encoded twice, as a string that "
                "holds JSON, and SNS does not look inside a string"
            )
            return Cause(CauseKind.ENCODED_TWICE, text, path)
    return None


def _absent(condition: Condition, reading: MessageView, is_in_other_scope: bool) -> Cause:
    path = condition.path
    text = f"{quoted(path)} is absent from the {PARTS[reading.scope]}"
    for other, how in similar_keys(path, reading.paths)[:_MOST_TRIED]:
        # A key that only looks alike may be another field; a value that fits shows it is not.
        if how in (Difference.CASE, Difference.MARKS) or reading.meets(
            (Condition(other, condition.matchers),)
        ):
            text += f"; there is {quoted(other)}, which {how}"
            return Cause(_KINDS.get(how, CauseKind.NEAR_SPELLING), text, path)
    if is_in_other_scope:
        text += f"; it is in the {PARTS[OTHER_SCOPE[reading.scope]]}, out of the policy's scope"
    return Cause(CauseKind.ABSENT_KEY, text, path)
