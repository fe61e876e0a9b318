"""The exact values of a Markov chain, one strongly connected component at a time.

Component by component, each value has only the digits that it needs; one denominator for the
whole chain can be thousands of times longer.
"""

from collections.abc import Hashable

import numpy as np
from gmpy2 import mpq, mpz

from exactbound import progress
from exactbound.model.dynamics import Dynamics
from exactbound.numbers.column import Column, Ints, objects
from exactbound.numbers.ratfunc import Number
from exactbound.numbers.rational import ONE, Rational, is_long, unreduced_sum
from exactbound.solvers.blocks import Block, Equation, eliminate, rough_block, solve_block
from exactbound.solvers.graphs import components

_ELIMINATE_UP_TO_STATES = 10
_ELIMINATE_SPARSE_UP_TO_STATES = 24
_REPORT_EVERY = 256
_WORD = mpz(2) ** 60 - 1


def chain_values(chain: Dynamics, gamma: Number) -> Column:
    """The solution of V = R + γPV. At γ = 1, every state must lead to a row that sums below 1."""
    return _Walk(chain, gamma, None).run()


def rough_values(chain: Dynamics, gamma: Rational, bits: int | None) -> tuple[Column, bool]:
    """The values to about so many bits, where that is much cheaper; and whether they are exact."""
    walk = _Walk(chain, gamma, bits)
    return walk.run(), walk.exact


def compact(column: Column) -> Column:
    """The same numbers, all in a pool that is not much longer than the column."""
    short = column.high is None and len(column.pool) <= len(column) + 64
    return column if short else column.pooled()


class _Walk:
    """The values found so far: state x has the value pool[code[x]].

    Equal values share one code, and equal rows that lead to equal codes share one computation:
    models built from programs have many states but few values.
    """

    def __init__(self, chain: Dynamics, gamma: Number, bits: int | None) -> None:
        self.chain, self.gamma, self.bits, self.exact = chain, gamma, bits, True
        self.first: list[int] = chain.first_entry.tolist()
        self.successor: list[int] = chain.successor.tolist()
        chances, rewards = compact(chain.probability), compact(chain.reward)
        self.weights, self.weight_code = (chances.pool * gamma).tolist(), chances.codes.tolist()
        self.rewards, self.reward_code = rewards.pool.tolist(), rewards.codes.tolist()
        self.rational = type(gamma) is mpq and not chain.symbols
        # Where most rows differ at a glance, looking for equal ones costs more than it can save.
        leading = chances.codes[chain.first_entry[:-1]]
        glances = leading * np.int64(len(self.rewards)) + rewards.codes
        self.varied = 2 * len(set(glances.tolist())) > chain.states
        self.code = [-1] * chain.states
        self.pool: list[Number] = []
        self._code_of_row: dict[tuple[int, ...], int] = {}
        self._code_of_digest: dict[Hashable, int] = {}

    def run(self) -> Column:
        (states, spans), done = components(self.chain), 0
        for start, end in spans:
            if done < start:
                self.singles(states[done:start], done)
            progress.step("evaluating", start, len(states))
            if self.is_thin(states[start:end]):
                self.small(states[start:end])
            else:
                self.large(np.sort(states[start:end]))
            done = end
        self.singles(states[done:], done)
        return Column(np.array(self.code), objects(self.pool))

    def singles(self, states: list[int], done: int) -> None:
        """States that are components on their own. This loop is most of the time of many solves."""
        code, first, successor, kinds = self.code, self.first, self.successor, self.weight_code
        pool, weights, paid, known = self.pool, self.weights, self.reward_code, self._code_of_row
        for position, x in enumerate(states, done):
            if not position % _REPORT_EVERY:
                progress.step("evaluating", position, len(code))
            start, end = first[x], first[x + 1]
            if end - start == 1 and (later := code[successor[start]]) >= 0:
                key: tuple[int, ...] = (paid[x], kinds[start], later)
                if (found := known.get(key)) is None:
                    found = known[key] = len(pool)
                    pool.append(weights[key[1]] * pool[later] + self.rewards[key[0]])
            elif self.varied:
                found = len(pool)
                pool.append(self._value_of_row(x))
            else:
                key = (paid[x], *kinds[start:end], *map(code.__getitem__, successor[start:end]))
                if (found := known.get(key)) is None:
                    found = known[key] = self._coded(self._value_of_row(x))
            code[x] = found

    def _value_of_row(self, x: int) -> Number:
        code, pool, successor = self.code, self.pool, self.successor
        weights, kinds = self.weights, self.weight_code
        value, leave, long = self.rewards[self.reward_code[x]], ONE, []
        entries = range(self.first[x], self.first[x + 1])
        wide = self.rational and len(entries) > 2
        for entry in entries:
            if (y := successor[entry]) == x:
                leave = leave - weights[kinds[entry]]
            elif wide and is_long(pool[code[y]]):
                long.append(weights[kinds[entry]] * pool[code[y]])
            else:
                value = value + weights[kinds[entry]] * pool[code[y]]
        if long:
            value = mpq(*unreduced_sum([value, *long]))
        return value if leave is ONE else value / leave

    def _coded(self, value: Number) -> int:
        # A long rational is slow to hash whole. A clash only leaves a value unshared.
        pool, digest = self.pool, value
        if type(value) is mpq:
            below = value.denominator
            digest = value.numerator & _WORD, below & _WORD, below.bit_length()
        code = self._code_of_digest.setdefault(digest, len(pool))
        if code < len(pool) and pool[code] == value:
            return code
        pool.append(value)
        return len(pool) - 1

    def is_thin(self, states: list[int]) -> bool:
        """Whether elimination suits a component: it is small, or small and sparse, or a cycle."""
        if len(states) <= _ELIMINATE_UP_TO_STATES:
            return True
        if len(states) <= _ELIMINATE_SPARSE_UP_TO_STATES and type(self.gamma) is mpq:
            return sum(self.first[x + 1] - self.first[x] for x in states) <= 3 * len(states)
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
        if self.bits is None:
            values = solve_block(block, self.gamma)
        else:
            values, exact = rough_block(block, self.gamma, self.bits)
            self.exact &= exact
        self._record(states.tolist(), values)

    def _record(self, states: list[int], values: list[Number]) -> None:
        for x, value in zip(states, values, strict=True):
            self.code[x] = self._coded(value)
