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
    index = dict.fromkeys(values, 0)
    if len(index) == len(values):
        return Coded(list(index), np.arange(len(values), dtype=np.int32))
    index.update(zip(list(index), range(len(index)), strict=True))
    return Coded(list(index), np.fromiter(map(index.__getitem__, values), np.int32, len(values)))
