"""The tree stays linear in its policies, and a message meets little of it."""

from random import Random

import pytest

import snsfilter
from bench import hard, workloads
from snsfilter.tree.build import MOST_COPIES, build_trees


def tree_of(policies):
    (tree,) = build_trees(snsfilter.compile(each, "MessageBody") for each in policies).values()
    return tree


def nodes(node):
    yield node
    for switch in node.switches:
        for child in switch.edges.values():
            yield from nodes(child)


def size(tree):
    return sum(1 + len(node.checks) for node in nodes(tree.root))


def test_equal_clauses_are_stored_once():
    tree = tree_of([{"a": ["x"], "b": ["y"]}, {"b": ["y"], "a": ["x"]}])
    assert tree.subscribers == [[0, 1]]


def test_policies_on_unrelated_keys_are_never_copied():
    rng = Random(1)
    policies = [{f"k{key}": [f"v{i}"] for key in rng.sample(range(20), 2)} for i in range(500)]
    assert sum(len(node.checks) for node in nodes(tree_of(policies).root)) == 500


def test_wildcards_that_share_their_longest_literal_are_told_apart_by_another():
    tree = tree_of([{"k": [{"wildcard": f"arn:aws:iam::*/r{n}"}]} for n in range(50)])
    assert max(len(node.checks) for node in nodes(tree.root)) == 1


def test_value_lists_are_not_multiplied_out(monkeypatch):
    monkeypatch.setattr(hard, "POLICIES", 1000)
    tree = tree_of(hard.combinations(Random(1)).policies)
    assert sum(len(node.checks) for node in nodes(tree.root)) <= MOST_COPIES * 1000


@pytest.mark.parametrize("count", [200, 2000])
def test_everyday_policies_take_a_few_nodes_each(count):
    policies = [each["FilterPolicy"] for each in workloads.subscriptions("body-10k")[:count]]
    assert size(tree_of(policies)) < 3 * count


def test_a_selective_key_is_preferred_to_a_shared_or_excluding_one():
    policies = [
        {"env": ["prod"], "a": [{"anything-but": f"x{i}"}], "tenant": [f"t{i}"]} for i in range(100)
    ]
    root = tree_of(policies).root
    assert ([switch.path for switch in root.switches], root.checks) == (["tenant"], [])
    assert max(len(node.checks) for node in nodes(root)) == 1
