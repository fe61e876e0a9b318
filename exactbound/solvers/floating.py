"""Solutions of x = b + Mx in floats, for M ≥ 0 with spectral radius below 1.

Nothing here is trusted: a poor answer costs time, never correctness.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from exactbound.model.dynamics import Dynamics, offsets
from exactbound.numbers.column import Floats, Ints
from exactbound.solvers.graphs import component_labels

Solver = Callable[[Floats], Floats]

_DENSE_UP_TO_STATES = 300
_DENSE_UP_TO_CELLS = 50_000
_CALL_COST = 5_000  # the overhead of one call into scipy, in entries of a sparse product
_OWN_SOLVER_FROM_STATES = 30


def component_solver(block: Dynamics, weights: Floats, uses: int) -> Solver:
    """A solver, to be called about `uses` times, for one strongly connected component."""
    if block.states <= _DENSE_UP_TO_STATES:
        inverse = np.linalg.inv(_dense_system(block, weights))
        return lambda b: inverse @ b
    return _sparse_solver(block.sparse(weights), uses)


def policy_solver(dynamics: Dynamics, discount: float, reward: Floats) -> Callable[[Ints], Floats]:
    """Policy -> its values."""
    if dynamics.pairs * dynamics.states <= _DENSE_UP_TO_CELLS:
        rows = _dense_system(dynamics, dynamics.probability.floats * discount)
        return lambda policy: np.asarray(np.linalg.solve(rows[policy], reward[policy]), float)
    return lambda policy: _chain_estimate(dynamics.rows(policy), discount, reward[policy])


def _chain_estimate(chain: Dynamics, discount: float, b: Floats) -> Floats:
    weights = chain.probability.floats * discount
    if chain.states <= _DENSE_UP_TO_STATES:
        return np.asarray(np.linalg.solve(_dense_system(chain, weights), b), float)
    labels = component_labels(chain.first_entry, chain.successor)
    order, first = labels.argsort(), offsets(np.bincount(labels))
    matrix, b = chain.sparse(weights)[order][:, order], b[order]
    large = (np.diff(first) >= max(_OWN_SOLVER_FROM_STATES, chain.states**0.5)).nonzero()[0]
    starts, x = set(first[large].tolist()), np.zeros(chain.states)
    for start, end in pairwise(sorted({0, *starts, *first[large + 1].tolist(), chain.states})):
        rows = matrix[start:end]
        square = rows[:, start:end]
        # A run of small components is nearly triangular as it stands.
        solver = _sparse_solver(square, 1) if start in starts else _factored(square, "NATURAL")
        x[start:end] = solver(b[start:end] + rows @ x)
    x[order] = x.copy()
    return x


def _dense_system(dynamics: Dynamics, weights: Floats) -> Floats:
    """Each pair's row of I − M."""
    pairs, states = dynamics.pairs, dynamics.states
    cells = np.bincount(dynamics.source * states + dynamics.successor, -weights, pairs * states)
    system = np.asarray(cells, float).reshape(pairs, states)
    system[np.arange(pairs), dynamics.owner] += 1
    return system


def _sparse_solver(matrix: Any, uses: int) -> Solver:
    # Factors fill in where the graph is wide, and there a chain tends to mix fast.
    fill = (4 * matrix.shape[0] / _depth(matrix)) ** 2
    affordable = (fill + fill**1.5 / (10 * uses)) / (matrix.nnz + _CALL_COST)
    return _by_series(matrix, int(min(affordable, 3000))) or _factored(matrix, "MMD_AT_PLUS_A")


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


def _factored(matrix: Any, ordering: str) -> Solver:
    from scipy.sparse import eye_array
    from scipy.sparse.linalg import splu

    system = (eye_array(matrix.shape[0], format="csr") - matrix).tocsc()
    try:  # an M-matrix needs no pivoting; supernodes only slow down factors this sparse
        factors = splu(system, ordering, diag_pivot_thresh=0, relax=1, panel_size=1)
    except RuntimeError as error:
        raise np.linalg.LinAlgError(error) from None
    solver: Solver = factors.solve
    return solver
