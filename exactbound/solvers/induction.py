"""Backward induction in floats: the guess for a small model that never returns to a state it left.

Finite horizons and stopping problems are such models, and list their states in order of time.
"""

import math

import numpy as np

from exactbound.model.dynamics import Dynamics
from exactbound.numbers.column import Floats, Ints

_MOST_ENTRIES = 12_000  # beyond, a few solves in numpy beat one pass in Python


def by_induction(dynamics: Dynamics, discount: float, reward: Floats) -> Ints | None:
    """None if the model is large, or its transitions do not all run one way along its states."""
    if len(dynamics.successor) > _MOST_ENTRIES or (order := _last_first(dynamics)) is None:
        return None
    first_pair, first_entry = dynamics.first_pair.tolist(), dynamics.first_entry.tolist()
    successor, paid = dynamics.successor.tolist(), reward.tolist()
    weight = (dynamics.probability.floats * discount).tolist()
    values, policy = [0.0] * dynamics.states, first_pair[:-1]
    for x in order:
        best = -math.inf
        for pair in range(first_pair[x], first_pair[x + 1]):
            q, leave = paid[pair], 1.0
            for entry in range(first_entry[pair], first_entry[pair + 1]):
                if (y := successor[entry]) == x:
                    leave -= weight[entry]
                else:
                    q += weight[entry] * values[y]
            if (q := q / leave) > best:
                best, policy[x] = q, pair
        values[x] = best
    return np.array(policy)


def _last_first(dynamics: Dynamics) -> range | None:
    """The states, each after all the others that it leads to."""
    steps = dynamics.successor - dynamics.owner[dynamics.source]
    if steps.min() >= 0:
        return range(dynamics.states - 1, -1, -1)
    return range(dynamics.states) if steps.max() <= 0 else None
