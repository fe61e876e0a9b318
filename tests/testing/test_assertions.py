from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactbound as eb
from exactbound import testing
from exactbound.testing import WrongAnswer

ROWS = [("s", "idle", "s", 1, 0), ("s", "work", "s", 1, 1), ("s", "toil", "s", 1, 1)]
MDP = eb.MDP.from_transitions(ROWS, gamma="1/2")
seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64, np.longdouble])
def test_the_tolerance_is_met_to_the_last_bit(kind):
    edge = np.array([2.25], dtype=kind)
    testing.assert_optimal_values(MDP, edge, tol=0.25)
    with pytest.raises(WrongAnswer):
        testing.assert_optimal_values(MDP, np.nextafter(edge, kind(3)), tol=0.25)


@pytest.mark.parametrize("values", [[1.5], {"s": 1.5}, np.array([1.5]), (Fraction(3, 2),)])
def test_a_failure_names_state_exact_value_received_value_and_gap(values):
    with pytest.raises(AssertionError, match=r"state 's': V\* is 2, received 1.5, a gap of 0.5;"):
        testing.assert_optimal_values(MDP, values, tol=0.1)


@pytest.mark.parametrize(
    ("values", "kind"),
    [([np.nan], "nan"), ({"s": np.inf}, "nan"), ([1, 2], "shape"), (None, "shape"), (2, "shape")],
)
def test_an_unreadable_answer_fails_the_test(values, kind):
    with pytest.raises(WrongAnswer) as caught:
        testing.assert_optimal_values(MDP, values, tol=1)
    assert caught.value.kind == kind


def test_q_values_and_policy_values():
    testing.assert_optimal_q(MDP, np.array([[1.0, 2, 2]]), tol=0)
    with pytest.raises(WrongAnswer, match=r"state 's', action 'idle': Q\* is 1, received 0"):
        testing.assert_optimal_q(MDP, [[0, 2, 2]], tol=0.5)
    half = {"s": {"idle": 0.5, "work": 0.5}}
    testing.assert_policy_values(MDP, half, [1.0], tol=0)
    with pytest.raises(WrongAnswer, match=r"V\^π is 1, received 2"):
        testing.assert_policy_values(MDP, half, [2.0], tol=0.5)


def test_either_side_of_a_tie_loses_nothing():
    for action in ("work", "toil"):
        testing.assert_policy_loss(MDP, [action], tol=0)
    with pytest.raises(WrongAnswer, match="is worth 0, a loss of 2"):
        testing.assert_policy_loss(MDP, ["idle"], tol=1.9)


def test_costs_are_minimised():
    costs = eb.MDP.from_transitions(ROWS, gamma="1/2", minimize=True)
    testing.assert_policy_loss(costs, ["idle"], tol=0)
    testing.assert_backup(costs, [4.0], result=[2.0], ulps=0)
    with pytest.raises(WrongAnswer, match="a loss of 2"):
        testing.assert_policy_loss(costs, ["work"], tol=1)


def test_rounding_the_input_is_not_the_librarys_fault():
    mdp = eb.MDP.from_transitions([(0, 0, 0, 1, 1)], gamma="0.999")
    best = 1 / (1 - float(np.float32(0.999)))  # 1000.0129: exact for the γ that float32 holds
    testing.assert_optimal_values(mdp, np.float32([best]), tol=1e-4)
    testing.assert_optimal_values(mdp, [best], tol=1e-4, dtype=np.float32)
    for wrong in ([best], np.float32([999.98])):
        with pytest.raises(WrongAnswer):
            testing.assert_optimal_values(mdp, wrong, tol=1e-4)


def test_an_unfinished_iterate_is_not_exact():
    values = [2 - 2**-19]
    testing.assert_residual_bound(MDP, values, bound=2**-20)
    testing.assert_error_bound(MDP, values, bound=2**-19)
    testing.assert_residual_bound(MDP, q=[[1, 2, 2]], bound=0)
    with pytest.raises(WrongAnswer, match="the residual's size is 1/1048576"):
        testing.assert_residual_bound(MDP, values, bound=0.0)
    with pytest.raises(WrongAnswer, match="the reported bound is"):
        testing.assert_error_bound(MDP, values, bound=2**-20)
    with pytest.raises(WrongAnswer, match="nan"):
        testing.assert_error_bound(MDP, values, bound=np.nan)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_ulps_are_counted_in_the_type_of_the_result(kind):
    result = np.array([1.5], dtype=kind) + 3 * np.spacing(kind(1.5))
    testing.assert_backup(MDP, [1.0], result=result, ulps=3)
    with pytest.raises(WrongAnswer, match=r"the backup is 3/2 \(1.5\)"):
        testing.assert_backup(MDP, [1.0], result=result, ulps=2)


@seeded
@given(st.data(), testing.mdps(), st.sampled_from([np.float32, np.float64]))
def test_a_plain_backup_in_floats_passes(data, mdp, kind):
    mdp = mdp.with_gamma(data.draw(st.sampled_from([mdp.gamma, "0.9"])))
    P, R = (array.astype(kind) for array in mdp.to_mdptoolbox())
    V = data.draw(testing.value_tables(mdp)).astype(kind)
    Q = data.draw(testing.q_tables(mdp)).astype(kind)
    policy, states = data.draw(testing.policies(mdp)), np.arange(len(V))

    def ahead(values):
        return R + kind(float(mdp.gamma)) * (P @ values).T

    testing.assert_backup(mdp, V, result=ahead(V).max(axis=1))
    testing.assert_backup(mdp, V, policy=policy, result=ahead(V)[states, policy])
    testing.assert_backup(mdp, q=Q, result=ahead(Q.max(axis=1)))
    testing.assert_backup(mdp, q=Q, policy=policy, result=ahead(Q[states, policy]))
    reported = np.abs(ahead(V).max(axis=1) - V).max() * (1 + 1e-6)
    testing.assert_residual_bound(mdp, V, bound=reported, ulps=8)


def test_rows_that_are_no_distribution():
    testing.assert_refuses_bad_rows(eb.MDP.from_mdptoolbox)
    with pytest.raises(WrongAnswer, match="sums to 1/2, but was accepted"):
        testing.assert_refuses_bad_rows(lambda P, R, gamma: None)
    with pytest.raises(TypeError):
        testing.assert_refuses_bad_rows(lambda mistaken: None)


def test_the_testers_own_mistakes_are_errors_and_not_failures():
    with pytest.raises(eb.InvalidInput, match="tol is -1"):
        testing.assert_optimal_values(MDP, [2], tol=-1)
    with pytest.raises(eb.InvalidModel, match="symbol gamma"):
        testing.assert_optimal_values(MDP.with_gamma(eb.gamma), [2], tol=1)
