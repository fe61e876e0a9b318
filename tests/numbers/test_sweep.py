"""One computation for each piece of a symbol's range."""

import random

import pytest
from gmpy2 import mpq

from exactbound.errors import Undecided
from exactbound.numbers.interval import DISCOUNTS, Interval
from exactbound.numbers.order import At
from exactbound.numbers.pieces import sweep
from exactbound.numbers.ratfunc import GAMMA, substitute, symbol

RANGES, HALF = {"gamma": DISCOUNTS}, mpq(1, 2)


def test_a_swept_maximum_is_the_maximum_at_every_point():
    rng = random.Random(0)
    for _ in range(30):
        rivals = [sum(rng.randint(-4, 4) * GAMMA**k for k in range(4)) for _ in range(5)]
        pieces = sweep(RANGES, lambda order, rivals=rivals: order.largest(rivals))
        for point in (mpq(k, 24) for k in range(24)):
            at = {"gamma": point}
            largest = substitute(pieces.under(At("gamma", point)), at)
            assert largest == max(substitute(x, at) for x in rivals)


def test_a_point_is_a_piece_only_where_the_result_differs():
    touching = (2 * GAMMA - 1) ** 2
    signs = sweep(RANGES, lambda order: order.sign(touching))
    assert [sign for _, sign in signs.items] == [1, 0, 1]
    assert signs.items[1][0] == Interval(HALF, HALF)
    assert signs.map(lambda sign: sign >= 0).items == ((DISCOUNTS, True),)
    larger = sweep(RANGES, lambda order: order.largest([mpq(0), touching]))
    assert larger.items == ((DISCOUNTS, touching),)


def test_pieces_carry_their_breakpoints_into_another_computation():
    inner = sweep(RANGES, lambda order: order.sign(2 * GAMMA**2 - 1))
    assert sweep(RANGES, inner.under) == inner


def test_several_symbols_give_one_result_or_name_the_comparison():
    ranges, p = {**RANGES, "p": Interval(HALF, mpq(1))}, symbol("p")
    assert sweep(ranges, lambda order: order.largest([GAMMA * p, p])).first == p
    with pytest.raises(Undecided, match="cannot decide the sign of"):
        sweep(ranges, lambda order: order.largest([GAMMA, p]))
