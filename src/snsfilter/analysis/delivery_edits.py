"""The edits outside a filter that change what a subscriber receives."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from snsfilter.analysis.fingerprints import of_value
from snsfilter.analysis.identity import (
    is_deployed,
    labels,
    real_endpoint,
    same_endpoint,
)
from snsfilter.analysis.pairing import is_bare
from snsfilter.analysis.relation import Relation
from snsfilter.base.secrets import masked_endpoint
from snsfilter.base.text import quoted
from snsfilter.sns import Queue, Subscription, Topic
from snsfilter.sns.delivery import MAX_RAW_ATTRIBUTES, is_raw_queue
from snsfilter.sources.terraform import is_terraform

_SHARED = ("ssm:", "state:")
_ENDPOINT_NAMES = ("QueueName", "FunctionName", "DeliveryStreamName")
_DEFAULT_QUEUE_SIZE = 1024 * 1024
_ARN_PART = r"((?:\$\{.*?\}|[^:$])*):"
_LOCATION = re.compile(f'"?arn:{_ARN_PART * 4}')


class Edit(NamedTuple):
    """`relation` is what this edit would cause by itself."""

    relation: Relation
    note: str


def delivery_edits(
    old: Subscription, new: Subscription, *, one_topic: bool, by_endpoint: bool
) -> Iterator[Edit]:
    # A listing or a plan and the code behind it are spelled too differently for doubts to tell.
    is_rewritten = _kind_of_source(old) == _kind_of_source(new)
    if is_rewritten and not one_topic:
        yield from _topic(old.subscribed_to, new.subscribed_to, by_endpoint)
    yield from _location(old, new, is_rewritten)
    # Under `snsfilter serve`, a deployed subscription's endpoint is a stand-in.
    if not by_endpoint and is_deployed(old) == is_deployed(new):
        yield from _endpoint(old, new, is_rewritten)
    if is_rewritten:
        yield from _doubts(old, new)
        yield from _renamings(old, new)
    yield from _format(old, new)
    yield from _topic_settings(old.subscribed_to, new.subscribed_to, is_rewritten)
    if isinstance(old.target, Queue) and isinstance(new.target, Queue):
        yield from _queue_settings(old.target, new.target, is_rewritten)
    if old.redrive_policy and not new.redrive_policy:
        yield Edit(
            Relation.NARROWER,
            "its dead-letter queue is removed, so a message that cannot be delivered is discarded",
        )
    if is_rewritten and of_value(old.delivery_policy) != of_value(new.delivery_policy):
        yield Edit(Relation.SAME, "its delivery policy changes; retries are not compared")


def _kind_of_source(subscription: Subscription) -> object:
    is_terraform_code = subscription.span and is_terraform(subscription.span.file)
    return is_deployed(subscription), bool(is_terraform_code)


def _topic(old: Topic, new: Topic, by_endpoint: bool) -> Iterator[Edit]:
    look_alike = by_endpoint and labels(old.local_name) & labels(new.local_name)
    if old.is_same(new) is None and not look_alike:
        yield Edit(
            Relation.UNKNOWN,
            f"its topic changes from {quoted(old.local_name)} to {quoted(new.local_name)}; "
            "if that is one topic, list both names under `[topics]` in the config",
        )


def _location(old: Subscription, new: Subscription, is_rewritten: bool) -> Iterator[Edit]:
    """Where an ARN is only partly known, its name alone would hide these."""
    parts = {"its Region": (old.spelled.get("Region"), new.spelled.get("Region"))}
    owners = {"TopicArn": "its topic's", "Endpoint": "its endpoint's", "ProviderRole": "its own"}
    for key, whose in owners.items():
        first, second = (_LOCATION.match(each.spelled.get(key, "")) for each in (old, new))
        if first and second:
            parts |= {f"{whose} Region": (first[3], second[3])}
            parts |= {f"{whose} account": (first[4], second[4])}
    for what, (before, after) in parts.items():
        if before and after and before != after:
            is_certain = "${" not in before + after
            if is_certain or is_rewritten:
                shown = (quoted(each.strip('"')) for each in (before, after))
                yield Edit(
                    Relation.DIFFERENT if is_certain else Relation.UNKNOWN,
                    f"{what} changes from {' to '.join(shown)}, where the same name is another "
                    "resource",
                )


def _endpoint(old: Subscription, new: Subscription, is_rewritten: bool) -> Iterator[Edit]:
    if is_rewritten and old.endpoint and not new.endpoint and not is_bare(new):
        yield Edit(Relation.UNKNOWN, "its endpoint is no longer given")
    if is_same := same_endpoint(old, new):
        return
    before, after = (masked_endpoint(each.endpoint or "") for each in (old, new))
    what = f"its endpoint changes from {quoted(before)} to {quoted(after)}"
    if before == after:
        what = f"the password or a query value of its endpoint {quoted(after)} changes"
    if is_same is False:
        yield Edit(
            Relation.DIFFERENT,
            f"{what}; that replaces the subscription, and the old endpoint gets nothing more",
        )
    elif is_rewritten:
        likely = "is likely to be" if labels(before) & labels(after) else "may or may not be"
        yield Edit(Relation.UNKNOWN, f"{what}, which {likely} the same")


def _doubts(old: Subscription, new: Subscription) -> Iterator[Edit]:
    if new.unknown_existence and of_value(old.unknown_existence) != of_value(new.unknown_existence):
        yield Edit(Relation.UNKNOWN, f"it may no longer be deployed: {new.unknown_existence}")
    if old.is_admitted and not new.is_admitted and new.target and new.target.root is not None:
        yield Edit(Relation.UNKNOWN, "nothing shows any more that its endpoint lets the topic in")
    if old.may_use_key and not new.may_use_key and new.target and new.target.root is not None:
        yield Edit(Relation.UNKNOWN, "nothing shows that SNS may use its queue's new KMS key")
    if _differ(old, new, "ProviderProfile"):
        yield Edit(Relation.UNKNOWN, "its `profile` changes, and so may its account")
    yield from _unnamed_places(old, new)
    if old.role and old.role != new.role:
        yield Edit(Relation.UNKNOWN, "the role that it delivers with changes")
    for key, what in (("RawMessageDelivery", "raw delivery"), ("Protocol", "its protocol")):
        spellings = {each.spelled.get(key, "") for each in (old, new)}
        if len(spellings) > 1 and any("${" in each for each in spellings):
            yield Edit(Relation.UNKNOWN, f"{what} may change, and is not known")


def _unnamed_places(old: Subscription, new: Subscription) -> Iterator[Edit]:
    """Where one side leaves the Region or account to whoever deploys it, and no ARN tells."""
    is_first_config = "StackName" in new.spelled and "StackName" not in old.spelled
    if is_first_config or (old.subscribed_to.arn and new.subscribed_to.arn):
        return
    if ("Region" in old.spelled) != ("Region" in new.spelled):
        yield Edit(Relation.UNKNOWN, "only one version gives its Region, which may change")
    roles = [each.spelled.get("ProviderRole", "") for each in (old, new)]
    if roles[0] != roles[1] and not all(map(_LOCATION.match, roles)):
        yield Edit(Relation.UNKNOWN, "the role that deploys it changes, and so may its account")


def _renamings(old: Subscription, new: Subscription) -> Iterator[Edit]:
    """Where the source's own name for something stays, while its name in AWS may not."""
    if _differ(old, new, "StackName"):
        names = " to ".join(quoted(each.spelled["StackName"].strip('"')) for each in (old, new))
        yield Edit(
            Relation.UNKNOWN,
            f"its stack's name changes from {names}, so a deploy makes a second stack and leaves "
            "the first as it is",
        )
    before, after = old.subscribed_to, new.subscribed_to
    if not (before.real_name and after.real_name):
        is_retargeted = _is_one_reference(before, after) and _differ(old, new, "TopicArn")
        if is_retargeted or _differ(old, new, "TopicName"):
            yield Edit(Relation.UNKNOWN, "its topic is given another name, which may replace it")
    if old.endpoint == new.endpoint and not all(map(real_endpoint, (old, new))):
        is_declared = new.target is not None and new.target.root is not None
        keys = _ENDPOINT_NAMES if is_declared else (*_ENDPOINT_NAMES, "Endpoint")
        if any(_differ(old, new, key) for key in keys):
            yield Edit(Relation.UNKNOWN, "its endpoint is given another name, which may replace it")


