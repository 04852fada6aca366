"""The page's views of topics, and of what became of recent messages."""

from __future__ import annotations

from collections.abc import Iterable

from snsfilter.broker.core import Broker
from snsfilter.broker.topics.publication import Publication
from snsfilter.broker.topics.subscription import LiveSubscription
from snsfilter.broker.topics.topic import DELIVERED, FAILED, PUBLISHED, LiveTopic
from snsfilter.server.outcomes import NamedOutcome, summary, verdicts
from snsfilter.server.page.markup import Html, Part, joined, link, moment, table, tag
from snsfilter.server.page.queues import attribute_table
from snsfilter.sns import FilteredOut, subscribe


def totals(broker: Broker) -> Html:
    def row(topic: LiveTopic) -> list[Part]:
        metrics = topic.metrics()
        return [
            link(topic.name, topic=topic.arn),
            f"{topic.region}, {topic.account}",
            len(topic.subscriptions),
            metrics[PUBLISHED],
            metrics[DELIVERED],
            sum(metrics[each] for each in FilteredOut),
            metrics[FAILED],
        ]

    topics = (topic for _, topic in sorted(broker.topics.registry.by_arn.items()))
    counts = ("Subscriptions", "Published", "Delivered", "Filtered out", "Failed")
    return table(("Topic", "Where", *counts), map(row, topics), "There is no topic.")


def recent(publications: Iterable[Publication]) -> Html:
    rows = (
        (
            link(each.message.message_id or "", message=_key(each)),
            moment(each.time),
            each.topic.name,
            summary(each),
        )
        for each in publications
    )
    return table(("Message", "Published", "Topic", "Received by"), rows, "Nothing was published.")


def topic_view(broker: Broker, topic: LiveTopic) -> Html:
    def row(each: LiveSubscription) -> list[Part]:
        queue = None if each.url else broker.queues.by_arn.get(each.queue_arn)
        policy = each.settings.attributes.get(subscribe.POLICY)
        scope = each.model.policy.scope if each.model.policy else None
        return [
            each.name,
            ", ".join(
                filter(None, (each.protocol, "raw" if each.is_raw else None, str(each.state)))
            ),
            link(queue.name, queue=queue.arn) if queue else each.url or each.settings.endpoint,
            policy and joined([tag("div", scope, style="quiet"), tag("pre", policy)]),
        ]

    headings = ("Subscription", "Delivery", "Goes to", "Filter")
    return joined(
        [
            tag("h2", f"Topic {topic.name}"),
            tag("p", topic.arn, style="quiet"),
            table(headings, map(row, topic.subscriptions.values()), "It has no subscription."),
            tag("h2", "Metrics since the start"),
            table(("Metric", "Sum"), topic.metrics().items()),
            tag("h2", "Recent messages"),
            recent(each for each in reversed(broker.topics.recent) if each.topic is topic),
        ]
    )


def find(broker: Broker, key: str) -> Publication | None:
    return next((each for each in broker.topics.recent if _key(each) == key), None)


def message_view(publication: Publication) -> Html:
    message, topic = publication.message, publication.topic
    facts = [
        f"published {moment(publication.time)}",
        message.subject and f"subject {message.subject}",
        message.group_id and f"group {message.group_id}",
        message.deduplication_id and f"deduplication ID {message.deduplication_id}",
    ]
    nobody = "It was a duplicate." if publication.is_duplicate else "It had no subscription."
    # What passed a filter comes first, since a topic may have hundreds that did not.
    rows = map(_verdict_row, sorted(verdicts(publication), key=lambda each: each.is_filtered))
    return joined(
        [
            tag("h2", f"Message {message.message_id}"),
            tag("p", link(topic.name, topic=topic.arn), ", ", ", ".join(filter(None, facts))),
            tag("pre", message.body),
            attribute_table(message.attributes),
            tag("h2", "Outcomes"),
            table(("Subscription", "Outcome"), rows, nobody),
        ]
    )


def _verdict_row(verdict: NamedOutcome) -> tuple[Part, Part]:
    outcome, _, why = verdict.text.partition("\n")
    style = "good" if verdict.is_delivered else "" if verdict.is_filtered else "bad"
    return verdict.name, joined([tag("div", outcome, style=style), why and tag("pre", why)])


def _key(publication: Publication) -> str:
    """A duplicate has the ID of the first."""
    suffix = f"-{publication.time}" if publication.is_duplicate else ""
    return f"{publication.message.message_id}{suffix}"
