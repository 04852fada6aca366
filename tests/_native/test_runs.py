"""The scanner drops a value of an array only if no policy can tell it from an earlier one."""

import itertools
import json
from random import Random

import pytest

from snsfilter import Router, compile
from snsfilter.tree import lower
from snsfilter.tree.grids import lower_grids
from tests._native.arrays import VALUES, WORDS, policies_over
from tests._native.comparison import assert_agreement, assert_same_validity, body_policy

BLANKS = ["", "", " ", "\n" + " " * 8, "\r\n\t", " " * 19]


def spelled(rng, number):
    shift = rng.randint(-9, 9)
    shifted = f"{number / 10**shift:.{rng.randint(0, 12)}f}E{shift:0{rng.randint(1, 4)}}"
    fixed = f"{number:.{rng.randint(0, 9)}f}"
    return rng.choice([repr(number), f"{number:e}", shifted, fixed, fixed, str(int(number))])


def compare_numbers(seed):
    rng = Random(seed)
    centre = rng.choice([0, 0, 1, -100, 10 ** rng.uniform(-9, 35), 2**53])
    centre = centre if seed % 4 else rng.choice([2**64, -(2**65), 10 ** rng.uniform(19, 290)])
    spread = max(abs(centre), 1) * 10 ** rng.uniform(-8, 3)
    near = [centre + rng.uniform(-1, 1) * spread for _ in range(rng.choice([1, 4, 12]))]
    ends = sorted({float(spelled(rng, each)) for each in near})
    matchers = [rng.choice([end, {"numeric": [rng.choice(["<", "<=", ">"]), end]}]) for end in ends]
    matchers += [{"numeric": [">=", low, "<", high]} for low, high in itertools.pairwise(ends)][::3]
    matchers.append({"anything-but": ends})
    policies = {n: body_policy({"k": [each]}) for n, each in enumerate(matchers)}

    def array():
        end, step = rng.choice(ends), spread * 10 ** rng.uniform(-9, 0.5)
        numbers = [end + rng.randint(-2, 2) * step for _ in range(rng.randint(2, 4))]
        return f'{{"k":[{",".join(spelled(rng, each) for each in numbers)}]}}'

    assert_agreement(policies, [(array(), None) for _ in range(40)])


def test_numbers_on_both_sides_of_a_bound_in_every_spelling():
    for seed in range(120):
        compare_numbers(seed)


def compare_close_numbers(seed):
    """Bounds that are small, or that share their first eight digits."""
    rng = Random(seed)
    size = 10 ** rng.choice([rng.uniform(-12, 0), rng.uniform(0, 21), rng.uniform(-320, 306)])
    centre, spread = rng.choice([size, size, -size]), size * 10 ** rng.uniform(-16, 0.5)
    ends = sorted({centre + rng.uniform(-1, 1) * spread for _ in range(rng.choice([2, 3, 9]))})
    matchers = [{"numeric": [rng.choice(["<", "<=", ">", ">=", "="]), end]} for end in ends]
    matchers += rng.choice([[], [0], [{"numeric": [">", 0]}], [{"anything-but": ends}]])
    policies = {n: body_policy({"k": [each]}) for n, each in enumerate(matchers)}

    def text(end):
        step = rng.choice([spread, size]) * 10 ** rng.uniform(-17, 0)
        number = end + rng.randint(-2, 2) * step
        forms = [repr(number), f"{number:.{rng.randint(5, 20)}e}", str(int(number))]
        return rng.choice([*forms, f"{number:.{rng.randint(0, 30)}f}", f"{number:.30f}"])

    arrays = [",".join(text(end) for _ in range(rng.randint(1, 3))) for end in ends * 12]
    assert_agreement(policies, [(f'{{"k":[{each}]}}', None) for each in arrays])


def test_numbers_that_only_late_digits_tell_apart():
    for seed in range(300):
        compare_close_numbers(seed)


def compare_addresses(seed):
    rng = Random(seed)
    centre, spread = rng.randrange(2**32), 2 ** rng.randint(2, 32)

    def address():
        return ".".join(map(str, ((centre + rng.randrange(spread)) % 2**32).to_bytes(4)))

    blocks = [f"{address()}/{rng.randint(33 - spread.bit_length(), 31)}" for _ in range(5)]
    matchers = [*({"cidr": each} for each in blocks), {"cidr": "2001:db8:1::/48"}]
    matchers += rng.choice([[], [address()], ["x"], [{"suffix": "1"}]])
    policies = {n: body_policy({"k": [each]}) for n, each in enumerate(matchers)}
    others = ["x", "y", "32.1.13.184", "2001:db8:1::5", "2001:db8:2::5"]
    arrays = [rng.sample([*(address() for _ in range(8)), *others], 4) for _ in range(30)]
    assert_agreement(policies, [(json.dumps({"k": each}), None) for each in arrays])


def test_addresses_in_and_beside_blocks():
    for seed in range(40):
        compare_addresses(seed)


