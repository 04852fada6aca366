"""More seeded workloads, each of which leans on one part of the scanner or of matching."""

from __future__ import annotations

import json
from collections.abc import Callable
from random import Random
from typing import Any

from bench.untuned import (
    ALPHABETS,
    METRICS,
    QUEUES,
    REGIONS,
    STATES,
    Json,
    Message,
    Workload,
    compact,
    guid,
    some,
    trail_message,
    trail_policy,
    wide_message,
    wide_policy,
    words,
)

TAGS = [f"tag-{n}" for n in range(400)]
KEYS = "種類 地域 状態 金額 顧客 備考 данные größe".split()
Dump = Callable[[Any], str]


def indented(value: object) -> str:
    return json.dumps(value, indent=4)


def body(make: Callable[[Random], Json], dump: Dump = compact) -> Callable[[Random], Message]:
    """Every body also has a region, for the policies that read nothing else."""
    return lambda rng: (dump(make(rng) | {"region": rng.choice(REGIONS)}), {})


def rewritten(make: Callable[[Random], Message], dump: Dump) -> Callable[[Random], Message]:
    return lambda rng: (dump(json.loads(make(rng)[0])), {})


def by_region(rng: Random, index: int) -> Json:
    return {"region": some(rng, REGIONS, 2)}


def at(key: str, matcher: Callable[[Random], Any]) -> Callable[[Random, int], Json]:
    return lambda rng, index: {key: [matcher(rng)]} | (by_region(rng, index) if index % 2 else {})


def prose(language: str) -> Callable[[Random], Json]:
    return lambda rng: {"id": guid(rng), "text": words(rng, language, rng.randint(100, 300))}


def has_word(rng: Random) -> Json:
    return {"wildcard": f"*{words(rng, rng.choice(list(ALPHABETS)), 1)[:3]}*"}


def chat(rng: Random) -> Json:
    def line() -> str:
        return " ".join(
            rng.choice(["ok", "merci", "déjà vu", chr(0x1F600 + rng.randrange(64)) * 3])
            for _ in range(rng.randint(3, 12))
        )

    return {"lines": [{"from": f"u{rng.randrange(99)}", "text": line()} for _ in range(12)]}


def emoji(rng: Random) -> Json:
    return {"text": "".join(chr(0x1F600 + byte % 64) for byte in rng.randbytes(300))}


def french(rng: Random) -> Json:
    vocabulary = "le colis a été livré à la réception hier après-midi sans signature".split()
    return {"text": " ".join(rng.choices(vocabulary, k=300))}


def foreign_keys(rng: Random) -> Json:
    return {key: {inner: rng.choice(QUEUES) for inner in KEYS[:4]} for key in KEYS}


def by_foreign_key(rng: Random, index: int) -> Json:
    return {rng.choice(KEYS): {rng.choice(KEYS[:4]): some(rng, QUEUES, 2)}}


def wrapped(depth: int) -> Callable[[Random], Json]:
    def make(rng: Random) -> Json:
        text = trail_message(rng)[0]
        for _ in range(depth - 1):
            text = compact({"payload": text})
        return {"text": text}

    return make


def stack_trace(rng: Random) -> Json:
    frames = (f'\tat "C:\\app\\m{rng.randrange(99)}.cs":{rng.randrange(999)}' for _ in range(60))
    return {"text": "\r\n".join(frames)}


def array(item: Callable[[Random], Any], count: int = 300) -> Callable[[Random], Json]:
    return lambda rng: {"values": [item(rng) for _ in range(count)]}


def above(low: float, high: float) -> Callable[[Random], Json]:
    return lambda rng: {"numeric": [">", rng.uniform(low, high)]}


def tiny_double(rng: Random) -> float:
    return rng.random() * 10.0 ** rng.randint(-60, 8)


def long_decimals(rng: Random) -> Message:
    values = ",".join(f"0.{rng.getrandbits(100):031}" for _ in range(100))
    return f'{{"values":[{values}],"region":"{rng.choice(REGIONS)}"}}', {}


def address(rng: Random) -> str:
    return f"10.{rng.randrange(256)}.{rng.randrange(256)}.{rng.randrange(256)}"


def orders(rng: Random) -> Json:
    def line() -> Json:
        return {"kind": rng.choice(METRICS), "count": rng.randrange(100)}

    return {
        "orders": [
            {"state": rng.choice(STATES), "lines": [line() for _ in range(rng.randint(1, 6))]}
            for _ in range(40)
        ]
    }


def by_order_line(rng: Random, index: int) -> Json:
    line = {"kind": [rng.choice(METRICS)], "count": [{"numeric": [">", rng.randint(80, 99)]}]}
    return {"orders": {"state": [rng.choice(STATES)], "lines": line}}


