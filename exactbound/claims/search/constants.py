"""Find the least upper bound of a number, as a combination of given units such as ε."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce

from exactbound.claims.kernel.forms import UNIT, Form, combination, larger, number
from exactbound.claims.kernel.meaning import Fact
from exactbound.claims.kernel.proof import Cases, Use, fact_of
from exactbound.claims.search.instances import tables_for
from exactbound.claims.search.program import Program
from exactbound.claims.search.prover import (
    FALSE,
    Prover,
    givens_of,
    open_maximum,
    provable,
    typical,
)
from exactbound.claims.search.weights import at_gamma, combine
from exactbound.numbers.interval import TYPICAL, Interval
from exactbound.numbers.rational import ONE, Rational

Bound = list[tuple[Interval, Form]]  # a form for each part of the range of γ

_SHARES = (TYPICAL, ONE * 2 / 23, ONE * 58 / 61)  # where in a range to look
_ROUNDS = 4
_TARGET, _BOX = Use("target"), Use("box")


@dataclass
class _Search:
    assumed: Sequence[Fact]
    target: Form
    units: Sequence[Form]
    depth: int

    def candidates(self, gamma: Rational, only_there: bool) -> Iterator[Form]:
        """The best bound at this γ for each of several relative sizes of the units."""
        about = [self.target, *self.units, *(fact.form for fact in self.assumed)]
        if (tables := tables_for(about, self.depth)) is None:
            return
        program = Program(tables, about, gamma, thrifty=False)
        program.fix(UNIT, 1.0, 1.0)
        with program.assuming([*givens_of(self.assumed), (_TARGET, Fact(self.target, True))]):
            for sizes in self._sizes():
                box = [
                    (_BOX, Fact(number(size) - unit.times(ONE * sign)))
                    for unit, size in zip(self.units, sizes, strict=True)
                    for sign in (1, -1)
                ]
                with program.assuming(box):
                    cases = self._cases(program, (), only_there)
                if cases:
                    yield from _dominant(cases, self.assumed, gamma)

    def _sizes(self) -> Iterator[list[Rational]]:
        plain = [ONE + ONE * i / 7 for i in range(len(self.units))]
        yield plain
        forms = [self.target, *(fact.form for fact in self.assumed if fact.form.constant is None)]
        has_constant = any(UNIT in inner.terms for form in forms for inner in form.within())
        for factor in (ONE / 500, ONE * 500):
            if has_constant and plain:
                yield [size * factor for size in plain]
            for i in range(len(plain) if len(plain) > 1 else 0):
                yield [size * factor if i == j else size for j, size in enumerate(plain)]

    def _cases(
        self, program: Program, cases: Cases, only_there: bool
    ) -> list[tuple[float, Form]] | None:
        """The optimum and its bound in each case; None if there is no bound."""
        if (outcome := program.solve()) is None:
            return []
        wanted = [self.target, *([] if outcome.bounded else (fact.form for fact in self.assumed))]
        if (atom := open_maximum(program, outcome.point, wanted, cases)) is None:
            support = [use for _, use in outcome.weights if use not in (_TARGET, _BOX)]
            bound = (
                self._lift(support, program.gamma, cases, only_there) if outcome.bounded else None
            )
            return None if bound is None else [(outcome.t, bound)]
        found = []
        for pair in (atom.args, atom.args[::-1]):
            inner, case = (*cases, (pair[0], pair[1])), Use("case", pair)
            with program.assuming([(case, fact_of(case, self.assumed, FALSE, inner)[0])]):
                part = self._cases(program, inner, only_there)
            if part is None:
                return None
            found += part
        return found

    def _lift(
        self, support: list[Use], gamma: Rational, cases: Cases, only_there: bool
    ) -> Form | None:
        """Solve target + Σ w fact = Σ c unit for the w and the c."""
        units = [*self.units, number(ONE)]
        forms = [-fact_of(use, self.assumed, FALSE, cases)[0].form for use in support]
        vectors = [f.terms for f in (*forms, *units, self.target)]
        if only_there:
            vectors = [at_gamma(vector, gamma) for vector in vectors]
        weights = combine(vectors[:-1], vectors[-1])
        return (
            None if weights is None else combination(zip(weights[len(forms) :], units, strict=True))
        )


def _dominant(
    cases: list[tuple[float, Form]], assumed: Sequence[Fact], gamma: Rational
) -> Iterator[Form]:
    """The largest of the cases' bounds."""
    bounds = list(dict.fromkeys(form for _, form in sorted(cases, key=lambda case: -case[0])))
    here = [Interval(gamma, gamma)]
    yield reduce(larger, _unsurpassed(bounds, lambda a, b: provable(assumed, Fact(b - a), here, 0)))


