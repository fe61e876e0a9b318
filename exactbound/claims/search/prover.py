"""Find a proof: solve at one γ, lift the weights to functions of γ, and cover the range."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from exactbound.claims.kernel.forms import Atom, Form, number, of
from exactbound.claims.kernel.meaning import Fact
from exactbound.claims.kernel.proof import (
    Argument,
    Cases,
    Proof,
    Split,
    Sum,
    Use,
    fact_of,
    requirements,
)
from exactbound.claims.kernel.rules import RULES
from exactbound.claims.search.instances import tables_for
from exactbound.claims.search.program import Program
from exactbound.claims.search.weights import Vector, at_gamma, combine, exact_support
from exactbound.numbers.column import Floats
from exactbound.numbers.interval import TYPICAL, Interval, where
from exactbound.numbers.ratfunc import RatFunc
from exactbound.numbers.rational import ONE, ZERO, Rational
from exactbound.numbers.roots import Point, Root, enclosure, roots_between

FALSE = Fact(number(-ONE))
_MAX_PARTS = 24
_STRICT = Atom("strict")  # counts the weight of the strict facts


def typical(interval: Interval, share: Rational = TYPICAL) -> Rational | None:
    """A γ in the interval that is unlikely to be special; None in one irrational point."""
    if interval.is_point:
        return interval.rational_sample()
    low, high = (
        _just_inside(end, interval) if isinstance(end, Root) else end
        for end in (interval.low, interval.high)
    )
    return low + (high - low) * share


def _just_inside(end: Root, interval: Interval) -> Rational:
    middle, width = interval.sample(), ONE
    while abs((point := enclosure(end, width)[end < middle]) - middle) < 1000 * width:
        width /= 1000
    return point


def givens_of(assumed: Sequence[Fact]) -> list[tuple[Use, Fact]]:
    """Those about γ alone have already narrowed its range, and can add nothing."""
    return [(Use("given", number=i), x) for i, x in enumerate(assumed) if x.form.constant is None]


def open_maximum(
    program: Program, point: Floats, forms: Sequence[Form], cases: Cases
) -> Atom | None:
    """A max(a, b) that the solution sets above both a and b, though the facts want it large."""
    for form in chain(forms, (a for a, _ in cases)):
        for atom, k in form.terms.items():
            if atom.kind == "larger" and not {atom.args, atom.args[::-1]} & set(cases):
                own, *sides = (program.value(x, point) for x in (of(atom), *atom.args))
                if (
                    own - max(sides) > 1e-6 * (1 + abs(own))
                    and program.value(Form({atom: k}), point) * own >= 0
                ):
                    return atom
    return None


@dataclass
class Prover:
    """Looks for proofs of one goal. It remembers what it has covered, and goes on from there."""

    assumed: Sequence[Fact]
    goal: Fact
    found: list[tuple[Interval, Argument]] = field(default_factory=list)
    hints: list[Use] = field(default_factory=list)  # instances that proved something similar
    _failed: set[tuple[Rational, int]] = field(default_factory=set)

    def gaps(self, within: Sequence[Interval]) -> list[Interval]:
        return [gap for whole in within for gap in whole.without(part for part, _ in self.found)]

    def cover(self, within: Sequence[Interval], depth: int) -> bool:
        """Cover what can be covered with tables of this depth; true if that is all of `within`."""
        for _ in range(_MAX_PARTS):
            # Where a coefficient of the goal changes sign, so may its truth.
            cells = [cell for gap in self.gaps(within) for cell in gap.cells(self._turning_points)]
            wide = [cell for cell in cells if not cell.is_point]
            if not any(self._advance(cell, within, depth) for cell in wide or cells):
                break
        return not self.gaps(within)

    def deepen(self, within: Sequence[Interval], depths: Iterable[int]) -> bool:
        """`cover` at one depth after another, until that is all of `within`."""
        return any(self.cover(within, depth) for depth in depths)

    @cached_property
    def _turning_points(self) -> list[Point]:
        polys = (k.num for k in self.goal.form.terms.values() if isinstance(k, RatFunc))
        return [root for poly in polys for root in roots_between(poly, ZERO, ONE)]

    def learn_from(self, proofs: Iterable[Proof]) -> None:
        """Try again with the rule instances of other proofs, where floats may have failed."""
        uses = (use for proof in proofs for _, argument in proof for use in uses_in(argument))
        self.hints += [use for use in uses if use.rule in RULES]
        self._failed.clear()

    def proof(self, within: Sequence[Interval]) -> Proof:
        """What was found, without parts that the others make needless, and without overlaps."""
        needed = list(self.found)
        for item in self.found:
            others = [other for other in needed if other is not item]
            if not any(whole.without(part for part, _ in others) for whole in within):
                needed = others
        parts: list[tuple[Interval, Argument]] = []
        for interval, argument in needed:
            outside = interval.without(within)
            parts += [(p, argument) for p in interval.without([*outside, *(q for q, _ in parts)])]
        return tuple(sorted(parts, key=lambda part: (part[0].low, not part[0].includes_low)))

    def _advance(self, gap: Interval, within: Sequence[Interval], depth: int) -> bool:
        gamma = typical(gap)
        if gamma is None or (gamma, depth) in self._failed:
            return False
        # Floats fail very near 1, where a proof found elsewhere often holds as well.
        for sample in [*[TYPICAL] * (gamma > 0.9999), gamma]:
            with suppress(ZeroDivisionError):
                if argument := self._argue_at(sample, depth, gap.is_point):
                    valid = self._validity(argument, within)
                    if gap.without(valid) != [gap]:
                        self.found += [(interval, argument) for interval in valid]
                        return True
        self._failed.add((gamma, depth))
        return False

    def _validity(self, argument: Argument, within: Sequence[Interval]) -> list[Interval]:
        valid = list(within)
        for value, allowed in dict.fromkeys(
            r[:2] for r in requirements(argument, self.assumed, self.goal)
        ):
            valid = where(value, allowed.__contains__, valid)
        return valid

    def _argue_at(self, gamma: Rational, depth: int, only_there: bool) -> Argument | None:
        about = [self.goal.form, *(fact.form for fact in self.assumed)]
        if (tables := tables_for(about, depth)) is None:
            return None
        program = Program(tables, about, gamma, thrifty=True)
        own = [(use, self._fact(use, ())) for use in (Use("denial"), Use("positive"))]
        with program.assuming([*givens_of(self.assumed), *own]):
            return self._argue(program, (), only_there)

    def _fact(self, use: Use, cases: Cases) -> Fact:
        return fact_of(use, self.assumed, self.goal, cases)[0]

    def _argue(self, program: Program, cases: Cases, only_there: bool) -> Argument | None:
        outcome = program.solve()
        if outcome is not None and outcome.bounded:
            support = [use for _, use in sorted(outcome.weights, key=lambda pair: -pair[0])]
            if lifted := self._lift(support, program.gamma, cases, only_there):
                return lifted
        if outcome is None or outcome.bounded or self.hints:
            uses = list(dict.fromkeys([*program.uses, *self.hints]))
            vectors = [self._vector(use, cases) for use in uses]
            if chosen := exact_support(vectors, {_STRICT: ONE}, program.gamma):
                return self._lift([uses[i] for i in chosen], program.gamma, cases, only_there)
        if outcome is None:
            return None
        wanted = [-self.goal.form, *(fact.form for fact in self.assumed)]
        if (atom := open_maximum(program, outcome.point, wanted, cases)) is None:
            return None
        arguments = []
        for pair in (atom.args, atom.args[::-1]):
            inner, case = (*cases, (pair[0], pair[1])), Use("case", pair)
            with program.assuming([(case, self._fact(case, inner))]):
                argument = self._argue(program, inner, only_there)
            if argument is None or case not in uses_in(argument):
                return argument
            arguments.append(argument)
        return Split(atom.args[0], atom.args[1], *arguments)

    def _vector(self, use: Use, cases: Cases) -> Vector:
        fact = self._fact(use, cases)
        return {**fact.form.terms, _STRICT: ONE} if fact.strict else fact.form.terms

    def _lift(
        self, support: list[Use], gamma: Rational, cases: Cases, only_there: bool
    ) -> Sum | None:
        vectors = [self._vector(use, cases) for use in support]
        weights = combine(
            [at_gamma(v, gamma) for v in vectors] if only_there else vectors, {_STRICT: ONE}
        )
        if weights is None or any(
            w < 0 for w in at_gamma(dict(enumerate(weights)), gamma).values()
        ):
            return None
        return Sum(tuple((w, use) for w, use in zip(weights, support, strict=True) if w))


def gaps(provers: Sequence[Prover], within: Sequence[Interval]) -> list[Interval]:
    return [gap for prover in provers for gap in prover.gaps(within)]


def uses_in(argument: Argument) -> Iterator[Use]:
    if isinstance(argument, Split):
        yield from chain(uses_in(argument.first), uses_in(argument.second))
    else:
        yield from (use for _, use in argument.terms)


def provable(
    assumed: Sequence[Fact], goal: Fact, within: Sequence[Interval], depth: int = 1
) -> bool:
    return Prover(assumed, goal).cover(within, depth)


def scalars_in(forms: Sequence[Form]) -> list[Form]:
    """The reals, and their products, of which the forms are linear combinations."""
    atoms = dict.fromkeys(atom for form in forms for atom in form.terms)
    whole = [of(a) for a in atoms if a.kind in ("product", "inverse") and not of(a).has_tables]
    parts = (arg for atom in atoms if of(atom) not in whole for arg in atom.args)
    reals = [of(atom) for atom in atoms if atom.kind == "real"]
    return list(dict.fromkeys([*reals, *whole, *(x for arg in parts for x in scalars_in([arg]))]))
