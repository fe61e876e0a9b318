"""The strategies and the corpus."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

import exactbound as eb
from exactbound.testing import hard_case, hard_cases, mdps, policies
from exactbound.testing.corpus import FAMILIES
from tests import oracle

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
searching = settings(seeded, max_examples=2000)


def gaps(mdp):
    """How much worse each action is than the best of its state."""
    solution = eb.solve(mdp)
    return [solution.values[x] - q for (x, _), q in solution.q_values.items()]


def assert_exact_in_float32(mdp):
    P, R = (array.astype(np.float32) for array in mdp.to_mdptoolbox())
    assert eb.MDP.from_mdptoolbox(P, R, np.float32(float(mdp.gamma)), floats="binary") == mdp


@seeded
@given(mdps())
def test_drawn_models_are_exact_in_float32(mdp):
    assert_exact_in_float32(mdp)


@seeded
@given(mdps(min_states=7, max_actions=2, max_successors=2, min_gamma=0.99, max_gamma=0.995))
def test_limits_are_kept(mdp):
    P, R = mdp.to_mdptoolbox()
    assert len(R) >= 7 and R.shape[1] <= 2 and (P > 0).sum(axis=2).max() <= 2
    assert Fraction(99, 100) <= mdp.gamma <= Fraction(199, 200)


@seeded
@given(mdps(tol=1e-8))
def test_a_tolerance_leaves_out_what_float64_cannot_do(mdp):
    assert 64 * eb.norm(eb.solve(mdp).values) / 2**53 / (1 - mdp.gamma) <= 1e-8


FEATURES = {
    "tie": lambda mdp: gaps(mdp).count(0) > len(mdp.states),
    "near tie": lambda mdp: any(0 < gap < 1e-5 for gap in gaps(mdp)),
    "gamma is 0": lambda mdp: mdp.gamma == 0,
    "gamma near 1": lambda mdp: mdp.gamma > 0.999,
    "absorbing": lambda mdp: len(mdp.states) > 3 and mdp.to_mdptoolbox()[0][:, 3, 3].min() == 1,
    "badly scaled": lambda mdp: (
        (R := abs(mdp.to_mdptoolbox()[1])).max() > 1e6 * R[R > 0].min(initial=np.inf)
    ),
}


@pytest.mark.parametrize("feature", FEATURES.values(), ids=FEATURES)
def test_the_strategy_reaches(feature):
    quick = settings(searching, phases=[Phase.generate])
    assert feature(find(mdps(min_gamma=0), feature, settings=quick))


def test_hypothesis_shrinks_to_a_tiny_model():
    found = find(mdps(), lambda mdp: min(eb.solve(mdp).values.values()) < 0, settings=searching)
    assert found == eb.MDP.from_transitions([(0, 0, 0, 1, -1)], gamma="1/2")


@seeded
@given(st.data(), mdps(), st.booleans())
def test_no_drawn_policy_beats_the_optimum(data, mdp, stochastic):
    policy = data.draw(policies(mdp, stochastic=stochastic))
    assert eb.at_most(eb.evaluate(mdp, policy), eb.solve(mdp).values)


def test_the_corpus_has_every_family_under_distinct_names():
    cases = hard_cases()
    assert {case.name.partition("@")[0] for case in cases} == set(FAMILIES)
    assert len({case.name for case in cases}) == len(cases)
    for case in cases:
        assert_exact_in_float32(case.mdp)


@pytest.mark.parametrize("tol", ["1e-9", "1e-3", "7"])
def test_aimed_models_lose_just_more_than_the_tolerance(tol):
    aimed = [case.mdp for case in hard_cases(tol=tol) if "17/16" in case.reason]
    assert len(aimed) >= 12
    for mdp in aimed:
        worst = min(eb.evaluate(mdp, [a] * len(mdp.states))[0] for a in (0, 1))
        assert 1 < oracle.fraction(eb.solve(mdp).values[0] - worst) / Fraction(tol) < 1.1


@pytest.mark.parametrize("gamma", [Fraction(1, 3), Fraction(999, 1000)])
def test_the_tight_examples_attain_the_papers_bounds(gamma):
    factors = {"v": 2 * gamma, "v_optimistic": gamma, "q": 2, "q_optimistic": 1}
    for name, factor in factors.items():
        case = hard_case(f"tight_{name}", gamma)
        report = eb.certify(case.mdp, case.table)
        assert report.loss == factor * report.epsilon / (1 - gamma) > 0


def test_two_ranges_changes_its_policy_twice():
    best = [eb.solve(hard_case("two_ranges", g).mdp).policy[0] for g in ("0.3", "0.5", "0.7")]
    assert best == [0, 1, 0]


def test_an_unknown_family_is_refused():
    with pytest.raises(eb.InvalidInput, match="unknown family 'chain': there are"):
        hard_case("chain", 0.5)
