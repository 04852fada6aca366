"""Read a file of routing tests, and the subscriptions that it names."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from snsfilter.base.errors import InputError, Span
from snsfilter.base.spelling import suggestion
from snsfilter.base.text import quoted
from snsfilter.policy import Scope
from snsfilter.routing_tests.messages import read_message
from snsfilter.routing_tests.shapes import mapping, one_or_more, text
from snsfilter.sns import Message, Subscription
from snsfilter.sources.caveats import caveats
from snsfilter.sources.documents.json_reader import read_json
from snsfilter.sources.documents.nodes import Items, Node, Scalar
from snsfilter.sources.documents.yaml_reader import read_yaml
from snsfilter.sources.live import is_arn
from snsfilter.sources.loading import Options
from snsfilter.sources.loading import read as read_source
from snsfilter.sources.repository import read_text
from snsfilter.sources.select import ChoiceError, on_topics, require_one_topic

_FILE_FIELDS = ("source", "topic", "scope", "variables", "var_files", "tests")
_TEST_FIELDS = ("name", "topic", "message", "attributes", "to", "not_to", "only_to")


@dataclass(frozen=True, slots=True)
class RoutingTest:
    name: str
    span: Span
    message: Message
    to: tuple[Subscription, ...]
    not_to: tuple[Subscription, ...]


def read_suite(path: Path, remark: Callable[[str], None]) -> list[RoutingTest]:
    read = read_json if path.suffix.lower() == ".json" else read_yaml
    document = read(read_text(path), str(path))
    is_empty = isinstance(document, Scalar) and document.value is None
    fields = {} if is_empty else mapping(document, "a file of routing tests", _FILE_FIELDS)
    tests = fields.get("tests")
    if not isinstance(tests, Items) or not tests.items:
        raise InputError("the file has no test; list them under `tests`", (tests or document).span)
    if "source" not in fields:
        raise InputError("`source` is missing; name what holds the subscriptions", document.span)
    subscriptions = _load(fields, path.parent, remark)
    return [
        _read_test(node, f"test {number}", subscriptions, fields.get("topic"))
        for number, node in enumerate(tests.items, 1)
    ]


def _load(
    fields: Mapping[str, Node], folder: Path, remark: Callable[[str], None]
) -> list[Subscription]:
    variables = mapping(fields["variables"], "`variables`") if "variables" in fields else {}
    written = text(fields["source"], "`source`")
    source = written if is_arn(written) else _path(fields["source"], "`source`", folder)
    options = Options(
        scope=text(fields["scope"], "`scope`") if "scope" in fields else None,
        variables={name: text(node, quoted(name)) for name, node in variables.items()},
        var_files=[
            _path(node, "a variable file", folder) for node in one_or_more(fields.get("var_files"))
        ],
    )
    whole = read_source([source], options)
    subscriptions = whole.default.deployed()
    for caveat in caveats(whole, whole.default, subscriptions):
        remark(caveat)
    if not subscriptions:
        raise InputError(f"{quoted(str(source))} has no subscriptions", fields["source"].span)
    return subscriptions


def _path(node: Node, what: str, folder: Path) -> Path:
    name = text(node, what)
    if not (folder / name).exists():
        cause = f"{quoted(name)} does not exist; {what} is relative to the test file's folder"
        raise InputError(cause, node.span)
    return folder / name


def _read_test(
    node: Node, unnamed: str, subscriptions: Sequence[Subscription], topic: Node | None
) -> RoutingTest:
    fields = mapping(node, "a test", _TEST_FIELDS)
    by_name = {s.name: s for s in _on_topic(subscriptions, fields.get("topic", topic), node.span)}
    to, not_to = _expectations(fields, by_name, node.span)
    if "message" not in fields:
        for subscription in (*to, *not_to):
            if subscription.policy and subscription.policy.scope is Scope.BODY:
                cause = f"{quoted(subscription.name)} filters on the body; give a `message`"
                raise InputError(cause, node.span)
    name = text(fields["name"], "`name`") if "name" in fields else unnamed
    message = read_message(fields.get("message"), fields.get("attributes"))
    return RoutingTest(name, node.span, message, to, not_to)


def _on_topic(
    subscriptions: Sequence[Subscription], topic: Node | None, test: Span
) -> Sequence[Subscription]:
    names = [text(name, "`topic`") for name in one_or_more(topic)]
    try:
        if names:
            return on_topics(subscriptions, names)
        require_one_topic(subscriptions)
    except ChoiceError as error:
        raise error.worded("topic:", "give a list", topic.span if topic else test) from None
    return subscriptions


def _expectations(
    fields: Mapping[str, Node], by_name: Mapping[str, Subscription], test: Span
) -> tuple[tuple[Subscription, ...], tuple[Subscription, ...]]:
    """Who must receive the message, and who must not."""
    receives: dict[str, bool] = {}
    for field in ("to", "only_to", "not_to"):
        for node in one_or_more(fields.get(field)):
            name, must = text(node, f"a name in `{field}`"), field != "not_to"
            if name not in by_name:
                cause = f"no subscription is called {quoted(name)}; {suggestion(name, by_name)}"
                raise InputError(cause, node.span)
            if receives.setdefault(name, must) != must:
                raise InputError(f"{quoted(name)} both must and must not receive this", node.span)
    if "only_to" in fields:
        receives = dict.fromkeys(by_name, False) | receives
    if not receives:
        raise InputError("the test checks nothing; give `to`, `not_to` or `only_to`", test)
    return (
        tuple(by_name[name] for name, must in receives.items() if must),
        tuple(by_name[name] for name, must in receives.items() if not must),
    )
