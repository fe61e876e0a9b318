"""Find a model, in closed form in γ, that attains a bound.

z3 finds one at a single γ. Its choices (successors, policies, which entry is the largest) are
then fixed, and what is left is linear. Each unknown becomes a polynomial in γ, and each
inequality asks for non-negative Bernstein coefficients, so it holds on the whole range at once.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import highspy
import numpy as np
from gmpy2 import mpq

from exactbound import progress
from exactbound.claims.evaluation import is_strict
from exactbound.claims.instance import Exact, Example, ZeroDivisor
from exactbound.claims.kernel.forms import UNIT, Atom, Form, inverse, number, of
from exactbound.claims.search.prover import typical
from exactbound.claims.search.refuter import encode
from exactbound.claims.search.small_model import Shape, SmallModel, Solution, chosen, example
from exactbound.claims.search.smt import EFFORT, Term, any_of, negation
from exactbound.numbers.box import bernstein_matrix
from exactbound.numbers.interval import TYPICAL, Interval, signs
from exactbound.numbers.ratfunc import GAMMA, Number, over_common_denominator, substitute
from exactbound.numbers.rational import ONE, ZERO, Rational, to_flint
from exactbound.numbers.roots import enclosure
from exactbound.syntax.tree import Node

Sense = Literal["zero", "not negative", "positive inside", "positive"]

_SHARES = (TYPICAL, ONE * 58 / 61, ONE * 2 / 23)
_DEGREES = (0, 1, 2, 3, 5, 8, 13)


class _Linearised(SmallModel):
    """Entries are linear forms in the unknowns. Comparisons go as in `solution`, and are noted."""

    def __init__(self, shape: Shape, gamma: Rational, solution: Solution) -> None:
        super().__init__(shape, GAMMA)
        self._at, self._solution = {"gamma": gamma}, solution
        self.conditions: dict[tuple[Form, Sense], None] = {}

    def require(self, form: Form, sense: Sense) -> None:
        self.conditions[form, sense] = None

    def shadow(self, form: Form) -> Rational:
        """The form's value in the solution. Raises KeyError if it is not linear."""
        known = (k * (ONE if a == UNIT else self._solution[a.name]) for a, k in form.terms.items())
        return sum((substitute(x, self._at) for x in known), ZERO)

    def constant(self, x: Number) -> Form:
        return number(x)

    def unknown(self, name: str) -> Form:
        return of(Atom("real", "", name))

    def one_of(self, name: str, options: Sequence[Form]) -> Form:
        return options[chosen(self._solution, name, len(options))]

    def equate(self, a: Form, b: Form) -> None:
        self.require(a - b, "zero")

    def largest(self, entries: Sequence[Form]) -> Form:
        best = max(entries, key=self.shadow)
        for x in entries:
            self.require(best - x, "not negative")
        return best

    def reciprocal(self, x: Form, written: Node) -> Form:
        return inverse(x)


@dataclass
class Attainer:
    """Looks for a model where `statement` is an equality at some entry, and no `size` is zero."""

    givens: Sequence[Node]
    statement: Node
    sizes: Sequence[Node]
    kinds: Mapping[str, str]
    interval: Interval

    def search(self, shapes: Sequence[Shape]) -> Example | None:
        for shape in shapes:
            if self._solve(shape, TYPICAL) is None:
                continue
            for small in [*shape.smaller(), shape]:
                for candidate in self._closed_forms(small):
                    with suppress(ZeroDivisor):
                        if self._attains(candidate):
                            return candidate
        return None

    def _attains(self, candidate: Example) -> bool:
        """Exact evaluation, for every γ. The sizes may vanish at single points, such as γ = 0."""

        def verdict(exact: Exact) -> tuple[bool, bool]:
            sign = exact.order.sign
            is_met = all(map(exact.holds, self.givens)) and not sign(
                exact.order.least(exact.margins(self.statement))
            )
            return is_met, all(sign(exact(size)) for size in self.sizes)

        pieces = candidate.evaluate(verdict).items
        isolated = len(pieces) > 1
        return all(
            met and (sized or (isolated and where.is_point)) for where, (met, sized) in pieces
        )

    def _solve(self, shape: Shape, share: Rational) -> tuple[Rational, Solution] | None:
        if (gamma := typical(self.interval, share)) is None:
            return None
        model = encode(self.givens, shape, gamma)
        model.problem.require(any_of(map(Term.is_zero, model.margins(self.statement))))
        for size in self.sizes:
            model.problem.require(negation(model(size).is_zero()))
        solution = model.problem.solve(effort=EFFORT)
        return None if solution is None else (gamma, solution)

    def _closed_forms(self, shape: Shape) -> Iterator[Example]:
        for share in _SHARES:
            if (found := self._solve(shape, share)) is None:
                return
            gamma, solution = found
            if self.interval.is_point:
                yield example(shape, self.kinds, solution, solution, gamma)
                return
            with suppress(KeyError):  # a product of unknowns
                if values := self._lift(_Linearised(shape, gamma, solution), gamma):
                    yield example(shape, self.kinds, solution, values, GAMMA, self.interval)

    def _lift(self, model: _Linearised, gamma: Rational) -> dict[str, Number] | None:
        for given in self.givens:
            for margin in model.margins(given):
                model.require(margin, "positive" if is_strict(given) else "not negative")
        model.require(min(model.margins(self.statement), key=model.shadow), "zero")
        sizes = [form if model.shadow(form) > 0 else -form for form in map(model, self.sizes)]
        for size in sizes:
            model.require(size, "positive inside")
        # Constants are scaled by one more unknown, so that polynomials are enough.
        has_constants = any(UNIT in form.terms for form, _ in model.conditions)
        if has_constants:
            model.require(number(ONE), "positive")
        for degree in _DEGREES:
            if (
                values := _polynomials(list(model.conditions), self.interval, gamma, degree)
            ) is not None:
                first = sum((k * values[atom] for atom, k in sizes[0].terms.items()), ZERO)
                unit = values[UNIT] if has_constants else _without_zeros(first, self.interval)
                return {atom.name: x / unit for atom, x in values.items()}
        return None


