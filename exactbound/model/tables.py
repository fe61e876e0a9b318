"""Value tables: how they are read (bit for bit), and what users get back."""

from collections.abc import Callable, ItemsView, Iterator, Mapping, Sequence, ValuesView
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np

from exactbound.errors import InvalidTable, Undecided, UnknownName, quoted
from exactbound.model.build import refuse_poles
from exactbound.model.display import Displayed
from exactbound.model.labels import Label
from exactbound.model.mdp import MDP
from exactbound.numbers.column import Column, Floats, Ints, Objects, objects
from exactbound.numbers.formula import brief
from exactbound.numbers.order import At, Order
from exactbound.numbers.pieces import Pieces, sweep
from exactbound.numbers.ratfunc import substitute
from exactbound.numbers.rational import ZERO
from exactbound.numbers.symbolic import Expr, rational_to_sympy

Kind = Literal["V", "Q"]
T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class Table(Mapping[Any, Expr], Displayed):
    """V, by state, or Q, by (state, action). Entries become sympy objects on access.

    Tables of one model add and subtract, with each other and with numbers.
    """

    mdp: MDP
    kind: Kind
    pieces: Pieces[Column]

    def __len__(self) -> int:
        return len(self.pieces.first)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.mdp.states) if self.kind == "V" else map(self.key, range(len(self)))

    def __getitem__(self, key: Any) -> Expr:
        if self.kind == "V":
            return self.entry(self.mdp.states.position(key))
        if isinstance(key, tuple) and len(key) == 2 and key not in self.mdp.states:
            return self.entry(self.mdp.pair(self.mdp.states.position(key[0]), key[1]))
        pairs = self.mdp.pairs_of(self.mdp.states.position(key))
        return {self.mdp.structure.action_of(pair): self.entry(pair) for pair in pairs}

    def values(self) -> ValuesView[Expr]:
        return _Entries(self)

    def items(self) -> ItemsView[Any, Expr]:
        return _Items(self)

    def in_order(self) -> Iterator[Expr]:
        """Every entry, without looking up each name: reading all can rival a solve."""
        if (plain := self._plain) is None:
            return map(self.entry, range(len(self)))
        codes, pool, made = plain
        for code in set(codes):
            if made[code] is None:
                made[code] = rational_to_sympy(pool[code])
        return map(made.__getitem__, codes)

    def key(self, index: int) -> Any:
        return key_of(self.mdp, self.kind, index)

    def entry(self, index: int) -> Expr:
        if (plain := self._plain) is None:
            return self.mdp.domain.piecewise(self.pieces.map(lambda column: column[index]))
        codes, pool, made = plain
        if (value := made[code := codes[index]]) is None:
            value = made[code] = rational_to_sympy(pool[code])
        return value

    @cached_property
    def _plain(self) -> tuple[list[int], list[Any], list[Expr]] | None:
        """For a table of rationals: its codes, its pool, and the sympy numbers made so far."""
        column = self.pieces.first
        if len(self.pieces.items) > 1 or column.symbols or column.high is not None:
            return None
        return column.codes.tolist(), column.pool.tolist(), [None] * len(column.pool)

    @property
    def symbols(self) -> set[str]:
        names = {name for _, column in self.pieces.items for name in column.symbols}
        return names | {self.pieces.name} if self.pieces.name and self.pieces.items[1:] else names

    def oriented(self, order: Order) -> Column:
        """The entries where `order` stands, as rewards: costs are negated."""
        column = self.pieces.under(order)
        return -column if self.mdp.minimize else column

    def at(self, value: Any) -> "Table":
        """The table at a rational value of its one symbol, or at a mapping of symbols to values."""
        names = sorted(self.symbols | set(self.mdp.symbols))
        if not isinstance(value, Mapping) and len(names) != 1:
            raise Undecided("give a mapping from each symbol to its value")
        point = self.mdp.domain_point(value if isinstance(value, Mapping) else {names[0]: value})
        name = self.pieces.name
        column = self.pieces.under(At(name, point[name])) if name in point else self.pieces.first
        entries = Column.of(substitute(x, point) for x in column)
        return Table(self.mdp.subs(point), self.kind, Pieces.constant(entries))

    def to_numpy(self) -> Floats:
        """The nearest floats: shape (S,), or (S, A) with NaN where a state lacks an action."""
        if self.symbols:
            raise InvalidTable(f"floats cannot hold the symbol {min(self.symbols)}: use at() first")
        floats, model = self.pieces.first.floats, self.mdp.structure
        if self.kind == "V":
            return floats.copy()
        array = np.full((len(model.states), len(model.actions)), np.nan)
        array[model.dynamics.owner, model.action] = floats
        array[model.terminal] = floats[model.dynamics.first_pair[model.terminal], None]
        return array

    def _combine(self, other: Any, sign: int) -> "Table":
        if not isinstance(other, Mapping | Sequence | np.ndarray) or isinstance(other, str):
            constant = self.mdp.reader().one(other, "the constant", "binary")
            other = Table(self.mdp, self.kind, Pieces.constant(Column.of([constant] * len(self))))
        right = read_table(self.mdp, other, self.kind)

        def combined(order: Order) -> Column:
            return Column.of(
                self.pieces.under(order).exact + right.pieces.under(order).exact * sign
            )

        return Table(self.mdp, self.kind, for_all_symbols(self.mdp, [self, right], combined))

    def __add__(self, other: Any) -> "Table":
        return self._combine(other, 1)

    def __sub__(self, other: Any) -> "Table":
        return self._combine(other, -1)

    def __neg__(self) -> "Table":
        return Table(self.mdp, self.kind, self.pieces.map(Column.__neg__))

    def __repr__(self) -> str:
        def show(index: int) -> str:
            values = self.pieces.map(lambda column: column[index]).items
            return f"{self.key(index)!r}: " + " | ".join(brief(x) for _, x in values)

        shown = [show(index) for index in range(min(len(self), 20))]
        return "{" + ", ".join(shown) + ", ..." * (len(self) > 20) + "}"


