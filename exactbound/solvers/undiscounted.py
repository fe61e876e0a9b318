"""γ = 1, as the limit of γ → 1.

With ρ = (1 − γ)/γ, a policy's value is (1 + ρ)(g/ρ + h + ρw + ...): the gain g, the bias h and a
third term w (Puterman, Markov Decision Processes, chapters 8 and 10). A policy that no action
improves in the first three terms, taken in order, has the best gain and then the best bias. Where
the gain is zero the bias is the limit; elsewhere the limit is infinite.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from exactbound.errors import InfiniteValue, Undecided
from exactbound.model.dynamics import Dynamics
from exactbound.numbers.box import possible_signs
from exactbound.numbers.column import Column, Flags, Ints, objects
from exactbound.numbers.formula import brief
from exactbound.numbers.order import OnBox, Order
from exactbound.numbers.ratfunc import Number, RatFunc
from exactbound.numbers.rational import ONE, ZERO
from exactbound.solvers.evaluation import chain_values, compact
from exactbound.solvers.graphs import absorbing, attractor, closed_classes, component_labels


class EndlessLoop(InfiniteValue):
    """An infinite value, with the number of a state on the loop, for callers that know its name."""

    def __init__(self, state: int, gain: Number, place: str) -> None:
        super().__init__(state, gain, place)
        self.state, self.gain, self.place = state, gain, place

    def describe(self, name: str, *, costs: bool = False) -> str:
        paid = f"costs {brief(-self.gain)}" if costs else f"pays {brief(self.gain)}"
        return (
            f"at gamma = 1 the value is infinite{self.place}: state {name} lies on a loop that "
            f"{paid} a step on average, for ever. Use a gamma below 1"
        )

    def __str__(self) -> str:
        return self.describe(f"number {self.state}")


def possible_moves(dynamics: Dynamics, order: Order) -> Dynamics:
    """Without the entries whose symbolic probability is zero where `order` stands."""
    if not dynamics.probability.symbols:
        return dynamics
    chances = compact(dynamics.probability)
    kept = np.array([order.sign(p) > 0 for p in chances.pool])[chances.codes].nonzero()[0]
    return replace(
        dynamics,
        first_entry=kept.searchsorted(dynamics.first_entry),
        successor=dynamics.successor[kept],
        probability=chances.take(kept),
    )


def _constant(value: Number, count: int) -> Column:
    return Column(np.zeros(count, dtype=np.int64), objects([value]))


class LongRun:
    """The terms of one chain. All come from the chain stopped at one state of each closed class."""

    def __init__(self, chain: Dynamics) -> None:
        self.chain = chain
        classes = closed_classes(chain)
        self.recurrent: Flags = classes >= 0
        labels, first = np.unique(classes, return_index=True)
        self.stops: Ints = first[labels >= 0]
        # A stop keeps its entries, but they lead back to it and have no weight.
        cut = np.isin(chain.source, self.stops).nonzero()[0]
        successor = chain.successor.copy()
        successor[cut] = chain.source[cut]
        chances = chain.probability.replaced(cut, [ZERO] * len(cut))
        self._stopped = replace(chain, successor=successor, probability=chances)

    def _until_stop(self, paid: Column) -> Column:
        """The total of `paid` before a stop is reached."""
        paid = paid.replaced(self.stops, [ZERO] * len(self.stops))
        return chain_values(self._stopped.paying(paid), ONE)

    def _round_trips(self, paid: Column) -> Column:
        """The total of `paid` from each stop until it is reached again."""
        only_loops = paid.replaced(
            transient := (~self.recurrent).nonzero()[0], [ZERO] * len(transient)
        )
        rows = self.chain.paying(paid).rows(self.stops)
        return Column.of(rows.lookahead(ONE, self._until_stop(only_loops)))

    @cached_property
    def _return_times(self) -> Column:
        return self._round_trips(_constant(ONE, self.chain.states))

    def _average(self, paid: Column) -> Column:
        """P*b: the long-run average of `paid`, from each state."""
        nothing = _constant(ZERO, self.chain.states)
        if not (paid.nonzero() & self.recurrent).any():
            return nothing
        means = self._round_trips(paid).exact / self._return_times.exact
        return chain_values(self._stopped.paying(nothing.replaced(self.stops, means)), ONE)

    def _deviation(self, centred: Column) -> Column:
        """The solution of u = b + Pu with P*u = 0, for b with P*b = 0."""
        total = self._until_stop(centred)
        return _difference(total, self._average(total))

    @cached_property
    def gain(self) -> Column:
        return self._average(self.chain.reward)

    @cached_property
    def bias(self) -> Column:
        return self._deviation(_difference(self.chain.reward, self.gain))

    @cached_property
    def third(self) -> Column:
        return self._deviation(-self.bias)

    def terms(self, dynamics: Dynamics) -> Iterator[tuple[Dynamics, Column]]:
        """Each term, with the rewards under which it is the chain's value at γ = 1."""
        if self.gain.nonzero().any():  # or else every pair ties in it
            yield dynamics.paying(_constant(ZERO, dynamics.pairs)), self.gain
        paid = _difference(dynamics.reward, self.gain.take(dynamics.owner))
        yield dynamics.paying(paid), self.bias
        yield dynamics.paying((-self.bias).take(dynamics.owner)), self.third

    def limit(self, order: Order) -> Column:
        """The limit of the values as γ → 1. Raises EndlessLoop where it is infinite."""
        for x in self.stops.tolist():
            if order.sign(self.gain[x]):
                raise EndlessLoop(x, self.gain[x], order.place)
        if isinstance(order, OnBox) and _may_vanish(self.chain, order):
            # A loop that closes on an edge of the box shows as a pole in the time to a stop.
            times = self._until_stop(_constant(ONE, self.chain.states))
            if any(None in possible_signs(time, order.ranges) for time in times.pool):
                raise _closing_loop(order)
        return self.bias


