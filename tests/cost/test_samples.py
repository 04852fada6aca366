import gzip
import json
from decimal import Decimal

import pytest

import snsfilter
from snsfilter import cost
from tests.corpus import SHOP
from tests.cost.topics import costs, guess, on_body, plain

MILLION = ["--monthly-messages", "1M"]


def request(size, kind="a", **attributes):
    """A Publish request whose body has `size` bytes, some of them in a wide character."""
    body = json.dumps({"kind": kind, "pad": "é"}, ensure_ascii=False)
    texts = {name: {"DataType": "String", "StringValue": v} for name, v in attributes.items()}
    return {"Message": body + " " * (size - len(body.encode())), "MessageAttributes": texts}


def test_minimums_and_chunks_apply_to_each_message(estimate, write):
    samples = write("m.jsonl", [request(100)] * 3 + [request(100_000, "b")])
    result = estimate([on_body("hook", "https")], samples, "--monthly-messages", "4M")
    assert costs(result) == {
        "Body filtering": 9.27,
        "Publish requests": 2.5,
        "Deliveries to HTTP/S": 1.74,
    }
    (payoff,) = result["subscriptions"]
    assert (payoff["match_rate"], payoff["avoided_usd"]) == (0.75, 1.2)
    assert payoff["match_rate_interval"] == pytest.approx([0.3006, 0.9544], abs=1e-4)


def test_attributes_count_in_requests_and_in_scans_only_if_asked(estimate, write):
    samples = write("m.jsonl", [request(65_000, note="x" * 990)])
    default = costs(estimate([on_body()], samples, *MILLION))
    assert (default["Body filtering"], default["Publish requests"]) == (5.85, 1)
    assert (
        estimate([on_body()], samples, *MILLION, "--scan-attributes")["body_filtering_usd"] == 5.94
    )


def test_a_verdict_from_few_samples_is_marked(estimate, write):
    for copies, is_close in [(1, True), (100, False)]:
        samples = write("m.jsonl", [request(4000), request(4000, "b")] * copies)
        (payoff,) = estimate([on_body()], samples, *MILLION)["subscriptions"]
        assert (payoff["pays"], payoff["too_close_to_call"]) == (True, is_close)


def test_samples_from_behind_a_filter_are_called_out(estimate, write):
    notes = " ".join(
        estimate([on_body()], write("m.jsonl", [request(99)]), *MILLION)["assumptions"]
    )
    assert "behind a filtered subscription gives no match rate" in notes
    assert "Every sample matches `body`" in notes


def test_a_given_rate_replaces_that_of_samples_from_behind_the_filter(estimate, write):
    topic, samples = [on_body(), on_body("other")], write("m.jsonl", [request(2000)])
    given, sampled = estimate(topic, samples, *MILLION, "--match-rate", "body=10%")["subscriptions"]
    assert (given["match_rate_basis"], given["net_usd"]) == ("given", 0.9)
    assert (sampled["match_rate_basis"], sampled["net_usd"]) == ("sampled", -0.18)


@pytest.mark.parametrize(
    ("topic", "expected"),
    [
        (None, ("sa-east-1", True)),
        ("Orders", ("sa-east-1", True)),
        ("arn:aws:sns:eu-west-1:123456789012:orders", ("eu-west-1", False)),
    ],
)
def test_the_samples_name_the_topic_where_the_source_has_no_arn(estimate, write, topic, expected):
    arn = "arn:aws:sns:sa-east-1:123456789012:orders.fifo"
    samples = write("m.jsonl", [request(99) | {"TopicArn": arn, "MessageGroupId": "g"}])
    result = estimate([on_body(TopicArn=topic)], samples, *MILLION, "--message-topic", arn)
    assert (result["region"], result["fifo"]) == expected


@pytest.mark.parametrize(("size", "limit", "count"), [(2045, "2KiB", 0), (262_140, "1MiB", 1)])
def test_advice_goes_by_the_topics_own_size_limit(estimate, write, size, limit, count):
    samples = write("m.jsonl", [request(size)])
    result = estimate([on_body()], samples, *MILLION, "--max-message-size", limit)
    assert len(result["advice"]) == count


def test_an_archive_is_scaled_from_the_time_it_covers(estimate, refusal, write):
    archive = write("m.jsonl", [request(100)] * 5)
    assert estimate([plain()], archive, "--covers", "month")["monthly_messages"] == 5
    assert estimate([plain()], archive, "--covers", "1h")["monthly_messages"] == 3600
    assert "`--monthly-messages N`" in refusal([plain()], archive)
    assert "either" in refusal([plain()], archive, *MILLION, "--covers", "1h")


def test_what_is_left_out_is_stated(estimate, write):
    samples = write("m.jsonl", [request(100), request(300_000)])
    samples.write_text(samples.read_text() + "{oops\n")
    notes = estimate([plain()], samples, *MILLION, "--skip-unreadable")["assumptions"]
    assert "Left out of the estimate: 1 unreadable and skipped, 1 refused by Publish." in notes


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_truncated_file_fails_the_run_and_is_named(refusal, write, tmp_path, jobs, pack):
    whole = write("whole.jsonl", [request(100)] * 50)
    (cut := tmp_path / "cut").write_bytes(pack(whole.read_bytes())[:-5])
    assert str(cut) in refusal([on_body()], whole, cut, "--covers", "month", "--jobs", jobs)


def test_traffic_that_is_missing_or_mixed_is_refused(refusal, write):
    samples, metric = write("m.jsonl", [request(99)]), {"Label": "PublishSize", "Datapoints": []}
    for arguments, error in [
        ([], "give the traffic"),
        (MILLION, "give the traffic"),
        (guess("1M", "2MB"), "1 to 1,048,576 bytes"),
        (guess("1,5M", 1), "is not a count"),
        (guess(1, 1, "--covers", "1h"), "--covers cannot go with a guess"),
        ([samples, *guess(1, 0)], "--message-bytes cannot go with MESSAGES"),
        ([write("none.jsonl", []), *MILLION], "no message was routed"),
        ([samples, write("size.json", metric), *MILLION], "m.jsonl:1: this is not the JSON output"),
    ]:
        assert error in refusal([on_body()], *arguments)


def test_the_python_api_takes_a_file_or_messages():
    subscriptions, orders = snsfilter.load(SHOP / "subscriptions.json"), SHOP / "orders.jsonl"
    from_file, from_list, from_memory = (
        cost.estimate(subscriptions, cost.from_samples(subscriptions, each, monthly_messages="50M"))
        for each in (orders, [orders], snsfilter.messages(orders.read_text()))
    )
    assert from_file.subscriptions == from_list.subscriptions == from_memory.subscriptions
    assert from_file.body_filtering_usd == Decimal("4.5")
