"""Numbers as formulas, arranged as a paper would: 2γ/(1−γ), never −2γ/(γ−1)."""

from collections.abc import Sequence

from gmpy2 import mpq, mpz

from exactbound.numbers.interval import Interval
from exactbound.numbers.ratfunc import Names, Number, Poly, RatFunc, terms
from exactbound.numbers.rational import ONE, Rational, abbreviated, decimal
from exactbound.numbers.roots import Point, Root, approximation
from exactbound.syntax.printer import Printer
from exactbound.syntax.tree import Node, node

_FACTOR_UP_TO_TERMS = 40  # longer polynomials gain nothing from factoring


def formula(x: Number, times: Sequence[Node] = ()) -> Node:
    """The tree of `x`, with further factors `times` placed in its numerator."""
    constant, above, below = x, list(times), list[Node]()
    if isinstance(x, RatFunc):
        (top, above), (bottom, below) = _factored(x.num, x.names), _factored(x.den, x.names)
        constant, above = top / bottom, above + list(times)
    tree = _product(abs(constant.numerator), above)
    if below or constant.denominator != 1:
        tree = node("quotient", tree, _product(constant.denominator, below))
    return node("negative", tree) if constant < 0 else tree


def total(summands: Sequence[Node]) -> Node:
    if len(summands) > 1:
        return node("sum", *summands)
    return summands[0] if summands else node("number", "0")


def _product(whole: int, factors: Sequence[Node]) -> Node:
    if whole != 1 or not factors:
        factors = [node("number", str(mpz(whole))), *factors]
    return factors[0] if len(factors) == 1 else node("product", *factors)


def _power(base: Node, exponent: int) -> Node:
    return base if exponent == 1 else node("power", base, exponent)


def _factored(poly: Poly, names: Names) -> tuple[Rational, list[Node]]:
    """A constant, and factors that each start with a positive lowest term."""
    short = len(poly) <= _FACTOR_UP_TO_TERMS
    content, factors = poly.factor() if short else (1, [(poly, 1)])
    constant, trees = mpq(int(content)), []
    for factor, exponent in sorted(factors, key=lambda pair: len(terms(pair[0]))):
        rising = sorted(terms(factor).items(), key=lambda term: (sum(term[0]), term[0][::-1]))
        sign = 1 if rising[0][1] > 0 else -1
        constant *= sign ** int(exponent)
        trees.append(_power(_expanded([(p, sign * c) for p, c in rising], names), int(exponent)))
    return constant, trees


def _expanded(monomials: Sequence[tuple[tuple[int, ...], int]], names: Names) -> Node:
    summands = []
    for powers, c in monomials:
        named = zip(names, powers, strict=True)
        summands.append(formula(ONE * c, [_power(node("symbol", n), p) for n, p in named if p]))
    return total(summands)


def polynomial_formula(poly: Poly, name: str) -> Node:
    """A polynomial in one symbol, highest power first, as one writes an equation to solve."""
    return _expanded(sorted(terms(poly).items(), reverse=True), (name,))


def exact_text(x: Number) -> str:
    """`x` in full, in Python's syntax: the form that files and JSON hold.

    >>> from exactbound.numbers.ratfunc import GAMMA
    >>> exact_text(2 * GAMMA / (GAMMA - 1))
    '-2*gamma/(1 - gamma)'
    """
    return Printer("python")(formula(x)) if isinstance(x, RatFunc) else str(x)


def brief(x: Number | Point) -> str:
    """`x` for a message: exact unless it is very long or irrational."""
    if isinstance(x, Root):
        return decimal(approximation(x), 10) + "…"
    if not isinstance(x, RatFunc):
        return abbreviated(x)
    text = exact_text(x)
    return text if len(text) <= 160 else f"{text[:100]} … {text[-40:]}"


def brief_range(name: str, interval: Interval) -> str:
    if interval.is_point:
        return f"{name} = {brief(interval.low)}"
    opener, closer = "(["[interval.includes_low], ")]"[interval.includes_high]
    return f"{name} in {opener}{brief(interval.low)}, {brief(interval.high)}{closer}"
