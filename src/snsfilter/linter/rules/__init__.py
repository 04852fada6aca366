"""The rules. Importing a module registers those in it."""

from collections.abc import Iterable
from importlib import import_module

from snsfilter.base.errors import InputError, Span
from snsfilter.base.spelling import nearest
from snsfilter.base.text import quoted
from snsfilter.linter.registry import RULES, Rule

_MODULES = (
    "attributes",
    "comments",
    "coverage",
    "delivery",
    "invalid_subscriptions",
    "mistakes",
    "proofs",
    "refusals",
    "subscriptions",
    "topics",
    "traps",
    "unverified",
)
for _module in _MODULES:
    import_module(f"{__name__}.{_module}")


def all_rules() -> dict[str, Rule]:
    """Adds the rules over samples, which are slow to import and which most runs do not need."""
    for module in ("sample_losses", "samples", "unseen_values"):
        import_module(f"{__name__}.{module}")
    return RULES


def is_rule(name: str) -> bool:
    return name in RULES or name in all_rules()


def rule_hint(wrong_name: str) -> str:
    close = nearest(wrong_name, all_rules())
    return f"did you mean `{close}`?" if close else "`snsfilter rule` lists the rules"


def rule_called(name: str, place: Span | None = None) -> Rule:
    """Raises `InputError` if there is none."""
    if not is_rule(name):
        raise InputError(f"no rule is called {quoted(name)}; {rule_hint(name)}", place)
    return RULES[name]


def rule_names(given: Iterable[str], place: Span | None = None) -> list[str]:
    """Splits at commas. Raises `InputError` for a name that no rule has."""
    names = (name for text in given for name in text.replace(",", " ").split())
    return [rule_called(name, place).name for name in names]
