"""Exact residuals of many pairs, each different sum computed once: models repeat themselves."""

from typing import Any

import numpy as np

from exactbound import progress
from exactbound.model.dynamics import Dynamics
from exactbound.numbers.column import Column, Ints
from exactbound.numbers.rational import Rational

_BATCH = 20_000


def distinct_residuals(
    rows: Dynamics, gamma: Rational, values: Column, target: Column
) -> tuple[list[Rational], Ints]:
    """The different values of R + γPV − target in rising order, and each row's place among them."""
    originals, copy_of = _originals(rows, values, target)
    exact: list[Rational] = []
    for start in range(0, len(originals), _BATCH):
        progress.step("exact residuals", start, len(originals))
        batch = originals[start : start + _BATCH]
        exact.extend(rows.rows(batch).lookahead(gamma, values) - target.take(batch).exact)
    distinct = sorted(set(exact))
    rank = {value: place for place, value in enumerate(distinct)}
    return distinct, np.array([rank[value] for value in exact])[copy_of]


def _storage(column: Column) -> list[Any]:
    """Arrays that determine a column's entries: where all agree, the entries are equal."""
    codes = column.codes if len(column.pool) else None
    return [part for part in (codes, column.high, column.low) if part is not None]


def _originals(rows: Dynamics, values: Column, target: Column) -> tuple[Ints, Ints]:
    """Rows that stand for all, and for each row the place of one with the very same numbers."""
    by_row = _storage(rows.reward) + _storage(target)
    by_entry = _storage(rows.probability) + _storage(values.take(rows.successor))
    widths = np.diff(rows.first_entry)
    originals: list[int] = []
    copy_of = np.empty(rows.pairs, dtype=np.int64)
    for width in np.flatnonzero(np.bincount(widths)).tolist():
        chosen = np.flatnonzero(widths == width)
        starts = rows.first_entry[chosen]
        fields = [part[chosen] for part in by_row]
        fields += [part[starts + i] for part in by_entry for i in range(width)]
        # Most copies follow their original, and dropping those first saves most of the sort.
        new = np.zeros(len(chosen), dtype=bool)
        new[0] = True
        for field in fields:
            new[1:] |= field[1:] != field[:-1]
        keys = np.column_stack([field[new] for field in fields])  # floats hold the codes exactly
        whole_rows = keys.view(np.dtype((np.void, keys.strides[0]))).ravel()
        _, first, place = np.unique(whole_rows, return_index=True, return_inverse=True)
        copy_of[chosen] = (len(originals) + place)[new.cumsum() - 1]
        originals += chosen[new][first].tolist()
    return np.array(originals), copy_of
