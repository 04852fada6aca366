import pytest

from snsfilter.cost.payoff import wilson_interval
from tests.cost.topics import guess, on_attributes, on_body, plain

CONSUMERS = {
    "SQS": ("sqs", [], [0.075, 0.3, None]),
    "SQS in tens": ("sqs", ["--sqs-batch-size", 10], [0.1875, 0.75, None]),
    "HTTPS": ("https", [], [0.15, 0.6, None]),
    "Lambda": ("lambda", [], [0.2204, 0.8816, None]),
    "quick Lambda": ("lambda", ["--lambda-ms", 10], [0.4075, None, None]),
    "Firehose": ("firehose", [], [0.2687, None, None]),
}


@pytest.mark.parametrize("consumer", CONSUMERS)
def test_break_even_by_size(estimate, consumer):
    protocol, options, shares = CONSUMERS[consumer]
    for size, share in zip([500, "4KB", "16KB"], shares, strict=True):
        (payoff,) = estimate([on_body("b", protocol)], *guess("100M", size, *options))[
            "subscriptions"
        ]
        assert payoff["break_even_reject_rate"] == pytest.approx(share, abs=1e-4)


@pytest.mark.parametrize(
    ("size", "rate", "expected"),
    [
        (2000, "10%", (200, 18, 108, 90, True, "pays")),
        (2000, "0.9", (200, 18, 12, -6, False, "loses")),
        (60_000, "10%", (6000, 540, 108, -432, False, "never pays")),
    ],
)
def test_whether_a_filter_pays(estimate, size, rate, expected):
    (payoff,) = estimate([on_body()], *guess("100M", size, "--match-rate", rate))["subscriptions"]
    fields = ("scanned_gb", "scan_usd", "avoided_usd", "net_usd", "pays", "verdict")
    assert tuple(map(payoff.get, fields)) == expected


def test_a_bare_policy_is_judged_as_a_queue_unless_a_protocol_is_given(estimate):
    arguments = guess("100M", "2KB", "--match-rate", "10%", "--scope", "MessageBody")
    result = estimate({"kind": ["a"]}, *arguments)
    (payoff,) = result["subscriptions"]
    assert (payoff["protocol"], payoff["priced_as"], payoff["net_usd"]) == (None, "SQS", 90)
    assert any("those of an SQS queue" in text for text in result["assumptions"])
    hook = estimate({"kind": ["a"]}, *arguments, "--protocol", "https")
    assert (hook["total_usd"], hook["subscriptions"][0]["net_usd"]) == (73.94, 36)


def test_the_protocol_option_leaves_known_protocols_alone(estimate):
    result = estimate([plain("a"), plain("b", None)], *guess(1, 1, "--protocol", "lambda"))
    assert [each["protocol"] for each in result["subscriptions"]] == ["sqs", "lambda"]


def test_without_a_match_rate_all_are_delivered_and_there_is_no_verdict(estimate):
    result = estimate([on_body()], *guess("100M", 2000))
    (payoff,) = result["subscriptions"]
    assert (payoff["match_rate"], payoff["avoided_usd"], payoff["pays"]) == (1, 0, None)
    assert any("assumed to be delivered" in text for text in result["assumptions"])


def test_match_rates_go_by_name_and_only_to_filters(estimate, refusal):
    topic = [plain(), on_attributes("a=b"), on_body()]
    result = estimate(topic, *guess("1M", 100, "--match-rate", "5%", "--match-rate", "a=b=0.5"))
    assert [each["match_rate"] for each in result["subscriptions"]] == [1, 0.5, 0.05]
    assert "did you mean `body`" in refusal(topic, *guess(1, 1, "--match-rate", "bdy=1%"))


def test_a_delivery_within_the_allowance_saves_nothing(estimate):
    for messages, avoided in [("100K", 0), ("150K", 0.03), ("10M", 5.4)]:
        result = estimate([on_body("hook", "https")], *guess(messages, 100, "--match-rate", "10%"))
        assert result["subscriptions"][0]["avoided_usd"] == avoided


@pytest.mark.parametrize(("queue", "avoided"), [("q.fifo", 1.5), ("q", 1.2)])
def test_a_fifo_queue_costs_more(estimate, queue, avoided):
    topic = [on_body(Endpoint=f"arn:aws:sqs:us-east-1:123456789012:{queue}")]
    result = estimate(topic, *guess("1M", 100, "--match-rate", 0, "--fifo"))
    assert result["subscriptions"][0]["avoided_usd"] == avoided


@pytest.mark.parametrize(
    ("matched", "seen", "interval"),
    [(50, 100, (0.4038, 0.5962)), (0, 10, (0, 0.2775)), (10, 10, (0.7225, 1))],
)
def test_wilson_interval(matched, seen, interval):
    assert tuple(map(float, wilson_interval(matched, seen))) == pytest.approx(interval, abs=1e-4)
