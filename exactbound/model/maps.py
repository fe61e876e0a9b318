"""The maximum M over actions, exactly. With Dynamics.lookahead (L) and Policy.choose (S), it
generates every operator in the paper."""

from itertools import pairwise

import numpy as np

from exactbound.model.dynamics import Dynamics, run_offsets
from exactbound.model.estimate import estimate_lookahead
from exactbound.numbers.column import Column, Flags, Ints
from exactbound.numbers.order import RATIONALS, Order
from exactbound.numbers.ratfunc import Number


def maximum(dynamics: Dynamics, q: Column, order: Order) -> Column:
    """V_Q: each state's largest entry."""
    if _is_floats(q):
        return Column.of_floats(dynamics.state_maxima(q.floats))
    return q.take(dynamics.first_of_each_state(maximisers(dynamics, q, order)))


def maximisers(dynamics: Dynamics, q: Column, order: Order) -> Flags:
    """Which pairs attain their state's maximum: every tie."""
    if order is not RATIONALS and not _is_floats(q):
        return _best_of_groups(q, dynamics.first_pair, order)
    # Rounding to floats may make ties, but never reverses an order.
    best: Flags = q.floats == dynamics.state_maxima(q.floats)[dynamics.owner]
    if not _is_floats(q) and len(pairs := _contested(dynamics, best)):
        best[pairs] = _best_of_groups(q.take(pairs), run_offsets(dynamics.owner[pairs]), order)
    return best


def greedy_pairs(dynamics: Dynamics, gamma: Number, values: Column, order: Order) -> Flags:
    """Which pairs attain the maximum in BV: every tie."""
    best: Flags = np.ones(dynamics.pairs, dtype=bool)
    if order is RATIONALS:
        estimate, error = estimate_lookahead(dynamics, gamma, values)
        best = estimate + error >= dynamics.state_maxima(estimate)[dynamics.owner] - error
    if len(pairs := _contested(dynamics, best)):
        exact = Column.of(dynamics.rows(pairs).lookahead(gamma, values))
        best[pairs] = _best_of_groups(exact, run_offsets(dynamics.owner[pairs]), order)
    return best


def _contested(dynamics: Dynamics, candidates: Flags) -> Ints:
    """The candidates that have a rival in their state."""
    counts = np.bincount(dynamics.owner[candidates], minlength=dynamics.states)
    return np.flatnonzero(candidates & (counts > 1)[dynamics.owner])


def _best_of_groups(column: Column, first: Ints, order: Order) -> Flags:
    entries, flags = column.exact.tolist(), []
    for start, end in pairwise(first.tolist()):
        best = order.largest(entries[start:end])
        flags += [x == best or not order.sign(x - best) for x in entries[start:end]]
    return np.array(flags)


def _is_floats(column: Column) -> bool:
    """Whether the floats are the entries themselves, so that they compare exactly."""
    return column.high is not None and column.low is None and not any(column.pool)
