"""STS's GetCallerIdentity, which Terraform and some SDKs call before anything else."""

from snsfilter.broker.core import Broker
from snsfilter.broker.topics.registry import user_arn
from snsfilter.server.calls import Caller, Fields, QueryService, xml


def get_caller_identity(broker: Broker, caller: Caller, fields: Fields) -> str:
    arn = user_arn(caller.account, caller.region)
    return xml({"Arn": arn, "UserId": "AIDASNSFILTERLOCALUSR", "Account": caller.account})


SERVICE = QueryService(
    "sts",
    "2011-06-15",
    "https://sts.amazonaws.com/doc/2011-06-15/",
    {"GetCallerIdentity": get_caller_identity},
)
