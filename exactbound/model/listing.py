"""A model's transitions as columns again, for everything that writes or shows them."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from exactbound.model.build import Structure
from exactbound.model.labels import Label, Labels
from exactbound.numbers.column import Column, Ints, Objects, objects
from exactbound.numbers.ratfunc import Number

Row = tuple[Label, Label, Label, Any, Any]


class Listing(NamedTuple):
    """The transitions of the states that are not terminal, in the model's order."""

    states: Labels
    actions: Labels
    source: Ints
    action: Ints
    target: Ints
    probability: Column
    reward: Column

    def spelled(
        self, name: Callable[[Label], Any], number: Callable[[Number], Any]
    ) -> Iterator[Row]:
        """The rows, with each distinct name and number converted once."""
        states, actions = objects(map(name, self.states)), objects(map(name, self.actions))
        numbers = converted(self.probability, number), converted(self.reward, number)
        names = states[self.source], actions[self.action], states[self.target]
        return zip(*names, *numbers, strict=True)


def converted(column: Column, convert: Callable[[Number], Any]) -> Objects:
    if column.high is not None:
        return objects(map(convert, column.exact))
    used, position = np.unique(column.codes, return_inverse=True)
    return objects(map(convert, column.pool[used]))[position]


def listing(model: Structure) -> Listing:
    dynamics, paid = model.dynamics, model.transition_reward
    entries = np.flatnonzero(model.action[dynamics.source] >= 0)
    pair = dynamics.source[entries]
    return Listing(
        model.states,
        model.actions,
        dynamics.owner[pair],
        model.action[pair],
        dynamics.successor[entries],
        dynamics.probability.take(entries),
        dynamics.reward.take(pair) if paid is None else paid.take(entries),
    )
