"""Large components, and numbers on which floats fail. Those may be slower, never wrong."""

import random
from fractions import Fraction as F

import pytest
from gmpy2 import mpq

import exactbound as eb
from benchmarks import families
from exactbound import progress
from exactbound.solvers import blocks, floating, optimal, refinement
from tests import oracle


def assert_optimal(model, gamma):
    """V = BV has one solution, so plain arithmetic can check a model too large to solve in it."""
    solution = eb.solve(eb.MDP.from_transitions(oracle.rows_of(model), gamma))
    values = [mpq(v.p, v.q) for v in solution.values.values()]
    assert [(v.p, v.q) for v in solution.values.values()] == [v.as_integer_ratio() for v in values]
    assert [max(row) for row in oracle.lookahead(model, gamma, values)] == values
    assert list(solution.optimal_actions.values()) == oracle.greedy_actions(model, gamma, values)


def paying(model, reward):
    return [[(reward(r), row) for r, row in actions] for actions in model]


@pytest.fixture
def refinement_only(monkeypatch):
    """Refinement falls back on flint, which would hide its faults."""
    by_flint = blocks._by_flint

    def small_only(system, right):
        assert len(right) < blocks._REFINE_FROM_STATES
        return by_flint(system, right)

    monkeypatch.setattr(blocks, "_by_flint", small_only)


@pytest.mark.parametrize("gamma", [F(9, 10), F(999_999, 10**6)])
@pytest.mark.parametrize("family", families.FAMILIES)
def test_every_family(family, gamma, refinement_only):
    states = {"dense": 50, "dyadic": 70}.get(family, 330)
    assert_optimal(paying(families.FAMILIES[family](states, 1), lambda r: 2 * r - 1), gamma)


@pytest.mark.parametrize("digits", [12, 18, 21, 23, 25, 60])
def test_probabilities_of_any_length(digits, refinement_only):
    tiny = F(1, 10**digits + 7)
    model = [
        [(r, [(y, p * (1 - tiny)) for y, p in row] + [(0, tiny)]) for r, row in actions]
        for actions in families.garnet(60)
    ]
    assert_optimal(model, F(99, 100))


def test_a_large_component_that_leads_into_another(refinement_only):
    downstream = paying(families.garnet(80), lambda r: r - F(2, 3))
    upstream = [
        [(r, [(y + 80, p * F(9, 10)) for y, p in row] + [(x, F(1, 10))]) for r, row in actions]
        for x, actions in enumerate(families.garnet(80, 1))
    ]
    assert_optimal(downstream + upstream, F(99, 100))


@pytest.mark.parametrize("states", [4, 60, 350])
@pytest.mark.parametrize("exponent", [-400, -320, -300, 300, 307, 400])
def test_rewards_at_the_ends_of_the_floats(states, exponent):
    assert_optimal(paying(families.queue(states), lambda r: -r * F(10) ** exponent), F(99, 100))


def test_huge_and_tiny_rewards_together():
    rng = random.Random(0)
    model = oracle.random_model(rng, 70)
    assert_optimal(paying(model, lambda r: r * F(10) ** rng.choice([-300, 300])), F(9, 10))


@pytest.mark.parametrize("states", [4, 60, 350])
@pytest.mark.parametrize("base", [0, 1, -1])
def test_near_ties(states, base):
    assert_optimal(paying(families.garnet(states), lambda r: base + r / 10**200), F(9, 10))


@pytest.mark.parametrize("family", ["garnet", "queue", "deterministic", "lake"])
@pytest.mark.parametrize(
    "gamma", [1 - F(1, 10**20), 1 - F(1, 10**12), F(1, 10**330), 0], ids=range(4)
)
def test_discounts_that_floats_cannot_hold(family, gamma):
    assert_optimal(families.FAMILIES[family](49, 0), gamma)


@pytest.mark.parametrize("family", ["garnet", "dyadic", "lake"])
@pytest.mark.parametrize("gamma", [1 - F(1, 10**20), 1 - F(1, 10**13)], ids=range(2))
def test_a_discount_next_to_1_needs_no_dense_solve(family, gamma, refinement_only):
    assert_optimal(paying(families.FAMILIES[family](60, 1), lambda r: 2 * r - 1), gamma)


def test_thousands_of_exact_ties():
    assert_optimal(paying(families.garnet(2000), lambda _: F(1, 3)), F(99, 100))


def test_ties_between_long_values_that_are_computed_apart():
    half = families.garnet(60)
    twins = [
        [(r, [(y + shift, p) for y, p in row]) for r, row in actions for shift in (0, 60)]
        for actions in half
    ]
    assert_optimal(twins + twins, F(99, 100))


@pytest.mark.parametrize(("step", "prize"), [(0, 1), (-1, 0)])
def test_news_travels_down_a_corridor_longer_than_floats_can_see(step, prize, monkeypatch):
    model = [[(step, [(max(x - 1, 0), 1)]), (step, [(x + 1, 1)])] for x in range(1500)]
    checks, check = [], optimal.advantages
    monkeypatch.setattr(optimal, "advantages", lambda *args: checks.append(1) or check(*args))
    assert_optimal([*model, [(prize, [(1500, 1)])]], F(1, 2))
    assert len(checks) < 10


def sweeps_to_solve(model, gamma):
    tasks = []
    with progress.listening(lambda task, *_: tasks.append(task)):
        assert_optimal(model, gamma)
    return tasks.count("guessing a policy")


def test_rounding_errors_in_walled_off_states_do_not_prolong_the_guess():
    assert 0 < sweeps_to_solve(families.lake(144, 7), F(99, 100)) < 100


def test_a_lock_is_opened_in_a_few_sweeps():
    rng = random.Random(0)
    model = [
        rng.sample([(F(x == 999), [(min(x + 1, 999), 1)]), (F(0), [(0, 1)])], 2)
        for x in range(1000)
    ]
    assert 0 < sweeps_to_solve(model, F(9, 10)) < 100


def test_a_tree_is_factored_and_its_short_values_are_found_early(refinement_only, monkeypatch):
    inner = [
        [(F(0), [(2 * x + 1, F(4, 5)), (2 * x + 2, F(1, 10)), (max(x - 1, 0) // 2, F(1, 10))])]
        for x in range(511)
    ]
    leaves = [[(F(x * x % 97), [(0, 1)])] for x in range(512)]
    tried, fractions = [], refinement._fractions
    monkeypatch.setattr(refinement, "_fractions", lambda e, n: tried.append(n) or fractions(e, n))
    monkeypatch.delattr(floating, "_by_series")
    assert_optimal(inner + leaves, F(9, 10))
    assert max(tried) < 2000  # the determinant's bound has over 5,000 bits


def test_a_float_solver_that_returns_no_numbers_is_survived(monkeypatch):
    monkeypatch.setattr("numpy.linalg.solve", lambda _, b: b * float("nan"))
    assert_optimal(families.garnet(20), F(99, 100))


def test_the_worst_guess_still_ends_at_the_optimum(monkeypatch):
    monkeypatch.setattr(optimal, "guess_policy", lambda d, _: (d.first_pair[1:] - 1, True))
    monkeypatch.setattr(optimal, "guess_again", lambda d, *_: d.first_pair[:-1])
    assert_optimal(families.garnet(80), F(99, 100))


def test_a_wrong_float_solver_is_caught(monkeypatch):
    monkeypatch.setattr("numpy.linalg.inv", lambda matrix: abs(matrix))
    assert_optimal(families.garnet(80), F(99, 100))
