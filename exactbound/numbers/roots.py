"""Real roots of integer polynomials, as exact points that can be compared.

A `Point` is a rational or a `Root`. Roots are isolated by Descartes' rule of signs.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache, total_ordering
from itertools import pairwise
from typing import Any, TypeAlias

from flint import arb, ctx, fmpq_poly, fmpz_poly

from exactbound.numbers.ratfunc import Poly
from exactbound.numbers.rational import ONE, ZERO, Rational, simplest_between, to_flint

Point: TypeAlias = Any  # an mpq or a Root

_FEW = 10
_STEP = ONE / 2**10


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
        if sign := _sign_throughout(poly, *enclosure(point, ONE / 2**bits), 4 * bits + 64):
            return sign
        if bits == 24 and not poly.gcd(point.poly).is_constant():
            return 0
        bits *= 2


def _sign_throughout(poly: Poly, low: Rational, high: Rational, precision: int = 160) -> int:
    """The sign on all of [low, high], if ball arithmetic can show that it is one; else 0."""
    with ctx.workprec(precision):
        ball = poly(_ball(low, high, precision))
    return 1 if ball > 0 else -int(ball < 0)  # one that contains zero is neither


@lru_cache(maxsize=8)  # many polynomials meet the same interval
def _ball(low: Rational, high: Rational, precision: int) -> Any:
    with ctx.workprec(precision):
        return arb(to_flint(low)).union(arb(to_flint(high)))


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


def first_root(polys: Sequence[Poly], low: Point, high: Point) -> Point:
    """The least root of any of some non-zero polynomials in (low, high); or else `high`.

    Isolating a root costs hundreds of evaluations, so those come first: a change of sign brings
    `high` down to just past a root, and most polynomials then plainly have none before it.
    """
    if len(polys) <= _FEW:
        return _first_isolated(polys, low, high)
    start, end = _coarse(low, 1) + _STEP, _coarse(high, 0) - _STEP  # the ends are often roots
    for poly in polys if start < end else ():
        sign = _sign_throughout(poly, start, start)
        if sign * _sign_throughout(poly, end, end) < 0:
            before = start
            while end - before > _STEP:
                middle = (before + end) / 2
                crossed = sign * _sign_throughout(poly, middle, middle) < 0
                before, end = (before, middle) if crossed else (middle, end)
            high = end  # `poly` has a root in (start, end)
    ends = enclosure(low)[0], enclosure(high)[1]
    return _first_isolated([p for p in polys if not _sign_throughout(p, *ends)], low, high)


def _first_isolated(polys: Sequence[Poly], low: Point, high: Point) -> Point:
    for poly in polys:
        high = next(iter(roots_between(poly, low, high)), high)
    return high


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
    for factor in _factors(poly, low):
        if factor.degree() == 1:
            found.append(-ONE * int(factor[0]) / int(factor[1]))
        else:
            found += _isolate(factor, below, above)
    return sorted(root for root in found if low < root < high)


def _factors(poly: Poly, likely_root: Point) -> list[Poly]:
    """The distinct irreducible factors. Dividing out a known one is far quicker than finding it."""
    known = []
    if isinstance(likely_root, Root):
        while not (common := poly.gcd(likely_root.poly)).is_constant():
            poly, known = poly / common, [common]
    return known + [factor for factor, _ in poly.factor()[1]]
