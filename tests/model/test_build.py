"""Building a model from rows: what is accepted, what is refused, and what rounding may change."""

import copy
import dataclasses
import pickle
import re
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

import exactbound as eb
from tests import oracle

ROWS = [
    ("s1", "stay", "s1", "1/2", 5),
    ("s1", "stay", "s2", "1/2", 5),
    ("s1", "go", "s2", 1, 10),
    ("s2", "rest", "s2", 1, -1),
]
R = sp.Rational


def one_row(probabilities, gamma="1/2", **options):
    """State 0 leads to the terminal states 1, 2, ..."""
    rows = [(0, "a", y, p, 1) for y, p in enumerate(probabilities, 1)]
    return eb.MDP.from_transitions(rows, gamma, terminal=[row[2] for row in rows], **options)


def chances(mdp):
    return list(map(oracle.fraction, mdp.successors(0, "a").values()))


def test_actions_differ_by_state():
    mdp = eb.MDP.from_transitions(iter(ROWS), "0.95")
    assert (mdp.actions("s1"), mdp.actions("s2")) == (("stay", "go"), ("rest",))
    assert (mdp.gamma, mdp.reward("s1", "go"), mdp.notice) == (R(19, 20), 10, None)


def test_repeated_rows_add_their_probabilities_and_weight_their_rewards():
    rows = [(0, 0, 0, "1/4", 8), (0, 0, 1, "1/2", 0), (0, 0, 0, "1/4", 4), (0, 0, 2, 0, 99)]
    mdp = eb.MDP.from_transitions(rows, 0, terminal=[1, 2])
    assert list(mdp.transitions()) == [(0, 0, 0, R(1, 2), 6), (0, 0, 1, R(1, 2), 0)]
    assert mdp.reward(0, 0) == 3


def test_a_terminal_state_is_a_loop_that_pays_nothing():
    mdp = one_row([1])
    assert (mdp.terminal, mdp.successors(1, "stay"), mdp.reward(1, "stay")) == ((1,), {1: 1}, 0)


@pytest.mark.parametrize(
    ("names", "order"),
    [
        (["b", "a"], ["b", "a"]),
        ([10, 2], [2, 10]),
        ([3, 1, "end"], [1, 3, "end"]),
        ([np.int64(1), np.float64(0)], [0, 1]),
        ([(1, 1), (0, 1)], [(1, 1), (0, 1)]),
    ],
)
def test_ids_stand_in_numerical_order_and_names_in_order_of_appearance(names, order):
    states = eb.MDP.from_transitions([(x, "a", x, 1, 0) for x in names], 0).states
    assert repr(list(states)) == repr(order)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "no transitions"),
        ([(0, 0, 0, 1)], "row 1 is .*expected state"),
        ([(0, 0, 0, 1, 0), "abcde"], "row 2 is"),
        ([(0, 0, 0, "1/2", 1)], "state 0, action 0: probabilities sum to 1/2, short by 1/2"),
        ([(0, 0, 0, 2, 0), (0, 0, 0, -1, 0)], "probability -1 is negative"),
        ([(0, 0, 0, 1, float("nan"))], "state 0, action 0, reward: nan"),
        ([(0, 0, 1, 1, 0)], "state 1 has no transitions"),
        ([("s", 0, "S", 1, 0)], "'S' has no transitions: it differs from 's' only by case"),
        ([(0, 0, "0", 1, 0)], "both names"),
        ([([0], 0, 0, 1, 0)], "no usable name"),
        ([(0, None, 0, 1, 0)], "missing"),
    ],
)
def test_faulty_rows_are_refused_by_place_and_cause(rows, message):
    with pytest.raises(eb.InvalidInput, match=message):
        eb.MDP.from_transitions(rows, "1/2")


def test_a_terminal_state_may_not_have_rows():
    with pytest.raises(eb.InvalidModel, match="'s2' is terminal, but has transitions"):
        eb.MDP.from_transitions(ROWS, 0, terminal="s2")


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (0.99, "99/100"),
        (np.float32(0.99), "99/100"),
        (1 - 1e-12, "0.999999999999"),
        (1 - 2**-53, Fraction(1 - 2**-53)),
        (np.float32(1 - 2**-24), Fraction(1 - 2**-24)),
        (1.0, 1),
        ("1 - 1e-20", 1 - Fraction(1, 10**20)),
    ],
)
def test_a_discount_never_snaps_to_one(given, meant):
    assert oracle.fraction(one_row([1], given).gamma) == Fraction(meant)


