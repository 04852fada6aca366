"""Each miss names its own cause, and no other."""

import json
from itertools import product

import pytest

import snsfilter
from snsfilter import FilteredOut, explain
from snsfilter.base.spelling import Difference, difference
from snsfilter.explanation import near_misses
from snsfilter.explanation.near_misses import SeenValues
from snsfilter.policy.matchers import Equals, Prefix, Suffix
from tests.corpus import SHOP


def of_body(policy, body):
    text = body if isinstance(body, str | bytes) else json.dumps(body)
    return explain(snsfilter.compile(policy, "MessageBody"), text)


def typed(**attributes):
    return {name: {"Type": kind, "Value": text} for name, (kind, text) in attributes.items()}


def kinds(result):
    return [cause.kind for cause in result.causes]


@pytest.mark.parametrize(
    ("policy", "body", "kind", "words"),
    [
        ({"a": ["x"]}, {"b": "x"}, "absent-key", "`a` is absent from the body"),
        ({"a": ["x"]}, {"a": []}, "absent-key", "empty array"),
        ({"a": [{"exists": True}]}, {"a": {"b": 1}}, "absent-key", "holds an object"),
        ({"tier": ["gold"]}, {"user": {"tier": "gold"}}, "absent-key", "`user.tier`, which is"),
        ({"eventType": ["x"]}, {"EventType": "y"}, "letter-case", "`EventType`"),
        ({"eventType": ["x"]}, {"event_type": "x"}, "near-spelling", "`event_type`"),
        ({"contry": ["DE"]}, {"country": "DE"}, "near-spelling", "`country`"),
        ({"a": [{"exists": False}]}, {"a": None}, "present-key", "wants it absent"),
        ({"n": [{"numeric": [">", 5]}]}, {"n": "6"}, "wrong-type", "would match as the Number 6"),
        ({"n": [{"numeric": [">", 5]}]}, {"n": "4"}, "wrong-type", "the policy wants a Number"),
        ({"n": ["6"]}, {"n": 6}, "wrong-type", 'would match as the String "6"'),
        ({"n": [True]}, {"n": "true"}, "wrong-type", "the Boolean true"),
        ({"n": [{"numeric": [">", 5]}]}, {"n": 5}, "other-value", "outside the policy's range"),
        ({"n": [{"numeric": [">", 5]}]}, {"n": 2**53 + 1}, "other-value", "a double cannot hold"),
        ({"a": ["gold"]}, {"a": ["gild", "Gold"]}, "letter-case", '"Gold"'),
        ({"a": [{"prefix": "ord"}]}, {"a": "ORDER"}, "letter-case", '"ORDER"'),
        ({"a": [{"suffix": "df"}]}, {"a": "A.PDF"}, "letter-case", '"A.PDF"'),
        ({"a": [{"suffix": ".shiped"}]}, {"a": "order.shipped"}, "near-spelling", '".shiped"'),
        ({"a": [{"wildcard": "*.pdf"}]}, {"a": "A.PDF"}, "letter-case", '"A.PDF"'),
        ({"a": ["order.shiped"]}, {"a": "order.shipped"}, "near-spelling", '"order.shiped"'),
        ({"a": [{"prefix": "orders."}]}, {"a": "order.paid"}, "near-spelling", '"orders."'),
        ({"a": [{"prefix": "prod"}]}, {"a": "proxy"}, "other-value", "does not accept"),
        ({"a": ["order.created"]}, {"a": "order.updated"}, "other-value", "does not accept"),
        ({"a": ["order.*"]}, {"a": "order.paid"}, "other-value", "plain character"),
        ({"a": [{"cidr": "10.0.0.0/8"}]}, {"a": "home"}, "other-value", "IP address"),
        ({"a": [{"anything-but": "x"}]}, {"a": "x"}, "excluded-value", "excludes"),
        ({"a": ["x"]}, '{"é": 1,}', "invalid-body", "not JSON at byte 8"),
        ({"a": ["x"]}, b'{"a": "\xff"}', "invalid-body", "not UTF-8 at byte 7"),
        ({"a": ["x"]}, '{"é": "\ud800"}', "invalid-body", "not UTF-8 at byte 8"),
        ({"a": ["x"]}, [{"a": "x"}], "invalid-body", "an array"),
        ({"a": ["x"]}, json.dumps('{"a": "x"}'), "encoded-twice", "encoded twice"),
        ({"a": {"b": [1]}}, {"a": '{"b": 1}'}, "encoded-twice", "`a` is encoded twice"),
        ({"a": {"b": [1]}}, {"a": '[{"b": 1}]'}, "encoded-twice", "`a` is encoded twice"),
        ({"a": ["x"]}, {"a": '"x"'}, "encoded-twice", "which is encoded twice"),
        ({"b": [1]}, {"Message": '{"b": 1}'}, "encoded-twice", "`Message` is encoded twice"),
    ],
)
def test_cause_of_a_body_miss(policy, body, kind, words):
    (cause,) = of_body(policy, body).causes
    assert cause.kind == kind
    assert words in cause.text


def test_similar_key_is_not_blamed_when_its_value_would_not_match():
    (cause,) = of_body({"id": ["o-1"], "user": ["a"]}, {"user": "a", "buyer": {"id": 7}}).causes
    assert cause.text == "`id` is absent from the body"


def test_only_the_keys_that_need_one_element_are_blamed():
    body = {"shop": "york", "lines": [{"sku": "mug", "qty": 1}, {"sku": "cup", "qty": 9}]}
    result = of_body({"shop": ["york"], "lines": {"sku": ["mug"], "qty": [9]}}, body)
    assert kinds(result) == ["other-element"]
    assert "(at `lines[0].sku`, `lines[1].qty`)" in result.causes[0].text
    assert "shop" not in result.causes[0].text


