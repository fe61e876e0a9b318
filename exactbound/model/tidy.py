"""A few transitions that need no mending are checked in one pass, since numpy is slow to start.

This is only a short cut. It changes no number and words no error: whatever it does not accept goes
through `build`'s general steps.
"""

import numpy as np

from exactbound.model.dynamics import Dynamics
from exactbound.numbers.column import Column, Ints, frozen
from exactbound.numbers.rational import ONE, ZERO

MOST_ROWS = 200


def as_they_stand(
    states: int, source: Ints, action: Ints, target: Ints, probability: Column, reward: Column
) -> tuple[Dynamics, Ints] | None:
    """The dynamics and each pair's action, if the rows are in order and without repeats, every
    state has some, and each pair has one reward and positive probabilities that sum to 1."""
    chances = probability.exact.tolist()
    if probability.symbols or reward.high is not None or min(chances) <= ZERO:
        return None
    rows = zip(source.tolist(), action.tolist(), target.tolist(), reward.codes.tolist(), chances)  # noqa: B905
    first_pair: list[int] = []
    first_entry: list[int] = []
    state, choice, successor, amount, total = -1, -1, -1, -1, ONE
    for row, (x, a, y, paid, p) in enumerate(rows):
        if x == state and a == choice:
            if y <= successor or paid != amount:
                return None
            total += p
        else:
            if x == state + 1:
                first_pair.append(len(first_entry))
            elif x != state or a < choice:
                return None
            if total != ONE:
                return None
            first_entry.append(row)
            state, choice, amount, total = x, a, paid, p
        successor = y
    if total != ONE or len(first_pair) != states:
        return None
    pairs = frozen(np.array([*first_pair, len(first_entry)]))
    entries = frozen(np.array([*first_entry, len(target)]))
    starts, successors = entries[:-1], frozen(target.astype(np.int32))
    dynamics = Dynamics(pairs, entries, successors, probability, reward.take(starts))
    return dynamics, frozen(action[starts].astype(np.int32))
