"""Signs of a function of several symbols, each on its own interval.

Factors in one symbol are decided completely. For the others the test is sufficient, not
necessary: a polynomial lies between its least and greatest Bernstein coefficients.
"""

from collections.abc import Mapping
from itertools import product
from math import comb

import numpy as np

from exactbound.numbers.interval import Interval, signs
from exactbound.numbers.ratfunc import Names, Number, Poly, RatFunc, fraction, terms
from exactbound.numbers.rational import ZERO

ANY_SIGN: frozenset[int | None] = frozenset({-1, 0, 1})
_MAX_COEFFICIENTS = 200_000
_MAX_HALVINGS = 6


def possible_signs(x: Number, ranges: Mapping[str, Interval]) -> set[int | None]:
    """A set that contains every sign of `x` on the box, with None for a possible pole."""
    if not isinstance(x, RatFunc):
        return {int(x > 0) - int(x < 0)}
    if len(x.names) == 1:
        return signs(x, ranges[x.names[0]])
    above, below = (_polynomial_signs(poly, x.names, ranges) for poly in (x.num, x.den))
    return {a * b if b else None for a in above for b in below}


def _polynomial_signs(poly: Poly, names: Names, ranges: Mapping[str, Interval]) -> set[int]:
    content, factors = poly.factor()
    result = {1 if content > 0 else -1}
    for factor, power in factors:
        part = fraction(factor, factor**0, names)
        box = [ranges[name] for name in part.names]
        found = signs(part, box[0]) if len(box) == 1 else _bernstein_signs(terms(part.num), box, 0)
        result = {a * b ** int(power) for a in result for b in found if b is not None}
    return result


def _bernstein_signs(
    poly: Mapping[tuple[int, ...], int], box: list[Interval], halvings: int
) -> set[int | None]:
    degrees = [max(column) for column in zip(*poly, strict=True)]
    if np.prod([d + 1.0 for d in degrees]) > _MAX_COEFFICIENTS:
        return set(ANY_SIGN)
    table = np.full([d + 1 for d in degrees], ZERO, dtype=object)
    for powers, c in poly.items():
        table[powers] += c
    for side, d in zip(box, degrees, strict=True):
        table = np.tensordot(table, bernstein_matrix(side, d), axes=(0, 0))
    if not table.any():
        return {0}
    # The faces of the box that belong to it: on each, only that face's coefficients count.
    faces = product(
        *([slice(None)] + [0] * side.includes_low + [-1] * side.includes_high for side in box)
    )
    for sign in (1, -1):
        if np.all(sign * table >= 0):
            return {sign} if all(np.any(table[face] != 0) for face in faces) else {sign, 0}
    corners = table[np.ix_(*[[0, -1]] * len(box))]
    if halvings == _MAX_HALVINGS or corners.min() < 0 < corners.max():
        return set(ANY_SIGN)
    axis = halvings % len(box)
    side = box[axis]
    middle = (side.low + side.high) / 2
    halves = (
        Interval(side.low, middle, side.includes_low or side.is_point),
        Interval(middle, side.high, True, side.includes_high),
    )
    return set().union(
        *(_bernstein_signs(poly, [*box[:axis], h, *box[axis + 1 :]], halvings + 1) for h in halves)
    )


def bernstein_matrix(side: Interval, degree: int) -> np.ndarray:
    """Row k: x^k in the basis (high - x)^(degree - j) (x - low)^j, up to one positive factor."""
    rows = []
    for k in range(degree + 1):
        rising = [comb(k, j) * side.low ** (k - j) * side.high**j for j in range(k + 1)]
        flat = [comb(degree - k, j) for j in range(degree - k + 1)]
        rows.append(np.convolve(np.array(rising, dtype=object), np.array(flat, dtype=object)))
    return np.array(rows, dtype=object)