class _Entries(ValuesView[Expr]):
    _mapping: Table

    def __iter__(self) -> Iterator[Expr]:
        return self._mapping.in_order()


class _Items(ItemsView[Any, Expr]):
    _mapping: Table

    def __iter__(self) -> Iterator[tuple[Any, Expr]]:
        return zip(self._mapping, self._mapping.in_order(), strict=True)


def key_of(mdp: MDP, kind: Kind, index: int) -> Any:
    if kind == "V":
        return mdp.states[index]
    return mdp.states[mdp.dynamics.owner[index]], mdp.structure.action_of(index)


def for_all_symbols(mdp: MDP, inputs: Sequence[Any], compute: Callable[[Order], T]) -> Pieces[T]:
    """Run `compute` over the symbols of the model and of the tables and policies in `inputs`."""
    names = set(mdp.symbols).union(*(x.symbols for x in inputs if x is not None))
    return sweep(mdp.domain.only(names), compute)


def table_of(mdp: MDP, kind: Kind, oriented: Pieces[Column]) -> Table:
    """The user's table for entries that were computed as rewards."""
    return Table(mdp, kind, oriented.map(Column.__neg__) if mdp.minimize else oriented)


def one_table(mdp: MDP, values: Any, q: Any) -> Table:
    """The table that a caller gave, as `values` or as `q`."""
    if (values is None) == (q is None):
        raise InvalidTable("give one table: state values, or state-action values as q=")
    if isinstance(values, Table):
        return read_table(mdp, values, values.kind)
    return read_table(mdp, values, "V") if q is None else read_table(mdp, q, "Q")


def without_pandas(given: Any) -> Any:
    """A Series or a DataFrame as a mapping, so that it goes by its labels and not by position."""
    if hasattr(given, "to_dict") and hasattr(given, "index"):
        return given.to_dict() if given.ndim == 1 else given.to_dict("index")
    return given


