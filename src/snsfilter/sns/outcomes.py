"""What becomes of a message at one subscription."""

from enum import StrEnum

from msgspec import Struct


class FilteredOut(StrEnum):
    """CloudWatch's metrics. Only the first two also count in the one with no suffix."""

    MESSAGE_ATTRIBUTES = "NumberOfNotificationsFilteredOut-MessageAttributes"
    MESSAGE_BODY = "NumberOfNotificationsFilteredOut-MessageBody"
    NO_MESSAGE_ATTRIBUTES = "NumberOfNotificationsFilteredOut-NoMessageAttributes"
    INVALID_ATTRIBUTES = "NumberOfNotificationsFilteredOut-InvalidAttributes"
    INVALID_MESSAGE_BODY = "NumberOfNotificationsFilteredOut-InvalidMessageBody"

    @property
    def suffix(self) -> str:
        """The part that tells the metrics apart, such as `InvalidAttributes`."""
        return self.partition("-")[2]


class DropReason(StrEnum):
    RAW_DELIVERY = "raw-delivery"
    UNCONFIRMED = "unconfirmed"
    UNREACHABLE = "unreachable"


class Delivered(Struct, frozen=True):
    def __str__(self) -> str:
        return "delivered"


class Filtered(Struct, frozen=True):
    metric: FilteredOut

    def __str__(self) -> str:
        return f"filtered out ({self.metric.suffix})"


class Dropped(Struct, frozen=True):
    """Lost for a reason other than the filter. `text` says it in plain words."""

    reason: DropReason
    text: str

    def __str__(self) -> str:
        return f"dropped: {self.text}"


Outcome = Delivered | Filtered | Dropped

DELIVERED = Delivered()
