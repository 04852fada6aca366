"""Compare the engine with the reference."""

from contextlib import ExitStack
from unittest.mock import patch

from snsfilter import Router, compile, reference

# Thresholds choose the indexes, so moving them gives small topics the shapes of large ones.
SHAPES = {
    "as built": {},
    "switches": {"build._FEWEST_SIEVED": 10**9, "build._MOST_COMPARED": 10**9},
    "large switches": {
        "build._FEWEST_SIEVED": 10**9,
        "indexes._MOST_SEARCHED_ALONE": 0,
        "indexes._LONGEST_RUN_BY_SYMBOL": 0,
        "indexes._FEWEST_SCREENED": 0,
        "guards._MOST_SHARERS": 0,
        "lower._MOST_STEPPED": 0,
        "lower._MOST_MEAN_OVERLAPS": 0,
        "lower._MOST_JOINED_ALONE": 10**9,
    },
    "one sieve": {"build._FEWEST_SIEVED": 1, "build._SIEVED_BY_PATH": 0},
    "many sieves": {
        "build._FEWEST_SIEVED": 1,
        "build._SIEVED_BY_PATH": 0,
        "build.MOST_SIEVED": 3,
        "sieves.MOST_SIEVED": 3,
        "indexes._LONGEST_RUN_BY_SYMBOL": 1,
        "indexes._FEWEST_SCREENED": 0,
        "indexes._MOST_SEARCHED_ALONE": 0,
    },
}


def in_shape(shape):
    """A context in which programs are built in this shape."""
    stack = ExitStack()
    for name, value in SHAPES[shape].items():
        stack.enter_context(patch(f"snsfilter.tree.{name}", value))
    return stack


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
    for shape in list(SHAPES)[1:]:
        with in_shape(shape):
            assert Router(policies).route_batch(*zip(*messages, strict=True)) == names, shape
    return reasons


def body_policy(document):
    return compile(document, "MessageBody")


ANY_OBJECT = body_policy({"absent": [{"exists": False}]})
READERS = {"skips": ANY_OBJECT, "reads": body_policy({"k": [{"anything-but": 1}]})}


def assert_same_validity(values):
    """Each value is tried where no policy looks, and where one does."""
    bodies = [(b'{"%s":%s}' % (key, value), None) for value in values for key in (b"k", b"x")]
    reasons = assert_agreement(READERS, bodies)
    assert {"skips" in each for each in reasons} == {True, False}
