"""The public interface, as its users call it."""

import pickle
import subprocess
import sys
from array import array
from dataclasses import replace
from importlib.machinery import EXTENSION_SUFFIXES
from types import MappingProxyType

import pytest

import snsfilter
from snsfilter import FilteredOut, PolicyError, Router, Subscription
from snsfilter._native import engine
from snsfilter.policy import Condition
from snsfilter.router import reason
from snsfilter.sns import Filter

FRAUD = snsfilter.compile('{"amount": [{"numeric": [">=", 500]}]}')
GOLD = snsfilter.compile({"customer": {"tier": ["gold"]}}, scope="MessageBody")
ROUTER = Router({"fraud": FRAUD, "gold": GOLD, "audit": None, "empty": snsfilter.compile({})})
BODY = b'{"customer": {"tier": "gold"}}'


def amount(text, data_type="Number"):
    return {"amount": {"DataType": data_type, "StringValue": text}}


def test_the_engine_is_native():
    assert engine.__file__.endswith(tuple(EXTENSION_SUFFIXES))


def test_routes_in_the_order_given():
    assert ROUTER.route(BODY, amount("640")) == ["fraud", "gold", "audit", "empty"]
    assert ROUTER.route(body="plain text", attributes=None) == ["audit", "empty"]
    assert Router({}).route(BODY) == []


def test_a_batch_takes_any_iterables():
    assert ROUTER.route_batch(iter([BODY, ""])) == [["gold", "audit", "empty"], ["audit", "empty"]]
    assert ROUTER.route_batch([]) == []
    with pytest.raises(ValueError, match="2 bodies came with 1"):
        ROUTER.route_batch([BODY, BODY], [None])
    with pytest.raises(TypeError, match="list of bodies"):
        ROUTER.route_batch(BODY)


def test_packed_bodies_give_indexes_and_reasons():
    routed = ROUTER.route_packed(BODY + b"{", array("q", [0, len(BODY), len(BODY) + 1]))
    assert routed == ROUTER.route_indexes([BODY, "{"])
    assert (list(routed.offsets), list(routed.indexes)) == ([0, 3, 5], [1, 2, 3, 2, 3])
    assert reason(GOLD.scope, routed.faults[1]) is FilteredOut.INVALID_MESSAGE_BODY


@pytest.mark.parametrize("offsets", [[-1, 2], [2, 1], [0, 99]])
def test_offsets_outside_the_data_are_refused(offsets):
    with pytest.raises(ValueError, match="offsets"):
        ROUTER.route_packed(BODY, array("q", offsets))


@pytest.mark.parametrize(
    ("body", "attributes", "fraud", "gold"),
    [
        ("{}", amount("1"), "MessageAttributes", "MessageBody"),
        ("[]", {}, "NoMessageAttributes", "InvalidMessageBody"),
        ("{", amount(".5"), "InvalidAttributes", "InvalidMessageBody"),
    ],
)
def test_a_miss_is_named_after_its_cloudwatch_metric(body, attributes, fraud, gold):
    prefix = "NumberOfNotificationsFilteredOut-"
    assert ROUTER.filtered_out(body, attributes) == {"fraud": prefix + fraud, "gold": prefix + gold}
    assert FRAUD.filtered_out(body, attributes) == prefix + fraud


@pytest.mark.parametrize("policy", [FRAUD, GOLD])
@pytest.mark.parametrize(
    "attributes",
    [{"amount": 640}, amount(640), {"amount": {}}, {"amount": {"Type": "Number"}}, [], {1: {}}],
)
def test_a_wrong_shape_of_attributes_shows_the_right_one(policy, attributes):
    for matches in (policy.matches, lambda *message: snsfilter.reference.matches(policy, *message)):
        with pytest.raises(TypeError, match='"DataType": "Number", "StringValue": "640"'):
            matches(BODY, attributes)


def test_a_policy_is_text_or_any_mapping():
    assert snsfilter.compile(MappingProxyType({"k": ("v",)})).text == '{"k":["v"]}'
    with pytest.raises(TypeError, match="a str of JSON, or as a dict of JSON values; got bytes"):
        snsfilter.compile(b"{}")


def test_a_policy_made_by_hand_cannot_overrun_the_engine():
    clause = tuple(Condition(key, FRAUD.clauses[0][0].matchers) for key in "abcdef")
    with pytest.raises(ValueError, match="up to 5 keys"):
        Router({"wide": replace(FRAUD, clauses=(clause,))})


def test_a_parsed_body_is_refused():
    with pytest.raises(TypeError, match="str or bytes, not dict"):
        GOLD.matches({"customer": {"tier": "gold"}})


def test_a_router_takes_subscriptions_with_distinct_names():
    subscriptions = [Subscription("gold", Filter(GOLD.text, "MessageBody")), Subscription("all")]
    assert Router(subscriptions).route("{}") == ["all"]
    with pytest.raises(ValueError, match="two subscriptions are named `all`"):
        Router([*subscriptions, Subscription("all")])
    with pytest.raises(TypeError, match=r"snsfilter\.compile"):
        Router({"raw": {"k": ["v"]}})


def test_policies_routers_and_errors_survive_pickling():
    assert GOLD.matches(BODY)
    with pytest.raises(PolicyError) as refusal:
        snsfilter.compile({"k": [[]]})
    gold, router, error = pickle.loads(pickle.dumps((GOLD, ROUTER, refusal.value)))
    assert gold == GOLD
    assert gold.matches(BODY)
    assert router.route(BODY) == ["gold", "audit", "empty"]
    assert (str(error), error.aws_message) == (str(refusal.value), refusal.value.aws_message)


@pytest.mark.parametrize(
    ("target", "name"), [(GOLD, "keys"), (ROUTER, "policies"), (ROUTER, "names")]
)
def test_nothing_can_be_changed(target, name):
    with pytest.raises(AttributeError):
        setattr(target, name, ())


def test_importing_loads_no_cli_yaml_or_hcl_code():
    script = "import snsfilter, sys; snsfilter.compile('{}').matches(''); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, check=True, text=True
    )
    heavy = ("click", "rich", "yaml", "tree_sitter", "boto", "snsfilter.cli", "snsfilter.sources")
    assert [name for name in loaded.stdout.split() if name.startswith(heavy)] == []


@pytest.mark.parametrize("items", [[float("nan")], [b"x"]])
def test_a_list_that_json_cannot_hold_is_no_attribute(items):
    with pytest.raises(TypeError, match="attribute 'tags'"):
        snsfilter.attributes({"tags": items})
