"""Learn the values that a workspace or stage may have, from what the code tests it against."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct, field

from snsfilter.sources.probe import PROBE, values_fitting
from snsfilter.sources.stages import stage_in
from snsfilter.sources.terraform.deployments import Evaluation
from snsfilter.sources.terraform.evaluator import INDEX
from snsfilter.sources.terraform.switches import has_valid_policies, texts_of
from snsfilter.sources.terraform.values import Either, PartialText, UnknownValue, Value, known_text

_TESTS = (
    *(INDEX, "lookup({}, {})", "lookup({}, {}, {})", "contains({}, {})"),
    *("({} == {})", "({} != {})"),
)
_READING = ("file(", "templatefile(")


class TestedNames(Struct):
    expression: str
    names: set[str] = field(default_factory=set)
    has_other_use: bool = False
    """It is tested in a way that shows no names."""
    _of_files: set[str] = field(default_factory=set)

    def note_use(self, pattern: str, operands: Sequence[Value]) -> None:
        key = next(filter(None, map(self._probed, operands[:2])), "")
        tested = [each for each in operands[:2] if not isinstance(each, UnknownValue)]
        is_test = pattern in _TESTS and bool(tested)
        found = set(values_fitting(key, texts_of(tested[0])) if is_test else ())
        if pattern.startswith(_READING) and isinstance(files := operands[-1], Either):
            found = set(values_fitting(key, filter(None, map(known_text, files.arms))))
            self._of_files |= found
        self.names |= found
        self.has_other_use |= not (found or (is_test and key == PROBE))

    def _probed(self, value: Value) -> str | None:
        """With `PROBE` for the expression, if nothing else in it is unknown."""
        parts = value.parts if isinstance(value, PartialText) else [value]
        holes = [each for each in parts if not isinstance(each, str)]
        if all(isinstance(x, UnknownValue) and x.expression == self.expression for x in holes):
            return "".join(each if isinstance(each, str) else PROBE for each in parts)
        return None

    def is_plausible(self, name: str, evaluation: Evaluation) -> bool:
        """A folder may hold other files than those of environments."""
        return name not in self._of_files or bool(stage_in(name)) or has_valid_policies(evaluation)