@pytest.mark.parametrize("given", [-0.1, "3/2", 1 + 2**-52, None, "2*gamma", float("nan"), True])
def test_a_discount_outside_its_range_is_refused(given):
    with pytest.raises(eb.InvalidInput, match="gamma"):
        one_row([1], given)


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ([0.33333333333333337, 0.3333333333333333, 0.33333333333333337], ["1/3"] * 3),
        (["0.3333333333333333"] * 3, ["1/3"] * 3),
        (["0.3333333333"] * 3, ["0.3333333334", "0.3333333333", "0.3333333333"]),
        ([0.9999, 1 - 0.9999], ["0.9999", "0.0001"]),
        ([1 - 1e-7, 1e-7], ["0.9999999", "1e-7"]),
        (["1", "1e-400"], [1 - Fraction("1e-400"), "1e-400"]),
        ([1.0, 1e-300], [1 - Fraction(1e-300), Fraction(1e-300)]),
        (np.float32([0.1, 0.2, 0.7]), ["0.1", "0.2", "0.7"]),
        (["1/3", 1 / 3, np.float32(1 / 3)], ["1/3"] * 3),
    ],
)
def test_a_row_that_misses_one_by_rounding_is_mended(given, meant):
    mdp = one_row(given)
    assert chances(mdp) == list(map(Fraction, meant))
    assert "largest change" in mdp.notice


@pytest.mark.parametrize(
    "given",
    [
        ["0.333"] * 3,
        ["0.3333333"] * 3,
        [0.5, 0.5 - 1e-12],
        ["1/2", Fraction(1, 2) - Fraction(1, 10**30)],
        np.float32([0.5, 0.4999]),
        [0.0],
        ["1e400"],
    ],
)
def test_any_other_row_is_refused(given):
    with pytest.raises(eb.InvalidModel, match="state 0, action 'a': probabilities sum to"):
        one_row(given)


@pytest.mark.parametrize("kind", [np.float64, np.float32])
@pytest.mark.parametrize("concentration", [1, 0.02])
def test_the_largest_entry_takes_the_remainder(kind, concentration):
    rng = np.random.default_rng(1)
    for p in rng.dirichlet(np.full(6, concentration), 60).astype(kind):
        expected = [Fraction(x) for x in p.tolist()]
        expected[p.argmax()] += 1 - sum(expected)
        assert chances(one_row(p, floats="binary")) == [x for x in expected if x]


def test_floats_that_are_exact_draw_no_notice():
    assert one_row([0.5, 0.25, 0.25], 0.75).notice is None
    assert one_row([0.5 + 2**-40, 0.5 - 2**-40], 0.9, floats="binary").notice is None
    # Alone, the first would be read as 1/3. The row is whole as it stands, so nothing moves.
    p = round(2**53 / 3) / 2**53
    assert one_row([p, 2**-30, 1 - p - 2**-30]).notice is None


@pytest.mark.parametrize("kind", [np.float64, np.float32])
@pytest.mark.parametrize("seed", range(12))
def test_the_notice_bounds_how_far_values_moved(kind, seed):
    rng = np.random.default_rng(seed)
    P = (
        rng.dirichlet(np.ones(3), (2, 3))
        if seed % 2
        else rng.multinomial(7, [1 / 3] * 3, (2, 3)) / 7
    )
    P, gamma = P.astype(kind), kind([0.3, 0.9, 0.999][seed % 3])
    rewards = (rng.integers(-99, 99, (3, 2)) / 10 * 1000 ** (seed % 4)).astype(kind)
    mdp = eb.MDP.from_mdptoolbox(P, rewards, gamma)
    as_given = [
        [(Fraction(r), list(enumerate(map(Fraction, P[a, x].tolist())))) for a, r in enumerate(row)]
        for x, row in enumerate(rewards.tolist())
    ]
    given = oracle.optimal_values(as_given, Fraction(float(gamma)))
    moved = max(
        abs(u - v) for u, v in zip(given, oracle.fractions(eb.solve(mdp).values), strict=True)
    )
    change, bound = map(Fraction, re.findall(r"\d[\d.]*(?:e[+-]\d+)?", mdp.notice))
    assert 0 < moved <= bound
    for x, a, y, p, _ in mdp.transitions():
        assert abs(oracle.fraction(p) - Fraction(float(P[a, x, y]))) <= change


def test_the_notice_claims_no_bound_where_none_is_proved():
    assert "no bound" in one_row([0.1, 0.9], 1).notice


def test_symbolic_rows_are_distributions_on_all_their_range():
    p = sp.Symbol("p", positive=True)
    assert one_row([p, 1 - p], parameters={p: (0, 1)}).successors(0, "a") == {1: p, 2: 1 - p}
    with pytest.raises(eb.InvalidModel, match=r"at least 0 for all p in \[0, 2\]"):
        one_row(["p", "1 - p"], parameters={"p": (0, 2)})
    with pytest.raises(eb.InvalidModel, match="short by"):
        one_row(["p", "0.999999999999 - p"], parameters={"p": (0, "1/2")})


def test_rounded_rows_may_stand_beside_symbolic_ones():
    rows = [(0, 0, 0, "p", 0), (0, 0, 1, "1 - p", 0), *[(1, 0, 1, "0.3333333333", 0)] * 3]
    mdp = eb.MDP.from_transitions(rows, 0, parameters={"p": (0, 1)})
    assert mdp.successors(1, 0) == {1: 1}


