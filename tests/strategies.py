"""Small random models, tables and policies for Hypothesis, as the plain lists of the oracle."""

from fractions import Fraction
from typing import NamedTuple

from hypothesis import settings
from hypothesis import strategies as st

import exactbound as eb
from tests import oracle

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)
# Few values, so that ties are common.
numbers = st.sampled_from([Fraction(x) for x in ("0", "1", "-1", "2", "1/2", "-7/3")])
discounts = st.sampled_from([Fraction(x) for x in ("0", "1/3", "1/2", "9/10", "999/1000")])


class Case(NamedTuple):
    model: list
    gamma: Fraction
    V: list
    Q: list
    other_Q: list
    policy: list

    @property
    def mdp(self):
        return eb.MDP.from_transitions(oracle.rows_of(self.model), self.gamma)


@st.composite
def cases(draw):
    model = oracle.random_model(draw(st.randoms(use_true_random=True)), draw(st.integers(1, 4)))
    V = [draw(numbers) for _ in model]
    Q, other_Q = ([[draw(numbers) for _ in actions] for actions in model] for _ in range(2))
    policy = [draw(st.integers(0, len(actions) - 1)) for actions in model]
    return Case(model, draw(discounts), V, Q, other_Q, policy)


def flat(rows):
    return [x for row in rows for x in row]


def minus(left, right):
    return [x - y for x, y in zip(left, right, strict=True)]


def chosen(rows, policy):
    return [row[a] for row, a in zip(rows, policy, strict=True)]


def best_actions(rows):
    return [tuple(a for a, x in enumerate(row) if x == max(row)) for row in rows]
