"""`solve` and `evaluate`, and what they return."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from exactbound.errors import InfiniteValue, InvalidInput, Undecided, quoted
from exactbound.model.display import Displayed
from exactbound.model.labels import Label
from exactbound.model.mdp import MDP
from exactbound.model.policies import ActionSets, named_policy, read_policy
from exactbound.model.tables import Table, for_all_symbols, table_of
from exactbound.numbers.column import Column, Flags, Ints
from exactbound.numbers.formula import brief_range
from exactbound.numbers.interval import Interval
from exactbound.numbers.order import Order
from exactbound.numbers.pieces import Pieces
from exactbound.numbers.ratfunc import GAMMA
from exactbound.numbers.rational import ONE
from exactbound.numbers.symbolic import Expr, at_point, point_to_sympy
from exactbound.solvers.evaluation import chain_values
from exactbound.solvers.optimal import OpenChoice, Optimizer, policy_values
from exactbound.solvers.undiscounted import EndlessLoop


@dataclass(frozen=True)
class _Choice:
    """One optimal policy. All compare equal: which one was found never divides two pieces."""

    pairs: Ints = field(compare=False)


class _Found(NamedTuple):
    best: Flags
    values: Column  # as rewards
    choice: _Choice


@dataclass(frozen=True, eq=False, repr=False)
class Piece:
    """A maximal interval of the symbol with one set of optimal actions and one formula a state."""

    mdp: MDP
    symbol: str | None
    interval: Interval
    _found: _Found

    @cached_property
    def start(self) -> Expr:
        return point_to_sympy(self.interval.low)

    @cached_property
    def end(self) -> Expr:
        return point_to_sympy(self.interval.high)

    @property
    def includes_start(self) -> bool:
        return self.interval.includes_low

    @property
    def includes_end(self) -> bool:
        return self.interval.includes_high

    @cached_property
    def values(self) -> Table:
        column = self._found.values
        if self.interval.is_point:
            column = column.map(lambda x: at_point(x, self.symbol, self.interval))
        return table_of(self.mdp, "V", Pieces.constant(column))

    @cached_property
    def optimal_actions(self) -> ActionSets:
        return ActionSets(self.mdp, Pieces.constant(self._found.best))

    @property
    def policy(self) -> dict[Label, Label]:
        return named_policy(self.mdp, self._found.choice.pairs)

    def __repr__(self) -> str:
        where = brief_range(self.symbol, self.interval) if self.symbol else "everywhere"
        return f"<Piece {where}: {self.optimal_actions!r}>"


@dataclass(frozen=True, eq=False)
class Blackwell:
    """A policy that is optimal for every γ near enough to 1, and the interval on which it is."""

    policy: dict[Label, Label]
    interval: Interval = field(repr=False)

    @cached_property
    def start(self) -> Expr:
        """The least γ from which the policy is optimal all the way to 1."""
        return point_to_sympy(self.interval.low)


@dataclass(frozen=True, eq=False, repr=False)
class Solution(Displayed):
    """V*, Q* and every optimal action; with one symbol, piece by piece."""

    mdp: MDP
    _found: Pieces[_Found]

    @property
    def symbol(self) -> str | None:
        """The name of the symbol whose range is divided into pieces, if there is just one."""
        return self._found.name

    @property
    def notice(self) -> str | None:
        return self.mdp.notice

    @cached_property
    def values(self) -> Table:
        return table_of(self.mdp, "V", self._found.map(lambda found: found.values))

    @cached_property
    def q_values(self) -> Table:
        return _q_table(self.mdp, self._found.map(lambda found: found.values))

    @cached_property
    def optimal_actions(self) -> ActionSets:
        """Any choice among these is an optimal policy, even at γ = 1."""
        return ActionSets(self.mdp, self._found.map(lambda found: found.best))

    @property
    def policy(self) -> dict[Label, Label]:
        """One optimal policy. At γ = 1 it reaches a terminal state wherever an optimal one can."""
        dynamics, results = self.mdp.dynamics, [found for _, found in self._found.items]
        always = np.logical_and.reduce([found.best for found in results])
        for found in results:
            if always[found.choice.pairs].all():
                return named_policy(self.mdp, found.choice.pairs)
        if not np.logical_or.reduceat(always, dynamics.first_pair[:-1]).all():
            raise Undecided(f"no one policy is optimal for every {self.symbol}: look at the pieces")
        return named_policy(self.mdp, dynamics.first_of_each_state(always))

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        """In order. A breakpoint with extra ties is a piece of one point."""
        return tuple(Piece(self.mdp, self.symbol, *item) for item in self._found.items)

    @cached_property
    def breakpoints(self) -> tuple[Expr, ...]:
        """The points inside the symbol's range at which one piece gives way to another."""
        low, high = self.pieces[0].interval.low, self.pieces[-1].interval.high
        ending = [
            p for p in self.pieces if not p.interval.is_point and low < p.interval.high < high
        ]
        return tuple(piece.end for piece in ending)

    @cached_property
    def blackwell(self) -> Blackwell | None:
        """None unless the discount is the one symbol, and its range reaches up to 1."""
        where, last = self._found.items[-1]
        if self.symbol is None or self.mdp.discount != GAMMA or where.high != 1:
            return None
        for earlier, found in reversed(self._found.items[:-1]):
            if not found.best[last.choice.pairs].all():
                break
            where = earlier.through(where)
        return Blackwell(named_policy(self.mdp, last.choice.pairs), where)

    def at(self, value: Any) -> "Solution":
        """The solution at a rational value of the symbol, or at a mapping of symbols to values."""
        if not hasattr(value, "items"):
            if self.symbol is None:
                raise InvalidInput("give a mapping from each of the model's symbols to its value")
            value = {self.symbol: value}
        return solve(self.mdp.subs(value))

    def __repr__(self) -> str:
        if len(self.pieces) > 1:
            return "<Solution: " + ", ".join(map(repr, self.pieces)) + ">"
        return f"<Solution: values {self.values!r}, optimal actions {self.optimal_actions!r}>"


