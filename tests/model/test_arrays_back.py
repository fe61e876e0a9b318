"""What the exports give out is accepted back."""

import numpy as np
import pytest

import exactbound as eb

ROWS = [(0, "right", 1, 1, 1), (0, "left", 0, 1, 0), (1, "left", 0, 1, 2), (1, "right", 1, 1, 3)]


def test_whole_numbers_in_a_policy_are_positions_where_actions_have_names():
    mdp = eb.MDP.from_transitions(ROWS, "1/2")
    assert dict(eb.evaluate(mdp, mdp.to_mdptoolbox()[1].argmax(axis=1))) == {0: 4, 1: 6}
    with pytest.raises(eb.InvalidTable, match="unknown action for state 1: 2"):
        eb.evaluate(mdp, np.array([0, 2]))


def test_they_are_names_where_actions_are_numbered():
    mdp = eb.MDP.from_transitions([(0, 1, 0, 1, 5), (0, 2, 0, 1, 7)], 0)
    assert eb.evaluate(mdp, [1])[0] == 5


def test_a_table_as_an_array():
    mdp = eb.MDP.from_transitions([*ROWS[:3], (1, "quit", 2, 1, 8)], "1/2", terminal=[2])
    solution = eb.solve(mdp)
    assert solution.values.to_numpy().tolist() == [5, 8, 0]
    expected = [[5, 2.5, np.nan], [np.nan, 4.5, 8], [0, 0, 0]]
    np.testing.assert_array_equal(solution.q_values.to_numpy(), expected)
    assert eb.certify(mdp, q=solution.q_values.to_numpy()).epsilon == 0


def test_rows_may_be_records(tmp_path):
    keys = ("reward", "probability", "next_state", "action", "state")
    records = [dict(zip(keys, row[::-1], strict=True)) for row in ROWS]
    (tmp_path / "m.json").write_text(str(records).replace("'", '"'))
    mdp = eb.MDP.from_transitions(ROWS, 0)
    assert eb.MDP.from_transitions(records, 0) == eb.load(tmp_path / "m.json", 0) == mdp


def test_a_table_read_whole_is_the_table_read_by_name():
    for gamma in ("1/2", eb.gamma):
        table = eb.solve(eb.MDP.from_transitions(ROWS, gamma)).q_values
        assert list(table.items()) == [(key, table[key]) for key in table]
        assert list(table.values()) == [table[key] for key in table]
