"""From a list of transitions, by name or by number, to validated arrays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, Literal, NamedTuple

import numpy as np

from exactbound.errors import InvalidInput, InvalidModel, quoted
from exactbound.model import tidy
from exactbound.model.distributions import distributions
from exactbound.model.dynamics import Dynamics, members, offsets, run_offsets
from exactbound.model.labels import Label, Labels, in_order
from exactbound.model.rounding import Rounding
from exactbound.numbers.box import possible_signs
from exactbound.numbers.column import Column, Ints, frozen
from exactbound.numbers.formula import brief
from exactbound.numbers.interval import Interval
from exactbound.numbers.ratfunc import RatFunc, fraction
from exactbound.numbers.rational import ONE, ZERO, to_float
from exactbound.numbers.reading import Place, Reader, Reading, largest_change

FloatRule = Literal["simple", "binary"]
COLUMNS = ("state", "action", "next_state", "probability", "reward")
STAY = "stay"  # the one action of a terminal state
_NONE = frozen(np.empty(0, dtype=np.int64))


class Transitions(NamedTuple):
    """Transitions by number, in any order. Their numbers are not yet read."""

    states: Labels
    actions: Labels
    source: Ints
    action: Ints
    target: Ints
    probability: Any  # one for each transition: a sequence or an array
    reward: Any  # the same, unless `reward_index` is given
    terminal: Sequence[int] = ()
    reward_index: Ints | None = None  # the place in `reward` of each transition's reward
    place: Place | None = None  # names a transition in errors; by default, by state and action


@dataclass(frozen=True, eq=False)
class Structure:
    """Everything about a model but its discount."""

    states: Labels
    actions: Labels  # of the states that are not terminal
    action: Ints  # of each pair; -1 in a terminal state
    terminal: Ints
    dynamics: Dynamics
    transition_reward: Column | None  # of each entry, kept only where it differs within a pair
    rounding: Rounding

    def action_of(self, pair: int) -> Label:
        return STAY if (code := self.action[pair]) < 0 else self.actions[code]

    def find_pairs(self, states: Ints, actions: Ints) -> Ints:
        """The pair of each state and action, by number; -1 where there is none."""
        width = len(self.actions) + 1  # the spare place keeps the action -1 in its own state
        keys, wanted = self.dynamics.owner * width + self.action, states * width + actions
        pairs = keys.searchsorted(wanted).clip(max=len(keys) - 1)
        return np.where((keys[pairs] == wanted) & (actions >= 0), pairs, -1)


def columns_of(rows: Sequence[Any]) -> list[Sequence[Any]]:
    """The five columns of some rows."""
    if dict in set(map(type, rows)):
        rows = [
            [row[key] for key in COLUMNS] if isinstance(row, dict) and {*row} == {*COLUMNS} else row
            for row in rows
        ]
    if not (set(map(type, rows)) <= {tuple, list} and set(map(len, rows)) <= {len(COLUMNS)}):
        for number, row in enumerate(rows, 1):
            if not isinstance(row, Sequence | np.ndarray) or isinstance(row, str) or len(row) != 5:
                raise InvalidModel(f"row {number} is {quoted(row)}: expected {', '.join(COLUMNS)}")
    return [list(map(itemgetter(column), rows)) for column in range(len(COLUMNS))]


def numbered(
    columns: Sequence[Sequence[Any]],
    terminal: Iterable[Label] | None = (),
    place: Place | None = None,
) -> Transitions:
    """Five columns, three of them names. With terminal=None, states without rows are terminal."""
    sources, actions, targets, probabilities, rewards = columns
    try:
        declared = [] if terminal is None else list(terminal)
        states, (source, _, target) = in_order([sources, declared, targets])
        action_names, (action,) = in_order([actions])
    except TypeError as error:
        raise InvalidModel(f"a state or an action has no usable name: {error}") from None
    if terminal is None:
        ends = np.flatnonzero(np.bincount(source, minlength=len(states)) == 0).tolist()
    else:
        ends = [states.position(name) for name in declared]
    return Transitions(
        states, action_names, source, action, target, probabilities, rewards, ends, None, place
    )


def build(
    rows: Transitions, reader: Reader, ranges: Mapping[str, Interval], floats: FloatRule
) -> Structure:
    """Read, check and sort the transitions; add up repeated ones; close the terminal states."""
    if not len(rows.source):
        raise InvalidModel("the model has no transitions")
    if floats not in ("simple", "binary"):
        raise InvalidModel(f'floats is {quoted(floats)}: it must be "simple" or "binary"')

    def name(row: int) -> str:
        state, action = rows.states[rows.source[row]], rows.actions[rows.action[row]]
        return f"state {quoted(state)}, action {quoted(action)}"

    place, index, simple = rows.place or name, rows.reward_index, floats == "simple"
    chances = reader.many(
        rows.probability, lambda i: f"{place(i)}, probability", "probability" if simple else floats
    )
    paid = reader.many(
        rows.reward,
        lambda i: f"{place(i if index is None else int(np.argmax(index == i)))}, reward",
        floats,
    )
    refuse_poles(paid.meant, ranges, "reward", InvalidModel)

    if len(rows.source) <= tidy.MOST_ROWS and not len(rows.terminal):
        rewards = paid.meant if index is None else paid.meant.take(index)
        numbers = rows.source, rows.action, rows.target, chances.meant, rewards
        if found := tidy.as_they_stand(len(rows.states), *numbers):
            dynamics, action = found
            moved = largest_change(chances.meant, chances.literal)
            rounding = _rounding(moved, dynamics.first_entry, paid)
            return Structure(rows.states, rows.actions, action, _NONE, dynamics, None, rounding)

    key = rows.source.astype(np.int64) * len(rows.actions) + rows.action
    order = _sorting(key, rows.target, len(rows.states))
    if order is not None:
        key, chances = key[order], chances.take(order)
        index = order if index is None else index[order]
    target = rows.target if order is None else rows.target[order]
    first = run_offsets(key)
    state, action = np.divmod(key[first[:-1]], len(rows.actions))
    del key  # the largest array of a large model

    def name_pair(pair: int) -> str:
        row = int(first[pair] if order is None else order[first[pair]])
        return f"{rows.place(row)}, {name(row)}" if rows.place else name(row)

    probability, moved = distributions(
        chances, first, ranges, name_pair, InvalidModel, snapping=simple
    )
    reward, by_entry = _expected_rewards(probability, paid.meant, index, first)
    entries = _Entries(first, target, probability, by_entry).merged()
    return _with_terminals(rows, state, action, entries, reward, _rounding(moved, first, paid))


def _rounding(moved: float, first: Ints, paid: Reading) -> Rounding:
    """Given the largest change to a probability, and the offsets of the pairs."""
    reward_moved = largest_change(paid.meant, paid.literal)
    return Rounding(
        probability=moved,
        row=moved * int((first[1:] - first[:-1]).max()) if moved else 0.0,
        reward=reward_moved,
        reward_size=_size(paid.meant) if moved or reward_moved else None,
    )


def _sorting(key: Ints, target: Ints, states: int) -> Ints | None:
    """The order by pair and then by target; None if the rows are in it."""
    if int(key.max()) * states >= 2**62:
        key = np.unique(key, return_inverse=True)[1]
    whole = key * states + target  # one sort that exploits sorted runs is far quicker than lexsort
    return None if (whole[1:] >= whole[:-1]).all() else whole.argsort(kind="stable")


def refuse_poles(
    column: Column, ranges: Mapping[str, Interval], what: str, error: type[InvalidInput]
) -> None:
    for x in column.pool if column.symbols else ():
        if isinstance(x, RatFunc) and 0 in possible_signs(
            fraction(x.den, x.den**0, x.names), ranges
        ):
            raise error(f"the {what} {brief(x)} is not shown to be defined on all its range")


def _size(rewards: Column) -> float | None:
    """The largest magnitude, without making a float of each of many rationals; None if symbolic."""
    if rewards.symbols:
        return None
    return rewards.size if rewards.high is not None else to_float(np.abs(rewards.pool).max())


def _expected_rewards(
    probability: Column, paid: Column, index: Ints | None, first: Ints
) -> tuple[Column, Column | None]:
    """The reward of each pair, and of each entry if some pair's entries differ."""
    identity: list[Any] = [paid.codes] if paid.high is None else [paid.codes, paid.high]
    varies = np.zeros(len(probability), dtype=bool)
    for part in identity:
        spread = part if index is None else part[index]
        varies[1:] |= spread[1:] != spread[:-1]
    varies[first[:-1]] = False
    reward = paid.take(first[:-1] if index is None else index[first[:-1]])
    if not varies.any():
        return reward, None
    by_entry = paid if index is None else paid.take(index)
    pairs = np.logical_or.reduceat(varies, first[:-1]).nonzero()[0]
    entries, packed = members(first, pairs)
    amounts = by_entry.take(entries).exact
    if (amounts == amounts[packed[:-1]].repeat(np.diff(packed))).all():  # as 1 and 1.0 are
        return reward, None
    products = probability.take(entries).exact * amounts
    return reward.replaced(pairs, np.add.reduceat(products, packed[:-1])), by_entry


