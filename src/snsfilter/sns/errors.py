"""How AWS refuses a request."""

from __future__ import annotations


class RequestError(ValueError):
    """AWS would answer with this `text`, `code` and HTTP `status`."""

    def __init__(self, text: str, code: str, status: int = 400) -> None:
        super().__init__(text, code, status)
        self.text = text
        self.code = code
        self.status = status

    def __str__(self) -> str:
        return self.text


class TooLongError(RequestError):
    """The topic's size limit refuses a message or a batch."""


def invalid_parameter(reason: str, kind: type[RequestError] = RequestError) -> RequestError:
    return kind(f"Invalid parameter: {reason}", "InvalidParameter")
