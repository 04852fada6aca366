"""Say why a message has no value at a key."""

from __future__ import annotations

from msgspec import Struct

from snsfilter.base.spelling import Difference, similar_keys
from snsfilter.base.text import quoted
from snsfilter.explanation.fields import find
from snsfilter.explanation.message_view import MessageView
from snsfilter.explanation.result import Cause, CauseKind
from snsfilter.explanation.scopes import OTHER_SCOPE, PARTS, moved_key_remedy
from snsfilter.policy import Condition, Scope, traps

_MOST_TRIED = 10
_KINDS = {Difference.CASE: CauseKind.LETTER_CASE, Difference.PARENT: CauseKind.ABSENT_KEY}


class OutOfScope(Struct, frozen=True):
    """The parts of a message that policies of one scope do not see."""

    other_view: MessageView | None
    subject: str | None
    scope_option: str

    def holding(self, condition: Condition, scope: Scope) -> str | None:
        """Where the absent key is instead, and what to do about that."""
        path, view, part = condition.path, self.other_view, PARTS[OTHER_SCOPE[scope]]
        if view and view.values(path):
            return f"it is in the {part}, out of the policy's scope"
        if traps.is_subject(path) and (self.subject is not None or path == "Subject"):
            return f"{traps.SUBJECT_IS_UNSEEN}: {traps.subject_remedy(scope)}"
        if view and (other := traps.counterpart(path, view.paths)):
            value = view.values(other)[0]
            remedy = moved_key_remedy(condition, scope, self.scope_option, other, value)
            return f"{quoted(other)} is in the {part}: {remedy}"
        return None


def absence_cause(condition: Condition, view: MessageView, outside: OutOfScope) -> Cause:
    return (
        _unseen_content(condition.path, view)
        or _encoded_twice(condition.path, view)
        or _absent(condition, view, outside)
    )


def _unseen_content(path: str, view: MessageView) -> Cause | None:
    """The key is there, with something that no condition can test."""
    found = next(find(view.document, path), None)
    if found and isinstance(found.value, dict):
        inner = next((each for each in view.paths if each.startswith(f"{path}.")), None)
        problem = f"holds an object; {traps.object_remedy(inner)}"
    elif found:
        problem = "is an empty array, which counts as absent"
    elif view.scope is Scope.ATTRIBUTES and path in (view.attributes or ()):
        problem = "is a Binary attribute, which filters ignore"
    else:
        return None
    return Cause(CauseKind.ABSENT_KEY, f"{quoted(path)} {problem}", path)


def _encoded_twice(path: str, view: MessageView) -> Cause | None:
    for outer, inner in view.inner_documents.items():
        if any(find(inner, path.removeprefix(f"{outer}."))):
            text = (
                f"{quoted(path)} is absent: {quoted(outer)} is encoded twice, as a string that "
                "holds JSON, and SNS does not look inside a string"
            )
            return Cause(CauseKind.ENCODED_TWICE, text, path)
    return None


def _absent(condition: Condition, view: MessageView, outside: OutOfScope) -> Cause:
    path = condition.path
    text = f"{quoted(path)} is absent from the {PARTS[view.scope]}"
    for other, how in similar_keys(path, view.paths)[:_MOST_TRIED]:
        # A key that only looks alike may be another field; a value that fits shows it is not.
        if how in (Difference.CASE, Difference.MARKS) or view.meets(
            (Condition(other, condition.matchers),)
        ):
            text += f"; there is {quoted(other)}, which {how}"
            return Cause(_KINDS.get(how, CauseKind.NEAR_SPELLING), text, path)
    if place := outside.holding(condition, view.scope):
        text += f"; {place}"
    elif trap := traps.absence_trap(condition.matchers):
        text += f"; {trap[0]}: {trap[1]}"
    return Cause(CauseKind.ABSENT_KEY, text, path)
