"""Read a file of routing tests, and the subscriptions that it names."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import Struct

from snsfilter.base.errors import InputError, Span
from snsfilter.base.text import quoted
from snsfilter.policy import Scope
from snsfilter.routing_tests.messages import read_message
from snsfilter.routing_tests.shapes import mapping, one_or_more, text
from snsfilter.sns import Message, Subscription, Topic, topic_of
from snsfilter.sns.arn import looks_like_arn
from snsfilter.sns.topic import size_limit
from snsfilter.sources import Options, Stack, read
from snsfilter.sources.caveats import caveats, other_environments
from snsfilter.sources.config import Config
from snsfilter.sources.documents.json_reader import read_json
from snsfilter.sources.documents.nodes import Items, Node, Scalar
from snsfilter.sources.documents.yaml_reader import read_yaml
from snsfilter.sources.repository import read_text
from snsfilter.sources.select import ChoiceError, named, on_topics, require_one_topic

_FILE_FIELDS = (
    "source",
    "environment",
    "topic",
    "scope",
    "variables",
    "var_files",
    "max_message_size",
    "tests",
)
_TEST_FIELDS = ("name", "topic", "message", "attributes", "to", "not_to", "only_to")


class TestedTopic(Struct, frozen=True, eq=False):
    topic: Topic
    subscriptions: Mapping[str, Subscription]

    def full_name(self, name: str, span: Span) -> str:
        """Raises `InputError` unless it fits one subscription of this topic."""
        is_listed = name in self.subscriptions
        return name if is_listed else named(list(self.subscriptions.values()), name, span).name


class RoutingTest(Struct, frozen=True):
    name: str
    span: Span
    message: Message
    on: TestedTopic
    receives: Mapping[str, bool]
    """By subscription, whether it must or must not."""


def read_suite(
    path: Path,
    remark: Callable[[str], None],
    environment: str | None = None,
    config: Config | None = None,
) -> list[RoutingTest]:
    read_document = read_json if path.suffix.lower() == ".json" else read_yaml
    document = read_document(read_text(path), str(path))
    is_empty = isinstance(document, Scalar) and document.value is None
    fields = {} if is_empty else mapping(document, "a file of routing tests", _FILE_FIELDS)
    tests = fields.get("tests")
    if not isinstance(tests, Items) or not tests.items:
        raise InputError("the file has no test; list them under `tests`", (tests or document).span)
    if "source" not in fields:
        raise InputError("`source` is missing; name what holds the subscriptions", document.span)
    max_size = _max_size(fields.get("max_message_size"))
    topics = _TopicLookup(
        _load(fields, path.parent, remark, environment, config), fields.get("topic"), max_size
    )
    return [_read_test(node, f"test {n}", topics) for n, node in enumerate(tests.items, 1)]


def _max_size(node: Node | None) -> int | None:
    if node is None:
        return None
    typed = text(node, "`max_message_size`")
    try:
        return size_limit(typed)
    except InputError as error:
        raise InputError(error.cause, node.span) from None


def _load(
    fields: Mapping[str, Node],
    folder: Path,
    remark: Callable[[str], None],
    environment: str | None,
    config: Config | None,
) -> Stack:
    variables = mapping(fields["variables"], "`variables`") if "variables" in fields else {}
    written = text(fields["source"], "`source`")
    source = written if looks_like_arn(written) else _path(fields["source"], "`source`", folder)
    options = Options(
        scope=text(fields["scope"], "`scope`") if "scope" in fields else None,
        variables={name: text(node, quoted(name)) for name, node in variables.items()},
        var_files=[
            _path(node, "a variable file", folder) for node in one_or_more(fields.get("var_files"))
        ],
        config=config,
    )
    whole = read([source], options)
    if environment is None and (node := fields.get("environment")):
        try:
            stack = whole.stack(text(node, "`environment`"))
        except ChoiceError as error:
            raise error.worded("environment:", "", node.span) from None
    else:
        stack = whole.stack(environment)
        for line in other_environments(whole) if environment is None else ():
            remark(line)
    subscriptions = stack.deployed()
    for caveat in caveats(whole, stack, subscriptions):
        remark(caveat)
    if not subscriptions:
        raise InputError(f"{quoted(str(source))} has no subscriptions", fields["source"].span)
    return stack


def _path(node: Node, what: str, folder: Path) -> Path:
    name = text(node, what)
    if not (folder / name).exists():
        cause = f"{quoted(name)} does not exist; {what} is relative to the test file's folder"
        raise InputError(cause, node.span)
    return folder / name


class _TopicLookup:
    """Looks each topic up once."""

    def __init__(self, stack: Stack, default: Node | None, max_size: int | None) -> None:
        self._stack, self._default, self._max_size = stack, default, max_size
        self._found: dict[tuple[str, ...], TestedTopic] = {}

    def of_test(self, topic: Node | None, test: Span) -> TestedTopic:
        topic = topic or self._default
        names = tuple(text(name, "`topic`") for name in one_or_more(topic))
        if names not in self._found:
            chosen = self._stack.deployed()
            try:
                chosen = on_topics(chosen, names, self._stack.topics) if names else chosen
                require_one_topic(chosen)
            except ChoiceError as error:
                raise error.worded("topic:", "give a list", topic.span if topic else test) from None
            limited = topic_of(chosen).limited_to(self._max_size)
            self._found[names] = TestedTopic(limited, {each.name: each for each in chosen})
        return self._found[names]


def _read_test(node: Node, unnamed: str, topics: _TopicLookup) -> RoutingTest:
    fields = mapping(node, "a test", _TEST_FIELDS)
    on = topics.of_test(fields.get("topic"), node.span)
    receives = _expectations(fields, on, node.span)
    for name in () if "message" in fields else receives:
        subscription = on.subscriptions[name]
        if (
            subscription.confirmed
            and subscription.policy
            and subscription.policy.scope is Scope.BODY
        ):
            raise InputError(f"{quoted(name)} filters on the body; give a `message`", node.span)
    name = text(fields["name"], "`name`") if "name" in fields else unnamed
    message = read_message(fields.get("message"), fields.get("attributes"))
    return RoutingTest(name, node.span, message, on, receives)


def _expectations(fields: Mapping[str, Node], on: TestedTopic, test: Span) -> dict[str, bool]:
    receives: dict[str, bool] = {}
    for field in ("to", "only_to", "not_to"):
        for node in one_or_more(fields.get(field)):
            name = on.full_name(text(node, f"a name in `{field}`"), node.span)
            if receives.setdefault(name, field != "not_to") != (field != "not_to"):
                raise InputError(f"{quoted(name)} both must and must not receive this", node.span)
    if "only_to" in fields:
        receives = dict.fromkeys(on.subscriptions, False) | receives
    if not receives:
        raise InputError("the test checks nothing; give `to`, `not_to` or `only_to`", test)
    return receives
