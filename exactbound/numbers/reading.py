"""The one door for numbers: Python objects, arrays and text. docs/formats.md has the rules."""

import math
import numbers
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from operator import mul
from typing import Any, Literal, NamedTuple

import numpy as np
import sympy as sp
from gmpy2 import mpq

from exactbound import limits
from exactbound.errors import InvalidNumber, quoted
from exactbound.numbers.coded import Coded, coded
from exactbound.numbers.column import BINARY, Column, Floats, Ints, objects
from exactbound.numbers.floats import snap
from exactbound.numbers.ratfunc import Number, RatFunc, symbol
from exactbound.numbers.rational import ONE, ZERO, Rational
from exactbound.numbers.symbolic import Expr, tree_of_sympy
from exactbound.syntax.arithmetic import Arithmetic, spelled
from exactbound.syntax.parser import parse
from exactbound.syntax.tree import Node, Unreadable

Floating = Literal["binary", "simple", "probability"]  # how floats are read
Place = Callable[[int], str]

_PLAIN = re.compile(r"-?[0-9]+(\.[0-9]+([eE][+-]?[0-9]{1,3})?|/0*[1-9][0-9]*)?")
_NUMERAL = re.compile(r"([+-]?)([0-9]*)\.?([0-9]*)(?:[eE]([+-]?[0-9]+))?\s*(%?)")
_NOT_FINITE = re.compile(r"[+-]?(nan|na|n/a|null|none|inf|infinity|∞)", re.IGNORECASE)


class Reading(NamedTuple):
    """Numbers as they are meant, and what is needed to judge a row that misses 1."""

    meant: Column
    literal: Column  # with every float at its binary value
    epsilon: Floats | float = 0.0  # of each entry's float type; 0 for exact input
    decimal: Any = False  # whether each entry was written as a decimal

    def take(self, index: Ints) -> "Reading":
        meant = self.meant.take(index)
        literal = meant if self.literal is self.meant else self.literal.take(index)
        epsilon, decimal = (x[index] if isinstance(x, np.ndarray) else x for x in self[2:])
        return Reading(meant, literal, epsilon, decimal)


def numeral(text: str) -> Rational | None:
    """The value of plain digits such as -1.5e3 or 25%; None if `text` is anything else."""
    match = _NUMERAL.fullmatch(text)
    if not match or not (match[2] or match[3]):
        return None
    sign, whole, decimals, exponent, percent = match.groups("0")
    if len(exponent) > 18 or abs(int(exponent)) > limits.DECIMAL_EXPONENT:
        raise InvalidNumber(
            f"the exponent of {quoted(text)} is above the limit of {limits.DECIMAL_EXPONENT:,}"
        )
    size = mpq(whole + decimals) * mpq(10) ** (int(exponent) - len(decimals) - 2 * len(percent))
    return -size if sign == "-" else size


def power(base: Number, exponent: int) -> Number:
    """base**exponent, unless that would fill the memory."""
    if isinstance(base, RatFunc):
        polys = (base.num, base.den)
        degree = max(p.degree() if len(base.names) == 1 else p.total_degree() for p in polys)
        count = math.comb(int(degree) * abs(exponent) + len(base.names), len(base.names))
        bits = count * max(int(sum(map(abs, p.coeffs()))).bit_length() for p in polys)
    else:
        bits = max(base.numerator.bit_length(), base.denominator.bit_length()) - 1
    if abs(exponent) > 1 and bits * abs(exponent) > limits.POWER_BITS:
        raise InvalidNumber(f"a power would need over {limits.POWER_BITS:,} bits, the limit")
    return base**exponent


def value_of(tree: Node, lookup: Callable[[str], Number]) -> Number:
    """The value of an arithmetic tree. Raises ZeroDivisionError."""
    match tree.op:
        case "constant":
            return tree.args[0]
        case "number":
            return numeral(tree.args[0])
        case "symbol":
            return lookup(tree.args[0])
        case "power":
            return power(value_of(tree.args[0], lookup), tree.args[1])
    values = [value_of(arg, lookup) for arg in tree.args]
    match tree.op:
        case "sum":
            return sum(values, ZERO)
        case "negative":
            return -values[0]
        case "product":
            return reduce(mul, values)
    return values[0] / values[1]


