"""What every reader yields: roots, their deployments, and resources that refer to each other.

Kinds and properties have CloudFormation's names, whichever tool wrote them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from enum import Enum, StrEnum, auto
from itertools import filterfalse
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from snsfilter.base.errors import Span
from snsfilter.base.unknown import Unknown
from snsfilter.sns.arn import Place
from snsfilter.sources.documents.nodes import Entry, Node, Omitted, Scalar, chosen_arm, text_of
from snsfilter.sources.problems import Problems, Unread

DEFAULT = "default"
"""The environment of a source's own defaults, when the source has no other name for it."""

MAX_ENVIRONMENTS = 64
"""Of one root."""

STATE_SETTINGS = (
    *("bucket", "key", "prefix", "workspace_key_prefix", "storage_account_name", "container_name"),
    *("organization", "workspaces", "path", "address", "schema_name", "secret_suffix"),
)
"""Those of any Terraform backend that tell one state from another."""


class Kind(StrEnum):
    """A new member is read from CloudFormation, SAM and Serverless with no further change."""

    TOPIC = "AWS::SNS::Topic"
    """May also have its access `Policy`. Like any kind, it has `Arn` once it is deployed."""
    SUBSCRIPTION = "AWS::SNS::Subscription"
    """May also have `PendingConfirmation`; `TopicName`, another name for its topic; `ScopeOption`,
    how the tool spells the scope; `IsGranted`, if the tool itself lets SNS invoke its function;
    `Qualifier`, the alias that the tool subscribes in the function's place; and `IsListed`, if it
    only describes a subscription, and may leave settings out."""
    QUEUE = "AWS::SQS::Queue"
    FUNCTION = "AWS::Lambda::Function"
    FUNCTION_ALIAS = "AWS::Lambda::Alias"
    FUNCTION_VERSION = "AWS::Lambda::Version"
    STREAM = "AWS::KinesisFirehose::DeliveryStream"
    KEY = "AWS::KMS::Key"
    KEY_ALIAS = "AWS::KMS::Alias"
    KEY_GRANT = "Terraform::KeyGrant"
    QUEUE_POLICY = "AWS::SQS::QueuePolicy"
    """May also have `IsReplaceable`, if it holds only while the queue is given no other; and
    `IsImplied`, if a tool writes it."""
    PERMISSION = "AWS::Lambda::Permission"
    TOPIC_POLICY = "AWS::SNS::TopicPolicy"
    UNREAD_MODULE = "Terraform::Module"
    """A call of one: its `Source`, and a `Granting` input if one may have it let a topic in."""
    SHARED_VALUE = "AWS::SSM::Parameter"
    """A `Value` that other roots read by its `Name`: `ssm:/path`, or the name of an export."""
    OUTPUT = "Root::Output"
    """A `Value` that a root gives out, whether or not it is known by what name others read it."""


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


class Reference(Unknown, frozen=True, kw_only=True):
    """An ARN or the like, which is not known before a deploy, though whose it is may be."""

    by: By
    name: str
    attribute: str = "Arn"
    """Or `Url`, `Name` and so on."""
    label: str = ""
    """Another name that its topic may be chosen by."""
    type_name: str = ""
    """Of the template's resource that it is of, such as `AWS::S3::Bucket`."""
    is_inferred: bool = False
    """A plan shows that a value refers to it, but not what the expression makes of that."""


class UnknownList(Unknown, frozen=True, kw_only=True):
    item: str
    """The expression of any one of its items."""


def shared_value(name: str, subject: str, span: Span, variables: tuple[str, ...] = ()) -> Reference:
    """What an export or an SSM parameter holds."""
    reason = f"{subject} is known only at deploy time"
    return Reference(reason, span, variables, name, by=By.SHARED_NAME, name=name)


class Resource(Struct, eq=False):
    kind: Kind
    address: str
    """Unique in its deployment, and the same in every environment."""
    span: Span
    evaluate: Callable[[str], Entry | None]
    """A property with the place of its key, or None if it is not set. May raise `InputError`."""
    short_name: str | None = None
    """What commands call it in place of its address, unless another has that name too."""
    exists: bool | Unknown = True
    written: Callable[[str], Node | None] = lambda _: None
    """A property before it is evaluated, if that is at hand. Terraform's is its text."""
    _entries: dict[str, Entry | None] = field(default_factory=dict)

    def entry(self, name: str) -> Entry | None:
        if name not in self._entries:
            self._entries[name] = self.evaluate(name)
        return self._entries[name]

    def value(self, name: str) -> Node | None:
        """With the arm that its condition takes. None if that leaves the property unset."""
        if (entry := self.entry(name)) is None:
            return None
        node = chosen_arm(entry.value)
        is_unset = node.value is None if type(node) is Scalar else type(node) is Omitted
        return None if is_unset else node

    def text(self, name: str) -> str | None:
        return text_of(self.value(name))

    @property
    def is_terraforms(self) -> bool:
        """A template's logical ID has no underscore."""
        return self.address.startswith(("aws_", "awscc_", "module."))

    @property
    def place(self) -> Place:
        """As far as the source states it. A tool's default Region is often overridden."""
        if arn := self.text("Arn"):
            return Place.of(arn)
        region = None if self.value("IsRegionAssumed") else self.text("Region")
        return Place(region or "", Place.of(self.text("ProviderRole")).account)


def properties(span: Span, **values: Node | str | None) -> dict[str, Entry]:
    """Those that a tool fills in by itself. Give the result's `get` to a `Resource`."""
    return {
        key: Entry(key, span, Scalar(value, span) if isinstance(value, str) else value)
        for key, value in values.items()
        if value is not None
    }


