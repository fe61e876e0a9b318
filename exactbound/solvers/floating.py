"""Solutions of x = b + Mx in floats, for M ≥ 0 with spectral radius below 1.

Nothing here is trusted: a poor answer costs time, never correctness.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from exactbound.numbers.column import Flags, Floats, Ints

Solver = Callable[[Floats], Floats]

_INVERT_UP_TO_STATES = 300
_CALL_COST = 5_000  # the overhead of one call into scipy, in entries of a sparse product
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
    return sparse_solver(matrix, uses)


def sparse_solver(matrix: Matrix, uses: int) -> Solver:
    from scipy.sparse import csr_array

    sparse = csr_array((matrix.weight, matrix.target, matrix.first()), shape=(matrix.size,) * 2)
    # Factors fill in where the graph is wide, and there a chain tends to mix fast.
    fill = (4 * matrix.size / _depth(sparse)) ** 2
    affordable = (fill + fill**1.5 / (10 * uses)) / (sparse.nnz + _CALL_COST)
    if affordable > _FEW_TERMS and _cut_size(matrix) ** 2 < matrix.size:
        return factored(matrix, "COLAMD")  # wide, but nearly a tree; this ordering copes with hubs
    return _by_series(sparse, int(min(affordable, 3000))) or factored(matrix, "MMD_AT_PLUS_A")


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


def factored(matrix: Matrix, ordering: str) -> Solver:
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
