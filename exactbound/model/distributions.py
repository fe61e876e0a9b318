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
from exactbound.numbers.rational import ZERO, to_float
from exactbound.numbers.reading import Place, Reading, largest_change, rounded_up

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
    whole = _sums_to_one(column, first)
    if whole.all():
        return column, largest_change(column, reading.literal)

    missing = np.flatnonzero(~whole)
    entries, packed = members(first, missing)
    part = reading.take(entries)
    given = part.literal.pooled() if part.literal.symbols else part.literal
    short = 1 - np.add.reduceat(given.exact if given.high is None else given.high, packed[:-1])
    allowed = _allowance(part, packed)
    if given.symbols:  # a row with a symbol must sum to 1 as it stands
        symbolic = [isinstance(p, RatFunc) for p in given]
        allowed[np.logical_or.reduceat(symbolic, packed[:-1])] = 0
    if (row := _first_refused(short, allowed)) is not None:
        total = part.meant.take(np.arange(packed[row], packed[row + 1])).exact.sum()
        raise error(f"{place(int(missing[row]))}: {_describe_sum(total)}")

    kept = reading.take(members(first, np.flatnonzero(whole))[0])
    moved, decimal = largest_change(kept.meant, kept.literal), snapping and np.any(part.decimal)
    if given.high is not None:
        column, left, change = _complete_floats(column, entries, packed, given.high)
        inner, packed = members(packed, left)
        entries, given, moved = entries[inner], given.take(inner), max(moved, change)
        short = 1 - np.add.reduceat(given.exact, packed[:-1])
    if len(entries):
        exact, change = _complete_exactly(given.exact, packed, short, bool(decimal))
        changed = np.flatnonzero(exact != column.take(entries).exact)
        column, moved = column.replaced(entries[changed], exact[changed]), max(moved, change)
    return column, moved


def _first_refused(short: Objects, allowed: Floats) -> int | None:
    if short.dtype != float:
        short = np.array([math.inf if isinstance(x, RatFunc) else to_float(x) for x in short])
    refused = (np.abs(short) > allowed) | (allowed == 0)
    return int(refused.argmax()) if refused.any() else None


def _refuse_negative(
    column: Column,
    first: Ints,
    ranges: Mapping[str, Interval],
    place: Place,
    error: type[InvalidInput],
) -> None:
    if column.symbols:
        doubtful = np.array([not possible_signs(p, ranges) <= {0, 1} for p in column.pool])
    else:
        doubtful = column.pool < ZERO
    if not doubtful.any() and column.high is None:
        return
    negative = np.append(doubtful, False)[column.codes]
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
    whole = column.over_common_denominator if len(column) > 2 * len(column.pool) + 100 else None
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
    if total > 20_000:
        return f"probabilities sum to {brief(total)}: has a spreadsheet made a date of a fraction?"
    advice = (
        '. If 0.333 stands for a third, write "1/3"; save floats as .npz'
        if abs(1 - total) * 50 < 1
        else ""
    )
    return f"probabilities sum to {brief(total)}, {gap}{advice}"


def _first_largest(p: Floats | Objects, first: Ints) -> Ints:
    largest = np.flatnonzero(p == np.maximum.reduceat(p, first[:-1]).repeat(np.diff(first)))
    return largest[largest.searchsorted(first[:-1])]


def _complete_floats(
    column: Column, entries: Ints, first: Ints, p: Floats
) -> tuple[Column, Ints, float]:
    """Give each row's remainder to its largest entry, in floats but without error.

    Returns the column, the rows that floats cannot hold, and the largest remainder of the others.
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
    change = float(np.abs(remainder).max(where=fits, initial=0))
    return Column(codes, column.pool, high, low), np.flatnonzero(~fits), change


def _complete_exactly(
    p: Objects, first: Ints, short: Objects, decimal: bool
) -> tuple[Objects, float]:
    """The rows, each `short` of 1, made whole; and the largest change."""
    exact = p.copy()
    exact[_first_largest(p, first)] += short
    if not decimal:
        return exact, rounded_up(np.abs(short).max())
    # Decimals in a file are mostly printed floats: 0.3333333333333333 three times is thirds.
    rows = np.flatnonzero(_as_simple(p[first[:-1]]).codes != BINARY)  # rules out most, cheaply
    entries, packed = members(first, rows)
    simple = _as_simple(p[entries])
    candidate = simple.exact
    faithful = (simple.codes != BINARY) & ((candidate != 0) == (p[entries] != 0))
    whole = np.logical_and.reduceat(faithful, packed[:-1])
    whole &= np.add.reduceat(candidate, packed[:-1]) == 1
    chosen = whole[group_of_each(packed)]
    exact[entries[chosen]] = candidate[chosen]
    changes = np.concatenate([np.delete(short, rows[whole]), (candidate - p[entries])[chosen]])
    return exact, rounded_up(np.abs(changes).max())


def _as_simple(p: Objects) -> Column:
    return snap(p.astype(float), probability=True)
