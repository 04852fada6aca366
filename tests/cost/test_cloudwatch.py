import json
from datetime import UTC, datetime, timedelta

import pytest

from snsfilter import InputError, cost
from tests.cost.topics import costs, on_body, plain

START = datetime(2026, 10, 1, tzinfo=UTC)


def metric(label, days, **statistics):
    times = [(START + timedelta(days=day)).isoformat() for day in days]
    return {"Label": label, "Datapoints": [{"Timestamp": time, **statistics} for time in times]}


@pytest.fixture
def files(write):
    """The arguments for a million messages of 2,000 bytes on each of `days`."""

    def arguments(days=(0,), size=2000, calls=1e6, size_metric=None):
        counts = metric("NumberOfMessagesPublished", days, Sum=1e6, SampleCount=calls)
        sizes = metric("PublishSize", days, Sum=size * 1e6, Average=size * 1e6 / calls)
        paths = write("count.json", counts), write("size.json", size_metric or sizes)
        return [argument for path in paths for argument in ("--cloudwatch", path)]

    return arguments


@pytest.mark.parametrize(("covers", "millions"), [("month", 1), ("1d", 30), ("1h", 720)])
def test_the_data_is_scaled_from_the_time_it_covers(estimate, files, covers, millions):
    result = estimate([on_body()], *files(), "--covers", covers)
    assert result["monthly_messages"] == millions * 1e6
    assert result["body_filtering_usd"] == pytest.approx(0.18 * millions)


@pytest.mark.parametrize("days", [[0], range(7), [hour / 24 for hour in range(24)], [29, 0, 1, 15]])
def test_the_time_covered_is_never_guessed(refusal, files, days):
    assert "does not say how much time it covers" in refusal([on_body()], *files(days))


@pytest.mark.parametrize("stamp", [START.timestamp(), int(START.timestamp())])
def test_a_timestamp_may_count_seconds(estimate, files, stamp):
    sizes = {"Label": "PublishSize", "Datapoints": [{"Timestamp": stamp, "Sum": 2e9}]}
    result = estimate([on_body()], *files(size_metric=sizes), "--covers", "month")
    assert result["mean_message_bytes"] == 2000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("sort_keys", [False, True])
def test_the_output_is_recognised_however_it_is_passed(estimate, tmp_path, encoding, sort_keys):
    documents = (
        metric("NumberOfMessagesPublished", [0], Sum=1e8),
        metric("PublishSize", [0], Sum=2e11),
    )
    texts = [json.dumps(each, indent=4, sort_keys=sort_keys) for each in documents]
    (folder := tmp_path / "metrics").mkdir()
    count, size, both = folder / "count", folder / "size", tmp_path / "both"
    for path, text in zip((count, size, both), (*texts, "\n".join(texts)), strict=True):
        path.write_text(text, encoding, newline="\r\n")
    for arguments in [["--cloudwatch", count, size], [size, count], [folder], [both]]:
        assert estimate([on_body()], *arguments, "--covers", "month")["total_usd"] == 68
    assert cost.from_cloudwatch(both, covers="month").mean_size == 2000
    with pytest.raises(InputError, match="from_cloudwatch"):
        cost.from_samples([], both, covers="month")


@pytest.mark.parametrize("text", ["PublishSize\nDATAPOINTS\t667.0", '{"Label": "PublishSize", "Da'])
def test_output_that_is_text_or_cut_short_is_refused(refusal, files, tmp_path, text):
    (path := tmp_path / "more.txt").write_text(text)
    assert "more.txt:1: this is not the JSON" in refusal([on_body()], *files(), path, "--covers=1d")


def test_the_high_figure_allows_for_the_spread_in_fifo_payloads_too(estimate, files):
    result = estimate([plain()], *files(size=1000), "--covers", "month", "--fifo")
    assert (result["total_usd"], result["high"]["total_usd"]) == (0.328, 0.346)


def test_covers_cannot_be_less_than_the_points_span(refusal, files):
    assert "span 6d" in refusal([on_body()], *files(range(7)), "--covers", "1d")


def test_a_monthly_count_takes_only_the_size_from_cloudwatch(estimate, files):
    assert estimate([on_body()], *files(), "--monthly-messages", "100M")["total_usd"] == 68


def test_a_batch_is_one_request_and_its_average_is_no_message_size(estimate, files):
    result = estimate([on_body()], *files(calls=1e5), "--covers", "month")
    assert (costs(result)["Publish requests"], result["body_filtering_usd"]) == (0.05, 0.18)


def test_the_high_figure_allows_for_any_spread_of_sizes(estimate, files):
    result = estimate([on_body()], *files(size=500.5), "--covers", "month")
    assert result["mean_message_bytes"] == 500.5
    assert (result["body_filtering_usd"], result["high"]["body_filtering_usd"]) == (0.09, 0.135045)


@pytest.mark.parametrize(
    ("document", "error"),
    [
        (metric("PublishSize", [0], Average=2000), "size.json:1: a data point has no `Sum`"),
        (metric("PublishSize", [0], Sum="many"), "`Sum` must be a number"),
        (metric("PublishSize", [0], Sum=5), "gives no message size"),
        (metric("PublishSize", [3], Sum=2e9), "different times"),
        (metric("PublishSize", []), "no data points"),
        (metric("NumberOfNotificationsFailed", [0], Sum=1), "the metric is"),
        (metric("NumberOfMessagesPublished", [0], Sum=7), "two values"),
        (metric("NumberOfMessagesPublished", [1], Sum=7), "`PublishSize` is missing"),
        ({"MetricDataResults": []}, "which statistic"),
        ({"Label": "PublishSize", "Datapoints": [{"Timestamp": 1e30, "Sum": 1}]}, "`Timestamp`"),
        ({"a": 1}, "not the JSON output"),
    ],
)
def test_unusable_output_is_refused(refusal, files, document, error):
    assert error in refusal([on_body()], *files(size_metric=document), "--covers", "1d")