@dataclass
class Reader:
    """Reads numbers that may use the symbols in `names`. Keeps the sympy symbols it meets."""

    names: Mapping[str, Number] = field(default_factory=dict)
    known_as: dict[str, Expr] = field(default_factory=dict)

    @staticmethod
    def with_symbols(names: Sequence[str]) -> "Reader":
        return Reader({name: symbol(name) for name in names})

    def one(self, value: Any, place: str, floats: Floating = "simple") -> Number:
        """One number.

        >>> print(Reader().one("25%", "x"), Reader().one(0.9, "x"), Reader().one(0.75, "x"))
        1/4 9/10 3/4
        """
        return self.many([value], lambda _: place, floats).meant[0]

    def many(self, values: Any, place: Place, floats: Floating = "simple") -> Reading:
        """A sequence or flat array of numbers. `place(i)` names entry i in an error."""
        if isinstance(values, np.ndarray) and values.dtype.kind in "iuf" and values.itemsize <= 8:
            return _from_array(values, place, floats)
        kinds = set(map(type, values.distinct if isinstance(values, Coded) else values))
        if len(kinds) == 1 and kinds <= {float, np.float64, np.float32}:
            return _from_array(np.array(values, dtype=kinds.pop()), place, floats)
        # Each distinct entry is read once. Equal objects of different types may not mean the same.
        distinct, codes = coded(values if kinds <= {str, int} else list(map(id, values)))
        if not kinds <= {str, int}:
            distinct = list(dict(zip(map(id, values), values, strict=True)).values())
        literal: list[Number] = []
        try:
            literal.extend(map(self._literal, distinct))
        except InvalidNumber as error:
            at = int(np.argmax(codes == len(literal)))
            raise InvalidNumber(f"{place(at)}: {error}") from None
        decimal: Any = False
        if floats != "simple" and kinds & {str, Decimal}:
            written = (isinstance(x, str | Decimal) and _is_decimal(str(x)) for x in distinct)
            decimal = np.fromiter(written, dtype=bool)[codes]
        meant, epsilon = list(literal), np.zeros(len(distinct))
        for kind in (k for k in kinds if issubclass(k, float | np.float32 | np.float16)):
            index = [i for i, x in enumerate(distinct) if type(x) is kind]
            part = _from_array(np.array([distinct[i] for i in index]), place, floats)
            epsilon[index] = part.epsilon
            for i, x in zip(index, part.meant, strict=True):
                meant[i] = x
        if not epsilon.any():
            column = (
                _interned(codes, literal) if kinds - {str, int} else Column(codes, objects(meant))
            )
            return Reading(column, column, 0.0, decimal)
        return Reading(_interned(codes, meant), _interned(codes, literal), epsilon[codes], decimal)

    def _literal(self, value: Any) -> Number:
        if isinstance(value, str):
            return mpq(value) if _PLAIN.fullmatch(value) else self._text(value)
        if type(value) in (int, Fraction, mpq):
            return mpq(value)
        if isinstance(value, RatFunc):
            return value
        if isinstance(value, sp.Basic):
            if value.is_Float:
                return self._literal(float(value) if value == float(value) else sp.Rational(value))
            self.known_as.update({spelled(s.name): s for s in value.free_symbols})
            return self._value(tree_of_sympy(value), value)
        if isinstance(value, Decimal):
            return self._text(str(value))
        if isinstance(value, float | np.floating):
            if not np.isfinite(value):
                raise InvalidNumber(f"{value} is not a finite number")
            return mpq(*value.as_integer_ratio())
        if isinstance(value, numbers.Rational) and not isinstance(value, bool):
            return mpq(int(value.numerator), int(value.denominator))
        raise InvalidNumber(f"{quoted(value)} is not a number")

    def _text(self, text: str) -> Number:
        text = text.strip().replace("−", "-")
        if (plain := numeral(text)) is not None:
            return plain
        if not text:
            raise InvalidNumber("the number is missing")
        if _NOT_FINITE.fullmatch(text):
            raise InvalidNumber(f"{quoted(text)} is not a finite number")
        try:
            return self._value(Arithmetic().resolve(parse(text, claims=False)), text)
        except Unreadable as error:
            raise InvalidNumber(f"{quoted(text)} is not a number: {error.message}") from None

    def _value(self, tree: Node, written: object) -> Number:
        def lookup(name: str) -> Number:
            if name not in self.names:
                raise InvalidNumber(
                    f"{quoted(written)} is not a number: if {quoted(name)} is a symbol, "
                    'give its range under "parameters"'
                )
            return self.names[name]

        try:
            return value_of(tree, lookup)
        except ZeroDivisionError:
            raise InvalidNumber(f"{quoted(written)} divides by zero") from None


def _is_decimal(text: str) -> bool:
    return "." in text or "e-" in text or "E-" in text


def _interned(codes: Ints, pool: list[Number]) -> Column:
    """Store equal numbers once. Pairs of integers hash far faster than rationals do."""
    keys = [x if isinstance(x, RatFunc) else (x.numerator, x.denominator) for x in pool]
    _, recoded = coded(keys)
    return Column(recoded[codes], objects(dict(zip(keys, pool, strict=True)).values()))


def _from_array(values: np.ndarray, place: Place, floats: Floating) -> Reading:
    if values.dtype.kind != "f":
        distinct, codes = np.unique(values, return_inverse=True)
        column = Column(codes, objects(ONE * x for x in distinct.tolist()))
        return Reading(column, column)
    literal = Column.of_floats(values.astype(float))
    if len(values) and not math.isfinite(literal.size):
        at = int(np.argmin(np.isfinite(values)))
        raise InvalidNumber(f"{place(at)}: {values[at]} is not a finite number")
    meant = literal if floats == "binary" else snap(values, probability=floats == "probability")
    return Reading(meant, literal, float(np.finfo(values.dtype).eps))


def largest_change(meant: Column, literal: Column) -> float:
    """An upper bound on how far reading moved any entry."""
    if meant is literal or not len(meant):
        return 0.0
    if literal.high is None or len(literal.pool):
        pairs = np.unique(np.stack([meant.codes, literal.codes]), axis=1)
        moves = (meant.pool[a] - literal.pool[b] for a, b in pairs.T if a != BINARY)
        largest = max((abs(x) for x in moves if not isinstance(x, RatFunc)), default=ZERO)
        return math.nextafter(float(largest), math.inf) if largest else 0.0
    # Nearby floats subtract exactly, and the remainders are rounded by far less than this margin.
    moved = np.abs(meant.floats - literal.floats + meant.remainders)
    return float(moved.max()) * (1 + 2**-40)
