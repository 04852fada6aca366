"""How AWS refuses a request."""

from __future__ import annotations

_INVALID = "Invalid parameter: "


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
    return kind(_INVALID + reason, "InvalidParameter")


class SettingError(RequestError):
    """SNS refuses one `setting` of a topic or a subscription, named as its API names it.

    The code is always SNS's. The text is SNS's if it `is_recorded`, and otherwise ours.
    """

    def __init__(self, setting: str, text: str, remedy: str, is_recorded: bool = True) -> None:
        super().__init__(text, "InvalidParameter")
        self.args = (setting, text, remedy, is_recorded)
        self.setting = setting
        self.remedy = remedy
        self.is_recorded = is_recorded

    @property
    def reason(self) -> str:
        """The text without the words that every refusal starts with."""
        return self.text.rpartition(" Reason: ")[2].removeprefix(_INVALID)

    def among_attributes(self) -> SettingError:
        """As Subscribe and CreateTopic word it, which take many attributes at once."""
        text = f"{_INVALID}Attributes Reason: {self.text.removeprefix(_INVALID)}"
        return SettingError(self.setting, text, self.remedy, self.is_recorded)


def refused(setting: str, reason: str, remedy: str, *, is_recorded: bool = True) -> SettingError:
    return SettingError(setting, _INVALID + reason, remedy, is_recorded)


def invalid_value(
    setting: str, reason: str, remedy: str, *, is_recorded: bool = True
) -> SettingError:
    return refused(setting, f"{setting}: {reason}", remedy, is_recorded=is_recorded)


def missing_member(path: str) -> RequestError:
    return RequestError(
        f"1 validation error detected: Value null at '{path}' failed to satisfy constraint: "
        "Member must not be null",
        "ValidationError",
    )


def not_found(what: str) -> RequestError:
    return RequestError(f"{what} does not exist", "NotFound", 404)


def unauthorized(text: str) -> RequestError:
    return RequestError(text, "AuthorizationError", 403)
