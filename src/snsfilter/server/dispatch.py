"""From an HTTP request to an action of SNS, SQS or STS, and from its result to a reply."""

from __future__ import annotations

import logging
import re
from collections.abc import Awaitable, Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

from snsfilter._native import forms, ids
from snsfilter.broker.core import DEFAULT_ACCOUNT, Broker
from snsfilter.server import sns, sts
from snsfilter.server.calls import Caller, Fields, QueryService, escaped, malformed, text
from snsfilter.server.guard import OriginGuard
from snsfilter.server.http import Handler, HttpRequest, Reply, plain
from snsfilter.server.sqs import ACTIONS, json_protocol, query_protocol
from snsfilter.sns import RequestError

QUERY_SERVICES: tuple[QueryService, ...] = (sns.SERVICE, query_protocol.SERVICE, sts.SERVICE)


class _Operation(NamedTuple):
    """An action, and how its protocol writes a result and an error."""

    action: Callable[[Broker, Caller, Fields], Any]
    succeed: Callable[[Any], Reply]
    fail: Callable[[RequestError], Reply]


_JSON_OPERATIONS = {
    f"AmazonSQS.{name}".encode(): _Operation(action, json_protocol.result, json_protocol.error)
    for name, action in ACTIONS.items()
}
_SCOPE = re.compile(rb"([^/=, ]*)/[0-9]{8}/([a-z0-9-]{1,40})/([\w-]{1,40})/aws4_request")
_QUEUE_PATH = re.compile(rb"(?:/[a-z0-9-]+)?/[0-9]{12}/[A-Za-z0-9_.-]+/?")
_NOT_OF_A_QUEUE = ("CreateQueue", "ListQueues")
_XML = b"Content-Type: text/xml\r\nx-amzn-RequestId: %b\r\n"


class Dispatcher:
    def __init__(self, broker: Broker, guard: OriginGuard, region: str) -> None:
        self.paths: dict[bytes, Handler] = {}
        """What is not an AWS action, by its path."""
        self._broker = broker
        self._guard = guard
        self._region = region

    def __call__(self, request: HttpRequest) -> Reply | Awaitable[Reply]:
        if refusal := self._guard.refusal(request.headers):
            return plain(403, refusal)
        path, _, query = request.target.partition(b"?")
        if handler := self.paths.get(path):
            return handler(request)
        if request.method not in (b"POST", b"GET"):
            return plain(405, "only SNS and SQS are served here, by POST or GET")
        if request.target == b"/" and request.method == b"GET" and not request.body:
            return 302, b"Location: /_snsfilter/\r\n", b""
        if target := request.headers.get(b"x-amz-target"):
            return self._json(request, target)
        return self._query(request, path, query)

    def _json(self, request: HttpRequest, target: bytes) -> Reply | Awaitable[Reply]:
        try:
            operation = _JSON_OPERATIONS.get(target)
            if operation is None:
                raise _unknown_action(target.decode(errors="replace"))
            fields = json_protocol.read(request.body)
        except RequestError as error:
            return json_protocol.error(error)
        return self._run(operation, self._caller(request, fields), fields)

    def _query(self, request: HttpRequest, path: bytes, query: bytes) -> Reply | Awaitable[Reply]:
        wants_json = request.headers.get(b"accept", b"").startswith(b"application/json")
        try:
            fields = _form(query + b"&" + request.body if query else request.body)
            caller = self._caller(request, fields)
            name = text(fields, "Action") or ""
            if path != b"/" and _QUEUE_PATH.fullmatch(path):
                if not name:
                    return 404, _XML % ids.new_id().encode(), b"<UnknownOperationException/>"
                if name in _NOT_OF_A_QUEUE:
                    raise _unknown_action(name)
                fields.setdefault("QueueUrl", path.decode())
                caller = caller._replace(service="sqs")
            version = (text(fields, "Version") or "")[:20]
            operation = _operation(name, version, caller.service, wants_json)
        except RequestError as error:
            return _writer(partial(_xml_error, None), wants_json)(error)
        return self._run(operation, caller, fields)

    def _caller(self, request: HttpRequest, fields: Fields) -> Caller:
        headers = request.headers
        credential = headers.get(b"authorization", b"").partition(b"SignedHeaders")[0]
        if not credential and "X-Amz-Credential" in fields:
            credential = str(fields["X-Amz-Credential"]).encode()
        caller = _caller(credential[:512], headers[b"host"], self._region)
        if trace := headers.get(b"x-amzn-trace-id"):
            return caller._replace(trace=trace.decode(errors="replace"))
        return caller

    def _run(
        self, operation: _Operation, caller: Caller, fields: Fields
    ) -> Reply | Awaitable[Reply]:
        try:
            try:
                result = operation.action(self._broker, caller, fields)
            finally:
                self._broker.store.commit()
        except Exception as error:
            return operation.fail(_request_error(error))
        if hasattr(result, "__await__"):
            return _finish(operation, result)
        return operation.succeed(result)


