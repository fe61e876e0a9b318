"""Whatever is in a file, a reader gives a true model or one line of ours. Nothing else."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import exactbound as eb
from exactbound.formats.tables import load_policy, load_q, load_values
from exactbound.model.build import COLUMNS

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)

ROWS = [(0, "a", 0, "1/4", 1), (0, "a", 1, "3/4", -2), (0, "b", 2, 1, "0.5"), (1, "a", 2, 1, 3)]
MODEL = eb.MDP.from_transitions(ROWS, "9/10", terminal=[2])
LOADERS = st.sampled_from([load_values, load_q, load_policy])
TABLES = [
    b"state,value\n0,1.5\n1,2\n",
    b"state,action,value\n0,a,1\n0,b,2\n1,a,3\n",
    b"state,a,b\n0,0.5,0.5\n1,1,\n",
    b"state,action\n0,a\n1,a\n",
]
WORDS = ["", "0", "1", "2", "a", "b", "p", "1/2", "-1", "1.0", "1e999", "gamma", "(0, 1]", "\ud800"]
PIECES = [*',;:"\n\t []{}()$@#/\0', *WORDS[:-1], "state", "action", "@model", "9" * 5000, "²"]

edits = st.lists(
    st.tuples(
        st.integers(0, 10_000),
        st.integers(0, 6),
        st.sampled_from(PIECES).map(str.encode) | st.binary(max_size=2),
    ),
    min_size=1,
    max_size=3,
)
json_values = st.recursive(
    st.sampled_from([None, True, 0, 1, 2, -1, 0.5, 1e300, *WORDS]) | st.floats(),
    lambda inner: (
        st.lists(inner, max_size=5) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=3)
    ),
    max_leaves=8,
)
any_arrays = arrays.arrays(
    st.sampled_from(["f8", "f2", "g", "i1", "u8", "?", "U2", "S2"]),
    arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=4),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


def edited(data, changes):
    for place, length, new in changes:
        at = place % (len(data) + 1)
        data = data[:at] + new + data[at + length :]
    return data


def check_model(path):
    try:
        mdp = eb.load(path, "1/2")
    except eb.InvalidInput as error:
        check_message(error, path)
    else:
        for x in mdp.states:
            for a in mdp.actions(x):
                assert sum(mdp.successors(x, a).values()) == 1
        eb.save(mdp, copy := path.with_name("copy.json"))
        assert eb.load(copy) == mdp


def check_table(load, path):
    try:
        table = load(MODEL, path)
    except eb.InvalidInput as error:
        check_message(error, path)
    else:
        assert len(eb.evaluate(MODEL, table) if load is load_policy else table) in (3, 4)


def check_message(error, path):
    assert str(error).startswith(f"{path}: ")
    assert "\n" not in str(error)
    assert len(str(error)) < len(str(path)) + 600


@pytest.mark.parametrize("suffix", ["json", "csv", "drn", "npz"])
@seeded
@given(changes=edits)
def test_damaged_model_files(folder, suffix, changes):
    eb.save(MODEL, path := folder / f"model.{suffix}")
    path.write_bytes(edited(path.read_bytes(), changes))
    check_model(path)


@seeded
@given(st.sampled_from(["parameters", "terminal", "transitions", "note", *range(5)]), json_values)
def test_any_json_in_any_place(folder, key, value):
    document = eb.to_json(MODEL)
    (document["transitions"][2] if isinstance(key, int) else document)[key] = value
    (path := folder / "model.json").write_text(json.dumps(document))
    check_model(path)


@seeded
@given(st.sampled_from(["written", "listed", "toolbox", "pairs"]), st.data())
def test_any_array_under_any_key(folder, layout, data):
    eb.save(MODEL, path := folder / "model.npz")
    with np.load(path) as saved:
        content = {
            "written": dict(saved),
            "listed": {key: saved[key] for key in (*COLUMNS, "terminal")},
            "toolbox": {"P": np.eye(2)[None], "R": np.ones(2), "minimize": True},
            "pairs": {"Q": np.eye(2), "R": np.ones(2), "s_indices": [0, 1], "a_indices": [0, 0]},
        }[layout]
    content[data.draw(st.sampled_from(sorted(content)))] = data.draw(any_arrays)
    np.savez(path, **content)
    check_model(path)


@seeded
@given(LOADERS, st.sampled_from(TABLES), edits)
def test_damaged_tables(folder, load, table, changes):
    (path := folder / "table.csv").write_bytes(edited(table, changes))
    check_table(load, path)


@seeded
@given(LOADERS, json_values | st.lists(json_values, min_size=2, max_size=3))
def test_any_json_as_a_table(folder, load, value):
    (path := folder / "table.json").write_text(json.dumps(value))
    check_table(load, path)


@seeded
@given(LOADERS, any_arrays, st.just([]) | edits)
def test_any_array_as_a_table(folder, load, array, changes):
    np.save(path := folder / "table.npy", array)
    path.write_bytes(edited(path.read_bytes(), changes))
    check_table(load, path)
