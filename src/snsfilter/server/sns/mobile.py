"""The actions for push notifications and SMS."""

from __future__ import annotations

import re
from uuid import NAMESPACE_URL, uuid5

from snsfilter.broker.core import Broker
from snsfilter.broker.topics.mobile import MobileEntry
from snsfilter.broker.topics.registry import sns_arn
from snsfilter.server.calls import Action, Caller, Fields, members, pairs, text, xml
from snsfilter.server.sns.fields import entries, local_arn, page, required
from snsfilter.sns import Message, RequestError
from snsfilter.sns.errors import invalid_parameter, missing_member, not_found
from snsfilter.sns.subscribe import PHONE_NUMBER

_PLATFORM = re.compile(r"ADM|BAIDU|GCM|MPNS|WNS|(?:APNS|APNS_VOIP|MACOS)(?:_SANDBOX)?")
_CREDENTIAL, _PRINCIPAL = "PlatformCredential", "PlatformPrincipal"
_KEY_ONLY = ("GCM", _PRINCIPAL)
_DEVICE_ATTRIBUTES = ("CustomUserData", "Enabled", "Token", "ChannelId", "UserId")
_MOST_USER_BYTES = 2048
_LONGEST_NAME = 256
_SMS_ATTRIBUTES = {
    "MonthlySpendLimit": r"[0-9]+",
    "DeliveryStatusIAMRole": r".*",
    "DeliveryStatusSuccessSamplingRate": r"100|[0-9]{0,2}",
    "DefaultSenderID": r"(?=.*[A-Za-z])[A-Za-z0-9]{1,11}|",
    "DefaultSMSType": r"Promotional|Transactional",
    "UsageReportS3Bucket": r".*",
}


def create_application(broker: Broker, caller: Caller, fields: Fields) -> str:
    name, platform = required(fields, "Name"), required(fields, "Platform")
    attributes = _required_attributes(fields)
    if not name:
        raise invalid_parameter(" Reason: cannot be empty")
    if len(name) > _LONGEST_NAME:
        raise invalid_parameter(f"{name} Reason: must be at most {_LONGEST_NAME} characters long")
    if not re.fullmatch(r"[A-Za-z0-9_.-]+", name):
        raise invalid_parameter(
            f"{name} Reason: must contain only characters 'a'-'z', 'A'-'Z', '0'-'9', '_', '-', "
            "and '.'"
        )
    if not _PLATFORM.fullmatch(platform):
        raise invalid_parameter(f"Platform Reason: {platform} is not supported")
    for given, needed in (_PRINCIPAL, _CREDENTIAL), (_CREDENTIAL, _PRINCIPAL):
        # Google's platform has no principal.
        if given in attributes and needed not in attributes and (platform, needed) != _KEY_ONLY:
            raise invalid_parameter(
                f"Attributes Reason: {given} attribute provided without {needed}"
            )
    arn = str(sns_arn(caller.account, caller.region, f"app/{platform}/{name}"))
    broker.topics.mobile.update(arn, {"Enabled": "true"} | _without_secrets(attributes))
    return xml({"PlatformApplicationArn": arn})


def delete_application(broker: Broker, caller: Caller, fields: Fields) -> None:
    arn, mobile = str(local_arn(caller, fields, "PlatformApplicationArn")), broker.topics.mobile
    for each in [arn, *(device.arn for device in mobile.under(_devices_of(arn)))]:
        mobile.delete(each)


def list_applications(broker: Broker, caller: Caller, fields: Fields) -> str:
    found = broker.topics.mobile.under(str(sns_arn(caller.account, caller.region, "app/")))
    return page("PlatformApplications", found, fields, lambda e: _shown("PlatformApplication", e))


def get_application(broker: Broker, caller: Caller, fields: Fields) -> str:
    return xml({"Attributes": entries(_application(broker, caller, fields).attributes)})


def set_application(broker: Broker, caller: Caller, fields: Fields) -> None:
    local_arn(caller, fields, "PlatformApplicationArn")
    attributes = _required_attributes(fields)
    arn = _application(broker, caller, fields).arn
    broker.topics.mobile.update(arn, _without_secrets(attributes))


def create_device(broker: Broker, caller: Caller, fields: Fields) -> str:
    application, token = _application(broker, caller, fields), required(fields, "Token")
    given = {"Token": token} | pairs(fields, "Attributes", "entry")
    if (data := text(fields, "CustomUserData")) is not None:
        given.setdefault("CustomUserData", data)
    arn = f"{_devices_of(application.arn)}{uuid5(NAMESPACE_URL, token)}"
    existing = broker.topics.mobile.by_arn.get(arn)
    if existing and not _checked(given).items() <= existing.attributes.items():
        raise invalid_parameter(
            f"Token Reason: Endpoint {arn} already exists with the same Token, but different "
            "attributes."
        )
    if not existing:
        broker.topics.mobile.update(arn, {"Enabled": "true"} | _checked(given))
    return xml({"EndpointArn": arn})


def delete_device(broker: Broker, caller: Caller, fields: Fields) -> None:
    broker.topics.mobile.delete(str(local_arn(caller, fields, "EndpointArn")))


def list_devices(broker: Broker, caller: Caller, fields: Fields) -> str:
    found = broker.topics.mobile.under(_devices_of(_application(broker, caller, fields).arn))
    return page("Endpoints", found, fields, lambda entry: _shown("Endpoint", entry))


def get_device(broker: Broker, caller: Caller, fields: Fields) -> str:
    return xml({"Attributes": entries(_named(broker, caller, fields, "Endpoint").attributes)})


