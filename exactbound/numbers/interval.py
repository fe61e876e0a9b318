"""Intervals with exact ends, and the signs that a function of one symbol takes on them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from exactbound.numbers.ratfunc import Number, RatFunc
from exactbound.numbers.rational import ONE, ZERO, Rational
from exactbound.numbers.roots import Point, Root, rational_between, roots_between, sign_at


@dataclass(frozen=True)
class Interval:
    """A non-empty interval; a single point has low == high and includes both."""

    low: Point
    high: Point
    includes_low: bool = True
    includes_high: bool = True

    def __post_init__(self) -> None:
        if not (self.low < self.high or (self.is_point and self.includes_low & self.includes_high)):
            raise ValueError("the interval is empty")

    @property
    def is_point(self) -> bool:
        return bool(self.low == self.high)

    def __contains__(self, point: Point) -> bool:
        return bool(
            self.low < point < self.high
            or (self.includes_low and point == self.low)
            or (self.includes_high and point == self.high)
        )

    def sample(self) -> Point:
        """A simple point inside: rational, unless this is one irrational point."""
        return self.low if self.is_point else rational_between(self.low, self.high)

    def rational_sample(self) -> Rational | None:
        return None if isinstance(point := self.sample(), Root) else point

    def cells(self, cuts: Iterable[Point]) -> Iterator["Interval"]:
        """The points and open intervals into which `cuts` divide this interval, in order."""
        inner = sorted({cut for cut in cuts if self.low < cut < self.high})
        if self.includes_low:
            yield Interval(self.low, self.low)
        if self.is_point:
            return
        for low, high in pairwise([self.low, *inner, self.high]):
            yield Interval(low, high, False, False)
            if high in self:
                yield Interval(high, high)

    def touches(self, right: "Interval") -> bool:
        """Whether `right` goes on exactly where this interval stops."""
        return bool(self.high == right.low) and self.includes_high != right.includes_low

    def through(self, right: "Interval") -> "Interval":
        return Interval(self.low, right.high, self.includes_low, right.includes_high)

    def without(self, others: Iterable["Interval"]) -> list["Interval"]:
        others = list(others)
        cells = self.cells(end for other in others for end in (other.low, other.high))
        return joined(cell for cell in cells if not any(cell.sample() in o for o in others))


DISCOUNTS = Interval(ZERO, ONE, True, False)
TYPICAL = ONE * 13 / 19  # no claim singles this γ out, so what works here works around it


def joined(cells: Iterable[Interval]) -> list[Interval]:
    """Disjoint intervals, given in order, with those that touch made one."""
    result: list[Interval] = []
    for cell in cells:
        if result and result[-1].touches(cell):
            cell = result.pop().through(cell)
        result.append(cell)
    return result


def sign_of(x: Number, point: Point) -> int | None:
    """The sign of a function of at most one symbol at a point; None at a pole."""
    if not isinstance(x, RatFunc):
        return int(x > 0) - int(x < 0)
    below = sign_at(x.den, point)
    return below * sign_at(x.num, point) if below else None


def sign_cells(x: Number, interval: Interval) -> list[tuple[Interval, int | None]]:
    """`interval` cut into cells on each of which `x` has one sign. The one sign procedure."""
    polys = (x.num, x.den) if isinstance(x, RatFunc) else ()
    cuts = [root for poly in polys for root in roots_between(poly, interval.low, interval.high)]
    return [(cell, sign_of(x, cell.sample())) for cell in interval.cells(cuts)]


def signs(x: Number, interval: Interval) -> set[int | None]:
    """Every sign that `x` takes on the interval, with None for a pole.

    >>> from exactbound.numbers.ratfunc import GAMMA
    >>> sorted(signs(GAMMA / (1 - GAMMA), DISCOUNTS))
    [0, 1]
    """
    if not isinstance(x, RatFunc):
        return {sign_of(x, ZERO)}
    return {sign for _, sign in sign_cells(x, interval)}


def where(x: Number, wanted: Callable[[int], bool], within: Iterable[Interval]) -> list[Interval]:
    """The part of `within` on which `x` is defined and its sign is as wanted."""
    return joined(
        cell
        for interval in within
        for cell, sign in sign_cells(x, interval)
        if sign is not None and wanted(sign)
    )
