"""Push applications, devices and SMS settings."""

import pytest

from tests.server.topics import Topic
from tests.server.wire import Refused, tags

PHONE = "+14155550100"


def entries(name="Attributes", **attributes):
    pairs = enumerate(attributes.items(), 1)
    return {
        f"{name}.entry.{n}.{part}": text
        for n, pair in pairs
        for part, text in zip(("key", "value"), pair, strict=True)
    }


def shown(xml):
    return dict(zip(tags("key", xml), tags("value", xml), strict=True))


def application(client, name="app"):
    fields = {"Name": name, "Platform": "GCM", **entries(PlatformCredential="secret")}
    [arn] = tags("PlatformApplicationArn", client.query("CreatePlatformApplication", fields))
    return {"PlatformApplicationArn": arn}


def device(client, app, token="t"):
    [arn] = tags("EndpointArn", client.query("CreatePlatformEndpoint", app | {"Token": token}))
    return {"EndpointArn": arn}


def test_a_phone_or_a_device_can_be_published_to(client):
    arn = device(client, application(client))["EndpointArn"]
    client.query("Publish", {"TargetArn": arn, "Message": "ping"})
    client.query("Publish", {"PhoneNumber": PHONE, "Message": "pong"})
    topic = Topic(client)
    assert (topic.drain("gcm"), topic.drain("sms")) == (["ping"], ["pong"])


def test_an_application_never_shows_its_credential(client):
    app = application(client)
    more = entries(PlatformCredential="newer", SuccessFeedbackSampleRate="5")
    client.query("SetPlatformApplicationAttributes", app | more)
    expected = {"Enabled": "true", "SuccessFeedbackSampleRate": "5"}
    assert shown(client.query("GetPlatformApplicationAttributes", app)) == expected
    assert shown(client.query("ListPlatformApplications")) == expected


def test_a_disabled_device_gets_nothing(client):
    phone = device(client, application(client))
    client.query("SetEndpointAttributes", phone | entries(Enabled="False"))
    assert shown(client.query("GetEndpointAttributes", phone)) == {"Enabled": "false", "Token": "t"}
    with pytest.raises(Refused, match="EndpointDisabled"):
        client.query("Publish", {"TargetArn": phone["EndpointArn"], "Message": "ping"})


def test_deleting_an_application_takes_only_its_own_devices(client):
    app, other = application(client), application(client, "app2")
    lost, kept, deleted = device(client, app), device(client, other), device(client, other, "u")
    client.query("DeletePlatformApplication", app)
    client.query("DeleteEndpoint", deleted)
    listing = client.query("ListEndpointsByPlatformApplication", other)
    assert tags("EndpointArn", listing) == [kept["EndpointArn"]]
    with pytest.raises(Refused, match="Endpoint does not exist"):
        client.query("GetEndpointAttributes", lost)


def test_sms_settings(client):
    client.query("SetSMSAttributes", entries("attributes", DefaultSMSType="Transactional"))
    with pytest.raises(Refused, match="DefaultSMSType is invalid"):
        client.query("SetSMSAttributes", entries("attributes", DefaultSMSType="Urgent"))
    expected = {"MonthlySpendLimit": "1", "DefaultSMSType": "Transactional"}
    assert shown(client.query("GetSMSAttributes")) == expected
    answer = client.query("CheckIfPhoneNumberIsOptedOut", {"phoneNumber": PHONE})
    assert tags("isOptedOut", answer) == ["false"]
