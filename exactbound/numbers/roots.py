"""Real roots of integer polynomials, as exact points that can be compared.

A `Point` is a rational or a `Root`. Roots are isolated by Descartes' rule of signs.
"""

from collections.abc import Iterator
from functools import total_ordering
from itertools import pairwise
from typing import Any, TypeAlias

from flint import arb, ctx, fmpq_poly, fmpz_poly

from exactbound.numbers.ratfunc import Poly
from exactbound.numbers.rational import ONE, ZERO, Rational, simplest_between, to_flint

Point: TypeAlias = Any  # an mpq or a Root


def _sign(x: Any) -> int:
    return int(x > 0) - int(x < 0)


@total_ordering
class Root:
    """The only root in (low, high) of an irreducible polynomial of degree 2 or more.

    The number never changes; its enclosure narrows as comparisons need it to.
    """

    def __init__(self, poly: Poly | list[int], low: Rational, high: Rational) -> None:
        given = fmpz_poly(poly)
        self.poly = given if given.leading_coefficient() > 0 else -given
        self.low, self.high = low, high
        self._sign_below = sign_at(self.poly, low)

    def narrow(self, width: Rational) -> None:
        while self.high - self.low > width:
            self._cut((self.low + self.high) / 2)

    def _cut(self, at: Rational) -> None:
        if sign_at(self.poly, at) == self._sign_below:
            self.low = at
        else:
            self.high = at

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Root) or self.poly != other.poly:
            return False
        low, high = max(self.low, other.low), min(self.high, other.high)
        return bool(low < high) and sign_at(self.poly, low) != sign_at(self.poly, high)

    def __lt__(self, other: Point) -> bool:
        if self == other:
            return False
        while self.high > enclosure(other)[0] and enclosure(other)[1] > self.low:
            for point in (self, other):
                if isinstance(point, Root):
                    point.narrow((point.high - point.low) / 2)
        return bool(self.high <= enclosure(other)[0])

    def __hash__(self) -> int:
        return hash(tuple(self.poly.coeffs()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Root, ([int(c) for c in self.poly.coeffs()], self.low, self.high)

    def index(self) -> int:
        """How many real roots of the polynomial lie below this one."""
        return sum(1 for _ in _isolate(self.poly, -_root_bound(self.poly), self.low))


def enclosure(point: Point, width: Rational | None = None) -> tuple[Rational, Rational]:
    if not isinstance(point, Root):
        return point, point
    if width is not None:
        point.narrow(width)
    return point.low, point.high


def approximation(point: Point) -> Rational:
    """A rational that agrees with `point` to more digits than are ever printed."""
    while isinstance(point, Root) and point.high - point.low > abs(point.high) / 2**70:
        point.narrow((point.high - point.low) / 256)
    return enclosure(point)[0]


def rational_between(low: Point, high: Point) -> Rational:
    """A simple rational strictly between two different points."""
    width = ONE / 2**10
    while not enclosure(high, width)[0] - enclosure(low, width)[1] > 4 * width:
        width /= 2**10
    return simplest_between(enclosure(low)[1], enclosure(high)[0])


def sign_at(poly: Poly, point: Point) -> int:
    if poly.degree() < 1:
        return _sign(poly[0])
    if not isinstance(point, Root):
        return _sign(poly(to_flint(point)))
    bits = 24
    while True:
        low, high = enclosure(point, ONE / 2**bits)
        with ctx.workprec(4 * bits + 64):
            ball = poly(arb(to_flint(low)).union(arb(to_flint(high))))
        if sign := _sign(ball):  # a ball that contains zero is neither above nor below it
            return sign
        if bits == 24 and not poly.gcd(point.poly).is_constant():
            return 0
        bits *= 2


def sign_after(poly: Poly, point: Point) -> int:
    """The sign just to the right of `point`."""
    while not (sign := sign_at(poly, point)) and not poly.is_zero():
        poly = poly.derivative()
    return sign


def _variations(poly: Poly, low: Rational, high: Rational) -> int:
    """Descartes' bound on the number of roots in (low, high); exact when it is 0 or 1."""
    if (low, high) != (0, 1):
        poly = fmpq_poly(poly)(fmpq_poly([to_flint(low), to_flint(high - low)])).numer()
    on_half_line = fmpz_poly(poly.coeffs()[::-1])(fmpz_poly([1, 1]))
    return sum(a != b for a, b in pairwise([c > 0 for c in on_half_line.coeffs() if c]))


def _isolate(irreducible: Poly, low: Rational, high: Rational) -> Iterator[Root]:
    pending = [(low, high)]
    while pending:
        low, high = pending.pop()
        count = _variations(irreducible, low, high)
        if count == 1:
            yield Root(irreducible, low, high)
        elif count:
            middle = (low + high) / 2
            pending += [(middle, high), (low, middle)]


def _root_bound(poly: Poly) -> Rational:
    return ONE * 2 ** (int(poly.height_bits()) + 1)


def _coarse(point: Point, side: int) -> Rational:
    """A bound on `point` with few digits, which keeps the polynomials of the sign test small."""
    bound = enclosure(point, ONE / 2**12)[side]
    if bound.denominator <= 2**10:
        return bound
    return (bound * 2**10 // 1 + side) / (ONE * 2**10)


def roots_between(poly: Poly, low: Point, high: Point) -> list[Point]:
    """The distinct roots of a non-zero polynomial strictly between two points, in order.

    >>> from gmpy2 import mpq
    >>> half, root = roots_between(fmpz_poly([1, -2]) * fmpz_poly([-1, 0, 2]), mpq(0), mpq(1))
    >>> print(half, mpq(7, 10) < root < mpq(71, 100))
    1/2 True
    """
    if poly.degree() < 1 or not low < high:
        return []
    below, above = _coarse(low, 0), _coarse(high, 1)
    # Most polynomials in gamma have no root in all of (0, 1), where the test is four times cheaper.
    tests = [(ZERO, ONE)] * (below >= 0 and above <= 1) + [(below, above)]
    if poly.degree() > 1 and not all(_variations(poly, *ends) for ends in tests):
        return []
    found: list[Point] = []
    for factor, _ in poly.factor()[1]:
        if factor.degree() == 1:
            found.append(-ONE * int(factor[0]) / int(factor[1]))
        else:
            found += _isolate(factor, below, above)
    return sorted(root for root in found if low < root < high)
