"""Chains that cannot skip a state in one direction, against the plain oracle."""

import random
from fractions import Fraction as F

import pytest

import exactbound as eb
from exactbound.solvers import blocks
from tests import oracle


@pytest.fixture
def marching_only(monkeypatch):
    monkeypatch.delattr(blocks, "refine")
    monkeypatch.delattr(blocks, "_by_flint")


def skip_free(rng, states, denominator):
    """Each state steps up by one, stays, or falls; the states are then shuffled."""
    name, model = rng.sample(range(states), states), [None] * states
    for x in range(states):
        targets = {min(x + 1, states - 1), max(x - 1, 0), *rng.choices(range(x + 1), k=2)}
        cuts = [0, *sorted(rng.sample(range(1, denominator), len(targets) - 1)), denominator]
        row = [(name[y], F(b - a, denominator)) for y, a, b in zip(targets, cuts, cuts[1:])]  # noqa: B905
        model[name[x]] = [(F(rng.randint(-9, 9), rng.choice([1, 1, 7, 100])), row)]
    return model


def assert_values(model, gamma):
    """V = R + γPV has one solution. A sympy rational is only right in lowest terms."""
    table = eb.solve(eb.MDP.from_transitions(oracle.rows_of(model), gamma)).values
    values = oracle.fractions(table)
    assert [(v.p, v.q) for v in table.values()] == [v.as_integer_ratio() for v in values]
    assert [q for (q,) in oracle.lookahead(model, gamma, values)] == values


@pytest.mark.parametrize("gamma", [F(1, 2), F(99, 100), 1 - F(1, 10**20)], ids=range(3))
@pytest.mark.parametrize("denominator", [6, 100, 2**53])
def test_shuffled_chains(denominator, gamma, marching_only):
    rng = random.Random(denominator)
    for states in (27, 50, 90):
        assert_values(skip_free(rng, states, denominator), gamma)


def walk(states, up):
    return [[(0, [(x - 1, 1 - up), (x + 1, up)])] for x in range(1, states - 1)]


def test_values_that_share_long_factors_with_the_determinant(marching_only):
    # The numerators are a Lucas sequence, whose terms divide each other.
    model = [[(0, [(0, 1)])], *walk(241, F(2, 5)), [(1, [(240, 1)])]]
    assert_values(model, F(99, 100))


def test_a_walk_that_ends_in_a_long_value(marching_only):
    model = [[(F(1, 3**300), [(0, 1)])], *walk(150, F(1, 3)), [(-1, [(149, 1)])]]
    assert_values(model, F(99, 100))


def test_the_gamblers_ruin_undiscounted(marching_only):
    rows = [(x, 0, x + d, F(3 - d, 6), int(x + d == 400)) for x in range(1, 400) for d in (-1, 1)]
    values = eb.solve(eb.MDP.from_transitions(rows, 1, terminal=[0, 400])).values
    assert oracle.fractions(values)[:400] == [F(2**x - 1, 2**400 - 1) for x in range(400)]


def test_a_mixed_policy_lists_a_successor_twice():
    model = [actions * 2 for actions in skip_free(random.Random(0), 30, 10)]
    mdp = eb.MDP.from_transitions(oracle.rows_of(model), "9/10")
    policy = [["1/3", "2/3"] if x % 5 else [1, 0] for x in range(30)]
    values = oracle.policy_values(model, F(9, 10), [0] * 30)
    assert oracle.fractions(eb.evaluate(mdp, policy)) == values
