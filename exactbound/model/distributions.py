"""Make each row of probabilities sum to exactly 1, or refuse it (rule 3 of docs/formats.md)."""

import math
from collections.abc import Mapping

import numpy as np

from exactbound.errors import InvalidInput
from exactbound.model.dynamics import group_of_each, members
from exactbound.numbers.box import possible_signs
from exactbound.numbers.column import BINARY, Column, Flags, Floats, Ints, Objects
from exactbound.numbers.floats import snap
from exactbound.numbers.formula import brief, brief_range
from exactbound.numbers.interval import Interval
from exactbound.numbers.ratfunc import Number, RatFunc
from exactbound.numbers.reading import Place, Reading, largest_change

_EPSILONS_PER_ENTRY = 4
_DECIMAL_TOLERANCE = 1e-8


def distributions(
    reading: Reading,
    first: Ints,
    ranges: Mapping[str, Interval],
    place: Place,
    error: type[InvalidInput],
    *,
    snapping: bool = True,
) -> tuple[Column, float]:
    """Rows `first` of `reading` as true distributions, and the largest change to an entry."""
    column = reading.meant
    _refuse_negative(column, first, ranges, place, error)
    missing = np.flatnonzero(~_sums_to_one(column, first))
    if not len(missing):
        return column, largest_change(column, reading.literal)

    entries, packed = members(first, missing)
    part = reading.take(entries)
    allowed = _allowance(part, packed)
    if part.literal.symbols:
        allowed[:] = 0  # only exact rows may stand beside symbols
    gaps = np.abs(1 - np.add.reduceat(part.literal.floats, packed[:-1])) if allowed.any() else 1
    if (refused := (gaps > allowed) | (allowed == 0)).any():
        row = missing[refused.argmax()]
        total = column.take(np.arange(first[row], first[row + 1])).exact.sum()
        raise error(f"{place(int(row))}: {_describe_sum(total)}")

    moved = largest_change(column, reading.literal)
    if part.literal.high is not None:
        column, entries, packed = _complete_floats(column, entries, packed, part.literal.floats)
        part = reading.take(entries)
        moved = max(moved, float(np.max(gaps)) + 2**-52 * int(np.diff(first).max()))
    if len(entries):
        literal = part.literal.exact
        exact = _complete_exactly(part, packed, snapping)
        column = column.replaced(entries, exact)
        if change := max(map(abs, exact - literal)):
            moved = max(moved, math.nextafter(float(change), math.inf))
    return column, moved


def _refuse_negative(
    column: Column,
    first: Ints,
    ranges: Mapping[str, Interval],
    place: Place,
    error: type[InvalidInput],
) -> None:
    doubtful = [
        not possible_signs(p, ranges) <= {0, 1} if isinstance(p, RatFunc) else p < 0
        for p in column.pool
    ]
    if not any(doubtful) and column.high is None:
        return
    negative = np.array([*doubtful, False])[column.codes]
    if column.high is not None:
        negative |= column.high < 0
    if negative.any():
        entry = int(negative.argmax())
        p, row = column[entry], int(first.searchsorted(entry, "right")) - 1
        fault = "is negative"
        if isinstance(p, RatFunc):
            box = ", ".join(brief_range(name, ranges[name]) for name in p.names)
            fault = f"is not shown to be defined and at least 0 for all {box}"
        raise error(f"{place(row)}: the probability {brief(p)} {fault}")


def _sums_to_one(column: Column, first: Ints) -> Flags:
    """Which rows sum to exactly 1. Rows of nothing but binary floats are not examined."""
    if column.high is None:
        return _exact_sums_are_one(column, first)
    result = np.zeros(len(first) - 1, dtype=bool)
    rows = np.flatnonzero(np.logical_or.reduceat(column.codes != BINARY, first[:-1]))
    if len(rows):
        entries, packed = members(first, rows)
        result[rows] = _exact_sums_are_one(column.take(entries), packed)
    return result


