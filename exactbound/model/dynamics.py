"""The arrays that every algorithm works on: states own pairs, and pairs own entries."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from exactbound.numbers.column import Column, Flags, Floats, Ints, Objects
from exactbound.numbers.ratfunc import Names, Number


def offsets(counts: Ints) -> Ints:
    """Where each of consecutive groups starts, and last where they all end."""
    first = np.zeros(len(counts) + 1, dtype=np.int64)
    counts.cumsum(out=first[1:])
    return first


def members(first: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """The members of some groups, one group after another, and the offsets of those groups."""
    counts = first[groups + 1] - first[groups]
    packed = offsets(counts)
    return np.arange(packed[-1]) + (first[groups] - packed[:-1]).repeat(counts), packed


def group_of_each(first: Ints) -> Ints:
    return np.arange(len(first) - 1).repeat(first[1:] - first[:-1])


def run_offsets(keys: Ints) -> Ints:
    """The offsets of the runs of equal keys."""
    change = np.ones(len(keys) + 1, dtype=bool)
    np.not_equal(keys[1:], keys[:-1], out=change[1:-1])
    return change.nonzero()[0]


@dataclass(frozen=True, eq=False)
class Dynamics:
    """State x owns pairs first_pair[x]:first_pair[x+1]; pair k owns entries likewise.

    No group is empty. Rewards are to be maximised. With one pair a state, this is a Markov chain.
    """

    first_pair: Ints
    first_entry: Ints
    successor: Ints  # of each entry
    probability: Column  # of each entry
    reward: Column  # of each pair

    @property
    def states(self) -> int:
        return len(self.first_pair) - 1

    @property
    def pairs(self) -> int:
        return len(self.first_entry) - 1

    @cached_property
    def symbols(self) -> Names:
        return tuple(sorted({*self.probability.symbols, *self.reward.symbols}))

    @cached_property
    def owner(self) -> Ints:
        """The state of each pair."""
        return group_of_each(self.first_pair)

    @cached_property
    def source(self) -> Ints:
        """The pair of each entry."""
        return group_of_each(self.first_entry)

    @cached_property
    def widest(self) -> int:
        """The most entries that any pair has."""
        return int((self.first_entry[1:] - self.first_entry[:-1]).max())

    @cached_property
    def matrix(self) -> Any:
        """The probabilities in floats, as a sparse matrix of pairs by states."""
        from scipy.sparse import csr_array  # costs 0.2 s to import, and small models never need it

        kind = np.int32 if len(self.successor) < 2**31 else np.int64
        indices = self.successor.astype(kind, copy=False), self.first_entry.astype(kind)
        return csr_array((self.probability.floats, *indices), shape=(self.pairs, self.states))

    @cached_property
    def _actions_everywhere(self) -> int:
        """The number of actions, if all states have the same few; else 0."""
        counts = self.first_pair[1:] - self.first_pair[:-1]
        return int(counts[0]) if counts.min() == counts.max() <= 8 else 0

    def state_maxima(self, by_pair: Floats) -> Floats:
        """`reduceat` is slow to start on each state, so it suits few states or many actions."""
        if self.pairs >= 500 and (count := self._actions_everywhere):
            best = np.maximum(by_pair[::count], by_pair[count - 1 :: count])
            for action in range(1, count - 1):
                np.maximum(best, by_pair[action::count], out=best)
        elif 100 <= self.pairs <= 4 * self.states:
            np.maximum.at(best := by_pair[self.first_pair[:-1]], self.owner, by_pair)
        else:
            best = np.maximum.reduceat(by_pair, self.first_pair[:-1])
        return best

    def first_of_each_state(self, chosen: Flags) -> Ints:
        """The first chosen pair of each state. Every state must have one."""
        pairs = chosen.nonzero()[0]
        return pairs[pairs.searchsorted(self.first_pair[:-1])]

    def rows(self, pairs: Ints, first_pair: Ints | None = None) -> "Dynamics":
        """Just these pairs, in groups `first_pair`: by default each on its own."""
        entries, first_entry = members(self.first_entry, pairs)
        return Dynamics(
            np.arange(len(pairs) + 1) if first_pair is None else first_pair,
            first_entry,
            self.successor[entries],
            self.probability.take(entries),
            self.reward.take(pairs),
        )

    def restricted(self, pairs: Ints) -> "Dynamics":
        """The MDP that has only these pairs, which are sorted and cover every state."""
        return self.rows(pairs, pairs.searchsorted(self.first_pair))

    def paying(self, reward: Column) -> "Dynamics":
        return replace(self, reward=reward)

    def expected(self, values: Column) -> Objects:
        """Σ_y p(y|x,a) V(y) for each pair, exactly."""
        products = self.probability.exact * values.take(self.successor).exact
        return np.add.reduceat(products, self.first_entry[:-1])

    def lookahead(self, gamma: Number, values: Column) -> Objects:
        """R(x,a) + γ Σ_y p(y|x,a) V(y) for each pair, exactly."""
        result: Objects = self.reward.exact + self.expected(values) * gamma
        return result
