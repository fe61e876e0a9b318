"""`solve` and `evaluate` at a rational discount, against the plain oracle."""

import json
import pickle
import random
from fractions import Fraction as F
from pathlib import Path

import pytest
import sympy as sp

import exactbound as eb
from tests import oracle

MODELS = Path(__file__).parents[2] / "proofs" / "models"


def solved(model, gamma, **options):
    return eb.solve(eb.MDP.from_transitions(oracle.rows_of(model), gamma, **options))


@pytest.mark.parametrize("in_lists", [False, True])
@pytest.mark.parametrize("gamma", [F(0), F(1, 2), F(9, 10), F(999_999, 10**6)])
@pytest.mark.parametrize("states", [1, 2, 3, 5, 9, 20])
def test_values_and_every_tie_agree_with_the_oracle(states, gamma, in_lists, monkeypatch):
    monkeypatch.setattr("exactbound.solvers.optimal.is_small", lambda _: in_lists)
    rng = random.Random(states)
    for _ in range(60 // states):
        model = oracle.random_model(rng, states)
        solution, values = solved(model, gamma), oracle.optimal_values(model, gamma)
        assert oracle.fractions(solution.values) == values
        best = oracle.greedy_actions(model, gamma, values)
        assert list(solution.optimal_actions.values()) == best
        assert oracle.fractions(solution.q_values) == [
            q for row in oracle.lookahead(model, gamma, values) for q in row
        ]
        assert oracle.policy_values(model, gamma, list(solution.policy.values())) == values


def test_a_stochastic_policy_is_worth_its_averaged_chain():
    rng = random.Random(0)
    for states in (1, 4, 12, 45):
        model = oracle.random_model(rng, states)
        mixed = [
            [(sum(r for r, _ in row) / len(row), [(y, p / len(row)) for _, e in row for y, p in e])]
            for row in model
        ]
        uniform = [[F(1, len(row))] * len(row) for row in model]
        mdp = eb.MDP.from_transitions(oracle.rows_of(model), "9/10")
        values = oracle.policy_values(mixed, F(9, 10), [0] * states)
        assert oracle.fractions(eb.evaluate(mdp, uniform)) == values
        assert oracle.fractions(eb.evaluate_q(mdp, uniform)) == [
            q for row in oracle.lookahead(model, F(9, 10), values) for q in row
        ]


def test_costs_are_minimised_and_reported_as_costs():
    solution = solved([[(3, [(0, 1)]), (1, [(0, 1)])]], "1/2", minimize=True)
    assert (solution.values[0], solution.q_values[0, 0], solution.policy) == (2, 4, {0: 1})


@pytest.mark.parametrize("path", sorted(MODELS.glob("*.json")), ids=lambda path: path.stem)
def test_textbook_models_give_their_values(path):
    notes, mdp = json.loads(path.read_text()), eb.load(path)
    uniform = {x: dict.fromkeys(mdp.actions(x), F(1, len(mdp.actions(x)))) for x in mdp.states}
    for key, compute in [
        ("optimal_values", lambda: eb.solve(mdp).values),
        ("uniform_policy_values", lambda: eb.evaluate(mdp, uniform)),
    ]:
        if key in notes:
            table = compute()
            assert {x: str(table[x]) for x in notes[key]} == notes[key]


@pytest.mark.parametrize(
    ("name", "gamma", "state", "value"),
    [
        ("FrozenLake-v1", 0.9, 0, "4348890/63127201"),
        ("Taxi-v4", 0.9, 1, "162261467/100000000"),
        ("CliffWalking-v1", 0.9, 36, "-7458134171671/1000000000000"),
        ("FrozenLake-v1", 1, 0, "14/17"),
        ("FrozenLake8x8-v1", 1, 0, "1"),
        ("CliffWalking-v1", 1, 36, "-13"),
        ("Taxi-v4", 1, 1, "11"),
    ],
)
def test_gymnasium_models(name, gamma, state, value):
    mdp = eb.MDP.from_gymnasium(pytest.importorskip("gymnasium").make(name), gamma)
    solution = eb.solve(mdp)
    assert solution.values[state] == sp.Rational(value)
    assert eb.evaluate(mdp, solution.policy) == solution.values


def test_a_tie_that_makes_float_policy_iteration_cycle():
    loops = [[(3, [(0, F(2, 5)), (i, F(3, 5))])] for i in (1, 2)]
    solution = solved([[(0, [(1, 1)]), (0, [(2, 1)])], *loops], "9/10")
    assert oracle.fractions(solution.values) == [F(675, 34), F(375, 17), F(375, 17)]
    assert solution.optimal_actions[0] == (0, 1)


def test_a_solution_survives_pickling():
    model = [[(1, [(3, 1)]), (0, [(1, 1)])], [(0, [(2, 1)])], [(2, [(3, 1)])], [(0, [(3, 1)])]]
    solution = solved(model, "symbolic")
    copy = pickle.loads(pickle.dumps(solution))
    assert (copy.breakpoints, copy.values) == ((sp.sqrt(2) / 2,), solution.values)


def test_what_is_no_model_is_refused():
    with pytest.raises(eb.InvalidInput, match=r"expected an MDP, not 'model\.json'"):
        eb.solve("model.json")
