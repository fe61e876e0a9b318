"""The one door for numbers: Python objects, arrays and text. docs/formats.md has the rules."""

import math
import numbers
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import partial, reduce
from itertools import starmap
from operator import add, mul, truediv
from typing import Any, Literal, NamedTuple

import numpy as np
from gmpy2 import mpq

from exactbound import limits
from exactbound.errors import InvalidNumber, quoted
from exactbound.numbers.coded import Coded, coded
from exactbound.numbers.column import Column, Floats, Ints, objects
from exactbound.numbers.floats import epsilon_of, snap
from exactbound.numbers.ratfunc import Number, RatFunc, symbols_of
from exactbound.numbers.rational import ONE, ZERO, Rational, to_float
from exactbound.numbers.symbolic import Expr, sp, tree_of_sympy
from exactbound.syntax.arithmetic import Arithmetic, spelled
from exactbound.syntax.parser import parse
from exactbound.syntax.tree import Node, Unreadable

Floating = Literal["binary", "simple", "probability"]  # how floats are read
Place = Callable[[int], str]

_OPERATIONS = {"sum": add, "product": mul, "quotient": truediv}
_PLAIN = re.compile(r"-?[0-9]++(?:\.[0-9]++(?:[eE][+-]?[0-9]{1,3})?|/0*+[0-9]++)?")
_NUMERAL = re.compile(r"([+-]?)([0-9]*)\.?([0-9]*)(?:[eE]([+-]?[0-9]+))?\s*(%?)")
# What spreadsheets make of 1/3. The first kind would pass for arithmetic.
_DATE = re.compile(
    r"(\d\d?([-/.])\d\d?\2\d\d(\d\d)?|\d{4}([-/.])\d\d?\4\d\d?)([ T][\d:]+( [AP]M)?)?"
)
_MONTH = r"(jan|f[eé][bv]|m[aä][ryi]|mrz|apr|avr|ju[nli]|aug|sep|o[ck]t|nov|d[eé][cz]|ene)[a-z]?\.?"
_WORDY_DATE = re.compile(rf"(?i)\d\d?\.?[- ]{_MONTH}([- ]\d+)?|{_MONTH}[- ]\d+|\d+月\d+日")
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
        if degree * abs(exponent) > limits.POWER:
            raise InvalidNumber(f"the degree of a power is above the limit of {limits.POWER:,}")
        count = math.comb(int(degree) * abs(exponent) + len(base.names), len(base.names))
        bits = count * max(int(sum(map(abs, p.coeffs()))).bit_length() for p in polys)
    else:
        bits = _bits(base)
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
    values = (value_of(arg, lookup) for arg in tree.args)
    if tree.op == "negative":
        return -next(values)
    return reduce(partial(_combined, _OPERATIONS[tree.op]), values)


def _combined(operation: Callable[[Number, Number], Number], x: Number, y: Number) -> Number:
    """One step of a formula. Many steps, each within the limit on powers, could still explode."""
    # Polynomials in different symbols multiply out term by term.
    expands = len(symbols_of([x, y])) > 1 and _terms(x) * _terms(y) > limits.TERMS
    if expands or _bits(result := operation(x, y)) > limits.POWER_BITS:
        raise InvalidNumber(
            f"a formula passes the limit of {limits.TERMS:,} terms or {limits.POWER_BITS:,} bits"
        )
    return result


def _terms(x: Number) -> int:
    return max(len(x.num), len(x.den)) if isinstance(x, RatFunc) else 1


def _bits(x: Number) -> int:
    """Roughly the storage that `x` needs."""
    if isinstance(x, RatFunc):
        return sum(c.bit_length() + 1 for poly in (x.num, x.den) for c in poly.coeffs())
    return int(max(x.numerator.bit_length(), x.denominator.bit_length())) - 1


