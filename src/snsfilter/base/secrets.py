"""Keep secrets out of what is shown.

A secret can reach the output through a policy, an error or a line of source. So readers say what is
secret as they meet it, and text is masked on its way out, whatever made it.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache

MASK = "****"
"""As SNS itself shows an endpoint's password."""

_URL = re.compile(r"""(?i)\bhttps?://(?:\$\{[^}\n]*\}|[^\s"`])+""")
# A password may hold `@` or `/` unescaped, but a colon and digits before a path are a port.
_PASSWORD = re.compile(r"(?<=://)(?:(?P<user>[^/:?]*:)(?!\d+[/?])(?:[^?]*|[^@]*)|[^/:?]+)@")
_QUERY_VALUE = re.compile(r"(?P<name>(?:&|(?<!\$\{)\?)(?:[^&=]*=(?!=*(?:&|$)))?)[^&]+")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[-\d][-+.\deE]*')
# A shorter secret is masked only where it stands alone, since it is also a part of other words.
_SHORTEST_ANYWHERE = 6
_SHORTEST_UNQUOTED = 4

_replacements: dict[str, str] = {}


def masked(text: str) -> str:
    """Without what was hidden, and without any URL's password and query values."""
    return _URL.sub(lambda url: masked_endpoint(url[0]), without_hidden(text))


def masked_endpoint(endpoint: str, *, query: bool = True) -> str:
    """The same for every password and query value, so it also tells whether only those differ."""
    if "://" not in endpoint:
        return endpoint
    endpoint = _PASSWORD.sub(_masked_password, endpoint, count=1)
    start = _query_start(endpoint) if query else len(endpoint)
    return endpoint[:start] + _QUERY_VALUE.sub(_masked_value, endpoint[start:])


def without_hidden(text: str) -> str:
    """For text in which a URL may be data, as in a policy or a message."""
    if not _replacements:
        return text
    return _pattern().sub(lambda found: _replacements[found[0]], text)


def json_without_hidden(text: str) -> str:
    """A secret number becomes a string, so that the text stays JSON."""
    if not _replacements:
        return text

    def token(found: re.Match[str]) -> str:
        shown = without_hidden(found[0])
        return shown if shown == found[0] or found[0][0] == '"' else f'"{MASK}"'

    return _JSON_TOKEN.sub(token, text)


def hide(value: object) -> None:
    """Mask a secret value from now on, or each string and number inside it."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple | set | frozenset):
        for each in value:
            hide(each)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        text = str(value).strip()
        if text not in ("", "true", "false", "null", "{}", "[]"):
            _replace(text, MASK)
            hide(_parts(text))


def hide_in_endpoint(endpoint: str | None) -> None:
    """Mask this endpoint's password and query values from now on, wherever it is shown."""
    if endpoint and "://" in endpoint:
        if password := _PASSWORD.search(endpoint):
            _replace(f"//{password[0]}", f"//{_masked_password(password)}")
            endpoint = endpoint[password.end() :]
        if query := endpoint[_query_start(endpoint) :]:
            _replace(query, _QUERY_VALUE.sub(_masked_value, query))


def forget_hidden() -> None:
    _replacements.clear()
    _pattern.cache_clear()


def _query_start(endpoint: str) -> int:
    """`${?}` stands for a part that a source does not give."""
    found = re.search(r"(?<!\$\{)\?", endpoint)
    return found.start() if found else len(endpoint)


def _masked_password(found: re.Match[str]) -> str:
    return f"{found['user'] or ''}{MASK}@"


def _masked_value(found: re.Match[str]) -> str:
    return found["name"] + MASK


def _parts(text: str) -> object:
    """The values of a secret that is JSON, such as a whole policy, or that has several lines."""
    if text[0] in "[{":
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            pass
    return [line for line in text.split("\n") if _SHORTEST_ANYWHERE <= len(line) < len(text)]


def _replace(secret: str, shown: str) -> None:
    if secret != shown and secret not in _replacements:
        _replacements.update(zip(_spellings(secret), _spellings(shown), strict=True))
        _pattern.cache_clear()


def _spellings(text: str) -> Iterator[str]:
    """As it is, and escaped as a terminal, a URL, or JSON inside JSON would have it."""
    from urllib.parse import quote, quote_plus

    yield text
    yield "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    for escape in (quote, quote_plus):
        yield escape(text, safe="*", errors="replace")
    for ensure_ascii in (False, True):
        once = json.dumps(text, ensure_ascii=ensure_ascii)[1:-1]
        yield from (once, json.dumps(once, ensure_ascii=ensure_ascii)[1:-1])


@cache
def _pattern() -> re.Pattern[str]:
    def where(secret: str) -> str:
        literal = re.escape(secret)
        if len(secret) >= _SHORTEST_ANYWHERE or secret.startswith(("//", "?")):
            return literal
        if len(secret) >= _SHORTEST_UNQUOTED:
            return rf"(?<![^\W_]){literal}(?![^\W_])"
        return rf"""(?<=["'`]){literal}(?=["'`\\])"""

    return re.compile("|".join(map(where, sorted(_replacements, key=len, reverse=True))))
