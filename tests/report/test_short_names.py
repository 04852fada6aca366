from snsfilter.report.short_names import short_names
from snsfilter.sns import Subscription, Topic

TOPIC = "arn:aws:sns:eu-west-1:111122223333:domain-events"


def written(team, name):
    root = f"namespaces/live/{team}/resources"
    name = f"{root}:aws_sns_topic_subscription.{name}"
    return Subscription(name, root=root, subscribed_to=Topic.called(TOPIC))


def shortened(*subscriptions):
    return list(short_names(subscriptions).values())


def test_only_the_telling_part_is_kept():
    assert shortened(
        written("acme-alerts-prod", "domain_events_subscription"),
        written("acme-sync-prod", "acme_to_ledger_visit_subscription"),
        written("acme-sync-prod", "acme_to_ledger_court_order_subscription"),
    ) == ["alerts", "sync:visit", "sync:court_order"]


def test_names_that_would_be_alike_stay_longer():
    both = written("a", "billing_queue"), written("a", "billing_events"), written("b", "audit")
    assert shortened(*both) == ["a:billing_queue", "a:billing_events", "b:audit"]


def test_a_deployed_subscription_goes_by_its_endpoint():
    queue = Subscription(f"{TOPIC}:1", endpoint="arn:aws:sqs:eu-west-1:111122223333:packing")
    hook = Subscription(f"{TOPIC}:2", endpoint="https://example.com/in?key=k")
    assert shortened(queue, hook) == ["packing", "https://example.com/in?key=****"]
