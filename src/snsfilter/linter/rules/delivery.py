"""Subscriptions that deploy, though SNS cannot reach what they lead to."""

from __future__ import annotations

from collections.abc import Iterator

from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.registry import LintedSubscription, subscription_rule


@subscription_rule("cannot-deliver", Severity.WARNING)
def cannot_deliver(linted: LintedSubscription) -> Iterator[Problem]:
    """It would deploy, but SNS could not reach its queue, function or dead-letter queue.

    A queue needs [one policy that admits the topic][queue], and a function a permission. An
    encrypted queue needs [a key of your own that admits SNS][key], not `alias/aws/sqs`. So does a
    [dead-letter queue][dlq], which is FIFO only on a FIFO topic. What SAM and Serverless grant
    counts, and what is unknown or declared elsewhere is passed over. Where the source proves the
    refusal, every command counts the subscription as getting nothing; a grant that is merely not
    found changes no count.

    [queue]: https://docs.aws.amazon.com/sns/latest/dg/subscribe-sqs-queue-to-sns-topic.html
    [key]: https://docs.aws.amazon.com/sns/latest/dg/sns-enable-encryption-for-topic-sqs-queue-subscriptions.html
    [dlq]: https://docs.aws.amazon.com/sns/latest/dg/sns-dead-letter-queues.html
    """
    for route, obstacle in linted.stack.obstacles(linted.subscription):
        from snsfilter.linter.grant_help import help_for

        span = linted.span_of("RedrivePolicy" if route.is_for_dead_letters else "Endpoint")
        yield Problem(span, obstacle.text, help_for(route, obstacle, span.file))
