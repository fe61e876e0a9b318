"""Integer systems Ax = b, and the residual that long division by A carries from digit to digit."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from exactbound.model.dynamics import Dynamics
from exactbound.numbers.column import Floats, Ints, Objects
from exactbound.solvers.floating import led_by_diagonal
from exactbound.solvers.graphs import SCIPY_FROM_EDGES

_WORD = np.array(2.0**64)


@dataclass(frozen=True, eq=False)
class IntegerSystem:
    """The matrix A = diag(scale) − W, where W has `weight` at the entries of `block`.

    The arrays hold int64 below 2^62, or else Python integers.
    """

    block: Dynamics
    scale: Ints | Objects
    weight: Ints | Objects

    @cached_property
    def rows(self) -> tuple[Ints, Ints, Ints | Objects]:
        """A's offsets, columns and entries. Each row starts on the diagonal; no entry is zero."""
        source, target = self.block.source, self.block.successor
        diagonal, loops = self.scale.copy(), source == target
        np.subtract.at(diagonal, source[loops], self.weight[loops])
        kept = ~loops & (self.weight != 0)
        return led_by_diagonal(diagonal, source[kept], target[kept], -self.weight[kept])

    def times(self, x: Objects) -> Objects:
        """Ax."""
        first, columns, entries = self.rows
        return np.add.reduceat(entries * x[columns], first[:-1])

    def leak(self) -> Ints | Objects:
        """The sums of A's rows."""
        return np.asarray(self.scale - np.add.reduceat(self.weight, self.block.first_entry[:-1]))

    def multiplier(self, convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """x -> Ax for many x, in the machine numbers that `convert` makes of A's entries."""
        first, columns, exact = self.rows
        starts, entries = first[:-1], convert(exact)
        if len(entries) < SCIPY_FROM_EDGES:
            return lambda x: np.add.reduceat(entries * x[columns], starts)
        from scipy.sparse import csr_array

        indices = columns.astype(np.int32), first.astype(np.int32)
        product: Callable[[Any], Any] = csr_array((entries, *indices)).__matmul__
        return product

    def determinant_bits(self) -> int:
        """The length of the product of the diagonal, which bounds an M-matrix's determinant."""
        first, _, entries = self.rows
        return math.ceil(sum(map(math.log2, entries[first[:-1]].tolist()))) + 1


def residual_for(system: IntegerSystem, most_bits: int) -> "Residual":
    """The cheapest kind that can hold it, for digits of whole bytes and at most so many bits.

    A residual is about as large as the scale of its row.
    """
    length = int(system.scale.max()).bit_length()
    kind = _OneWord if length <= 56 else _TwoWords if length <= 94 else Residual
    width = min(most_bits, 110 - length) if kind is _TwoWords else most_bits
    return kind(system, width // 8 * 8)


class Residual:
    """In Python's integers."""

    def __init__(self, system: IntegerSystem, width: int) -> None:
        self.system, self.width = system, width
        self.value = np.zeros(len(system.scale), dtype=object)

    def bring_down(self, digit: Ints | None) -> Floats:
        """Append a digit of b, if any is left; return the result divided by the scale."""
        self.value = (self.value << self.width) + (0 if digit is None else digit)
        return np.asarray(self.value / self.system.scale, dtype=float)

    def subtract(self, digit: Ints) -> None:
        """Take away A times a digit of x."""
        self.value -= self.system.times(digit.astype(object))


class _OneWord(Residual):
    """Modulo 2^64. The products wrap around, but their small difference is right."""

    def __init__(self, system: IntegerSystem, width: int) -> None:
        self.width, self.times = width, system.multiplier(_low_words)
        self.scale = system.scale.astype(float)
        self.value = np.zeros(len(self.scale), dtype=np.uint64)
        self.signed = self.value.view(np.int64)
        self.estimate = np.zeros(len(self.scale))
        # numpy takes an array faster than it takes a Python number.
        self.shift, self.base = np.array(width, dtype=np.uint64), np.array(2.0**width)

    def bring_down(self, digit: Ints | None) -> Floats:
        self.value <<= self.shift
        self.estimate *= self.base
        if digit is not None:
            self.signed += digit
            self.estimate += digit
        return np.asarray(self.estimate / self.scale)

    def subtract(self, digit: Ints) -> None:
        self.value -= self.times(digit.view(np.uint64))
        self.estimate = self.signed.astype(float)


class _TwoWords(_OneWord):
    """The low word as before. The same step in floats is near enough to fix the high word."""

    def __init__(self, system: IntegerSystem, width: int) -> None:
        super().__init__(system, width)
        self.rough_times = system.multiplier(lambda numbers: numbers.astype(float))

    def subtract(self, digit: Ints) -> None:
        rough = self.estimate - self.rough_times(digit.astype(float))
        super().subtract(digit)
        self.estimate += np.rint((rough - self.estimate) / _WORD) * _WORD


def _low_words(numbers: Ints | Objects) -> Ints:
    return (numbers & (2**64 - 1) if numbers.dtype == object else numbers).astype(np.uint64)
