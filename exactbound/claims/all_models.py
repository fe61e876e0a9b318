"""Decide one statement for all MDPs. Cheap searches go first, and each kind of evidence is checked
by its own judge: proofs by the kernel, examples by exact evaluation."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from exactbound import progress
from exactbound.claims.folding import Folding
from exactbound.claims.instance import Example
from exactbound.claims.kernel.forms import NOTHING, UNIT, Form, of, top
from exactbound.claims.kernel.meaning import (
    Fact,
    assumptions,
    discounts,
    divisors,
    facts,
    meaning,
    sign_statement,
)
from exactbound.claims.kernel.proof import Theorem
from exactbound.claims.language.claim import Claim
from exactbound.claims.results import Step
from exactbound.claims.search.attainer import Attainer
from exactbound.claims.search.constants import Bound, least_bound
from exactbound.claims.search.instances import DEPTHS, atoms_in, quick_depth
from exactbound.claims.search.prover import FALSE, TYPICAL, Prover, provable, scalars_in
from exactbound.claims.search.refuter import Refuter, round_discounts
from exactbound.claims.search.small_model import Shape
from exactbound.errors import InvalidClaim, OutOfTime, Undecided
from exactbound.numbers.formula import brief_range
from exactbound.numbers.interval import Interval, sign_of, where
from exactbound.syntax.tree import Node, node

_SECONDS_FOR_A_CONSTANT = 3.0  # the right constant is a courtesy, and must not hold up a verdict
_TINY = (Shape((3,)), Shape((2, 2)))
_SMALL = (Shape((2, 1, 1)), Shape((2, 2, 1)), Shape((2, 2, 2)))
_LARGER = (
    Shape((3, 3)),
    Shape((2, 2), mixed=True),
    Shape((2, 2, 2, 2)),
    Shape((3, 3, 3)),
    Shape((2,) * 5),
)


class AllModels:
    """The givens of one claim, and what follows from them."""

    def __init__(self, claim: Claim) -> None:
        self.claim, self.givens, self.kinds = claim, claim.givens, claim.names()
        self.assumed = assumptions(claim.givens)
        self.within = discounts(self.assumed)

    @cached_property
    def fold(self) -> Folding:
        return Folding.like(self.claim.nodes())

    def nonzero_divisors(self) -> tuple[Theorem, ...]:
        """The sign of each divisor that is more than a function of γ. Refuses a possible zero."""
        theorems = []
        for divisor in divisors([*self.givens, *self.claim.steps]):
            if (constant := meaning(divisor).constant) is not None:
                if not (zeros := where(constant, lambda sign: sign == 0, self.within)):
                    continue
                fault = f"is zero for {brief_range('gamma', zeros[0])}"
            elif theorem := self._proved(sign_statement(divisor, ">")) or self._proved(
                sign_statement(divisor, "<")
            ):
                theorems.append(theorem)
                continue
            else:
                fault = "may be zero"
            advice = "multiply through, or add a given that rules this out"
            raise self.claim.source.error(f"this divisor {fault}: {advice}", divisor.start)
        return tuple(theorems)

    def _proved(self, statement: Node, part: Interval | None = None) -> Theorem | None:
        """A theorem on all the range or on a part of it, without looking for a counter-example."""
        provers, within = (
            [Prover(self.assumed, goal) for goal in facts(statement)],
            [part] if part else self.within,
        )
        if not all(any(prover.cover(within, depth) for depth in DEPTHS) for prover in provers):
            return None
        proofs = tuple(prover.proof(within) for prover in provers)
        return Theorem(self.givens, statement, proofs, (part,) if part else None)

    def proves(self, statement: Node) -> Theorem | None:
        with suppress(InvalidClaim, Undecided):
            self.nonzero_divisors()
            return None if self.contradictory else self._proved(statement)
        return None

    @cached_property
    def contradictory(self) -> bool:
        return bool(self.assumed) and provable(self.assumed, FALSE, self.within, self._depth())

    def _depth(self, *about: Form) -> int:
        return quick_depth([*about, *(fact.form for fact in self.assumed)])

    def decide(self, statement: Node, *, thorough: bool) -> Step:
        """Only a thorough decision asks whether a proved bound is tight."""
        if not self.within:
            reason = (
                "the givens contradict 0 <= gamma < 1 or each other; gamma = 1 needs a model line"
            )
            return Step(statement, "unknown", reason)
        if self.contradictory:
            return Step(statement, "unknown", "the givens contradict each other")
        if statement.op == "bound":
            return self._derive(statement)
        step = self._show(statement)
        if step.verdict == "proved" and thorough:
            with suppress(OutOfTime):
                return self._with_tightness(step)
        return step

    def _show(self, statement: Node) -> Step:
        provers = [Prover(self.assumed, goal) for goal in facts(statement)]
        refuter = Refuter(self.givens, statement, self.kinds)
        step = Step(statement, "unknown", "neither a proof nor a small counter-example was found")
        rounds = [(DEPTHS[:2], _TINY), (DEPTHS[2:3], _SMALL), (DEPTHS[3:], _LARGER)]
        forms = [fact.form for fact in (*self.assumed, *facts(statement))]
        if any(atom.kind in ("product", "inverse") for atom in atoms_in(forms)):
            rounds = [(DEPTHS[:3], _TINY)]  # z3 is slow on products, and larger models are hopeless
            advice = "no rule looks into a product of unknowns, so try a number in place of one"
            step = replace(step, reason=f"{step.reason}; {advice}")
        for depths, shapes in rounds:
            if all([any(p.cover(self.within, depth) for depth in depths) for p in provers]):  # noqa: C419
                proofs = tuple(prover.proof(self.within) for prover in provers)
                return Step(
                    statement, "proved", theorems=(Theorem(self.givens, statement, proofs),)
                )
            found = refuter.search(shapes, round_discounts(self._gaps(provers)))
            if shapes is _TINY:
                with suppress(OutOfTime), progress.time_limit(_SECONDS_FOR_A_CONSTANT):
                    step = self._with_right_constant(step, provers)
                if found is None and step.holds_on:  # the constants' gap says where to look
                    found = refuter.search(shapes, round_discounts(self._gaps(provers)))
            if found is not None:
                return replace(step, verdict="refuted", reason=None, example=found)
        return step

    def _gaps(self, provers: Sequence[Prover]) -> list[Interval]:
        return [gap for prover in provers for gap in prover.gaps(self.within)]

    def _with_right_constant(self, step: Step, provers: Sequence[Prover]) -> Step:
        """Add the least bound of the claimed form, and the γ for which the claimed one holds."""
        if len(provers) == 1 and (best := self._least_of_same_form(provers[0].goal)):
            target, bound = best
            step = self._with_bound(step, target, bound)
            enough = []
            for interval, form in bound:
                inside = [interval]
                for k in (provers[0].goal.form + target - form).terms.values():
                    inside = where(k, lambda sign: sign >= 0, inside)
                enough += inside
            if not any(provers[0].cover(enough, depth) for depth in range(self._depth(target) + 1)):
                provers[0].learn_from(theorem.proofs[0] for theorem in step.best_theorems)
                provers[0].cover(enough, 0)
        holds_on = tuple(
            part for whole in self.within for part in whole.without(self._gaps(provers))
        )
        Theorem(self.givens, step.statement, tuple(p.proof(holds_on) for p in provers), holds_on)
        return replace(step, holds_on=holds_on)

    def _least_of_same_form(self, goal: Fact) -> tuple[Form, Bound] | None:
        target, units = _target_and_units(goal.form)
        if not target.terms or goal.form == -target or self._is_unbounded(target, units):
            return None
        bound = least_bound(self.assumed, target, units, self.within, self._depth(goal.form))
        return None if bound is None else (target, bound)

    def _is_unbounded(self, target: Form, units: Sequence[Form]) -> bool:
        """Whether some model has target > 0 with all units 0, and can be scaled up at will."""
        forms = [target, *(fact.form for fact in self.assumed if fact.form.constant is None)]
        if any(atom.kind in ("one", "product", "inverse") for atom in atoms_in(forms)):
            return False
        zero = self.fold(NOTHING)
        givens = [*self.givens, *(node("relation", "=", self.fold(unit), zero) for unit in units)]
        refuter = Refuter(givens, node("relation", "<=", self.fold(target), zero), self.kinds)
        gammas = round_discounts(self.within)[:1]
        return refuter.search(_TINY + _SMALL[:1], gammas, tidy=False) is not None

    def _with_bound(self, step: Step, target: Form, bound: Bound) -> Step:
        left = step.statement.args[0] if step.statement.op == "bound" else self._written(target)
        formulas = tuple((interval, self.fold(form)) for interval, form in bound)
        theorems = []
        for interval, right in formulas:
            if (theorem := self._proved(node("relation", "<=", left, right), interval)) is None:
                return step
            theorems.append(theorem)
        return replace(step, best=formulas, target=left, best_theorems=tuple(theorems))

    def _written(self, target: Form) -> Node:
        """max(V* − V^π) reads better on the left of a bound as V* − V^π."""
        atom = next(iter(target.terms))
        return self.fold(atom.args[0] if atom.kind == "top" and target == of(atom) else target)

    def _derive(self, statement: Node) -> Step:
        target = top(meaning(statement.args[0]))
        units = scalars_in([target, *(fact.form for fact in self.assumed)])
        step = Step(
            statement,
            "unknown",
            "no upper bound in the scalars of the givens was found: there may be none",
        )
        if self._is_unbounded(target, units):
            return replace(step, reason="no upper bound in the scalars of the givens exists")
        first = self._depth(target)
        with suppress(OutOfTime):
            for depth in (first, first + 1):  # an example that attains a bound shows it is least
                bound = least_bound(self.assumed, target, units, self.within, depth)
                if bound and (found := self._with_bound(step, target, bound)).best != step.best:
                    step = replace(
                        found, verdict="proved", reason=None, theorems=found.best_theorems
                    )
                    if (step := self._with_tightness(step)).tight:
                        break
        if step.verdict == "unknown":
            progress.seconds_left()
        return step

    def _with_tightness(self, step: Step) -> Step:
        if len(goals := facts(step.theorems[0].statement)) != 1:
            return step
        for shapes in (_TINY, _SMALL, _LARGER[:3]):
            if not goals[0].strict and (found := self._attaining(step.theorems, shapes)):
                return replace(step, tight=True, example=found)
            is_claimed = shapes is _TINY and not step.best
            if is_claimed and (better := self._better(step, goals[0])) is not None:
                return better
        return step

    def _attaining(self, theorems: Sequence[Theorem], shapes: Sequence[Shape]) -> Example | None:
        """An example for the widest part of the range, if every part has one."""
        examples = []
        for theorem in theorems:
            goal = facts(theorem.statement)[0].form
            target, units = _target_and_units(goal)
            if not (claimed := goal + target).terms or not target.terms:
                return None
            sizes = [self.fold(form) for form in (*units, claimed)]
            for interval in theorem.within or self.within:
                for wanted in dict.fromkeys(
                    [tuple(sizes), tuple(sizes[-1:])] if shapes is not _TINY else [tuple(sizes)]
                ):
                    attainer = Attainer(
                        self.givens, theorem.statement, wanted, self.kinds, interval
                    )
                    if found := attainer.search(shapes):
                        examples.append((not interval.is_point, found))
                        break
                else:
                    if not interval.is_point:
                        return None
        return max(examples, key=lambda pair: pair[0])[1] if examples else None

    def _better(self, step: Step, goal: Fact) -> Step | None:
        """The step with a constant that is nowhere worse than the claimed one, and not the same."""
        best = None
        with suppress(OutOfTime), progress.time_limit(_SECONDS_FOR_A_CONSTANT):
            best = self._least_of_same_form(goal)
        if best is None:
            return None
        target, bound = best
        gains = [(interval, goal.form + target - form) for interval, form in bound]
        if not all(provable(self.assumed, Fact(gain), [interval], 0) for interval, gain in gains):
            return None
        if all(
            part.is_point or provable(self.assumed, Fact(-gain), [part]) for part, gain in gains
        ):
            return None
        improved = self._with_bound(step, target, bound)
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
