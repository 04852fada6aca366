import gzip
import json
import pickle
from collections import Counter
from random import Random

import pytest
from msgspec.structs import replace

import snsfilter
from snsfilter import InputError
from snsfilter.fanout import Fanout
from snsfilter.replay import Job, tasks
from snsfilter.sns import Topic
from snsfilter.traffic import Reader, find_parts
from tests.corpus import SHOP
from tests.orders import FORMATS, TOPIC, lines, request

SUBSCRIPTIONS = snsfilter.load(SHOP / "subscriptions.json")
RECORDS = [request("x" * (n % 7), amount=n * 37) for n in range(200)]
LAYOUTS = {
    "lines": lines(*RECORDS),
    "together": "".join(map(json.dumps, RECORDS)),
    "indented": "\r\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "array": json.dumps(RECORDS, indent=0),
    "false cuts": "".join(json.dumps(request("}{" * n)) for n in range(200)),
    "empty objects": lines(*[{"a": 1}, {}, {}, {}] * 200),
    "unreadable": lines(*RECORDS[:150]) + "oops\n" + lines(*RECORDS[150:]),
}


@pytest.fixture(autouse=True)
def _small_tasks(monkeypatch):
    monkeypatch.setattr(tasks, "_LARGEST_TASK", 1000)


def in_tasks(job, parts):
    def run(given, planned):
        return [pickle.loads(pickle.dumps(tasks.attempt(given, task))) for task in planned]

    return tasks.share_out(job, parts, 2, run)


def comparable(tally):
    tally.log.line_breaks = 0
    return tally, [message.place for message in tally.examples.spread]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_tasks_give_the_tally_of_one_job_to_the_line(tmp_path, layout):
    (tmp_path / "a").write_text(LAYOUTS[layout])
    (tmp_path / "b").write_bytes(gzip.compress(LAYOUTS[layout].encode()))
    job = Job(Fanout(SUBSCRIPTIONS), Reader(no_attributes=True, skip_unreadable=True), measure=True)
    job = replace(job, examples=250, first_examples=True)
    parts = find_parts([tmp_path])
    assert (len(list(parts[0].cut(1000))) > 1) == (layout != "array")
    assert comparable(in_tasks(job, parts)) == comparable(job.run(parts))


@pytest.mark.parametrize("first", ["order-events", "other"])
@pytest.mark.parametrize("later", [["other"], ["order-events", "other"], ["other", "third"]])
def test_a_capture_of_several_topics_passes_just_where_one_job_does(tmp_path, first, later):
    rng, start = Random(1), TOPIC.removesuffix("order-events")
    names = [first, *(rng.choice(later) for _ in range(199))]
    records = [each | {"TopicArn": start + name} for each, name in zip(RECORDS, names, strict=True)]
    for file, part in enumerate((records[:100], records[100:105], records[105:])):
        (tmp_path / str(file)).write_text(lines(*part))
    job = Job(Fanout(SUBSCRIPTIONS), Reader(topics={"order-events"}, source_topic=Topic()))

    def outcome(run):
        try:
            tally = run(job, find_parts([tmp_path]))
            job.reader.require_one_topic(tally.log)
        except InputError:
            return None
        return comparable(tally)

    assert outcome(in_tasks) == outcome(Job.run)
    assert bool(outcome(in_tasks)) == (first == "order-events" or later == ["other"])


def test_what_a_raw_queue_drops_is_summed_over_tasks(tmp_path):
    (tmp_path / "a").write_text(lines(*[request(**{f"k{n}": n for n in range(11)}), request()] * 9))
    queue = snsfilter.Subscription("raw", protocol="sqs", raw_delivery=True)
    tally = in_tasks(Job(Fanout([queue])), find_parts([tmp_path]))
    assert (tally.dropped[0], tally.delivered[0]) == (9, 9)


def test_an_error_in_a_worker_has_its_line_in_the_whole_file(tmp_path):
    (tmp_path / "a").write_text(LAYOUTS["unreadable"])
    with pytest.raises(InputError, match="a:151: not JSON"):
        in_tasks(Job(Fanout(SUBSCRIPTIONS)), find_parts([tmp_path]))


def test_a_file_that_shrinks_fails_the_run(tmp_path):
    (tmp_path / "a").write_text(lines(request(), request()))
    parts = find_parts([tmp_path])
    (tmp_path / "a").write_text(lines(request()))
    with pytest.raises(InputError, match="a: became shorter"):
        in_tasks(Job(Fanout(SUBSCRIPTIONS)), parts)


def test_sizes_are_collected_on_request():
    parts = find_parts([FORMATS / "publish-batch.json"])
    assert not Job(Fanout(SUBSCRIPTIONS)).run(parts).sizes.total
    tally = Job(Fanout(SUBSCRIPTIONS), measure=True).run(parts)
    assert tally.sizes.body == Counter([176, 144, 160])
    assert tally.delivered_sizes[2] == Counter([240, 224])
