"""The exact values of a Markov chain, one strongly connected component at a time.

Component by component, each value has only the digits that it needs; one denominator for the
whole chain can be thousands of times longer.
"""

from itertools import pairwise

import numpy as np

from exactbound import progress
from exactbound.model.dynamics import Dynamics
from exactbound.numbers.column import Column, Ints, objects
from exactbound.numbers.ratfunc import Number
from exactbound.numbers.rational import ONE, ZERO
from exactbound.solvers.blocks import Block, Equation, eliminate, solve_block
from exactbound.solvers.graphs import components

_ELIMINATE_UP_TO_STATES = 6
_REPORT_EVERY = 1024


def chain_values(chain: Dynamics, gamma: Number) -> Column:
    """The solution of V = R + γPV. At γ = 1, every state must lead to a row that sums below 1."""
    walk = _Walk(chain, gamma)
    order, first = components(chain)
    states = order.tolist()
    for done, (start, end) in enumerate(pairwise(first.tolist())):
        if end - start > _ELIMINATE_UP_TO_STATES or not done % _REPORT_EVERY:
            progress.step("evaluating", start, len(states))
        if end - start == 1:
            walk.single(states[start])
        elif end - start <= _ELIMINATE_UP_TO_STATES or walk.is_cycle(states[start:end]):
            walk.small(states[start:end])
        else:
            walk.large(order[start:end])
    return Column(np.array(walk.code), objects(walk.pool))


def compact(column: Column) -> Column:
    """The same numbers, all in a pool that is no longer than the column."""
    return column if column.high is None and len(column.pool) <= len(column) else column.pooled()


class _Walk:
    """The values found so far: state x has the value pool[code[x]].

    States that have the same row, leading to the same values, share one code and one computation.
    Models built from programs have many states but few values.
    """

    def __init__(self, chain: Dynamics, gamma: Number) -> None:
        self.chain, self.gamma = chain, gamma
        self.first: list[int] = chain.first_entry.tolist()
        self.successor: list[int] = chain.successor.tolist()
        chances, rewards = compact(chain.probability), compact(chain.reward)
        self.weights, self.weight_code = (chances.pool * gamma).tolist(), chances.codes.tolist()
        self.rewards, self.reward_code = rewards.pool.tolist(), rewards.codes.tolist()
        self.code = [-1] * chain.states
        self.pool: list[Number] = []
        self._known: dict[tuple[int, ...], int] = {}

    def single(self, x: int) -> None:
        code, start, end = self.code, self.first[x], self.first[x + 1]
        kinds, ahead = self.weight_code[start:end], [code[y] for y in self.successor[start:end]]
        key = (self.reward_code[x], *kinds, *ahead)
        if (known := self._known.get(key)) is None:
            value, stay = self.rewards[key[0]], ZERO
            for kind, later in zip(kinds, ahead, strict=True):
                if later < 0:
                    stay += self.weights[kind]
                else:
                    value += self.weights[kind] * self.pool[later]
            known = self._known[key] = len(self.pool)
            self.pool.append(value / (ONE - stay) if stay else value)
        code[x] = known

    def is_cycle(self, states: list[int]) -> bool:
        """Whether each state of a component leads to just one other: elimination is then linear."""
        return all(
            sum(y != x and self.code[y] < 0 for y in self._successors(x)) == 1 for x in states
        )

    def _successors(self, x: int) -> list[int]:
        return self.successor[self.first[x] : self.first[x + 1]]

    def small(self, states: list[int]) -> None:
        place = {x: i for i, x in enumerate(states)}
        equations: list[Equation] = []
        for x in states:
            row = {-1: self.rewards[self.reward_code[x]]}
            for entry, y in enumerate(self._successors(x), self.first[x]):
                weight = self.weights[self.weight_code[entry]]
                if (j := place.get(y, -1)) < 0:
                    weight *= self.pool[self.code[y]]
                row[j] = row[j] + weight if j in row else weight
            equations.append(row)
        self._record(states, eliminate(equations))

    def large(self, states: Ints) -> None:
        rows = self.chain.rows(states)
        place = states.searchsorted(rows.successor).clip(max=len(states) - 1)
        inside = states[place] == rows.successor
        paid, leaving = rows.reward.exact, (~inside).nonzero()[0]
        weights = rows.probability.take(leaving).exact * self.gamma
        ahead = objects(self.pool[self.code[y]] for y in rows.successor[leaving].tolist())
        np.add.at(paid, rows.source[leaving], weights * ahead)
        kept = inside.nonzero()[0]
        first, chances = kept.searchsorted(rows.first_entry), compact(rows.probability.take(kept))
        block = Block(rows.first_pair, first, place[kept], chances, Column.of(paid))
        self._record(states.tolist(), solve_block(block, self.gamma))

    def _record(self, states: list[int], values: list[Number]) -> None:
        for code, x in enumerate(states, len(self.pool)):
            self.code[x] = code
        self.pool += values
