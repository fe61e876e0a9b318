"""Other libraries' layouts, in and out. A layout is always named, never guessed from shapes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from exactbound.errors import InvalidModel, quoted
from exactbound.model.build import Structure, Transitions, columns_of, numbered
from exactbound.model.labels import Labels
from exactbound.numbers.column import Floats, Ints, objects

TERMINATED = "terminated"  # the sink that Gymnasium's flag of that name leads to


def gymnasium_transitions(env: Any) -> Transitions:
    table = env if isinstance(env, Mapping) else getattr(getattr(env, "unwrapped", env), "P", None)
    if not isinstance(table, Mapping):
        raise InvalidModel("this environment has no transition table P, so it is not a finite MDP")
    if getattr(getattr(env, "unwrapped", env), "fickle_passenger", False):
        raise InvalidModel("the table P leaves out the fickle passenger, so it is not this MDP")
    try:
        rows = [
            (state, action, TERMINATED if ended else after, p, reward)
            for state, actions in table.items()
            for action, outcomes in actions.items()
            for p, after, reward, ended in outcomes or [(0, state, 0, False)]
        ]
    except (AttributeError, TypeError, ValueError):
        raise InvalidModel(
            "P[state][action] must be a list of (probability, next state, reward, terminated)"
        ) from None
    sink = [TERMINATED] * any(isinstance(row[2], str) and row[2] == TERMINATED for row in rows)
    return numbered(columns_of(rows), sink)


class _Sparse(NamedTuple):
    """A matrix by its non-zero entries, with one zero kept in each row that has none."""

    shape: tuple[int, int]
    row: Ints
    column: Ints
    data: Any


def _array(values: Any, name: str) -> np.ndarray:
    try:
        array = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
    except ValueError:
        raise InvalidModel(f"{name} is ragged: its rows differ in length") from None
    # A list of mixed types must not pass through numpy's common type, which may round them.
    rounds = array.dtype.kind == "f" and isinstance(values, list | tuple) and _is_large(array)
    return np.array(values, dtype=object) if rounds or array.dtype.kind in "US" else array


def _is_large(array: np.ndarray) -> bool:
    return array.itemsize == 8 and bool((np.isfinite(array) & (np.abs(array) >= 2**53)).any())


def _joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Numbers end to end, each with its own type, which says how it was rounded."""
    if len({part.dtype for part in parts}) == 1:
        return np.concatenate(parts)
    return objects(x for part in parts for x in part)


def _sparse(matrix: Any, name: str) -> _Sparse:
    if not hasattr(matrix, "tocoo"):
        matrix = _array(matrix, name)
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InvalidModel(f"{name} has shape {matrix.shape}, but must be a matrix")
    if isinstance(matrix, np.ndarray):
        row, column = np.nonzero(matrix != 0)
        data = matrix[row, column]
    else:
        entries = matrix.tocoo()
        row, column, data = entries.row, entries.col, entries.data
    if len(empty := np.flatnonzero(np.bincount(row, minlength=matrix.shape[0]) == 0)):
        zeros = np.zeros(len(empty), dtype=np.int8)
        row, column, data = np.append(row, empty), np.append(column, zeros), np.append(data, zeros)
    return _Sparse(matrix.shape, row, column, data)


def mdptoolbox_transitions(P: Any, R: Any) -> Transitions:
    """P is (A, S, S) or a list of A matrices; R is (S,), (S, A), or like P."""
    if not isinstance(P, Sequence | np.ndarray) or not getattr(P, "ndim", 1) or not len(P):
        raise InvalidModel("P must have shape (A, S, S), or be a list of A square matrices")
    matrices = [_sparse(matrix, f"P[{a}]") for a, matrix in enumerate(P)]
    states, actions = matrices[0].shape[0], len(matrices)
    for a, matrix in enumerate(matrices):
        if matrix.shape != (states, states):
            raise InvalidModel(f"P[{a}] has shape {matrix.shape}, not ({states}, {states})")
    source, target = (np.concatenate([m[i] for m in matrices]) for i in (1, 2))
    data = _joined([m.data for m in matrices])
    action = np.arange(actions, dtype=np.int32).repeat([len(m.row) for m in matrices])

    listed = isinstance(R, Sequence) or getattr(R, "dtype", None) == np.dtype(object)
    index: Ints | None = None
    if listed and len(R) == actions and all(getattr(r, "shape", ()) == (states,) * 2 for r in R):
        tables = [r.tocsr() if hasattr(r, "tocsr") else r for r in R]
        picked = [r[m.row, m.column] for r, m in zip(tables, matrices, strict=True)]
        reward = _joined([np.asarray(values).ravel() for values in picked])
    elif (reward := _array(R, "R")).shape == (actions, states, states):
        reward = reward[action, source, target]
    elif reward.shape == (states, actions):
        reward, index = reward.ravel(), source.astype(np.int64) * actions + action
    elif reward.shape == (states,):
        index = source
    else:
        raise InvalidModel(
            f"R has shape {reward.shape}, but P has {actions} actions and {states} states: "
            f"expected ({states},), ({states}, {actions}) or ({actions}, {states}, {states})"
        )
    names = Labels(range(states)), Labels(range(actions))
    return Transitions(*names, source, action, target, data, reward, (), index)


