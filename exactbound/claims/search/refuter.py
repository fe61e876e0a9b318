"""Find a counter-example that can be checked by hand: small, in round numbers, without ties."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, combinations

from gmpy2 import mpq

from exactbound.claims.evaluation import action_values, is_strict
from exactbound.claims.instance import Example, ZeroDivisor
from exactbound.claims.search.prover import typical
from exactbound.claims.search.small_model import Encoded, Shape, Solution, example
from exactbound.claims.search.smt import EFFORT, Term, all_of, any_of, negation
from exactbound.numbers.interval import Interval
from exactbound.numbers.rational import ONE, ZERO, Rational, decimal
from exactbound.numbers.roots import enclosure
from exactbound.syntax.tree import Node

_FAMILIAR = tuple(ONE * p / q for p, q in ((1, 2), (9, 10), (1, 10), (99, 100)))
_SIZES = (1, 2, 5, 20)  # of the whole numbers to try


def holds(model: Encoded, statement: Node) -> str:
    return all_of(x.at_least_zero(is_strict(statement)) for x in model.margins(statement))


def encode(givens: Sequence[Node], shape: Shape, gamma: Rational) -> Encoded:
    model = Encoded(shape, gamma)
    for given in givens:
        model.problem.require(holds(model, given))
    return model


def round_discounts(gaps: Sequence[Interval]) -> list[Rational]:
    """Where to look inside `gaps`, the roundest γ first and 0 last."""
    found: list[Rational] = []
    for gap in gaps:
        found += [gamma for gamma in _FAMILIAR if gamma in gap] or _shortest_decimal(gap)
        found += [end for end in (gap.low, gap.high) if end in gap and enclosure(end)[0] == end]
        if (near_top := typical(gap, ONE * 499 / 500)) is not None and not gap.is_point:
            found += _shortest_decimal(Interval(near_top, gap.high))
    return sorted(dict.fromkeys(found), key=lambda gamma: gamma == 0)


def _shortest_decimal(gap: Interval) -> list[Rational]:
    unit = ONE
    while not gap.is_point:
        unit /= 10
        above = (enclosure(gap.low, unit)[1] // unit + 1) * unit
        if above < gap.high:
            return [above]
    return []


@dataclass
class Refuter:
    givens: Sequence[Node]
    statement: Node
    kinds: Mapping[str, str]

    def search(
        self, shapes: Sequence[Shape], gammas: Sequence[Rational], *, tidy: bool = True
    ) -> Example | None:
        """An example on which exact evaluation shows the givens true and the statement false."""
        for shape in shapes:
            for gamma in gammas:
                if (solution := self._encode(shape, gamma).problem.solve()) is None:
                    continue
                tidied = self._tidied(shape, gamma) if tidy else ()
                for candidate in chain(tidied, [self._example(shape, gamma, solution)]):
                    with suppress(ZeroDivisor):
                        if candidate.evaluate(
                            lambda e: all(map(e.holds, self.givens)) and not e.holds(self.statement)
                        ).first:
                            return candidate
        return None

    def _encode(self, shape: Shape, gamma: Rational) -> Encoded:
        model = encode(self.givens, shape, gamma)
        model.problem.require(negation(holds(model, self.statement)))
        return model

    def _example(self, shape: Shape, gamma: Rational, solution: Solution) -> Example:
        return example(shape, self.kinds, solution, solution, gamma)

    def _tidied(self, shape: Shape, gamma: Rational) -> Iterator[Example]:
        for avoid_ties in (True, False) if any(g.op == "greedy" for g in self.givens) else (False,):
            for small in [*shape.smaller(), shape]:
                model = self._encode(small, gamma)
                if avoid_ties:
                    model.problem.require(self._no_ties(model))
                if (rough := model.problem.solve(effort=EFFORT // 4)) is not None:
                    yield self._example(small, gamma, _rounded(model, rough))

    def _no_ties(self, model: Encoded) -> str:
        conditions = []
        for q in (model(action_values(given)) for given in self.givens if given.op == "greedy"):
            for best, pairs in zip(model.pick(None, q), model.shape.pairs, strict=True):
                for j, k in combinations(pairs, 2):
                    conditions.append(any_of((best - q[i]).at_least_zero(True) for i in (j, k)))
        return all_of(conditions)


def _rounded(model: Encoded, rough: Solution) -> Solution:
    """Whole numbers, as small as can be found; the successors and policies stay as they are."""
    choices = [
        model.problem.flag(name) if value else negation(model.problem.flag(name))
        for name, value in rough.items()
        if "?" in name
    ]
    whole = list(model.data.values())
    for limit in (Term.of(ONE * size) for size in _SIZES):
        small = [y.at_least_zero() for x in model.data.values() for y in (limit - x, limit + x)]
        if found := model.problem.solve([*choices, *small], EFFORT // 100, whole):
            return found
    # The margin is narrow. Settle the numbers one by one, each with as few digits as it allows.
    for name, x in model.data.items():
        rounded = (mpq(decimal(rough[name], digits)) for digits in range(1, 12))
        for value in dict.fromkeys([ZERO, ONE, -ONE, *rounded]):
            settled = [*choices, (x - Term.of(value)).is_zero()]
            if found := model.problem.solve(settled, EFFORT // 100):
                choices, rough = settled, found
                break
    return rough
