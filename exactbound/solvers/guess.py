"""A policy that is probably optimal, found in floats. A wrong guess only costs time."""

import numpy as np
from gmpy2 import mpq

from exactbound import progress
from exactbound.model.dynamics import Dynamics
from exactbound.model.estimate import weighted_sums
from exactbound.numbers.column import Column, Floats, Ints
from exactbound.numbers.rational import Rational
from exactbound.solvers.floating import DENSE_UP_TO_STATES, chain_estimate

_LARGEST_DISCOUNT = 1 - 2.0**-27  # nearer to 1, floats cannot tell actions apart
_NOISE = 2.0**-48  # relative differences below this are taken for ties
_MOST_ROUNDS = 100
_SWEEPS = 10


def guess_policy(dynamics: Dynamics, gamma: Rational) -> Ints:
    """Policy iteration, with sweeps of value iteration in between to carry news further."""
    discount = min(float(gamma), _LARGEST_DISCOUNT)
    chances, reward = dynamics.probability.floats, _moderate(dynamics.reward)

    def lookahead(values: Floats) -> Floats:
        return reward + weighted_sums(dynamics, chances, values * discount)

    def greedy(q: Floats, best: Floats) -> Ints:
        return dynamics.first_of_each_state(q >= best[dynamics.owner])

    with np.errstate(under="ignore"):
        values, policy = dynamics.state_maxima(reward), None
        sweeps = _SWEEPS if dynamics.states > DENSE_UP_TO_STATES // 10 else 1
        for done in range(_MOST_ROUNDS):
            progress.step("guessing a policy", done)
            for _ in range(sweeps):
                values = dynamics.state_maxima(q := lookahead(values))
            policy = greedy(q, values)
            chain = dynamics.rows(policy)
            values = chain_estimate(chain, chain.probability.floats * discount, reward[policy])
            q = lookahead(values)
            values = dynamics.state_maxima(q)
            noise = _NOISE * (np.abs(values) + np.abs(reward[policy]))
            if (values - q[policy] <= noise).all():
                break
    return policy


def _moderate(reward: Column) -> Floats:
    """The rewards in floats, all scaled if they are near the ends of the floats' range."""
    if 2.0**-200 < reward.size < 2.0**200:
        return reward.floats
    exact = reward.pooled()
    largest = max(map(abs, exact.pool)) or mpq(1)
    return exact.map(lambda x: x / largest).floats
