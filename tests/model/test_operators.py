"""Every operator of the paper against plain Fractions."""

from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from hypothesis import given

import exactbound as eb
from tests import oracle
from tests.oracle import fractions
from tests.strategies import best_actions, cases, chosen, flat, minus, quick


@quick
@given(cases())
def test_operators_on_v(case):
    model, gamma, V, _, _, policy = case
    mdp, ahead = case.mdp, oracle.lookahead(model, gamma, V)
    backed_up = list(map(max, ahead))
    twice = list(map(max, oracle.lookahead(model, gamma, backed_up)))
    assert fractions(eb.lookahead(mdp, V)) == flat(ahead)
    assert [fractions(eb.backup(mdp, V, times=n)) for n in range(3)] == [V, backed_up, twice]
    assert fractions(eb.backup(mdp, V, policy=policy)) == chosen(ahead, policy)
    assert fractions(eb.residual(mdp, V, policy=policy)) == minus(chosen(ahead, policy), V)
    assert list(eb.greedy_actions(mdp, V).values()) == best_actions(ahead)
    residual, expected = eb.residual(mdp, V), minus(backed_up, V)
    assert fractions(residual) == expected
    assert eb.norm(residual) == max(map(abs, expected))
    assert eb.span(residual) == max(expected) - min(expected)
    assert eb.at_most(eb.backup(mdp, V), V) == (max(expected) <= 0)
    assert eb.at_most(V, eb.backup(mdp, V)) == (min(expected) >= 0)


@quick
@given(cases())
def test_operators_on_q(case):
    model, gamma, _, Q, _, policy = case
    mdp = case.mdp
    for given_policy, values in ((None, list(map(max, Q))), (policy, chosen(Q, policy))):
        ahead = flat(oracle.lookahead(model, gamma, values))
        assert fractions(eb.state_values(mdp, Q, given_policy)) == values
        assert fractions(eb.backup(mdp, q=Q, policy=given_policy)) == ahead
        assert fractions(eb.residual(mdp, q=Q, policy=given_policy)) == minus(ahead, flat(Q))
    assert list(eb.greedy_actions(mdp, q=Q).values()) == best_actions(Q)


@quick
@given(cases())
def test_a_stochastic_policy_takes_the_mean(case):
    uniform = [[Fraction(1, len(row))] * len(row) for row in case.Q]
    ahead = oracle.lookahead(case.model, case.gamma, case.V)
    backed_up = eb.backup(case.mdp, case.V, policy=uniform)
    assert fractions(backed_up) == [sum(row) / len(row) for row in ahead]


@quick
@given(cases())
def test_symbolic_results_agree_with_rational_ones(case):
    symbolic = case.mdp.with_gamma(eb.gamma)
    residual = eb.residual(symbolic, case.V)
    expected = minus(map(max, oracle.lookahead(case.model, case.gamma, case.V)), case.V)
    assert fractions(residual.at(case.gamma)) == expected
    size = eb.norm(residual)
    assert not size.has(sp.Max, sp.Abs)
    assert size.subs(eb.gamma, case.gamma) == max(map(abs, expected))


def two_loops(first, second, **options):
    return eb.MDP.from_transitions([(0, 0, 0, 1, first), (0, 1, 0, 1, second)], "1/2", **options)


@pytest.mark.parametrize("size", [1, 10**300, 10**400, Fraction(1, 10**400)])
def test_numbers_that_floats_cannot_tell_apart(size):
    pair = [size, size * (1 + Fraction(1, 10**200))]
    assert eb.greedy_actions(two_loops(*pair), np.ones(1))[0] == (1,)
    assert eb.greedy_actions(two_loops(0, 0), q=[pair])[0] == (1,)
    assert eb.state_values(two_loops(0, 0), [pair[::-1]])[0] == pair[1]


def test_nested_floats_are_read_bit_for_bit():
    assert fractions(eb.q_table(two_loops(0, 0), [[0.1, 0.3]])) == [Fraction(0.1), Fraction(0.3)]


def test_costs_are_minimised():
    mdp = two_loops(3, 1, minimize=True)
    assert eb.backup(mdp, [4])[0] == 3
    assert eb.state_values(mdp, np.array([[5.0, 7.0]]))[0] == 5
    assert eb.greedy_actions(mdp, [4])[0] == (1,)


@pytest.mark.parametrize(
    "call",
    [
        lambda mdp: eb.backup(mdp, [0], times=-1),
        lambda mdp: eb.backup(mdp),
        lambda mdp: eb.backup(mdp, [0], q=[[0, 0]]),
        lambda mdp: eb.norm([1, 2]),
        lambda mdp: eb.at_most([1], [2]),
    ],
)
def test_bad_arguments_are_refused(call):
    with pytest.raises(eb.InvalidInput):
        call(two_loops(0, 1))
