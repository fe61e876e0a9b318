"""A policy that is probably optimal, found in floats. A wrong guess only costs time."""

from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from exactbound import progress
from exactbound.model.dynamics import Dynamics
from exactbound.model.estimate import weighted_sums
from exactbound.numbers.column import Column, Floats, Ints
from exactbound.numbers.rational import Rational, to_float
from exactbound.solvers.advantages import Advantages
from exactbound.solvers.float_values import policy_solver
from exactbound.solvers.floating import Solver
from exactbound.solvers.graphs import towards
from exactbound.solvers.induction import by_induction

_LARGEST_DISCOUNT = 1 - 2.0**-27  # nearer to 1, floats cannot tell actions apart
_NOISE = 2.0**-48  # relative differences below this are taken for ties
_CLEAR = 2.0**-20
_MOST_ROUNDS = 60
_PATIENCE = 8  # rounds without a clear gain, after which the gains may be rounding errors
_SWEEPS = 10
_SWEEP_FIRST_FROM_STATES = 25


class Guess(NamedTuple):
    policy: Ints
    close: bool  # whether some other action is too near the policy's for floats to tell


@np.errstate(all="ignore")
def guess_policy(dynamics: Dynamics, gamma: Rational) -> Guess:
    """Policy iteration, with sweeps of value iteration in between to carry news further."""
    discount = min(float(gamma), _LARGEST_DISCOUNT)
    chances, reward = dynamics.probability.floats, _moderate(dynamics.reward)
    if (policy := by_induction(dynamics, discount, reward)) is not None:
        return Guess(policy, False)
    values_of = policy_solver(dynamics, discount, reward)

    def lookahead(values: Floats) -> Floats:
        return reward + weighted_sums(dynamics, chances, values * discount)

    q, best, settled = reward, dynamics.state_maxima(reward), False
    sweeps, patience = min(_SWEEPS, dynamics.states // 10), _PATIENCE
    if dynamics.states >= _SWEEP_FIRST_FROM_STATES:
        q, best, settled = _while_mixing(dynamics, discount, lookahead, best)
    policy = dynamics.first_of_each_state(q >= best[dynamics.owner])
    if settled:
        return Guess(policy, False)
    for done in range(_MOST_ROUNDS):
        if not np.abs(values := values_of(policy)).max() < 2.0**500:  # also if not a number
            return Guess(policy, True)
        best = dynamics.state_maxima(q := lookahead(values))
        size = np.abs(best) + np.abs(reward[policy]) + 2.0**-950
        if done > 1:
            size += _stray_error(q[policy] - values, size) / (1 - discount) / _NOISE
        gain = ((best - q[policy]) / size).max()
        if gain <= _NOISE or not (patience := patience - (gain < _CLEAR)):
            break
        if gain >= _CLEAR and done >= _PATIENCE:  # news has a long way to go
            sweeps = min(sweeps * 3 // 2, dynamics.states)
        elif done:
            sweeps = max(sweeps, _SWEEPS)
        for _ in range(sweeps):
            progress.step("guessing a policy", done)
            best = dynamics.state_maxima(q := lookahead(best))
        policy = dynamics.first_of_each_state(q >= best[dynamics.owner])
        if done and gain >= _CLEAR:
            policy = _heading_for_gains(dynamics, policy, q, best, values)
    near = q >= (best - _NOISE * size)[dynamics.owner]
    return Guess(policy, int(near.sum()) > dynamics.states)


def _stray_error(residual: Floats, size: Floats) -> float:
    """The largest residual of a solve that its own state's size does not explain.

    Pivoting spills rounding errors into states that are worth exactly 0, and gains among those
    would never end.
    """
    residual = np.abs(residual)
    return float(residual.max(where=residual > 2.0**-36 * size, initial=0))


def _heading_for_gains(
    dynamics: Dynamics, policy: Ints, q: Floats, best: Floats, values: Floats
) -> Ints:
    """Where actions tie, one that leads towards the states that are gaining over `values`.

    In a maze with one prize, the next evaluation then brings the news to every state at once.
    """
    noise = _NOISE * np.abs(best)
    tied = q >= (best - noise)[dynamics.owner]
    if np.count_nonzero(tied) < dynamics.states * 5 // 4:
        return policy
    heading = towards(dynamics, tied, best > values + noise)
    return np.where(heading >= 0, heading, policy)


def _while_mixing(
    dynamics: Dynamics, discount: float, lookahead: Solver, best: Floats
) -> tuple[Floats, Floats, bool]:
    """Value iteration, while it converges fast; and whether it has left one action a state.

    A sweep whose changes lie within a span s has the lookaheads right to sγ/(1 − γ), up to a
    constant (MacQueen, 1966).
    """
    span = np.inf
    while True:
        progress.step("guessing a policy")
        for _ in range(4):
            before, best = best, dynamics.state_maxima(q := lookahead(best))
        span_before, span = span, np.ptp(best - before)
        gaps, noise = best[dynamics.owner] - q, _NOISE * np.abs(best).max()
        if np.count_nonzero(gaps <= span * discount / (1 - discount) + noise) == dynamics.states:
            return q, best, True
        tied = span_before < np.inf and np.count_nonzero(gaps <= noise) > dynamics.states
        if tied or not span < span_before / 3:
            return q, best, False


def guess_again(dynamics: Dynamics, gamma: Rational, found: Advantages, noise: Rational) -> Ints:
    """A guess in the model that pays a policy's advantages, some of which exceed the noise.

    It has the same optimal policies, but its values are only the differences that remain.
    """
    largest, kept = max(found.amounts), found.tied.copy()
    kept[found.pairs] = True
    paid = np.zeros(dynamics.pairs)
    paid[found.pairs] = [to_float(x / largest) if abs(x) > noise else 0 for x in found.amounts]
    pairs = kept.nonzero()[0]
    rewards = Column.of_floats(paid[pairs].clip(min=-(2.0**100)))
    return np.asarray(pairs[guess_policy(dynamics.restricted(pairs).paying(rewards), gamma).policy])


def _moderate(reward: Column) -> Floats:
    """The rewards in floats, all scaled if they are near the ends of the floats' range."""
    if 2.0**-200 < reward.size < 2.0**200:
        return reward.floats
    exact = reward.pooled()
    largest = max(map(abs, exact.pool)) or mpq(1)
    return exact.map(lambda x: x / largest).floats
