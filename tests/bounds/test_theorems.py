"""The paper's three lemmas and two theorems on random rational models, ties and γ = 0 included."""

from itertools import product

import pytest
from hypothesis import given

import exactbound as eb
from exactbound.render.reports import bound_formula
from exactbound.render.typesetting import Typesetter
from proofs.tight_examples import constant_q, constant_v
from tests.strategies import cases, quick


@quick
@given(cases())
def test_lemma_3_1(case):
    mdp, V, h = case.mdp, eb.value_table(case.mdp, case.V), 1 / (1 - case.gamma)
    own = eb.norm(eb.residual(mdp, V, policy=case.policy))
    assert eb.norm(V - eb.evaluate(mdp, case.policy)) <= own * h
    assert eb.norm(V - eb.solve(mdp).values) <= eb.norm(eb.residual(mdp, V)) * h


@quick
@given(cases())
def test_lemma_4_1(case):
    mdp = case.mdp
    distance = eb.norm(eb.q_table(mdp, case.Q) - case.other_Q)
    for policy in (None, case.policy):
        one, other = (eb.state_values(mdp, Q, policy) for Q in (case.Q, case.other_Q))
        assert eb.norm(one - other) <= distance


@quick
@given(cases())
def test_lemma_4_2(case):
    mdp, Q, h = case.mdp, eb.q_table(case.mdp, case.Q), 1 / (1 - case.gamma)
    own = eb.norm(eb.residual(mdp, Q, policy=case.policy))
    assert eb.norm(Q - eb.evaluate_q(mdp, case.policy)) <= own * h
    assert eb.norm(Q - eb.solve(mdp).q_values) <= eb.norm(eb.residual(mdp, Q)) * h


def check_theorem(table, weight):
    """Both bounds, for every greedy policy; the second on the table raised until it applies."""
    mdp = table.mdp
    best = eb.solve(mdp).values
    raised = table + max(eb.residual(mdp, table).values()) / (1 - mdp.gamma)
    assert eb.at_most(eb.backup(mdp, raised), raised)
    assert eb.at_most(best, raised if table.kind == "V" else eb.state_values(mdp, raised))
    for values, factor in ((table, 2), (raised, 1)):
        bound = factor * weight * eb.norm(eb.residual(mdp, values)) / (1 - mdp.gamma)
        for policy in product(*eb.greedy_actions(mdp, values).values()):
            assert eb.at_most(best - eb.evaluate(mdp, list(policy)), bound)


@quick
@given(cases())
def test_theorem_3_1(case):
    check_theorem(eb.value_table(case.mdp, case.V), case.gamma)


@quick
@given(cases())
def test_theorem_4_1(case):
    check_theorem(eb.q_table(case.mdp, case.Q), 1)


@pytest.mark.parametrize("table", [constant_v(0), constant_q(0)], ids=["V", "Q"])
@pytest.mark.parametrize("name", ["residual", "one_sided", "span", "any_policy"])
def test_the_checker_proves_each_formula_that_certify_prints(table, name):
    X, formula = table.kind, Typesetter()(bound_formula(eb.certify(table.mdp, table), name))
    givens = [f"eps = ||B{X} - {X}||"]
    givens += [f"pi greedy for {X}"] * (name != "any_policy")
    givens += [f"B{X} <= {X}"] * (name == "one_sided")
    claim = "".join(f"given {given}; " for given in givens) + f"show V^* - V^pi <= {formula}"
    assert eb.check(claim)[0].verdict == "proved"
