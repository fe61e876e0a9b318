"""The rules of docs/formats.md for one number at a time."""

import math
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import exactbound as eb
from exactbound.model.parameters import read_ranges, reader_for
from exactbound.numbers.floats import snap
from exactbound.numbers.formula import exact_text
from exactbound.numbers.reading import Reader


def read(value, floats="simple"):
    return Fraction(str(Reader().one(value, "x", floats)))


def symbolic_reader(*names):
    return reader_for(read_ranges(dict.fromkeys(names, (0, 1))))


@pytest.mark.parametrize(
    ("value", "meant"),
    [
        ("0.1", "1/10"),
        ("-1/3", "-1/3"),
        (" 1e-3 ", "1/1000"),
        ("1.5E+2", "150"),
        ("25%", "1/4"),
        ("12.5 %", "1/8"),
        ("−2", "-2"),
        ("+.5", "1/2"),
        ("5.", "5"),
        ("010", "10"),
        ("010/012", "5/6"),
        ("1 - 1/3", "2/3"),
        ("2^-2", "1/4"),
        ("0.3333333333333333", "0.3333333333333333"),
        (Decimal("0.1"), "1/10"),
        (Fraction(1, 3), "1/3"),
        (sp.Rational(2, 7), "2/7"),
        (np.int64(2**62), str(2**62)),
        (10**30 + 1, str(10**30 + 1)),
    ],
)
def test_exact_input_means_what_it_says(value, meant):
    assert read(value) == Fraction(meant)


@pytest.mark.parametrize(
    ("value", "meant"),
    [
        (0.9, "9/10"),
        (0.3333333333333333, "1/3"),
        (0.33333333333333337, "1/3"),
        (0.09999999999999998, "1/10"),
        (0.1 + 0.2, "3/10"),
        (-22 / 7, "-22/7"),
        (1 / 999_983, "1/999983"),
        (1e-7, "1e-7"),
        (1e-300, "1e-300"),
        (1e23, "1e23"),
        (np.float32(0.9), "9/10"),
        (np.float32(1 / 3), "1/3"),
        (np.float32(0.999), "999/1000"),
        (np.float16(0.1), "1/10"),
        (sp.Float(0.1), "0.1000000000000000055511151231257827021181583404541015625"),
    ],
)
def test_a_rounded_simple_number_is_that_number(value, meant):
    assert read(value) == Fraction(meant)


@pytest.mark.parametrize(
    "value",
    [math.pi, math.sqrt(2), 0.5 + 2**-40, 2.0**53 + 2, 2.0**-70, 1 - 0.9999, np.float32(math.e)],
)
def test_any_other_float_is_its_binary_value(value):
    assert read(value) == Fraction(float(value))


def test_a_probability_may_come_from_a_subtraction():
    assert read(1 - 0.9999, "probability") == Fraction(1, 10_000)
    assert read(1 - (1 - 2**-53), "probability") == Fraction(1, 2**53)


def test_binary_turns_the_rule_off():
    assert read(0.1, "binary") == Fraction(0.1)
    assert read("0.1", "binary") == Fraction(1, 10)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from([16, 32, 64]), st.data())
def test_nothing_moves_further_than_rounding_explains(width, data):
    x = data.draw(st.floats(allow_nan=False, allow_infinity=False, width=width))
    kind = np.dtype(f"float{width}")
    meant, info = read(kind.type(x)), np.finfo(kind)
    ulp = max(
        abs(Fraction(x)) * Fraction(float(info.eps)), Fraction(float(info.smallest_subnormal))
    )
    assert abs(meant - Fraction(x)) <= 4 * ulp
    assert (meant == 0) == (x == 0)


@pytest.mark.parametrize("probability", [False, True])
@pytest.mark.parametrize("kind", [np.float64, np.float32, np.float16])
def test_the_sieve_for_arrays_agrees_with_reading_one_at_a_time(kind, probability):
    rng = np.random.default_rng(0)
    top = 10 ** rng.integers(1, 7, 1500)
    fractions = (rng.integers(1, top) / rng.integers(1, top)).clip(max=6e4).astype(kind)
    nudged = fractions + rng.integers(-5, 6, 1500).astype(kind) * np.spacing(fractions)
    decimals = [
        float(f"{rng.integers(10**n)}e{rng.integers(-45, -n + 4)}") for n in range(1, 14)
    ] * 2
    others = [*decimals, *(1 - (1 - 1 / top)), *rng.normal(size=300), 0, 5e-324, 1e-310]
    values = np.concatenate([nudged, np.array(others, dtype=kind)])
    singly = [snap(values[i : i + 1], probability=probability)[0] for i in range(len(values))]
    assert list(snap(values, probability=probability)) == singly


@pytest.mark.parametrize(
    ("values", "meant"),
    [
        ([1, 0.1, "1/3", Fraction(1, 7), np.float32(0.1)], ["1", "1/10", "1/3", "1/7", "1/10"]),
        ([2**53 + 1, 0.5], [str(2**53 + 1), "1/2"]),
        ([0.1, Fraction(0.1)], ["1/10", str(Fraction(0.1))]),
        ([np.float32(0.1), float(np.float32(0.1))], ["1/10", "13421773/134217728"]),
    ],
)
def test_each_entry_of_a_mixed_list_keeps_its_own_type(values, meant):
    assert list(map(str, Reader().many(values, str).meant)) == meant


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        *((x, "not a finite") for x in (math.nan, -math.inf, "NaN", "inf", Decimal("NaN"), sp.oo)),
        *((x, "not a number") for x in (True, None, 1j, [1], "1 2", "1 1/2", "1,5", "0x10", "1_0")),
        *((x, "is a date") for x in ("1/3/2024", "2024-01-03", "03.01.24", "3-Jan", "01. Mrz")),
        ("", "missing"),
        ("1/0", "divides by zero"),
        (sp.sqrt(2), "not a finite rational"),
        ("__import__('os').getpid()", "not a number"),
        ("q", "give its range"),
    ],
)
def test_refusals_name_the_place_and_the_cause(value, cause):
    with pytest.raises(eb.InvalidNumber, match=f"^here: .*{cause}"):
        Reader().one(value, "here")


def test_a_symbol_that_looks_like_a_month_is_a_symbol():
    assert exact_text(symbolic_reader("dec").one("1-dec", "x")) == "1 - dec"


@pytest.mark.parametrize(
    "text",
    [
        "1e999999999",
        "1.5e-999999999",
        "2^1000000",
        "(10^10000)^10000",
        "(a^1000)^40",
        "(a+b+c+d)^1000",
        "*".join(["(10^10000)^500"] * 3),
        "(1+a+b)^70*(1+c+d)^70",
        "(" * 5000 + "1" + ")" * 5000,
        "-" * 5000 + "1",
    ],
    ids=lambda text: text[:20],
)
def test_a_short_text_cannot_ask_for_a_huge_number(text):
    with pytest.raises(eb.InvalidNumber, match="limit"):
        symbolic_reader(*"abcd").one(text, "x")


def test_long_numbers_leave_the_interpreters_limit_alone():
    limit = sys.get_int_max_str_digits()
    assert Reader().one("1" + "0" * 9000, "x") == 10**9000
    assert sys.get_int_max_str_digits() == limit


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("0123456789.eE+-*/^() %ap,_\\{}−²", max_size=14) | st.text(max_size=8))
def test_any_text_is_a_number_or_our_error(text):
    reader = symbolic_reader("a", "p")
    try:
        number = reader.one(text, "x")
    except eb.InvalidNumber as error:
        assert "\n" not in str(error)
    else:
        assert reader.one(exact_text(number), "x") == number
