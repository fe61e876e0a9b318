"""Gamma = 1, against the oracle at a discount so near 1 that the limit shows."""

import itertools
import random
from fractions import Fraction as F

import pytest
import sympy as sp

import exactbound as eb
from tests import oracle

NEARLY_ONE = 1 - F(1, 10**40)


def limits(values):
    """None if some value grows like 1/(1 - gamma)."""
    return None if max(map(abs, values)) > 10**20 else [v.limit_denominator(10**12) for v in values]


def episodic(rng, states):
    model = oracle.random_model(rng, states, successors=2, rewards=(-1, -1, 0, 0, 0, 0, 1))
    return [*model[:-1], [(F(0), [(states - 1, F(1))])]]


def arrives(model, policy, state):
    """Whether every state that the policy can reach from here can still reach the last state."""

    def reach(x):
        seen = [x]
        for y in seen:
            seen += [z for z, _ in model[y][policy[y]][1] if z not in seen]
        return seen

    return all(len(model) - 1 in reach(y) for y in reach(state))


@pytest.mark.parametrize("states", [2, 3, 4, 5, 14])
def test_optimal_values_are_the_limit_and_any_choice_of_optimal_actions_attains_them(states):
    rng, finite = random.Random(states), 0
    for _ in range(400 // states):
        model = episodic(rng, states)
        mdp = eb.MDP.from_transitions(oracle.rows_of(model[:-1]), 1, terminal=[states - 1])
        if (expected := limits(oracle.optimal_values(model, NEARLY_ONE))) is None:
            with pytest.raises(eb.InfiniteValue):
                eb.solve(mdp)
            continue
        solution, finite = eb.solve(mdp), finite + 1
        assert oracle.fractions(solution.values) == expected
        assert all(a in solution.optimal_actions[x] for x, a in solution.policy.items())
        own = [*list(solution.policy.values())[:-1], 0]
        choices = itertools.product(*list(solution.optimal_actions.values())[:-1], [0])
        for policy in itertools.islice(choices, 12):
            assert limits(oracle.policy_values(model, NEARLY_ONE, policy)) == expected
        stuck = [x for x in range(states) if not arrives(model, own, x)]
        for policy in oracle.all_policies(model) if states < 6 else ():
            if any(arrives(model, policy, x) for x in stuck):
                assert limits(oracle.policy_values(model, NEARLY_ONE, policy)) != expected
    assert finite > 3


def test_the_value_of_a_policy_is_the_limit():
    rng = random.Random(0)
    for _ in range(200):
        model = episodic(rng, states := rng.randint(2, 7))
        mdp = eb.MDP.from_transitions(oracle.rows_of(model), 1)
        if (expected := limits(oracle.policy_values(model, NEARLY_ONE, [0] * states))) is None:
            with pytest.raises(eb.InfiniteValue):
                eb.evaluate(mdp, [0] * states)
        else:
            assert oracle.fractions(eb.evaluate(mdp, [0] * states)) == expected


def test_idling_that_ties_in_value_is_not_optimal():
    rows = [("s", "idle", "s", 1, 0), ("s", "go", "end", 1, 1)]
    solution = eb.solve(eb.MDP.from_transitions(rows, 1, terminal=["end"]))
    assert (solution.q_values["s", "idle"], solution.optimal_actions["s"]) == (1, ("go",))


def test_the_policy_arrives_even_where_idling_is_better_at_every_lower_discount():
    rows = [
        ("a", "idle", "a", 1, 0),
        ("a", "on", "b", 1, -1),
        ("b", "back", "a", 1, 1),
        ("b", "out", "end", 1, 1),
    ]
    solution = eb.solve(eb.MDP.from_transitions(rows, 1, terminal=["end"]))
    assert (solution.policy["a"], solution.policy["b"]) == ("on", "out")


def test_a_loop_whose_rewards_cancel_has_a_finite_value():
    rows = [("a", "on", "b", 1, 1), ("b", "on", "a", 1, -1)]
    assert eb.solve(eb.MDP.from_transitions(rows, 1)).values["a"] == sp.Rational(1, 2)


@pytest.mark.parametrize(("minimize", "words"), [(False, "pays 3/2"), (True, "costs 3/2")])
def test_an_infinite_value_names_a_state_on_the_loop(minimize, words):
    rows = [("start", "go", "a", 1, 0), ("a", "go", "b", 1, 1), ("b", "go", "a", 1, 2)]
    with pytest.raises(eb.InfiniteValue, match=f"state 'a' lies on a loop that {words} a step"):
        eb.solve(eb.MDP.from_transitions(rows, 1, minimize=minimize))


def leaking(stay_reward, leave_reward, **ranges):
    rows = [("s", "try", "s", "1 - p", stay_reward), ("s", "try", "end", "p", leave_reward)]
    return eb.MDP.from_transitions(rows, 1, terminal=["end"], parameters=ranges)


def test_a_loop_that_closes_at_one_end_of_a_range_is_a_piece_of_its_own():
    solution = eb.solve(leaking(0, 1, p=[0, 1]))
    assert [(piece.end, piece.values["s"]) for piece in solution.pieces] == [(0, 0), (1, 1)]
    with pytest.raises(eb.InfiniteValue, match="at p = 0"):
        eb.solve(leaking(-1, -1, p=[0, 1]))
    assert eb.solve(leaking(-1, -1, p="(0, 1]")).values["s"] == -1 / sp.Symbol("p")


def test_a_loop_that_closes_on_an_edge_of_a_box_is_not_passed_over():
    with pytest.raises(eb.Undecided, match="a loop may close"):
        eb.evaluate(leaking(0, "r", p=[0, 1], r=[1, 2]), {"s": "try"})
    assert eb.solve(leaking(0, "r", p="(0, 1]", r=[1, 2])).values["s"] == sp.Symbol("r")

    rows = [
        ("s", "quit", "end", 1, "-r"),
        ("s", "try", "s", "1-p", 0),
        ("s", "try", "end", "p", -9),
    ]
    mdp = eb.MDP.from_transitions(rows, 1, terminal=["end"], parameters={"p": [0, 1], "r": [1, 2]})
    with pytest.raises(eb.Undecided, match="a loop may close"):
        eb.solve(mdp)
