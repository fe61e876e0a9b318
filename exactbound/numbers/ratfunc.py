"""Rational functions of named symbols, on flint's polynomials.

A `Number` is an `mpq` or a `RatFunc`; arithmetic mixes them freely, and a result without a symbol
is always an `mpq`. Both are in lowest terms, so `==` decides equality.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from flint import fmpz_mpoly_ctx, fmpz_poly
from gmpy2 import mpq

from exactbound.numbers.rational import ONE, ZERO, from_flint, to_flint

Number: TypeAlias = Any  # an mpq or a RatFunc
Poly: TypeAlias = Any  # an fmpz_poly in one symbol, or an fmpz_mpoly in several
Names: TypeAlias = tuple[str, ...]


class RatFunc:
    """num/den in the symbols `names`, which are sorted and all present. Made by `fraction`."""

    __slots__ = ("_hash", "den", "names", "num")

    def __init__(self, num: Poly, den: Poly, names: Names) -> None:
        self.num, self.den, self.names = num, den, names
        self._hash: int | None = None

    def _aligned(self, other: Number) -> tuple[Poly, Poly, Poly, Poly, Names]:
        if not isinstance(other, RatFunc):
            return self.num, self.den, int(other.numerator), int(other.denominator), self.names
        if other.names == self.names:
            return self.num, self.den, other.num, other.den, self.names
        names = symbols_of([self, other])
        return *parts(self, names), *parts(other, names), names

    def __add__(self, other: Number) -> Number:
        if not other:
            return self
        a, b, c, d, names = self._aligned(other)
        if b == d:
            return fraction(a + c, b, names)
        if isinstance(other, RatFunc):  # a long common factor is cheaper to find now than after
            common = b.gcd(d)
            rest = d / common
            return fraction(a * rest + c * (b / common), b * rest, names)
        return fraction(a * d + c * b, b * d, names)

    def __mul__(self, other: Number) -> Number:
        if other == 1:
            return self
        a, b, c, d, names = self._aligned(other)
        return fraction(a * c, b * d, names)

    def __truediv__(self, other: Number) -> Number:
        a, b, c, d, names = self._aligned(other)
        return fraction(a * d, b * c, names)

    def __rtruediv__(self, other: Number) -> Number:
        a, b, c, d, names = self._aligned(other)
        return fraction(c * b, d * a, names)

    def __neg__(self) -> "RatFunc":
        return RatFunc(-self.num, self.den, self.names)

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    def __pow__(self, exponent: int) -> Number:
        num, den = (self.num, self.den) if exponent >= 0 else (self.den, self.num)
        return fraction(num ** abs(exponent), den ** abs(exponent), self.names)

    __radd__, __rmul__ = __add__, __mul__

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, RatFunc)
            and self.names == other.names
            and bool(self.num == other.num and self.den == other.den)
        )

    def __hash__(self) -> int:
        if self._hash is None:
            point = range(3, 3 + len(self.names))  # far cheaper than listing the coefficients
            self._hash = hash((self.names, self.num(*point), self.den(*point)))
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return from_terms, (terms(self.num), terms(self.den), self.names)

    def __repr__(self) -> str:
        return f"RatFunc({self.num}, {self.den}, {self.names})"


def fraction(num: Poly, den: Poly, names: Names) -> Number:
    """num/den in lowest terms."""
    if den.is_zero():
        raise ZeroDivisionError
    if num.is_zero():
        return ZERO
    if not den.is_one():
        common = num.gcd(den)
        if not common.is_one():
            num, den = num / common, den / common
        if den.leading_coefficient() < 0:
            num, den = -num, -den
    if num.is_constant() and den.is_constant():
        return mpq(int(num.leading_coefficient()), int(den.leading_coefficient()))
    if len(names) > 1:
        used = [i for i, pair in enumerate(zip(num.degrees(), den.degrees())) if any(pair)]  # noqa: B905
        if len(used) < len(names):
            top, bottom = (
                {tuple(powers[i] for i in used): c for powers, c in terms(poly).items()}
                for poly in (num, den)
            )
            return from_terms(top, bottom, tuple(names[i] for i in used))
    return RatFunc(num, den, names)


@lru_cache
def symbol(name: str) -> RatFunc:
    return RatFunc(fmpz_poly([0, 1]), fmpz_poly([1]), (name,))


GAMMA = symbol("gamma")


def symbols_of(values: Iterable[Number]) -> Names:
    return tuple(sorted({name for x in values if isinstance(x, RatFunc) for name in x.names}))


def terms(poly: Poly) -> dict[tuple[int, ...], int]:
    """Powers of the symbols -> coefficient."""
    if isinstance(poly, fmpz_poly):
        return {(power,): int(c) for power, c in enumerate(poly.coeffs()) if c}
    return {tuple(map(int, powers)): int(c) for powers, c in poly.terms()}


def _polynomial(coefficients: Mapping[tuple[int, ...], int], count: int) -> Poly:
    if count > 1:
        return fmpz_mpoly_ctx.get(("x", count), "lex").from_dict(dict(coefficients))
    degree = max(coefficients, default=(0,))[0]
    return fmpz_poly([coefficients.get((power,), 0) for power in range(degree + 1)])


def from_terms(
    num: Mapping[tuple[int, ...], int], den: Mapping[tuple[int, ...], int], names: Names
) -> Number:
    return fraction(_polynomial(num, len(names)), _polynomial(den, len(names)), names)


def parts(x: Number, names: Names) -> tuple[Poly, Poly]:
    """The numerator and denominator of `x` as polynomials in `names`, which include its own."""
    if not isinstance(x, RatFunc):
        one = _polynomial({(0,) * len(names): 1}, len(names))
        return one * int(x.numerator), one * int(x.denominator)
    if x.names == names:
        return x.num, x.den

    def widened(poly: Poly) -> Poly:
        wide = {}
        for powers, c in terms(poly).items():
            named = dict(zip(x.names, powers, strict=True))
            wide[tuple(named.get(name, 0) for name in names)] = c
        return _polynomial(wide, len(names))

    return widened(x.num), widened(x.den)


def over_common_denominator(values: Sequence[Number], names: Names) -> tuple[list[Poly], Poly]:
    """Polynomials n_i and d with values[i] = n_i/d."""
    pairs = [parts(x, names) for x in values]
    common = parts(ONE, names)[1]
    distinct = {RatFunc(den, common, names): den for _, den in pairs}  # polynomials have no hash
    for den in distinct.values():
        common = common * (den / common.gcd(den))
    return [num if den == common else num * (common / den) for num, den in pairs], common


def substitute(x: Number, values: Mapping[str, Number]) -> Number:
    """`x` with numbers in place of some of its symbols. Raises ZeroDivisionError at a pole."""
    if not isinstance(x, RatFunc) or not any(name in values for name in x.names):
        return x
    point = [values.get(name, symbol(name)) for name in x.names]
    if not symbols_of(point) and len(point) == 1:
        at = to_flint(point[0])
        return from_flint(x.num(at)) / from_flint(x.den(at))

    def value(poly: Poly) -> Number:
        total = ZERO
        for powers, c in terms(poly).items():
            term = mpq(c)
            for base, power in zip(point, powers, strict=True):
                term = term * base**power
            total = total + term
        return total

    return value(x.num) / value(x.den)