def _unsurpassed(forms: list[Form], is_surpassed: Callable[[Form, Form], bool]) -> list[Form]:
    kept: list[Form] = []
    for form in forms:
        if not any(is_surpassed(form, other) for other in kept):
            kept = [*(other for other in kept if not is_surpassed(other, form)), form]
    return kept


def least_bound(
    assumed: Sequence[Fact],
    target: Form,
    units: Sequence[Form],
    within: Sequence[Interval],
    depth: int,
) -> Bound | None:
    """The least bound on `target` that the rules give on all of `within`, if there is one."""
    search, provers = _Search(assumed, target, units, depth), dict[Form, Prover]()
    gaps = list(within)
    for _ in range(_ROUNDS):
        known = len(provers)
        for gap in gaps:
            for gamma in dict.fromkeys(typical(gap, share) for share in _SHARES):
                with suppress(ZeroDivisionError):
                    for form in search.candidates(gamma, gap.is_point) if gamma is not None else ():
                        if form not in provers:
                            provers[form] = Prover(assumed, Fact(form - target))
                            provers[form].deepen(within, range(depth + 1))
        covered = [part for prover in provers.values() for part, _ in prover.found]
        if not (gaps := [gap for whole in within for gap in whole.without(covered)]):
            return _least_of(provers, assumed, within)
        if len(provers) == known:
            break
    return None


def _least_of(
    provers: dict[Form, Prover], assumed: Sequence[Fact], within: Sequence[Interval]
) -> Bound:
    holes = {form: prover.gaps(within) for form, prover in provers.items()}
    below = {(a, b): Prover(assumed, Fact(b - a)) for a in provers for b in provers if a != b}
    for prover in below.values():
        prover.cover(within, 0)
    parts = [
        *(gap for gaps in holes.values() for gap in gaps),
        *(g for p in below.values() for g in p.gaps(within)),
    ]
    cuts = [end for part in parts for end in (part.low, part.high)]
    cells = [cell for whole in within for cell in whole.cells(cuts)]

    def least_in(cell: Interval, preferred: Sequence[Form]) -> list[Form]:
        valid = [f for f in dict.fromkeys([*preferred, *provers]) if not provers[f].gaps([cell])]
        return _unsurpassed(valid, lambda a, b: not below[b, a].gaps([cell]))

    # At a single point, several forms agree: take a neighbour's, so that the parts join up.
    wide = {i: least_in(cell, []) for i, cell in enumerate(cells) if not cell.is_point}
    bound: Bound = []
    for i, cell in enumerate(cells):
        forms = wide.get(i) or least_in(cell, [*wide.get(i - 1, []), *wide.get(i + 1, [])])
        for near in (wide.get(i - 1), wide.get(i + 1)) if cell.is_point else ():
            if near and set(forms) <= set(near) and not any(provers[f].gaps([cell]) for f in near):
                forms = near
                break
        form = -reduce(larger, (-f for f in forms))
        if bound and bound[-1][1] == form and bound[-1][0].touches(cell):
            cell = bound.pop()[0].through(cell)
        bound.append((cell, form))
    return bound
