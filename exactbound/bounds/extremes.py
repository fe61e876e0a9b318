"""The least and the largest entry of a Bellman residual, exactly, at the speed of floats.

The residual of a pair is R + γPV − T. For a Q table, T is the table and each pair is an entry.
For a V table, T is V at the pair's state, and a state's entry is the largest of its pairs'.

Floats only discard pairs that provably hold neither extreme. What is left is computed exactly.
"""

from typing import NamedTuple

import numpy as np

from exactbound.bounds.distinct import distinct_residuals
from exactbound.bounds.refine import refined_residuals
from exactbound.model.dynamics import Dynamics, members, run_offsets
from exactbound.model.estimate import ROUNDOFF, estimate_lookahead
from exactbound.model.maps import maximum
from exactbound.numbers.column import Column, Flags, Floats, Ints
from exactbound.numbers.order import RATIONALS, Order
from exactbound.numbers.ratfunc import Number

_FEW_PAIRS = 64  # for which exact arithmetic is quicker than another filter


class Extremes(NamedTuple):
    """The ends of a residual's range, and the first entry that attains each."""

    low: Number
    high: Number
    low_at: int
    high_at: int


def residual_extremes(
    dynamics: Dynamics, gamma: Number, values: Column, q: Column | None, order: Order
) -> Extremes:
    """Of BV − V or, given `q`, of R + γPV − Q."""
    if order is not RATIONALS or dynamics.pairs <= _FEW_PAIRS:
        ahead = Column.of(dynamics.lookahead(gamma, values))
        if q is None:
            ahead = maximum(dynamics, ahead, order)
        entries = (ahead.exact - (values if q is None else q).exact).tolist()
        low, high = order.least(entries), order.largest(entries)
        return Extremes(low, high, entries.index(low), entries.index(high))

    table = values if q is None else q
    pairs = _candidates(dynamics, gamma, values, q)
    entry = dynamics.owner[pairs] if q is None else pairs
    if len(pairs) > _FEW_PAIRS:
        finer, error = refined_residuals(dynamics, gamma, values, pairs, table, entry)
        kept = _survivors(finer, error, entry)
        pairs, entry = pairs[kept], entry[kept]
    distinct, rank = distinct_residuals(dynamics.rows(pairs), gamma, values, table.take(entry))
    first = run_offsets(entry)[:-1]
    best = np.maximum.reduceat(rank, first)
    least, largest = best.argmin(), best.argmax()
    at = entry[first[[least, largest]]].tolist()
    return Extremes(distinct[best[least]], distinct[best[largest]], *at)


def _candidates(dynamics: Dynamics, gamma: Number, values: Column, q: Column | None) -> Ints:
    """The pairs that one float backup cannot rule out."""
    table = values if q is None else q
    estimate, error = estimate_lookahead(dynamics, gamma, values)
    # Rounding T and subtracting it add u|T| + u|estimate − T|. The error of the estimate has room
    # for u|estimate|, and for an underflow; twice the whole leaves room for the comparisons.
    error = 2 * (error + 2 * ROUNDOFF * table.size)
    if not error < 2.0**968:  # else every number is below 2^1020, and nothing overflows
        return np.arange(dynamics.pairs)
    if q is not None:
        return np.flatnonzero(_near_an_end(estimate - q.floats, error))
    best = dynamics.state_maxima(estimate)
    states = np.flatnonzero(_near_an_end(best - values.floats, error))
    if len(states) > dynamics.states // 4:  # keeping every state is then cheaper than selecting
        return np.flatnonzero(estimate >= (best - 2 * error)[dynamics.owner])
    pairs, _ = members(dynamics.first_pair, states)
    return pairs[estimate[pairs] >= best[dynamics.owner[pairs]] - 2 * error]


def _near_an_end(estimate: Floats, error: float) -> Flags:
    """Which numbers may be the least or the largest, if each is within `error` of its estimate."""
    top, bottom = float(estimate.max()), float(estimate.min())
    return (estimate >= top - 2 * error) | (estimate <= bottom + 2 * error)


def _survivors(estimate: Floats, error: float, entry: Ints) -> Ints:
    """Which pairs may attain the maximum of an entry that may be extreme."""
    first = run_offsets(entry)
    if len(first) > len(entry):
        return np.flatnonzero(_near_an_end(estimate, error))
    best = np.maximum.reduceat(estimate, first[:-1]).repeat(np.diff(first))
    return np.flatnonzero(_near_an_end(best, error) & (estimate >= best - 2 * error))
