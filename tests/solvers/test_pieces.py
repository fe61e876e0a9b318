"""`solve` and `evaluate` with symbols."""

import random
from fractions import Fraction as F
from itertools import pairwise
from pathlib import Path

import pytest
import sympy as sp

import exactbound as eb
from tests import oracle

MODELS = Path(__file__).parents[2] / "proofs" / "models"
R = sp.Rational


def solved(model, gamma="symbolic", **options):
    return eb.solve(eb.MDP.from_transitions(oracle.rows_of(model), gamma, **options))


def step(reward, successor):
    return reward, [(successor, 1)]


def shape(solution):
    return [
        (p.start, p.end, p.includes_start, p.includes_end, p.optimal_actions[0])
        for p in solution.pieces
    ]


def points_of(piece):
    """The piece's own rational ends, and a rational inside it."""
    ends = [(piece.start, piece.includes_start), (piece.end, piece.includes_end)]
    points = {oracle.fraction(end) for end, included in ends if included and end.is_Rational}
    inside = piece.interval.rational_sample()
    return points if inside is None else points | {F(str(inside))}


def check_pieces(solution, model_at):
    """Each piece agrees with the oracle at its points; the pieces tile the range, and differ."""
    for piece in solution.pieces:
        for point in points_of(piece):
            model, gamma = model_at(point)
            values = oracle.optimal_values(model, gamma)
            assert oracle.fractions(piece.values.at(point)) == values
            assert oracle.fractions(solution.values.at(point)) == values
            best = oracle.greedy_actions(model, gamma, values)
            assert list(piece.optimal_actions.values()) == best
    for left, right in pairwise(solution.pieces):
        assert left.interval.touches(right.interval)
        assert dict(left.optimal_actions) != dict(right.optimal_actions)


