"""The census counts what the reference sees, from a file and from memory alike."""

import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import snsfilter
from snsfilter import Message, attributes, reference
from snsfilter.explanation.value_types import type_of
from snsfilter.fanout import Fanout
from snsfilter.policy import Scope
from snsfilter.replay import Tally
from snsfilter.samples.census import Census
from snsfilter.sns import Filter, Subscription
from snsfilter.traffic import find_parts

POLICIES = [
    snsfilter.compile({"a": [{"anything-but": "x"}], "b": {"a": [2]}}, "MessageBody"),
    snsfilter.compile({"b": ["é", {"numeric": [">", 2]}]}),
]
SCALARS = st.sampled_from(["x", "é", "", "2", 2, 3.5, -7, 2**60 + 1, True, False, None])
KEYS = st.sampled_from(["a", "b", "b.a", "c"])
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3)
)
BODIES = st.dictionaries(KEYS, VALUES).map(json.dumps) | st.sampled_from(
    ['{"a": "x", "a": 2}', '{"a": 1,']
)
ATTRIBUTES = st.dictionaries(
    KEYS, st.sampled_from(["x", "é", '"', 3, b"x"]) | st.lists(SCALARS, max_size=3)
)
MESSAGES = st.lists(st.builds(Message, BODIES, ATTRIBUTES.map(attributes)), min_size=1, max_size=6)


def census_of(messages, file=None):
    def in_memory(job):
        job.route(messages, tally := Tally())
        return tally

    fanout = Fanout(Subscription(str(n), Filter.of(each)) for n, each in enumerate(POLICIES))
    if file is None:
        return Census(fanout, in_memory)
    lines = (json.dumps(each.as_request(), default=lambda _: "eA==") for each in messages)
    file.write_text("\n".join(lines))
    return Census(fanout, lambda job: job.run(find_parts([str(file)])))


def well_formed(message):
    return {
        name: each
        for name, each in message.attributes.items()
        if isinstance(reference.read(Scope.ATTRIBUTES, "", {name: each}), list)
    }


@pytest.fixture(scope="module", params=["memory", "file"])
def file(request, tmp_path_factory):
    return tmp_path_factory.mktemp("census") / "m.jsonl" if request.param == "file" else None


@given(messages=MESSAGES)
@settings(max_examples=60)
def test_counts_are_the_reference_s(file, messages):
    census = census_of(messages, file)
    for scope in Scope:
        seen = census.scopes[scope]
        read = [reference.read(scope, each.body, each.attributes) for each in messages]
        assert seen.invalid == sum("Invalid" in each for each in read if isinstance(each, str))
        read = [reference.read(scope, each.body, well_formed(each)) for each in messages]
        for path, profile in seen.profiles.items():
            found = [
                [f.value for f in each if f.path == path] for each in read if isinstance(each, list)
            ]
            assert profile.messages == sum(map(bool, found))
            assert profile.values == Counter(value for each in found for value in set(each))
            assert +Counter(profile.by_type) == Counter(
                t for each in found for t in set(map(type_of, each))
            )
    for index, policy in enumerate(POLICIES):
        assert census.scopes[policy.scope].matching(policy.clauses) == census.tally.delivered[index]


def test_rare_value_among_many_samples_is_counted_exactly(file):
    messages = [Message(json.dumps({"a": "x", "b": n})) for n in range(5_000)]
    messages[4_321] = Message('{"a": "rare", "b": "640"}')
    profiles = census_of(messages, file).scopes[Scope.BODY].profiles
    assert profiles["a"].values == {"x": 4_999, "rare": 1}
    assert (profiles["b"].messages, len(profiles["b"].values)) == (5_000, 1_001)


def test_values_of_an_array_that_no_policy_tells_apart_are_all_counted(file):
    values = ["y", "z", 10, 20]
    profiles = census_of([Message(json.dumps({"a": values}))], file).scopes[Scope.BODY].profiles
    assert profiles["a"].values == Counter(values)


def test_attribute_beside_a_malformed_one_meets_its_condition_but_is_not_delivered(file):
    messages = [Message("{}", attributes({"c": '"', "b": "é", "a": '"'}))] * 3
    seen = census_of(messages, file).scopes[Scope.ATTRIBUTES]
    (condition,) = POLICIES[1].conditions
    assert (seen.invalid, seen.readable, seen.profiles["b"].values) == (3, 3, {"é": 3})
    assert seen.meeting("b", condition.matchers) == 3
    assert seen.matching(POLICIES[1].clauses) == 0


@pytest.mark.parametrize(("protocols", "lost"), [(["sqs"], 0), (["sqs", "lambda"], 2)])
def test_a_body_counts_if_every_policy_reads_the_same_text(tmp_path, protocols, lost):
    texts = [{"default": "x", "sqs": '{"a": 1}', "lambda": f'{{"a": {n % 2}}}'} for n in range(5)]
    requests = [{"Message": json.dumps(each), "MessageStructure": "json"} for each in texts[1:]]
    (tmp_path / "a").write_text("\n".join(map(json.dumps, requests)))
    filtered = [Subscription(each, Filter.of(POLICIES[0]), protocol=each) for each in protocols]
    fanout = Fanout([Subscription("mail", protocol="email"), *filtered])
    seen = Census(fanout, lambda job: job.run(find_parts([tmp_path]))).scopes[Scope.BODY]
    assert (seen.lost, seen.invalid, seen.profiles["a"].values) == (lost, 0, {1: 4 - lost})
