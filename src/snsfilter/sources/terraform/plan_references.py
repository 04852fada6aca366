"""Follow the references that a plan's configuration lists, for values that wait for the apply."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from snsfilter.sources.documents.nodes import Node, child, fields_of, items_of, text_of

_INSTANCE_KEY = re.compile(r'\[(?:\d+|"(?:[^"\\]|\\.)*")\]')
_LAST_KEY = re.compile(f"{_INSTANCE_KEY.pattern}$")
_LAST_CALL = re.compile(rf"module\.([\w-]+)({_INSTANCE_KEY.pattern})?\.$")
_OUTPUT = re.compile(rf"(module\.[\w-]+)({_INSTANCE_KEY.pattern})?\.([\w-]+)")
_VARIABLE = re.compile(r"var\.([\w-]+)")
_IDENTIFIER = re.compile(r".*[._](arn|id|url)")
_REPETITION = re.compile(r"(each|count)\b")
_MOST_HOPS = 50


def keyless(address: str) -> str:
    return _INSTANCE_KEY.sub("", address).replace("[*]", "")


class PlanPlace(NamedTuple):
    """An instance of a resource, module call or output."""

    prefix: str
    """The address of its module, with a dot after it."""
    local: str

    @classmethod
    def of(cls, address: str, type_name: str) -> PlanPlace:
        blanked = _INSTANCE_KEY.sub(lambda key: "_" * len(key[0]), address)
        at = max(blanked.rfind(f"{type_name}."), 0)
        return cls(address[:at], address[at:])

    @property
    def key(self) -> str:
        return found[0] if (found := _LAST_KEY.search(self.local)) else ""

    @property
    def caller(self) -> PlanPlace | None:
        call = _LAST_CALL.search(self.prefix)
        return call and PlanPlace(self.prefix[: call.start()], call[0][:-1])


class PlanReferent(NamedTuple):
    """Where a reference ends. `address` is None unless that is a resource of the plan."""

    label: str
    address: str | None = None


class PlanConfiguration:
    def __init__(self, root_module: Node | None, places: Iterable[PlanPlace]) -> None:
        self._blocks = dict(_blocks(root_module, ""))
        self._instances: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for each in places:
            self._instances[each.prefix + keyless(each.local)][each.key] = each.prefix + each.local

    def has(self, place: PlanPlace) -> bool:
        return keyless(place.prefix + place.local) in self._blocks

    def expression(self, place: PlanPlace, name: str) -> Node | None:
        block = self._blocks.get(keyless(place.prefix + place.local))
        if name in ("for_each", ""):
            return child(block, f"{name}_expression" if name else "expression")
        return child(block, "expressions", name)

    def _references(self, place: PlanPlace, name: str) -> list[str]:
        """Terraform lists each reference and then its prefixes, which are left out here."""
        listed = [
            text_of(e) or "" for e in items_of(child(self.expression(place, name), "references"))
        ]
        return [
            each
            for before, each in zip(["", *listed], listed, strict=False)
            if not before.startswith((f"{each}.", f"{each}["))
        ]

    def is_never_a_word(self, place: PlanPlace, name: str, hops: int = 0) -> bool:
        """Whether it can wait only for an ARN, ID or URL, none of which is a scope."""
        for reference in self._references(place, name):
            if variable := _VARIABLE.match(reference):
                source = (caller, variable[1]) if (caller := place.caller) else None
            elif reference.startswith("each.value") and name != "for_each":
                if self.expression(place, "for_each") is None:
                    return False
                source = place, "for_each"
            elif _REPETITION.match(reference) or _IDENTIFIER.fullmatch(reference):
                source = None
            else:
                return False
            if source and (hops > _MOST_HOPS or not self.is_never_a_word(*source, hops + 1)):
                return False
        return True

    def target(self, place: PlanPlace, name: str) -> PlanReferent | None:
        """Follows a lone reference through inputs, outputs and `each`."""
        key = ""
        for _ in range(_MOST_HOPS):
            references = self._references(place, name)
            others = list(dict.fromkeys(e for e in references if not _REPETITION.match(e)))
            if not others and len(references) == 1 and references[0].startswith("each.value"):
                key, name = place.key, "for_each"
                continue
            if len(others) != 1:
                return None
            if len(references) > 1:
                is_own_key = {"each.key", "count.index"}.issuperset(set(references) - set(others))
                if not is_own_key:
                    return None
                key = place.key
            reference = others[0]
            if (variable := _VARIABLE.fullmatch(reference)) and (caller := place.caller):
                place, name = caller, variable[1]
            elif output := _OUTPUT.fullmatch(reference):
                prefix = f"{place.prefix}{output[1]}{output[2] or ''}."
                place, name = PlanPlace(prefix, f"output.{output[3]}"), ""
            else:
                return self._resource(place.prefix, reference, key)
        return None

    def _resource(self, prefix: str, reference: str, key: str) -> PlanReferent:
        label = prefix + reference + key
        for name in (reference, reference.rpartition(".")[0]):
            instances = self._instances.get(prefix + keyless(name), {})
            own_key = PlanPlace(prefix, name).key or key
            only = next(iter(instances.values())) if len(instances) == 1 and not own_key else None
            if address := instances.get(own_key, only):
                return PlanReferent(label, address)
        return PlanReferent(label)


def _blocks(module: Node | None, prefix: str) -> Iterator[tuple[str, Node]]:
    """Each resource, module call and output, by its address without keys."""
    fields = fields_of(module)
    for resource in items_of(fields.get("resources")):
        yield f"{prefix}{text_of(child(resource, 'address'))}", resource
    for name, output in fields_of(fields.get("outputs")).items():
        yield f"{prefix}output.{name}", output
    for name, call in fields_of(fields.get("module_calls")).items():
        yield f"{prefix}module.{name}", call
        yield from _blocks(child(call, "module"), f"{prefix}module.{name}.")
