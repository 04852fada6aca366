"""What every reader yields: roots, their deployments, and resources that refer to each other.

Kinds and properties have CloudFormation's names, whichever tool wrote them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import Enum, StrEnum, auto
from pathlib import Path

from snsfilter.base.errors import Span
from snsfilter.base.unknown import Unknown
from snsfilter.sources.documents.nodes import Entry, Node, Omitted, Scalar, chosen_arm, text_of
from snsfilter.sources.problems import Problems

DEFAULT = "default"
"""The environment of a source's own defaults, when the source has no other name for it."""

MAX_ENVIRONMENTS = 64
"""Of one root."""


class Kind(StrEnum):
    """A new member is read from CloudFormation, SAM and Serverless with no further change."""

    TOPIC = "AWS::SNS::Topic"
    SUBSCRIPTION = "AWS::SNS::Subscription"
    """Also has `PendingConfirmation`, and `IsGranted` when the tool lets SNS deliver by itself."""
    QUEUE = "AWS::SQS::Queue"
    FUNCTION = "AWS::Lambda::Function"
    STREAM = "AWS::KinesisFirehose::DeliveryStream"
    KEY = "AWS::KMS::Key"
    KEY_ALIAS = "AWS::KMS::Alias"
    QUEUE_POLICY = "AWS::SQS::QueuePolicy"
    PERMISSION = "AWS::Lambda::Permission"
    TOPIC_POLICY = "AWS::SNS::TopicPolicy"
    SHARED_VALUE = "AWS::SSM::Parameter"
    """A `Value` that other roots read by its `Name`: `ssm:/path`, or the name of an export."""


NAME_PROPERTIES = {
    Kind.TOPIC: "TopicName",
    Kind.QUEUE: "QueueName",
    Kind.FUNCTION: "FunctionName",
    Kind.STREAM: "DeliveryStreamName",
}


class By(Enum):
    ADDRESS = auto()
    """Of a resource in the same deployment. If there is none, it is only a label."""
    REAL_NAME = auto()
    SHARED_NAME = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class Reference(Unknown):
    """An ARN or the like, which is not known before a deploy, though whose it is may be."""

    by: By
    name: str
    attribute: str = "Arn"
    """Or `Url`, `Name` and so on."""


@dataclass(eq=False)
class Resource:
    kind: Kind
    address: str
    """Unique in its deployment, and the same in every environment."""
    span: Span
    evaluate: Callable[[str], Entry | None]
    """A property with the place of its key, or None if it is not set. May raise `InputError`."""
    _: KW_ONLY
    short_name: str | None = None
    """What commands call it in place of its address, unless another has that name too."""
    exists: bool | Unknown = True
    _entries: dict[str, Entry | None] = field(default_factory=dict, init=False, repr=False)

    def entry(self, name: str) -> Entry | None:
        if name not in self._entries:
            self._entries[name] = self.evaluate(name)
        return self._entries[name]

    def value(self, name: str) -> Node | None:
        """With the arm that its condition takes. None if that leaves the property unset."""
        node = chosen_arm(entry.value) if (entry := self.entry(name)) else None
        is_unset = isinstance(node, Omitted) or (isinstance(node, Scalar) and node.value is None)
        return None if is_unset else node

    def text(self, name: str) -> str | None:
        return text_of(self.value(name))


def properties(span: Span, **values: Node | str | None) -> dict[str, Entry]:
    """Those that a tool fills in by itself. Give the result's `get` to a `Resource`."""
    return {
        key: Entry(key, span, Scalar(value, span) if isinstance(value, str) else value)
        for key, value in values.items()
        if value is not None
    }


@dataclass(eq=False)
class Deployment:
    """A root with one set of values. Nothing is evaluated until a kind is asked for."""

    find: Callable[[Kind], Iterable[Resource]]
    """May raise `InputError`, and add to `problems` and `secrets`."""
    problems: Problems = field(default_factory=Problems)
    secrets: set[str] = field(default_factory=set)
    """The values of `NoEcho` and `sensitive` variables."""
    _found: dict[Kind, Sequence[Resource]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, resources: Sequence[Resource]) -> Deployment:
        return cls(lambda kind: (each for each in resources if each.kind is kind))

    def resources(self, kind: Kind) -> Sequence[Resource]:
        if kind not in self._found:
            self._found[kind] = list(self.find(kind))
        return self._found[kind]

    def without(self, is_dropped: Callable[[Resource], bool]) -> Deployment:
        return replace(self, find=lambda k: (r for r in self.resources(k) if not is_dropped(r)))


@dataclass(eq=False)
class Root:
    """What is deployed as one: a template, a service, a root module, a plan or a listing."""

    path: Path
    default: Deployment
    environments: Mapping[str, Deployment] = field(default_factory=dict)
    """Those that its files name. One of them may be `default` itself."""
    _: KW_ONLY
    is_default_deployed: bool = True
    """False if the defaults lack values that each environment gives: lint and diff skip them."""
    read_as: Callable[[str], Deployment | None] = lambda _: None
    """For an environment that only other files name. None if it would change nothing."""

    def without(self, is_dropped: Callable[[Resource], bool]) -> Root:
        kept = {d: d.without(is_dropped) for d in (self.default, *self.environments.values())}
        return replace(
            self,
            default=kept[self.default],
            environments={name: kept[each] for name, each in self.environments.items()},
            read_as=lambda name: (read := self.read_as(name)) and read.without(is_dropped),
        )
