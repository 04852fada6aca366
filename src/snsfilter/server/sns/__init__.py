"""SNS's Query protocol."""

from snsfilter.server.calls import QueryService
from snsfilter.server.sns import mobile, publishing, subscriptions, topics

SERVICE = QueryService(
    "sns",
    "2010-03-31",
    "http://sns.amazonaws.com/doc/2010-03-31/",
    {**topics.ACTIONS, **subscriptions.ACTIONS, **publishing.ACTIONS, **mobile.ACTIONS},
)
