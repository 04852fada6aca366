"""Odd arguments, threads and exhausted memory give a verdict or an exception, never a crash."""

import enum
import gc
import sys
import threading
import tracemalloc
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random
from types import MappingProxyType

import pytest

import snsfilter
from snsfilter import reference
from tests._native.comparison import assert_agreement
from tests.strategies import random_case

POLICIES = {
    "attribute": snsfilter.compile({"k": ["v"]}),
    "body": snsfilter.compile({"a": {"k": ["v"], "n": [1]}}, "MessageBody"),
}
BODY = '{"a": [{"k": "v"}, {"k": "v", "n": 1}]}'
ATTRIBUTES = {"k": {"DataType": "String", "StringValue": "v"}}


class Text(str):
    def __str__(self):
        return "something else"


class Word(enum.StrEnum):
    K = "k"
    V = "v"
    STRING = "String"


@pytest.mark.parametrize(
    "message",
    [
        (bytearray(BODY.encode()), ATTRIBUTES),
        (memoryview(BODY.encode()), ATTRIBUTES),
        (Text(BODY), {Text("k"): {Text("DataType"): Text("String"), "StringValue": Text("v")}}),
        (BODY, {Word.K: {"DataType": Word.STRING, "StringValue": Word.V}}),
        (BODY, OrderedDict(k=OrderedDict(ATTRIBUTES["k"]))),
        (BODY, MappingProxyType({"k": MappingProxyType(ATTRIBUTES["k"])})),
        (BODY, {"k": {"Type": "Number", 1: 2, "StringValue": "v", "DataType": "String.é"}}),
        (BODY, ATTRIBUTES | {"b": {"DataType": "Binary", "BinaryValue": b"\xff"}}),
        (BODY, ATTRIBUTES | {"\ud800": ATTRIBUTES["k"]}),
    ],
)
def test_other_kinds_of_text_and_mapping_read_alike(message):
    assert assert_agreement(POLICIES, [message]) == [{}]


def test_a_lone_surrogate_makes_its_scope_invalid():
    attributes = ATTRIBUTES | {"x": {"DataType": "String", "StringValue": "\ud800"}}
    (reasons,) = assert_agreement(POLICIES, [(BODY[:-1] + ', "x": "\udfff"}', attributes)])
    assert [each.suffix for each in reasons.values()] == ["InvalidAttributes", "InvalidMessageBody"]


def test_a_mapping_that_routes_while_it_is_read():
    router = snsfilter.Router(POLICIES)

    class Reentrant(dict):
        def items(self):
            assert router.route("{}", {"k": {"Type": "String", "Value": "other"}}) == []
            return super().items()

    assert router.route(BODY, Reentrant(ATTRIBUTES)) == ["attribute", "body"]


def test_a_buffer_that_changes_during_a_batch():
    router = snsfilter.Router(POLICIES)
    data = bytearray(BODY.encode() * 2000)
    offsets = memoryview(bytearray(8 * 2001)).cast("q")
    for index in range(2001):
        offsets[index] = index * len(BODY)
    done = threading.Event()

    def scribble(rng):
        while not done.wait(0.0001):
            data[rng.randrange(len(data))] = rng.choice(b'"\\[{\0')

    with ThreadPoolExecutor(1) as pool:
        pool.submit(scribble, Random(1))
        try:
            results = [router.route_packed(data, offsets) for _ in range(30)]
        finally:
            done.set()
    assert all(set(each.indexes) <= {1} and len(each.faults) == 2000 for each in results)


def test_eight_threads_share_a_router():
    case = random_case(Random(5), most_policies=200, message_count=200)
    router = snsfilter.Router(case.policies)
    reasons = assert_agreement(case.policies, case.messages)
    expected = [[name for name in case.policies if name not in missed] for missed in reasons]

    def work(_):
        for _ in range(15):
            assert router.route_batch(*zip(*case.messages, strict=True)) == expected
            assert [router.route(*message) for message in case.messages] == expected

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


@pytest.mark.parametrize("is_batch", [False, True])
def test_each_failed_allocation_is_a_memory_error_and_does_no_harm(is_batch):
    capi = pytest.importorskip("_testcapi")
    body = '{"a": [' + '{"k": "v"},' * 40 + '{"k": "v", "n": 1}]}'
    failures = 0
    for allocation in range(80):
        router = snsfilter.Router(POLICIES)
        call = router.route_batch if is_batch else router.route
        arguments = ([body], [ATTRIBUTES]) if is_batch else (body, ATTRIBUTES)
        references = sys.getrefcount(body)
        capi.set_nomemory(allocation, allocation + 1)
        try:
            result = call(*arguments)
        except MemoryError:
            result = None
        finally:
            capi.remove_mem_hooks()
        failures += result is None
        assert sys.getrefcount(body) == references
        assert result in (None, ["attribute", "body"], [["attribute", "body"]])
        assert router.route(body, ATTRIBUTES) == ["attribute", "body"]
        assert router.route("{}") == []
    assert 10 < failures < 80


@pytest.mark.filterwarnings("ignore:sys._clear_type_cache")  # 3.11 has no other way
def test_calls_and_builds_leave_no_memory_behind():
    def work(count):
        for _ in range(count):
            router = snsfilter.Router(POLICIES)
            for body, attributes in (
                (BODY, ATTRIBUTES),
                ("{", None),
                (BODY, {"k": 1}),
                (None, None),
            ):
                with suppress(TypeError):
                    router.route(body, attributes)
                with suppress(TypeError):
                    router.route_batch([body], [attributes])
        gc.collect()
        sys._clear_type_cache()  # it keeps the names of looked-up attributes alive
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before, after = work(200), work(500)
    finally:
        tracemalloc.stop()
    assert after - before < 500 * 8


def test_changing_the_reasons_for_one_message_changes_no_others():
    router = snsfilter.Router(POLICIES)
    router.filtered_out("{}").clear()
    assert list(router.filtered_out(BODY)) == ["attribute"]
    assert list(router.filtered_out("{}")) == ["attribute", "body"]


@pytest.mark.parametrize("policy", POLICIES.values(), ids=POLICIES)
def test_the_reference_takes_no_message_for_a_body(policy):
    with pytest.raises(TypeError, match="not Message"):
        reference.matches(policy, snsfilter.Message(BODY, ATTRIBUTES))
