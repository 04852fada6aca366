"""Whether two versions of a subscription have the same endpoint.

Each answer is None where the sources do not tell.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from snsfilter.base.secrets import MASK, masked_endpoint
from snsfilter.sns import Arn, Subscription

# CloudFormation calls a resource STACK-LOGICALID-RANDOM unless the template names it.
_GENERATED_NAME = re.compile(r".+-([A-Za-z0-9]+)-[A-Za-z0-9]{12,13}(?:\.fifo)?")
_REFERENCE = re.compile(r"(?:.*\baws_\w+\.|module\.)?([\w-]+)(?:\.fifo|\.\w*[aA]rn)?")


def is_deployed(subscription: Subscription) -> bool:
    """It was listed by SNS, and not written by anyone."""
    return whole_arn(subscription.name) is not None or not subscription.confirmed


def whole_arn(text: str | None) -> Arn | None:
    """One with no part left to fill in."""
    return Arn.parse(text) if text and "${" not in text else None


def same_endpoint(old: Subscription, new: Subscription) -> bool | None:
    if not old.endpoint or not new.endpoint:
        return True
    ends = [old.endpoint, new.endpoint]
    if any(f":{MASK}@" in each for each in ends):
        ends = [masked_endpoint(each, query=False) for each in ends]
    if ends[0] == ends[1]:
        return True
    if all(map(whole_arn, ends)):
        return False
    if (before := real_endpoint(old)) and (after := real_endpoint(new)):
        return before == after
    return None if any(whole_arn(each) or "${" in each for each in ends) else False


def real_endpoint(subscription: Subscription) -> str | None:
    """What AWS calls it, where a template's own name for it would not do."""
    if arn := whole_arn(subscription.endpoint):
        return arn.name
    if subscription.target:
        return subscription.target.real_name
    endpoint = subscription.endpoint or ""
    return endpoint if re.search(r"://|@|^\+", endpoint) and "${" not in endpoint else None


def last_part(address: str) -> str:
    """The name of the queue, function, stream or topic that an ARN points to."""
    arn = Arn.parse(address.replace("AWS::", ""))
    return arn.name if arn else address


def labels(address: str) -> set[str]:
    """What a template may call a resource: `aws_sqs_queue.new_orders` and `NewOrders` are alike."""
    name = last_part(address)
    found = filter(None, (_REFERENCE.fullmatch(name), _GENERATED_NAME.fullmatch(name)))
    guesses = {each[1] for each in found}
    if ":function:" in address:
        # The Serverless Framework calls a function SERVICE-STAGE-NAME.
        guesses |= {name.split("-", steps)[-1] for steps in range(2, name.count("-") + 1)}
    return {re.sub("[-_]", "", label).lower() for label in guesses} or {name}


def ends_of(subscription: Subscription) -> tuple[str, str | None]:
    """What its source calls its topic and its endpoint."""
    return subscription.subscribed_to.local_name, subscription.endpoint


def is_subsequence(short: Iterable[str], long: Iterable[str]) -> bool:
    remaining = iter(long)
    return all(each in remaining for each in short)
