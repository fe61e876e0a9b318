"""Solutions of x = b + Mx in floats, for M ≥ 0 with spectral radius below 1.

Nothing here is trusted: a poor answer costs time, never correctness.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from exactbound.model.dynamics import Dynamics, members, offsets
from exactbound.numbers.column import Flags, Floats, Ints
from exactbound.solvers.graphs import component_labels

Solver = Callable[[Floats], Floats]

_INVERT_UP_TO_STATES = 300
_DENSE_UP_TO_STATES = 150
_DENSE_UP_TO_CELLS = 20_000
_CALL_COST = 5_000  # the overhead of one call into scipy, in entries of a sparse product
_OWN_SOLVER_FROM_STATES = 30
_FEW_TERMS = 10


class Matrix(NamedTuple):
    """A square M, entry by entry, row after row."""

    size: int
    source: Ints
    target: Ints
    weight: Floats

    def first(self) -> Ints:
        return self.source.searchsorted(np.arange(self.size + 1))

    def times(self, x: Floats) -> Floats:
        return np.asarray(np.bincount(self.source, self.weight * x[self.target], self.size), float)

    def only(self, entries: Flags | Ints | slice) -> "Matrix":
        return Matrix(self.size, self.source[entries], self.target[entries], self.weight[entries])

    def renumbered(self, number: Ints, size: int) -> "Matrix":
        return Matrix(size, number[self.source], number[self.target], self.weight)

    def dense_system(self) -> Floats:
        """I − M."""
        cells = np.bincount(self.source * self.size + self.target, -self.weight, self.size**2)
        system = np.asarray(cells, float)
        system[:: self.size + 1] += 1
        return system.reshape(self.size, self.size)


def led_by_diagonal(
    diagonal: Any, source: Ints, target: Ints, others: Any
) -> tuple[Ints, Ints, Any]:
    """The offsets, columns and entries of the rows of a matrix, given its other entries by row."""
    size, count = len(diagonal), len(diagonal) + len(source)
    rows = np.arange(size + 1)
    first, places = source.searchsorted(rows) + rows, np.arange(len(source)) + source + 1
    columns, entries = np.empty(count, dtype=np.intp), np.empty(count, dtype=diagonal.dtype)
    columns[first[:-1]], columns[places] = rows[:-1], target
    entries[first[:-1]], entries[places] = diagonal, others
    return first, columns, entries


def component_solver(matrix: Matrix, uses: int) -> Solver:
    """A solver, to be called about `uses` times, for one strongly connected component."""
    if matrix.size <= _INVERT_UP_TO_STATES:
        return np.linalg.inv(matrix.dense_system()).dot
    return _sparse_solver(matrix, uses)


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
        source = np.arange(states).repeat(first[1:] - first[:-1])
        target = dynamics.successor[entries].astype(np.intp)
        return _contracted(
            Matrix(states, source, target, chances[entries] * discount), reward[policy]
        )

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
            x[start:end] = _sparse_solver(square, 1)(right)
        else:  # a run of small components is nearly triangular as it stands
            x[start:end] = _factored(square, "NATURAL")(right)
    return x[place]


def _sparse_solver(matrix: Matrix, uses: int) -> Solver:
    from scipy.sparse import csr_array

    sparse = csr_array((matrix.weight, matrix.target, matrix.first()), shape=(matrix.size,) * 2)
    # Factors fill in where the graph is wide, and there a chain tends to mix fast.
    fill = (4 * matrix.size / _depth(sparse)) ** 2
    affordable = (fill + fill**1.5 / (10 * uses)) / (sparse.nnz + _CALL_COST)
    if affordable > _FEW_TERMS and _cut_size(matrix) ** 2 < matrix.size:
        return _factored(matrix, "COLAMD")  # wide, but nearly a tree; this ordering copes with hubs
    return _by_series(sparse, int(min(affordable, 3000))) or _factored(matrix, "MMD_AT_PLUS_A")


def _cut_size(matrix: Matrix) -> int:
    """So many states can be taken out to leave a forest, whose factors would not fill in."""
    from scipy.sparse import csgraph, csr_array

    hubs = np.bincount(matrix.target, minlength=matrix.size) > matrix.size**0.5
    size, source, target, _ = matrix
    kept = ~hubs[source] & ~hubs[target] & (source != target)
    ends = np.minimum(source, target)[kept], np.maximum(source, target)[kept]
    graph = csr_array((np.ones(len(ends[0])), ends), shape=(size, size))
    cycles = graph.nnz - size + csgraph.connected_components(graph, directed=False)[0]
    return int(hubs.sum() + cycles)


def _depth(matrix: Any) -> int:
    """The number of levels of a breadth-first search."""
    from scipy.sparse.csgraph import breadth_first_order

    order, parent = breadth_first_order(matrix, 0)
    node, depth = order[-1], 1
    while (node := parent[node]) >= 0:
        depth += 1
    return depth


def _by_series(matrix: Any, most_terms: int) -> Solver | None:
    """Σ M^k b, with the tail summed at once when the terms have become geometric.

    None if that takes too many terms.
    """
    term = np.random.default_rng(0).random(matrix.shape[0])
    for count in range(1, most_terms):
        following = matrix @ term
        ratio = following.sum() / term.sum()
        if np.abs(following - ratio * term).max() < 2.0**-49:
            return lambda b: _series(matrix, b, count, ratio)
        term = following
    return None


def _series(matrix: Any, b: Floats, count: int, ratio: float) -> Floats:
    total, term = np.zeros(len(b)), b
    for _ in range(count):
        total += term
        term = matrix @ term
    return total + term / (1 - ratio)


def _factored(matrix: Matrix, ordering: str) -> Solver:
    from scipy.sparse import csc_array
    from scipy.sparse.linalg import splu

    # The rows of I − M are the columns of its transpose.
    size, source, target, weight = matrix
    first, columns, entries = led_by_diagonal(np.ones(size), source, target, -weight)
    indices = columns.astype(np.int32), first.astype(np.int32)
    transpose = csc_array((entries, *indices), shape=(size, size))
    try:  # an M-matrix needs no pivoting; supernodes only slow down factors this sparse
        factors = splu(transpose, ordering, diag_pivot_thresh=0, relax=1, panel_size=1)
    except RuntimeError as error:
        raise np.linalg.LinAlgError(error) from None
    return lambda b: factors.solve(b, "T")
