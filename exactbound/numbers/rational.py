"""Rationals. Inside the package they are gmpy2's `mpq`, which has no limit on printed digits."""

import math
import numbers
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, Literal, NamedTuple, TypeAlias

from flint import fmpq, fmpz
from gmpy2 import gcd, lcm, mpq, mpz
from mpmath import libmp

from exactbound import progress

Rational: TypeAlias = Any  # always an mpq; gmpy2 has no usable type information
Integer: TypeAlias = Any  # an mpz or an int
Rounding = Literal["down", "nearest", "up"]

ZERO, ONE = mpq(0), mpq(1)


@numbers.Rational.register
class _Coprime(NamedTuple):
    numerator: int
    denominator: int


def _from_coprime(numerator: Integer, denominator: Integer) -> Rational:
    """A rational known to be in lowest terms, without the gcd that would dominate a solve."""
    # Fraction trusts any numbers.Rational to be in lowest terms, and mpq trusts a Fraction.
    return mpq(Fraction(_Coprime(int(numerator), int(denominator))))  # type: ignore[call-overload]


def lowest_terms(
    numerators: Iterable[Integer], denominator: Integer, factors: Iterable[Integer] | None = None
) -> list[Rational]:
    """Each numerator over a positive denominator, for the price of one long gcd, not one each.

    Whatever a numerator shares with the denominator must divide the product of `factors`. The
    numerators themselves will do, but shorter numbers are quicker.
    """
    if denominator.bit_length() < 1000:
        return [mpq(x, denominator) for x in numerators]
    places: dict[Integer, int] = {}
    codes = [places.setdefault(x, len(places)) for x in numerators]
    product = mpz(1)
    for done, x in enumerate(filter(None, places) if factors is None else factors):
        if not done % 256:
            progress.step("lowest terms", done)
        product = product * x % denominator
    shared, reduced = gcd(product, denominator), []
    cofactors: dict[Integer, int] = {}
    for x in places:
        common = gcd(x, shared) if x else denominator
        if (below := cofactors.get(common)) is None:
            below = cofactors[common] = int(denominator // common)
        reduced.append(_from_coprime(x if common == 1 else x // common, below))
    return [reduced[code] for code in codes]


def is_long(x: Rational) -> bool:
    """Whether gcds would be most of the cost of adding numbers like this one."""
    return bool(x.denominator.bit_length() > 250)


def unreduced_sum(summands: Sequence[Rational]) -> tuple[Integer, Integer]:
    """A numerator and a positive denominator. Adding one by one would take a long gcd each time."""
    below = lcm(*[x.denominator for x in summands])
    return sum([x.numerator * (below // x.denominator) for x in summands]), below


def to_flint(x: Rational) -> Any:
    return fmpq(int(x.numerator), int(x.denominator))


def from_flint(x: Any) -> Rational:
    return mpq(int(x)) if isinstance(x, fmpz) else mpq(int(x.p), int(x.q))


def to_float(x: Rational) -> float:
    """The nearest float; infinite past the largest."""
    try:
        return float(x)
    except OverflowError:
        return math.inf if x > 0 else -math.inf


def simplest_between(low: Rational, high: Rational) -> Rational:
    """The rational of least denominator strictly between two others.

    >>> print(simplest_between(mpq(3, 10), mpq(2, 5)))
    1/3
    """
    p, q, p_before, q_before = 1, 0, 0, 1
    while True:
        whole = low.numerator // low.denominator
        if high is None or whole + 1 < high:
            return mpq(p * (whole + 1) + p_before, q * (whole + 1) + q_before)
        p, q, p_before, q_before = p * whole + p_before, q * whole + q_before, p, q
        low, high = 1 / (high - whole), None if low == whole else 1 / (low - whole)


def decimal(x: Rational, digits: int = 6, rounding: Rounding = "nearest") -> str:
    """`x` to so many significant digits. Rounded up, an upper bound is still one.

    >>> decimal(mpq(1, 3), 3, "up"), decimal(mpq(-1, 3), 3, "down"), decimal(mpq(10) ** 400, 3)
    ('0.334', '-0.334', '1e+400')
    """
    if not x:
        return "0"
    # The rounding is done on integers, so its direction is exact; mpmath sets out the digits.
    bits = x.numerator.bit_length() - x.denominator.bit_length()
    unit = mpq(10) ** (math.floor(bits * math.log10(2)) - digits - 1)
    while abs(x) >= unit * 10**digits:
        unit *= 10
    steps = x / unit
    count = {"down": math.floor(steps), "nearest": round(steps), "up": math.ceil(steps)}[rounding]
    rounded = mpz(count) * unit
    near = libmp.from_rational(int(rounded.numerator), int(rounded.denominator), 4 * digits + 30)
    text: str = libmp.to_str(near, digits, min_fixed=-5, max_fixed=max(digits, 9))
    return text.replace(".0e", "e").removesuffix(".0")


def abbreviated(x: Rational, width: int = 40) -> str:
    """`x` exactly if that is short, else its leading and trailing digits and their count."""
    text = str(x)
    if len(text) <= width:
        return text
    return "/".join(
        part if len(part) <= 20 else f"{part[:6]}…{part[-4:]}[{len(part.lstrip('-'))} digits]"
        for part in text.split("/")
    )
