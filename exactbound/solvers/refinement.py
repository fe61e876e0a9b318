"""Exact solutions of large integer systems by numeric-symbolic refinement (Wan, 2006).

A float solver yields some 40 more bits of the solution at each step, while the residual stays a
small integer. Enough bits determine the fractions. The method only proposes: its answer is
returned after Ax = b has been checked in integers, so no step needs an error bound.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice

import numpy as np
from gmpy2 import gcd, mpz

from exactbound import progress
from exactbound.numbers.column import Ints, Objects, objects
from exactbound.numbers.rational import Integer
from exactbound.solvers.floating import Matrix, Solver, component_solver
from exactbound.solvers.residuals import IntegerSystem, Residual, residual_for

_GUARD_BITS = 64
_GUESS_SHORT_FROM_STATES = 300


def refine(system: IntegerSystem, right: Objects) -> tuple[Objects, Integer] | None:
    """Numerators and a denominator that solve Ax = right; None if floats cannot find them."""
    return _as_it_stands(system, right) or _around_one_state(system, right)


def _around_one_state(system: IntegerSystem, right: Objects) -> tuple[Objects, Integer] | None:
    """With γ very near 1, A is singular to floats; but not once one state's value is held fixed.

    Let u solve the other rows with that value at 0, and v with it at 1 and nothing on the right.
    The solution is u + tv, for the t that fits the state's own row.
    """
    block = system.block
    held = int(np.bincount(block.successor).argmax())  # a state that the chain soon returns to
    scale, rest, unit = system.scale.copy(), right.copy(), right * 0
    scale[held], rest[held], unit[held] = 1, 0, 1
    others = IntegerSystem(block, scale, system.weight * (block.source != held))
    if not (first := _as_it_stands(others, rest)) or not (second := _as_it_stands(others, unit)):
        return None
    (u, below), (v, _) = first, second
    slope, gap = system.times(v)[held], right[held] * below - system.times(u)[held]
    numerators, denominator = u * slope + v * gap, below * slope
    common = gcd(denominator, *numerators)
    return numerators // common, denominator // common


def _as_it_stands(system: IntegerSystem, right: Objects) -> tuple[Objects, Integer] | None:
    bound = system.determinant_bits()
    with _floats_may_fail():
        if (expansion := _expand(system, right, uses=bound // 20 + 1)) is None:
            return None
        # Symmetry can make denominators far shorter than the determinant, so try short ones first.
        lengths = [bound]
        while len(right) >= _GUESS_SHORT_FROM_STATES and lengths[-1] > 4 * _GUARD_BITS:
            lengths.append(lengths[-1] // 4)
        for bits in reversed(lengths):
            found = _fractions(expansion, bits)
            if found and (system.times(found[0]) == right * found[1]).all():
                return found
    return None


def approximate(system: IntegerSystem, right: Objects, bits: int) -> tuple[Objects, Integer] | None:
    """As `refine`, but only to about `bits` binary places."""
    with _floats_may_fail():
        if (expansion := _expand(system, right, uses=bits // 40)) is not None:
            places = expansion.extend(bits)
            return objects(expansion.scaled(places)), mpz(1) << places
    return None


@contextmanager
def _floats_may_fail() -> Iterator[None]:
    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError, OverflowError):
        yield


class _Expansion:
    """The solution in base 2^width. Digits are signed, and may overlap until they are carried."""

    def __init__(self, residual: Residual, right: Objects, solver: Solver) -> None:
        self.width = residual.width
        incoming = _digits_of(right, self.width)
        self._whole = len(incoming)  # digits before the point
        self._source = _digit_stream(residual, solver, incoming)
        self._digits = np.zeros((1, len(right)), dtype=np.int64)  # the first takes the carries

    def extend(self, bits: int) -> int:
        """Compute at least so many binary places; return how many there are."""
        known, wanted = len(self._digits), 1 + self._whole + -(-bits // self.width)
        digits = np.empty((wanted, self._digits.shape[1]), dtype=np.int64)
        digits[:known] = self._digits
        for row, digit in enumerate(islice(self._source, wanted - known), known):
            if not row % 32:
                progress.step("digits", row, wanted)
            digits[row] = digit
        for row in range(wanted - 1, 0, -1):
            digits[row - 1] += digits[row] >> self.width
        digits[1:] &= (1 << self.width) - 1
        self._digits = digits
        return (wanted - 1 - self._whole) * self.width

    def scaled(self, places: int, states: slice = slice(None)) -> Iterator[Integer]:
        """The entries times 2^places, nearly. `places` is a multiple of the width."""
        digits = self._digits[: 1 + self._whole + places // self.width, states]
        for start in range(0, digits.shape[1], 256):
            part = np.ascontiguousarray(digits[::-1, start : start + 256].T, dtype="<i8")
            octets = part.view(np.uint8).reshape(*part.shape, 8)
            low = octets[:, :-1, : self.width // 8].reshape(len(part), -1)
            for row in np.hstack([low, octets[:, -1]]):
                yield mpz(int.from_bytes(row.tobytes(), "little", signed=True))


def _expand(system: IntegerSystem, right: Objects, uses: int) -> _Expansion | None:
    block = system.block
    weights = np.asarray(system.weight / system.scale[block.source], dtype=float)
    solver = component_solver(Matrix(block.states, block.source, block.successor, weights), uses)
    # The inverse is not negative, so its largest row sum is its norm: the bits that a solve loses.
    sums = solver(np.ones(block.states))
    if not (sums.min() > 0 and sums.max() < 2.0**40):
        return None
    residual = residual_for(system, min(int(49 - math.log2(sums.max())), 40))
    return _Expansion(residual, right, solver)


def _digits_of(numbers: Objects, width: int) -> Ints:
    """Row k holds each number's k-th most significant digit in base 2^width, with its sign."""
    count = max(x.bit_length() for x in numbers) // width + 1
    octets = np.zeros((len(numbers), count, 8), dtype=np.uint8)
    packed = b"".join([int(abs(x)).to_bytes(count * width // 8, "little") for x in numbers])
    octets[:, :, : width // 8] = np.frombuffer(packed, np.uint8).reshape(len(numbers), count, -1)
    return np.asarray(octets.view("<i8")[:, ::-1, 0].T * np.where(numbers < 0, -1, 1))


def _digit_stream(residual: Residual, solver: Solver, incoming: Ints) -> Iterator[Ints]:
    """Long division: bring down a digit of the right side, guess a digit of x, subtract."""
    digits = iter(incoming)
    while True:
        digit = np.rint(solver(residual.bring_down(next(digits, None)))).astype(np.int64)
        residual.subtract(digit)
        yield digit


def _fractions(expansion: _Expansion, bits: int) -> tuple[Objects, Integer] | None:
    """The solution over one denominator, supposing that one of so many bits exists."""
    fine = expansion.extend(2 * bits + 2 * _GUARD_BITS)
    coarse = -(-(bits + 2 * _GUARD_BITS) // expansion.width) * expansion.width
    denominator, half = mpz(1), mpz(1) << (coarse - 1)
    numerators: list[Integer] = []
    for i, x in enumerate(expansion.scaled(coarse)):
        if not i % 256:
            progress.step("fractions", i)
        product = x * denominator + half
        numerator = product >> coarse
        if abs(product - (numerator << coarse) - half) > denominator << _GUARD_BITS:
            # Too far from a whole number: this entry adds a factor. Few but the first ever do.
            (precise,) = expansion.scaled(fine, slice(i, i + 1))
            unit = mpz(1) << fine
            factor = abs(_euclid(unit, precise * denominator % unit, bits + _GUARD_BITS)[3])
            denominator *= factor
            if not 0 < denominator.bit_length() <= bits:
                return None
            numerators = [earlier * factor for earlier in numerators]
            numerator = (x * denominator + half) >> coarse
        numerators.append(numerator)
    return objects(numerators), denominator


def _euclid(a: Integer, b: Integer, bits: int) -> tuple[Integer, Integer, Integer, Integer]:
    """Euclid's algorithm on a ≥ b ≥ 0, until the lesser has at most so many bits.

    Returns p, q, r, s with the last two remainders pa + qb and ra + sb. The leading bits decide the
    next many quotients, so those are found on short numbers (a half-gcd).
    """
    p, q, r, s = 1, 0, 0, 1
    if a.bit_length() - bits < 300:
        # The cofactors ride in two fields below the numbers, so that a step is one operation.
        field = max(a.bit_length() - bits, 0) + 2
        a, b = (mpz(a) << 2 * field) + (1 << field), (mpz(b) << 2 * field) + 1
        limit = mpz(1) << (bits + 2 * field)
        while b >= limit:
            a, b = b, a % b
        return *_signed_fields(a, field), *_signed_fields(b, field)
    while (length := b.bit_length()) > bits:
        gain = min(length - bits, length // 4) - 32
        if gain > 32 and a.bit_length() - length < gain // 2:
            shift = length - 2 * gain
            e, f, g, h = _euclid(a >> shift, b >> shift, gain + 32)
            a, b = e * a + f * b, g * a + h * b
            p, q, r, s = e * p + f * r, e * q + f * s, g * p + h * r, g * q + h * s
            # The last quotient may have been off by one. Any unimodular step will do, though.
            if a < 0:
                a, p, q = -a, -p, -q
            if b < 0:
                b, r, s = -b, -r, -s
            if a < b:
                a, b, p, q, r, s = b, a, r, s, p, q
            if b.bit_length() <= bits:
                break
        quotient, rest = divmod(a, b)
        a, b, p, q, r, s = b, rest, r, s, p - quotient * r, q - quotient * s
    return p, q, r, s


def _signed_fields(x: Integer, width: int) -> tuple[Integer, Integer]:
    half, mask = 1 << (width - 1), (1 << width) - 1
    x += (half << width) + half
    return (x >> width & mask) - half, (x & mask) - half
