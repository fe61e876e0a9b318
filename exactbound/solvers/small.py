"""A policy's values and advantages in a very small rational model, in plain lists.

Floats, components and filters all cost more to set up than such a model takes to solve.
"""

from itertools import pairwise

import numpy as np

from exactbound.model.dynamics import Dynamics
from exactbound.numbers.column import Column, Ints
from exactbound.numbers.rational import Rational
from exactbound.solvers.advantages import Advantages
from exactbound.solvers.blocks import Equation, eliminate


def is_small(dynamics: Dynamics) -> bool:
    return len(dynamics.successor) <= 100 and dynamics.states <= 9


class SmallModel:
    def __init__(self, dynamics: Dynamics, gamma: Rational) -> None:
        weights = (dynamics.probability.exact * gamma).tolist()
        targets = dynamics.successor.tolist()
        self.rewards: list[Rational] = dynamics.reward.exact.tolist()
        self.pairs_of = [range(*span) for span in pairwise(dynamics.first_pair.tolist())]
        self.rows = [
            list(zip(targets[start:end], weights[start:end]))  # noqa: B905
            for start, end in pairwise(dynamics.first_entry.tolist())
        ]

    def best_paid(self) -> Ints:
        """A policy to start from."""
        return np.array([max(pairs, key=self.rewards.__getitem__) for pairs in self.pairs_of])

    def appraise(self, policy: Ints) -> tuple[Column, Advantages]:
        """The policy's values, its ties, and the pairs that beat it."""
        chosen = policy.tolist()
        values = eliminate([self._equation(pair) for pair in chosen])
        tied, better, amounts = [False] * len(self.rows), [], []
        for value, own, pairs in zip(values, chosen, self.pairs_of, strict=True):
            for pair in pairs:
                q = value
                if pair != own:
                    q = self.rewards[pair]
                    for y, weight in self.rows[pair]:
                        q += weight * values[y]
                if q > value:
                    better.append(pair)
                    amounts.append(q - value)
                tied[pair] = q == value
        return Column.of(values), Advantages(np.array(tied), np.array(better, np.int64), amounts)

    def _equation(self, pair: int) -> Equation:
        row = {-1: self.rewards[pair]}
        for y, weight in self.rows[pair]:
            row[y] = row[y] + weight if y in row else weight
        return row
