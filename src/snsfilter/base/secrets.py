"""Keep secrets out of what is shown.

A secret can reach the output through a policy, an error or a line of source. So readers say what is
secret as they meet it, and text is masked on its way out, whatever made it.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

MASK = "****"
"""As SNS itself shows an endpoint's password."""

_URL = re.compile(r"""(?i)\bhttps?://(?:\$\{[^}\n]*\}|[^\s"`])+""")
# A password may hold `@` or `/` unescaped, but a colon and digits before a path are a port.
_PASSWORD = re.compile(r"(?<=://)(?:(?P<user>[^/:?]*:)(?!\d+[/?])(?:[^?]*|[^@]*)|[^/:?]+)@")
_QUERY_VALUE = re.compile(r"(?P<name>(?:&|(?<!\$\{)\?)(?:[^&=]*=(?!=*(?:&|$)))?)[^&]+")
_URL_PART_START = re.compile(r"//|\?|%2F%2F|%3F")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[-\d][-+.\deE]*')
# A shorter secret is masked only where it stands alone, since it is also a part of other words.
_SHORTEST_ANYWHERE = 6
_SHORTEST_UNQUOTED = 4

_values: set[str] = set()
_url_parts: dict[int, dict[str, str]] = {}
"""By length, what to show in place of each."""


def masked(text: str) -> str:
    """Without what was hidden, and without any URL's password and query values."""
    return _URL.sub(lambda url: masked_endpoint(url[0]), without_hidden(text))


def masked_endpoint(endpoint: str, *, query: bool = True) -> str:
    """The same for every password and query value, so it also tells whether only those differ."""
    if "://" not in endpoint:
        return masked_endpoint(f"://{endpoint}", query=query)[3:] if _is_url(endpoint) else endpoint
    endpoint = _PASSWORD.sub(_masked_password, endpoint, count=1)
    start = _query_start(endpoint) if query else len(endpoint)
    return endpoint[:start] + _QUERY_VALUE.sub(_masked_value, endpoint[start:])


def without_hidden(text: str) -> str:
    """For text in which a URL may be data, as in a policy or a message."""
    if text in _values:
        return MASK
    text = _without_url_parts(text)
    present = _present(text)
    return _pattern(present).sub(MASK, text) if present else text


def json_without_hidden(text: str) -> str:
    """A secret number becomes a string, so that the text stays JSON."""
    text = _without_url_parts(text)
    if not (present := _present(text)):
        return text
    pattern = _pattern(present)

    def token(found: re.Match[str]) -> str:
        shown, count = pattern.subn(MASK, found[0])
        return f'"{MASK}"' if count and found[0][0] != '"' else shown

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
            _values.update(_spellings(text))
            hide(_parts(text))


def hide_in_endpoint(endpoint: str | None) -> None:
    """Mask this endpoint's password and query values from now on, wherever it is shown."""
    if endpoint and _is_url(endpoint):
        if "://" not in endpoint and (bare := _PASSWORD.search(f"://{endpoint}")):
            hide(bare[0].removeprefix(bare["user"] or "")[:-1])
        elif password := _PASSWORD.search(endpoint):
            _hide_url_part(f"//{password[0]}", f"//{_masked_password(password)}")
            endpoint = endpoint[password.end() :]
        if query := endpoint[_query_start(endpoint) :]:
            _hide_url_part(query, _QUERY_VALUE.sub(_masked_value, query))


def forget_hidden() -> None:
    _values.clear()
    _url_parts.clear()


def _is_url(endpoint: str) -> bool:
    """Its scheme may be missing, or be in a part that a source does not give."""
    return bool(re.search(r"://|(?<!\$\{)\?[\w.-]+=|^(?!arn:)[^@/:$]+:[^@]+@.*/", endpoint))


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


def _hide_url_part(part: str, shown: str) -> None:
    if part != shown:
        for spelling, masked_spelling in zip(_spellings(part), _spellings(shown), strict=True):
            _url_parts.setdefault(len(spelling), {})[spelling] = masked_spelling


def _without_url_parts(text: str) -> str:
    """Looks only where one can start, since a source may have thousands."""
    pieces: list[str] = []
    done = 0
    for found in _URL_PART_START.finditer(text) if _url_parts else ():
        for length in sorted(_url_parts, reverse=True) if (start := found.start()) >= done else ():
            if shown := _url_parts[length].get(text[start : start + length]):
                pieces += text[done:start], shown
                done = start + length
                break
    return "".join([*pieces, text[done:]])


def _present(text: str) -> tuple[str, ...]:
    """One pattern for every secret would be slow to run, and to build again as each is met."""
    return tuple([each for each in _values if each in text])


def _spellings(text: str) -> Iterator[str]:
    """As it is, and escaped as a terminal, a URL, or JSON inside JSON would have it."""
    from urllib.parse import quote, quote_plus

    yield text
    yield "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    for escape in (quote, quote_plus):
        yield escape(text, safe="*", errors="replace")
    for ensure_ascii in (False, True):
        once = json.dumps(text, ensure_ascii=ensure_ascii)[1:-1]
        yield from (once, *(json.dumps(once, ensure_ascii=each)[1:-1] for each in (False, True)))


@lru_cache(maxsize=256)
def _pattern(secrets: tuple[str, ...]) -> re.Pattern[str]:
    def where(secret: str) -> str:
        literal = re.escape(secret)
        if len(secret) >= _SHORTEST_ANYWHERE:
            return literal
        if len(secret) >= _SHORTEST_UNQUOTED:
            return rf"(?<![^\W_]){literal}(?![^\W_])"
        return rf"""(?<=["'`]){literal}(?=["'`\\])"""

    return re.compile("|".join(map(where, sorted(secrets, key=len, reverse=True))))