def test_a_parameter_may_be_given_a_value():
    mdp = one_row(["p", "1 - p"], parameters={"p": "1/4"})
    assert (chances(mdp), mdp.symbols) == ([Fraction(1, 4), Fraction(3, 4)], ())


def test_substitution_keeps_the_order_of_actions():
    rows = [(0, "a", 0, 1, 0), (1, "b", 1, 1, "p"), (1, "c", 1, 1, 5), (0, "c", 0, 1, 0)]
    mdp = eb.MDP.from_transitions(rows, 0, parameters={"p": (0, 1)})
    assert eb.solve(mdp).q_values.at("1/2")[1] == {"b": R(1, 2), "c": 5}


def test_substitution_where_repeated_rows_vanish():
    rows = [(0, 0, 0, "p/2", 1), (0, 0, 0, "q/2", 3), (0, 0, 1, "1 - p/2 - q/2", 0)]
    mdp = eb.MDP.from_transitions(rows, 0, terminal=[1], parameters={"p": (0, 1), "q": (0, 1)})
    assert (mdp.subs({"p": 0, "q": 0}).reward(0, 0), mdp.subs({"p": 1, "q": 1}).reward(0, 0)) == (
        0,
        2,
    )


@pytest.mark.parametrize(
    "mdp",
    [
        eb.MDP.from_transitions(ROWS, eb.gamma, minimize=True, notes={"source": "a book"}),
        one_row(np.random.default_rng(0).dirichlet(np.ones(4)), 0.9),
        one_row(["p*q", "1 - p*q"], parameters={"p": "(0, 1]", "q": (0, 1)}),
    ],
)
def test_a_model_survives_pickling_even_after_use(mdp):
    values = dict(eb.solve(mdp).values)
    for twin in (pickle.loads(pickle.dumps(mdp)), copy.deepcopy(mdp)):
        assert (twin, hash(twin), twin.notice, twin.notes) == (
            mdp,
            hash(mdp),
            mdp.notice,
            mdp.notes,
        )
        assert dict(eb.solve(twin).values) == values


def test_a_model_is_immutable_and_owns_its_numbers():
    P, rewards = np.full((1, 2, 2), 0.5), np.array([np.pi, np.e])
    mdp = eb.MDP.from_mdptoolbox(P, rewards, 0.5)
    before = list(mdp.transitions())
    for array in (P, rewards, *mdp.to_mdptoolbox()):
        array[:] = 7
    assert list(mdp.transitions()) == before
    with pytest.raises(dataclasses.FrozenInstanceError):
        mdp.minimize = True
    with pytest.raises(TypeError):
        mdp.notes["source"] = "another"


def test_repr_builds_the_same_model():
    mdp = one_row(["p", "1 - p"], "symbolic", parameters={"p": "(0, 1]"}, minimize=True)
    assert eval(repr(mdp), {"MDP": eb.MDP}) == mdp


def test_a_table_under_test_is_read_bit_for_bit():
    mdp = eb.MDP.from_transitions(ROWS, 0)
    for table in ([0.1, "0.1"], {"s2": Fraction(1, 10), "s1": 0.1}):
        assert oracle.fractions(eb.value_table(mdp, table)) == [Fraction(0.1), Fraction(1, 10)]
    assert eb.value_table(mdp, np.float32([0.1, 1]))["s1"] == R(13421773, 2**27)


def test_a_q_table_by_pairs_even_where_states_are_pairs():
    rows = [((0, 0), "up", (0, 1), 1, 0), ((0, 0), "down", (0, 1), 1, 0)]
    mdp = eb.MDP.from_transitions(rows, 0, terminal=[(0, 1)])
    by_pair = {((0, 1), "up"): 3, ((0, 0), "down"): 2, ((0, 0), "up"): 1}
    for table in (by_pair, {(0, 0): {"down": 2, "up": 1}, (0, 1): {"stay": 3}}):
        assert list(eb.q_table(mdp, table).values()) == [1, 2, 3]
    with pytest.raises(eb.InvalidTable, match="unknown action"):
        eb.q_table(mdp, {**by_pair, ((0, 0), "left"): 0})


def test_a_pole_on_the_range_is_refused_however_many_symbols():
    ranges = {f"p{i}": (0, 1) for i in range(30)}
    total = "+".join(ranges)
    assert len(eb.MDP.from_transitions([(0, 0, 0, 1, total)], 0, parameters=ranges).symbols) == 30
    with pytest.raises(eb.InvalidModel, match="not shown to be defined"):
        eb.MDP.from_transitions([(0, 0, 0, 1, f"({total})/(1 - 2*p0)")], 0, parameters=ranges)


@pytest.mark.parametrize("largest", [10**6, 2**63, 10**30])
def test_many_ids_keep_their_values(largest):
    ids = [largest, *range(700, -3, -1)]
    mdp = eb.MDP.from_transitions([(x, 0, x, 1, x) for x in ids], 0)
    assert [(x, y, r) for x, _, y, _, r in mdp.transitions()] == [(x, x, x) for x in ids[::-1]]
