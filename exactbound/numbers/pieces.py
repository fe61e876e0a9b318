"""Results that change with a symbol: run a computation once for each stretch of its range."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from gmpy2 import mpq

from exactbound import progress
from exactbound.numbers.interval import DISCOUNTS, Interval, sign_of
from exactbound.numbers.order import RATIONALS, After, At, OnBox, Order
from exactbound.numbers.ratfunc import RatFunc
from exactbound.numbers.roots import Point

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Pieces(Generic[T]):
    """One value for each maximal interval of the symbol `name`.

    With no symbol, or several, `name` is None and there is one value, whose interval means nothing.
    Values are numbers, labels, or tuples, lists and mappings of them.
    """

    name: str | None
    items: tuple[tuple[Interval, T], ...]

    @staticmethod
    def constant(value: U) -> "Pieces[U]":
        return Pieces(None, ((DISCOUNTS, value),))

    @property
    def first(self) -> T:
        return self.items[0][1]

    @property
    def stretches(self) -> tuple[tuple[Interval, T], ...]:
        """The pieces but those of one point, unless there are no others."""
        return tuple(item for item in self.items if not item[0].is_point) or self.items

    def under(self, order: Order) -> T:
        """The value where `order` stands, for use inside another computation."""
        if self.name is None or len(self.items) == 1:
            return self.first
        return next(value for where, value in self.items if order.lies_in(self.name, where))

    def map(self, function: Callable[[T], U]) -> "Pieces[U]":
        return Pieces(self.name, _merged([(where, function(v)) for where, v in self.items]))


def sweep(ranges: Mapping[str, Interval], compute: Callable[[Order], T]) -> Pieces[T]:
    """The result of `compute` for all values of the symbols in `ranges`.

    With one symbol, `compute` runs just to the right of a point; its result stands until a sign
    that it asked for changes; and there the next piece starts.

    >>> from exactbound.numbers.ratfunc import GAMMA
    >>> larger = sweep({"gamma": DISCOUNTS}, lambda order: order.largest([GAMMA, 1 - 2 * GAMMA]))
    >>> [str(where.high) for where, _ in larger.items]
    ['1/3', '1']
    """
    if len(ranges) != 1:
        return Pieces.constant(compute(OnBox(ranges) if ranges else RATIONALS))
    ((name, whole),) = ranges.items()
    items: list[tuple[Interval, T]] = []
    point = whole.low
    while True:
        progress.step("pieces", len(items))
        if point in whole:
            items.append((Interval(point, point), compute(At(name, point))))
        if point == whole.high:
            return Pieces(name, _merged(items))
        order = After(name, point, whole.high)
        value, end = compute(order), order.holds_until()
        items.append((Interval(point, end, False, False), value))
        point = end


def _merged(items: Sequence[tuple[Interval, T]]) -> tuple[tuple[Interval, T], ...]:
    merged: list[tuple[Interval, T]] = []
    for where, value in items:
        if merged:
            before, earlier = merged[-1]
            point = where.low if where.is_point or before.is_point else None
            if _agree(earlier, value, point):
                merged.pop()
                where, value = before.through(where), earlier if where.is_point else value
        merged.append((where, value))
    return tuple(merged)


def _agree(a: Any, b: Any, point: Point | None) -> bool:
    """Whether two results are the same: at `point`, or if that is None, identically."""
    if a is b:
        return True
    if isinstance(a, RatFunc | mpq) and isinstance(b, RatFunc | mpq):
        return a == b or (point is not None and sign_of(a - b, point) == 0)
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        return _agree(list(a.items()), list(b.items()), point)
    if all(isinstance(x, Sequence | np.ndarray) and not isinstance(x, str) for x in (a, b)):
        return len(a) == len(b) and all(_agree(x, y, point) for x, y in zip(a, b, strict=True))
    return bool(a == b)
