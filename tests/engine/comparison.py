"""Compare the engine with the reference."""

from snsfilter import Router, reference


def expected_reasons(policies, body, attributes):
    reasons = {
        name: reference.filtered_out(policy, body, attributes)
        for name, policy in policies.items()
        if policy
    }
    return {name: reason for name, reason in reasons.items() if reason}


def assert_agreement(policies, messages):
    """Returns the reference's reasons for each message."""
    router = Router(policies)
    reasons = [expected_reasons(policies, *message) for message in messages]
    names = [[name for name in policies if name not in missed] for missed in reasons]
    for message, delivered, missed in zip(messages, names, reasons, strict=True):
        assert router.route(*message) == delivered, message
        assert router.filtered_out(*message) == missed, message
    assert router.route_batch(*zip(*messages, strict=True)) == names
    return reasons
