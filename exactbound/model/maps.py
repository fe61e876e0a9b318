"""The maximum M over actions, exactly. With Dynamics.lookahead (L) and Policy.choose (S), it
generates every operator in the paper."""

from itertools import pairwise

import numpy as np

from exactbound.model.dynamics import Dynamics
from exactbound.numbers.column import Column, Flags
from exactbound.numbers.order import Order


def maximum(dynamics: Dynamics, q: Column, order: Order) -> Column:
    """V_Q: each state's largest entry."""
    if _is_floats(q):
        return Column.of_floats(dynamics.state_maxima(q.floats))
    entries = q.exact.tolist()
    return Column.of(order.largest(entries[a:b]) for a, b in pairwise(dynamics.first_pair.tolist()))


def maximisers(dynamics: Dynamics, q: Column, order: Order) -> Flags:
    """Which pairs attain their state's maximum: every tie."""
    best = maximum(dynamics, q, order).take(dynamics.owner)
    if _is_floats(q):
        return np.asarray(q.floats == best.floats)
    return np.array([x == y or not order.sign(x - y) for x, y in zip(q, best, strict=True)])


def _is_floats(column: Column) -> bool:
    """Whether the floats are the entries themselves, so that they compare exactly."""
    return column.high is not None and column.low is None and not any(column.pool)
