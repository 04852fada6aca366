"""Decide which mentions of a topic are of the same one, and what to call it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence

from msgspec import Struct

from snsfilter.sources.references import Mention
from snsfilter.sources.resources import unique
from snsfilter.sources.stages import may_recur, stage_in


class Group(Struct, eq=False):
    """The mentions of one topic."""

    mentions: list[Mention]
    alias: str | None = None
    name: str = ""
    prefix: str = ""

    @property
    def names(self) -> set[str]:
        return {
            name
            for each in self.mentions
            for name in (each.name, each.real_name, *each.other_names)
            if name
        }

    @property
    def best(self) -> Mention:
        """The one that says most."""
        return max(self.mentions, key=lambda m: (bool(m.resource), bool(m.arn), bool(m.real_name)))

    @property
    def stage(self) -> str | None:
        best = self.best
        if best.resource or not (name := best.real_name or best.shared_name) or may_recur(name):
            stages = {each.member.stage for each in self.mentions} - {None}
            return best.member.stage or (stages.pop() if len(stages) == 1 else None)
        return stage_in(name)

    def absorb(self, other: Group) -> None:
        self.mentions += other.mentions
        other.mentions = []


def group(mentions: Iterable[Mention], aliases: Mapping[str, Collection[str]]) -> list[Group]:
    """Each with a name that no other has. `aliases` lists the names that the user says are one."""
    mentions = list(mentions)
    stages: defaultdict[str | None, set[str | None]] = defaultdict(set)
    for each in mentions:
        stages[_open_name(each)].add(each.member.stage)
    by_key: dict[Hashable, Group] = {}
    for each in mentions:
        is_split = len(stages[_open_name(each)] - {None}) > 1
        by_key.setdefault(_key(each, is_split), Group([])).mentions.append(each)
    groups = _joined_by_real_name(list(by_key.values()))
    for alias, names in aliases.items():
        groups = _joined_by_alias(groups, alias, {alias, *names})
    _name(groups)
    return groups


def _open_name(mention: Mention) -> str | None:
    """A name that means the same in every root, but perhaps not in every stage."""
    if mention.resource or mention.arn:
        return None
    return mention.real_name or mention.shared_name


def _key(mention: Mention, is_split: bool) -> Hashable:
    if mention.arn:
        return mention.arn
    if name := _open_name(mention):
        stage = mention.member.stage if is_split and may_recur(name) else None
        return bool(mention.real_name), name, stage
    return mention.resource or (mention.member, mention.name)


def _joined_by_real_name(groups: list[Group]) -> list[Group]:
    """A lookup by name, a declaration and an ARN are one topic, unless one of them has a rival."""
    alike: defaultdict[str, list[Group]] = defaultdict(list)
    for each in groups:
        if name := each.best.real_name:
            alike[name].append(each)
    for name, sharing in alike.items():
        for rivals in _by_stage(sharing) if may_recur(name) else [sharing]:
            declared = [each for each in rivals if each.best.resource]
            with_arn = [each for each in rivals if any(m.arn for m in each.mentions)]
            if len(declared) < 2 and len(with_arn) < 2:
                for other in rivals[1:]:
                    rivals[0].absorb(other)
                continue
            at_home = {each.best.member: each for each in declared}
            for lookup in (each for each in rivals if each not in (*declared, *with_arn)):
                mentions, lookup.mentions = lookup.mentions, []
                for mention in mentions:
                    at_home.get(mention.member, lookup).mentions.append(mention)
    return [each for each in groups if each.mentions]


def _joined_by_alias(groups: list[Group], alias: str, names: set[str]) -> list[Group]:
    def is_meant(each: Group) -> bool:
        with_roots = (
            f"{m.member.root}:{n}" for m in each.mentions for n in (m.name, *m.other_names)
        )
        return not (names.isdisjoint(each.names) and names.isdisjoint(with_roots))

    for first, *others in _by_stage(list(filter(is_meant, groups))):
        # The last part of an ARN does not say that two accounts' topics are one.
        arns = {str(m.arn) for each in (first, *others) for m in each.mentions if m.arn}
        if len(arns) > 1:
            kept = [g for g in (first, *others) if not (arns - names) & g.names]
            if not kept:
                continue
            first, *others = kept
        first.alias = alias
        for other in others:
            first.absorb(other)
    return [each for each in groups if each.mentions]


def _by_stage(groups: Sequence[Group]) -> list[list[Group]]:
    """Those of no stage join the rest only if the rest are all of one."""
    by_stage: defaultdict[str | None, list[Group]] = defaultdict(list)
    for each in groups:
        by_stage[each.stage].append(each)
    if len(by_stage.keys() - {None}) > 1:
        return list(by_stage.values())
    return [list(groups)] if groups else []


def _name(groups: Sequence[Group]) -> None:
    """A root's path goes before a name that two topics have. An ARN needs no such help."""
    for each in groups:
        arn = next((str(mention.arn) for mention in each.mentions if mention.arn), None)
        best = each.best
        # A module's output means little outside its root, unlike the name that it is shared by.
        shared = [m.via for m in each.mentions if m.via and not (best.resource or best.real_name)]
        each.name = each.alias or arn or min(shared, default=best.name)
    uses = Counter(each.name for each in groups)
    taken: Counter[str] = Counter()
    for each in groups:
        if uses[each.name] > 1:
            each.prefix = f"{each.best.member.root}:"
        each.name = unique(each.prefix + each.name, taken)