def flags(rng: Random) -> Json:
    return {tag: rng.random() < 0.5 for tag in TAGS[:100]}


def by_flags(rng: Random, index: int) -> Json:
    return {tag: [True] for tag in rng.sample(TAGS[:100], 3)}


def listed_attributes(rng: Random) -> Message:
    arrays = {"tags": rng.sample(TAGS, 40), "sizes": [rng.random() for _ in range(20)]}
    attributes = {
        name: {"DataType": "String.Array", "StringValue": json.dumps(values)}
        for name, values in arrays.items()
    }
    return "{}", attributes | {"queue": {"DataType": "String", "StringValue": rng.choice(QUEUES)}}


def by_listed_attributes(rng: Random, index: int) -> Json:
    other = [{"queue": [rng.choice(QUEUES)]}, {"sizes": [above(0.9, 1)(rng)]}][index % 2]
    return {"tags": some(rng, TAGS, 3)} | other


def tag(rng: Random) -> str:
    return rng.choice(TAGS)


SHAPES = {
    "chinese": Workload(body(prose("zh")), by_region, 20),
    "chinese-searched": Workload(body(prose("zh")), at("text", has_word), 20),
    "chinese-escaped": Workload(body(prose("zh"), json.dumps), by_region, 20),
    "russian": Workload(body(prose("ru")), at("text", has_word), 4),
    "russian-escaped": Workload(body(prose("ru"), json.dumps), at("text", has_word), 4),
    "french": Workload(body(french), by_region, 20),
    "french-escaped": Workload(body(french, json.dumps), at("text", has_word), 4),
    "emoji": Workload(body(emoji), by_region, 20),
    "emoji-escaped": Workload(body(emoji, json.dumps), at("text", has_word), 4),
    "chat": Workload(body(chat), at("lines.text", lambda rng: {"prefix": tag(rng)}), 20),
    "chat-escaped": Workload(body(chat, json.dumps), at("lines.text", has_word), 20),
    "foreign-keys": Workload(body(foreign_keys), by_foreign_key, 40),
    "escaped-keys": Workload(body(foreign_keys, json.dumps), by_foreign_key, 40),
    "json-in-string": Workload(body(wrapped(1)), by_region, 20),
    "json-in-string-twice": Workload(body(wrapped(2)), at("text", has_word), 4),
    "stack-trace": Workload(body(stack_trace), at("text", has_word), 4),
    "indented-trail": Workload(rewritten(trail_message, indented), trail_policy, 120),
    "indented-wide": Workload(rewritten(wide_message, indented), wide_policy, 100),
    "digits": Workload(body(array(lambda rng: rng.randrange(10))), by_region, 20),
    "integers": Workload(
        body(array(lambda rng: rng.randrange(1000))), at("values", above(990, 1010)), 20
    ),
    "identifiers": Workload(
        body(array(lambda rng: rng.randrange(10**5))),
        at("values", lambda rng: rng.randrange(10**5)),
        100,
    ),
    "embedding": Workload(body(array(lambda rng: rng.gauss(0, 1))), by_region, 20),
    "doubles": Workload(body(array(lambda rng: rng.gauss(0, 1))), at("values", above(2, 4)), 20),
    "exponents": Workload(body(array(tiny_double)), at("values", above(1e6, 1e8)), 20),
    "long-decimals": Workload(long_decimals, at("values", above(0.1, 0.2)), 20),
    "coordinates": Workload(
        body(array(lambda rng: [round(rng.uniform(-90, 90), 6) for _ in "xy"])),
        at("values", above(89, 91)),
        20,
    ),
    "keywords": Workload(body(array(lambda rng: rng.choice([True, False, None]))), by_region, 20),
    "tags": Workload(body(array(tag, 100)), at("values", tag), 100),
    "excluded-tags": Workload(
        body(array(lambda rng: rng.choice(TAGS[:20]), 100)),
        at("values", lambda rng: {"anything-but": rng.sample(TAGS[:21], 20)}),
        100,
    ),
    "prefixed-tags": Workload(
        body(array(guid, 100)), at("values", lambda rng: {"prefix": guid(rng)[:3]}), 100
    ),
    "addresses": Workload(
        body(array(address, 100)), at("values", lambda rng: {"cidr": f"{address(rng)}/20"}), 100
    ),
    "nested-joins": Workload(body(orders), by_order_line, 60),
    "flags": Workload(body(flags), by_flags, 100),
    "listed-attributes": Workload(
        listed_attributes, by_listed_attributes, 100, "MessageAttributes"
    ),
}
