"""Weigh what the samples lack: tell a fault in a policy from an event that is merely rare."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import filterfalse
from math import log

from msgspec import Struct

from snsfilter.base.spelling import Difference, nearest, similar_keys
from snsfilter.explanation.message_view import decoded
from snsfilter.explanation.near_misses import NearMiss, SeenValues
from snsfilter.explanation.probes import acceptor
from snsfilter.explanation.scopes import OTHER_SCOPE
from snsfilter.explanation.value_types import ValueType, tested_types, type_of
from snsfilter.policy import Condition, Scope, traps
from snsfilter.policy import matchers as m
from snsfilter.samples.census import Census
from snsfilter.samples.profile import Form, Profile

# Were a policy as likely to match as is assumed below, one topic in 20 would get a false warning.
_FALSE_ALARM_CHANCE = 0.05
# A listed value may be this many times rarer than the average value of its key.
_RARITY = 1_000
_RARITY_IF_NONE_MATCHED = 100
# A key that the policy tests with `exists` is optional, and may be in only this share of messages.
_OPTIONAL_SHARE = 0.1
# A range this many times the spread of the numbers away from them is likely in another unit.
_FAR_OUTSIDE = 10
_FAR_OUTSIDE_SHARE = 0.25
_VERY_SIMILAR = 0.85


def convincing_count(policies: int) -> float:
    """When this many samples should have matched and none did, chance is no explanation."""
    return log(max(policies, 1) / _FALSE_ALARM_CHANCE)


def named(matcher: m.Matcher) -> Sequence[m.Matcher]:
    """The matchers in an alternative that spell out a value, to take it or to exclude it."""
    return [each for each in m.operands(matcher) if isinstance(each, m.Excludable)]


class UnseenValue(Struct, frozen=True):
    """`index` is that of the alternative in its condition."""

    index: int
    matcher: m.Matcher
    near_miss: NearMiss | None


class ConditionEvidence:
    """What the samples say of one condition."""

    def __init__(self, census: Census, scope: Scope, condition: Condition, needed: float) -> None:
        self._census, self._needed = census, needed
        self.condition = condition
        self.scope, self.path, self.matchers = scope, condition.path, condition.matchers
        self.seen = census.scopes[scope]
        self.profile = self.seen.profiles[self.path]
        self.met = self.seen.meeting(self.path, self.matchers)
        self.in_other_scope = census.scopes[OTHER_SCOPE[scope]].profiles[self.path].messages
        self.has_lost_type = census.has_lost_type(scope, self.path)

    @property
    def is_unchecked(self) -> bool:
        """A sample may have met it, had the format not lost a fact."""
        return bool(self.seen.lost or (self.has_lost_type and tested_types(self.matchers)))

    @cached_property
    def is_absent(self) -> bool:
        if self.profile.messages or self.seen.lost or not self.seen.readable:
            return False
        # It may be the malformed attribute.
        is_hidden = self.scope is Scope.ATTRIBUTES and self.seen.invalid
        spoilt = self._census.invalid_examples(self.scope) if is_hidden else ()
        return not any(self.path in message.attributes for message, _ in spoilt)

    @cached_property
    def similar_key(self) -> tuple[str, Difference] | None:
        return next(iter(similar_keys(self.path, self._census.survey.keys[self.scope])), None)

    @cached_property
    def counterpart(self) -> str | None:
        """The key of the other scope that it seems to mean."""
        return traps.counterpart(self.path, self._census.survey.keys[OTHER_SCOPE[self.scope]])

    @property
    def objects(self) -> int:
        """The samples of the survey that have an object at the key."""
        return self._census.survey.objects[self.path] if self.scope is Scope.BODY else 0

    @property
    def subjects(self) -> int:
        """The samples of the survey that have a Subject, if that is what the key seems to mean."""
        return self._census.survey.subjects if traps.is_subject(self.path) else 0

    @property
    def is_mistaken_key(self) -> bool:
        """It is absent, and the samples show what was meant."""
        if not self.is_absent:
            return False
        is_misspelt = self.similar_key and self.similar_key[1] is not Difference.PARENT
        return bool(is_misspelt or self.objects or self.subjects)

    @property
    def is_never_sent(self) -> bool:
        """It needs a key that no sample has, and that is not just optional."""
        is_optional = any(isinstance(matcher, m.Exists) for matcher in self.matchers)
        if self.met or not self.is_absent:
            return False
        return not is_optional or self.seen.readable * _OPTIONAL_SHARE >= self._needed

    @cached_property
    def wrong_forms(self) -> list[Form]:
        """The forms of value that the condition seems meant to test, and cannot."""
        tested = tested_types(self.matchers) - {ValueType.NULL}
        if not tested or self.has_lost_type or m.Exists(True) in self.matchers:
            return []
        forms = [form for form in self.profile.forms if form.sent is not ValueType.NULL]
        others = [form for form in forms if form.sent not in tested]
        if others == forms and not any(isinstance(x, m.AnythingBut) for x in self.matchers):
            return others
        # Some keys rightly hold several types, so one side must spell the other's.
        literals = (each for x in self.matchers for each in named(x) if isinstance(each, m.Equals))
        spelt = {type_of(decoded(literal.text)) for literal in literals} - {ValueType.STRING}
        return [form for form in others if form.spelt in tested or form.sent in spelt]

    @cached_property
    def unsplit_list(self) -> str | None:
        """The commonest value that is a comma list, and would count if it were an array."""
        lists = {
            str(value): items
            for value, _ in self.profile.values.most_common()
            # With a space after the comma it may be prose, such as `Paris, Texas`.
            if (items := traps.listed_items(value)) and not (self.met and ", " in str(value))
        }
        accepts = acceptor(x for each in self.matchers for x in named(each) if lists)
        return next((text for text in lists if accepts(lists[text]) and not accepts(text)), None)

    @cached_property
    def unseen_values(self) -> list[UnseenValue]:
        if self.is_unchecked or not self.profile.messages or (self.wrong_forms and not self.met):
            return []
        listed = [(i, each) for i, x in enumerate(self.matchers) for each in named(x)]
        hit = {x for _, x in listed if self.seen.meeting(self.path, (x,))}
        if len(hit) == len(listed):
            return []
        # A policy that lists two spellings means both.
        strays = SeenValues(filterfalse(acceptor(hit), self.profile.values))
        unseen = (
            UnseenValue(index, each, strays.surest_miss(each))
            for index, each in listed
            if each not in hit and not traps.is_broadcast(each, self.matchers)
        )
        return [each for each in unseen if each.near_miss or self._is_overdue(each)]

    def _is_overdue(self, unseen: UnseenValue) -> bool:
        """No seen value is a near miss for it, but by now a real value would have turned up."""
        if isinstance(self.matchers[unseen.index], m.AnythingBut):
            return False
        if self._expected >= self._needed * (_RARITY if self.met else _RARITY_IF_NONE_MATCHED):
            return True
        is_missed = not self.met and self._expected >= self._needed
        return is_missed and _is_very_similar(unseen.matcher, self.profile)

    @cached_property
    def _expected(self) -> float:
        """How many samples would meet it, if it were as common as the average value of its key."""
        profile = self.profile
        if all(_is_far_outside(matcher, profile) for matcher in self.matchers):
            return profile.messages * _FAR_OUTSIDE_SHARE
        return profile.messages / (len(profile.values) + 1)

    @property
    def may_be_rare(self) -> bool:
        """No sample meets it, and nothing shows that to be a fault."""
        has_near_miss = any(each.near_miss for each in self.unseen_values)
        is_explained = self.met or self.wrong_forms or self.unsplit_list or has_near_miss
        return bool(self.profile.messages and not is_explained)

    @property
    def is_hopeless(self) -> bool:
        """No sample meets it, and more samples would hardly change that."""
        if self.met or self.is_unchecked:
            return False
        if self.profile.messages:
            return not self.may_be_rare or self._expected >= self._needed
        return self.is_mistaken_key or self.is_never_sent


def _is_very_similar(matcher: m.Matcher, profile: Profile) -> bool:
    texts = [value for value in profile.values if isinstance(value, str)]
    return isinstance(matcher, m.Equals) and bool(nearest(matcher.text, texts, _VERY_SIMILAR))


def _is_far_outside(matcher: m.Matcher, profile: Profile) -> bool:
    if not isinstance(matcher, m.Numeric) or len(profile.numbers) < 2:
        return False
    lowest, highest = profile.numbers[0], profile.numbers[-1]
    reach = (highest - lowest) * _FAR_OUTSIDE
    return matcher.low > highest + reach or matcher.high < lowest - reach
