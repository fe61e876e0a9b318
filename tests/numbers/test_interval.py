"""Intervals, and signs on them."""

import pytest
from gmpy2 import mpq

from exactbound.numbers.interval import DISCOUNTS, Interval, signs, where
from exactbound.numbers.ratfunc import GAMMA

ZERO, HALF, ONE = mpq(0), mpq(1, 2), mpq(1)


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        (1 - GAMMA, {1}),
        (-GAMMA, {-1, 0}),
        ((2 * GAMMA - 1) ** 2 + mpq(1, 10**30), {1}),
        ((2 * GAMMA - 1) ** 2 - mpq(1, 10**30), {-1, 0, 1}),
        ((2 * GAMMA**2 - 1) ** 2, {0, 1}),
        (1 / (2 * GAMMA - 1), {-1, None, 1}),
        (mpq(-3), {-1}),
    ],
)
def test_signs_on_the_discounts(x, expected):
    assert signs(x, DISCOUNTS) == expected


def test_where_keeps_zeros_and_leaves_out_poles():
    assert where(-((2 * GAMMA - 1) ** 2), lambda s: s >= 0, [DISCOUNTS]) == [Interval(HALF, HALF)]
    assert where(GAMMA / (2 * GAMMA - 1), lambda s: s >= 0, [DISCOUNTS]) == [
        Interval(ZERO, ZERO),
        Interval(HALF, ONE, False, False),
    ]


def test_removing_a_point_leaves_two_intervals():
    assert DISCOUNTS.without([Interval(HALF, HALF)]) == [
        Interval(ZERO, HALF, True, False),
        Interval(HALF, ONE, False, False),
    ]
    assert DISCOUNTS.without([Interval(ZERO, ONE)]) == []


@pytest.mark.parametrize("ends", [(ONE, ZERO), (ONE, ONE, True, False)])
def test_an_empty_interval_is_refused(ends):
    with pytest.raises(ValueError, match="empty"):
        Interval(*ends)
