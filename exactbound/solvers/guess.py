"""A policy that is probably optimal, found in floats. A wrong guess only costs time."""

from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from exactbound import progress
from exactbound.model.dynamics import Dynamics
from exactbound.model.estimate import weighted_sums
from exactbound.numbers.column import Column, Floats, Ints
from exactbound.numbers.rational import Rational
from exactbound.solvers.floating import policy_solver

_LARGEST_DISCOUNT = 1 - 2.0**-27  # nearer to 1, floats cannot tell actions apart
_NOISE = 2.0**-48  # relative differences below this are taken for ties
_MOST_ROUNDS = 100
_SWEEPS = 10


class Guess(NamedTuple):
    policy: Ints
    close: bool  # whether some other action is too near the policy's for floats to tell


def guess_policy(dynamics: Dynamics, gamma: Rational) -> Guess:
    """Policy iteration, with sweeps of value iteration in between to carry news further."""
    discount = min(float(gamma), _LARGEST_DISCOUNT)
    chances, reward = dynamics.probability.floats, _moderate(dynamics.reward)
    values_of = policy_solver(dynamics, discount, reward)

    def lookahead(values: Floats) -> Floats:
        return reward + weighted_sums(dynamics, chances, values * discount)

    q, best = reward, dynamics.state_maxima(reward)
    with np.errstate(under="ignore"):
        for done in range(_MOST_ROUNDS):
            progress.step("guessing a policy", done)
            for _ in range(min(_SWEEPS, dynamics.states // 10)):
                best = dynamics.state_maxima(q := lookahead(best))
            policy = dynamics.first_of_each_state(q >= best[dynamics.owner])
            best = dynamics.state_maxima(q := lookahead(values_of(policy)))
            good_enough = best - _NOISE * (np.abs(best) + np.abs(reward[policy]))
            if (q[policy] >= good_enough).all():
                break
    return Guess(policy, int((q >= good_enough[dynamics.owner]).sum()) > dynamics.states)


def _moderate(reward: Column) -> Floats:
    """The rewards in floats, all scaled if they are near the ends of the floats' range."""
    if 2.0**-200 < reward.size < 2.0**200:
        return reward.floats
    exact = reward.pooled()
    largest = max(map(abs, exact.pool)) or mpq(1)
    return exact.map(lambda x: x / largest).floats
