"""The exact check: the sign of R + γPV − V for each pair, where V is a policy's own value."""

import math
from dataclasses import dataclass
from itertools import pairwise
from operator import mul

import numpy as np
from gmpy2 import mpq

from exactbound import progress
from exactbound.model.dynamics import Dynamics, members
from exactbound.model.estimate import errors_by_pair, estimate_lookahead
from exactbound.numbers.column import Column, Flags, Ints, objects
from exactbound.numbers.ratfunc import (
    Names,
    Number,
    fraction,
    over_common_denominator,
    parts,
    symbols_of,
)
from exactbound.numbers.rational import ONE, ZERO, Rational, is_long, unreduced_sum
from exactbound.solvers.evaluation import compact

_FILTER_FROM_ENTRIES = 24
_FEW_PAIRS = 8  # for which exact arithmetic is quicker than another filter


@dataclass(frozen=True, eq=False)
class Advantages:
    """The policy's own pairs and `tied` have none. Each of `pairs` has about amount/`unit`, with
    exactly that sign. Every other pair that was asked about has a negative advantage."""

    tied: Flags
    pairs: Ints
    amounts: list[Number]
    unit: Number = ONE


def advantages(
    dynamics: Dynamics, gamma: Number, values: Column, policy: Ints, among: Flags | None = None
) -> Advantages:
    """Those of all pairs, or just `among`. On the policy's pairs, V = R + γPV must hold."""
    names = tuple(sorted({*dynamics.symbols, *values.symbols, *symbols_of([gamma])}))
    tied = np.zeros(dynamics.pairs, dtype=bool)
    doubtful = ~tied if among is None else among.copy()
    tied[policy], doubtful[policy] = True, False
    large = len(dynamics.successor) >= _FILTER_FROM_ENTRIES
    if large and not names:
        # The policy's own lookahead is V, so a pair whose upper bound is below the lower bound of
        # that one has a negative advantage. `estimate.py` proves the bounds.
        estimate, error = estimate_lookahead(dynamics, gamma, values)
        doubtful &= estimate + error >= (estimate[policy] - error)[dynamics.owner]
        if np.count_nonzero(doubtful) > _FEW_PAIRS and error < math.inf:
            errors = errors_by_pair(dynamics, values)
            doubtful &= estimate + errors >= (estimate - errors)[policy][dynamics.owner]
    pairs = doubtful.nonzero()[0]
    if large and len(pairs) > _FEW_PAIRS:
        twins = _same_sums(dynamics, values, pairs, policy[dynamics.owner[pairs]])
        tied[pairs[twins]] = True
        pairs = pairs[~twins]
    if not len(pairs):
        return Advantages(tied, pairs, [])
    rows, own = dynamics.rows(pairs), values.take(dynamics.owner[pairs])
    if len(names) == 1:
        return Advantages(
            tied, pairs, *_numerators(rows, gamma, values, dynamics.owner[pairs], names)
        )
    if names or not large:
        return Advantages(tied, pairs, (rows.lookahead(gamma, values) - own.exact).tolist())
    return Advantages(tied, pairs, _rational_amounts(rows, gamma, values, own))


def _same_sums(dynamics: Dynamics, values: Column, pairs: Ints, others: Ints) -> Flags:
    """Where two pairs' lookaheads are the same, term by term, because their codes are."""
    first, reward, chance = dynamics.first_entry, dynamics.reward, dynamics.probability
    same = (first[pairs + 1] - first[pairs] == first[others + 1] - first[others]) & _same_entries(
        reward, pairs, others
    )
    if same.any():
        (here, packed), (there, _) = members(first, pairs[same]), members(first, others[same])
        equal = _same_entries(chance, here, there) & _same_entries(
            values, dynamics.successor[here], dynamics.successor[there]
        )
        same[same] = np.logical_and.reduceat(equal, packed[:-1])
    return np.asarray(same)


def _same_entries(column: Column, here: Ints, there: Ints) -> Flags:
    same: Flags = column.codes[here] == column.codes[there]
    for part in (column.high, column.low):
        if part is not None:
            same &= part[here] == part[there]
    return same


def _rational_amounts(rows: Dynamics, gamma: Rational, values: Column, own: Column) -> list[Number]:
    """Over the least common denominator of each row: reducing long sums would cost far more."""
    chances, rewards = compact(rows.probability), compact(rows.reward)
    weights, kinds = (chances.pool * gamma).tolist(), chances.codes.tolist()
    ahead, pool = values.codes[rows.successor].tolist(), values.pool
    known: dict[tuple[int, ...], Number] = {}
    amounts: list[Number] = []
    spans = pairwise(rows.first_entry.tolist())
    for paid, here, (a, b) in zip(rewards.codes.tolist(), own.codes.tolist(), spans, strict=True):
        key = (paid, here, *kinds[a:b], *ahead[a:b])
        if (amount := known.get(key)) is None:
            if not len(known) % 256:
                progress.step("checking", len(amounts), rows.pairs)
            summands = [weights[kinds[i]] * pool[ahead[i]] for i in range(a, b)]
            amount = known[key] = _rough_sum([*summands, rewards.pool[paid], -pool[here]])
        amounts.append(amount)
    return amounts


def _rough_sum(summands: list[Rational]) -> Rational:
    """The sum to 60 bits or more, with exactly its sign."""
    if not is_long(summands[0]):
        return sum(summands[1:], summands[0])
    above, below = unreduced_sum(summands)
    if not above:
        return ZERO
    shift = max(0, min(above.bit_length(), below.bit_length()) - 60)
    return mpq(above >> shift, below >> shift)


def _numerators(
    rows: Dynamics, gamma: Number, values: Column, owners: Ints, names: Names
) -> tuple[list[Number], Number]:
    """The advantages as polynomials over one denominator: no gcd, and half the signs to watch."""

    def cleared(column: Column) -> tuple[Column, Number]:
        tops, bottom = over_common_denominator(column.pool.tolist(), names)
        return Column(column.codes, objects(tops)), bottom

    (V, v), (R, r) = cleared(values), cleared(compact(rows.reward))
    P, p = cleared(compact(rows.probability).map(lambda chance: chance * gamma))
    one, both = parts(ONE, names)[0], v * p
    paid, here = R.map(lambda x: x * both), V.map(lambda x: x * (p * r)).take(owners)
    weights, ahead = P.map(lambda x: x * r).exact.tolist(), V.take(rows.successor).exact.tolist()
    # Row by row: all the products at once would not fit the processor's cache.
    above = [
        fraction(sum(map(mul, weights[a:b], ahead[a:b]), reward - own), one, names)
        for reward, own, (a, b) in zip(paid, here, pairwise(rows.first_entry.tolist()), strict=True)
    ]
    return above, fraction(both * r, one, names)
