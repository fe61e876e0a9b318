"""Which floats are roundings of simple numbers (rule 2 of docs/formats.md), for whole arrays."""

from typing import Any

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from exactbound.numbers.column import BINARY, Column, Floats, objects
from exactbound.numbers.rational import Rational

_ULPS = 4
_CHUNK = 1 << 15  # small enough for the cache
_FEW = 48  # up to here, one at a time is quicker than sifting the array first


def _simple(x: Any, probability: bool) -> Rational | None:
    """The simple number that the numpy float `x` is a rounding of, if there is one."""
    denominators, digits = _how_simple(x.dtype)
    exact = mpq(float(x))
    if exact.denominator <= denominators and abs(x) < 2**20:
        return exact
    slack = mpq(float(_slack(x, probability)))
    size, (p, q, p_before, q_before) = abs(exact), (1, 0, 0, 1)
    top, bottom = int(size.numerator), int(size.denominator)
    while bottom:  # anything this close is a convergent of the continued fraction
        whole, top, bottom = top // bottom, bottom, top % bottom
        p, q, p_before, q_before = p * whole + p_before, q * whole + q_before, p, q
        # Far from zero, floats are so sparse that some such fraction is near by mere chance.
        if q > denominators or (q > 1 and q * q * slack > 1 / 8):
            break
        if p and abs(size - mpq(p, q)) <= slack and (q > 1 or slack < 2**-10):
            return mpq(p, q) if x > 0 else -mpq(p, q)
    text = f"{float(x):.{digits - 1}e}"
    with np.errstate(over="ignore"):
        return mpq(text) if x.dtype.type(text) == x else None


def _how_simple(dtype: np.dtype[Any]) -> tuple[int, int]:
    """The largest denominator, and the most decimal digits, that cannot be chance."""
    return {8: (10**6, 12), 4: (100, 5), 2: (10, 2)}[dtype.itemsize]


def _slack(x: Any, probability: bool) -> Any:
    """How far rounding may have moved `x`. A probability may come from 1 - y."""
    with np.errstate(over="ignore"):
        ulp = np.abs(x) - np.nextafter(np.abs(x), 0)
    ulp = np.maximum(ulp, np.where(np.abs(x) < 2, np.spacing(np.minimum(np.abs(x), 2)), 0))
    return np.maximum(_ULPS * ulp.astype(float), float(np.finfo(x.dtype).eps) * probability)


def _may_be_simple(values: NDArray[Any], probability: bool) -> NDArray[np.bool_]:
    """A quick sieve in floats that keeps everything `_simple` accepts, and little else."""
    denominators, digits = _how_simple(values.dtype)
    size, slack = np.abs(values).astype(float), _slack(values, probability)
    with np.errstate(all="ignore"):
        shifted = size * 10.0 ** (digits - 1 - np.floor(np.log10(size)))
        tolerance = 8 * float(np.finfo(values.dtype).eps) * shifted
        keep = ~(np.abs(shifted - np.rint(shifted)) > tolerance) | (size < 1e-30)
        # Nearest-integer continued fractions reach every very good approximation in few steps.
        live = np.arange(len(size))
        rest, q, q_before = size - np.rint(size), np.ones(len(size)), np.zeros(len(size))
        while len(live):
            multiple = size * q
            keep[live[np.abs(multiple - np.rint(multiple)) <= 1.5 * slack * np.abs(q)]] = True
            rest = 1 / rest
            whole = np.rint(rest)
            rest, q, q_before = rest - whole, q * whole + q_before, q
            going = np.flatnonzero(np.abs(q) <= denominators)
            live, size, slack, rest, q, q_before = (
                array[going] for array in (live, size, slack, rest, q, q_before)
            )
    return keep


def snap(values: NDArray[Any], *, probability: bool) -> Column:
    """Finite floats as exact numbers: the simple ones in the pool, the rest BINARY.

    >>> print(*snap(np.array([0.9, 1 - 2 / 3, 1e-7]), probability=True))
    9/10 1/3 1/10000000
    """
    known: dict[float, int] = {}
    pool: list[Rational] = []

    def code(x: Any) -> int:
        if (key := float(x)) not in known:
            simple = _simple(x, probability)
            known[key] = BINARY if simple is None else len(pool)
            pool.extend([] if simple is None else [simple])
        return known[key]

    codes = np.empty(len(values), dtype=np.int32)
    for start in range(0, len(values), _CHUNK):
        distinct, position = np.unique(values[start : start + _CHUNK], return_inverse=True)
        found = np.full(len(distinct), BINARY, dtype=np.int32)
        sifted = _may_be_simple(distinct, probability) if len(distinct) > _FEW else slice(None)
        found[sifted] = [code(x) for x in distinct[sifted]]
        codes[start : start + _CHUNK] = found[position]
    binary: Floats | None = values.astype(float) if (codes == BINARY).any() else None
    return Column(codes, objects(pool), binary)
