import json
import re

import pytest

from snsfilter.cost.prices import PRICE_FILE
from tests.cost.topics import costs, guess, on_body, plain, several

ARCHIVED = """
Resources:
  Ledger: {Type: AWS::SNS::Topic, Properties: {FifoTopic: true, ArchivePolicy: ARCHIVE}}
  Q: {Type: AWS::SQS::Queue, Properties: {FifoQueue: true}}
  Sub:
    Type: AWS::SNS::Subscription
    Properties: {TopicArn: !Ref Ledger, Protocol: sqs, Endpoint: !GetAtt Q.Arn}
"""
ORDERS, REFUNDS = (f"arn:aws:sns:us-east-1:123456789012:{name}" for name in ("orders", "refunds"))
TWO_TOPICS = [on_body("gold", TopicArn=ORDERS), plain("hook", "https", TopicArn=REFUNDS)]


def by_name(result):
    return {each["name"]: each for each in result["subscriptions"]}


@pytest.mark.parametrize(
    ("size", "rate", "net"), [("1KB", "65%", 2.725), ("3KB", "5%", 4.825), (5001, "0%", 2.991)]
)
def test_firehose_bills_each_record_in_steps_of_5_kb(estimate, size, rate, net):
    result = estimate([on_body("s", "firehose")], *guess("100M", size, "--match-rate", rate))
    assert by_name(result)["s"]["net_usd"] == pytest.approx(net)


@pytest.fixture
def archived(run, tmp_path):
    def cost(archive, *options):
        (path := tmp_path / "template.yaml").write_text(ARCHIVED.replace("ARCHIVE", archive))
        return run("cost", path, *guess("100M", "4KB", *options), "--format", "json")

    return cost


@pytest.mark.parametrize("days", ["365", "'365'"])
def test_an_archive_is_priced_at_steady_state(archived, days):
    result = json.loads(archived(f"{{MessageRetentionPeriod: {days}}}").stdout)
    assert costs(result)["FIFO archive processing"] == 40
    assert costs(result)["FIFO archive storage"] == pytest.approx(400 * 365 / 30 * 0.023)
    assert result["total_usd"] == pytest.approx(190.13, abs=0.005)


def test_a_topic_with_no_archive_leaves_none_unpriced(archived):
    result = json.loads(archived("{}").stdout)
    assert [each["name"] for each in result["not_priced"]] == ["Data transfer"]


def test_an_archive_that_sns_would_refuse_is_an_error(archived):
    assert "MessageRetentionPeriod" in archived("{MessageRetentionPeriod: 400}").stderr


def test_the_calculators_own_example_with_an_archive(estimate):
    subscriptions = [on_body(), *several(9, plain)]
    result = estimate(subscriptions, *guess("10M", 4000, "--fifo", "--archive-days", 10))
    # It scanned 10 GB, and one body filter here scans 40.
    assert result["total_usd"] - 30 * 0.09 == pytest.approx(10.287, abs=0.001)


def test_a_price_file_without_the_archive_still_opens(archived, tmp_path):
    older = re.sub(r', "fifo_(archive_gb|storage_gb_month)": [\d.]+', "", PRICE_FILE.read_text())
    (path := tmp_path / "prices.json").write_text(older)
    result = json.loads(archived("{MessageRetentionPeriod: 365}", "--prices", path).stdout)
    assert result["total_usd"] == 38.2
    assert "fifo_archive_gb" in result["not_priced"][1]["reason"]


def test_transfer_is_shown_and_with_a_rate_it_is_priced_and_avoided(estimate):
    traffic = guess("100M", 60_000, "--match-rate", "10%")
    unpriced = estimate([on_body()], *traffic)
    assert (unpriced["transfer_gb"], by_name(unpriced)["body"]["net_usd"]) == (600, -432)
    priced = estimate([on_body()], *traffic, "--transfer-price", "$0.090")
    assert (costs(priced)["Data transfer"], by_name(priced)["body"]["net_usd"]) == (54, 54)
    assert priced["not_priced"] == []


