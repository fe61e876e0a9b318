"""Exact solutions of systems in which one unknown determines the others, an equation at a time.

Queues, random walks and other chains that cannot skip a state in one direction are such systems.
This is Hyman's method for Hessenberg matrices: it needs no floats, and multiplies long numbers
only by short ones.
"""

from typing import NamedTuple

import numpy as np
from gmpy2 import divexact, mpz

from exactbound import progress
from exactbound.model.dynamics import group_of_each
from exactbound.numbers.column import Objects
from exactbound.numbers.rational import Integer
from exactbound.solvers.residuals import IntegerSystem

_MOST_ENTRIES_A_ROW = 6  # on average; long rows bring products of long numbers


class Marched(NamedTuple):
    numerators: list[Integer]
    denominator: Integer
    factors: list[Integer]  # what a numerator shares with the denominator divides their product


class _Step(NamedTuple):
    """Row `row` reads pivot × x[unknown] + Σ a × x[j] over the (j, a) of `known`."""

    row: int
    unknown: int
    pivot: int
    known: list[tuple[int, int]]


def march(system: IntegerSystem, right: Objects) -> Marched | None:
    """The solution of Ax = right; None if the system is not of this kind."""
    if (plan := _plan(system)) is None:
        return None
    (seed, steps), size, b = plan, len(right), right.tolist()
    # x[j] = (slope[j] × x[seed] + level[j]) / below[j], and below[j] is a product of pivots.
    slope, level, below = [mpz(0)] * (size + 1), [mpz(0)] * (size + 1), [mpz(1)] * (size + 1)
    slope[seed] = pivots = mpz(1)
    for done, (row, unknown, pivot, known) in enumerate(steps):
        if not done % 256:
            progress.step("marching", done, size)
        rise, height = 0, b[row] * pivots
        for j, a in known:
            factor = a * divexact(pivots, below[j])
            rise -= factor * slope[j]
            height -= factor * level[j]
        pivots = pivots * pivot
        slope[unknown], level[unknown], below[unknown] = rise, height, pivots
    # The last step's unknown is a spare one, which must be 0. Its slope is ± the determinant of A,
    # so by Cramer's rule every division below is exact.
    rise, height = slope.pop(), level.pop()
    del level, below  # each takes half as much memory as the answer
    denominator, numerators = abs(rise), [-height if rise > 0 else height] * size
    for row, unknown, pivot, known in steps[:-1]:
        total = b[row] * denominator
        for j, a in known:
            total -= a * numerators[j]
        numerators[unknown] = divexact(total, pivot)
    # Modulo the denominator, below[j] × numerators[j] = slope[j] × numerators[seed].
    return Marched(numerators, denominator, [*slope, numerators[seed]])


def _plan(system: IntegerSystem) -> tuple[int, list[_Step]] | None:
    """The unknown to start from, and an order of the rows in which each brings one more."""
    starts, columns, entries = system.rows
    size, lengths = len(starts) - 1, starts[1:] - starts[:-1]
    if lengths[seed := int(lengths.argmin())] != 2 or len(columns) > _MOST_ENTRIES_A_ROW * size:
        return None
    by_column = columns.argsort(kind="stable")
    users = group_of_each(starts)[by_column].tolist()
    first_user = columns[by_column].searchsorted(np.arange(size + 1)).tolist()
    first, terms = starts.tolist(), list(zip(columns.tolist(), entries.tolist(), strict=True))
    open_terms, found, steps = lengths.tolist(), [seed], []
    is_found, unused = [x == seed for x in range(size)], set(range(size))
    for x in found:
        for row in users[first_user[x] : first_user[x + 1]]:
            open_terms[row] -= 1
            if open_terms[row] == 1:
                known = terms[first[row] : first[row + 1]]
                if last := [term for term in known if not is_found[term[0]]]:
                    unknown, pivot = last[0]
                    known.remove(last[0])
                    is_found[unknown] = True
                    found.append(unknown)
                    unused.remove(row)
                    steps.append(_Step(row, unknown, pivot, known))
    if len(found) < size:
        return None
    (row,) = unused
    return seed, [*steps, _Step(row, size, 1, terms[first[row] : first[row + 1]])]
