"""The names of states or of actions, in their fixed order."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from exactbound.errors import UnknownName, quoted
from exactbound.numbers.coded import coded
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