async def _finish(operation: _Operation, later: Awaitable[Any]) -> Reply:
    """An action that waits commits what it changes itself."""
    try:
        return operation.succeed(await later)
    except Exception as error:
        return operation.fail(_request_error(error))


@lru_cache(maxsize=256)
def _operation(name: str, version: str, signed_for: str, wants_json: bool) -> _Operation:
    """The version picks the service, or else the signature's scope does."""
    if not name:
        raise RequestError("The request must contain the parameter Action.", "MissingAction")
    serving = [each for each in QUERY_SERVICES if name in each.actions]
    found = [each for each in serving if each.version == version]
    for service in found or [each for each in serving if signed_for in ("", each.name)]:
        succeed, fail = partial(_xml_result, service, name), partial(_xml_error, service)
        return _Operation(
            service.actions[name], _writer(succeed, wants_json), _writer(fail, wants_json)
        )
    raise _unknown_action(name)


def _writer(write_xml: Callable[[Any], Reply], wants_json: bool) -> Callable[[Any], Reply]:
    if not wants_json:
        return write_xml
    from snsfilter.server.query_json import as_json

    return partial(as_json, write_xml)


@lru_cache(maxsize=256)
def _caller(credential: bytes, host: bytes, default_region: str) -> Caller:
    """Signatures are not checked. An access key of twelve digits is taken as the account."""
    url = f"http://{host.decode()}"
    found = _SCOPE.search(credential)
    if not found:
        return Caller(DEFAULT_ACCOUNT, default_region, bool(credential), "", url, default_region)
    key, region, service = found.groups()
    account = key.decode() if len(key) == 12 and key.isdigit() else DEFAULT_ACCOUNT
    return Caller(account, region.decode(), True, service.decode(), url, default_region)


def _unknown_action(name: str) -> RequestError:
    return RequestError(f"The action {name} is not valid for this endpoint.", "InvalidAction")


def _form(data: bytes) -> Fields:
    try:
        return forms.decode_form(data)
    except UnicodeDecodeError:
        raise RequestError("The request is not valid UTF-8.", "MalformedQueryString") from None
    except ValueError as error:
        raise malformed(f"The form cannot be read: {error}.") from None


def _request_error(error: Exception) -> RequestError:
    if isinstance(error, RequestError):
        return error
    logging.getLogger("snsfilter.server").error("a request failed", exc_info=error)
    return RequestError("snsfilter failed; its log has the details.", "InternalFailure", 500)


def _xml_result(service: QueryService, name: str, result: str | None) -> Reply:
    id = ids.new_id()
    if result:
        inner = f"<{name}Result>{result}</{name}Result>"
    else:
        inner = "" if result is None else f"<{name}Result/>"
    body = (
        f'<{name}Response xmlns="{service.namespace}">{inner}'
        f"<ResponseMetadata><RequestId>{id}</RequestId></ResponseMetadata></{name}Response>"
    )
    return 200, _XML % id.encode(), body.encode()


def _xml_error(service: QueryService | None, error: RequestError) -> Reply:
    id = ids.new_id()
    namespace = f' xmlns="{service.namespace}"' if service else ""
    body = (
        f"<ErrorResponse{namespace}><Error>"
        f"<Type>{'Sender' if error.status < 500 else 'Receiver'}</Type><Code>{error.code}</Code>"
        f"<Message>{escaped(error.text)}</Message></Error>"
        f"<RequestId>{id}</RequestId></ErrorResponse>"
    )
    return error.status, _XML % id.encode(), body.encode(errors="replace")