def solve(mdp: MDP) -> Solution:
    """The optimal values and every optimal action, exactly.

    >>> rows = [("s", "wait", "s", 1, 1), ("s", "leave", "end", 1, 3)]
    >>> mdp = MDP.from_transitions(rows, "symbolic", terminal=["end"])
    >>> solve(mdp).breakpoints, solve(mdp.with_gamma("9/10")).values["s"]
    ((2/3,), 10)
    """
    optimizer = Optimizer(_checked(mdp).dynamics, mdp.discount, mdp.structure.terminal)

    def compute(order: Order) -> _Found:
        values, best, policy = optimizer.under(order)
        return _Found(best, values, _Choice(policy))

    with in_users_words(mdp):
        return Solution(mdp, for_all_symbols(mdp, [], compute))


def evaluate(mdp: MDP, policy: Any) -> Table:
    """V^π, for a deterministic or a stochastic policy, with any number of symbols.

    >>> mdp = MDP.from_transitions([(0, "idle", 0, 1, 0), (0, "work", 0, 1, 2)], "symbolic")
    >>> evaluate(mdp, {0: {"idle": "1/2", "work": "1/2"}})[0]
    1/(1 - gamma)
    """
    return table_of(mdp, "V", _policy_values(mdp, policy))


def evaluate_q(mdp: MDP, policy: Any) -> Table:
    """Q^π: the value of taking each action once and following the policy after that."""
    return _q_table(mdp, _policy_values(mdp, policy))


def _policy_values(mdp: MDP, given: Any) -> Pieces[Column]:
    policy = read_policy(_checked(mdp), given)
    chain = policy.chain(mdp.dynamics)
    if mdp.discount != 1:  # nothing is compared, so one formula serves the whole range
        return Pieces.constant(chain_values(chain, mdp.discount))
    with in_users_words(mdp):
        return for_all_symbols(mdp, [policy], lambda order: policy_values(chain, ONE, order))


def _q_table(mdp: MDP, values: Pieces[Column]) -> Table:
    q = values.map(lambda column: Column.of(mdp.dynamics.lookahead(mdp.discount, column)))
    return table_of(mdp, "Q", q)


def _checked(mdp: object) -> MDP:
    if not isinstance(mdp, MDP):
        raise InvalidInput(
            f"expected an MDP, not {quoted(mdp)}: make one with load or MDP.from_..."
        )
    return mdp


@contextmanager
def in_users_words(mdp: MDP) -> Iterator[None]:
    """Put the names of states and actions into the errors of solvers, which know only numbers."""
    try:
        yield
    except EndlessLoop as loop:
        name = quoted(mdp.states[loop.state])
        raise InfiniteValue(loop.describe(name, costs=mdp.minimize)) from None
    except OpenChoice as choice:
        state = quoted(mdp.states[mdp.dynamics.owner[choice.pair]])
        one, other = (quoted(mdp.structure.action_of(k)) for k in (choice.pair, choice.other))
        raise Undecided(
            f"state {state}: cannot tell whether {one} is better than {other}: {choice}"
        ) from None
