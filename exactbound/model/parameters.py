"""The discount, and the ranges of a model's symbols."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from numbers import Real
from typing import Any

from exactbound.errors import InvalidModel, quoted
from exactbound.model.build import FloatRule
from exactbound.numbers.box import possible_signs
from exactbound.numbers.formula import brief
from exactbound.numbers.interval import DISCOUNTS, Interval
from exactbound.numbers.ratfunc import Number, RatFunc, symbol
from exactbound.numbers.reading import Reader, largest_change
from exactbound.numbers.symbolic import sp
from exactbound.syntax.arithmetic import spelled

_BRACKETED = re.compile(r"\s*([(\[])([^,]+),([^,]+)([)\]])\s*")


def read_ranges(parameters: Mapping[Any, Any] | None) -> dict[str, Interval]:
    """Each symbol's range: a pair, which includes its ends; text such as "(0, 1]"; or one value."""
    ranges = {"gamma": DISCOUNTS}
    if parameters is None:
        return ranges
    if not isinstance(parameters, Mapping):
        raise InvalidModel('"parameters" must map each symbol to its range, as in {"p": [0, 1]}')
    for key, given in parameters.items():
        name = spelled(str(key))
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", name):
            raise InvalidModel(f"{quoted(key)} cannot be a symbol: use letters, digits and _")
        if name in ranges and name != "gamma":
            raise InvalidModel(f"the symbol {name} has two ranges")
        ranges[name] = _read_range(given, f"the range of {name}")
    if (discounts := ranges["gamma"]).low < 0 or discounts.high > 1:
        raise InvalidModel("the range of gamma must lie within [0, 1)")
    if 1 in discounts:
        if discounts.is_point:
            raise InvalidModel("a symbolic gamma stays below 1: give gamma = 1 as a number")
        ranges["gamma"] = Interval(discounts.low, discounts.high, discounts.includes_low, False)
    return ranges


def _read_range(given: Any, place: str) -> Interval:
    if isinstance(given, Interval):
        return given
    ends, closed = given, (True, True)
    if isinstance(given, sp.Interval):
        ends, closed = (given.start, given.end), (not given.left_open, not given.right_open)
    elif isinstance(given, str) and (match := _BRACKETED.fullmatch(given)):
        ends, closed = (match[2], match[3]), (match[1] == "[", match[4] == "]")
    elif isinstance(given, Real | sp.Expr) or (isinstance(given, str) and "," not in given):
        ends = (given, given)
    if isinstance(ends, str) or not isinstance(ends, Sequence) or len(ends) != 2:
        raise InvalidModel(f'{place} is {quoted(given)}: give two ends, as in [0, 1] or "(0, 1]"')
    low, high = (Reader().one(end, place) for end in ends)
    try:
        return Interval(low, high, *closed)
    except ValueError:
        raise InvalidModel(f"{place} is empty: from {brief(low)} to {brief(high)}") from None


def reader_for(ranges: Mapping[str, Interval]) -> Reader:
    """Reads numbers in these symbols. One whose range is a single point stands for that value."""
    return Reader({n: side.low if side.is_point else symbol(n) for n, side in ranges.items()})


def read_discount(
    given: Any, reader: Reader, ranges: Mapping[str, Interval], floats: FloatRule = "simple"
) -> tuple[Number, float]:
    """The discount, and how far reading moved it."""
    if isinstance(given, str) and given.strip().lower() == "symbolic":
        return reader.names["gamma"], 0.0
    if given is None:
        raise InvalidModel("the model has no discount: give gamma, such as 0.9, 9/10 or symbolic")
    if type(given) in (float, Fraction):
        return _plain_discount(given, floats)
    return _discount(given, reader, ranges, floats)


@lru_cache(maxsize=64, typed=True)  # reading it is a large part of building a small model
def _plain_discount(given: float | Fraction, floats: FloatRule) -> tuple[Number, float]:
    return _discount(given, Reader(), {}, floats)


def _discount(
    given: Any, reader: Reader, ranges: Mapping[str, Interval], floats: FloatRule
) -> tuple[Number, float]:
    reading = reader.many([given], lambda _: "gamma", floats)
    gamma = reading.meant[0]
    if gamma == 1:  # a discount never snaps to 1
        reading = reading._replace(meant=reading.literal)
        gamma = reading.meant[0]
    if isinstance(gamma, RatFunc):
        if possible_signs(gamma, ranges) - {0, 1} or possible_signs(1 - gamma, ranges) != {1}:
            raise InvalidModel(f"gamma is {brief(gamma)}: a symbolic discount must stay in [0, 1)")
    elif not 0 <= gamma <= 1:
        raise InvalidModel(f"gamma is {brief(gamma)}: it must lie between 0 and 1")
    return gamma, largest_change(reading.meant, reading.literal)
