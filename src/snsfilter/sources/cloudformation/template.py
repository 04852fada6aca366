"""The resources of a template and of the stacks nested in it, with one set of values."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path

from msgspec.structs import replace

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.base.unknown import Unknown
from snsfilter.sources.cloudformation import grants, sam
from snsfilter.sources.cloudformation.conditions import Bindings
from snsfilter.sources.cloudformation.declarations import Declaration, declarations_in
from snsfilter.sources.cloudformation.intrinsics import Intrinsics, function_call
from snsfilter.sources.cloudformation.nesting import MAX_NESTED_STACKS, Children
from snsfilter.sources.cloudformation.samconfig import DeployTarget
from snsfilter.sources.documents.nodes import (
    Choice,
    Entries,
    Entry,
    Items,
    Node,
    Omitted,
    Text,
    child,
    chosen_arm,
    concatenate,
    entries_of,
    fields_of,
    items_of,
    outline,
    text_of,
)
from snsfilter.sources.other_forms import setting_line
from snsfilter.sources.problems import Problems, Unread, misplaced_in, mistakes_in
from snsfilter.sources.resources import Deployment, Kind, Resource, properties, unchecked

NESTED = {"AWS::CloudFormation::Stack": "TemplateURL", "AWS::Serverless::Application": "Location"}

_ON_A_SUBSCRIPTION = "move it to an `AWS::SNS::Subscription` resource"
_NEIGHBOURS = (Kind.TOPIC, Kind.QUEUE, "AWS::Lambda::Permission", "AWS::Lambda::EventSourceMapping")
_OF_SNS = re.compile(r"filter_?polic|topic|sns", re.IGNORECASE)
_OF_AWS = re.compile(r"AWS::(?!CloudFormation::)")
_DEEPEST = 20


class Template:
    """`given` is the user's, and `assigned` is an environment's."""

    def __init__(
        self,
        document: Node,
        given: Mapping[str, str],
        children: Children,
        assigned: Mapping[str, str],
        target: DeployTarget,
        parent: tuple[Template, Declaration] | None = None,
    ) -> None:
        self.document = document
        self._children = children
        self.target = target
        self.is_nested = parent is not None
        self._top: Template = parent[0]._top if parent else self
        self._stack_count = 0
        self._are_secrets_hidden = False
        self._nested: dict[str, Template | None] = {}
        self.problems: Problems = parent[0].problems if parent else Problems()
        self.prefix: str = f"{parent[0].prefix}{parent[1].name}." if parent else ""
        """Comes before each logical ID, to make an address."""
        self.evaluator = Intrinsics(document, given, assigned, self)

    @cached_property
    def declarations(self) -> dict[str, Declaration]:
        found = declarations_in(child(self.document, "Resources"), self.evaluator, {})
        return {each.name: each for each in found}

    @cached_property
    def deployment(self) -> Deployment:
        return Deployment(self.resources, self.problems)

    def type_of(self, logical_id: str) -> str | None:
        written = self._written.get(logical_id)
        return text_of(child(written, "Type")) if written else None

    @cached_property
    def _written(self) -> dict[str, Node]:
        return fields_of(child(self.document, "Resources"))

    def output(self, stack: str, name: str) -> Node | None:
        """Of a nested stack."""
        declaration = self.declarations.get(stack)
        inner = self.nested(declaration) if declaration else None
        value = child(inner.document, "Outputs", name, "Value") if inner else None
        with self.evaluator.budget.evaluating(self.document):
            return inner.evaluator.value(value, {}) if inner and value else None

    def resources(self, kind: Kind) -> Iterator[Resource]:
        for declaration in self.declarations.values():
            if declaration.kind in NESTED or kind in _yielded_by(declaration):
                holds, declaration = self._switched(declaration)
                for each in self._resources(declaration, kind):
                    self._hide_secrets()
                    yield only_if(holds, each)
            elif kind is Kind.SUBSCRIPTION and declaration.kind in _NEIGHBOURS:
                self.problems.misplaced += misplaced_in(declaration.properties, _ON_A_SUBSCRIPTION)
            elif kind is Kind.SUBSCRIPTION and not _OF_AWS.match(declaration.kind or "AWS::"):
                self._note_policy_in(declaration)
        if kind is Kind.SHARED_VALUE:
            yield from self._outputs()
        elif kind is Kind.OUTPUT:
            for name, output in entries_of(child(self.document, "Outputs")).items():
                address, value = f"{self.prefix}Outputs.{name}", child(output.value, "Value")
                yield self._shared(address, output.key_span, name, value, kind)
        elif kind in grants.KINDS:
            yield from self._implied_grants(kind)

    def _note_policy_in(self, declared: Declaration) -> None:
        """A custom resource, a module or a stack set may subscribe in its own way."""
        written = declared.properties
        if written and setting_line(outline(written).lower().encode(errors="replace")):
            cause = f"a resource of type {quoted(declared.kind or '')} sets a filter policy"
            content = outline(self.evaluator.value(written, declared.bound))
            self.problems.unread.append(
                Unread(f"{cause}, and is not read", declared.span, content=content)
            )

    def _implied_grants(self, kind: Kind) -> Iterator[Resource]:
        implied = list(grants.of_macros(self.document, kind))
        for each in self.declarations.values():
            is_unread = each.kind in NESTED and not self.nested(each)
            implied += grants.implied_by(each, kind, self.evaluator, is_unread)
        for holds, each in map(self._switched, implied):
            yield only_if(holds, self.resource(kind, each))

    def _hide_secrets(self) -> None:
        """Not before it yields something: a value of any other template is never shown."""
        if not self._are_secrets_hidden:
            self._are_secrets_hidden = True
            self.evaluator.hide_secrets()

    def _switched(self, declaration: Declaration) -> tuple[bool | Unknown, Declaration]:
        """One that is off gets values that would switch it on, to be checked with."""
        conditions, span = self.evaluator.conditions, declaration.span
        if not (condition := text_of(child(declaration.body, "Condition"))):
            return True, declaration
        if (holds := conditions.holds(condition, span, {})) is False:
            bound = {**declaration.bound, **conditions.leading_to(True, condition, span)}
            declaration = replace(declaration, bound=bound)
        return holds, declaration

    def _resources(self, declared: Declaration, kind: Kind) -> Iterator[Resource]:
        written, problems = declared.properties, self.problems
        if declared.kind in NESTED:
            if inner := self.nested(declared):
                yield from inner.resources(kind)
        elif isinstance(declared.body, Unknown):
            yield unchecked(self.prefix + declared.name, declared.body)
        elif declared.kind == sam.FUNCTION and kind is not Kind.FUNCTION:
            for each in sam.expand(declared, kind, self.document, self.declarations, problems):
                yield self.resource(kind, each)
        elif declared.kind == Kind.TOPIC and kind is Kind.SUBSCRIPTION:
            problems.misplaced += misplaced_in(written, _ON_A_SUBSCRIPTION)
            yield from self._inline_subscriptions(declared)
        elif kind is Kind.SHARED_VALUE:
            found = self.resource(kind, declared)
            if name := found.value("Name"):
                shared = concatenate(["ssm:", name], name.span)
                yield self._shared(found.address, found.span, shared, child(written, "Value"))
        else:
            if kind is Kind.SUBSCRIPTION:
                problems.misplaced += misplaced_in(declared.body, sam.UNDER_PROPERTIES)
                problems.misplaced += mistakes_in(written, "FilterPolicy")
            yield self.resource(kind, declared)

    def resource(self, kind: Kind, declared: Declaration) -> Resource:
        written = declared.properties
        entries = entries_of(written)
        place = {
            "Region": self.target.region,
            "IsRegionAssumed": "true" if self._top.target.is_region_assumed else None,
            "StackName": self._top.target.stack_name,
            "ProviderProfile": self._top.target.profile,
        }

        def evaluate(name: str) -> Entry | None:
            if entry := entries.get(name):
                return replace(entry, value=self.evaluator.value(entry.value, declared.bound))
            if name in place:
                return properties(declared.span, **place).get(name)
            # Only a missing policy is doubted: for the rest, a doubt of it says enough.
            if (
                written
                and _is_computed(written)
                and (kind is not Kind.SUBSCRIPTION or name == "FilterPolicy")
            ):
                reason = "its properties are known only at deploy time"
                return Entry(
                    name, written.span, Unknown(reason, written.span, (), outline(written))
                )
            return None

        address = self.prefix + declared.name
        # What a loop binds means nothing outside it.
        as_written = partial(child, None if declared.bound else written)
        return Resource(kind, address, declared.span, evaluate, declared.name, written=as_written)

    def _inline_subscriptions(self, topic: Declaration) -> Iterator[Resource]:
        """These take only `Endpoint` and `Protocol`, so they get every message."""
        if (written := child(topic.properties, "Subscription")) is None:
            return
        listed, is_listed = _present(self.evaluator.value(written, topic.bound))
        arn = self.evaluator.resource(topic.name, "Arn", topic.span)
        for index, (item, is_present) in enumerate(map(_present, items_of(listed))):
            if isinstance(item, Entries):
                self.problems.misplaced += misplaced_in(item, _ON_A_SUBSCRIPTION)
                kept = {k: e for k, e in entries_of(item).items() if k in ("Protocol", "Endpoint")}
                name = f"{topic.name}.Subscription[{index}]"
                evaluate = (kept | properties(item.span, TopicArn=arn)).get
                found = Resource(
                    Kind.SUBSCRIPTION, self.prefix + name, item.span, evaluate, short_name=name
                )
                yield only_if(is_listed, only_if(is_present, found))

    def _outputs(self) -> Iterator[Resource]:
        for name, output in entries_of(child(self.document, "Outputs")).items():
            holds, _ = self._switched(Declaration(name, output.key_span, output.value, {}))
            address, value = f"{self.prefix}Outputs.{name}", child(output.value, "Value")
            if export := child(output.value, "Export", "Name"):
                shared = self.evaluator.value(export, {})
                yield only_if(
                    holds, self._shared(f"{address}.Export", output.key_span, shared, value)
                )
            if self.target.stack_name:
                called = (
                    f"cf:{self.target.stack_name}.{name}"  # As the Serverless Framework reads it.
                )
                yield only_if(holds, self._shared(address, output.key_span, called, value))

    def _shared(
        self,
        address: str,
        span: Span,
        name: Node | str,
        value: Node | None,
        kind: Kind = Kind.SHARED_VALUE,
    ) -> Resource:
        def evaluate(key: str) -> Entry | None:
            known = self.evaluator.value(value, {}) if value and key == "Value" else None
            return properties(span, Name=name, Value=known).get(key)

        return Resource(kind, address, span, evaluate)

    def nested(self, declared: Declaration) -> Template | None:
        if declared.name not in self._nested and declared.kind in NESTED:
            self._nested[declared.name] = None  # Its location may refer to its own outputs.
            self._nested[declared.name] = self._read_nested(self._switched(declared)[1])
        return self._nested.get(declared.name)

    def _read_nested(self, declared: Declaration) -> Template | None:
        evaluate, bound = self.evaluator.value, declared.bound
        location = child(declared.body, "Metadata", "aws:asset:path")
        location = location or child(declared.properties, NESTED[declared.kind or ""])
        folder = Path(declared.span.file).parent
        document = self._children.at(evaluate(location, bound), folder) if location else None
        written = child(declared.properties, "Parameters")
        if document is None:
            if written and _OF_SNS.search(outline(written)):
                cause = f"the template of {quoted(declared.name)} is not in the repository"
                content = outline(evaluate(declared.properties or written, bound))
                self.problems.unread.append(Unread(cause, declared.span, content=content))
            return None
        self._top._stack_count += 1
        if self.prefix.count(".") > _DEEPEST or self._top._stack_count > MAX_NESTED_STACKS:
            cause = f"stacks nest in a cycle, or past the limit of {MAX_NESTED_STACKS}"
            raise InputError(cause, declared.span)
        passed = _Passed(written, self.evaluator, bound)
        given = self.evaluator.given
        pseudo = {k: v for k, v in self.evaluator.assigned.items() if k.startswith("AWS::")}
        return Template(
            document,
            given,
            self._children,
            pseudo,
            DeployTarget(passed, region=self.target.region),
            (self, declared),
        )


class _Passed(Mapping[str, Node]):
    """A nested stack's parameters. Each is evaluated alone, as stacks may feed each other."""

    def __init__(self, written: Node | None, evaluator: Intrinsics, bound: Bindings) -> None:
        self._written = fields_of(written)
        self._evaluator = evaluator
        self._bound = bound

    def __getitem__(self, name: str) -> Node:
        value = self._evaluator.value(self._written[name], self._bound)
        if isinstance(chosen_arm(value), Omitted):
            raise KeyError(name)
        return chosen_arm(value) or value

    def __iter__(self) -> Iterator[str]:
        return iter(self._written)

    def __len__(self) -> int:
        return len(self._written)


def _yielded_by(declared: Declaration) -> tuple[str | None, ...]:
    if declared.kind == sam.FUNCTION:
        return *sam.FUNCTION_KINDS, Kind.SUBSCRIPTION, Kind.QUEUE, *grants.KINDS
    if declared.kind == Kind.TOPIC or isinstance(declared.body, Unknown):
        return declared.kind, Kind.SUBSCRIPTION
    return (declared.kind,)


def _is_computed(node: Node) -> bool:
    return isinstance(node, Unknown | Text) or function_call(node) is not None


def only_if(holds: bool | Unknown, resource: Resource) -> Resource:
    if holds is not True and resource.exists is not False:
        resource.exists = holds
    return resource


def _present(node: Node) -> tuple[Node | None, bool | Unknown]:
    """The arm that is taken, and True; or else the first that has any content, and the doubt."""
    choice = chosen_arm(node)
    if not isinstance(choice, Choice):
        return choice, True
    arms = (_present(arm)[0] for arm in (choice.then, choice.otherwise))
    return next((arm for arm in arms if isinstance(arm, Items | Entries)), None), choice.holds
