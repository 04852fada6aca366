"""The rules. Importing a module registers those in it."""

from importlib import import_module

from snsfilter.linter.registry import RULES, Rule

for _module in ("attributes", "coverage", "mistakes", "proofs", "refusals", "topics", "unverified"):
    import_module(f"{__name__}.{_module}")


def all_rules() -> dict[str, Rule]:
    """Adds the rules over samples, which are slow to import and which most runs do not need."""
    for module in ("samples", "unseen_values"):
        import_module(f"{__name__}.{module}")
    return RULES
