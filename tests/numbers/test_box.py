"""Signs in several symbols. The test may be unsure, but must never leave out a sign."""

import itertools
import random

import pytest
from gmpy2 import mpq

from exactbound.numbers.box import possible_signs
from exactbound.numbers.interval import Interval
from exactbound.numbers.ratfunc import substitute, symbol

P, Q = symbol("p"), symbol("q")
CLOSED, OPEN = Interval(mpq(0), mpq(1)), Interval(mpq(0), mpq(1), False, False)


def test_no_sign_is_left_out():
    rng, decided = random.Random(0), 0
    for _ in range(300):
        box = {}
        for name in "pq":
            low, width = mpq(rng.randint(-2, 2), 2), mpq(rng.randint(0, 3), 2)
            ends = [not width or rng.random() < 0.7 for _ in range(2)]
            box[name] = Interval(low, low + width, *ends)
        x = sum(rng.randint(-2, 2) * P ** rng.randint(0, 2) * Q ** rng.randint(0, 2) for _ in "abc")
        found = possible_signs(x, box)
        decided += len(found) == 1
        grid = [[mpq(k, 4) for k in range(-4, 11) if mpq(k, 4) in side] for side in box.values()]
        for p, q in itertools.product(*grid):
            value = substitute(x, {"p": p, "q": q})
            assert (value > 0) - (value < 0) in found
    assert decided > 100


@pytest.mark.parametrize(
    ("x", "side", "expected"),
    [
        (1 - P * Q, CLOSED, {0, 1}),
        (1 - P * Q, OPEN, {1}),
        (1 / (P + Q), CLOSED, {1, None}),
        (1 / (P + Q), OPEN, {1}),
        (-((P - Q) ** 2), OPEN, {-1, 0}),
        ((P - Q) ** 2 + mpq(1, 10), CLOSED, {1}),
        (P - Q, OPEN, {-1, 0, 1}),
    ],
)
def test_edges_count_only_where_they_belong_to_the_box(x, side, expected):
    assert possible_signs(x, {"p": side, "q": side}) == expected
