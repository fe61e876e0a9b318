"""Rational functions, against the same arithmetic on their values."""

import operator
import pickle
import random

import pytest
from gmpy2 import mpq

from exactbound.numbers.ratfunc import (
    GAMMA,
    RatFunc,
    fraction,
    over_common_denominator,
    substitute,
    symbol,
)

P, Q = symbol("p"), symbol("q")
POINT = {"gamma": mpq(101, 997), "p": mpq(-37, 59), "q": mpq(1009, 13)}


def expression(rng, depth):
    """A random function, and its value at POINT computed without it."""
    if not depth:
        name = rng.choice([*POINT, None])
        return (symbol(name), POINT[name]) if name else (mpq(rng.randint(-3, 3), 2),) * 2
    (f, x), (g, y) = expression(rng, depth - 1), expression(rng, depth - 1)
    apply = rng.choice([operator.add, operator.sub, operator.mul, *[operator.truediv] * bool(y)])
    return apply(f, g), apply(x, y)


def test_arithmetic_commutes_with_substitution():
    rng = random.Random(0)
    for _ in range(200):
        f, value = expression(rng, 3)
        assert substitute(f, POINT) == value
        assert substitute(substitute(f, {"p": POINT["p"]}), POINT) == value
        assert pickle.loads(pickle.dumps(f)) == f


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (1 / (1 - GAMMA) - 1, GAMMA / (1 - GAMMA)),
        ((P * P - Q * Q) / (Q - P), -P - Q),
        (P + Q - Q, P),
        ((2 * P / Q) ** -2, Q * Q / (4 * P * P)),
        ((2 * P + 2) / (4 * P + 4), mpq(1, 2)),
    ],
)
def test_equal_functions_have_one_form(left, right):
    assert (left, hash(left), type(left)) == (right, hash(right), type(right))


def test_different_symbols_differ():
    assert len({P, Q, GAMMA, P + 0}) == 3


def test_a_pole_is_an_error():
    with pytest.raises(ZeroDivisionError):
        substitute(1 / (1 - GAMMA), {"gamma": mpq(1)})
    with pytest.raises(ZeroDivisionError):
        GAMMA / (P - P)


def test_the_common_denominator_is_the_least():
    values, names = [1 / (1 - P), mpq(1, 2), P / (1 - P * P), 1 / (2 - 2 * P)], ("p",)
    tops, bottom = over_common_denominator(values, names)
    assert [fraction(top, bottom, names) for top in tops] == values
    assert RatFunc(bottom, bottom**0, names) == 2 * (P * P - 1)
