"""Why SNS filters a message out, under the names of its CloudWatch metrics."""

from enum import StrEnum


class FilteredOut(StrEnum):
    """Only the first two also count in the plain `NumberOfNotificationsFilteredOut`."""

    MESSAGE_ATTRIBUTES = "NumberOfNotificationsFilteredOut-MessageAttributes"
    MESSAGE_BODY = "NumberOfNotificationsFilteredOut-MessageBody"
    NO_MESSAGE_ATTRIBUTES = "NumberOfNotificationsFilteredOut-NoMessageAttributes"
    INVALID_ATTRIBUTES = "NumberOfNotificationsFilteredOut-InvalidAttributes"
    INVALID_MESSAGE_BODY = "NumberOfNotificationsFilteredOut-InvalidMessageBody"

    @property
    def suffix(self) -> str:
        """The part that tells the metrics apart, such as `InvalidAttributes`."""
        return self.partition("-")[2]
