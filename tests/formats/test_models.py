"""JSON, npz and Gymnasium names; round trips; and how files are written."""

import io
import json
import pickle
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from numpy.lib import format as npy

import exactbound as eb
from exactbound.formats.files import write_whole
from exactbound.formats.json_model import from_document, to_document

SUFFIXES = ["json", "csv", "npz", "drn"]
ROWS = [(0, "go", 0, "1/3", "-5/7"), (0, "go", 1, "2/3", "-5/7"), (0, "quit", 1, 1, "0.25")]
PLAIN = eb.MDP.from_transitions(ROWS, "9/10", terminal=[1])
RICH = eb.MDP.from_transitions(
    [((0, 1), "go on", "é,\"", "p", "gamma"), ((0, 1), "go on", "end", "1 - p", 2),
     ("é,\"", 7, "end", 1, "1/p")],
    eb.gamma,
    terminal=["end", "unreached"],
    parameters={"p": "(0, 1]", "gamma": (0, "1/2")},
    minimize=True,
    notes={"source": "a book", "pages": [1, 2.5]},
)  # fmt: skip
P = np.array([[[0.5, 0.5], [0.8, 0.2]], [[0, 1], [0.1, 0.9]]])
R = np.array([[5, 10], [-1, 2]])


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load_json(text, *args, **options):
    Path("model.json").write_text(text)
    return eb.load("model.json", *args, **options)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    "mdp",
    [
        PLAIN,
        eb.MDP.from_transitions([(0, 0, 0, 1, sp.Rational(7**9000, 3**9500))], "1/2"),
        eb.MDP.from_mdptoolbox(np.random.default_rng(0).dirichlet([1, 1], (2, 2)), R * np.pi, 0.9),
        eb.MDP.from_transitions(
            [(0, 0, 0, "p^2/3", "-q/(1 + p)"), (0, 0, 1, "1 - p^2/3", "-q/(1 + p)")],
            "1/2",
            terminal=[1],
            parameters={"p": (0, 1), "q": (0, 1)},
        ),
    ],
    ids=["plain", "long numbers", "floats", "symbols"],
)
def test_round_trips_are_exact(mdp, suffix):
    limit = sys.get_int_max_str_digits()
    eb.save(mdp, f"model.{suffix}")
    back = eb.load(f"model.{suffix}", mdp.gamma, parameters=dict.fromkeys(mdp.symbols, (0, 1)))
    assert (back, back.states, back.notice) == (mdp, mdp.states, None)
    assert sys.get_int_max_str_digits() == limit


@pytest.mark.parametrize("suffix", ["json", "npz"])
def test_json_and_npz_keep_everything(suffix):
    assert eb.save(RICH, f"model.{suffix}") == []
    back = eb.load(f"model.{suffix}")
    assert (back, back.states, back.notes) == (RICH, RICH.states, RICH.notes)


def test_a_document_is_the_files_content():
    eb.save(RICH, "model.json")
    assert json.loads(Path("model.json").read_text("utf-8")) == to_document(RICH)
    assert from_document(to_document(RICH)) == RICH


def test_csv_and_drn_say_what_they_cannot_keep():
    mdp = RICH.with_gamma("1/4")
    both = ["the discount 1/4", "the range p in (0, 1]", "the notes"]
    only_csv = ["the terminal states that no row leads to", "the exact form of some names"]
    assert eb.save(mdp, "model.csv") == both + only_csv
    lost = eb.save(mdp, "model.drn")
    assert lost[:3] == both
    for what, words in zip(
        lost[3:], ("states", "action names", "rewards by", "costs"), strict=True
    ):
        assert words in what


def test_json_numbers_are_read_as_written():
    mdp = load_json('{"gamma": 0.99999999999999999999, "transitions": [[1.0, 0, 1, 1, 1e400]]}')
    assert (1 - mdp.gamma, mdp.reward(1, 0), mdp.notice) == (sp.Rational(1, 10**20), 10**400, None)
    long = load_json('{"gamma": 0, "transitions": [[0, 0, 0, 1, 1' + "0" * 5000 + "]]}")
    assert long.reward(0, 0) == 10**5000


def test_json_rows_may_be_records():
    row = {"reward": 3, "state": "s", "action": "a", "next_state": "s", "probability": 1}
    assert load_json(json.dumps({"transitions": [row]}), 0).reward("s", "a") == 3


