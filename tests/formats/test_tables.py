"""Value tables and policies from files."""

from fractions import Fraction

import numpy as np
import pytest

import exactbound as eb
from exactbound.formats.tables import load_policy, load_q, load_values
from tests.oracle import fractions

# Each action pays its own number and ends the episode, so a policy's values show what it chose.
ROWS = [(x, a, "end", 1, a) for x in (0, 1) for a in (0, 1)]
MODEL = eb.MDP.from_transitions(ROWS, "1/2", terminal=["end"])


@pytest.fixture
def file(tmp_path):
    def file(content):
        if not isinstance(content, str):
            np.save(path := tmp_path / "table.npy", content)
        else:
            path = tmp_path / ("table.json" if content[0] in "[{" else "table.csv")
            path.write_text(content, "utf-8")
        return path

    return file


@pytest.mark.parametrize(
    "content",
    [
        "[0.1, -2]",
        '["1/10", -2, 0]',
        '{"1": -2, "0": 0.1}',
        '{"values": {"0": "1/10", "1": "-2", "end": "0"}, "optimal_actions": {}}',
        "state,value\n1,-2\n0,0.1\n",
        "Values\n\nValue;State\n0,1;0.0\n−2;1.0\n",
        ",state,value\n0,1,-2\n1,0,10%\n",
        ",value\n1,-2\n0,0.1\n",
        ",0\n0,0.1\n1,-2\n",
        "0,0.1\n1,-2\n",
        "value\n0.1\n-2\n",
        "1.000000000000000000e-01\n-2.000000000000000000e+00\n",
    ],
)
def test_values_as_text_mean_what_they_say(file, content):
    assert fractions(load_values(MODEL, file(content))) == [Fraction(1, 10), -2, 0]


@pytest.mark.parametrize("kind", [np.float64, np.float32, np.float16, ">f8"])
def test_an_array_is_read_bit_for_bit(file, kind):
    array = np.array([0.1, -2], dtype=kind)
    assert fractions(load_values(MODEL, file(array))) == [Fraction(float(array[0])), -2, 0]


@pytest.mark.parametrize(
    "content",
    [
        np.array([[1, 2], [3, 4]]),
        np.asfortranarray([[1.0, 2], [3, 4], [0, 0]]),
        "[[1, 2], [3, 4]]",
        '{"1": {"1": 4, "0": 3}, "0": [1, 2]}',
        "state,action,value\n1,1,4\n0,0,1\n0,1,2\n1,0,3\n",
        "0,0,1\n0,1,2\n1,0,3\n1,1,4\n",
        ",1,0\n0,2,1\n1,4,3\n",
    ],
)
def test_q_tables(file, content):
    assert list(load_q(MODEL, file(content)).values()) == [1, 2, 3, 4, 0]


@pytest.mark.parametrize(
    ("content", "earned"),
    [
        (np.array([1, 0]), 1),
        (np.array([1.0, 0.0]), 1),
        (np.array([[0.1, 0.9], [1, 0]]), "9/10"),
        ("[1.0, 0]", 1),
        ('{"0": "1", "1": 0}', 1),
        ('{"0": {"0": "1/3", "1": "2/3"}, "1": 0}', "2/3"),
        ("state,action\n1,0\n0,1.0\n", 1),
        ("state,action,probability\n0,0,0.25\n0,1,75%\n1,0,1\n", "3/4"),
        ("state,0,1\n0,0.5,0.5\n1,1,\n", "1/2"),
    ],
)
def test_policies(file, content, earned):
    values = eb.evaluate(MODEL, load_policy(MODEL, file(content)))
    assert fractions(values) == [Fraction(earned), 0, 0]


@pytest.mark.parametrize(
    ("load", "content", "message"),
    [
        (load_values, "[1]", "has 1 rows, but the model has 3 states"),
        (load_values, '{"0": 1}', "no entry for 1"),
        (load_values, '{"0": 1, "1": 2, "0": 3}', "duplicate key"),
        (load_values, "[1, NaN]", "V at 1: 'NaN' is not a finite number"),
        (load_values, np.array([1, np.inf]), "V at 1: inf"),
        (load_values, np.zeros((2, 2)), "if it is a Q table"),
        (load_values, np.array(1.0), "single value"),
        (load_values, np.array([Fraction(1), 2]), "pickled"),
        (load_values, "state,value\n1,1\n2,1\n", "unknown state 2"),
        (
            load_values,
            "state,value\n0,1\n1,1\n0.0,2\n",
            "line 4: 0 already has an entry, on line 2",
        ),
        (load_values, "state,action,value\n0,0,1\n", "unknown column 'action'"),
        (load_values, "0\n1.5\n2.5\n", "found no header"),
        (load_q, "state,value\n0,1\n1,2\n", "expected the columns state,action,value"),
        (load_q, "state,action,value\n0,0,1\n0,1,2\n1,0,3\n", r"no entry for \(1, 1\)"),
        (load_policy, "state,action\n0,0\n0,1\n1,0\n", "already has an entry"),
        (load_policy, "[0, 7]", "unknown action for state 1"),
        (load_policy, "[[0.5, 0.4], 0]", "sum to 9/10"),
    ],
)
def test_refusals(file, load, content, message):
    with pytest.raises(eb.InvalidInput, match=rf"table\.\w+: .*{message}"):
        load(MODEL, file(content))