@dataclass
class Reader:
    """Reads numbers that may use the symbols in `names`. Keeps the sympy symbols it meets."""

    names: Mapping[str, Number] = field(default_factory=dict)
    known_as: dict[str, Expr] = field(default_factory=dict)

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
        if (array := _as_floats(values, kinds)) is not None:
            return _from_array(array, place, floats)
        if Fraction in kinds and kinds <= {Fraction, int} and not isinstance(values, Coded):
            ratios, codes = coded([x.as_integer_ratio() for x in values])  # these hash fast
            column = Column(codes, objects(starmap(mpq, ratios)))
            return Reading(column, column)
        # Each distinct entry is read once. Equal objects of different types may not mean the same.
        plain = kinds <= {str, int}
        distinct, codes = coded(values) if plain else _by_identity(list(values))
        literal: list[Number] = []
        try:
            all_plain = kinds == {str} and all(map(_PLAIN.fullmatch, distinct))
            literal.extend(map(mpq if all_plain else self._literal, distinct))
        except InvalidNumber as error:
            raise InvalidNumber(
                f"{place(int(np.argmax(codes == len(literal))))}: {error}"
            ) from None
        decimal: Any = False
        if floats != "simple" and any(issubclass(kind, str | Decimal) for kind in kinds):
            texts = distinct if kinds == {str} else map(_as_written, distinct)
            decimal = np.array(["." in x or "e-" in x or "E-" in x for x in texts])[codes]
        if not (
            float_kinds := [k for k in kinds if issubclass(k, float | np.float32 | np.float16)]
        ):
            column = Column(codes, objects(literal)) if plain else _interned(codes, literal)
            return Reading(column, column, 0.0, decimal)
        meant, epsilon = objects(literal), np.zeros(len(distinct))
        for kind in float_kinds:
            index = [i for i, x in enumerate(distinct) if type(x) is kind]
            part = _from_array(np.array([distinct[i] for i in index]), place, floats)
            meant[index], epsilon[index] = part.meant.exact, part.epsilon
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
        if _DATE.fullmatch(text) or (_WORDY_DATE.fullmatch(text) and not self._has_symbol(text)):
            raise InvalidNumber(
                f"{quoted(text)} is a date, which a spreadsheet may have made of a fraction: "
                "format the column as text and type it again, or write a decimal"
            )
        try:
            return self._value(Arithmetic().resolve(parse(text, claims=False)), text)
        except Unreadable as error:
            raise InvalidNumber(f"{quoted(text)} is not a number: {error.message}") from None

    def _has_symbol(self, text: str) -> bool:
        return any(word in self.names for word in re.findall("[A-Za-z]+", text))

    def _value(self, tree: Node, written: object) -> Number:
        def lookup(name: str) -> Number:
            if name not in self.names:
                raise InvalidNumber(
                    f"{quoted(written)} is not a number: if {quoted(name)} is a symbol, "
                    'give its range under "parameters", or with --parameter'
                )
            return self.names[name]

        try:
            return value_of(tree, lookup)
        except ZeroDivisionError:
            raise InvalidNumber(f"{quoted(written)} divides by zero") from None


def _as_floats(values: Any, kinds: set[type]) -> np.ndarray | None:
    """The values as one array, if they are floats of one width or integers that it holds."""
    if kinds == {np.float32}:
        return np.array(values, dtype=np.float32)
    if not (doubles := kinds & {float, np.float64}) or kinds - doubles - {int, np.int64}:
        return None
    exact = kinds == doubles or -(2**53) < min(values) <= max(values) < 2**53
    return np.array(values, dtype=float) if exact else None


def _by_identity(values: list[Any]) -> Coded:
    by_id = dict(zip(ids := list(map(id, values)), values, strict=True))
    return Coded(list(by_id.values()), coded(ids).codes)


def _as_written(value: Any) -> str:
    return str(value) if isinstance(value, str | Decimal) else ""


def _interned(codes: Ints, pool: Any) -> Column:
    """Store equal numbers once. Pairs of integers hash far faster than rationals do."""
    keys = [x if isinstance(x, RatFunc) else (x.numerator, x.denominator) for x in pool]
    _, recoded = coded(keys)
    return Column(recoded[codes], objects(dict(zip(keys, pool, strict=True)).values()))


def _from_array(values: np.ndarray, place: Place, floats: Floating) -> Reading:
    if values.dtype.kind != "f":
        distinct, codes = np.unique(values, return_inverse=True)
        column = Column(codes, objects(ONE * x for x in distinct.tolist()))
        return Reading(column, column)
    if not (finite := np.isfinite(values)).all():
        at = int(finite.argmin())
        raise InvalidNumber(f"{place(at)}: {values[at]} is not a finite number")
    literal = Column.of_floats(values.astype(float))
    meant = literal if floats == "binary" else snap(values, probability=floats == "probability")
    return Reading(meant, literal, epsilon_of(values.dtype))


def largest_change(meant: Column, literal: Column) -> float:
    """An upper bound on how far reading moved any entry."""
    if meant is literal:
        return 0.0
    if literal.high is None:
        pairs = set(zip(meant.codes.tolist(), literal.codes.tolist(), strict=True))
        moves = [meant.pool[a] - literal.pool[b] for a, b in pairs]
    else:  # each number in the pool came from one float; BINARY lands in the spare last place
        given = np.full(len(meant.pool) + 1, np.nan)
        given[meant.codes] = literal.high
        moves = [x - mpq(y) for x, y in zip(meant.pool, given.tolist(), strict=False) if y == y]
    return rounded_up(max(map(abs, moves), default=ZERO))


def rounded_up(size: Rational) -> float:
    return math.nextafter(to_float(size), math.inf) if size else 0.0
