"""Policy sets, with messages drawn from the policies' own keys and values so that many match.

Hypothesis supplies a seeded `Random`; plain functions of it are several times faster than nested
strategies, and the fuzzer and the planted-bug tests can call them too.
"""

import json
import math
import struct
import sys
from dataclasses import dataclass
from decimal import Decimal, localcontext

from hypothesis import strategies as st

import snsfilter

PATHS = ["k", "n", "a", "a.x", "a.y", "a.b.x", "a.b.y", "a.b", "é", "a.", "a-longer-key.x"]
WORDS = ["", "a", "ab", "aba", "abab", "ba", "Ab", "a*b", "12", "true", "a" * 17 + "b", "ab" * 120]
WORDS += ['say "a"', "a\\b", "a\nb", "order.created", "order.created.v2"]
WORDS += [
    "köln",
    "Łódź",
    "ёж",
    "ß",
    "\N{LATIN SMALL LETTER LONG S}",
    "\N{KELVIN SIGN}",
    "K",
    "東京",
    "🎉",
]
NUMBERS = [0, -0.0, 1, -1, 2, 2.5, 12, 0.1, 1e-7, 1e22, -1e300, 2**53, 2**53 + 1, 2**64 - 1, 10**25]
ADDRESSES = ["10.0.0.1", "010.0.0.001", "10.0.1.255", "11.0.0.0", "a00:1::", "::", "fd00::7"]
ADDRESSES += ["FD00:0:0:0:0:0:0:7", "fd00::8", "1:2:3:4:5:6:7::", "::ffff:10.0.0.1", "10.0.0.256"]
ADDRESSES += ["a00:1:8000::1", "fd00:0:0:1::7"]
BLOCKS = ["10.0.0.0/24", "10.0.0.9/8", "0.0.0.0/0", "10.0.0.0/31"]
BLOCKS += ["fd00::/8", "fd00::6/127", "a00:1:8000::/33", "fd00:0:0:1::/64", "::/0"]
KEYWORDS = [True, False, None]


@dataclass
class Case:
    policies: dict
    messages: list  # of (body, attributes)


def policy_sets_with_messages(most_policies=40):
    return st.randoms(use_true_random=True).map(lambda rng: random_case(rng, most_policies))


def random_case(rng, most_policies=40, message_count=8):
    paths = rng.sample(PATHS, rng.randint(1, 5))
    # Narrowing the operators gives the tree enough alike clauses to switch on.
    makers = rng.sample(ALTERNATIVES, rng.choice([1, 2, 4, len(ALTERNATIVES)]))
    policies, wanted = {}, []
    size = rng.randint(1, most_policies)
    while len(policies) < size:
        scope = rng.choice(list(snsfilter.Scope))
        fitting = []
        document = random_policy(rng, paths, makers, scope == "MessageBody", fitting)
        try:
            policy = snsfilter.compile(document, scope)
        except snsfilter.PolicyError:
            continue
        policies[f"s{len(policies)}"] = policy if rng.random() < 0.97 else None
        wanted.append(fitting)
    return Case(policies, [random_message(rng, paths, wanted) for _ in range(message_count)])


def random_policy(rng, paths, makers, may_nest, fitting, may_branch=True):
    """Appends to `fitting` a path and a value that is meant to meet each alternative."""
    policy = {}
    for path in rng.sample(paths, rng.randint(1, min(3, len(paths)))):
        drawn = [rng.choice(makers)(rng) for _ in range(rng.choice([1, 1, 1, 2, 3, 8]))]
        fitting.append((path, rng.choice(drawn)[1]))
        parent, dot, child = path.partition(".")
        alternatives = [alternative for alternative, _ in drawn]
        if dot and may_nest and rng.random() < 0.5 and not isinstance(policy.get(parent), list):
            policy.setdefault(parent, {})[child] = alternatives
        else:
            policy[path] = alternatives
    if may_branch and rng.random() < 0.2:
        policy["$or"] = [random_policy(rng, paths, makers, may_nest, fitting, False) for _ in "ab"]
    return policy


def _scalar(rng):
    return rng.choice(rng.choice([WORDS, WORDS, NUMBERS, ADDRESSES, KEYWORDS]))


def _recased(rng, text):
    return "".join(rng.choice([c.lower(), c.upper()]) for c in text)


def _literal(rng):
    value = _scalar(rng)
    return value, value


def _affix(rng):
    name, text, rest = rng.choice(["prefix", "suffix"]), rng.choice(WORDS), rng.choice(WORDS)
    operand = text
    if rng.random() < 0.4:
        operand, text = {"equals-ignore-case": text}, _recased(rng, text)
    return {name: operand}, text + rest if name == "prefix" else rest + text


def _ignore_case(rng):
    text = rng.choice(WORDS)
    return {"equals-ignore-case": text}, _recased(rng, text)


def _wildcard(rng):
    ends = [rng.choice(["", "", rng.choice(WORDS)]) for _ in "ab"]
    parts = [ends[0], *rng.choices(WORDS[1:], k=rng.randint(0, 2)), ends[1]]
    parts = parts if rng.random() < 0.9 else parts[:1]
    gap = rng.choice(WORDS)
    if rng.random() < 0.3:
        # A false start that overlaps the real one, which a careless search steps past.
        literal = "".join(rng.choices("ab", k=rng.randint(3, 7)))
        parts, gap = ["", literal, ""], literal[: rng.randint(1, 4)]
    pattern = "*".join(part.replace("\\", "\\\\").replace("*", "\\*") for part in parts)
    return {"wildcard": pattern}, gap.join(parts)