class _Entries(NamedTuple):
    first: Ints
    target: Ints
    probability: Column
    reward: Column | None

    def _keep(self, kept: Ints) -> "_Entries":
        reward = None if self.reward is None else self.reward.take(kept)
        first = kept.searchsorted(self.first)
        return _Entries(first, self.target[kept], self.probability.take(kept), reward)

    def merged(self) -> "_Entries":
        """Without zero probabilities, and with repeated successors added up."""
        positive = self.probability.nonzero()
        rows = self if positive.all() else self._keep(positive.nonzero()[0])
        fresh = np.ones(len(rows.target) + 1, dtype=bool)
        np.not_equal(rows.target[1:], rows.target[:-1], out=fresh[1:-1])
        fresh[rows.first] = True
        if fresh.all():
            return rows
        runs = fresh.nonzero()[0]
        repeated = (runs[1:] - runs[:-1] > 1).nonzero()[0]
        entries, packed = members(runs, repeated)
        chances = rows.probability.take(entries).exact
        totals = np.add.reduceat(chances, packed[:-1])
        first, target, probability, reward = rows._keep(runs[:-1])
        if reward is not None and rows.reward is not None:
            paid = np.add.reduceat(chances * rows.reward.take(entries).exact, packed[:-1])
            mean = paid / totals
            # Where a symbolic probability vanishes, a mean may have a pole: keep only R(x, a) then.
            polynomial = all(x.den.is_constant() for x in mean if isinstance(x, RatFunc))
            reward = reward.replaced(repeated, mean) if polynomial else None
        return _Entries(first, target, probability.replaced(repeated, totals), reward)