def set_device(broker: Broker, caller: Caller, fields: Fields) -> None:
    arn = _named(broker, caller, fields, "Endpoint").arn
    broker.topics.mobile.update(arn, _checked(_required_attributes(fields)))


def push(broker: Broker, caller: Caller, fields: Fields, message: Message) -> str:
    device = broker.topics.mobile.by_arn.get(required(fields, "TargetArn"))
    if device is None:
        raise invalid_parameter("TargetArn Reason: No endpoint found for the target arn specified")
    if device.attributes["Enabled"] != "true":
        raise RequestError("Endpoint is disabled", "EndpointDisabled")
    platform = device.arn.split("/")[1]
    return broker.topics.mobile.send(caller.account, caller.region, platform, device.arn, message)


def send_sms(broker: Broker, caller: Caller, fields: Fields, message: Message) -> str:
    number = required(fields, "PhoneNumber")
    if not PHONE_NUMBER.fullmatch(number):
        raise invalid_parameter(f"PhoneNumber Reason: {number} is not valid to publish to")
    return broker.topics.mobile.send(caller.account, caller.region, "sms", number, message)


def get_sms_attributes(broker: Broker, caller: Caller, fields: Fields) -> str:
    entry = broker.topics.mobile.by_arn.get(_sms_settings(caller))
    attributes = {"MonthlySpendLimit": "1"} | (entry.attributes if entry else {})
    names = members(fields, "attributes", "member", of=str) or attributes
    return xml({"attributes": entries({n: attributes[n] for n in names if n in attributes})})


def set_sms_attributes(broker: Broker, caller: Caller, fields: Fields) -> str:
    attributes = pairs(fields, "attributes", "entry")
    for name, value in attributes.items():
        if name not in _SMS_ATTRIBUTES:
            raise RequestError(f"{name} is not a valid attribute", "InvalidParameter")
        if not re.fullmatch(_SMS_ATTRIBUTES[name], value):
            raise RequestError(f"{name} is invalid", "InvalidParameter")
    broker.topics.mobile.update(_sms_settings(caller), attributes)
    return ""


def opt_in(broker: Broker, caller: Caller, fields: Fields) -> str:
    """No phone can answer this endpoint, so none has opted out."""
    if not PHONE_NUMBER.fullmatch(required(fields, "phoneNumber")):
        raise invalid_parameter("PhoneNumber Reason: input incorrectly formatted")
    return ""


def is_opted_out(broker: Broker, caller: Caller, fields: Fields) -> str:
    return opt_in(broker, caller, fields) + xml({"isOptedOut": False})


def list_opted_out(broker: Broker, caller: Caller, fields: Fields) -> str:
    return xml({"phoneNumbers": {}})


def _application(broker: Broker, caller: Caller, fields: Fields) -> MobileEntry:
    return _named(broker, caller, fields, "PlatformApplication")


def _named(broker: Broker, caller: Caller, fields: Fields, kind: str) -> MobileEntry:
    arn = local_arn(caller._replace(is_signed=False), fields, f"{kind}Arn")
    if arn.resource.count("/") != (3 if kind == "Endpoint" else 2):
        reason = "Wrong number of slashes in relative portion of the ARN."
        raise invalid_parameter(f"{kind}Arn Reason: {reason}")
    if entry := broker.topics.mobile.by_arn.get(str(arn)):
        return entry
    raise not_found(kind)


def _required_attributes(fields: Fields) -> dict[str, str]:
    if attributes := pairs(fields, "Attributes", "entry"):
        return attributes
    raise missing_member("attributes")


def _shown(kind: str, entry: MobileEntry) -> Fields:
    return {f"{kind}Arn": entry.arn, "Attributes": entries(entry.attributes)}


def _devices_of(application_arn: str) -> str:
    return application_arn.replace(":app/", ":endpoint/", 1) + "/"


def _sms_settings(caller: Caller) -> str:
    return str(sns_arn(caller.account, caller.region, "sms"))


def _without_secrets(attributes: dict[str, str]) -> dict[str, str]:
    return {n: value for n, value in attributes.items() if n not in (_CREDENTIAL, _PRINCIPAL)}


def _checked(attributes: dict[str, str]) -> dict[str, str]:
    for name in attributes:
        if name not in _DEVICE_ATTRIBUTES:
            raise invalid_parameter(f"Attributes Reason: Invalid attribute name: {name}")
    if len(attributes.get("CustomUserData", "").encode()) > _MOST_USER_BYTES:
        raise invalid_parameter(
            "Attributes Reason: Invalid value for attribute: CustomUserData: must be at most "
            f"{_MOST_USER_BYTES} bytes long in UTF-8 encoding"
        )
    return {n: value.lower() if n == "Enabled" else value for n, value in attributes.items()}


ACTIONS: dict[str, Action] = {
    "CreatePlatformApplication": create_application,
    "DeletePlatformApplication": delete_application,
    "ListPlatformApplications": list_applications,
    "GetPlatformApplicationAttributes": get_application,
    "SetPlatformApplicationAttributes": set_application,
    "CreatePlatformEndpoint": create_device,
    "DeleteEndpoint": delete_device,
    "ListEndpointsByPlatformApplication": list_devices,
    "GetEndpointAttributes": get_device,
    "SetEndpointAttributes": set_device,
    "GetSMSAttributes": get_sms_attributes,
    "SetSMSAttributes": set_sms_attributes,
    "OptInPhoneNumber": opt_in,
    "CheckIfPhoneNumberIsOptedOut": is_opted_out,
    "ListPhoneNumbersOptedOut": list_opted_out,
}
