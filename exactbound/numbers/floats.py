"""Which floats are roundings of simple numbers (rule 2 of docs/formats.md), for whole arrays."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from exactbound.numbers.column import BINARY, Column, Flags, Floats, objects
from exactbound.numbers.rational import Rational

_ULPS = 4
_CHUNK = 1 << 15  # small enough for the cache
_FEW = 48  # up to here, one at a time is quicker than sifting the array first


class _Width(NamedTuple):
    """A float type, with the largest denominator and the most digits that cannot be chance."""

    kind: Any
    epsilon: float
    denominators: int
    digits: int


_WIDTHS = {
    8: _Width(float, 2.0**-52, 10**6, 12),
    4: _Width(np.float32, 2.0**-23, 100, 5),
    2: _Width(np.float16, 2.0**-10, 10, 2),
}


def epsilon_of(dtype: np.dtype[Any]) -> float:
    return _WIDTHS[dtype.itemsize].epsilon


@lru_cache(maxsize=1024)  # tests build thousands of small models from the same few floats
def _simple(x: float, itemsize: int, probability: bool) -> Rational | None:
    """The simple number that `x`, a float of so many bytes, is a rounding of, if there is one."""
    kind, epsilon, denominators, digits = _WIDTHS[itemsize]
    numerator, denominator = abs(x).as_integer_ratio()
    if denominator <= denominators and abs(x) < 2**20:
        return mpq(x)
    # How far rounding may have moved x. A probability may come from 1 - y.
    slack = max(math.ulp(x) * (_ULPS * epsilon * 2**52), epsilon * probability)
    top, bottom, (p, q, p_before, q_before) = numerator, denominator, (1, 0, 0, 1)
    while bottom:  # anything this close is a convergent of the continued fraction
        whole, top, bottom = top // bottom, bottom, top % bottom
        p, q, p_before, q_before = p * whole + p_before, q * whole + q_before, p, q
        # Far from zero, floats are so sparse that some such fraction is near by mere chance.
        if q > denominators or (q > 1 and q * q * slack > 1 / 8):
            break
        if p and mpq(bottom, q * denominator) <= slack and (q > 1 or slack < 2**-10):
            return mpq(p if x > 0 else -p, q)
    text = f"{x:.{digits - 1}e}"
    with np.errstate(over="ignore", under="ignore"):
        return mpq(text) if float(kind(text)) == x else None


def _may_be_simple(values: NDArray[Any], probability: bool) -> Flags:
    """A quick sieve in floats that keeps everything `_simple` accepts, and little else."""
    _, epsilon, denominators, digits = _WIDTHS[values.itemsize]
    size = np.abs(values).astype(float)
    with np.errstate(all="ignore"):
        slack = np.maximum(_ULPS * epsilon * size, epsilon * probability)
        shifted = size * 10.0 ** (digits - 1 - np.floor(np.log10(size)))
        tolerance = 8 * epsilon * shifted
        keep: Flags = ~(np.abs(shifted - np.rint(shifted)) > tolerance) | (
            size < np.finfo(values.dtype).tiny
        )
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
            live, size, slack = live[going], size[going], slack[going]
            rest, q, q_before = rest[going], q[going], q_before[going]
    return keep


def snap(values: NDArray[Any], *, probability: bool) -> Column:
    """Finite floats as exact numbers: the simple ones in the pool, the rest BINARY.

    >>> print(*snap(np.array([0.9, 1 - 2 / 3, 1e-7]), probability=True))
    9/10 1/3 1/10000000
    """
    known: dict[float, int] = {}
    pool: list[Rational] = []

    def code(x: float) -> int:
        if x not in known:
            simple = _simple(x, values.itemsize, probability)
            known[x] = BINARY if simple is None else len(pool)
            pool.extend([] if simple is None else [simple])
        return known[x]

    codes = np.empty(len(values), dtype=np.int32)
    for start in range(0, len(values), _CHUNK):
        chunk = values[start : start + _CHUNK]
        if len(chunk) <= _FEW:
            codes[start:] = list(map(code, chunk.tolist()))
            break
        distinct, position = np.unique(chunk, return_inverse=True)
        found = np.full(len(distinct), BINARY, dtype=np.int32)
        sifted = _may_be_simple(distinct, probability) if len(distinct) > _FEW else slice(None)
        found[sifted] = list(map(code, distinct[sifted].tolist()))
        codes[start : start + _CHUNK] = found[position]
    binary: Floats | None = values.astype(float) if (codes == BINARY).any() else None
    return Column(codes, objects(pool), binary)
