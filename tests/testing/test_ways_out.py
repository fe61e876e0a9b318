import sys

import numpy as np
import pytest
from hypothesis import given, settings

import exactbound as eb
from exactbound.testing import assert_optimal_values, hard_case, mdps

ROWS = [("a", "go", "b", "1/4", 8), ("a", "go", "end", "3/4", 0), ("b", "wait", "a", 1, -1)]
UNEVEN = eb.MDP.from_transitions(ROWS, gamma="1/2", terminal=["end"])


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(mdps())
def test_arrays_and_tables_read_back_as_the_same_model(mdp):
    assert eb.MDP.from_mdptoolbox(*mdp.to_mdptoolbox(), mdp.gamma, floats="binary") == mdp
    assert eb.MDP.from_gymnasium(mdp.to_gymnasium(), mdp.gamma, floats="binary") == mdp


def test_mdptoolbox_layout_with_a_terminal_state_and_costs():
    rows = [(0, 0, 0, 1, 3), (0, 1, 1, "1/4", 4), (0, 1, 0, "3/4", 0)]
    P, R = eb.MDP.from_transitions(rows, "1/2", terminal=[1], minimize=True).to_mdptoolbox()
    assert P.tolist() == [[[1, 0], [0, 1]], [[0.75, 0.25], [0, 1]]]
    assert R.tolist() == [[-3, -1], [0, 0]]


def test_writing_to_the_arrays_leaves_the_model_alone():
    mdp = hard_case("tight_v", "1/2").mdp
    for array in mdp.to_mdptoolbox():
        array[:] = 7
    assert mdp.to_mdptoolbox()[1].tolist() == [[0, 0], [0, 2]]


def test_gymnasium_table_flags_the_end_and_keeps_rewards_on_transitions():
    table = UNEVEN.to_gymnasium()
    assert table[0] == {0: [(0.25, 1, 8, False), (0.75, 2, 0, True)]}
    assert table[2] == {0: [(1, 2, 0, True)], 1: [(1, 2, 0, True)]}


@pytest.mark.parametrize("family", ["reward_after_the_end", "repeated_successors"])
def test_an_awkward_table_has_the_same_values(family):
    mdp = hard_case(family, "1/2").mdp
    values = eb.solve(eb.MDP.from_gymnasium(mdp.to_gymnasium(), "1/2")).values
    assert {x: values[x] for x in mdp.states} == dict(eb.solve(mdp).values)


def test_what_a_layout_cannot_hold_is_refused():
    with pytest.raises(eb.InvalidModel, match="state 'a' has no action 'wait'"):
        UNEVEN.to_mdptoolbox()
    symbolic = eb.MDP.from_transitions([(0, 0, 0, 1, "r")], "1/2", parameters={"r": [0, 1]})
    for way_out in (symbolic.to_mdptoolbox, symbolic.to_gymnasium):
        with pytest.raises(eb.InvalidModel, match="symbol r"):
            way_out()


def test_quantecon_solves_a_model_whose_actions_differ_by_state():
    pytest.importorskip("quantecon")
    ddp = UNEVEN.to_quantecon()
    assert np.isneginf(ddp.R).tolist() == [[False, True], [True, False], [False, False]]
    assert_optimal_values(UNEVEN, ddp.evaluate_policy(np.array([0, 1, 0])), tol=1e-12)
    assert_optimal_values(eb.MDP.from_quantecon(ddp), [*eb.solve(UNEVEN).values.values()], tol=0)


def test_without_quantecon_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "quantecon.markov", None)
    with pytest.raises(eb.MissingExtra, match=r"\[quantecon\]"):
        UNEVEN.to_quantecon()