def unchecked(address: str, why: Unknown) -> Resource:
    """Stands for whatever subscriptions a part of a file holds that cannot be looked into."""
    return Resource(
        Kind.SUBSCRIPTION, address, why.span, properties(why.span, FilterPolicy=why).get
    )


class Deployment(Struct, eq=False):
    """A root with one set of values. Nothing is evaluated until a kind is asked for."""

    find: Callable[[Kind], Iterable[Resource]]
    """May raise `InputError`, and add to `problems`."""
    problems: Problems = field(default_factory=Problems)
    find_near: Callable[[Kind, str], Iterable[Resource] | None] | None = None
    """A part of what `find` gives, which has that address if anything does. None is for all."""
    _found: dict[Kind, Sequence[Resource]] = field(default_factory=dict)
    _near: dict[Kind, dict[str, Resource]] = field(default_factory=dict)

    @classmethod
    def of(cls, resources: Sequence[Resource]) -> Deployment:
        """Of those that are already read. A repeated address gets a number."""
        taken: Counter[str] = Counter()
        for each in resources:
            each.address = unique(each.address, taken)
        return cls(lambda kind: (each for each in resources if each.kind is kind))

    @classmethod
    def later(cls, make: Callable[[], Deployment]) -> Deployment:
        """Is made only if it is asked for. `make` must give the same one each time."""

        def find(kind: Kind) -> Sequence[Resource]:
            deployment.problems = make().problems
            return make().resources(kind)

        deployment = cls(find)
        return deployment

    def near(self, kind: Kind, address: str) -> Mapping[str, Resource] | None:
        """By address. None if the whole kind has to be searched."""
        known = self._near.setdefault(kind, {})
        if address not in known:
            if (found := self.find_near(kind, address) if self.find_near else None) is None:
                return None
            known |= {each.address: each for each in found}
        return known

    def resources(self, kind: Kind) -> Sequence[Resource]:
        if kind not in self._found:
            self._found[kind] = list(self.find(kind))
        return self._found[kind]

    def without(self, is_dropped: Callable[[Resource], bool]) -> Deployment:
        return Deployment(lambda kind: filterfalse(is_dropped, self.resources(kind)), self.problems)


class Parameters:
    """What a root takes from whoever deploys it, apart from those that an option gives."""

    is_terraform = False

    def __init__(
        self,
        used: Collection[str] = (),
        switches: Collection[str] = (),
        of_policies: Collection[str] = (),
        varying: Collection[str] = (),
        declared: Collection[str] | None = None,
        is_subscribing: bool = False,
    ) -> None:
        self._is_subscribing = is_subscribing
        self._used, self._switches, self._varying = used, switches, varying
        self._of_policies, self._declared = of_policies, declared

    def declares(self, name: str) -> bool:
        return self._declared is None or name in self._declared or name.startswith("AWS::")

    def is_subscribing(self) -> bool:
        """Whether a deploy of it may make a subscription."""
        return self._is_subscribing

    def used(self) -> Collection[str]:
        """Those that subscriptions depend on."""
        return self._used

    def is_switch(self, name: str) -> bool:
        """Whether each value that matters is an environment."""
        return name in self._switches

    def varying(self) -> Collection[str]:
        """Those that plainly take other values than their defaults, as a stage does."""
        return self._varying

    def near_policies(self) -> Collection[str]:
        """Quick to find, and holds each that `makes_policy`."""
        return self._of_policies

    def makes_policy(self, name: str) -> bool:
        return name in self._of_policies and not self.is_switch(name)


class Root(Struct, eq=False):
    """What is deployed as one: a template, a service, a root module, a plan or a listing."""

    path: Path
    default: Deployment
    environments: Mapping[str, Deployment] = field(default_factory=dict)
    """Those that its files name. One of them may be `default` itself."""
    is_default_deployed: bool = True
    """False if the defaults lack values that each environment gives: lint and diff skip them."""
    stage: str | None = None
    """The one that its path names, such as `prod`."""
    read_as: Callable[[str], Deployment | None] = lambda _: None
    """For an environment that only other files name. None if it would change nothing."""
    files_of_values: Collection[str] = ()
    """The environments that a `.tfvars` file gives."""
    parameters: Parameters = field(default_factory=Parameters)
    place: Callable[[], Mapping[str, str]] = dict
    """The settings that say which state or account it is deployed in."""
    moves: Callable[[], Mapping[str, str]] = dict
    """The new address that each of its `moved` blocks gives."""
    watched: dict[str, list[Unread]] = field(default_factory=dict)
    """Settings that are not read, and that bear on no policy: only an edit of them matters."""

    def mapped(self, change: Callable[[Deployment], Deployment]) -> Root:
        changed = {d: change(d) for d in dict.fromkeys((self.default, *self.environments.values()))}
        return replace(
            self,
            default=changed[self.default],
            environments={name: changed[each] for name, each in self.environments.items()},
            read_as=lambda name: change(read) if (read := self.read_as(name)) else None,
        )

    def without(self, is_dropped: Callable[[Resource], bool]) -> Root:
        return self.mapped(lambda deployment: deployment.without(is_dropped))


def unique(name: str, taken: Counter[str]) -> str:
    """With a number after it if it is taken. Adds it to `taken`."""
    while taken[name]:
        taken[name] += 1
        name = f"{name}#{taken[name]}"
    taken[name] = 1
    return name
