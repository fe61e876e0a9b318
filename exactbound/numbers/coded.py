"""A long column that repeats few values, so that each is looked at once."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from exactbound.numbers.column import Ints


class Coded(NamedTuple):
    """Entry i is `distinct[codes[i]]`. The values stand in order of first appearance.

    A column of numbers that hardly repeat may list one of them more than once.
    """

    distinct: list[Any]
    codes: Ints

    def first(self, code: int) -> int:
        """The first entry that has this code."""
        return int(np.argmax(self.codes == code))

    def mapped(self, function: Callable[[Any], Any]) -> "Coded":
        """With `function` applied to each entry. Values that become equal are made one."""
        if (values := list(map(function, self.distinct))) == self.distinct:
            return self
        distinct, recoded = coded(values)
        return Coded(distinct, recoded[self.codes])

    def take(self, index: Ints) -> "Coded":
        used, codes = coded(self.codes[index].tolist())
        return Coded([self.distinct[code] for code in used], codes)

    def entries(self) -> list[Any]:
        return list(map(self.distinct.__getitem__, self.codes.tolist()))


def coded(values: Sequence[Any]) -> Coded:
    """Hashable values as a Coded.

    >>> coded("abba").distinct, coded("abba").codes.tolist()
    (['a', 'b'], [0, 1, 1, 0])
    """
    if isinstance(values, Coded):
        return values
    index: dict[Any, int] = {}
    codes = [index.setdefault(value, len(index)) for value in values]
    return Coded(list(index), np.fromiter(codes, np.int32, len(codes)))