def _difference(left: Column, right: Column) -> Column:
    return Column.of(left.exact - right.exact) if right.nonzero().any() else left


def _may_vanish(dynamics: Dynamics, box: OnBox) -> bool:
    symbolic = (p for p in compact(dynamics.probability).pool if isinstance(p, RatFunc))
    return any(0 in possible_signs(p, box.ranges) for p in symbolic)


def refuse_closing_loops(dynamics: Dynamics, values: Column, order: Order) -> None:
    """On an edge of a box a new loop may close, and idling in it would beat a negative value."""
    if isinstance(order, OnBox) and _may_vanish(dynamics, order):
        labels = component_labels(dynamics.first_entry[dynamics.first_pair], dynamics.successor)
        origin = dynamics.owner[dynamics.source]
        on_cycles = np.unique(origin[labels[origin] == labels[dynamics.successor]])
        if not all(possible_signs(x, order.ranges) <= {0, 1} for x in values.take(on_cycles)):
            raise _closing_loop(order)


def _closing_loop(order: Order) -> Undecided:
    return Undecided(
        f"at gamma = 1 a loop may close where a probability is 0, so no one formula is shown to "
        f'hold{order.place}: give open ranges, such as "(0, 1)"'
    )


def arriving(dynamics: Dynamics, policy: Ints, conserving: Flags, terminal: Ints | None) -> Ints:
    """The policy, changed so that it ends wherever conserving pairs can make sure of that."""
    idle = absorbing(dynamics)
    declared = [] if terminal is None else [_flags(terminal, dynamics.states)]
    for ends in (*declared, idle):
        arrives = ends | (attractor(dynamics, _flags(policy, dynamics.pairs), ends) >= 0)
        if arrives.all():
            break
        choice = attractor(dynamics, conserving, arrives)
        policy = np.where(choice >= 0, choice, policy)
    return policy


def _flags(chosen: Ints, count: int) -> Flags:
    return np.bincount(chosen, minlength=count) > 0
