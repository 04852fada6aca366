import pytest

import snsfilter
from snsfilter import PolicyError
from snsfilter.analysis import shrink

BODY = "MessageBody"
EITHER = [{"exists": True}, {"exists": False}]


def numeric(*terms):
    return {"numeric": list(terms)}


def test_the_real_case_of_36_keys_has_3():
    names = [f"event-{number}" for number in range(34)]
    last = {"event": ["note"], "type": ["alert"]}
    shrunk = snsfilter.shrink({"$or": [*({"event": [name]} for name in names), last]})
    assert shrunk.policy == {"$or": [{"event": names}, last]}
    assert (shrunk.keys_before, shrunk.keys, shrunk.fits) == (36, 3, True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["a", "b", "a"], ["a", "b"]),
        ([1, True, 1.0], [1, True]),
        (["eu-1", {"prefix": "eu-"}, {"wildcard": "eu-*x"}], [{"prefix": "eu-"}]),
        ([numeric(">", 0, "<", 5), 5, numeric(">", 5, "<=", 9)], [numeric(">", 0, "<=", 9)]),
        ([numeric("<", 5), numeric(">", 1), numeric(">", 2)], [numeric("<", 0), numeric(">=", 0)]),
        ([{"cidr": "10.0.0.0/9"}, {"cidr": "10.128.0.0/9"}, "10.1.1.1"], [{"cidr": "10.0.0.0/8"}]),
        ([{"cidr": "::/1"}, {"cidr": "8000::/1"}], [{"cidr": "::/0"}]),
        ([{"anything-but": ["a", "b"]}, {"anything-but": ["b", "c"]}], [{"anything-but": "b"}]),
        ([{"anything-but": "a"}, "a"], [{"exists": True}]),
        (["::1", "0::1"], ["::1"]),
    ],
)
def test_a_list_is_shortened(before, after):
    assert repr(shrink({"k": before}).policy) == repr({"k": after})


@pytest.mark.parametrize(
    "policy",
    [
        {},
        {"k": EITHER},
        {"k": [numeric("<", 5), numeric(">", 5)]},
        {"k": [numeric(">", 0), 2**53 + 1]},
        {"k": [{"cidr": "10.0.0.0/31"}, "10.0.0.2", "10.0.0.3"]},
        {"k": ["ss", {"equals-ignore-case": "ß"}]},
        {"customer": {"tier": ["gold"]}},
        {"a": {"x": EITHER, "y": [1]}},
    ],
)
def test_what_only_looks_redundant_is_kept(policy):
    shrunk = shrink(policy, BODY)
    assert (shrunk.policy, shrunk.changed) == (policy, False)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            {"d": {"$or": [{"s": [1], "t": [0]}, {"s": [2], "t": [0]}, {"u": [1], "t": [0]}]}},
            {"d": {"t": [0], "$or": [{"s": [1, 2]}, {"u": [1]}]}},
        ),
        ({"$or": [{"a": [1]}, {"a": [1], "b": [2]}]}, {"a": [1]}),
        ({"a": [1], "$or": [{"a": [2]}, {"a": [3]}]}, {"a": [2, 3]}),
        ({"$or": [{"a": [2]}, {"a": [3]}], "a": [1]}, {"a": [1]}),
        ({"x": EITHER, "y": [1]}, {"y": [1]}),
        (
            {"$or": [{"a": [1, 2], "b": [0]}, {"a": [1]}]},
            {"$or": [{"a": [2], "b": [0]}, {"a": [1]}]},
        ),
    ],
)
def test_branches_are_merged_dropped_and_factored(before, after):
    assert shrink(before, BODY).policy == after


def test_billions_of_clauses_are_never_expanded():
    choice = {"$or": [{"v": [numeric(">=", n, "<", n + 1)]} for n in range(300)]}
    shrunk = shrink({"$or": [dict.fromkeys("abcd", choice), {"z": [1]}]}, BODY)
    assert (shrunk.keys_before, shrunk.keys, shrunk.combinations) == (1201, 5, 17)


def test_dots_replace_nesting_only_to_make_a_policy_fit():
    shrunk = shrink({"a": {"b": list(range(76))}}, BODY)
    assert (list(shrunk.policy), shrunk.combinations, shrunk.uses_dots) == (["a.b"], 76, True)
    assert not shrink({"a": {"b": list(range(151))}}, BODY).changed


def test_merging_never_breaks_the_wildcard_limit():
    def branches(pattern):
        lists = (
            [{"wildcard": pattern % letter} for letter in each] for each in ("abcdef", "ghijk")
        )
        return [{"k": values} for values in lists]

    assert not shrink({"$or": branches("%s*z")}).changed
    shrunk = shrink({"$or": [{"k": [x]} for each in branches("%s*") for x in each["k"]]})
    assert (shrunk.fits, shrunk.policy["k"][0]) == (True, {"prefix": "a"})


def test_a_policy_that_cannot_fit_says_why():
    shrunk = shrink({key: [1, 1] for key in "abcdef"})
    assert (shrunk.combinations, shrunk.fits) == (1, False)
    assert "6 keys" in shrunk.refusal


def test_without_a_proof_nothing_is_dropped():
    policy = {"k": [{"prefix": "a"}, {"wildcard": "a*b"}]}
    shrunk = shrink(policy, budget=1)
    assert (shrunk.policy, shrunk.cut_short) == (policy, True)


@pytest.mark.parametrize("policy", [{"k": "a"}, "{", {"a": {"b": [1]}}, {"k": ["x" * 2**21]}])
def test_other_faults_are_raised(policy):
    with pytest.raises(PolicyError):
        shrink(policy)
