"""The short cut for a few tidy rows must give what the general steps give, errors included."""

import random
from fractions import Fraction as F

import pytest

import exactbound as eb
from exactbound.model import tidy
from tests import oracle


def outcome(rows):
    try:
        mdp = eb.MDP.from_transitions(rows, "9/10")
    except eb.InvalidInput as error:
        return str(error)
    model, dynamics = mdp.structure, mdp.dynamics
    arrays = model.action, model.terminal, dynamics.first_pair, dynamics.first_entry
    described = [(a.tolist(), a.dtype, a.flags.writeable) for a in (*arrays, dynamics.successor)]
    return (
        described,
        list(mdp.exact_rows()),
        mdp.states,
        model.rounding,
        model.transition_reward is None,
    )


def with_one(column, change):
    def spoil(rows, at):
        rows[at] = (*rows[at][:column], change(rows[at][column]), *rows[at][column + 1 :])

    return spoil


def split(rows, at, share=F(1, 2)):
    x, a, y, p, reward = rows[at]
    rows[at : at + 1] = [(x, a, y, p * share, reward), (x, a, y, p * (1 - share), reward)]


def as_floats(rows, _):
    rows[:] = [(*row[:3], float(row[3]), float(row[4]) / 10) for row in rows]


SPOILERS = {
    "nothing": lambda rows, at: None,
    "floats": as_floats,
    "a row dropped": list.pop,
    "a row moved": lambda rows, at: rows.insert(0, rows.pop(at)),
    "a row twice": lambda rows, at: rows.insert(at, rows[at]),
    "a row split": split,
    "a negative share": lambda rows, at: split(rows, at, 2),
    "a state without rows": lambda rows, at: rows.append((99, 0, 98, 1, 0)),
    "a zero": lambda rows, at: rows.append((*rows[-1][:2], 99, 0, rows[-1][4])),
    "another state": with_one(0, lambda x: x + 1),
    "another action": with_one(1, lambda a: a - 1),
    "another successor": with_one(2, lambda y: y + 1),
    "a sum that is not 1": with_one(3, lambda p: p / 2),
    "a rounded sum": with_one(3, lambda p: float(p) + 2**-53),
    "two rewards": with_one(4, lambda r: r + 1),
    "an odd float": with_one(4, lambda _: 2**0.5),
}


@pytest.mark.parametrize("spoiler", SPOILERS)
def test_the_short_cut_changes_nothing(spoiler, monkeypatch):
    rng, models = random.Random(0), []
    for states in (1, 2, 3, 4) * 10:
        rows = sorted(oracle.rows_of(oracle.random_model(rng, states)))
        SPOILERS[spoiler](rows, rng.randrange(len(rows)))
        models.append(rows)
    quick = list(map(outcome, models))
    monkeypatch.setattr(tidy, "MOST_ROWS", 0)
    assert quick == list(map(outcome, models))


def test_tidy_rows_do_take_the_short_cut(monkeypatch):
    monkeypatch.delattr("exactbound.model.build.distributions")
    rows = [("a", "go", "a", "1/3", 2), ("a", "go", "b", "2/3", 2), ("b", "go", "a", 1, 0)]
    assert str(eb.MDP.from_transitions(rows, "1/2").successors("a", "go")) == "{'a': 1/3, 'b': 2/3}"
