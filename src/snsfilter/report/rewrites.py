"""What `shrink` found, as text and JSON."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from snsfilter.analysis import Shrunk
from snsfilter.base.text import counted, json_line, printable
from snsfilter.policy.decode import size_fault

_DOTS_CAVEAT = "it fits because nested keys are joined with dots; AWS does not say how dots count"
_LINE_LENGTH = 80
_LARGEST_SHOWN = 10**15

Results = Mapping[str, Shrunk]


def shrink_json(results: Results, unchecked: Mapping[str, str]) -> dict[str, Any]:
    policies = [
        {
            "subscription": name,
            "policy": shrunk.policy,
            "keys": shrunk.keys,
            "combinations": shrunk.combinations,
            "keys_before": shrunk.keys_before,
            "combinations_before": shrunk.combinations_before,
            "changed": shrunk.changed,
            "fits": shrunk.fits,
            "notes": list(_notes(shrunk)),
        }
        for name, shrunk in results.items()
    ]
    skipped = [{"subscription": name, "reason": reason} for name, reason in unchecked.items()]
    return {"policies": policies, "unchecked": skipped}


def shrink_text(results: Results, unchecked: Mapping[str, str]) -> str:
    """Among several policies, those that fit and stay as they are get only a count."""
    blocks = [
        _block(name, shrunk)
        for name, shrunk in results.items()
        if len(results) == 1 or shrunk.changed or any(_notes(shrunk))
    ]
    blocks += [printable(f"{name}: not checked: {reason}") for name, reason in unchecked.items()]
    if len(results) + len(unchecked) != 1:
        changed = sum(shrunk.changed for shrunk in results.values())
        counts = {
            "rewritten": changed,
            "unchanged": len(results) - changed,
            "over the limits": sum(not shrunk.fits for shrunk in results.values()),
            "not checked": len(unchecked),
        }
        tally = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        blocks.append(tally or "no subscription has a filter policy")
    return "\n\n".join(blocks)


def _block(name: str, shrunk: Shrunk) -> str:
    before = _counts(shrunk.keys_before, shrunk.combinations_before)
    after = _counts(shrunk.keys, shrunk.combinations)
    heading = f"{before} -> {after}" if shrunk.changed else f"{before}; found nothing smaller"
    lines = [printable(line) for line in (f"{name}: {heading}", *_notes(shrunk))]
    return "\n".join([*lines, _policy_text(shrunk.policy)] if shrunk.changed else lines)


def _counts(keys: int, combinations: int) -> str:
    over = "over " if combinations > _LARGEST_SHOWN else ""
    shown = counted(min(combinations, _LARGEST_SHOWN), "combination")
    return f"{counted(keys, 'key')}, {over}{shown}"


def _notes(shrunk: Shrunk) -> Iterator[str]:
    if not shrunk.fits:
        yield f"it still does not fit: {shrunk.refusal}"
    if shrunk.uses_dots:
        yield _DOTS_CAVEAT
    if shrunk.cut_short:
        yield "the work budget ran out, so a smaller policy may exist"


def _policy_text(policy: dict[str, Any]) -> str:
    """SNS measures the text as it is sent, so white space must not push it over the limit."""
    text = _laid_out(policy, "")
    return json_line(policy, separators=(",", ":")) if size_fault(text) else text


def _laid_out(value: object, margin: str) -> str:
    """Only what is too long for one line is spread over several."""
    line, inner = json_line(value), f"{margin}  "
    if len(margin + line) <= _LINE_LENGTH or not isinstance(value, dict | list):
        return line
    if isinstance(value, dict):
        members = [f"{json_line(key)}: {_laid_out(each, inner)}" for key, each in value.items()]
    else:
        members = [_laid_out(each, inner) for each in value]
    return f"{line[0]}\n{inner}" + f",\n{inner}".join(members) + f"\n{margin}{line[-1]}"
