"""Numbers such as sqrt(2), known to lie between two exact ones."""

from dataclasses import dataclass
from typing import Any

import gmpy2
import mpmath
from gmpy2 import mpq

from exactbound.errors import Undecided
from exactbound.numbers.order import Order
from exactbound.numbers.ratfunc import Number, symbols_of
from exactbound.numbers.rational import Rational

_LARGEST_EXPONENT = 10**6


@dataclass(frozen=True)
class Enclosure:
    """Some number in [low, high]. The ends may hold symbols, which `order` compares."""

    low: Number
    high: Number
    order: Order

    def __add__(self, other: Any) -> Any:
        low, high = ends(other)
        return Enclosure(self.low + low, self.high + high, self.order)

    def __mul__(self, other: Any) -> Any:
        products = [a * b for a in ends(self) for b in ends(other)]
        return Enclosure(self.order.least(products), self.order.largest(products), self.order)

    def __neg__(self) -> "Enclosure":
        return Enclosure(-self.high, -self.low, self.order)

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    __radd__, __rmul__ = __add__, __mul__


def ends(x: Enclosure | Number) -> tuple[Number, Number]:
    return (x.low, x.high) if isinstance(x, Enclosure) else (x, x)


def between(low: Number, high: Number, order: Order) -> Enclosure | Number:
    return low if low == high else Enclosure(low, high, order)


def function_of(name: str, x: Enclosure | Number, bits: int, order: Order) -> Enclosure | Number:
    """sqrt, log or exp, which all increase, by mpmath's interval arithmetic."""
    low, high = ends(x)
    if symbols_of([low, high]):
        raise Undecided(f"{name} of something that holds a symbol cannot be decided")
    if (name == "sqrt" and low < 0) or (name == "log" and low <= 0):
        raise Undecided(f"{name} is undefined here, or its argument is too close to 0 to tell")
    if name == "exp" and max(-low, high) > _LARGEST_EXPONENT:
        raise Undecided(f"exp takes arguments up to {_LARGEST_EXPONENT:,} in size")
    if name == "sqrt" and low == high and gmpy2.is_square(low.numerator * low.denominator):
        return mpq(gmpy2.isqrt(low.numerator), gmpy2.isqrt(low.denominator))
    context = type(mpmath.iv)()  # a private one: the precision of mpmath.iv is the whole process's
    context.prec = bits

    def bound(at: Rational, side: int) -> Rational:
        value = getattr(context, name)(context.mpf(int(at.numerator)) / int(at.denominator))
        return mpq(*map(int, mpmath.libmp.to_rational(value._mpi_[side])))

    return between(bound(low, 0), bound(high, 1), order)