def read_table(mdp: MDP, given: Any, kind: Kind) -> Table:
    """A mapping, a sequence or an array as a table. Terminal states may be left out, for 0."""
    if isinstance(given, Table):
        if given.kind != kind:
            raise InvalidTable(f"expected a {kind} table, but this is a {given.kind} table")
        if given.mdp.structure is mdp.structure and given.mdp.discount == mdp.discount:
            return Table(mdp, kind, given.pieces)
    given = without_pandas(given)
    if hasattr(given, "__array__"):
        given = np.asarray(given)
    elif hasattr(given, "tolist") and hasattr(given, "shape"):  # a sympy matrix
        given = given.tolist() if kind == "Q" else list(given)
    if isinstance(given, str) or not isinstance(given, Mapping | Sequence | np.ndarray):
        raise InvalidTable(
            f"a {kind} table is a mapping, a sequence or an array, not {quoted(given)}"
        )
    index, entries = _state_entries(mdp, given) if kind == "V" else _pair_entries(mdp, given)

    def place(i: int) -> str:
        return f"{kind} at {quoted(key_of(mdp, kind, i if index is None else int(index[i])))}"

    column = mdp.reader().many(entries, place, "binary").literal
    refuse_poles(column, mdp.domain.ranges, "entry", InvalidTable)
    if index is not None:
        column = _spread(mdp, kind, index, column)
    return Table(mdp, kind, Pieces.constant(column))


def _spread(mdp: MDP, kind: Kind, index: Ints, column: Column) -> Column:
    ends = (
        mdp.structure.terminal if kind == "V" else mdp.dynamics.first_pair[mdp.structure.terminal]
    )
    counts = np.bincount(index, minlength=len(mdp.states) if kind == "V" else mdp.dynamics.pairs)
    counts[ends] = np.maximum(counts[ends], 1)
    if (counts != 1).any():
        at = int((counts != 1).argmax())
        fault = "has two entries" if counts[at] else "has no entry"
        raise InvalidTable(f"the {kind} table {fault} for {quoted(key_of(mdp, kind, at))}")
    position = np.full(len(counts), len(column))
    position[index] = np.arange(len(column))
    return column.extended(ZERO, 1).take(position)


def by_state(mdp: MDP, given: Any, what: str) -> tuple[Ints | None, Any]:
    """The states that a mapping or a sequence speaks of (None for all, in order), and its items."""
    if isinstance(given, Mapping):
        try:
            states = np.array([mdp.states.position(state) for state in given], dtype=np.int64)
        except UnknownName as error:
            raise InvalidTable(f"the {what} has an {error}") from None
        return states, list(given.values())
    count, ends = len(mdp.states), mdp.structure.terminal
    if isinstance(given, np.ndarray) and not given.ndim:
        raise InvalidTable(f"the {what} is a single value, but needs an entry for each state")
    if (length := len(given)) == count:
        return None, given
    if length == count - len(ends):
        return np.delete(np.arange(count), ends), given
    besides = f" ({count - len(ends):,} without the terminal ones)" if len(ends) else ""
    raise InvalidTable(
        f"the {what} has {length:,} rows, but the model has {count:,} states{besides}"
    )


def _state_entries(mdp: MDP, given: Any) -> tuple[Ints | None, Any]:
    if isinstance(given, np.ndarray) and given.ndim > 1:
        if given.shape[1:] != (1,):
            raise InvalidTable(
                f"a V table has one number a state, but this has shape {given.shape}: "
                "if it is a Q table, pass it as q"
            )
        given = given[:, 0]
    return by_state(mdp, given, "V table")


