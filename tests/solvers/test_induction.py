"""Models whose transitions run one way: the guess by backward induction, and the exact answer."""

import random
from fractions import Fraction as F

import numpy as np
import pytest

import exactbound as eb
from exactbound.solvers.induction import by_induction
from tests import oracle


def one_way(rng, states, upward, reward):
    """Each action leads to up to four of its own state and the next five."""

    def action(x):
        near = range(x, min(x + 6, states)) if upward else range(max(x - 5, 0), x + 1)
        targets = rng.sample(near, rng.randint(1, min(4, len(near))))
        weights = [rng.randint(1, 1000) for _ in targets]
        return reward(), [(y, F(w, sum(weights))) for y, w in zip(targets, weights, strict=True)]

    return [[action(x) for _ in range(rng.randint(1, 3))] for x in range(states)]


def guessed(model, gamma):
    mdp = eb.MDP.from_transitions(oracle.rows_of(model), gamma)
    pairs = by_induction(mdp.dynamics, float(gamma), mdp.dynamics.reward.floats)
    return None if pairs is None else mdp.structure.action[pairs].tolist()


@pytest.mark.parametrize("upward", [True, False])
@pytest.mark.parametrize("gamma", [F(0), F(1, 2), F(99, 100)])
def test_the_guess_is_optimal(gamma, upward):
    rng = random.Random(0)
    model = one_way(rng, 25, upward, lambda: F(rng.randint(-1000, 1000)))
    best = oracle.greedy_actions(model, gamma, oracle.optimal_values(model, gamma))
    assert all(a in actions for a, actions in zip(guessed(model, gamma), best, strict=True))


def test_one_way_back_rules_it_out():
    rng = random.Random(0)
    model = one_way(rng, 25, True, lambda: F(1))
    model[20].append((F(0), [(3, F(1))]))
    assert guessed(model, F(1, 2)) is None


@pytest.mark.parametrize("gamma", [F(9, 10), 1 - F(1, 10**20)])
@pytest.mark.parametrize(
    "rewards",
    [(0, 1), (1, 1 + F(1, 10**200)), (-(10**300), F(1, 10**300), 0), (F(-1, 10**400), 0)],
    ids=["ties", "near ties", "huge and tiny", "below floats"],
)
def test_the_answer_is_exact_where_floats_fail(rewards, gamma):
    rng = random.Random(1)
    model = one_way(rng, 30, True, lambda: F(rng.choice(rewards)))
    model[0].append((F(0), [(1, F(1, 10**320)), (2, 1 - F(1, 10**320))]))
    mdp = eb.MDP.from_transitions(oracle.rows_of(model), gamma)
    with np.errstate(all="raise"):
        solution = eb.solve(mdp)
    values = oracle.optimal_values(model, gamma)
    assert oracle.fractions(solution.values) == values
    assert list(solution.optimal_actions.values()) == oracle.greedy_actions(model, gamma, values)
