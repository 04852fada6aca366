"""How often `diff` cannot answer, and how long it and `topic` take."""

import json
import sys
from random import Random

import pytest

from bench import hard_pair, untuned, workloads
from bench.test_replay import python
from snsfilter import Policy, reference
from snsfilter.analysis import Relation, diff

PAIRS = 10_000


def median_ms(benchmark):
    return benchmark.stats["median"] * 1000


def workload_policies():
    return [
        [
            Policy.parse(s["FilterPolicy"], s["FilterPolicyScope"])
            for s in workloads.subscriptions(name)
        ]
        for name in ("attrs-200", "body-200", "body-200-basic", "body-10k")
    ]


def test_diff_of_random_pairs(benchmark, record):
    rng, pools = Random(1), workload_policies()
    # One pair in ten may be from two workloads, and so change its scope.
    chosen = [(rng.choice(pools), rng.choice(pools), rng.random()) for _ in range(PAIRS)]
    pairs = [(rng.choice(a), rng.choice(b if roll < 0.1 else a)) for a, b, roll in chosen]
    pending, changes = iter(pairs), []
    benchmark.pedantic(lambda: changes.append(diff(*next(pending))), rounds=PAIRS)
    for (old, new), change in zip(pairs, changes, strict=True):
        for message, passes, stops in ((change.lost, old, new), (change.gained, new, old)):
            if message:
                assert reference.matches(passes, message.body, message.attributes)
                assert not reference.matches(stops, message.body, message.attributes)
    unknown = sum(change.relation is Relation.UNKNOWN for change in changes)
    row = f"diff of {len(changes):,} random pairs"
    record("Analysis", row, median_ms=median_ms(benchmark), unknown=unknown)
    assert unknown < len(changes) / 1000


def test_diff_of_a_pair_built_to_be_hard(benchmark, record):
    change = benchmark.pedantic(diff, (hard_pair.OLD, hard_pair.NEW), rounds=3)
    record("Analysis", "diff of a pair built to be hard", median_ms=median_ms(benchmark))
    assert change.relation is Relation.UNKNOWN


@pytest.mark.skipif(sys.platform != "linux", reason="measures as Linux does")
@pytest.mark.parametrize("name", ["attrs-200", "body-200", *untuned.WORKLOADS])
def test_topic_of_200_policies(benchmark, record, tmp_path, name):
    is_untuned = name in untuned.WORKLOADS
    listed = untuned.subscriptions(name, 200) if is_untuned else workloads.subscriptions(name)
    (source := tmp_path / "subscriptions.json").write_text(json.dumps(listed))
    runs, command = [], ("-m", "snsfilter", "topic", source, "--format=json")
    benchmark.pedantic(lambda: runs.append(python(*command)), rounds=3)
    record("`topic` on 200 policies", name, cpu_seconds=min(x.cpu_seconds for x in runs))
    assert not json.loads(runs[0].stdout)["undecided"]
