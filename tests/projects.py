"""Small projects to read and lint."""

import json
from textwrap import dedent, indent


def write(folder, files):
    """Write `{path: text, bytes or JSON value}` under `folder`, and return `folder`."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
    return folder


def template(properties, head=""):
    """CloudFormation with one subscription. Without a `head`, its `properties` start on line 5."""
    resource = "Resources:\n  Sub:\n    Type: AWS::SNS::Subscription\n    Properties:\n"
    return dedent(head).lstrip() + resource + indent(dedent(properties).lstrip(), " " * 6) + "\n"


def service(settings, head=""):
    """A Serverless service with one `sns` event."""
    event = "functions:\n  work:\n    events:\n      - sns:\n          topicName: orders\n"
    top = "service: shop\nprovider: {name: aws}\n" + dedent(head).lstrip()
    return top + event + indent(dedent(settings).lstrip(), " " * 10) + "\n"


def policies(subscriptions):
    return {each.name: json.loads(each.policy_text or "null") for each in subscriptions}


def rules(findings):
    return [finding.rule for finding in findings]
