"""exactbound's side of each comparison, through its public names."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gmpy2 import mpq
from scipy import sparse

import exactbound as eb
from benchmarks.cases import SAMPLE, Case, Generated, rows_of
from benchmarks.families import grid
from benchmarks.measuring import Measured, fastest


def _digits(values: Iterable[Any]) -> Iterable[Any]:
    return (mpq(x.p, x.q) for x in values)  # sympy refuses to print 4,300 digits


def _every_value(mdp: Any) -> list[Any]:
    return list(eb.solve(mdp).values.values())


def solve(case: Case) -> Measured:
    """`solve`, and every value as a sympy number."""
    rows = rows_of(case.model())
    _every_value(eb.MDP.from_transitions(rows_of(grid(600)), "1/2"))  # imports are not timed
    return fastest(_every_value, lambda: eb.MDP.from_transitions(rows, case.gamma), _digits)


def solve_with_building(case: Generated) -> Measured:
    """The mean over a series of models."""
    series = list(map(rows_of, case.series()))

    def job(_: None) -> list[Any]:
        return [
            x for rows in series for x in _every_value(eb.MDP.from_transitions(rows, case.gamma))
        ]

    job(None)  # imports are not timed
    whole = fastest(job, answer=_digits)
    return whole._replace(seconds=whole.seconds / len(series))


def closed_form(case: Case) -> Measured:
    """The value of always taking the first action, for every gamma, before sympy expressions."""
    rows = rows_of(model := case.model())
    return fastest(
        lambda mdp: eb.evaluate(mdp, [0] * len(model)),
        lambda: eb.MDP.from_transitions(rows, eb.gamma),
        lambda table: _digits(table.at(SAMPLE).values()),
    )


def partition(case: Case) -> Measured:
    """The optimal actions and values for every gamma."""
    rows = rows_of(case.model())
    return fastest(
        lambda mdp: eb.solve(mdp).pieces, lambda: eb.MDP.from_transitions(rows, eb.gamma)
    )


def sparse_arrays(states: int, seed: int) -> tuple[list[Any], Any]:
    """A garnet as pymdptoolbox holds it: 4 actions, 3 successors, probabilities k/100."""
    rng, matrices = np.random.default_rng(seed), []
    for _ in range(4):
        two = rng.integers(1, 50, (states, 2))
        chances = np.column_stack([two, 100 - two.sum(axis=1)]).ravel() / 100
        targets = rng.integers(0, states, 3 * states, dtype=np.int32)
        first = 3 * np.arange(states + 1, dtype=np.int32)
        matrices.append(sparse.csr_array((chances, targets, first), shape=(states, states)))
    return matrices, rng.integers(0, 101, (states, 4)) / 100


def _backup(P: list[Any], R: Any, values: Any) -> Any:
    discounted, best = 0.99 * values, np.full(len(values), -np.inf)
    for action, matrix in enumerate(P):
        q = matrix @ discounted
        q += R[:, action]
        np.maximum(best, q, out=best)
    return best


def float_backup(states: int, seed: int) -> Measured:
    P, R = sparse_arrays(states, seed)
    values, by_column = np.random.default_rng(seed).random(states), np.asfortranarray(R)
    return fastest(lambda _: _backup(P, by_column, values))


def residual(states: int, seed: int, converged: bool) -> Measured:
    """`certify`'s exact epsilon and bound for a float table; the model's arrays are ready."""
    P, R = sparse_arrays(states, seed)
    values = 100 * np.random.default_rng(seed).random(states)
    for _ in range(100 * converged):
        change = (following := _backup(P, R, values)) - values
        values = following + 99 * (change.max() + change.min()) / 2 * (np.ptp(change) > 1e-12)
    mdp = eb.MDP.from_mdptoolbox(P, R, 0.99)

    def job(_: None) -> tuple[Any, Any]:
        report = eb.certify(mdp, values)
        return report.epsilon, report.bound

    job(None)
    return fastest(job)