def quantecon_transitions(R: Any, Q: Any, states: Any = None, actions: Any = None) -> Transitions:
    """R (S, A) with Q (S, A, S), or R (L,) with Q (L, S) and each pair's state and action."""
    reward = _array(R, "R")
    if states is None:
        Q = _array(Q, "Q")
        if reward.ndim != 2 or Q.shape != (*reward.shape, len(reward)):
            raise InvalidModel(f"R {reward.shape} and Q {Q.shape} must be (S, A) and (S, A, S)")
        states, actions = np.divmod(np.arange(reward.size), reward.shape[1])
        reward, Q = reward.ravel(), Q.reshape(-1, len(Q))
    matrix, states, actions = _sparse(Q, "Q"), _array(states, "states"), _array(actions, "actions")
    if {reward.shape, states.shape, actions.shape} != {matrix.shape[:1]}:
        raise InvalidModel(f"Q has {matrix.shape[0]} rows, so R and the indices need that length")
    if {states.dtype.kind, actions.dtype.kind} - {"i", "u"} or min(states.min(), actions.min()) < 0:
        raise InvalidModel("state and action indices must be whole numbers from 0")
    if states.max() >= matrix.shape[1]:
        raise InvalidModel(f"state {states.max()} is out of range: Q has {matrix.shape[1]} columns")
    forbidden = reward == -np.inf  # QuantEcon's way to say that there is no such action
    row, column, data = matrix[1:]
    if forbidden.any():
        kept = ~forbidden[row]
        row, column, data, reward = (
            row[kept],
            column[kept],
            data[kept],
            np.where(forbidden, 0, reward),
        )
    labels, actions = np.unique(actions, return_inverse=True)
    names = Labels(range(matrix.shape[1])), Labels(labels.tolist())
    return Transitions(*names, states[row], actions[row], column, data, reward, (), row)


def dense_floats(model: Structure) -> tuple[Floats, Floats]:
    """Probabilities (S, A, S) and rewards (S, A); a missing action has reward -inf.

    A terminal state has every action, each a loop that pays nothing.
    """
    dynamics = model.dynamics
    require_numbers(model)
    P = np.zeros((dynamics.states, len(model.actions), dynamics.states))
    R = np.full(P.shape[:2], -np.inf)
    pair = dynamics.source
    P[dynamics.owner[pair], model.action[pair], dynamics.successor] = dynamics.probability.floats
    R[dynamics.owner, model.action] = dynamics.reward.floats
    P[model.terminal, :, model.terminal], R[model.terminal] = 1, 0
    return P, R


def require_numbers(model: Structure) -> None:
    if symbols := model.dynamics.symbols:
        raise InvalidModel(f"floats cannot hold the symbol {symbols[0]}: give it a value first")


def require_every_action(model: Structure, R: Floats) -> None:
    if np.isneginf(R).any():
        state, action = np.argwhere(np.isneginf(R))[0]
        raise InvalidModel(
            f"state {quoted(model.states[state])} has no action {quoted(model.actions[action])}, "
            "and this layout needs every action in every state: use to_quantecon()"
        )


def gymnasium_table(model: Structure) -> dict[int, dict[int, list[tuple[float, int, float, bool]]]]:
    require_numbers(model)
    dynamics, ends = model.dynamics, set(model.terminal.tolist())
    paid = model.transition_reward
    rewards = dynamics.reward.floats[dynamics.source] if paid is None else paid.floats
    table: dict[int, dict[int, list[tuple[float, int, float, bool]]]] = {}
    columns = dynamics.source, dynamics.probability.floats, dynamics.successor, rewards
    for pair, p, after, reward in zip(*(column.tolist() for column in columns), strict=True):
        state, action = int(dynamics.owner[pair]), int(model.action[pair])
        for a in range(len(model.actions)) if state in ends else [action]:
            table.setdefault(state, {}).setdefault(a, []).append((p, after, reward, after in ends))
    return table
