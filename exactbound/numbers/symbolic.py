"""The border with sympy: every number that a user gives or gets as a sympy object crosses here."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, TypeAlias

from gmpy2 import mpq

from exactbound.errors import InvalidNumber, quoted
from exactbound.numbers.formula import formula
from exactbound.numbers.interval import DISCOUNTS, Interval
from exactbound.numbers.pieces import Pieces
from exactbound.numbers.ratfunc import Number, RatFunc, substitute
from exactbound.numbers.roots import Point, Root
from exactbound.syntax.arithmetic import spelled
from exactbound.syntax.tree import Node, node

Expr: TypeAlias = Any  # a sympy object


class _Sympy:
    """sympy, imported on first use. That takes most of a short command's time, and few need it."""

    def __getattr__(self, name: str) -> Any:
        return self.__dict__.setdefault(name, getattr(import_module("sympy"), name))


sp = _Sympy()


def discount_symbol() -> Expr:
    return sp.Symbol("gamma", nonnegative=True)


def rational_to_sympy(x: Any) -> Expr:
    return sp.Rational.from_coprime_ints(int(x.numerator), int(x.denominator))


def point_to_sympy(point: Point) -> Expr:
    """A rational, a radical for a quadratic irrational, or else a CRootOf."""
    if not isinstance(point, Root):
        return rational_to_sympy(point)
    poly = sp.Poly([int(c) for c in reversed(point.poly.coeffs())], sp.Symbol("x"))
    return sp.rootof(poly, point.index(), radicals=point.poly.degree() == 2)


def tree_of_sympy(value: Expr) -> Node:
    """The arithmetic tree of a sympy rational function. Anything else is refused."""
    if value.is_Rational:
        return node("constant", mpq(int(value.p), int(value.q)))
    if value.is_Symbol:
        return node("symbol", spelled(value.name))
    if value.is_Add or value.is_Mul:
        return node("sum" if value.is_Add else "product", *map(tree_of_sympy, value.args))
    if value.is_Pow and value.exp.is_Integer:
        return node("power", tree_of_sympy(value.base), int(value.exp))
    advice = ": use a Rational inside expressions" if value.is_Float else ""
    raise InvalidNumber(f"{quoted(value)} is not a finite rational number or function{advice}")


@dataclass(frozen=True)
class Domain:
    """The symbols in play: each one's range, and the sympy symbol that the user knows it by."""

    ranges: Mapping[str, Interval] = field(default_factory=lambda: {"gamma": DISCOUNTS})
    known_as: Mapping[str, Expr] = field(default_factory=dict)

    def only(self, names: Iterable[str]) -> dict[str, Interval]:
        return {name: self.ranges[name] for name in sorted(set(names))}

    def symbol(self, name: str) -> Expr:
        if name in self.known_as:
            return self.known_as[name]
        return discount_symbol() if name == "gamma" else sp.Symbol(name.replace("'", "_prime"))

    def to_sympy(self, x: Number) -> Expr:
        return self.tree_to_sympy(formula(x)) if isinstance(x, RatFunc) else rational_to_sympy(x)

    def tree_to_sympy(self, tree: Node) -> Expr:
        if tree.op == "number":
            return rational_to_sympy(mpq(tree.args[0]))
        if tree.op == "symbol":
            return self.symbol(tree.args[0])
        args = [self.tree_to_sympy(a) if isinstance(a, Node) else a for a in tree.args]
        match tree.op:
            case "sum":
                return sp.Add(*args)
            case "negative":
                return -args[0]
            case "product":
                return sp.Mul(*args)
            case "quotient":
                return args[0] / args[1]
            case "call":
                return {"max": sp.Max, "min": sp.Min}[args[0]](*args[1:])
        return args[0] ** args[1]

    def piecewise(self, pieces: Pieces[Number]) -> Expr:
        """A plain expression if there is one piece, else a sympy Piecewise."""
        return self.by_range(
            pieces.name,
            [(where, self.to_sympy(at_point(x, pieces.name, where))) for where, x in pieces.items],
        )

    def by_range(self, name: str | None, branches: list[tuple[Interval, Expr]]) -> Expr:
        if name is None or len(branches) == 1:
            return branches[0][1]
        cases = []
        for where, value in branches[:-1]:
            below = sp.Le if where.includes_high else sp.Lt
            cases.append(
                (value, below(self.symbol(name), point_to_sympy(where.high), evaluate=False))
            )
        return sp.Piecewise(*cases, (branches[-1][1], True), evaluate=False)


def at_point(x: Number, name: str | None, where: Interval) -> Number:
    """`x` on a piece: a plain rational if the piece is one rational point."""
    if name is None or not where.is_point or isinstance(where.low, Root):
        return x
    return substitute(x, {name: where.low})