def test_options_override_the_file():
    eb.save(RICH, "model.json")
    mdp = eb.load("model.json", "1/4", parameters={"p": "1/2"}, minimize=False)
    assert (mdp.symbols, mdp.minimize, mdp.reward((0, 1), "go on")) == ((), False, sp.S("9/8"))


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ('"gamma": 0, "gamma": 0.5', "duplicate key 'gamma'"),
        ('"gamma": 0, "format_version": 2', "reads version 1"),
        ('"gamma": 0, "minimise": true', 'write "minimize"'),
        ('"gamma": 0, "objective": "min"', "only be a note"),
        ('"gamma": 0, "minimize": "no"', "true or false"),
        ('"gamma": NaN', "not a finite number"),
        ('"gamma": 1e999999999', "limit"),
        ('"gamma": 0,', "line 1, column 13: not valid JSON"),
        ('"discount": 0.5', "no discount"),
        ('"gamma": 0, "parameters": {"p": [1, 0]}', "range of p is empty"),
        ('"gamma": 0, "note": ' + "[" * 100 + "]" * 100, "nested"),
        ('"note": ' + "[" * 100_000, "nested"),
    ],
    ids=lambda text: text[:36],
)
def test_json_refusals(members, message):
    with pytest.raises(eb.InvalidInput, match=rf"^model\.json: .*{message}"):
        load_json("{" + members + ', "transitions": [[0, 0, 0, 1, 0]]}')


def test_the_keys_of_an_npz_file_name_its_layout():
    Q, (a, x, y) = P.transpose(1, 0, 2), np.nonzero(P)
    pairs = {"s_indices": [0, 0, 1, 1], "a_indices": [0, 1, 0, 1]}
    listed = {"state": x, "action": a, "next_state": y, "probability": P[a, x, y]}
    for arrays in (
        {"P": P.astype(np.float32), "R": R, "gamma": np.float32(0.9)},
        {"R": R, "Q": Q, "beta": 0.9},
        {"R": R.ravel(), "Q": Q.reshape(4, 2), **pairs, "beta": 0.9},
        {**listed, "reward": R[x, a], "gamma": "9/10"},
    ):
        np.savez("model.npz", **arrays)
        assert eb.load("model.npz") == eb.MDP.from_mdptoolbox(P, R, 0.9)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"arr_0": P, "arr_1": R}, "name no layout"),
        ({"P": P, "R": R, "done": [0, 1]}, "'done'.* name no layout"),
        ({"P": P, "R": R, "gamma": 0.5, "beta": 0.9}, "several"),
        ({"P": P, "R": R, "gamma": [0.5, 0.9]}, "one value"),
        ({"P": P.astype(complex), "R": R}, "complex"),
    ],
)
def test_npz_refusals(arrays, message):
    np.savez("model.npz", **arrays)
    with pytest.raises(eb.InvalidInput, match=message):
        eb.load("model.npz", 0)


class _Touch:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_no_pickle_is_loaded():
    np.savez("model.npz", P=np.array([_Touch()]), R=R)
    Path("pickle.npz").write_bytes(pickle.dumps(_Touch()))
    for name, message in (("model.npz", "pickled"), ("pickle.npz", "not an .npz file")):
        with pytest.raises(eb.InvalidInput, match=message):
            eb.load(name, 0)
    assert not Path("unpickled").exists()


@pytest.mark.parametrize(
    ("shape", "message"), [((10**6,) * 3, "limit"), ((10**12, 0), "limit"), ((9, 9), "damaged")]
)
def test_a_declared_size_is_not_believed(shape, message):
    header = io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": shape})
    with zipfile.ZipFile("model.npz", "w") as archive:
        archive.writestr("P.npy", header.getvalue())
    with pytest.raises(eb.InvalidInput, match=message):
        eb.load("model.npz", 0)


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ("?map_name=8x8&is_slippery=false", 14),
        (",is_slippery=False", 6),
        (',desc=["SF","FG"],is_slippery=false', 2),
    ],
)
def test_gym_options(options, steps):
    mdp = eb.load("gym:FrozenLake-v1" + options, "1/2")
    assert eb.solve(mdp).values[0] == sp.Rational(1, 2 ** (steps - 1))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gym:Nowhere-v0", "doesn't exist"),
        ("gym:CartPole-v1", "not a finite MDP"),
        ("gym:FrozenLake-v1?colour=red", "colour"),
        ("gym:FrozenLake-v1?is_slippery=no", "true or false"),
        ("gym:Taxi-v4?fickle_passenger=true", "fickle"),
        ("gym:this:Env-v0", "expected gym:NAME"),
        ("model.xlsx", "CSV UTF-8"),
        ("model.nm", "export it with Storm"),
        ("absent.json", "no such file"),
    ],
)
def test_other_refusals(name, message):
    with pytest.raises(eb.InvalidInput, match=message):
        eb.load(name, 0)


def test_a_missing_extra_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(eb.MissingExtra, match="pip install gymnasium"):
        eb.load("gym:FrozenLake-v1", 0)


def test_an_interrupted_write_leaves_the_old_file(monkeypatch):
    def half(path, data):
        with path.open("wb") as file:
            file.write(data[:1])
        raise KeyboardInterrupt

    write_whole("out.txt", "old")
    monkeypatch.setattr(Path, "write_bytes", half)
    with pytest.raises(KeyboardInterrupt):
        write_whole("out.txt", "new")
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"out.txt": "old"}


def test_writing_keeps_a_link_and_the_permissions():
    Path("real").touch(0o600)
    Path("link").symlink_to("real")
    write_whole("link", "new")
    assert (Path("real").read_text(), Path("real").stat().st_mode & 0o777) == ("new", 0o600)
