"""Numbers, breakpoints and ranges as formulas for a reader, and as exact text for JSON."""

from collections.abc import Sequence
from typing import Any

from exactbound.numbers.formula import exact_text, formula, polynomial_formula
from exactbound.numbers.interval import Interval
from exactbound.numbers.pieces import Pieces
from exactbound.numbers.ratfunc import Number, RatFunc, terms
from exactbound.numbers.rational import Rational, Rounding, decimal
from exactbound.numbers.roots import Point, Root, approximation
from exactbound.numbers.symbolic import at_point, point_to_sympy, sp
from exactbound.render.document import Inline
from exactbound.syntax.printer import Printer
from exactbound.syntax.tree import Node, node

_LONGEST_FORMULA = 400  # characters of coefficients and powers


def relation(left: Node, sign: str, right: Node) -> Node:
    return node("relation", sign, left, right)


def difference(left: Node, right: Node) -> Node:
    return node("sum", left, node("negative", right))


def name(label: Any) -> Node:
    return node("name", label)


def exact(x: Number) -> Node:
    """`x` as a formula; one too long to read is described instead."""
    if isinstance(x, RatFunc):
        monomials = [*terms(x.num).items(), *terms(x.den).items()]
        if sum(c.bit_length() // 3 + 4 for _, c in monomials) > _LONGEST_FORMULA:
            degree = max(sum(powers) for powers, _ in monomials)
            return node("words", f"[a rational function of degree {degree}]")
    return formula(x)


def _decimal(text: str) -> Node:
    size = node("number", text.removeprefix("-"))
    return node("negative", size) if text.startswith("-") else size


def rounded(x: Rational, rounding: Rounding = "nearest", digits: int = 6) -> Node:
    return _decimal(decimal(x, digits, rounding))


def decimal_step(x: Number, rounding: Rounding = "nearest") -> tuple[str, Node] | None:
    """A sign and a decimal to put after `x`, if they tell more. A bound's stays a bound."""
    if isinstance(x, RatFunc) or (x.denominator == 1 and abs(x) < 10**12):
        return None
    is_exact = decimal(x, 6, "down") == decimal(x, 6, "up")
    sign = "=" if is_exact else {"up": "<=", "down": ">=", "nearest": "~="}[rounding]
    return sign, rounded(x, rounding)


def with_decimal(x: Number, rounding: Rounding = "nearest") -> Node:
    return node("related", exact(x), *(decimal_step(x, rounding) or ()))


def _end(point: Point) -> Node:
    if not isinstance(point, Root):
        return formula(point)
    near = approximation(point)
    return node("and_so_on", rounded(near, "down" if near > 0 else "up", 10))


def range_formula(symbol: str, where: Interval) -> Node:
    """Such as 0 ≤ γ < 1/3. Irrational ends show their first digits."""
    middle = node("symbol", symbol)
    if where.is_point:
        return relation(middle, "=", _end(where.low))
    below, above = ("<=" if has else "<" for has in (where.includes_low, where.includes_high))
    return node("related", _end(where.low), below, middle, above, _end(where.high))


def root_phrase(symbol: str, point: Root) -> list[Inline]:
    """What an irrational breakpoint is exactly."""
    degree = point.poly.degree()
    if degree * (point.poly.height_bits() // 3 + 4) > _LONGEST_FORMULA:
        return [_end(point), f" is a root of a polynomial of degree {degree}"]
    return [_end(point), " is a root of ", polynomial_formula(point.poly, symbol)]


def json_label(label: Any) -> int | str:
    return label if type(label) is int else str(label)


def point_text(point: Point) -> str:
    """In Python's syntax, as sympy reads it: a fraction, a radical or a CRootOf."""
    if not isinstance(point, Root):
        return str(point)
    if point.poly.degree() == 2 and point.poly.height_bits() < 200:
        return str(sp.sstr(point_to_sympy(point)))
    return f"CRootOf({Printer('python')(polynomial_formula(point.poly, 'x'))}, {point.index()})"


def range_json(where: Interval) -> dict[str, Any]:
    return {
        "from": point_text(where.low),
        "to": point_text(where.high),
        "includes_from": where.includes_low,
        "includes_to": where.includes_high,
        "from_decimal": decimal(approximation(where.low), 17),
        "to_decimal": decimal(approximation(where.high), 17),
    }


def pieces_text(pieces: Pieces[Number]) -> str:
    """A number in Python's syntax; sympy's Piecewise if its form changes with the symbol."""
    texts = [(where, exact_text(at_point(x, pieces.name, where))) for where, x in pieces.items]
    return piecewise_text(str(pieces.name), texts)


def piecewise_text(name: str, branches: Sequence[tuple[Interval, str]]) -> str:
    texts = [text for _, text in branches]
    if len(texts) == 1:
        return texts[0]
    symbol = Printer("python").symbol(name)
    conditions = [
        f"{symbol} {'<=' if where.includes_high else '<'} {point_text(where.high)}"
        for where, _ in branches[:-1]
    ]
    cases = zip(texts, [*conditions, "True"], strict=True)
    return f"Piecewise({', '.join(f'({text}, {condition})' for text, condition in cases)})"
