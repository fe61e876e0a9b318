"""How good a constant is: the least one, a better one, or a model that attains it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from exactbound import progress
from exactbound.claims.givens import Givens
from exactbound.claims.instance import Example
from exactbound.claims.kernel.forms import NOTHING, UNIT, Form, of, top
from exactbound.claims.kernel.meaning import (
    Fact,
    facts,
    meaning,
)
from exactbound.claims.kernel.proof import Theorem
from exactbound.claims.results import Step
from exactbound.claims.search.attainer import Attainer
from exactbound.claims.search.constants import Bound, least_bound
from exactbound.claims.search.instances import atoms_in
from exactbound.claims.search.prover import Prover, gaps, provable, scalars_in
from exactbound.claims.search.refuter import Refuter, round_discounts
from exactbound.claims.search.small_model import LARGER, SMALL, TINY, Shape
from exactbound.errors import OutOfTime
from exactbound.numbers.interval import TYPICAL, sign_of, where
from exactbound.syntax.tree import Node, node

SECONDS_FOR_A_CONSTANT = 3.0  # the right constant is a courtesy, and must not hold up a verdict


def derive_bound(givens: Givens, statement: Node) -> Step:
    target = top(meaning(statement.args[0]))
    units = scalars_in([target, *(fact.form for fact in givens.assumed)])
    step = Step(
        statement,
        "unknown",
        "no upper bound in the scalars of the givens was found: there may be none",
    )
    if _is_unbounded(givens, target, units):
        return replace(step, reason="no upper bound in the scalars of the givens exists")
    first = givens.depth(target)
    with suppress(OutOfTime):
        for depth in (first, first + 1):  # an example that attains a bound shows it is least
            bound = least_bound(givens.assumed, target, units, givens.within, depth)
            if bound and (found := _with_bound(givens, step, target, bound)).best != step.best:
                step = replace(found, verdict="proved", reason=None, theorems=found.best_theorems)
                if (step := with_tightness(givens, step)).tight:
                    break
    if step.verdict == "unknown":
        progress.seconds_left()
    return step


def with_right_constant(givens: Givens, step: Step, provers: Sequence[Prover]) -> Step:
    """Add the least bound of the claimed form, and the γ for which the claimed one holds."""
    if len(provers) == 1 and (best := _least_of_same_form(givens, provers[0].goal)):
        target, bound = best
        step = _with_bound(givens, step, target, bound)
        enough = []
        for interval, form in bound:
            inside = [interval]
            for k in (provers[0].goal.form + target - form).terms.values():
                inside = where(k, lambda sign: sign >= 0, inside)
            enough += inside
        if not provers[0].deepen(enough, range(givens.depth(target) + 1)):
            provers[0].learn_from(theorem.proofs[0] for theorem in step.best_theorems)
            provers[0].cover(enough, 0)
    holds_on = tuple(
        part for whole in givens.within for part in whole.without(gaps(provers, givens.within))
    )
    Theorem(givens.statements, step.statement, tuple(p.proof(holds_on) for p in provers), holds_on)
    return replace(step, holds_on=holds_on)


def with_tightness(givens: Givens, step: Step) -> Step:
    if len(goals := facts(step.theorems[0].statement)) != 1:
        return step
    for shapes in (TINY, SMALL, LARGER[:3]):
        if not goals[0].strict and (found := _attaining(givens, step.theorems, shapes)):
            return replace(step, tight=True, example=found)
        is_claimed = shapes is TINY and not step.best
        if is_claimed and (better := _better(givens, step, goals[0])) is not None:
            return better
    return step


def _least_of_same_form(givens: Givens, goal: Fact) -> tuple[Form, Bound] | None:
    target, units = _target_and_units(goal.form)
    if not target.terms or goal.form == -target or _is_unbounded(givens, target, units):
        return None
    bound = least_bound(givens.assumed, target, units, givens.within, givens.depth(goal.form))
    return None if bound is None else (target, bound)


def _is_unbounded(givens: Givens, target: Form, units: Sequence[Form]) -> bool:
    """Whether some model has target > 0 with all units 0, and can be scaled up at will."""
    forms = [target, *(fact.form for fact in givens.assumed if fact.form.constant is None)]
    if any(atom.kind in ("one", "product", "inverse") for atom in atoms_in(forms)):
        return False
    zero = givens.fold(NOTHING)
    with_no_units = [
        *givens.statements,
        *(node("relation", "=", givens.fold(unit), zero) for unit in units),
    ]
    refuter = Refuter(
        with_no_units, node("relation", "<=", givens.fold(target), zero), givens.kinds
    )
    gammas = round_discounts(givens.within)[:1]
    return refuter.search(TINY + SMALL[:1], gammas, tidy=False) is not None


def _with_bound(givens: Givens, step: Step, target: Form, bound: Bound) -> Step:
    left = step.statement.args[0] if step.statement.op == "bound" else _written(givens, target)
    formulas = tuple((interval, givens.fold(form)) for interval, form in bound)
    theorems = []
    for interval, right in formulas:
        if (theorem := givens.proved(node("relation", "<=", left, right), interval)) is None:
            return step
        theorems.append(theorem)
    return replace(step, best=formulas, target=left, best_theorems=tuple(theorems))


def _written(givens: Givens, target: Form) -> Node:
    """max(V* − V^π) reads better on the left of a bound as V* − V^π."""
    atom = next(iter(target.terms))
    return givens.fold(atom.args[0] if atom.kind == "top" and target == of(atom) else target)


def _attaining(
    givens: Givens, theorems: Sequence[Theorem], shapes: Sequence[Shape]
) -> Example | None:
    """An example for the widest part of the range, if every part has one."""
    examples = []
    for theorem in theorems:
        goal = facts(theorem.statement)[0].form
        target, units = _target_and_units(goal)
        if not (claimed := goal + target).terms or not target.terms:
            return None
        sizes = [givens.fold(form) for form in (*units, claimed)]
        # An example in which no unit is zero says more, so the tiny shapes try only for that.
        attempts = [tuple(sizes)] + [tuple(sizes[-1:])] * (shapes is not TINY)
        for interval in theorem.within or givens.within:
            for wanted in dict.fromkeys(attempts):
                attainer = Attainer(
                    givens.statements, theorem.statement, wanted, givens.kinds, interval
                )
                if found := attainer.search(shapes):
                    examples.append((not interval.is_point, found))
                    break
            else:
                if not interval.is_point:
                    return None
    return max(examples, key=lambda pair: pair[0])[1] if examples else None


def _better(givens: Givens, step: Step, goal: Fact) -> Step | None:
    """The step with a constant that is nowhere worse than the claimed one, and not the same."""
    best = None
    with suppress(OutOfTime), progress.time_limit(SECONDS_FOR_A_CONSTANT):
        best = _least_of_same_form(givens, goal)
    if best is None:
        return None
    target, bound = best
    gains = [(interval, goal.form + target - form) for interval, form in bound]
    if not all(provable(givens.assumed, Fact(gain), [interval], 0) for interval, gain in gains):
        return None
    if all(part.is_point or provable(givens.assumed, Fact(-gain), [part]) for part, gain in gains):
        return None
    improved = _with_bound(givens, step, target, bound)
    return replace(improved, tight=False) if improved.best else None


def _target_and_units(goal: Form) -> tuple[Form, list[Form]]:
    """Read `goal >= 0` as target <= Σ constant * unit. A span counts as one unit."""
    target, units = NOTHING, []
    lowered = [atom for atom, k in goal.terms.items() if atom != UNIT and sign_of(k, TYPICAL) == -1]
    lowered = [atom for atom in lowered if of(atom).has_tables] or lowered
    for atom, k in goal.terms.items():
        mirror = atom._replace(args=(-atom.args[0],)) if atom.kind == "top" else None
        if atom == UNIT:
            continue
        if atom in lowered:
            target -= of(atom).times(k)
        elif mirror is None or goal.terms.get(mirror) != k:
            units.append(of(atom))
        elif of(atom) + of(mirror) not in units:
            units.append(of(atom) + of(mirror))
    return target, units
