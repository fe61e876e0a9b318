"""Other libraries' layouts, in and out."""

from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
import scipy.sparse
import sympy as sp

import exactbound as eb

# Two actions and two states, so that a confusion of (A, S, S) with (S, A, S) changes the model.
P = np.array([[[0.5, 0.5], [0.8, 0.2]], [[0, 1], [0.1, 0.9]]])
R = np.array([[5, 10], [-1, 2]])
ROWS = [(x, a, y, str(P[a, x, y]), int(R[x, a])) for a, x, y in np.ndindex(P.shape)]
MODEL = eb.MDP.from_transitions(ROWS, "9/10")
BY_TRANSITION = R.T[:, :, None].repeat(2, axis=2)


def ddp(R, Q, s_indices=None, a_indices=None):
    """What `from_quantecon` reads of a DiscreteDP."""
    return SimpleNamespace(R=R, Q=Q, beta=0.9, s_indices=s_indices, a_indices=a_indices)


@pytest.mark.parametrize(
    "transitions",
    [
        P,
        P.astype(np.float32),
        P.tolist(),
        P.astype(str),
        [P[0].astype(np.float32), P[1]],
        [scipy.sparse.csr_matrix(matrix) for matrix in P],
        tuple(scipy.sparse.coo_array(matrix) for matrix in P),
        np.fromiter(map(scipy.sparse.csc_matrix, P), dtype=object),
    ],
)
@pytest.mark.parametrize(
    "rewards", [R, R.tolist(), BY_TRANSITION, list(map(scipy.sparse.csr_matrix, BY_TRANSITION))]
)
def test_pymdptoolbox_layouts(transitions, rewards):
    assert eb.MDP.from_mdptoolbox(transitions, rewards, 0.9) == MODEL


def test_rewards_by_state_and_by_transition():
    assert eb.MDP.from_mdptoolbox(P, [3, 4], 0.9).reward(1, 0) == 4
    assert eb.MDP.from_mdptoolbox(P, np.arange(8).reshape(2, 2, 2), 0.9).reward(1, 1) == sp.S(
        "69/10"
    )


def test_a_list_of_mixed_numbers_is_not_rounded_on_the_way():
    assert eb.MDP.from_mdptoolbox(P, [2**53 + 1, 0.5], 0.9).reward(0, 0) == 2**53 + 1


@pytest.mark.parametrize(
    ("transitions", "rewards", "message"),
    [
        (P[0], R, r"P\[0\] has shape"),
        (np.ones((3, 2, 3)) / 3, R, r"P\[0\] has shape \(2, 3\)"),
        (P, np.zeros(3), r"R has shape \(3,\)"),
        (P.transpose(0, 2, 1), R, "state 0, action 0: probabilities sum to"),
        (np.zeros((1, 2, 2)), [0, 0], "state 0, action 0: probabilities sum to 0"),
        (P, np.where(R == 2, -np.inf, R), "state 1, action 1, reward: -inf"),
        ([[[1], [0.5, 0.5]]], [0, 0], "ragged"),
    ],
)
def test_faulty_arrays(transitions, rewards, message):
    with pytest.raises(eb.InvalidInput, match=message):
        eb.MDP.from_mdptoolbox(transitions, rewards, 0.9)


def test_quantecon_layouts():
    Q, order = P.transpose(1, 0, 2), np.array([3, 0, 2, 1])
    assert eb.MDP.from_quantecon(ddp(R, Q)) == MODEL
    for rows in (Q.reshape(4, 2)[order], scipy.sparse.csr_matrix(Q.reshape(4, 2)[order])):
        assert eb.MDP.from_quantecon(ddp(R.ravel()[order], rows, order // 2, order % 2)) == MODEL


def test_minus_infinity_removes_an_action():
    Q = [[[0.5, 0.5], [0, 1]], [[0, 1], [0, 0]]]
    mdp = eb.MDP.from_quantecon(ddp([[5, 10], [-1, -np.inf]], Q), "19/20")
    assert (mdp.actions(1), eb.solve(mdp).values[0]) == ((0,), sp.S("-60/7"))
    with pytest.raises(eb.InvalidModel, match="state 1 has no action 1"):
        mdp.to_mdptoolbox()
    with pytest.raises(eb.InvalidModel, match="state 1 has no transitions"):
        eb.MDP.from_quantecon(ddp([[5, 10], [-np.inf, -np.inf]], Q))


def test_ways_out_lead_back():
    assert eb.MDP.from_mdptoolbox(*MODEL.to_mdptoolbox(), 0.9) == MODEL
    assert eb.MDP.from_gymnasium(MODEL.to_gymnasium(), 0.9) == MODEL
    costs = eb.MDP.from_transitions(ROWS, "9/10", minimize=True)
    assert (costs.to_mdptoolbox()[1] == -R).all()


def test_nothing_is_earned_after_the_end():
    table = {0: {0: [(1.0, 1, 5, True)]}, 1: {0: [(1.0, 1, 1, False)]}}
    assert dict(eb.solve(eb.MDP.from_gymnasium(table, 0.5)).values) == {0: 5, 1: 2, "terminated": 0}


@pytest.mark.parametrize(
    ("name", "state", "value"),
    [
        ("FrozenLake-v1", 0, "4348890/63127201"),
        ("Taxi-v4", 1, "162261467/100000000"),
        ("CliffWalking-v1", 36, "-7458134171671/1000000000000"),
    ],
)
def test_gymnasium_environments(name, state, value):
    assert str(eb.solve(eb.MDP.from_gymnasium(gymnasium.make(name), 0.9)).values[state]) == value
