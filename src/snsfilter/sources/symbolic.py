"""Values as `sns.symbols` has them, so that SNS's rules can judge what is not deployed yet."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Hashable

from snsfilter.base.errors import InputError
from snsfilter.base.unknown import Unknown
from snsfilter.sns import symbols
from snsfilter.sns.arn import ARN_START, FUNCTION, Arn, Place, partition
from snsfilter.sns.symbols import Truth, all_of, equal, is_known, like, untagged
from snsfilter.sns.topic import FIFO_SUFFIX
from snsfilter.sources.documents.nodes import (
    Encoded,
    Entries,
    Items,
    Node,
    Omitted,
    Scalar,
    Text,
    chosen_arm,
    fields_of,
    text_of,
)
from snsfilter.sources.references import References, StackMember
from snsfilter.sources.resources import NAME_PROPERTIES, By, Kind, Reference, Resource, UnknownList
from snsfilter.sources.tokens import TOKEN, UNFILLED

_SERVICES = {
    Kind.TOPIC: ("sns", ""),
    Kind.QUEUE: ("sqs", ""),
    Kind.FUNCTION: ("lambda", FUNCTION),
    Kind.STREAM: ("firehose", "deliverystream/"),
}
_FIFO_FLAGS = {Kind.TOPIC: "FifoTopic", Kind.QUEUE: "FifoQueue"}
_TERRAFORM_KINDS = {
    "sns_topic": Kind.TOPIC,
    "sqs_queue": Kind.QUEUE,
    "lambda_function": Kind.FUNCTION,
    "kinesis_firehose_delivery_stream": Kind.STREAM,
}
_TERRAFORM_TYPE = re.compile(r"(?:^|\.)aws(?:cc)?_(\w+)\.")
_TERRAFORM_LABELS = ("module.", "data.", "var.", "local.", "dependency.")
_OUTPUT = re.compile(r"module\.(?!.*\.data\.).*\.(\w*arn)")
_OTHER_SERVICE = re.compile(
    r"(?:module\.[^.]+\.)*(?:data\.)?aws_(?!(?:sns|sqs|lambda|kinesis_firehose|arn)[_.])([a-z0-9]+)"
    r"\w*\.[\w-]+(?:\[[^]]*\])?\.arns?(?:\(.*\))?"
    r"|AWS::(?!(?:SNS|SQS|Lambda|KinesisFirehose|Serverless|CloudFormation)::)(\w+)::\w+\.Arn"
)
_SUBSCRIPTION_ARN = re.compile(r"(?:module\.[^.]+\.)*aws_sns_topic_subscription\.[^(]+\.arn")
_INVOKE_ARN = re.compile(r"(?:module\.[^.]+\.)*(?:data\.)?aws_lambda_\w+\.[^(]+\.invoke_arn")
_PSEUDO = re.compile(
    r"(?:module\.[^.]+\.)*data\.aws_(?:(?P<account>caller_identity\.[\w-]+\.account_id)"
    r"|(?P<region>region\.[\w-]+\.(?:name|id|region))|(?P<partition>partition\.[\w-]+\.partition))"
)
_OWN_LOOKUP = re.compile(r"data\.\w+\.(current|this)\.")
_PSEUDO_PARAMETERS = {
    "AWS::AccountId": "account",
    "aws:accountId": "account",
    "AWS::Region": "region",
    "AWS::Partition": "partition",
}
_MOST_HOPS = 20


class Symbolic:
    """Of one stack. Its methods may raise `InputError`.

    With `guesses`, one output of two calls of unread modules is of two different things, a plan's
    value is what it refers to, and `""`, `[]` or `CHANGE_ME` is no default that a deploy replaces.
    """

    def __init__(self, references: References, *, guesses: bool) -> None:
        self.references = references
        self._guesses = guesses
        self._numbers: defaultdict[str, dict[Hashable, int]] = defaultdict(dict)
        self._names: dict[Resource, str] = {}
        self._texts: dict[Hashable, str] = {}
        self._tagged: dict[str, tuple[StackMember, Resource]] = {}

    def text(self, member: StackMember, node: Node | None, hops: int = 0) -> str:
        """A value that is the ARN, URL or name of a resource has that resource's tag."""
        match node := chosen_arm(node):
            case None | Omitted():
                return ""
            case Reference(is_inferred=True) if not self._guesses:
                return self._symbol(object())
            case Reference() if hops < _MOST_HOPS:
                key = member, node.by, node.name, node.attribute, node.expression
                if key not in self._texts:
                    self._texts[key] = self._referred(member, node, hops + 1)
                return self._texts[key]
            case Unknown():
                return self._unknown(member, node)
            case Text():
                texts = [
                    self._literal(part) if isinstance(part, str) else self.text(member, part, hops)
                    for part in node.parts
                    if part
                ]
                return texts[0] if len(texts) == 1 else "".join(untagged(t)[0] for t in texts)
            case Scalar() if self._guesses or not UNFILLED.fullmatch(text_of(node) or ""):
                return self._literal(text_of(node) or "")
        return self._symbol(object())

    def needs_a_guess(self, member: StackMember, node: Node | None) -> bool:
        """If so, `references` must not be asked what it stands for."""
        return not self._guesses and self.references.is_inferred(member, node)

    def document(self, member: StackMember, node: Node | None) -> object:
        """JSON that is written as an object or as a text, decoded."""
        node = chosen_arm(node)
        if isinstance(node, Encoded):
            return self.document(member, node.value)
        if isinstance(node, Scalar | Text):
            try:
                return json.loads(self.text(member, node))
            except (ValueError, RecursionError):
                return Unknown("this is not JSON, as far as it is known", node.span)
        return self._data(member, node)

    def _data(self, member: StackMember, node: Node | None) -> object:
        match node := chosen_arm(node):
            case Entries():
                fields = fields_of(node).items()
                return {key: self._data(member, each) for key, each in fields if _is_set(each)}
            case Items() if self._guesses or node.items:
                return [self._data(member, each) for each in node.items if _is_set(each)]
        return self.text(member, node)

    def attribute(self, member: StackMember, resource: Resource, name: str, hops: int = 0) -> str:
        """`Arn`, `Url` or `Name`."""
        text = name == "Arn" and resource.text("Arn")
        called = self._name(member, resource, hops)
        text = text or self.spelled(member, resource.kind, called, name)
        self._tagged[tag := self._tag("declared", (member, resource.address))] = member, resource
        return text + tag

    def declaring(self, text: str) -> tuple[StackMember, Resource] | None:
        """The topic, queue, function or stream that a text was made from."""
        return self._tagged.get(untagged(text)[1])

    def place(self, text: str) -> Place:
        """Of an ARN or a URL, with what the source states of the resource that it is of."""
        shown = Place.of(untagged(text)[0])
        stated = found[1].place if (found := self.declaring(text)) else shown
        return Place(stated.region or shown.region, stated.account or shown.account)

    def placed(self, text: str) -> str:
        """An ARN with its `place` filled in."""
        if not (self.declaring(text) and (arn := Arn.parse(text))):
            return text
        return str(arn._replace(**self.place(text)._asdict()))

    def partitioned(self, text: str) -> str:
        """An ARN with the partition filled in, if its Region shows that."""
        region, arn = self.place(text).region, Arn.parse(text)
        if not (arn and region and is_known(region)) or is_known(arn.partition):
            return text
        return str(arn._replace(partition=partition(region)))

    def is_same_place(self, one: str, other: str) -> Truth:
        """A name alone is of what is at hand, so it is taken to agree."""
        shown = zip(*(Place.of(untagged(each)[0]) for each in (one, other)), strict=True)
        stated = zip(self.place(one), self.place(other), strict=True)
        # Even a Region that is only assumed agrees with itself.
        assumed = [found[1].text("Region") for e in (one, other) if (found := self.declaring(e))]
        return all_of(
            not (ours and theirs)
            or ours == theirs
            or ours in assumed
            or theirs in assumed
            or equal(*known)
            for (ours, theirs), known in zip(shown, stated, strict=True)
        )

    def _referred(self, member: StackMember, reference: Reference, hops: int) -> str:
        name, attribute = reference.name, reference.attribute
        if reference.by is By.SHARED_NAME:
            if written := self.references.writer(member, name):
                return self.text(written[0], written[1].value("Value"), hops)
            return self._symbol(name)
        is_address = reference.by is By.ADDRESS
        typed = _TERRAFORM_TYPE.search(name if is_address else reference.expression)
        kind = _TERRAFORM_KINDS.get(typed[1]) if typed else None
        if not is_address and kind:
            # A second provider may find another of the same name as one that the root declares.
            lookup = reference.expression.partition("(")[0].rpartition(".")[0]
            return self.spelled(
                member if kind is Kind.TOPIC else (member, lookup), kind, name, attribute
            )
        if is_address and not typed and (output := _OUTPUT.fullmatch(name)):
            start = {"Arn": ARN_START, "Url": "http"}.get(attribute, "")
            family = output[1] if self._guesses else (member, name)
            return (
                start + self._symbol((member, name, attribute)) + self._tag(family, (member, name))
            )
        is_logical_id = not typed and not name.startswith(_TERRAFORM_LABELS)
        for each in _SERVICES if is_address else ():
            if (each is kind or is_logical_id) and (resource := member.at(each, name)):
                return self.attribute(member, resource, attribute, hops)
        if is_logical_id and member.at(Kind.SUBSCRIPTION, name):
            return self._own_arn(member, name)
        if other := _OTHER_SERVICE.fullmatch(f"{reference.type_name}.{attribute}"):
            return self._arn(other[2].lower(), self._symbol((member, name)))
        start = ARN_START if is_logical_id and reference.expression.endswith(".Arn") else ""
        return start + self._unknown(member, reference)

    def spelled(self, member: Hashable, kind: Kind, name: str, attribute: str) -> str:
        """Of what has this name in the account and Region of a root, or in some other."""
        service, prefix = _SERVICES[kind]
        region, account = self._word((member, "region")), self._word((member, "account"))
        if attribute == "Arn":
            return self._arn(service, prefix + name, region, account)
        if attribute == "Url":
            return f"https://sqs.{region}.{self._symbol('domain')}/{account}/{name}"
        return name if attribute == "Name" else self._symbol(object())

    def _name(self, member: StackMember, resource: Resource, hops: int) -> str:
        """It shows whether the resource is FIFO, if that is known."""
        if resource in self._names:
            return self._names[resource]
        self._names[resource] = self._symbol(resource)  # Stands in if the name refers to itself.
        given = untagged(self.text(member, resource.value(NAME_PROPERTIES[resource.kind]), hops))[0]
        flag = resource.value(_FIFO_FLAGS[resource.kind]) if resource.kind in _FIFO_FLAGS else None
        fifo = (text_of(flag) or "").lower() if flag else "false"
        name = given or self._names[resource]
        if not is_known(name) and like(f"*{FIFO_SUFFIX}", name) is None:
            if fifo == "true":
                name = self._word(resource) + FIFO_SUFFIX
            elif fifo == "false":
                name = "".join(each if is_known(each) else self._word(each) for each in name)
        self._names[resource] = name
        return name

    def _unknown(self, member: StackMember, unknown: Unknown) -> str:
        if not (expression := unknown.expression):
            return self._symbol(object())
        pseudo = _PSEUDO.fullmatch(expression)
        if field := pseudo.lastgroup if pseudo else _PSEUDO_PARAMETERS.get(expression):
            # A lookup by another name may be of a second provider's account or Region.
            whose = expression if pseudo and not _OWN_LOOKUP.search(expression) else field
            return self._word(field if field == "partition" else (member, whose))
        text = self._symbol((member, expression))
        if _INVOKE_ARN.fullmatch(expression):
            return self._arn("apigateway", text)
        item = unknown.item if isinstance(unknown, UnknownList) else expression
        if other := _OTHER_SERVICE.fullmatch(item):
            return self._arn(other[1] or other[2].lower(), text)
        is_own = _SUBSCRIPTION_ARN.fullmatch(expression)
        return self._own_arn(member, expression) if is_own else text

    def _arn(self, service: str, resource: str, *place: str) -> str:
        """With no place, that is one of its own, and may be empty."""
        region, account = place or (self._word((resource, field)) for field in Place._fields)
        return str(Arn(self._word("partition"), service, region, account, resource))

    def _own_arn(self, member: StackMember, name: str) -> str:
        """Of a subscription."""
        return ARN_START + self._symbol((member, name)) + self._tag("declared", (member, name))

    def _literal(self, text: str) -> str:
        return TOKEN.sub(lambda found: self._symbol(found[0]), text)

    def _symbol(self, key: Hashable) -> str:
        return symbols.symbol(self._number("symbol", key))

    def _word(self, key: Hashable) -> str:
        return symbols.word(self._number("word", key))

    def _tag(self, family: Hashable, key: Hashable) -> str:
        return symbols.tag(self._number("family", family), self._number("tag", key))

    def _number(self, sort: str, key: Hashable) -> int:
        numbers = self._numbers[sort]
        if (number := numbers.setdefault(key, len(numbers) + 1)) >= symbols.MAX_SYMBOLS:
            raise InputError(f"more than {symbols.MAX_SYMBOLS:,} values are not known")
        return number


def _is_set(node: Node) -> bool:
    arm = chosen_arm(node)
    return not (isinstance(arm, Omitted) or (isinstance(arm, Scalar) and arm.value is None))
