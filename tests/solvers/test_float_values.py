"""A poor float solver would only make solving slow, so it is compared with a dense solve here."""

import random

import numpy as np
import pytest

import exactbound as eb
from benchmarks import families
from exactbound.solvers.float_values import policy_solver
from exactbound.solvers.guess import guess_policy
from tests import oracle


def model_of(family):
    if family == "mixed":  # most states have one successor, but too many fork for a dense solve
        return oracle.random_model(random.Random(0), 600, successors=2)
    return families.FAMILIES[family](40 if family == "dense" else 400, 0)


@pytest.mark.parametrize("discount", [0.0, 0.9, 0.999999])
@pytest.mark.parametrize("family", [*families.FAMILIES, "mixed"])
def test_the_values_of_random_policies(family, discount):
    dynamics = eb.MDP.from_transitions(oracle.rows_of(model_of(family)), "1/2").dynamics
    rng, P = np.random.default_rng(0), dynamics.matrix.toarray()
    reward = rng.random(dynamics.pairs) + 0.5
    values_of = policy_solver(dynamics, discount, reward)
    for _ in range(2):
        policy = rng.integers(dynamics.first_pair[:-1], dynamics.first_pair[1:])
        expected = np.linalg.solve(np.eye(dynamics.states) - discount * P[policy], reward[policy])
        assert values_of(policy) == pytest.approx(expected, rel=1e-7)


def test_a_chain_that_mixes_fast_is_guessed_without_a_linear_solve(monkeypatch):
    mdp = eb.MDP.from_transitions(oracle.rows_of(families.garnet(200, 3)), "99/100")
    optimal = list(eb.solve(mdp).policy.values())
    monkeypatch.setattr("exactbound.solvers.guess.policy_solver", lambda *_: None)
    guess = guess_policy(mdp.dynamics, mdp.discount)
    assert mdp.structure.action[guess.policy].tolist() == optimal
