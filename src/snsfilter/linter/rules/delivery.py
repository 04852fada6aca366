"""Subscriptions that deploy, though SNS cannot reach what they lead to."""

from __future__ import annotations

from collections.abc import Iterator

from snsfilter.linter.finding import Problem, Severity
from snsfilter.linter.registry import LintedSubscription, subscription_rule


@subscription_rule("cannot-deliver", Severity.WARNING)
def cannot_deliver(linted: LintedSubscription) -> Iterator[Problem]:
    """It would deploy, but SNS could not reach its queue, function or dead-letter queue.

    A queue needs [a policy that admits the topic](https://docs.aws.amazon.com/sns/latest/dg/subscribe-sqs-queue-to-sns-topic.html),
    and [keeps only one](https://github.com/aws/serverless-application-model/issues/1776). A function
    needs [a permission](https://docs.aws.amazon.com/lambda/latest/dg/with-sns-example.html), and
    so does each alias or version. An encrypted queue needs
    [a key of your own that admits SNS](https://docs.aws.amazon.com/sns/latest/dg/sns-enable-encryption-for-topic-sqs-queue-subscriptions.html).
    So does a [dead-letter queue](https://docs.aws.amazon.com/sns/latest/dg/sns-dead-letter-queues.html),
    which must be in the subscription's account and Region, and FIFO only on a FIFO topic.

    What SAM and Serverless grant counts. What is unknown, such as what `ignore_changes` lists or an
    ARN that may be another account's, is passed over unless the other subscriptions show it. Where
    the source proves a refusal, every command counts the subscription as getting nothing. A grant
    or a key's policy that is not found changes no count. Nor does what only a Terraform plan's
    references show: that is a warning here even if SNS would refuse it, as when one end is FIFO.
    """  # noqa: E501
    if fault := linted.stack.likely_refusal(linted.subscription):
        message = f"by what this subscription refers to, SNS would refuse it: {fault.reason}"
        yield Problem(linted.span_of(fault.setting), message, fault.remedy)
    for route, obstacle in linted.stack.obstacles(linted.subscription):
        from snsfilter.linter.grant_help import help_for

        span = linted.span_of("RedrivePolicy" if route.is_for_dead_letters else "Endpoint")
        yield Problem(span, obstacle.text, help_for(route, obstacle, linted.stack))
