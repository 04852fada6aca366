import json
import pickle
from array import array
from decimal import Decimal

import pytest

import snsfilter
from snsfilter import InputError, Message, RequestError, Router, Subscription
from snsfilter.sns import DELIVERED, DropReason, Filter, Filtered, FilteredOut, Topic

PAID = Filter('{"event": ["paid"]}')
GOLD = Filter('{"tier": ["gold"]}', "MessageBody")
ELEVEN = snsfilter.attributes({"event": "paid"} | {f"a{n}": "x" for n in range(10)})
TEN = dict(list(ELEVEN.items())[:10])


def on(topic, *names):
    return [Subscription(name, subscribed_to=topic) for name in names or ["all"]]


def every_way(router, body, attributes):
    """The answer of each call that routes."""
    data = body.encode()
    packed = router.route_packed(data, array("q", [0, len(data)]), [attributes])
    explained = snsfilter.explain(router, body, attributes)
    return [
        router.route(body, attributes),
        router.route(data, attributes),
        router.route(Message(body, attributes or {})),
        router.route_batch(["{}", body, "{}"], [None, attributes, None])[1],
        [router.names[index] for index in packed.indexes],
        [name for name, each in explained.items() if each.delivered],
    ]


@pytest.fixture(params=["built", "pickled"])
def build(request):
    if request.param == "built":
        return Router
    return lambda subscriptions: pickle.loads(pickle.dumps(Router(subscriptions)))


@pytest.mark.parametrize(
    ("attributes", "receivers"),
    [(TEN, ["queue", "named", "hook", "unknown"]), (ELEVEN, ["hook", "unknown"])],
)
def test_raw_delivery_loses_eleven_attributes_only_to_a_queue(build, attributes, receivers):
    queue_arn = "arn:aws:sqs:us-east-1:123456789012:q"
    router = build(
        [
            Subscription("queue", PAID, protocol=" SQS", raw_delivery=True),
            Subscription("named", endpoint=queue_arn, raw_delivery=True),
            Subscription("hook", PAID, protocol="https", raw_delivery=True),
            Subscription("unknown", PAID, raw_delivery=True),
        ]
    )
    assert every_way(router, "{}", attributes) == [receivers] * 6


@pytest.mark.parametrize(
    ("body", "values", "fits"),
    [
        ("x" * 1024, {}, True),
        ("x" * 1025, {}, False),
        ("é" * 512, {}, True),
        ("é" * 512 + "x", {}, False),
        ("x" * 1016, {"a": "b"}, True),
        ("x" * 1017, {"a": "b"}, False),
        ("x" * 1014, {"a": b"123"}, True),
        ("x" * 1015, {"a": b"123"}, False),
    ],
)
def test_a_message_past_the_topics_limit_reaches_nobody(build, body, values, fits):
    router = build(on(Topic("orders", max_size=1024)))
    assert every_way(router, body, snsfilter.attributes(values)) == [["all"] * fits] * 6


def test_policies_alone_have_no_topic_to_limit_them():
    assert every_way(Router({"all": None}), "x" * 300_000, None) == [["all"]] * 6


def test_an_unconfirmed_or_unreachable_subscription_gets_nothing(build):
    router = build(
        [
            Subscription("pending", confirmed=False),
            Subscription("locked", PAID, unreachable="the queue's policy denies SNS"),
            Subscription("gold", GOLD),
            Subscription("all"),
        ]
    )
    assert every_way(router, "{}", TEN) == [["all"]] * 6
    pending, locked, *others = router.outcomes("{}", TEN).values()
    assert (pending.reason, locked.reason) == (DropReason.UNCONFIRMED, DropReason.UNREACHABLE)
    assert others == [Filtered(FilteredOut.MESSAGE_BODY), DELIVERED]
    assert list(router.filtered_out("{}", TEN)) == ["gold"]