@pytest.mark.parametrize("states", [1, 2, 3, 4, 6, 12])
def test_pieces_in_gamma_agree_with_rational_solves(states):
    rng = random.Random(states)
    for _ in range(72 // states):
        model = oracle.random_model(rng, states)
        solution = solved(model)
        check_pieces(solution, lambda point, model=model: (model, point))
        policy, last = list(solution.blackwell.policy.values()), solution.pieces[-1]
        for near in points_of(last):
            assert oracle.policy_values(model, near, policy) == oracle.optimal_values(model, near)


@pytest.mark.parametrize("states", [2, 4, 10])
@pytest.mark.parametrize("symbol_in", ["reward", "probability"])
def test_pieces_in_another_symbol_agree_with_rational_solves(states, symbol_in):
    rng = random.Random(states)
    for _ in range(20 // states):
        base = oracle.random_model(rng, states)

        def model_with(p, base=base):
            def changed(x, a, reward, row):
                if (x + a) % 2:
                    return reward, row
                if symbol_in == "reward":
                    return reward + 4 * p * (p - F(1, 2)), row
                return reward, [*((y, chance * (1 - p)) for y, chance in row), (0, p)]

            return [[changed(x, a, *one) for a, one in enumerate(s)] for x, s in enumerate(base)]

        solution = solved(model_with(sp.Symbol("p")), "9/10", parameters={"p": [0, 1]})
        check_pieces(solution, lambda point, make=model_with: (make(point), F(9, 10)))
        assert solution.blackwell is None


def test_puterman_changes_policy_at_ten_elevenths():
    solution = eb.solve(eb.load(MODELS / "puterman_two_state.json", gamma="symbolic"))
    assert solution.breakpoints == (R(10, 11),)
    assert solution.blackwell.start == R(10, 11)
    assert solution.at("0.95").values["s1"] == R(-60, 7)
    assert solution.values["s1"].subs(eb.gamma, R(1, 2)) == 9
    with pytest.raises(eb.Undecided, match="no one policy is optimal for every gamma"):
        _ = solution.policy


def test_a_policy_optimal_on_two_separate_ranges():
    solution = solved([[step(0, 3), step(2, 1)], [step(-9, 2)], [step(9, 3)], [step(0, 3)]])
    third, two_thirds = R(1, 3), R(2, 3)
    assert shape(solution) == [
        (0, third, True, False, (1,)),
        (third, third, True, True, (0, 1)),
        (third, two_thirds, False, False, (0,)),
        (two_thirds, two_thirds, True, True, (0, 1)),
        (two_thirds, 1, False, False, (1,)),
    ]
    assert (solution.blackwell.policy[0], solution.blackwell.start) == (1, two_thirds)


def test_a_policy_optimal_at_one_point():
    # The second action is worth -(1 - 2 gamma)^2.
    solution = solved([[step(0, 3), step(-1, 1)], [step(4, 2)], [step(-4, 3)], [step(0, 3)]])
    assert [piece.optimal_actions[0] for piece in solution.pieces] == [(0,), (0, 1), (0,)]
    assert (solution.breakpoints, solution.blackwell.start) == ((R(1, 2),), 0)
    assert (solution.policy[0], solution.values[0]) == (0, 0)


@pytest.mark.parametrize("delay", [2, 3, 5])
def test_an_irrational_breakpoint_is_exact(delay):
    waiting = [[step(2 * (x == delay), x + 1)] for x in range(1, delay + 1)]
    solution = solved([[step(1, delay + 1), step(0, 1)], *waiting, [step(0, delay + 1)]])
    (point,) = solution.breakpoints
    x = sp.Symbol("x")
    assert (sp.minimal_polynomial(point, x), 0 < point < 1) == (2 * x**delay - 1, True)
    assert [piece.optimal_actions[0] for piece in solution.pieces] == [(0,), (0, 1), (1,)]


def test_the_four_by_three_world_has_eight_breakpoints_in_its_step_reward():
    world = eb.load(MODELS / "russell_norvig_4x3.json")
    rows = [(*row[:4], "r" if row[4] == R(-1, 25) else row[4]) for row in world.transitions()]
    mdp = eb.MDP.from_transitions(rows, 1, terminal=world.terminal, parameters={"r": [-2, 0]})
    assert " ".join(map(str, eb.solve(mdp).breakpoints)) == (
        "-40888/24785 -258048/164965 -9216/12605 -36864/81445 "
        "-20736/243985 -165632/3694415 -544/19885 -32/1445"
    )


@pytest.mark.parametrize("states", [3, 9])
@pytest.mark.parametrize("gamma", ["symbolic", "9/10"])
def test_a_policy_is_evaluated_in_several_symbols(states, gamma):
    def ring(p, r):
        return [
            [(r * (x % 3) + p * x, [((x + 1) % states, F(1, 3)), (x * 2 % states, F(2, 3))])]
            for x in range(states)
        ]

    p, r = sp.symbols("p r")
    ranges = {p: [0, 1], r: [-5, 5]}
    mdp = eb.MDP.from_transitions(oracle.rows_of(ring(p, r)), gamma, parameters=ranges)
    point = {p: R(1, 7), r: -3, eb.gamma: R(9, 10)}
    values = [oracle.fraction(v.subs(point)) for v in eb.evaluate(mdp, [0] * states).values()]
    assert values == oracle.policy_values(ring(F(1, 7), -3), F(9, 10), [0] * states)


def test_several_symbols_are_compared_where_that_can_be_done():
    rows = [("s", "low", "s", 1, "a"), ("s", "high", "s", 1, "a + b")]
    mdp = eb.MDP.from_transitions(rows, "symbolic", parameters={"a": [-1, 1], "b": [1, 2]})
    assert eb.solve(mdp).optimal_actions["s"] == ("high",)
    assert eb.solve(mdp).at({"a": 0, "b": 2, "gamma": "1/2"}).values["s"] == 4

    mdp = eb.MDP.from_transitions(rows, "symbolic", parameters={"a": [-1, 1], "b": [-1, 2]})
    with pytest.raises(eb.Undecided, match=r"state 's'.*'low' is better than 'high'.*sign of -b"):
        eb.solve(mdp)