def _numeric(rng):
    low, high = sorted(map(float, rng.sample(NUMBERS, 2)))
    above, below = [rng.choice([">", ">="]), low], [rng.choice(["<", "<="]), high]
    near = [low, high, math.nextafter(low, math.inf), math.nextafter(high, -math.inf)]
    return {"numeric": rng.choice([above, below, above + below, ["=", low]])}, rng.choice(near)


def _cidr(rng):
    return rng.choice([{"cidr": rng.choice(BLOCKS)}, rng.choice(ADDRESSES)]), rng.choice(ADDRESSES)


def _exists(rng):
    return rng.choice([({"exists": True}, _scalar(rng)), ({"exists": False}, [])])


def _anything_but(rng):
    values = rng.sample(rng.choice([WORDS, NUMBERS]), rng.choice([1, 2, 8]))
    name = rng.choice(["prefix", "suffix", "equals-ignore-case"])
    operand = rng.choice([values, values[0], {name: rng.sample(WORDS, 2)}, _wildcard(rng)[0]])
    return {"anything-but": operand}, rng.choice([values[0], _scalar(rng)])


ALTERNATIVES = [_literal, _affix, _ignore_case, _wildcard, _numeric, _cidr, _exists, _anything_but]


def random_message(rng, paths, wanted):
    fields = [field for fitting in rng.choices(wanted, k=rng.randint(1, 3)) for field in fitting]
    fields += [(rng.choice(paths), _scalar(rng)) for _ in range(rng.randint(0, 3))]
    rng.shuffle(fields)
    attributes = {name: _attribute(rng, text) for name, text in _members(rng, fields)}
    return _object(rng, fields), attributes if rng.random() < 0.95 else None


def _members(rng, fields):
    """Keys with the JSON text of their values. Keys are nested or dotted, and may repeat."""
    groups = {}
    for path, value in fields:
        segments = path.split(".")
        cut = 1 if rng.random() < 0.8 else rng.randint(1, len(segments))
        rest = ".".join(segments[cut:]) if cut < len(segments) else None
        repeat = rng.random() < 0.05
        groups.setdefault((".".join(segments[:cut]), repeat), []).append((rest, value))
    return [(key, _value(rng, inner)) for (key, _), inner in groups.items()]


def _object(rng, fields):
    colon, comma = rng.choice([(":", ","), (": ", ", "), ("\t:\r\n", " ,\n")])
    return "{" + comma.join(_json(rng, k) + colon + text for k, text in _members(rng, fields)) + "}"


def _value(rng, fields):
    """A path of None is the value itself."""
    elements = [_json(rng, value) for path, value in fields if path is None]
    nested = [(path, value) for path, value in fields if path is not None]
    while nested:
        cut = rng.choice([len(nested), rng.randint(1, len(nested))])
        elements.append(_object(rng, nested[:cut]))
        nested = nested[cut:]
    rng.shuffle(elements)
    if len(elements) == 1 and rng.random() < 0.7:
        return elements[0]
    if rng.random() < 0.2:
        elements[:2] = ["[" + ",".join(elements[:2]) + "]"]
    return "[" + ",".join(elements) + "]"


def _json(rng, value):
    if type(value) is int and rng.random() < 0.2:
        return rng.choice([f"{value}.0", f"{value}e0", f"{value}0E-1" if value else "-0"])
    return json.dumps(value, ensure_ascii=rng.random() < 0.5)


def _attribute(rng, text):
    data_type = "String.Array"
    if text[0] == '"':
        data_type, text = rng.choice(["String", "String", "String.label"]), text[1:-1]
    elif text[0] in "-0123456789":
        data_type = rng.choice(["Number", "Number", "Number.float"])
    if rng.random() < 0.04:
        data_type = rng.choice(["String", "Number", "Binary", "Number.Array", "Stringy"])
    fields = rng.choice([("DataType", "StringValue"), ("Type", "Value")])
    return dict(zip(fields, (data_type, text), strict=True))


FRAGMENTS = [*(bytes([byte]) for byte in b'{}[]",:\\ \n\0-+.e01tu\x7f\x80\xc0\xff'), b"\\ud83d"]
FRAGMENTS += [
    b"\\udc00",
    b"\\u00",
    b"1e999",
    b"null",
    b"\xed\xa0\x80",
    b"\xf4\x90\x80\x80",
    b"\xe0\x9f\xbf",
]


def mutated(rng, text):
    """`text`, as bytes, with a small change that often breaks it."""
    start = rng.randint(0, len(text))
    end = start + rng.choice([0, 0, 1, 1, 2, 5, len(text)])
    return text[:start] + rng.choice([b"", *FRAGMENTS]) + text[end:]


def hard_numbers(rng):
    """Random doubles as programs print them, and digits at and around a tie between two."""
    (number,) = struct.unpack("d", rng.randbytes(8))
    number = rng.choice([number, rng.random(), rng.uniform(-1e6, 1e6), number % 1e-310])
    if not abs(number) < sys.float_info.max:
        return []
    with localcontext(prec=800):
        tie = (Decimal(number) + Decimal(math.nextafter(number, math.inf))) / 2
    near = [f"{tie:.{rng.randint(15, 24)}e}", f"{tie:.{rng.randint(1, 40)}f}", f"{tie:E}"]
    return [repr(number), f"{number:.{rng.randint(1, 12)}f}", *near]