def _without_zeros(x: Number, interval: Interval) -> Number:
    """x, to divide by so that it becomes 1, unless that would make a pole."""
    return x if signs(x, interval) == {1} else ONE


def _polynomials(
    conditions: Sequence[tuple[Form, Sense]], interval: Interval, gamma: Rational, degree: int
) -> dict[Atom, Number] | None:
    """Polynomials of this degree that meet the conditions, with few and small coefficients."""
    progress.seconds_left()
    hull = Interval(enclosure(interval.low, ONE / 1000)[0], enclosure(interval.high, ONE / 1000)[1])
    unknowns = list(dict.fromkeys(atom for form, _ in conditions for atom in form.terms))
    blocks, lower, upper = [], [], []
    for form, sense in conditions:
        rows = _coefficients(form, unknowns, hull, gamma, degree)
        floor = np.zeros(len(rows))
        if sense == "positive":
            floor[0], floor[-1] = interval.includes_low, interval.includes_high
        blocks.append(rows)
        lower += [*floor]
        upper += [0 if sense == "zero" else np.inf] * len(rows)
        if sense in ("positive", "positive inside"):
            blocks.append(rows.sum(axis=0, keepdims=True))
            lower.append(1)
            upper.append(np.inf)
    # V* and V^π follow from the rest, so they may be as complicated as they need.
    costs = np.repeat(
        [0.01 if atom.name.startswith("V^") else 1.0 for atom in unknowns], degree + 1
    )
    if (
        solution := _least_absolute(np.vstack(blocks), np.array(lower), np.array(upper), costs)
    ) is None:
        return None
    basis = [
        (hull.high - GAMMA) ** (degree - j) * (GAMMA - hull.low) ** j for j in range(degree + 1)
    ]
    exact = (mpq(Fraction(x).limit_denominator(10**5)) for x in solution)
    return {atom: sum((b * next(exact) for b in basis), ZERO) for atom in unknowns}


def _coefficients(
    form: Form, unknowns: list[Atom], hull: Interval, gamma: Rational, degree: int
) -> np.ndarray:
    """The matrix from the unknowns' Bernstein coefficients to those of the form's numerator."""
    polys, denominator = over_common_denominator(list(form.terms.values()), ("gamma",))
    own = max((poly.degree() for poly in polys), default=0)
    change = bernstein_matrix(hull, own).astype(float) * (
        1 if denominator(to_flint(gamma)) > 0 else -1
    )
    rows = np.zeros((own + degree + 1, len(unknowns), degree + 1))
    for atom, poly in zip(form.terms, polys, strict=True):
        factor = np.array([float(int(c)) for c in poly.coeffs()]) @ change[: poly.degree() + 1]
        for j in range(degree + 1):
            rows[j : j + own + 1, unknowns.index(atom), j] = factor
    return rows.reshape(len(rows), -1)


def _least_absolute(
    matrix: np.ndarray, lower: np.ndarray, upper: np.ndarray, costs: np.ndarray
) -> np.ndarray | None:
    """The x of least Σ cost |x| with lower <= matrix x <= upper."""
    both = np.hstack([matrix, -matrix])
    row, column = both.nonzero()
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    count = both.shape[1]
    highs.addVars(count, np.zeros(count), np.full(count, np.inf))
    highs.changeColsCost(
        count, np.arange(count, dtype=np.int32), np.concatenate([costs, costs * 1.01])
    )
    starts = row.searchsorted(np.arange(len(both))).astype(np.int32)
    highs.addRows(
        len(both), lower, upper, len(row), starts, column.astype(np.int32), both[row, column]
    )
    highs.run()
    if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    above, below = np.split(np.array(highs.getSolution().col_value), 2)
    return np.asarray(above - below)