def test_each_protocol_filters_on_its_own_text():
    router = Router(Subscription(str(p), GOLD, protocol=p) for p in ("sqs", "lambda", None))
    body = json.dumps({"default": "plain", "sqs": '{"tier": "gold"}', "lambda": "{}"})
    assert router.outcomes(Message(body, structure="json")) == {
        "sqs": DELIVERED,
        "lambda": Filtered(FilteredOut.MESSAGE_BODY),
        "None": Filtered(FilteredOut.INVALID_MESSAGE_BODY),
    }


@pytest.mark.parametrize(
    ("topic", "fields", "refusal"),
    [
        (Topic(), {"structure": "JSON"}, "MessageStructure"),
        (Topic(), {"deduplication_id": "d"}, "not valid for this topic type"),
        (Topic(fifo=False), {"group_id": "g", "deduplication_id": "d"}, "this topic type"),
        (Topic(fifo=True), {"deduplication_id": "d"}, "MessageGroupId parameter is required"),
        (Topic(fifo=True, content_based_deduplication=False), {"group_id": "g"}, "ContentBased"),
    ],
)
def test_a_refused_message_says_why(topic, fields, refusal):
    router, message = Router(on(topic)), Message("body", **fields)
    assert router.route(message) == []
    assert refusal in str(snsfilter.explain(router, message)["all"])
    with pytest.raises(RequestError, match=refusal):
        router.outcomes(message)


@pytest.mark.parametrize("fifo", [True, None])
@pytest.mark.parametrize("ids", [{}, {"group_id": "g"}, {"group_id": "g", "deduplication_id": "d"}])
def test_a_capture_may_lack_the_ids_of_a_fifo_topic(fifo, ids):
    assert Router(on(Topic(fifo=fifo))).route(Message("body", **ids)) == ["all"]


@pytest.mark.parametrize("use", [Router, lambda given: snsfilter.explain(given, "an order")])
def test_one_message_never_goes_to_two_topics(use):
    with pytest.raises(InputError, match="`orders`, `payroll`"):
        use([*on(Topic("orders"), "a"), *on(Topic("payroll"), "b")])


def test_a_verdict_that_needs_a_lost_type_raises():
    sns = {"Message": "m", "MessageAttributes": {"amount": {"Type": "String", "Value": "640"}}}
    event = {"Records": [{"Sns": sns}]}
    fraud = snsfilter.compile({"amount": [{"numeric": [">=", 500]}]})
    (lossy,) = snsfilter.messages(event)
    for use in (Router({"fraud": fraud}).route, fraud.matches, fraud.filtered_out):
        with pytest.raises(InputError, match="the type of `amount`"):
            use(lossy)
    (typed,) = snsfilter.messages(event, attribute_types={"amount": "Number"})
    assert Router({"fraud": fraud}).route(typed) == ["fraud"]
    assert Router({"any": snsfilter.compile({"amount": [{"exists": True}]})}).route(lossy) == [
        "any"
    ]


def test_a_message_takes_no_second_set_of_attributes():
    with pytest.raises(TypeError, match="its own attributes"):
        Router({"all": None}).route(Message("body"), TEN)


@pytest.mark.parametrize(
    ("value", "data_type", "text"),
    [
        (640, "Number", "640"),
        (Decimal("0.10"), "Number", "0.10"),
        ("640", "String", "640"),
        (True, "String", "true"),
        (["gift", 2, None], "String.Array", '["gift",2,null]'),
        ({"Type": "Number", "Value": "1"}, "Number", "1"),
    ],
)
def test_attributes_from_plain_values(value, data_type, text):
    assert snsfilter.attributes({"a": value}) == {"a": {"DataType": data_type, "StringValue": text}}


@pytest.mark.parametrize("value", [None, float("nan"), {"tier": "gold"}, object()])
def test_a_value_that_no_attribute_can_hold_is_refused(value):
    with pytest.raises(TypeError, match="attribute 'a'"):
        snsfilter.attributes({"a": value})
