"""Read a weighted sum of facts as a flow: each fact bounds one number in terms of others."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exactbound.claims.kernel.forms import UNIT, Atom, Form, of
from exactbound.claims.kernel.meaning import Fact
from exactbound.claims.kernel.proof import Use
from exactbound.numbers.interval import Interval, signs
from exactbound.syntax.tree import Node

MAPS = ("contraction", "monotone")
# Rules whose mirror image, with every difference reversed, is as true as they are.
_TWO_SIDED = ("triangle", *MAPS, "fold", "unfold", "subadditive", "scale", "affine")


class Premise(NamedTuple):
    use: Use
    fact: Fact
    given: Node | None  # the statement that a given fact comes from

    @property
    def is_equation(self) -> bool:
        if self.given is None:
            return self.use.rule in ("fold", "unfold", "affine") or (
                self.use.rule == "convex" and bool(self.use.policy)
            )
        is_equality = self.given.op != "relation" or self.given.args[0] == "="
        return is_equality and [atom.kind for atom in self.fact.form.terms] == ["top"]


def is_norm(atom: Atom) -> bool:
    if atom.kind != "larger" or any(len(side.terms) != 1 for side in atom.args):
        return False
    a, b = (next(iter(side.terms)) for side in atom.args)
    return a.kind == b.kind == "top" and a.args[0] == -b.args[0] and atom.args == (of(a), of(b))


class Supply:
    """Which premise bounds which atom. Premises that do not fit this pattern are `left_over`."""

    def __init__(
        self, premises: Sequence[Premise], goal: Fact, interval: Interval, *, plain: bool
    ) -> None:
        self.interval = interval
        offers: dict[Atom, list[Premise]] = defaultdict(list)
        for premise in premises:
            for atom in self.bounded(premise.fact.form):
                offers[atom].append(premise)
        self.source: dict[Atom, Premise] = {}
        for atom, (premise, *others) in () if plain else offers.items():
            form, strict = premise.fact
            if (
                not others
                and not (strict and goal.strict)  # strictness is kept for the last line
                and atom not in self.demanded(goal.form)
                and self.bounded(form) == [atom]
                and signs(form.terms[atom], interval) == {-1}
            ):
                self.source[atom] = premise
        self.left_over = [p for p in premises if p not in self.source.values()]

    def _measures(self, form: Form, sign: int) -> list[Atom]:
        measures = (atom for atom in form.terms if atom.kind in ("top", "larger"))
        return [atom for atom in measures if sign in signs(form.terms[atom], self.interval)]

    def bounded(self, form: Form) -> list[Atom]:
        """The maxima that `form >= 0` bounds from above."""
        return self._measures(form, -1)

    def demanded(self, form: Form) -> list[Atom]:
        """The maxima in terms of which it does so."""
        return self._measures(form, 1)

    def upper(self, atom: Atom) -> Form:
        """What the atom's source says that it is at most."""
        form = self.source[atom].fact.form
        return form.times(-1 / form.terms[atom]) + of(atom)

    def needs(self, atom: Atom) -> list[Atom]:
        return self.demanded(self.upper(atom)) if atom in self.source else []

    def closure(self, atom: Atom) -> list[Atom]:
        seen = [atom]
        for reached in seen:
            seen += [other for other in self.needs(reached) if other not in seen]
        return seen

    def is_direct(self, atom: Atom) -> bool:
        """Whether its bound follows from givens and the meaning of a norm alone."""
        reached = self.closure(atom)
        is_acyclic = sum(len(self.needs(a)) for a in reached) < len(reached)
        rules = {self.source[a].use.rule for a in reached if a in self.source}
        return is_acyclic and rules <= {"given", "below_larger", "case"}

    def is_two_sided(self, atom: Atom) -> bool:
        """Whether the argument that bounds max(e) bounds ‖e‖ just as well."""
        seen = [atom]
        for reached in seen:
            if reached.kind != "top" or reached not in self.source:
                return False
            premise, upper = self.source[reached], self.upper(reached)
            if premise.use.rule == "below_larger":
                if len(upper.terms) != 1 or not is_norm(next(iter(upper.terms))):
                    return False
            elif (
                premise.use.rule in _TWO_SIDED or premise.is_equation
            ) and UNIT not in upper.terms:
                seen += [other for other in upper.terms if other not in seen]
            else:
                return False
        return True

    def junctions(self, roots: Sequence[Atom]) -> set[Atom]:
        """Atoms worth a name: those needed more than once, as one on every cycle is."""
        count: Counter[Atom] = Counter()
        pending = [inner for root in roots for inner in self._through_maps(root)]
        while pending:
            count[atom := pending.pop()] += 1
            if count[atom] == 1:
                pending += [
                    inner for other in self.needs(atom) for inner in self._through_maps(other)
                ]
        return {
            atom
            for atom, times in count.items()
            if times > 1 and self.needs(atom) and not self.is_direct(atom)
        }

    def _through_maps(self, atom: Atom) -> Iterator[Atom]:
        if atom in self.source and self.source[atom].use.rule in MAPS:
            for inner in self.needs(atom):
                yield from self._through_maps(inner)
        else:
            yield atom