def test_sms_is_priced_at_a_given_rate(estimate):
    result = estimate([plain("text", "sms")], *guess("10k", 100, "--sms-price", "0.0075"))
    assert (costs(result)["Deliveries to SMS"], by_name(result)["text"]["total_usd"]) == (75, 75)


@pytest.mark.parametrize("options", [[], ["--fifo"], ["--transfer-price", "0.09"]])
def test_the_subscriptions_and_the_topics_own_lines_add_up(estimate, options):
    subscriptions = [on_body("a", "https"), plain("b", "https"), on_body("c"), plain("d", "lambda")]
    result = estimate(subscriptions, *guess("10M", 2000, "--match-rate", "25%", *options))
    own = sum(usd for name, usd in costs(result).items() if "publish" in name.lower())
    caused = sum(each["scan_usd"] + each["delivery_usd"] for each in result["subscriptions"])
    assert own + caused == pytest.approx(result["total_usd"])


def test_a_subscriptions_whole_cost_includes_its_queue(estimate):
    body = by_name(estimate([on_body()], *guess("100M", 2000, "--match-rate", "10%")))["body"]
    assert (body["scan_usd"], body["downstream_usd"], body["total_usd"]) == (18, 12, 30)


def test_an_unconfirmed_subscription_costs_nothing(estimate):
    result = estimate([on_body("late", "https", PendingConfirmation="true")], *guess("1M", 1000))
    assert (result["total_usd"], by_name(result)["late"]["verdict"]) == (0.5, "gets nothing")


def counts(*assignments):
    return [part for each in assignments for part in ("--monthly-messages", each)]


def test_several_topics_add_up(estimate):
    sizes = ["--message-bytes", "2KB", "--message-bytes", "refunds=1KB"]
    result = estimate(TWO_TOPICS, *counts("orders=100M", f"{REFUNDS}=1M"), *sizes)
    totals = {each["topic"]: each["total_usd"] for each in result["topics"]}
    assert (totals, result["total_usd"]) == ({ORDERS: 68, REFUNDS: 1.04}, 69.04)


def test_the_account_has_each_allowance_once(estimate):
    hooks = [plain(name, "https", TopicArn=arn) for name, arn in (("a", ORDERS), ("b", REFUNDS))]
    result = estimate(hooks, *counts("*=600k"), "--message-bytes", 100, "--free-tier")
    assert result["total_usd"] == pytest.approx(0.2 * 0.5 + 1.1 * 0.6)


def test_a_topic_without_traffic_is_named_and_not_priced(estimate):
    result = estimate(TWO_TOPICS, *counts("orders=100M"), "--message-bytes", "2KB")
    assert (result["total_usd"], result["unpriced_topics"]) == (68, [REFUNDS])


@pytest.mark.parametrize(
    ("given", "error"),
    [
        (["1M"], "TOPIC=N"),
        (["ordres=1M"], "no topic is called `ordres`"),
        (["orders=1M", f"{ORDERS}=2M"], "two values"),
    ],
)
def test_a_count_must_say_whose_it_is(refusal, given, error):
    assert error in refusal(TWO_TOPICS, *counts(*given), "--message-bytes", "1KB")


def test_one_archive_prices_each_topic_by_its_own_messages(estimate, refusal, write):
    requests = [{"TopicArn": arn, "Message": "{}"} for arn in (ORDERS, REFUNDS, ORDERS)]
    result = estimate(TWO_TOPICS, write("all.jsonl", requests), "--covers", "month")
    assert [each["monthly_messages"] for each in result["topics"]] == [2, 1]
    unnamed = write("unnamed.jsonl", [{"Message": "{}"}])
    assert "do not all name their topic" in refusal(TWO_TOPICS, unnamed, "--covers", "month")


def test_a_filter_that_loses_and_has_no_free_form_is_better_removed(estimate):
    absent = plain(FilterPolicy={"k": [{"exists": False}]}, FilterPolicyScope="MessageBody")
    for rate, saving in (["--match-rate", "10%"], 432), ([], 420):
        (best, *_) = estimate([absent], *guess("100M", 60_000, *rate))["savings"]
        assert (best["kind"], best["monthly_usd"]) == ("remove-filter", saving)


