import pickle
from fractions import Fraction
from itertools import product

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import exactbound as eb
from proofs.tight_examples import examples, two_states
from tests import oracle
from tests.oracle import fractions
from tests.strategies import best_actions, cases, chosen, flat, minus, quick

kinds = st.sampled_from("VQ")


def certify(case, kind, mdp=None, **options):
    table = {"values": case.V} if kind == "V" else {"q": case.Q}
    return eb.certify(mdp or case.mdp, **table, **options)


def plain_residual(case, kind):
    """The residual and the greedy actions."""
    if kind == "V":
        ahead = oracle.lookahead(case.model, case.gamma, case.V)
        return minus(map(max, ahead), case.V), best_actions(ahead)
    ahead = oracle.lookahead(case.model, case.gamma, list(map(max, case.Q)))
    return minus(flat(ahead), flat(case.Q)), best_actions(case.Q)


def encloses(enclosure, values):
    return eb.at_most(enclosure.lower, values) and eb.at_most(values, enclosure.upper)


@quick
@given(cases(), kinds)
def test_greedy_policies_against_the_oracle(case, kind):
    report, (residual, greedy) = certify(case, kind), plain_residual(case, kind)
    epsilon, weight = max(map(abs, residual)), (case.gamma if kind == "V" else 1) / (1 - case.gamma)
    bounds = {"residual": 2 * weight * epsilon, "span": weight * (max(residual) - min(residual))}
    if max(residual) <= 0:
        bounds["one_sided"] = weight * epsilon
    assert (report.epsilon, report.bounds, report.bound) == (epsilon, bounds, min(bounds.values()))
    assert abs(report.residual[report.epsilon_at]) == epsilon
    assert report.bound_per_step == (1 - case.gamma) * report.bound

    best = oracle.optimal_values(case.model, case.gamma)
    earned = [oracle.policy_values(case.model, case.gamma, pi) for pi in product(*greedy)]
    worst = list(map(min, zip(*earned, strict=True)))
    assert report.loss == max(minus(best, worst)) <= report.bound
    assert report.loss == minus(best, worst)[report.loss_at]
    assert fractions(report.policy_values) == worst
    policy = list(report.worst_policy.values())
    assert all(a in actions for a, actions in zip(policy, greedy, strict=True))
    assert oracle.policy_values(case.model, case.gamma, policy) == worst
    assert set(report.attained) == {name for name, x in bounds.items() if x == report.loss}
    assert encloses(report.optimal_enclosure, best)
    assert encloses(report.policy_enclosure, worst)


@quick
@given(cases(), kinds, st.booleans())
def test_a_given_policy_gets_only_bounds_that_hold(case, kind, stochastic):
    _, greedy = plain_residual(case, kind)
    policy, is_greedy = case.policy, all(map(tuple.__contains__, greedy, case.policy))
    if stochastic:
        policy = [[Fraction(1, len(row))] * len(row) for row in case.Q]
        is_greedy = list(map(len, greedy)) == list(map(len, case.Q))
    report, earned = certify(case, kind, policy=policy), eb.evaluate(case.mdp, policy)
    assert report.is_greedy == is_greedy == ("span" in report.bounds)
    assert is_greedy or list(report.bounds) == ["any_policy"]
    best = oracle.optimal_values(case.model, case.gamma)
    assert report.loss == max(minus(best, fractions(earned))) <= report.bound
    assert report.bound == min(report.bounds.values())
    assert encloses(report.policy_enclosure, earned)


@quick
@given(cases())
def test_the_bound_for_any_policy(case):
    ahead = oracle.lookahead(case.model, case.gamma, case.V)
    gap = max(minus(map(max, ahead), case.V)) - min(minus(chosen(ahead, case.policy), case.V))
    assert certify(case, "V", policy=case.policy).bounds["any_policy"] == gap / (1 - case.gamma)


