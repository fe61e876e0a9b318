"""The float filters: their error bounds hold, and they never change an answer."""

import random
from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse
from gmpy2 import mpq

import exactbound as eb
from exactbound.bounds.refine import refined_residuals
from exactbound.model.estimate import errors_by_pair, estimate_lookahead
from tests import oracle
from tests.strategies import best_actions, flat, minus

TINY = Fraction(1, 10**200)
SCALES = [Fraction(10) ** n for n in (0, 300, -300, -320, 307, 400, -400)]
GAMMAS = [Fraction(0), Fraction(9, 10), 1 - Fraction(1, 10**20)]


def scaled_model(scale, seed=0):
    rewards = [scale * x for x in (-1, 0, Fraction(1, 3), Fraction(1, 3) + TINY, 1)]
    return oracle.random_model(random.Random(seed), 70, successors=5, rewards=rewards)


def tables(mdp, scale):
    """Random, converged, constant and exact values; in floats wherever floats can hold them."""
    rng = random.Random(1)
    best = oracle.fractions(eb.solve(mdp.with_gamma("9/10")).values)
    exact = [[scale * Fraction(rng.random() - 0.5) for _ in best], best, [scale] * len(best)]
    return exact + ([np.array(V, dtype=float) for V in exact] if scale < 10**308 else [])


def check(model, gamma, mdp, V):
    exact = list(map(Fraction, V))
    ahead = oracle.lookahead(model, gamma, exact)
    assert list(eb.greedy_actions(mdp, V).values()) == best_actions(ahead)
    Q = [[float(x) if isinstance(V, np.ndarray) else x for x in row] for row in ahead]
    onward = oracle.lookahead(model, gamma, [Fraction(max(row)) for row in Q])
    for report, residual in (
        (eb.certify(mdp, V), minus(map(max, ahead), exact)),
        (eb.certify(mdp, q=Q), minus(flat(onward), map(Fraction, flat(Q)))),
    ):
        found = report.guarantees.first.residual
        low, high = min(residual), max(residual)
        assert found == (low, high, residual.index(low), residual.index(high))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("gamma", GAMMAS, ids=["0", "0.9", "near 1"])
@pytest.mark.parametrize("scale", SCALES, ids=range(len(SCALES)))
def test_extremes_are_exact_where_floats_fail(scale, gamma):
    model = scaled_model(scale)
    mdp = eb.MDP.from_transitions(oracle.rows_of(model), gamma)
    for V in tables(mdp, scale):
        check(model, gamma, mdp, V)


@pytest.mark.parametrize("scale", SCALES[:4], ids=range(4))
def test_error_bounds_hold(scale):
    mdp = eb.MDP.from_transitions(oracle.rows_of(scaled_model(scale / 1000, seed=2)), "9/10")
    dynamics, pairs = mdp.dynamics, np.arange(mdp.dynamics.pairs)
    for V in tables(mdp, scale / 1000):
        column = eb.value_table(mdp, V).pieces.first
        exact = dynamics.lookahead(mdp.discount, column)
        rough, error = estimate_lookahead(dynamics, mdp.discount, column)
        assert max(abs(exact - [*map(mpq, rough)])) <= error < max(scale / 10**14, 1e-320)
        residuals = exact - column.exact[dynamics.owner]
        fine, error = refined_residuals(
            dynamics, mdp.discount, column, pairs, column, dynamics.owner
        )
        assert max(abs(residuals - [*map(mpq, fine)])) <= error < max(scale / 10**14, 1e-280)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("gamma", [Fraction(9, 10), Fraction(1, 10**330)], ids=["0.9", "tiny"])
def test_error_bounds_by_pair_hold_and_follow_each_pair(gamma):
    rng, rare = random.Random(0), Fraction(1, 10**325)

    def number():
        return Fraction(rng.randint(-99, 99), 7) * Fraction(10) ** rng.choice(
            [-330, -315, -90, 200]
        )

    model = [
        [(number(), [(0, rare), *((y, p * (1 - rare)) for y, p in row)]) for _, row in actions]
        for actions in oracle.random_model(rng, 150, successors=2)
    ]
    mdp = eb.MDP.from_transitions(oracle.rows_of(model), gamma)
    column = eb.value_table(mdp, [10**200, *(number() for _ in model[1:])]).pieces.first
    rough, error = estimate_lookahead(mdp.dynamics, mdp.discount, column)
    errors = errors_by_pair(mdp.dynamics, column)
    exact = mdp.dynamics.lookahead(mdp.discount, column)
    assert (abs(exact - [*map(mpq, rough)]) <= [*map(mpq, errors)]).all()
    assert errors.min() < 1e-100 < 1e180 < error


def test_a_converged_table_of_a_large_model_with_binary_probabilities():
    rng, states = np.random.default_rng(0), 2_000
    P = [scipy.sparse.random_array((states, states), density=0.006, rng=rng) for _ in range(2)]
    P = [matrix + scipy.sparse.eye_array(states) for matrix in P]
    P = [scipy.sparse.csr_array(matrix / matrix.sum(axis=1)[:, None]) for matrix in P]
    R, V = rng.normal(size=(states, 2)), np.zeros(states)
    for _ in range(400):
        V = np.max([R[:, a] + 0.9 * P[a] @ V for a in range(2)], axis=0)
    mdp = eb.MDP.from_mdptoolbox(P, R, 0.9)
    Q = np.column_stack([R[:, a] + 0.9 * P[a] @ V for a in range(2)])
    for report, weight in ((eb.certify(mdp, V), 9), (eb.certify(mdp, q=Q), 10)):
        assert 0 < report.epsilon == eb.norm(report.residual) < 1e-13
        assert report.bounds["span"] == weight * eb.span(report.residual)


@pytest.mark.parametrize("scale", SCALES, ids=range(len(SCALES)))
def test_the_shortfall_of_a_policy_is_exact_at_a_near_tie(scale):
    mdp = eb.MDP.from_transitions([(x, a, x, 1, 0) for x in range(3) for a in range(2)], "1/2")
    Q = [[0, scale], [scale / 3, scale * (Fraction(4, 3) + TINY)], [0, scale / 2]]
    assert eb.certify(mdp, q=Q, policy=[0] * 3).guarantees.first.shortfall == scale * (1 + TINY)


@pytest.mark.parametrize("odd_one", [0, 1_500, 2_999])
def test_one_near_tie_among_thousands_of_exact_ties(odd_one):
    states, half = 3_000, Fraction(1, 2)
    model = [
        [(Fraction(x % 2), [((x + 2) % states, half), (x, half)]), (Fraction(x % 2), [(x, 1)])]
        for x in range(states)
    ]
    model[odd_one][1] = (odd_one % 2 + TINY, [(odd_one, 1)])
    V = np.arange(states) % 2 * 2.0
    report = eb.certify(eb.MDP.from_transitions(oracle.rows_of(model), half), V)
    assert (report.epsilon, report.epsilon_at, report.bound) == (TINY, odd_one, TINY)
