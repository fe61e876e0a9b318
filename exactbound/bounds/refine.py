"""Residuals to about 70 bits, in floats: enough to tell apart those of a converged table,
which are smaller than the rounding error of a plain float backup."""

import math

import numpy as np
from gmpy2 import mpq

from exactbound.model.dynamics import Dynamics
from exactbound.model.estimate import weighted_sums
from exactbound.numbers.column import Column, Floats, Ints
from exactbound.numbers.rational import Rational

_WIDEST = 2**24
_SMALLEST, _LARGEST = 2.0**-900, 2.0**990


def refined_residuals(
    dynamics: Dynamics, gamma: Rational, values: Column, pairs: Ints, table: Column, entry: Ints
) -> tuple[Floats, float]:
    """R + γPV − table[entry] for `pairs`, and a bound on the error of each (infinite if no use).

    Proof. Let s be a power of two above every |R|, |V| and |T|, n the most entries of a pair, and
    u = 2^-53. Each of R, V and T is split into a coarse part, a multiple of g = s/2^24, and a fine
    part of at most 0.51g; γ and each p likewise, with 2^-26 for g. A fine part is off by at most
    u² times the number plus u times itself: under ug, or under u/2^26.

    Coarse γ times coarse V has at most 51 bits, so it is exact, and is split again. This gives
    U = γV as a coarse part, and a fine part below 1.2g that is off by less than 5ug.

    The coarse p sum to at most 1 + n/2^27 ≤ 9/8. So every partial sum of (coarse p)(coarse U) +
    coarse R − coarse T is a multiple of s/2^50 below 4s: a float. That total is exact.

    The rest is Σ(coarse p)(fine U) + Σ(fine p)U + fine R − fine T. Its terms total less than
    (2.4 + n/7)g in size, and each meets at most n + 3 roundings. Its inputs bring an error under
    (8 + n)ug. Together that is less than (n + 8)²ug, with room to spare for the 5n underflows of
    2^-1074 at most, since s ≥ 2^-900. Adding the two totals rounds once more, by u|result|.
    Nothing overflows, since s ≤ 2^991. The bound is doubled, so callers may compare in floats.
    """
    rows, target = dynamics.rows(pairs), table.take(entry)
    size = max(values.size, rows.reward.size, table.size, _SMALLEST)
    if not size < _LARGEST or dynamics.widest > _WIDEST:
        return np.zeros(len(pairs)), math.inf
    grid = math.ldexp(1, math.frexp(size)[1] - 24)
    with np.errstate(all="ignore"):  # a pool may hold huge numbers that no entry uses
        coarse_u, fine_u = _discounted(gamma, values, grid)
        coarse_p, fine_p = _split(rows.probability, 2.0**-26)
        coarse = weighted_sums(rows, coarse_p, coarse_u)
        fine = weighted_sums(rows, coarse_p, fine_u)
        fine += weighted_sums(rows, fine_p, coarse_u + fine_u)
        for column, operation in ((rows.reward, np.add), (target, np.subtract)):
            for total, part in zip((coarse, fine), _split(column, grid), strict=True):
                operation(total, part, out=total)
    coarse += fine
    largest = max(coarse.max(), -coarse.min())
    return coarse, 2.0**-52 * ((dynamics.widest + 8) ** 2 * grid + 2 * largest)


def _on_grid(x: Floats, grid: float) -> Floats:
    """The nearest multiples of `grid`, a power of two, for |x| < 2^51 grid."""
    shift = 1.5 * 2.0**52 * grid  # the last bit of x + shift is worth `grid`
    coarse = x + shift
    coarse -= shift
    return coarse


def _split(column: Column, grid: float) -> tuple[Floats, Floats]:
    if column.high is None and len(column.pool) < len(column):  # split each number just once
        parts = _split(Column.of(column.pool), grid)
        return parts[0].take(column.codes), parts[1].take(column.codes)
    coarse = _on_grid(column.floats, grid)
    fine = column.floats - coarse  # exact
    if len(column.pool) or column.low is not None:
        fine += column.remainders
    return coarse, fine


def _discounted(gamma: Rational, values: Column, grid: float) -> tuple[Floats, Floats]:
    coarse_gamma = mpq(round(gamma * 2**26), 2**26)
    product, fine = _split(values, grid)
    product *= float(coarse_gamma)
    coarse = _on_grid(product, grid)
    product -= coarse
    fine *= float(coarse_gamma)
    fine += product
    fine += np.multiply(values.floats, float(gamma - coarse_gamma), out=product)
    return coarse, fine