@quick
@given(cases(), kinds, st.booleans())
def test_costs_mirror_rewards(case, kind, own):
    rows = [(*row[:4], -row[4]) for row in oracle.rows_of(case.model)]
    costs = eb.MDP.from_transitions(rows, case.gamma, minimize=True)
    mirrored = case._replace(V=[-x for x in case.V], Q=[[-x for x in row] for row in case.Q])
    policy = case.policy if own else None
    one, other = certify(case, kind, policy=policy), certify(mirrored, kind, costs, policy=policy)
    assert (one.epsilon, one.bounds, one.loss) == (other.epsilon, other.bounds, other.loss)
    assert encloses(other.optimal_enclosure, eb.solve(costs).values)
    assert encloses(other.policy_enclosure, -one.policy_values)


@settings(quick, max_examples=50)
@given(cases(), kinds, st.booleans())
def test_pieces_agree_with_rational_reports(case, kind, own):
    policy = case.policy if own else None
    symbolic = certify(case, kind, case.mdp.with_gamma(eb.gamma), policy=policy)
    for gamma in {case.gamma, *(piece.rational_sample() for piece, _ in symbolic.outcomes.items)}:
        if gamma is not None:
            point = sp.Rational(str(gamma))
            plain = certify(case, kind, case.mdp.with_gamma(point), policy=policy)
            for field in ("epsilon", "bound", "loss"):
                assert getattr(symbolic, field).subs(eb.gamma, point) == getattr(plain, field)
            for name, bound in symbolic.bounds.items():
                assert bound.subs(eb.gamma, point) == plain.bounds[name]


@pytest.mark.parametrize("example", examples(), ids=lambda example: example.title)
def test_the_papers_examples_attain_their_bounds(example):
    report = eb.certify(example.table.mdp, example.table)
    assert ("one_sided" if example.needs_optimism else "residual") in report.attained
    assert report.worst_policy == example.policy


def test_a_tie_at_one_discount_is_a_piece_of_the_loss():
    # The actions tie where 1 = 2γ, and then the worse one counts.
    rows = [(0, "now", 2, 1, 1), (0, "later", 1, 1, 0), (1, "wait", 2, 1, 0)]
    report = eb.certify(eb.MDP.from_transitions(rows, eb.gamma, terminal=[2]), {0: 0, 1: 2})
    losses = [report.loss.subs(eb.gamma, sp.Rational(x)) for x in ("0.49", "0.5", "0.51")]
    assert losses == [0, 1, 1]
    with pytest.raises(eb.Undecided, match="changes at gamma = 1/2"):
        _ = report.worst_policy


def test_with_two_symbols_a_tie_at_the_edge_is_not_overlooked():
    table = ["1/(1 - gamma) + delta", "1/(1 - gamma)"]
    inside = eb.certify(two_states().with_parameters({"delta": "(0, 1/2)"}), table)
    assert inside.loss == 2 * eb.gamma / (1 - eb.gamma)
    closed = eb.certify(two_states().with_parameters({"delta": "[0, 1/2]"}), table)
    with pytest.raises(eb.Undecided, match="greedy at some points only"):
        _ = closed.loss


def test_terminal_states_count_in_the_span():
    rows = [("s", "stop", "end", 1, 2), ("s", "loop", "s", 1, 0)]
    report = eb.certify(eb.MDP.from_transitions(rows, "1/2", terminal=["end"]), {"s": 4})
    assert report.bounds["span"] == report.loss == 2


def test_no_discount_is_refused():
    mdp = eb.MDP.from_transitions([(0, 0, 1, 1, 1)], 1, terminal=[1])
    with pytest.raises(eb.InvalidInput, match="divide by 1 − γ"):
        eb.certify(mdp, [0, 0])


def test_bounds_need_no_solve(monkeypatch):
    monkeypatch.setattr("exactbound.bounds.loss.optimal", None)
    report = eb.certify(two_states().with_gamma("1/2"), [2, 2])
    assert eb.to_json(report.bounds_only())["loss"] is None
    assert "True loss" not in report._repr_markdown_() + eb.explain(report.bounds_only())
    assert repr(pickle.loads(pickle.dumps(report))) == "<Report: epsilon 1, loss at most 2>"
