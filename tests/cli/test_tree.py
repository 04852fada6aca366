import json

import pytest


@pytest.fixture
def source(tmp_path):
    def write(policies):
        listed = [{"Name": name, "FilterPolicy": policy} for name, policy in policies.items()]
        (tmp_path / "topic.json").write_text(json.dumps(listed))
        return tmp_path / "topic.json"

    return write


def test_text_shows_switches_and_what_is_left_to_check(run, source):
    policies = {f"s{i}": {"event": [f"e{i}"], "tier": [{"anything-but": "free"}]} for i in range(5)}
    lines = run("tree", source({"audit": None} | policies)).stdout.splitlines()
    assert lines[:6] == [
        "no policy",
        "  -> audit",
        "MessageAttributes",
        "  switch on event",
        '    = "e0"',
        '      if {"tier": [{"anything-but": "free"}]} -> s0',
    ]


@pytest.mark.parametrize(
    ("alternative", "label"),
    [
        ({"numeric": [">", 0, "<=", 2.5]}, "> 0 and <= 2.5"),
        ({"numeric": [">=", 0]}, ">= 0"),
        ({"numeric": ["<", 0]}, "< 0"),
        ({"numeric": ["=", 7]}, "= 7"),
        ({"cidr": "10.1.2.3/16"}, "is in 10.1.0.0/16"),
        ({"cidr": "fd00::/64"}, "is in fd00::/64"),
        ({"suffix": {"equals-ignore-case": ".PDF"}}, 'ends with ".pdf" in any case'),
        ({"wildcard": "*box*"}, 'contains "box"'),
        ({"exists": False}, "is absent"),
        (None, "= null"),
    ],
)
def test_edges_read_as_the_policy_does(run, source, alternative, label):
    policies = {f"s{i}": {"k": [alternative, f"v{i}"]} for i in range(9)}
    tree = json.loads(run("tree", source(policies), "--format", "json").stdout)
    (switch,) = tree["trees"]["MessageAttributes"]["switches"]
    assert label in switch["edges"]


def test_names_stay_text(run, source):
    topic = source({'a"]; \\N\x1b[31m': {"k": ["v"]}})
    assert "\x1b" not in run("tree", topic).stdout
    assert r'a\"]; \\N\\x1b[31m\l"];' in run("tree", topic, "--format", "dot").stdout