def _pair_entries(mdp: MDP, given: Any) -> tuple[Ints | None, Any]:
    if isinstance(given, np.ndarray) and given.ndim != 1:
        return _array_entries(mdp, given)
    if not isinstance(given, Mapping):
        return _row_by_row(mdp, given)
    if _has_pair_keys(mdp, given):
        keys, values = list(given), objects(given.values())
    elif set(map(type, given.values())) == {dict}:
        keys = [(state, action) for state, row in given.items() for action in row]
        values = objects(x for row in given.values() for x in row.values())
    else:
        return _row_by_row(mdp, given)
    states = mdp.states.find_each([state for state, _ in keys])
    pairs = mdp.structure.find_pairs(states, mdp.structure.actions.find_each([a for _, a in keys]))
    # What is left is the rows of terminal states, and faults that need a message.
    left: dict[Label, dict[Label, Any]] = {}
    for i in np.flatnonzero(pairs < 0).tolist():
        left.setdefault(keys[i][0], {})[keys[i][1]] = values[i]
    more_pairs, more_values = _row_by_row(mdp, left)
    return np.append(pairs[pairs >= 0], more_pairs), np.append(values[pairs >= 0], more_values)


def _has_pair_keys(mdp: MDP, given: Mapping[Any, Any]) -> bool:
    """Whether the keys are (state, action). A grid's states are pairs too."""
    pairs = all(isinstance(key, tuple) and len(key) == 2 for key in given)
    return pairs and not all(key in mdp.states for key in given)


def _row_by_row(mdp: MDP, given: Any) -> tuple[Ints, Objects]:
    states, rows = by_state(mdp, given, "Q table")
    found: list[tuple[int, Any]] = []
    for state, row in zip(
        range(len(rows)) if states is None else states.tolist(), rows, strict=True
    ):
        found += row_entries(mdp, state, row, "Q table")
    return np.array([pair for pair, _ in found], dtype=np.int64), objects(x for _, x in found)


def row_entries(mdp: MDP, state: int, row: Any, what: str) -> list[tuple[int, Any]]:
    """One state's (pair, number): from a mapping, its own actions in order, or all actions."""
    pairs, action = mdp.pairs_of(state), mdp.structure.action
    if action[pairs[0]] < 0 and isinstance(row, Mapping | Sequence | np.ndarray) and len(row):
        first, *others = row.values() if isinstance(row, Mapping) else row
        if any(other != first for other in others):
            raise InvalidTable(_terminal_differs(mdp, state))
        return [(pairs[0], first)]
    if isinstance(row, Mapping):
        try:
            return [(mdp.pair(state, name), value) for name, value in row.items()]
        except UnknownName as error:
            raise InvalidTable(f"the {what} has an {error}") from None
    if isinstance(row, Sequence | np.ndarray) and not isinstance(row, str):
        if len(row) == len(pairs):
            return list(zip(pairs, row, strict=True))
        if len(row) == len(mdp.structure.actions):
            return [(pair, row[action[pair]]) for pair in pairs]
    raise InvalidTable(
        f"the {what} needs {len(pairs)} numbers for state {quoted(mdp.states[state])}, "
        f"one an action, but has {quoted(row)}"
    )


def _terminal_differs(mdp: MDP, state: int) -> str:
    return f"state {quoted(mdp.states[state])} is terminal, so its entries must all be equal"


def _array_entries(mdp: MDP, array: np.ndarray) -> tuple[Ints | None, Any]:
    model, owner = mdp.structure, mdp.dynamics.owner
    if array.ndim != 2 or array.shape[1] != len(model.actions):
        raise InvalidTable(
            f"the Q table has shape {array.shape}, but the model has "
            f"{len(mdp.states):,} states and {len(model.actions):,} actions"
        )
    states, _ = by_state(mdp, array, "Q table")
    if states is not None:
        pairs = np.flatnonzero(model.action >= 0)
        return pairs, array[states.searchsorted(owner[pairs]), model.action[pairs]]
    ends = array[model.terminal]
    if len(uneven := np.flatnonzero(((ends != ends[:, :1]) & (ends == ends)).any(axis=1))):
        raise InvalidTable(_terminal_differs(mdp, int(model.terminal[uneven[0]])))
    return None, array.ravel() if array.size == len(owner) else array[owner, model.action]
