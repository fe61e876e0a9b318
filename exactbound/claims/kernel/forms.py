"""Linear forms over atoms, with coefficients that are rational functions of γ.

At each γ, in each MDP and for each value of the names, a form is a number or a table. A number
inside a table's form stands for the constant table. Constructors normalise only by identities.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from exactbound.errors import InvalidProof, Undecided
from exactbound.numbers.interval import DISCOUNTS, signs
from exactbound.numbers.ratfunc import GAMMA, Number
from exactbound.numbers.rational import ONE

_MAX_TERMS = 2_000
_MAX_DEPTH = 100


class Atom(NamedTuple):
    """kind is one, real, table, fixed (V* or V^π), L, M, S, top, larger, product or inverse."""

    kind: str
    sort: str = ""  # "V", "Q", or "" for a number
    name: str = ""  # of the real, the table or the policy
    args: tuple["Form", ...] = ()


UNIT = Atom("one")


class Form:
    """An immutable sum of coefficient * atom."""

    def __init__(self, terms: Mapping[Atom, Number]) -> None:
        self.terms = {atom: k for atom, k in terms.items() if k}
        sorts = {atom.sort for atom in self.terms} - {""}
        if len(sorts) > 1:
            raise InvalidProof("a form mixes V and Q")
        self.sort = sorts.pop() if sorts else ""

    def __add__(self, other: "Form") -> "Form":
        return combination([(ONE, self), (ONE, other)])

    def __sub__(self, other: "Form") -> "Form":
        return combination([(ONE, self), (-ONE, other)])

    def __neg__(self) -> "Form":
        return self.times(-ONE)

    def times(self, k: Number) -> "Form":
        return Form({atom: c * k for atom, c in self.terms.items()})

    def __mul__(self, other: "Form") -> "Form":
        """The product. No rule speaks of a product of atoms, so it is an atom of its own."""
        if len(self.terms) * len(other.terms) > _MAX_TERMS:
            raise Undecided(f"a product has over {_MAX_TERMS:,} terms")
        pairs = ((a, j, b, k) for a, j in self.terms.items() for b, k in other.terms.items())
        return combination((j * k, _product(a, b)) for a, j, b, k in pairs)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Form) and self.terms == other.terms)

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self.terms))

    @cached_property
    def key(self) -> str:
        """Orders forms, so that symmetric constructors have one result."""
        return "+".join(sorted(f"{atom_key(atom)}*{k}" for atom, k in self.terms.items()))

    @cached_property
    def depth(self) -> int:
        return max((1 + arg.depth for atom in self.terms for arg in atom.args), default=0)

    @property
    def constant(self) -> Number | None:
        """The form's value, if it depends on γ alone."""
        return self.terms.get(UNIT, 0 * ONE) if self.terms.keys() <= {UNIT} else None

    def split(self) -> tuple["Form", "Form"]:
        """The part made of tables, and the part made of numbers."""
        if all(atom.sort for atom in self.terms):
            return self, NOTHING
        tables = Form({atom: k for atom, k in self.terms.items() if atom.sort})
        return tables, self - tables

    @property
    def has_tables(self) -> bool:
        return any(inner.sort for inner in self.within())

    def within(self) -> Iterator["Form"]:
        """This form and all that it is built from."""
        yield self
        for atom in self.terms:
            for arg in atom.args:
                yield from arg.within()


NOTHING = Form({})


def atom_key(atom: Atom) -> str:
    return f"{atom.kind}{atom.sort}{atom.name}({','.join(arg.key for arg in atom.args)})"


def combination(parts: Iterable[tuple[Number, Form]]) -> Form:
    total: dict[Atom, Number] = {}
    for k, form in parts:
        for atom, c in form.terms.items():
            total[atom] = total[atom] + c * k if atom in total else c * k
    return Form(total)


def of(atom: Atom) -> Form:
    if any(arg.depth >= _MAX_DEPTH for arg in atom.args):
        raise Undecided(
            f"for all models, terms may hold at most {_MAX_DEPTH // 2} backups in a row"
        )
    return Form({atom: ONE})


def number(k: Number) -> Form:
    return Form({UNIT: k})


def fixed(policy: str) -> Form:
    """V^π, or V* for the empty name."""
    return of(Atom("fixed", "V", policy))


def look(v: Form) -> Form:
    """L v = R + γ P v. Rows of P sum to 1, so L(v + c) = L v + γc."""
    tables, constant = _of_sort(v, "V").split()
    return of(Atom("L", "Q", "", (tables,))) + constant.times(GAMMA)


def pick(policy: str, q: Form) -> Form:
    """S_π q, or for the empty name M q. Both move a constant through unchanged."""
    tables, constant = _of_sort(q, "Q").split()
    if not tables.terms:
        return constant
    return of(Atom("S" if policy else "M", "V", policy, (tables,))) + constant


def top(form: Form) -> Form:
    """The largest entry; of a number, itself. max(e + c) = max(e) + c."""
    tables, constant = form.split()
    if not tables.terms:
        return constant
    pointwise = [(atom, k) for atom, k in tables.terms.items() if atom.kind == "larger"]
    for atom, k in (
        sorted(pointwise, key=lambda term: atom_key(term[0])) if len(pointwise) < 6 else ()
    ):
        if signs(k, DISCOUNTS) <= {0, 1}:  # then the two maxima can be taken in either order
            rest = tables - of(atom).times(k)
            return larger(*(top(rest + side.times(k)) for side in atom.args)) + constant
    return Form({Atom("top", "", "", (tables,)): ONE}) + constant


def larger(a: Form, b: Form) -> Form:
    """The larger of two numbers, or of two tables entry by entry."""
    if a == b:
        return a
    if len({a.sort, b.sort} - {""}) > 1:
        raise InvalidProof("a maximum mixes V and Q")
    return of(Atom("larger", a.sort or b.sort, "", tuple(sorted((a, b), key=lambda x: x.key))))


def norm(form: Form) -> Form:
    return larger(top(form), top(-form))


def inverse(form: Form) -> Form:
    """1/form. No rule speaks of it unless it depends on γ alone."""
    k = _of_sort(form, "").constant
    return of(Atom("inverse", "", "", (form,))) if k is None else number(1 / k)


def _product(a: Atom, b: Atom) -> Form:
    if UNIT in (a, b):
        return of(b if a == UNIT else a)
    if a.sort and b.sort:
        raise InvalidProof("a product of two tables")
    factors = [f for x in (a, b) for f in (x.args if x.kind == "product" else [of(x)])]
    if len(factors) > _MAX_DEPTH:
        raise Undecided(f"a product has over {_MAX_DEPTH} factors")
    return of(Atom("product", a.sort or b.sort, "", tuple(sorted(factors, key=lambda x: x.key))))


def _of_sort(form: Form, sort: str) -> Form:
    if form.sort not in ("", sort):
        raise InvalidProof(f"a {form.sort} table stands where it cannot")
    return form
