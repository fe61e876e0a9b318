"""Millions of exact numbers in little memory, with float approximations beside them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from exactbound.numbers.ratfunc import Names, Number, RatFunc, symbols_of
from exactbound.numbers.rational import to_float

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Objects: TypeAlias = NDArray[Any]

BINARY = -1


def objects(values: Iterable[Any]) -> Objects:
    """A one-dimensional array of Python objects, whatever they are."""
    return np.fromiter(values, dtype=object)


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array


@dataclass(frozen=True, eq=False)
class Column(Sequence[Number]):
    """Entry i is `pool[codes[i]]` or, where the code is BINARY, exactly `high[i] + low[i]`.

    Models repeat few numbers, so those are stored once. Numbers that came as floats stay floats,
    and become rationals only where a result depends on them. `low` is far below `high`'s last bit.
    """

    codes: Ints
    pool: Objects
    high: Floats | None = None
    low: Floats | None = None

    @staticmethod
    def of(values: Iterable[Number]) -> "Column":
        pool = values if isinstance(values, np.ndarray) else objects(values)
        return Column(np.arange(len(pool)), pool)

    @staticmethod
    def of_floats(values: Floats) -> "Column":
        return Column(np.broadcast_to(np.int32(BINARY), values.shape), objects(()), values)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, index: Any) -> Number:
        code = self.codes[index]
        return self.pool[code] if code != BINARY else self.take(np.array([index])).exact[0]

    def __iter__(self) -> Iterator[Number]:
        return iter(self.exact)

    def __neg__(self) -> "Column":
        high, low = (None if part is None else -part for part in (self.high, self.low))
        return Column(self.codes, -self.pool, high, low)

    def take(self, index: Ints) -> "Column":
        high = None if self.high is None else self.high[index]
        low = None if self.low is None else self.low[index]
        taken = Column(self.codes[index], self.pool, high, low)
        for shared in ("_pool_floats", "symbols", "over_common_denominator"):
            if shared in self.__dict__:  # facts about the pool, which is the same
                taken.__dict__[shared] = self.__dict__[shared]
        return taken

    def replaced(self, index: Ints, values: Iterable[Number]) -> "Column":
        """A copy with other numbers at the distinct positions `index`."""
        codes = self.codes.copy()
        codes[index] = len(self.pool) + np.arange(len(index))
        return Column(codes, np.concatenate([self.pool, objects(values)]), self.high, self.low)

    def extended(self, value: Number, count: int) -> "Column":
        """A copy with `count` more entries, all `value`."""
        high, low = (
            None if part is None else np.pad(part, (0, count)) for part in (self.high, self.low)
        )
        codes = np.concatenate([self.codes, np.full(count, len(self.pool), dtype=self.codes.dtype)])
        return Column(codes, np.concatenate([self.pool, objects([value])]), high, low)

    def map(self, function: Callable[[Number], Number]) -> "Column":
        """A copy with `function` applied to the pool. Binary floats stay as they are."""
        return Column(self.codes, objects(map(function, self.pool)), self.high, self.low)

    def nonzero(self) -> Flags:
        flags: Flags = np.array([*map(bool, self.pool), False])[self.codes]
        return flags if self.high is None else flags | ((self.codes == BINARY) & (self.high != 0))

    def pooled(self) -> "Column":
        """The same numbers, none of them BINARY, and nothing in the pool that is not used."""
        if self.high is not None:
            return Column.of(self.exact)
        used, codes = np.unique(self.codes, return_inverse=True)
        return Column(codes, self.pool[used])

    @property
    def exact(self) -> Objects:
        if self.high is None:
            return self.pool[self.codes]
        result = np.empty(len(self), dtype=object)
        binary = self.codes == BINARY
        result[~binary] = self.pool[self.codes[~binary]]
        result[binary] = objects(map(mpq, self.high[binary].tolist()))
        if self.low is not None:
            split = binary & (self.low != 0)
            result[split] += objects(map(mpq, self.low[split].tolist()))
        return result

    @cached_property
    def over_common_denominator(self) -> tuple[Ints, int] | None:
        """The pool as 64-bit numerators and one denominator, if it is all and fits."""
        if self.high is not None or self.symbols:
            return None
        common = 1
        for denominator in {x.denominator for x in self.pool}:
            if (common := math.lcm(common, int(denominator))) >= 2**62:
                return None
        numerators = [int(x * common) for x in self.pool]
        return (np.array(numerators), common) if max(map(abs, numerators)) < 2**62 else None

    @cached_property
    def symbols(self) -> Names:
        """The symbols of the pool, whether or not the entries use them."""
        return symbols_of(self.pool) if RatFunc in map(type, self.pool.tolist()) else ()

    @cached_property
    def floats(self) -> Floats:
        """Each entry rounded to the nearest float, or to infinity."""
        return self._spread(self._pool_floats, self.high)

    @cached_property
    def remainders(self) -> Floats:
        """Each entry less its float, rounded to the nearest float. The floats must be finite."""
        pairs = zip(self.pool, self._pool_floats.tolist(), strict=True)
        rests = np.array([float(x - mpq(near)) if np.isfinite(near) else 0 for x, near in pairs])
        no_low = self.high is not None and self.low is None
        return self._spread(rests, np.zeros(len(self)) if no_low else self.low)

    @cached_property
    def size(self) -> float:
        """The largest magnitude among the floats."""
        floats = self.floats
        if len(floats) < 30:  # numpy takes longer to start
            return float(max(map(abs, floats.tolist())))
        return float(max(floats.max(), -floats.min()))

    @cached_property
    def _pool_floats(self) -> Floats:
        try:
            return self.pool.astype(float)
        except OverflowError:
            return np.array([to_float(x) for x in self.pool])

    def _spread(self, for_pool: Floats, for_binary: Floats | None) -> Floats:
        if for_binary is None:
            return for_pool[self.codes]
        if not len(for_pool):
            return for_binary
        return np.where(self.codes == BINARY, for_binary, for_pool[self.codes])
