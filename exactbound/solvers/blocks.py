"""Exact solutions of V = R + γPV on one strongly connected component.

I − γP is a nonsingular M-matrix, so elimination needs no pivoting, and the determinant is
positive and at most the product of the diagonal.
"""

import math
from itertools import zip_longest
from typing import TypeAlias

import numpy as np
from flint import fmpz_mat, fmpz_poly
from gmpy2 import lcm, mpq, mpz

from exactbound import progress
from exactbound.model.dynamics import Dynamics
from exactbound.numbers.column import Column, Objects, objects
from exactbound.numbers.ratfunc import (
    GAMMA,
    Number,
    RatFunc,
    fraction,
    from_terms,
    over_common_denominator,
    terms,
)
from exactbound.numbers.rational import ONE, ZERO, Integer, Rational, lowest_terms
from exactbound.solvers.marching import march
from exactbound.solvers.refinement import approximate, refine
from exactbound.solvers.residuals import IntegerSystem

Block = Dynamics  # a chain without the entries that leave it, whose worth is in its rewards
Equation: TypeAlias = dict[int, Number]  # V(i) = row[-1] + Σ row[j] V(j)

_REFINE_FROM_STATES = 40


def solve_block(block: Block, gamma: Number) -> list[Number]:
    if not block.reward.nonzero().any():
        return [ZERO] * block.states
    if gamma == GAMMA and not block.probability.symbols and {*block.symbols} <= {"gamma"}:
        return _by_characteristic_polynomial(block)
    if block.probability.symbols or isinstance(gamma, RatFunc):
        return eliminate(_equations(block, gamma))
    if block.reward.symbols:
        return _by_monomials(block, gamma)
    return _exactly(*_in_integers(block, gamma))


def rough_block(block: Block, gamma: Rational, bits: int) -> tuple[list[Rational], bool]:
    """The values to about so many bits, or exactly where that costs little more; and which."""
    system, right, common = _in_integers(block, gamma)
    dear = block.states >= bits // 2 and system.determinant_bits() > 6 * bits
    if dear and (found := approximate(system, right, bits)):
        return [mpq(x, found[1]) / common for x in found[0]], False
    return _exactly(system, right, common), True


def _exactly(system: IntegerSystem, right: Objects, common: Integer) -> list[Rational]:
    size, leak = len(right), system.leak().astype(object)
    if (right * leak[i := leak.argmax()] == leak * right[i]).all():  # one value fits every row
        return [mpq(right[i], leak[i] * common)] * size
    if marched := march(system, right):
        factors = [*marched.factors, common] if common.bit_length() <= 64 else None
        return lowest_terms(marched.numerators, marched.denominator * common, factors)
    found = refine(system, right) if size >= _REFINE_FROM_STATES else None
    numerators, denominator = found or _by_flint(system, right)
    return lowest_terms(numerators, denominator * common)


def _equations(block: Block, gamma: Number) -> list[Equation]:
    equations = [{-1: reward} for reward in block.reward]
    entries = block.source.tolist(), block.successor.tolist(), block.probability
    for i, j, p in zip(*entries, strict=True):
        equations[i][j] = equations[i].get(j, ZERO) + gamma * p
    return equations


def eliminate(equations: list[Equation]) -> list[Number]:
    """Sparse Gaussian elimination in any kind of number. The equations are used up."""
    users: list[set[int]] = [set() for _ in range(len(equations) + 1)]
    for i, row in enumerate(equations):
        for j in row:
            users[j].add(i)
    for i, row in enumerate(equations):
        if i > _REFINE_FROM_STATES or isinstance(row[-1], RatFunc):
            progress.step("eliminating", i, len(equations))
        if stay := row.pop(i, None):
            leave = ONE - stay
            for j in row:
                row[j] /= leave
        for k in users[i]:
            if k > i:
                other = equations[k]
                weight = other.pop(i)
                for j, entry in row.items():
                    if j in other:
                        other[j] += weight * entry
                    else:
                        other[j] = weight * entry
                        users[j].add(k)
    values = [row.pop(-1) for row in equations]
    for i in reversed(range(len(equations))):
        for j, entry in equations[i].items():
            values[i] += entry * values[j]
    return values


