"""Components, by our own search and by scipy's, against plain reachability."""

import numpy as np
import pytest

from exactbound.model.dynamics import offsets
from exactbound.solvers import graphs


@pytest.mark.parametrize("scipy_from", [0, 10**9])
def test_components_are_mutually_reachable_and_successors_come_first(scipy_from, monkeypatch):
    monkeypatch.setattr(graphs, "SCIPY_FROM_EDGES", scipy_from)
    rng = np.random.default_rng(0)
    for size in [*range(1, 25)] * 4:
        counts = rng.integers(0, 4, size)
        origin, target = np.arange(size).repeat(counts), rng.integers(0, size, counts.sum())
        reach = np.eye(size, dtype=bool)
        reach[origin, target] = True
        reach = np.linalg.matrix_power(reach, size)
        labels = graphs.component_labels(offsets(counts), target)
        assert ((labels[:, None] == labels) == (reach & reach.T)).all()
        assert (labels[origin] >= labels[target]).all()
