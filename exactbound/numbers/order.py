"""Comparing numbers that hold symbols.

Exact algorithms never use `<`: they ask an `Order` for signs. The same code then runs on
rationals, at or just after a point of one symbol's range, and on a box of several symbols.
"""

from collections.abc import Iterable, Mapping

import gmpy2

from exactbound.errors import Undecided
from exactbound.numbers.box import possible_signs
from exactbound.numbers.formula import brief, brief_range
from exactbound.numbers.interval import Interval, sign_of
from exactbound.numbers.ratfunc import Number, Poly, RatFunc, substitute
from exactbound.numbers.rational import ONE
from exactbound.numbers.roots import Point, first_root, sign_after


class Order:
    """The order of the rationals."""

    place = ""  # where the signs hold, for messages

    def sign(self, x: Number) -> int:
        """The sign of `x`. A result may rest on it."""
        return self.peek(x)

    def strict_sign(self, x: Number) -> int:
        """As `sign`, for a result that also rests on `x` being nowhere zero."""
        return self.sign(x)

    def peek(self, x: Number) -> int:
        """The sign of `x` at one representative point. It may steer a search, nothing more."""
        return int(x > 0) - int(x < 0)

    def confirm(self, x: Number, peeked: int) -> int:
        """`sign(x)`, given `peek(x)`, which some orders then need not compute again."""
        return self.sign(x)

    def lies_in(self, name: str, interval: Interval) -> bool:
        raise Undecided(f"the answer changes with {name}, and with other symbols too")

    def largest(self, values: Iterable[Number]) -> Number:
        values = list(values)
        best = values[0]
        for x in values[1:]:
            if self.peek(x - best) > 0:
                best = x
        for x in values:
            if self.sign(x - best) > 0:
                return self.largest([x, *values])
        return best

    def least(self, values: Iterable[Number]) -> Number:
        return -self.largest(-x for x in values)


class _Rationals(Order):
    peek = sign = staticmethod(gmpy2.sign)

    def confirm(self, x: Number, peeked: int) -> int:
        return peeked

    def largest(self, values: Iterable[Number]) -> Number:
        return max(values)


RATIONALS: Order = _Rationals()


class At(Order):
    """Signs at one point, rational or not, of one symbol."""

    def __init__(self, name: str, point: Point) -> None:
        self.name, self.point = name, point

    @property
    def place(self) -> str:  # type: ignore[override]
        return f" at {self.name} = {brief(self.point)}"

    def peek(self, x: Number) -> int:
        sign = sign_of(x, self.point)
        if sign is None:
            raise Undecided(f"{brief(x)} is undefined{self.place}")
        return sign

    def confirm(self, x: Number, peeked: int) -> int:
        return peeked

    def lies_in(self, name: str, interval: Interval) -> bool:
        return self.point in interval


class After(Order):
    """Signs just to the right of a point. Remembers how far all its answers stay true."""

    def __init__(self, name: str, point: Point, limit: Point) -> None:
        self.name, self.point, self._limit = name, point, limit
        self._watched: list[Poly] = []

    @property
    def place(self) -> str:  # type: ignore[override]
        return f" for {self.name} just above {brief(self.point)}"

    def peek(self, x: Number) -> int:
        if not isinstance(x, RatFunc):
            return super().peek(x)
        return sign_after(x.num, self.point) * sign_after(x.den, self.point)

    def sign(self, x: Number) -> int:
        return self.confirm(x, self.peek(x))

    def confirm(self, x: Number, peeked: int) -> int:
        if isinstance(x, RatFunc):
            self._watched += [poly for poly in (x.num, x.den) if not poly.is_constant()]
        return peeked

    def lies_in(self, name: str, interval: Interval) -> bool:
        inside = bool(interval.low <= self.point < interval.high)
        if inside:
            self._limit = min(self._limit, interval.high)
        return inside

    def holds_until(self) -> Point:
        """The first point at which an answer given so far could change."""
        return first_root(self._watched, self.point, self._limit)


class OnBox(Order):
    """Signs that hold for all values of several symbols. Zero means identically zero, so a tie
    at an edge of the box, or at isolated points, is not seen as one."""

    def __init__(self, ranges: Mapping[str, Interval]) -> None:
        self.ranges = ranges
        self.place = " for " + ", ".join(brief_range(*item) for item in ranges.items())
        self._inside = {
            name: side.low + (side.high - side.low) * (ONE / 2 + ONE / (101 + 6 * i))
            for i, (name, side) in enumerate(ranges.items())
        }

    def peek(self, x: Number) -> int:
        return super().peek(substitute(x, self._inside)) or self.sign(x)

    def sign(self, x: Number) -> int:
        found = possible_signs(x, self.ranges) - {0}
        if len(found) > 1 or None in found:
            raise Undecided(f"cannot decide the sign of {brief(x)}{self.place}")
        return next(iter(found), 0) or 0

    def strict_sign(self, x: Number) -> int:
        if len(possible_signs(x, self.ranges)) > 1:
            raise Undecided(f"cannot show that {brief(x)} keeps one strict sign{self.place}")
        return self.sign(x)