@pytest.mark.parametrize("compare", [compare_numbers, compare_close_numbers, compare_addresses])
def test_a_missing_span_is_noticed(monkeypatch, compare):
    monkeypatch.setattr(
        lower, "lower_grids", lambda program, given: lower_grids(program, given[1:])
    )
    with pytest.raises(AssertionError):
        list(map(compare, range(40)))


@pytest.mark.parametrize(
    "pairs",
    [
        [[2**60 + 1, 2**60], [-(2**60) - 1, -(2**60)]],
        [[2**60 + 1, 2**60 + 3, 2**60], [-(2**60), -(2**60) - 1]],
        [[2**64 - 1, 2**66], [1 - 2**63, -(2**66)]],
    ],
)
def test_an_integer_that_no_double_holds_does_not_stand_for_one_that_a_double_does(pairs):
    policies = {x: body_policy({"k": [{"numeric": [x, 0]}]}) for x in "<>"}
    reasons = assert_agreement(policies, [(json.dumps({"k": pair}), None) for pair in pairs])
    assert list(map(list, reasons)) == [["<"], [">"]]


@pytest.mark.parametrize("power", [-300, -40, -20, -8, 0, 20, 24, 30, 33, 40, 300])
def test_numbers_far_from_one(power):
    policies = {x: body_policy({"k": [{"numeric": [x, float(f"5e{power}")]}]}) for x in "<>"}
    forms = ["{}e{}", "{}.0000001e{}", "0.{}e{}", "{}00000000e{}"]
    texts = [form.format(n, power + step) for form in forms for n in (1, 9) for step in (-9, -1, 0)]
    for each in ({">": policies[">"]}, policies):
        pairs = itertools.permutations(texts, 2)
        assert_agreement(each, [(f'{{"k":[{a},{b}]}}', None) for a, b in pairs])


@pytest.mark.parametrize("count", [127, 128, 129, 700])
def test_the_one_value_that_matters_is_kept_wherever_it_lies(count):
    wanted = [1000.5, "z", "10.0.0.1", None]
    router = Router({str(each): body_policy({"k": [each]}) for each in wanted})
    for value, place in itertools.product(wanted, (0, 1, 126, 127, 128, count)):
        values = [n + 0.25 for n in range(count)]
        values.insert(place, value)
        assert router.route(json.dumps({"k": values})) == [str(value)]


def written(rng, value):
    if not isinstance(value, list):
        return json.dumps(value, ensure_ascii=rng.random() < 0.5)
    items = (rng.choice(BLANKS) + written(rng, x) + rng.choice(BLANKS[:3]) for x in value)
    return f"[{','.join(items)}]"


@pytest.mark.parametrize("paths", [["a"], ["a", "a.x", "a.y"]])
def test_lists_of_arrays_with_any_blanks_and_a_repeated_key(paths):
    rng = Random(1)

    def item(depth):
        if depth and rng.random() < 0.7:
            return [item(depth - 1) for _ in range(rng.randint(0, 4))]
        return rng.choice([*VALUES, {"x": [1, "a", 1], "y": rng.choices(VALUES, k=2)}])

    for _ in range(10):
        bodies = [f'{{"a":{written(rng, item(1))},"a":{written(rng, item(3))}}}' for _ in range(30)]
        assert_agreement(policies_over(rng, paths, 10), [(body, None) for body in bodies])


def test_literals_in_the_arrays_of_attributes():
    rng = Random(1)
    matchers = [*WORDS[:7], 1, True, {"anything-but": WORDS[:4]}]
    policies = {(k, n): compile({k: [each]}) for k in "kx" for n, each in enumerate(matchers)}

    def listed():
        return {"Type": "String.Array", "Value": json.dumps(rng.choices(VALUES, k=6))}

    assert_agreement(policies, [("", {"k": listed(), "x": listed()}) for _ in range(100)])


@pytest.mark.parametrize("data_type", ["Number", "String.Array"])
def test_a_list_with_no_brackets_is_no_array(data_type):
    texts = ["1,2", "2,1", "12.5,1", '"a",1', "true,1", "1,", "[2],[1]", "[2],1", "1],[1"]
    messages = [("", {"k": {"Type": data_type, "Value": text}}) for text in texts]
    assert all(assert_agreement({"one": compile({"k": [1]})}, messages))


def test_every_short_spelling_of_a_number_in_an_array():
    runs = [bytes(run) for n in (1, 2, 3, 4) for run in itertools.product(b"01-./e:", repeat=n)]
    assert_same_validity([b"[%s,1]" % run for run in runs])


def test_every_byte_in_and_after_a_value_of_an_array():
    forms = [b"[1%c,2]", b"[1.%c,2]", b"[1.5%c2,3]", b"[fals%c,1]", b"[[1]%c[2]]", b"[[1],%c2]]"]
    assert_same_validity([form % byte for form in forms for byte in range(256)])


def test_numbers_on_both_sides_of_the_largest_double():
    starts = ["1", "9", "-9", "17", "18", "1.7976931348623157", "1.7976931348623159", "0.01", "999"]
    forms = itertools.product(starts, ("e", "E+", "e0"), range(304, 312))
    assert_same_validity([f"[{a}{b}{c},1]".encode() for a, b, c in forms])