def _is_one_reference(old: Topic, new: Topic) -> bool:
    """They go by one name, which comes from no declaration, config file or parameter."""
    label = old.local_name
    shared = [{x for x in each.names if x.startswith(_SHARED)} for each in (old, new)]
    is_written = label == new.local_name and label in old.other_names & new.other_names
    return is_written and new.root is None and shared[0] == shared[1] and label not in shared[0]


def _differ(old: Subscription, new: Subscription, key: str) -> bool:
    return key in old.spelled and key in new.spelled and old.spelled[key] != new.spelled[key]


def _format(old: Subscription, new: Subscription) -> Iterator[Edit]:
    if old.protocol and new.protocol and old.protocol != new.protocol:
        yield Edit(
            Relation.DIFFERENT,
            f"its protocol changes from {quoted(old.protocol)} to {quoted(new.protocol)}; that "
            "replaces the subscription, and messages arrive in another form, or not at all",
        )
    if old.raw_delivery == new.raw_delivery or old.unknown_raw_delivery or new.unknown_raw_delivery:
        return
    if is_raw_queue(new):
        yield Edit(
            Relation.NARROWER,
            f"raw delivery is switched on, so a message with over {MAX_RAW_ATTRIBUTES} attributes "
            "is dropped, and the rest arrive without SNS's envelope",
        )
    else:
        switch, form = ("on", "without") if new.raw_delivery else ("off", "inside")
        yield Edit(
            Relation.DIFFERENT,
            f"raw delivery is switched {switch}, so messages arrive {form} SNS's envelope, which "
            "the subscriber may not be able to read",
        )


