"""How often `diff` cannot answer, and how long it and `topic` take.

Set SNSFILTER_BENCH_SUBSCRIPTIONS to a subscriptions file to time `topic` on a real topic.
"""

import json
import os
import subprocess
import sys
from collections import Counter
from random import Random
from statistics import median
from time import perf_counter

from bench import hard_pair, workloads
from snsfilter import Policy, reference
from snsfilter.analysis import Relation, diff

PAIRS = 10_000


def workload_policies():
    return [
        [
            Policy.parse(s["FilterPolicy"], s["FilterPolicyScope"])
            for s in workloads.subscriptions(name)
        ]
        for name in ("attrs-200", "body-200", "body-200-basic", "body-10k")
    ]


def test_diff_of_random_pairs(benchmark):
    rng, pools = Random(1), workload_policies()
    # One pair in ten may be from two workloads, and so change its scope.
    chosen = [(rng.choice(pools), rng.choice(pools), rng.random()) for _ in range(PAIRS)]
    pairs = [(rng.choice(a), rng.choice(b if roll < 0.1 else a)) for a, b, roll in chosen]
    pending, changes, seconds = iter(pairs), [], []

    def next_pair():
        start = perf_counter()
        changes.append(diff(*next(pending)))
        seconds.append(perf_counter() - start)

    benchmark.pedantic(next_pair, rounds=PAIRS)
    for (old, new), change in zip(pairs, changes, strict=False):
        for message, passes, stops in ((change.lost, old, new), (change.gained, new, old)):
            if message:
                assert reference.matches(passes, message.body, message.attributes)
                assert not reference.matches(stops, message.body, message.attributes)
    relations = Counter(change.relation.value for change in changes)
    benchmark.extra_info.update(relations)
    print(f"\n{dict(relations)}; median {median(seconds) * 1000:.2f} ms")
    assert relations[Relation.UNKNOWN] < len(changes) / 1000


def test_diff_of_a_pair_built_to_be_hard(benchmark):
    change = benchmark.pedantic(diff, (hard_pair.OLD, hard_pair.NEW), rounds=3)
    assert change.relation is Relation.UNKNOWN


def generated_topic():
    """Lists of event names, some far more popular than others, as on a company's main topic."""
    rng = Random(1)
    names = [f"service-{index % 40}.event-{index}" for index in range(250)]
    weights = [1 / rank for rank in range(1, len(names) + 1)]
    lists = [sorted(set(rng.choices(names, weights, k=rng.randint(1, 9)))) for _ in range(135)]
    return [{"Name": f"s{i}", "FilterPolicy": {"eventType": each}} for i, each in enumerate(lists)]


def test_topic_command(benchmark, tmp_path):
    source = os.environ.get("SNSFILTER_BENCH_SUBSCRIPTIONS")
    if not source:
        source = tmp_path / "subscriptions.json"
        source.write_text(json.dumps(generated_topic()))
    command = [sys.executable, "-m", "snsfilter", "topic", source, "--format", "json"]
    overview = json.loads(benchmark.pedantic(subprocess.check_output, (command,), rounds=3))
    assert overview["compared"]
    assert overview["overlaps"]
    assert not overview["undecided"]