def _exact_sums_are_one(column: Column, first: Ints) -> Flags:
    whole = column.over_common_denominator
    if whole is not None and int(whole[0].max()) * len(column) < 2**63:
        return np.asarray(np.add.reduceat(whole[0][column.codes], first[:-1]) == whole[1])
    return np.asarray(np.add.reduceat(column.exact, first[:-1]) == 1)


def _allowance(part: Reading, first: Ints) -> Floats:
    """How far from 1 rounding alone could have put each row."""
    size = len(part.meant)
    floats = np.add.reduceat(np.broadcast_to(part.epsilon, size), first[:-1])
    decimals = np.logical_or.reduceat(np.broadcast_to(part.decimal, size), first[:-1])
    # Long rows of short floats add their errors like a random walk; more is no longer rounding.
    floats = np.minimum(_EPSILONS_PER_ENTRY * floats, 2**-9)
    return np.asarray(np.maximum(floats, decimals * _DECIMAL_TOLERANCE * (1 + 1e-6)))


def _describe_sum(total: Number) -> str:
    if isinstance(total, RatFunc):
        return f"probabilities sum to {brief(total)}, not 1"
    gap = f"{'short' if total < 1 else 'over'} by {brief(abs(1 - total))}"
    advice = '. If 0.333 stands for a third, write "1/3"' if abs(1 - total) * 50 < 1 else ""
    return f"probabilities sum to {brief(total)}, {gap}{advice}"


def _first_largest(floats: Floats, first: Ints) -> Ints:
    largest = np.flatnonzero(
        floats == np.maximum.reduceat(floats, first[:-1])[group_of_each(first)]
    )
    return largest[largest.searchsorted(first[:-1])]


def _complete_floats(
    column: Column, entries: Ints, first: Ints, p: Floats
) -> tuple[Column, Ints, Ints]:
    """Give each row's remainder to its largest entry, in floats but without error.

    Returns the column, and the entries and offsets of the rows that floats cannot hold.
    """
    # The parts on a grid of 2^-50 add exactly. The rests, and the remainder, are multiples of the
    # least entry's last bit, so they too are exact while they stay below that entry.
    coarse = (p + 4.0) - 4.0
    short = 1 - np.add.reduceat(coarse, first[:-1])
    remainder = short - np.add.reduceat(p - coarse, first[:-1])
    fits = np.minimum.reduceat(p, first[:-1]) > 2 * (np.abs(short) + np.diff(first) * 2.0**-50)
    largest = _first_largest(p, first)
    codes, high, low = column.codes.copy(), column.floats.copy(), np.zeros(len(column))
    codes[entries], high[entries] = BINARY, p
    high[entries[largest]] = rounded = p[largest] + remainder
    low[entries[largest]] = remainder - (rounded - p[largest])
    left, packed = members(first, np.flatnonzero(~fits))
    return Column(codes, column.pool, high, low), entries[left], packed


def _complete_exactly(part: Reading, first: Ints, snapping: bool) -> Objects:
    exact = part.literal.exact
    largest = _first_largest(part.literal.floats, first)
    exact[largest] += 1 - np.add.reduceat(exact, first[:-1])
    if snapping and np.any(part.decimal):
        # Decimals in a file are mostly printed floats: 0.3333333333333333 three times is thirds.
        simple = snap(part.literal.floats, probability=True)
        rows = np.flatnonzero(np.logical_and.reduceat(simple.codes != BINARY, first[:-1]))
        if len(rows):
            entries, packed = members(first, rows)
            candidate = simple.take(entries).exact
            whole = (np.add.reduceat(candidate, packed[:-1]) == 1)[group_of_each(packed)]
            whole &= np.logical_and.reduceat(candidate != 0, packed[:-1])[group_of_each(packed)]
            exact[entries[whole]] = candidate[whole]
    return exact
