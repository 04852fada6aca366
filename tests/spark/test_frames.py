import json
from contextlib import suppress
from random import Random

import pytest

import snsfilter
from tests.captures import Capture, random_job
from tests.corpus import SHOP

pytest.importorskip("pyspark")
pytest.importorskip("pandas")
from snsfilter.spark import with_subscriptions

GOLD = {"gold": snsfilter.compile({"tier": ["gold"]}, "MessageBody"), "all": None}
LARGE = {"large": snsfilter.compile({"amount": [{"numeric": [">", 5]}]})}


def column(frame, name="subscriptions"):
    return [row[name] for row in frame.collect()]


def test_each_row_gets_the_routers_answer(spark):
    subscriptions = snsfilter.load(SHOP / "subscriptions.json")
    router = snsfilter.Router(subscriptions)
    requests = map(json.loads, (SHOP / "orders.jsonl").read_text().splitlines())
    expected = [router.route(r["Message"], r.get("MessageAttributes")) for r in requests]
    orders = spark.read.json(str(SHOP / "orders.jsonl"))
    routed = with_subscriptions(orders, subscriptions)
    assert routed.columns == [*orders.columns, "subscriptions"]
    assert column(routed) == expected
    assert len(set(map(tuple, expected))) > 3


@pytest.mark.parametrize("large_types", [False, True])
def test_null_empty_and_broken_bodies_in_small_batches(spark, large_types):
    bodies = [b'{"tier": "gold"}', None, b"", b"\xff", b'{"tier": "gold"}']
    frame = spark.createDataFrame(list(enumerate(bodies)), "id int, `a.b` binary")
    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 2)
    spark.conf.set("spark.sql.execution.arrow.useLargeVarTypes", large_types)
    try:
        found = column(with_subscriptions(frame, GOLD, body="a.b", output="to"), "to")
    finally:
        spark.conf.unset("spark.sql.execution.arrow.maxRecordsPerBatch")
        spark.conf.unset("spark.sql.execution.arrow.useLargeVarTypes")
    assert found == [["gold", "all"], None, ["all"], ["all"], ["gold", "all"]]


@pytest.mark.parametrize(
    ("kind", "convert"),
    [("map<string,struct<Type:string,Value:string>>", dict), ("string", json.dumps)],
)
def test_attributes_as_a_map_or_as_json(spark, kind, convert):
    rows = [("x", convert({"amount": {"Type": "Number", "Value": v}, "none": None})) for v in "91"]
    frame = spark.createDataFrame([*rows, ("x", None)], f"Message string, MessageAttributes {kind}")
    assert column(with_subscriptions(frame, LARGE)) == [["large"], [], []]


def test_a_missing_or_unfit_column_is_refused_before_the_job_runs(spark):
    frame = spark.createDataFrame([("x", 1)], "Message string, id int")
    for arguments, error in [
        ({}, "no column `MessageAttributes`"),
        ({"body": "Body"}, "no column `Body`"),
        ({"body": "id"}, "as a string or as bytes"),
        ({"output": "ID"}, "already is a column"),
    ]:
        with pytest.raises(snsfilter.InputError, match=error):
            with_subscriptions(frame, LARGE, **arguments)
    assert column(with_subscriptions(frame, LARGE, attributes=None)) == [[]]


def test_a_local_spark_stays_on_loopback(spark):
    assert spark.sparkContext.uiWebUrl is None
    assert spark.conf.get("spark.driver.bindAddress") == "127.0.0.1"


def test_the_worker_agrees_with_the_router_on_odd_rows():
    import pyarrow as pa

    from snsfilter.spark.frames import _route_batches

    for seed in range(40):
        rng = Random(seed)
        router, capture = snsfilter.Router(random_job(rng).fanout.subscriptions), Capture(rng, 0.05)
        rows = []
        for _ in range(30):
            body, given = capture.body(), capture.attributes("Type", "Value", "Value")
            with suppress(TypeError):
                rows.append((body, json.dumps(given), router.route(body, given)))
        bodies, texts, expected = zip(*rows, strict=True)
        batch = pa.record_batch([pa.array(bodies), pa.array(texts)], names=["body", "texts"])
        (routed,) = _route_batches(router, 0, ["body", "to"], [batch.slice(1)])
        assert routed["to"].to_pylist() == list(expected[1:])