def _in_integers(block: Block, gamma: Rational) -> tuple[IntegerSystem, Objects, Integer]:
    """A, b and c, all whole, such that the values are x/c where Ax = b."""
    system = _scaled_rows(block, gamma)
    paid = block.reward.exact * system.scale.astype(object)
    common = lcm(*{x.denominator for x in paid})
    return system, objects(x.numerator * (common // x.denominator) for x in paid), common


def _scaled_rows(block: Block, gamma: Rational) -> IntegerSystem:
    """I − γP, each row times the least number that makes it whole."""
    starts, whole = block.first_entry[:-1], block.probability.over_common_denominator
    if whole is not None and whole[1] * gamma.denominator < 2**62:
        weight = whole[0][block.probability.codes] * int(gamma.numerator)
        scale = np.full(block.states, whole[1] * int(gamma.denominator))
        common = np.gcd(np.gcd.reduceat(weight, starts), scale)
        return IntegerSystem(block, scale // common, weight // common[block.source])
    exact = block.probability.exact * gamma
    above, below = (objects(map(int, side)) for side in zip(*map(mpq.as_integer_ratio, exact)))  # noqa: B905
    scale = np.lcm.reduceat(below, starts)
    return IntegerSystem(block, scale, above * (scale[block.source] // below))


def _dense(block: Block, entries: Objects) -> Objects:
    matrix = np.zeros((block.states, block.states), dtype=object)
    np.add.at(matrix, (block.source, block.successor), entries)
    return matrix


def _by_flint(system: IntegerSystem, right: Objects) -> tuple[Objects, Integer]:
    weights = _dense(system.block, system.weight.astype(object))
    matrix = np.diag(system.scale.astype(object)) - weights
    column = fmpz_mat(len(right), 1, [int(x) for x in right])
    above, below = fmpz_mat(matrix.tolist()).solve(column).numer_denom()
    return objects(mpz(int(x)) for x in above.entries()), mpz(int(below))


def _by_characteristic_polynomial(block: Block) -> list[Number]:
    """For rational P, and R a function of the symbol γ alone.

    With P = M/s and R = b/c, the values are N/(cd), where d = det(sI − γM) is the characteristic
    polynomial reversed and N is a polynomial. Powers of γ in N − γMN/s = db give N term by term.
    """
    size = block.states
    scale = math.lcm(*(int(p.denominator) for p in block.probability.pool))
    matrix = fmpz_mat(_dense(block, block.probability.map(lambda p: int(p * scale)).exact).tolist())
    determinant = fmpz_poly([c * scale**k for k, c in enumerate(matrix.charpoly().coeffs())][::-1])
    paid, common = over_common_denominator(list(block.reward), GAMMA.names)
    right = zip_longest(*((determinant * b).coeffs() for b in paid), fillvalue=0)
    term, columns = fmpz_mat(size, 1), []
    for power in range(size + max(b.degree() for b in paid)):
        progress.step("powers of gamma", power)
        term = matrix * term / scale + fmpz_mat(size, 1, next(right, [0] * size))
        columns.append(term.entries())
    below = determinant * common
    return [
        fraction(fmpz_poly(list(row)), below, GAMMA.names) for row in zip(*columns, strict=True)
    ]


def _by_monomials(block: Block, gamma: Rational) -> list[Number]:
    """For rational P and γ: V is linear in R, so each monomial of R takes one rational solve."""
    names = block.reward.symbols
    paid, common = over_common_denominator(list(block.reward), names)
    coefficients, below = [terms(b) for b in paid], terms(common)
    total = np.full(block.states, ZERO, dtype=object)
    for powers in {powers for row in coefficients for powers in row}:
        part = Column.of(mpq(row.get(powers, 0)) for row in coefficients)
        total += objects(solve_block(block.paying(part), gamma)) * from_terms(
            {powers: 1}, below, names
        )
    return list(total)
