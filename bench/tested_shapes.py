"""Seeded workloads in which policies test nearly every value."""

from __future__ import annotations

import json
from collections.abc import Callable
from random import Random
from typing import Any

from bench.shapes import above, address, array, at, body, by_region, indented, tag
from bench.untuned import DATASETS, ENDINGS, STATES, ZONES, Json, Message, Workload, some, words

ENGLISH = [
    "".join(Random(n).choices("etaoinshrdlucmfwypvbgkqjxz", k=4 + n % 7)) for n in range(300)
]
RUSSIAN = [words(Random(n), "ru", 1) for n in range(300)]
KOREAN = ["".join(map(chr, Random(n).sample(range(0xAC00, 0xD7A4), 3))) for n in range(300)]
ACCENTED = "việt đơn hàng được thành công łódź żółć küçük déjà ελληνικά größe".split()
Maker = Callable[[Random], Any]


def listed(item: Maker, matcher: Maker, policies: int, count: int = 100) -> Workload:
    return Workload(body(array(item, count)), at("values", matcher), policies)


def single(value: Maker, matcher: Maker, policies: int) -> Workload:
    return Workload(body(lambda rng: {"value": value(rng)}), at("value", matcher), policies)


def one_of(values: list[Any]) -> Maker:
    return lambda rng: rng.choice(values)


def given(operator: str, operand: Maker) -> Maker:
    return lambda rng: {operator: operand(rng)}


def band(low: float, high: float, width: float) -> Maker:
    return lambda rng: {"numeric": [">", start := rng.uniform(low, high), "<", start + width]}


def price(rng: Random) -> float:
    return rng.randrange(100_000) / 100


def huge_double(rng: Random) -> float:
    return rng.random() * 10.0 ** rng.randint(100, 300)


def small_double(rng: Random) -> float:
    return rng.random() * 10.0 ** -rng.randint(5, 12)


def phrase(rng: Random) -> str:
    return " ".join(rng.choices(ACCENTED, k=2))


def file_name(rng: Random) -> str:
    return f"{rng.choice(ENGLISH)}{rng.choice(ENDINGS)}"


def folder(rng: Random) -> str:
    return f"{rng.choice(ZONES)}/{rng.choice(DATASETS)}/"


def path(rng: Random) -> str:
    return folder(rng) + file_name(rng)


def ipv6(rng: Random) -> str:
    return "2001:db8:{:x}:{:x}::{:x}".format(*map(rng.randrange, (99, 2**16, 2**16)))


def place(rng: Random) -> Json:
    return {"lat": rng.uniform(-90, 90), "lon": rng.uniform(-180, 180)}


def by_place(rng: Random, index: int) -> Json:
    return {"values": {"lat": [band(-90, 85, 5)(rng)], "lon": [band(-180, 175, 5)(rng)]}}


def named(rng: Random) -> Json:
    return {"name": rng.choice(ENGLISH[:40]).title(), "count": rng.randrange(100)}


def by_name(rng: Random, index: int) -> Json:
    name = {"equals-ignore-case": rng.choice(ENGLISH[:40])}
    return {"values": {"name": [name], "count": [rng.randrange(100)]}}


def features(rng: Random) -> Json:
    return {key: rng.random() for key in ENGLISH[:12]}


def by_features(rng: Random, index: int) -> Json:
    return {key: [above(0.5, 1)(rng)] for key in rng.sample(ENGLISH[:12], 3)}


def nested(rng: Random) -> Json:
    inner: Json = {"state": rng.choice(STATES)}
    for level in range(20):
        inner = {"next": inner, "level": level}
    return inner


def text_of(vocabulary: list[str]) -> Maker:
    return lambda rng: {"text": " ".join(rng.choices(vocabulary, k=200))}


def attributes_of(data_type: str, make: Callable[[Random], Json]) -> Callable[[Random], Message]:
    def message(rng: Random) -> Message:
        texts = {name: json.dumps(value) for name, value in make(rng).items()}
        return "{}", {name: {"DataType": data_type, "StringValue": texts[name]} for name in texts}

    return message


SHAPES = {
    "prices": listed(price, above(990, 1010), 3, 300),
    "exact-prices": listed(price, price, 50, 300),
    "bands": listed(Random.random, band(0, 1, 0.001), 100, 300),
    "signed": listed(lambda rng: rng.randint(-5000, 5000), above(4990, 5010), 20, 300),
    "times": listed(lambda rng: rng.randrange(10**12, 2 * 10**12), above(2e12 - 1e9, 2e12), 20),
    "huge-doubles": listed(huge_double, above(1e299, 1e300), 20, 200),
    "small-doubles": listed(small_double, above(1e-7, 1e-5), 20, 200),
    "excluded-digits": listed(
        one_of([*range(10)]), given("anything-but", lambda rng: rng.sample(range(11), 10)), 20, 300
    ),
    "excluded-states": listed(
        one_of(STATES[:2]), given("anything-but", lambda rng: [*STATES[:2], tag(rng)]), 4
    ),
    "few-blocks": listed(address, given("cidr", lambda rng: f"{address(rng)}/24"), 3),
    "suffixes": listed(path, given("suffix", file_name), 50),
    "any-case": listed(
        lambda rng: rng.choice(RUSSIAN).title(), given("equals-ignore-case", one_of(RUSSIAN)), 50
    ),
    "places": Workload(body(array(place, 100)), by_place, 100),
    "joined-any-case": Workload(body(array(named, 100)), by_name, 100),
    "features": Workload(body(features), by_features, 100),
    "indented-deep": Workload(body(nested, indented), by_region, 20),
    "korean-escaped": Workload(body(text_of(KOREAN), json.dumps), by_region, 20),
    "number-attributes": Workload(
        attributes_of("Number", features), by_features, 100, "MessageAttributes"
    ),
    "short-array-attribute": Workload(
        attributes_of("String.Array", lambda rng: {"tags": some(rng, ENGLISH, 8)}),
        lambda rng, index: {"tags": some(rng, ENGLISH, 3)},
        100,
        "MessageAttributes",
    ),
    # Each of these takes more than 0.75 of the parser's time.
    "any-case-accents": single(phrase, given("equals-ignore-case", phrase), 100),
    "small-integers": listed(one_of([*range(256)]), above(254, 260), 20, 300),
    "instants": listed(
        lambda rng: 1.8e9 + rng.random() * 1000, above(1.8e9, 1.8e9 + 1100), 20, 200
    ),
    "geofences": listed(lambda rng: rng.uniform(51.5, 51.51), band(51.5, 51.51, 0.0005), 50, 200),
    "folders": listed(path, given("prefix", folder), 50),
    "globs": listed(path, given("wildcard", lambda rng: f"*/{rng.choice(ENGLISH)[:2]}*.csv"), 50),
    "ipv6": listed(ipv6, given("cidr", lambda rng: f"2001:db8:{rng.randrange(999):x}::/48"), 50),
    "searched-text": Workload(
        body(text_of(ENGLISH)),
        at("text", given("wildcard", lambda rng: f"*{rng.choice(ENGLISH)}x*")),
        30,
    ),
}