def test_forty_filters_lead_with_one_change(run, write):
    source = write("s.json", several(40, on_body))
    lines = run("cost", source, *guess("100M", "2KB")).stdout.splitlines()
    assert lines[4] == "What to do: $765.00 of the $770.00 can be avoided"
    assert lines[6].startswith("$720.00  Send `kind` as an attribute")
    assert sum('{"kind": ["a"]}' in line for line in lines) == 3
    assert run("cost", source, *guess("100M", "2KB"), "--all").stdout.count('{"kind"') == 40


def test_the_help_starts_with_the_common_options(run):
    options = re.findall(r"^  (--[\w-]+)", run("cost", "--help").stdout, re.MULTILINE)
    assert options[:5] == [
        *("--monthly-messages", "--message-bytes", "--match-rate", "--cloudwatch", "--covers")
    ]


def test_a_topic_with_no_subscription_is_priced_when_asked_for(run, tmp_path):
    text = ARCHIVED.replace("ARCHIVE", "{}") + "  Alarms: {Type: AWS::SNS::Topic}\n"
    (path := tmp_path / "template.yaml").write_text(text)
    for options in (["--topic", "Alarms", *counts("2M")], counts("Alarms=2M")):
        result = run("cost", path, *options, "--message-bytes", 100, "--format", "json")
        assert json.loads(result.stdout)["total_usd"] == 1


def test_fifo_leaves_a_standard_topic_among_several_as_it_is(estimate):
    resources = {
        name: {"Type": "AWS::SNS::Subscription", "Properties": {"TopicArn": arn, "Protocol": "sqs"}}
        for name, arn in (("A", ORDERS), ("B", {"Fn::ImportValue": "ledger"}))
    }
    result = estimate({"Resources": resources}, *guess("*=1M", "1KB", "--fifo"))
    assert sorted(each["fifo"] for each in result["topics"]) == [False, True]


def test_a_misspelt_topic_lists_the_names_that_its_option_takes(run, write):
    result = run("cost", write("s.json", TWO_TOPICS), *guess("order=1M", "1KB"))
    assert (result.exit_code, ORDERS in result.stderr) == (2, True)
    assert "--topic" not in result.stderr


@pytest.mark.parametrize(
    ("options", "unused"),
    [(("--message-bytes", "1KB"), "no file"), (("--message-topic", "orders"), "--message-topic")],
)
def test_nothing_given_for_several_topics_goes_unused(refusal, write, options, unused):
    samples = write("m.jsonl", [{"Message": "m"}])
    assert unused in refusal(TWO_TOPICS, samples, "--monthly-messages", "*=1M", *options)


def test_a_topic_without_subscriptions_is_not_left_out_in_silence(run, tmp_path):
    text = ARCHIVED.replace("ARCHIVE", "{}") + "  Idle: {Type: AWS::SNS::Topic}"
    (path := tmp_path / "template.yaml").write_text(text)
    assert "left out `Idle`" in run("cost", path, *guess("1M", "1KB")).stderr
    assert "left out" not in run("cost", path, *guess("*=1M", "1KB")).stderr


@pytest.mark.parametrize(("limit", "usd"), [("256KiB", 1), ("1MiB", 0.8)])
def test_a_batch_holds_what_the_topic_takes(estimate, limit, usd):
    options = "--batch-size", 10, "--max-message-size", limit
    assert costs(estimate([plain()], *guess("1M", "100KB", *options)))["Publish requests"] == usd


@pytest.mark.parametrize(("size", "is_too_large"), [("256KiB", False), ("300KB", True)])
def test_a_guess_over_the_size_limit_says_so(estimate, size, is_too_large):
    assumed = " ".join(estimate([plain()], *guess("1M", size))["assumptions"])
    assert ("would refuse" in assumed) == is_too_large