def _with_terminals(
    rows: Transitions,
    state: Ints,
    action: Ints,
    entries: _Entries,
    reward: Column,
    rounding: Rounding,
) -> Structure:
    terminal = np.array(sorted(set(rows.terminal)), dtype=np.int64)
    counts = np.bincount(state, minlength=len(rows.states))
    first, target, probability, by_entry = entries
    if len(terminal):
        if len(busy := terminal[counts[terminal] > 0]):
            name = quoted(rows.states[busy[0]])
            raise InvalidModel(f"state {name} is terminal, but has transitions")
        counts[terminal] = 1
        added = len(terminal)
        order = np.concatenate([state, terminal]).argsort(kind="stable")
        picked, first = members(np.concatenate([first, first[-1] + 1 + np.arange(added)]), order)
        target = np.concatenate([target, terminal])[picked]
        probability = probability.extended(ONE, added).take(picked)
        by_entry = None if by_entry is None else by_entry.extended(ZERO, added).take(picked)
        reward = reward.extended(ZERO, added).take(order)
        action = np.concatenate([action, np.full(added, -1)])[order]
    if not counts.all():
        raise InvalidModel(_without_transitions(rows.states, int(counts.argmin())))
    arrays = map(frozen, (offsets(counts), first, target.astype(np.int32)))
    dynamics = Dynamics(next(arrays), next(arrays), next(arrays), probability, reward)
    action = frozen(action.astype(np.int32))
    return Structure(
        rows.states, rows.actions, action, frozen(terminal), dynamics, by_entry, rounding
    )


def _without_transitions(states: Labels, state: int) -> str:
    name, advice = states[state], "add some, or list it as terminal"
    for other in states:
        if other != name and str(other).strip().casefold() == str(name).strip().casefold():
            advice = f"it differs from {quoted(other)} only by case or spacing"
    return f"state {quoted(name)} has no transitions: {advice}"