def test_nearest_clause_is_the_one_with_a_typo():
    result = of_body({"$or": [{"a": ["x"]}, {"b": ["gold"]}]}, {"a": "y", "b": "Gold"})
    assert (result.clause, result.clauses, kinds(result)) == (2, 2, ["letter-case"])


def test_one_malformed_attribute_sinks_the_message():
    attributes = typed(a=("String", "x"), tags=("String.Array", "gift"))
    result = explain(snsfilter.compile({"a": ["x"]}), "hi", attributes)
    assert result.metric is FilteredOut.INVALID_ATTRIBUTES
    assert [(cause.kind, cause.key) for cause in result.causes] == [("invalid-attribute", "tags")]


def test_no_attributes_and_a_match_in_the_other_scope():
    result = explain(snsfilter.compile({"a": ["x"]}), '{"a": "x"}')
    assert result.metric is FilteredOut.NO_MESSAGE_ATTRIBUTES
    assert kinds(result) == ["no-attributes", "other-scope"]


def test_key_in_the_other_scope_is_pointed_out_even_if_its_value_misses():
    (cause,) = explain(snsfilter.compile({"a": ["x"]}), '{"a": 1}', typed(b=("String", "x"))).causes
    assert cause.text.endswith("it is in the body, out of the policy's scope")


def test_nested_policy_is_told_to_use_dots_in_attribute_scope():
    policy = snsfilter.compile({"a": {"b": ["x"]}}, "MessageBody")
    result = explain(policy, "{}", {"a.b": {"Type": "String", "Value": "x"}})
    assert result.causes[-1].text.endswith("MessageAttributes, and join its nested keys with dots")


def test_other_scope_is_not_blamed_for_merely_lacking_a_key():
    result = explain(snsfilter.compile({"a": [{"exists": False}]}), "{}", typed(a=("String", "x")))
    assert kinds(result) == ["present-key"]


def test_subscriptions_and_routers_are_explained_by_name():
    subscriptions = snsfilter.load(SHOP / "subscriptions.json")
    results = explain(subscriptions, "{}", typed(amount=("Number", "640")))
    assert [n for n, r in results.items() if r.matched] == ["email", "analytics", "fraud-check"]
    assert (
        explain(snsfilter.Router(subscriptions), "{}", typed(amount=("Number", "640"))) == results
    )
    assert str(explain(subscriptions[0], "hi")) == "delivered (no filter policy)"


def test_body_may_be_any_buffer_as_when_routing():
    assert explain(snsfilter.compile({"a": [1]}, "MessageBody"), memoryview(b'{"a": 1}')).matched


def test_wrong_shapes_are_type_errors():
    with pytest.raises(TypeError, match="DataType"):
        explain(None, "hi", {"amount": 640})
    with pytest.raises(TypeError, match="compile"):
        explain({"amount": [640]}, "hi")
    with pytest.raises(TypeError, match="compile"):
        explain('{"amount": [640]}', "hi")
    with pytest.raises(TypeError, match="str or bytes"):
        explain(None, {"amount": 640})


def test_large_and_deep_bodies_give_a_short_explanation():
    lines = [{"a": n} for n in range(10_000)] + [{"b": n} for n in range(10_000)]
    body = '{"k":' + "[" * 1000 + json.dumps(lines) + "]" * 1000 + "}"
    result = of_body({"k": {"a": [{"exists": True}], "b": [{"exists": True}]}}, body)
    assert kinds(result) == ["other-element"]
    assert len(str(result)) < 1000


@pytest.mark.parametrize(
    ("first", "second", "how"),
    [
        ("Gold", "gold", Difference.CASE),
        ("OrderCreated", "order.created", Difference.MARKS),
        ("404 ", "404", Difference.MARKS),
        ("Köln", "Koln", Difference.MARKS),
        ("recieved", "received", Difference.LETTER),
        ("order.canceled", "order.cancelled", Difference.LETTER),
        ("ordr.create", "order.created", Difference.LETTER),
        ("order.canceld", "order.cancelled", Difference.LETTER),
        ("Straße", "STRASSE", Difference.CASE),
        ("a" * 20 + "bc", "a" * 20 + "cb", Difference.LETTER),
        ("ax" + "bc" * 9, "a" + "bc" * 9, Difference.LETTER),
        ("roder", "order", Difference.LETTER),
        ("user.deactivated", "user.reactivated", None),
        ("user.locked", "user.blocked", None),
        ("job.stopped", "job.stored", None),
        ("order.paid", "order.unpaid", None),
        ("activated", "deactivated", None),
        ("us-east-1", "us-west-1", None),
        ("tenant-01", "tenant-02", None),
        ("v1.10", "v11.0", None),
        ("-5", "5", None),
        ("plan-a", "plan-b", None),
        ("DE", "DK", None),
    ],
)
def test_typos_are_told_from_other_names(first, second, how):
    assert difference(first, second) is difference(second, first) is how
    for written, seen in [(first, second), (second, first)]:
        miss = SeenValues([7, "other", seen]).surest_miss(Equals(written))
        assert miss == (how and (Equals(written), seen, how, Equals(seen)))


@pytest.mark.parametrize("kind", [Equals, Prefix, Suffix])
def test_long_list_is_not_compared_with_every_value(monkeypatch, kind):
    names = [f"tenant.{''.join(letters)}" for letters in product("abcdefghij", repeat=3)]
    candidates, compared = SeenValues(names), []
    monkeypatch.setattr(
        near_misses, "difference", lambda *pair: compared.append(pair) or difference(*pair)
    )
    assert candidates.surest_miss(kind("tenant.jjjx")).value == "tenant.jjj"
    assert len(compared) < len(names) / 10
