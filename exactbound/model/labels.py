"""The names of states or of actions, in their fixed order."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from exactbound.errors import InvalidModel, UnknownName, quoted
from exactbound.numbers.coded import Coded, coded
from exactbound.numbers.column import Ints

Label: TypeAlias = Any  # anything hashable


class Labels(Sequence[Label]):
    """Distinct names. A name is also found by its text, since files cannot tell 0 from "0"."""

    def __init__(self, names: Sequence[Hashable]) -> None:
        self._names = names if isinstance(names, range) else tuple(names)

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, index: Any) -> Any:
        return self._names[index]

    def __iter__(self) -> Iterator[Label]:
        return iter(self._names)

    def __contains__(self, name: object) -> bool:
        return self.find(name) is not None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(self._names)

    def __reduce__(self) -> tuple[Any, ...]:
        return Labels, (self._names,)

    @cached_property
    def _by_name(self) -> dict[Hashable, int]:
        return dict(zip(self._names, range(len(self)), strict=True))

    @cached_property
    def _by_text(self) -> dict[str, int]:
        return dict(zip(map(str, self._names), range(len(self)), strict=True))

    def find(self, name: Label) -> int | None:
        if type(name) is int and isinstance(self._names, range):
            return name - self._names.start if name in self._names else None
        found = self._by_name.get(name) if isinstance(name, Hashable) else None
        return self._by_text.get(str(name)) if found is None else found

    def find_each(self, names: Sequence[Label]) -> Ints:
        """As `find`, with -1 for None."""
        distinct, codes = coded(names)
        found = (-1 if place is None else place for place in map(self.find, distinct))
        return np.fromiter(found, np.int64, len(distinct))[codes]

    def position(self, name: Label, kind: str = "state") -> int:
        found = self.find(name)
        if found is None:
            some = ", ".join(map(quoted, self._names[:6])) + ", ..." * (len(self) > 6)
            raise UnknownName(f"unknown {kind} {quoted(name)}: the model has {some}")
        return found


def in_order(columns: Sequence[Sequence[Label]]) -> tuple[Labels, list[Ints]]:
    """The names in some columns, and each column by number.

    Names stand in order of first appearance, and ids in numerical order.
    """
    everything: list[Label] = []
    spans = []
    for column in columns:
        start = len(everything)
        everything.extend(column.distinct if isinstance(column, Coded) else column)
        spans.append((column, start, len(everything)))
    names, codes = _ids(everything) or _names(everything)
    return Labels(names), [
        codes[a:b][column.codes] if isinstance(column, Coded) else codes[a:b]
        for column, a, b in spans
    ]


def _ids(given: list[Label]) -> tuple[range, Ints] | None:
    """For nothing but the ids from 0 up, which are their own numbers."""
    if not given or not set(map(type, given)) <= {int, np.int64}:
        return None
    distinct = set(given)
    if not distinct.issuperset(ids := range(len(distinct))):
        return None
    return ids, np.array(given, dtype=np.int32)


def _names(given: list[Label]) -> tuple[Sequence[Label], Ints]:
    names, codes = coded(given)
    kinds = set(map(type, names))
    if not (kinds <= {str} or kinds <= {int}):
        names = _plain_names(names)
        kinds = set(map(type, names))
    ordered: Sequence[Label] = names
    if int in kinds and _ids_come_first(names, kinds):
        ids = sorted(name for name in names if type(name) is int)
        if (ordered := ids + [name for name in names if type(name) is not int]) != names:
            position = dict(zip(ordered, range(len(names)), strict=True))
            codes = np.fromiter(map(position.__getitem__, names), np.int32, len(names))[codes]
        if ids[-1] - ids[0] == len(ids) - 1 == len(names) - 1:
            ordered = range(ids[0], ids[-1] + 1)
    return ordered, codes


def _ids_come_first(names: list[Label], kinds: set[type]) -> bool:
    """Whether the names are ids, but for some at the end such as "terminated"."""
    if kinds == {int}:
        return True
    is_id = [type(name) is int for name in names]
    return is_id == sorted(is_id, reverse=True)


def _plain_names(names: list[Label]) -> list[Label]:
    """Without numpy's types, and with ids that an array of floats held as integers again."""
    names = [name.item() if isinstance(name, np.generic) else name for name in names]
    if any(name is None or name != name for name in names):
        raise InvalidModel("a state or an action is missing: its name is None or NaN")
    if all(name.is_integer() for name in names if type(name) is float):
        names = [int(name) if type(name) is float else name for name in names]
    if len(by_text := dict(zip(map(str, names), names, strict=True))) < len(names):
        twin = next(name for name in names if by_text[str(name)] is not name)
        raise InvalidModel(
            f"{quoted(twin)} and {quoted(by_text[str(twin)])} are both names: use one form"
        )
    return names
