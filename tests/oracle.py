"""Slow, plain answers in Fractions, to compare the package with. It shares no code with it.

A model is a list with, for each state, its actions; an action is (reward, [(successor, p), ...]).
"""

import itertools
from fractions import Fraction


def rows_of(model):
    """The model as the rows that MDP.from_transitions takes."""
    return [
        (x, a, y, p, reward)
        for x, actions in enumerate(model)
        for a, (reward, row) in enumerate(actions)
        for y, p in row
    ]


def fraction(number):
    """A sympy rational as a Fraction."""
    return Fraction(int(number.p), int(number.q))


def fractions(table):
    return [fraction(value) for value in table.values()]


def lookahead(model, gamma, values):
    return [
        [reward + gamma * sum(p * values[y] for y, p in row) for reward, row in actions]
        for actions in model
    ]


def policy_values(model, gamma, policy):
    """Gauss-Jordan elimination on (I - gamma P) V = R, for gamma below 1."""
    n = len(model)
    matrix = [[Fraction(x == y) for y in range(n + 1)] for x in range(n)]
    for x, a in enumerate(policy):
        reward, row = model[x][a]
        matrix[x][n] = Fraction(reward)
        for y, p in row:
            matrix[x][y] -= gamma * p
    for x in range(n):
        matrix[x] = [entry / matrix[x][x] for entry in matrix[x]]
        for other in range(n):
            if other != x and (factor := matrix[other][x]):
                matrix[other] = [
                    u - factor * v for u, v in zip(matrix[other], matrix[x], strict=True)
                ]
    return [row[n] for row in matrix]


def greedy_actions(model, gamma, values):
    return [
        tuple(a for a, entry in enumerate(row) if entry == max(row))
        for row in lookahead(model, gamma, values)
    ]


def optimal_values(model, gamma):
    """Howard's policy iteration."""
    policy = [0] * len(model)
    while True:
        values = policy_values(model, gamma, policy)
        best = greedy_actions(model, gamma, values)
        if all(a in actions for a, actions in zip(policy, best, strict=True)):
            return values
        policy = [
            a if a in actions else actions[0] for a, actions in zip(policy, best, strict=True)
        ]


def all_policies(model):
    return itertools.product(*(range(len(actions)) for actions in model))


def random_model(rng, states, *, actions=3, successors=3, rewards=(-2, -1, 0, 0, 1, 2)):
    """Few distinct numbers, so that ties are common; states differ in their number of actions."""

    def action():
        targets = rng.sample(range(states), rng.randint(1, min(successors, states)))
        weights = [rng.randint(1, 3) for _ in targets]
        row = [(y, Fraction(w, sum(weights))) for y, w in zip(targets, weights, strict=True)]
        return Fraction(rng.choice(rewards)), row

    return [[action() for _ in range(rng.randint(1, actions))] for _ in range(states)]
