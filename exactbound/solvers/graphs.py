"""Which states lead to which: components, closed classes, end components and attractors."""

from typing import NamedTuple

import numpy as np

from exactbound.model.dynamics import Dynamics, group_of_each, offsets
from exactbound.numbers.column import Flags, Ints

SCIPY_FROM_EDGES = 2_000  # below this, importing scipy costs more than it saves
_SCIPY_FROM_NODES = 500


class Components(NamedTuple):
    """The nodes, component by component, so that no edge leads to a later component."""

    order: list[int]
    spans: list[tuple[int, int]]  # in `order`, of the components that have several nodes


def component_labels(first: Ints, target: Ints) -> Ints:
    """Number the strongly connected components so that no edge leads to a higher number.

    The edges of node x lead to target[first[x]:first[x+1]].
    """
    if (labels := _labels_by_scipy(first, target)) is None:
        order, spans = _tarjan(first, target)
        fresh = np.ones(len(order), dtype=bool)
        for start, end in spans:
            fresh[start + 1 : end] = False
        labels = np.empty(len(order), dtype=np.int64)
        labels[order] = fresh.cumsum() - 1
    return labels


def components(chain: Dynamics) -> Components:
    if (labels := _labels_by_scipy(chain.first_entry, chain.successor)) is None:
        return _tarjan(chain.first_entry, chain.successor)
    first = offsets(np.bincount(labels))
    several = (first[1:] - first[:-1] > 1).nonzero()[0]
    spans = zip(first[several].tolist(), first[several + 1].tolist(), strict=True)
    return Components(labels.argsort(kind="stable").tolist(), list(spans))


def _labels_by_scipy(first: Ints, target: Ints) -> Ints | None:
    if (count := len(first) - 1) < _SCIPY_FROM_NODES and len(target) < SCIPY_FROM_EDGES:
        return None
    from scipy.sparse import csgraph, csr_array

    graph = csr_array((np.ones(len(target)), target, first), shape=(count, count), copy=True)
    graph.sum_duplicates()
    labels: Ints = csgraph.connected_components(graph, connection="strong")[1]
    # scipy numbers them in this order, but does not promise to.
    return labels if (labels.repeat(first[1:] - first[:-1]) >= labels[target]).all() else None


def _tarjan(starts: Ints, targets: Ints) -> Components:
    first, target, count = starts.tolist(), targets.tolist(), len(starts) - 1
    low, found = [-1] * count, Components([], [])
    # Against the flow of the edges, most nodes lead only to finished ones, and need no search.
    upward = 2 * np.count_nonzero(targets >= group_of_each(starts)) > len(target)
    for root in reversed(range(count)) if upward else range(count):
        if low[root] < 0:
            low[root] = count
            for y in target[first[root] : first[root + 1]]:
                if low[y] < 0:
                    _search(root, first, target, low, found)
                    break
            else:
                found.order.append(root)
    return found


def _search(
    root: int, first: list[int], target: list[int], low: list[int], found: Components
) -> None:
    """Finish all that the root leads to. `low` is -1 if unseen, and above any height when done."""
    low[root], waiting, finished = 0, [root], len(low)
    path = [(root, 0, iter(target[first[root] : first[root + 1]]))]
    while path:
        x, height, edges = path[-1]
        for y in edges:
            if low[y] < 0:
                low[y] = len(waiting)
                waiting.append(y)
                path.append((y, low[y], iter(target[first[y] : first[y + 1]])))
                break
            if low[y] < low[x]:
                low[x] = low[y]
        else:
            path.pop()
            if low[x] < height:
                low[path[-1][0]] = min(low[path[-1][0]], low[x])
                continue
            if (size := len(waiting) - height) > 1:
                found.spans.append((len(found.order), len(found.order) + size))
            while len(waiting) > height:
                found.order.append(y := waiting.pop())
                low[y] = finished


def closed_classes(chain: Dynamics) -> Ints:
    """For each state of a chain, the number of its closed class; -1 if it is transient."""
    labels = component_labels(chain.first_entry, chain.successor)
    own = labels[chain.source]
    return np.where(np.isin(labels, own[own != labels[chain.successor]]), -1, labels)


def _every_entry(dynamics: Dynamics, by_entry: Flags) -> Flags:
    return np.logical_and.reduceat(by_entry, dynamics.first_entry[:-1])


def absorbing(dynamics: Dynamics) -> Flags:
    """The states in which every action stays and pays nothing."""
    stays = _every_entry(dynamics, dynamics.successor == dynamics.owner[dynamics.source])
    return np.logical_and.reduceat(stays & ~dynamics.reward.nonzero(), dynamics.first_pair[:-1])


def in_end_components(dynamics: Dynamics, allowed: Flags) -> Flags:
    """The allowed pairs that some policy of allowed pairs can go on using for ever."""
    origin = dynamics.owner[dynamics.source]
    while True:
        edges = allowed[dynamics.source]
        first = offsets(np.bincount(origin[edges], minlength=dynamics.states))
        labels = component_labels(first, dynamics.successor[edges])
        kept = allowed & _every_entry(dynamics, labels[origin] == labels[dynamics.successor])
        if (kept == allowed).all():
            return kept
        allowed = kept


def attractor(dynamics: Dynamics, allowed: Flags, goal: Flags) -> Ints:
    """For each state from which allowed pairs can reach the goal with probability 1, such a pair.

    For the other states, and the goal's own, -1.
    """
    hopeful = np.ones(dynamics.states, dtype=bool)
    while True:
        allowed = allowed & _every_entry(dynamics, hopeful[dynamics.successor])
        choice = towards(dynamics, allowed, goal)
        reaching = goal | (choice >= 0)
        if (reaching == hopeful).all():
            return choice
        hopeful = reaching


def towards(dynamics: Dynamics, allowed: Flags, goal: Flags) -> Ints:
    """A search backwards from the goal: each state's allowed pair that may bring it nearer."""
    entries = allowed[dynamics.source].nonzero()[0]
    target = dynamics.successor[entries]
    first = offsets(np.bincount(target, minlength=dynamics.states)).tolist()
    arriving, owner = dynamics.source[entries[target.argsort()]].tolist(), dynamics.owner.tolist()
    choice, seen, queue = [-1] * dynamics.states, goal.tolist(), goal.nonzero()[0].tolist()
    for y in queue:
        for pair in arriving[first[y] : first[y + 1]]:
            if not seen[x := owner[pair]]:
                seen[x], choice[x] = True, pair
                queue.append(x)
    return np.array(choice)
