"""Decide one statement for all MDPs. Cheap searches go first, and each kind of evidence is checked
by its own judge: proofs by the kernel, examples by exact evaluation."""

from contextlib import suppress
from dataclasses import replace

from exactbound import progress
from exactbound.claims.givens import Givens
from exactbound.claims.kernel.meaning import (
    facts,
)
from exactbound.claims.kernel.proof import Theorem
from exactbound.claims.results import Step
from exactbound.claims.search.instances import DEPTHS, atoms_in
from exactbound.claims.search.prover import Prover, gaps
from exactbound.claims.search.refuter import Refuter, round_discounts
from exactbound.claims.search.small_model import LARGER, SMALL, TINY
from exactbound.claims.sharpness import (
    SECONDS_FOR_A_CONSTANT,
    derive_bound,
    with_right_constant,
    with_tightness,
)
from exactbound.errors import OutOfTime
from exactbound.syntax.tree import Node


def decide_for_all(givens: Givens, statement: Node, *, thorough: bool) -> Step:
    """Only a thorough decision asks whether a proved bound is tight."""
    if not givens.within:
        reason = "the givens contradict 0 <= gamma < 1 or each other; gamma = 1 needs a model line"
        return Step(statement, "unknown", reason)
    if givens.contradictory:
        return Step(statement, "unknown", "the givens contradict each other")
    if statement.op == "bound":
        return derive_bound(givens, statement)
    step = _show(givens, statement)
    if step.verdict == "proved" and thorough:
        with suppress(OutOfTime):
            return with_tightness(givens, step)
    return step


def _show(givens: Givens, statement: Node) -> Step:
    provers = [Prover(givens.assumed, goal) for goal in facts(statement)]
    refuter = Refuter(givens.statements, statement, givens.kinds)
    step = Step(statement, "unknown", "neither a proof nor a small counter-example was found")
    rounds = [(DEPTHS[:2], TINY), (DEPTHS[2:3], SMALL), (DEPTHS[3:], LARGER)]
    forms = [fact.form for fact in (*givens.assumed, *facts(statement))]
    if any(atom.kind in ("product", "inverse") for atom in atoms_in(forms)):
        rounds = [(DEPTHS[:3], TINY)]  # z3 is slow on products, and larger models are hopeless
        advice = "no rule looks into a product of unknowns, so try a number in place of one"
        step = replace(step, reason=f"{step.reason}; {advice}")
    for depths, shapes in rounds:
        if all([p.deepen(givens.within, depths) for p in provers]):  # noqa: C419
            proofs = tuple(prover.proof(givens.within) for prover in provers)
            return Step(
                statement, "proved", theorems=(Theorem(givens.statements, statement, proofs),)
            )
        found = refuter.search(shapes, round_discounts(gaps(provers, givens.within)))
        if shapes is TINY:
            with suppress(OutOfTime), progress.time_limit(SECONDS_FOR_A_CONSTANT):
                step = with_right_constant(givens, step, provers)
            if found is None and step.holds_on:  # the constants' gap says where to look
                found = refuter.search(shapes, round_discounts(gaps(provers, givens.within)))
        if found is not None:
            return replace(step, verdict="refuted", reason=None, example=found)
    return step
