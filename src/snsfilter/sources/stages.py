"""Tell from a path or a name which stage, such as production, it belongs to."""

from __future__ import annotations

import re
from functools import lru_cache

_STAGES = {
    **dict.fromkeys(("dev", "development"), "dev"),
    **dict.fromkeys(("stage", "staging", "stg"), "staging"),
    **dict.fromkeys(("prod", "production", "prd"), "prod"),
    **{name: name for name in ("test", "qa", "uat", "sandbox", "preprod", "nonprod")},
}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NEGATED = re.compile(r"(?i)\b(pre|non)[-_]?prod(?:uction)?")
_SUFFIX = re.compile(r"(?i)(?:\.template)?\.(?:json|ya?ml|template|cfn)$")
_PLACE = re.compile(r"(?i)[-_.](?:(?:us|eu|ap|ca|sa|uk)(?:[-_].*)?|account|env|stack)$")
_GENERATED = re.compile(r"[0-9a-f]{16}")

STAGE_VARIABLE = re.compile(
    r"(?i)(?:deploy(?:ment)?|app|p)?_?(?:env|environment|stage)_?(?:name|type)?"
)
"""A parameter of such a name gives its bare value to an environment as its name."""


@lru_cache(maxsize=4096)
def stage_in(text: str) -> str | None:
    """The last one that it names as a word."""
    words = _WORD.findall(_NEGATED.sub(lambda found: f"{found[1].lower()}prod", text))
    return next(filter(None, (_STAGES.get(word.lower()) for word in reversed(words))), None)


def stage_of_path(path: str) -> str | None:
    """Of the last step that ends in one, as `shop-prod` does, or puts one before a place.

    `dev-portal` and `test_results` are services, and no stages.
    """
    for step in reversed(path.split("/")):
        step = _PLACE.sub("", _SUFFIX.sub("", step))
        words = _WORD.findall(_NEGATED.sub(lambda found: f"{found[1].lower()}prod", step))
        if words and (stage := _STAGES.get(words[-1].lower())):
            return stage
    return None


def may_recur(name: str) -> bool:
    """Whether each stage's account could have something of its own by this name."""
    return not (stage_in(name) or _GENERATED.search(name))
