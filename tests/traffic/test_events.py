"""The native ways from an event to its receivers give what the Python ones do."""

import json
from dataclasses import astuple
from random import Random

import snsfilter
from snsfilter import InputError, Router
from snsfilter.filters import FilterSet
from snsfilter.sns import RequestError
from snsfilter.traffic import Part, ReadLog
from snsfilter.traffic.native import block_reader
from snsfilter.traffic.reader import EVENT, PartReading
from tests.captures import Capture, random_job


def events(count):
    for seed in range(count):
        rng = Random(seed)
        capture = Capture(rng, rng.choice([0, 0.03, 0.2]))
        yield random_job(rng), capture.dumps(rng.choice(capture.makers)()).encode()


def in_python(reader, text):
    return list(PartReading(reader, Part(EVENT), ReadLog()).messages(iter([text])))


def test_both_readers_give_the_same_messages():
    native = 0
    for job, text in events(1000):
        if found := block_reader(job.reader, FilterSet({})).messages(text, EVENT):
            assert list(map(astuple, found)) == list(map(astuple, in_python(job.reader, text)))
            native += 1
    assert native > 400


def test_a_router_sends_a_message_where_the_fanout_does():
    def verdict(route, message):
        try:
            return route(message)
        except (RequestError, TypeError):  # An attribute that lacks its type or its value.
            return []
        except InputError as error:
            return str(error)

    kinds = set()
    for job, text in events(400):
        router = Router(job.fanout.subscriptions)

        def by_fanout(message, router=router):
            return [router.names[index] for index in router.fanout.send(message).delivered]

        for message in verdict(lambda text: list(snsfilter.messages(text)), text):
            if not isinstance(message, str):
                expected = verdict(by_fanout, message)
                assert verdict(router.route, message) == expected
                kinds.add((type(expected), bool(expected)))
    assert kinds == {(list, True), (list, False), (str, True)}


def test_a_parsed_event_is_not_shared_with_its_messages():
    event = {"Message": "a", "MessageAttributes": {"k": {"DataType": "String", "StringValue": "v"}}}
    before = json.dumps(event)
    (message,) = snsfilter.messages(event)
    message.attributes["k"]["StringValue"] = "changed"
    assert json.dumps(event) == before