def _topic_settings(old: Topic, new: Topic, is_rewritten: bool) -> Iterator[Edit]:
    if None not in (old.fifo, new.fifo) and old.fifo != new.fifo:
        yield Edit(
            Relation.DIFFERENT,
            f"its topic becomes {'FIFO' if new.fifo else 'standard'}; that replaces the topic, and "
            "Publish has other rules for it",
        )
    elif old.root is not None and new.root is None and is_rewritten:
        yield Edit(Relation.UNKNOWN, "its topic is no longer declared, and may be deleted")
    if (old.root is None) != (new.root is None):
        return
    if new.max_size != old.max_size:
        is_lower = new.max_size < old.max_size
        yield Edit(
            Relation.NARROWER if is_lower else Relation.WIDER,
            f"its topic's size limit goes from {old.max_size:,} to {new.max_size:,} bytes"
            + (", and Publish refuses a larger message" if is_lower else ""),
        )
    if old.fifo and new.fifo:
        if old.content_based_deduplication and new.content_based_deduplication is not True:
            yield Edit(
                Relation.NARROWER,
                "its topic no longer deduplicates by content, so Publish refuses a message that "
                "has no MessageDeduplicationId",
            )
        if old.throughput_scope == "MessageGroup" != new.throughput_scope:
            yield Edit(Relation.NARROWER, "its topic now drops duplicates across message groups")


def _queue_settings(old: Queue, new: Queue, is_rewritten: bool) -> Iterator[Edit]:
    if old.root is not None and new.root is None and is_rewritten:
        yield Edit(Relation.UNKNOWN, "its queue is no longer declared, and may be deleted")
    if old.root is None or new.root is None:
        return
    if bool(old.fifo) != bool(new.fifo):
        kind = "FIFO" if new.fifo else "standard"
        yield Edit(Relation.DIFFERENT, f"its queue becomes {kind}; that replaces the queue")
    if new.max_size and new.max_size < (old.max_size or _DEFAULT_QUEUE_SIZE):
        yield Edit(Relation.NARROWER, f"its queue now refuses over {new.max_size:,} bytes")
