"""Stationary policies, deterministic or stochastic, and sets of actions by state."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from exactbound.errors import InvalidTable, Undecided, UnknownName, quoted
from exactbound.model.distributions import distributions
from exactbound.model.dynamics import Dynamics, group_of_each, offsets
from exactbound.model.labels import Label
from exactbound.model.mdp import MDP
from exactbound.model.tables import by_state, row_entries, without_pandas
from exactbound.numbers.column import Column, Flags, Ints, Objects, objects
from exactbound.numbers.formula import brief
from exactbound.numbers.pieces import Pieces
from exactbound.numbers.ratfunc import Names


@dataclass(frozen=True, eq=False)
class Policy:
    """The pairs that each state uses and, unless that is one a state, their probabilities."""

    pairs: Ints
    first: Ints | None = None
    weights: Column | None = None

    @property
    def symbols(self) -> Names:
        return () if self.weights is None else self.weights.symbols

    def choose(self, by_pair: Column) -> Column:
        """V_{Q,π}: the entry that the policy takes in each state, or their mean."""
        return self.average(by_pair.take(self.pairs))

    def average(self, by_own_pair: Column) -> Column:
        if self.weights is None or self.first is None:
            return by_own_pair
        return Column.of(np.add.reduceat(self.weights.exact * by_own_pair.exact, self.first[:-1]))

    def chain(self, dynamics: Dynamics) -> Dynamics:
        """The Markov chain that the policy induces. A row may list a successor more than once."""
        rows = dynamics.rows(self.pairs)
        if self.weights is None or self.first is None:
            return rows
        mixed: Objects = rows.probability.exact * self.weights.exact[rows.source]
        states = np.arange(len(self.first))
        first_entry = rows.first_entry[self.first]
        return Dynamics(
            states, first_entry, rows.successor, Column.of(mixed), self.average(rows.reward)
        )


def read_policy(mdp: MDP, given: Any) -> Policy:
    """By state: an action, or probabilities of actions. Terminal states may be left out."""
    if isinstance(given, Policy):
        return given
    given = without_pandas(given)
    if isinstance(given, str) or not isinstance(given, Mapping | Sequence | np.ndarray):
        raise InvalidTable(f"a policy is a mapping, a sequence or an array, not {quoted(given)}")
    states, choices = by_state(mdp, given, "policy")
    states = np.arange(len(mdp.states)) if states is None else states
    choices = _named_choices(mdp, choices)
    if (pairs := _one_action_each(mdp, states, choices)) is not None:
        return Policy(pairs)
    rows = {x: [(mdp.pairs_of(x)[0], 1)] for x in mdp.structure.terminal.tolist()}
    ends = set(rows)
    for state, choice in zip(states.tolist(), choices, strict=True):
        if state in rows and state not in ends:
            raise InvalidTable(f"the policy has two entries for state {quoted(mdp.states[state])}")
        if state not in ends:
            rows[state] = _choice_entries(mdp, state, choice)
    if missing := [x for x in range(len(mdp.states)) if not rows.get(x)]:
        raise InvalidTable(f"the policy has no action for state {quoted(mdp.states[missing[0]])}")
    entries = [entry for x in range(len(mdp.states)) for entry in rows[x]]
    first = offsets(np.array([len(rows[x]) for x in range(len(mdp.states))]))

    def place(state: int) -> str:
        return f"the policy at state {quoted(mdp.states[state])}"

    numbers = objects(weight for _, weight in entries)
    reading = mdp.reader().many(numbers, lambda i: place(group_of_each(first)[i]), "probability")
    weights, _ = distributions(reading, first, mdp.domain.ranges, place, InvalidTable)
    used = weights.nonzero().nonzero()[0]
    pairs = np.array([pair for pair, _ in entries])[used]
    if len(pairs) == len(mdp.states):
        return Policy(pairs)
    return Policy(pairs, used.searchsorted(first), weights.take(used))


def _named_choices(mdp: MDP, choices: Any) -> Any:
    """Where no action is named by a number, a whole number is a column of the exported arrays."""
    actions = mdp.structure.actions
    if isinstance(choices, np.ndarray) and choices.ndim == 1:
        choices = choices.tolist()
    if not all(isinstance(a, str) and not a.strip().lstrip("-")[:1].isdigit() for a in actions):
        return choices
    by_position = dict(enumerate(actions))
    return [by_position.get(x, x) if type(x) in (int, np.int64) else x for x in choices]


def _one_action_each(mdp: MDP, states: Ints, names: Any) -> Ints | None:
    """The quick way through for a faultless deterministic policy; None for anything else."""
    model = mdp.structure
    if not set(map(type, names)) <= {int, float, str}:
        return None
    pairs = np.full(len(mdp.states), -1)
    pairs[states] = model.find_pairs(states, model.actions.find_each(names))
    pairs[model.terminal] = model.dynamics.first_pair[model.terminal]
    return pairs if pairs.min() >= 0 and np.bincount(states).max() == 1 else None


def _choice_entries(mdp: MDP, state: int, choice: Any) -> list[tuple[int, Any]]:
    is_name = isinstance(choice, tuple) and choice in mdp.structure.actions
    if isinstance(choice, Mapping | list | tuple | np.ndarray) and not is_name:
        return row_entries(mdp, state, choice, "policy")
    try:
        return [(mdp.pair(state, choice), 1)]
    except UnknownName as error:
        raise InvalidTable(f"the policy has an {error}") from None


def named_policy(mdp: MDP, pairs: Ints) -> dict[Label, Label]:
    return dict(zip(mdp.states, map(mdp.structure.action_of, pairs.tolist()), strict=True))


@dataclass(frozen=True, eq=False, repr=False)
class ActionSets(Mapping[Label, tuple[Label, ...]]):
    """State -> all of its best actions.

    With a symbol, these are the actions that are best on its whole range; `pieces` also has the
    extra ties at single points. A state whose best actions change raises Undecided.
    """

    mdp: MDP
    pieces: Pieces[Flags]

    def __len__(self) -> int:
        return len(self.mdp.states)

    def __iter__(self) -> Iterator[Label]:
        return iter(self.mdp.states)

    def __getitem__(self, state: Label) -> tuple[Label, ...]:
        pairs = self.mdp.pairs_of(self.mdp.states.position(state))
        stretches = self.pieces.stretches
        sets = [[pair for pair in pairs if flags[pair]] for _, flags in stretches]
        for (where, _), best in zip(stretches, sets, strict=True):
            if best != sets[0]:
                raise Undecided(
                    f"the best actions of state {quoted(state)} change at "
                    f"{self.pieces.name} = {brief(where.low)}: look at the pieces"
                )
        return tuple(map(self.mdp.structure.action_of, sets[0]))

    def __repr__(self) -> str:
        def show(state: Label) -> str:
            try:
                return f"{state!r}: {self[state]!r}"
            except Undecided:
                return f"{state!r}: <depends on {self.pieces.name}>"

        return "{" + ", ".join(map(show, self.mdp.states[:20])) + ", ..." * (len(self) > 20) + "}"
