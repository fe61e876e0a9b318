"""A policy's values in floats, for the guess: the chain is cut down to what needs a solver."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from exactbound.model.dynamics import Dynamics, group_of_each, members, offsets
from exactbound.numbers.column import Floats, Ints
from exactbound.solvers.floating import Matrix, factored, sparse_solver
from exactbound.solvers.graphs import component_labels

_DENSE_UP_TO_STATES = 150
_DENSE_UP_TO_CELLS = 20_000
_OWN_SOLVER_FROM_STATES = 30


def policy_solver(dynamics: Dynamics, discount: float, reward: Floats) -> Callable[[Ints], Floats]:
    """Policy -> its values."""
    pairs, states, chances = dynamics.pairs, dynamics.states, dynamics.probability.floats
    if pairs * states <= _DENSE_UP_TO_CELLS:
        cells = dynamics.source * states + dynamics.successor
        rows = np.bincount(cells, chances * -discount, pairs * states).reshape(pairs, states)
        rows[np.arange(pairs), dynamics.owner] += 1
        return lambda policy: np.asarray(np.linalg.solve(rows[policy], reward[policy]), float)

    def values(policy: Ints) -> Floats:
        entries, first = members(dynamics.first_entry, policy)
        target = dynamics.successor[entries].astype(np.intp)
        matrix = Matrix(states, group_of_each(first), target, chances[entries] * discount)
        return _contracted(matrix, reward[policy])

    return values


def _contracted(matrix: Matrix, b: Floats) -> Floats:
    """Jump over the states that lead to at most one other, and solve for the rest."""
    size, source, target, weight = matrix
    onward = source != target
    forks = np.bincount(source[onward], minlength=size) > 1
    if (count := int(np.count_nonzero(forks))) > size // 2:
        return _by_components(matrix, b)
    # Throughout, x = paid + share × x[ahead]. Each round doubles the length of the jumps.
    leave = 1 - np.bincount(source, weight * ~onward, size)
    paid, share, ahead = np.where(forks, 0, b / leave), forks.astype(float), np.arange(size)
    steps = matrix.only(onward & ~forks[source])
    share[steps.source], ahead[steps.source] = steps.weight / leave[steps.source], steps.target
    on_the_way = (~forks).astype(float)
    for doublings in range(1, 40):
        paid += share * paid[ahead]
        share *= share[ahead]
        ahead = ahead[ahead]
        # Until a jump is as long as any path, a tiny share may still bring all that a state gets.
        if share.dot(on_the_way[ahead]) <= 2.0**-55 * (2**doublings >= size):
            break
    if not count:
        return paid
    rows, number = matrix.only(forks[source]), forks.cumsum() - 1
    jumps = Matrix(size, rows.source, ahead[rows.target], rows.weight * share[rows.target])
    reduced = jumps.only(forks[jumps.target]).renumbered(number, count)
    at_forks = _by_components(reduced, (b + rows.times(paid))[forks])
    paid += share * forks[ahead] * at_forks[number[ahead]]
    return paid


def _by_components(matrix: Matrix, b: Floats) -> Floats:
    size = matrix.size
    if size <= _DENSE_UP_TO_STATES:
        return np.asarray(np.linalg.solve(matrix.dense_system(), b), float)
    labels = component_labels(first := matrix.first(), matrix.target)
    order, place = labels.argsort(kind="stable"), np.empty(size, dtype=np.intp)
    place[order] = np.arange(size)
    entries, first = members(first, order)
    matrix, b, x = matrix.only(entries).renumbered(place, size), b[order], np.zeros(size)
    bounds = offsets(np.bincount(labels))
    large = (np.diff(bounds) >= max(_OWN_SOLVER_FROM_STATES, size**0.5)).nonzero()[0]
    starts = set(bounds[large].tolist())
    for start, end in pairwise(sorted({0, *starts, *bounds[large + 1].tolist(), size})):
        _, source, target, weight = matrix.only(slice(first[start], first[end]))
        rows = Matrix(end - start, source - start, target, weight)
        square = rows._replace(target=target - start).only(target >= start)
        right = b[start:end] + rows.times(x)
        if square.size <= _DENSE_UP_TO_STATES:
            x[start:end] = np.linalg.solve(square.dense_system(), right)
        elif start in starts:
            x[start:end] = sparse_solver(square, 1)(right)
        else:  # a run of small components is nearly triangular as it stands
            x[start:end] = factored(square, "NATURAL")(right)
    return x[place]
