"""Tell from a path or a name which stage, such as production, it belongs to."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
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
_MAY_BE_A_NAME = r"(?i)([^/]+[-_])(?:test|stage|sandbox|qa)(?=/|$|\.\w+$)"
_STAGE = "|".join(_STAGES)
_REGION = rf"(?<![a-z])(?:[a-z]{{2}}-[a-z]+-\d|(?:{_STAGE})[-_/](?:us|eu|ap|ca|sa|uk))(?=/|$)"
_NUMBERED = rf"(?i)(?<![a-z])(?:{_STAGE})[-_]?(\d+)(?=/|$)"
_HOLDING_STAGES = ("env", "envs", "environment", "environments", "stages")
_STAGES_BESIDE_OTHERS = ("live", "int", "integration", "perf", "demo", "preview", "acceptance")
_SHARED = r"(?i)_.*|common|shared|globals?|base|modules"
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


def stage_of_environment(name: str) -> str | None:
    """The `test` of `prod,mode=test` is none."""
    parts = (part.rpartition("=") for part in name.split(","))
    return stage_in(" ".join(x for key, _, x in parts if not key or STAGE_VARIABLE.fullmatch(key)))


def is_doubtful(path: str, others: Collection[str]) -> bool:
    """`ab-test` may be a service, unless there is an `ab-prod` or the like."""
    if not (found := re.search(_MAY_BE_A_NAME, path)) or stage_of_path(path[: found.start()]):
        return False
    start = path[: found.end(1)]
    steps = (each[len(start) :].partition("/")[0] for each in others if each.startswith(start))
    return len({stage_of_path(each) for each in steps} - {None}) < 2


def sites_of(paths: Collection[str]) -> dict[str, str]:
    """What sets paths apart where their stages do not: `envs/blue`, `dev2`, one of two Regions."""
    if len(paths) < 2:
        return {}
    regions = {x: re.sub(_STAGE, "", found[0]) for x in paths if (found := re.search(_REGION, x))}
    sites = regions if len(set(regions.values())) > 1 else {}
    steps = [(path, each) for path in paths for each in _steps(path)]
    with_stages = {above for _, (above, step) in steps if step.lower() in _STAGES}
    for path, (above, step) in steps:
        if numbered := step[-1:].isdigit() and re.search(_NUMBERED, step):
            sites[path] = sites.get(path, "") + numbered[1]
        elif (above in with_stages and step.lower() in _STAGES_BESIDE_OTHERS) or (
            above.rpartition("/")[2] in _HOLDING_STAGES
            and not ("." in step or stage_of_path(step) or re.fullmatch(_SHARED, step))
        ):
            sites[path] = sites.get(path, "") + step
    return sites


def _steps(path: str) -> Iterator[tuple[str, str]]:
    """Each with the path above it."""
    while path:
        path, _, step = path.rpartition("/")
        yield path, step


def may_meet(one: str | None, other: str | None) -> bool:
    """`prod` has both `prod/eu` and `prod/us` within it."""
    return not (one and other) or f"{one}/".startswith(f"{other}/") or other.startswith(f"{one}/")
