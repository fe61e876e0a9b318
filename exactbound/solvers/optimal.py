"""Policy iteration in exact numbers: the one loop behind every optimal value."""

from typing import NamedTuple

import numpy as np

from exactbound import progress
from exactbound.errors import Undecided
from exactbound.model.dynamics import Dynamics
from exactbound.numbers.column import Column, Flags, Ints
from exactbound.numbers.order import Order
from exactbound.numbers.ratfunc import Number, symbols_of
from exactbound.numbers.rational import ONE, ZERO
from exactbound.solvers.advantages import Advantages, advantages
from exactbound.solvers.evaluation import chain_values, rough_values
from exactbound.solvers.graphs import in_end_components
from exactbound.solvers.guess import guess_again, guess_policy
from exactbound.solvers.undiscounted import (
    LongRun,
    arriving,
    possible_moves,
    refuse_closing_loops,
)

_POLISH_BITS = 256
_MOST_POLISHES = 12


class Optimum(NamedTuple):
    values: Column  # V*
    best: Flags  # of each pair: any choice among these is an optimal policy
    policy: Ints  # one such pair for each state


class OpenChoice(Undecided):
    """Two pairs of one state cannot be compared. Callers that know their names may add them."""

    def __init__(self, cause: str, pair: int, other: int) -> None:
        super().__init__(cause, pair, other)
        self.cause, self.pair, self.other = cause, pair, other

    def __str__(self) -> str:
        return self.cause


def policy_values(chain: Dynamics, gamma: Number, order: Order) -> Column:
    """The values of a Markov chain. At γ = 1 they are the limit; InfiniteValue if there is none."""
    if gamma == 1:
        return LongRun(possible_moves(chain, order)).limit(order)
    return chain_values(chain, gamma)


def optimal(dynamics: Dynamics, gamma: Number, order: Order) -> Optimum:
    """V* and every optimal pair, where `order` stands."""
    return Optimizer(dynamics, gamma).under(order)


class Optimizer:
    """Solves one model under one order after another, starting from the last answer."""

    def __init__(self, dynamics: Dynamics, gamma: Number, terminal: Ints | None = None) -> None:
        """At γ = 1, the policy heads for the `terminal` states before other absorbing ones."""
        self.dynamics, self.gamma, self.terminal = dynamics, gamma, terminal
        self._policy = dynamics.first_pair[:-1]
        self._appraised: tuple[Column, Advantages] | None = None
        if dynamics.pairs > dynamics.states and not dynamics.symbols and not symbols_of([gamma]):
            self._policy, close = guess_policy(dynamics, gamma)
            if gamma != 1:
                self._polish(_POLISH_BITS if close else None)

    def _polish(self, bits: int | None) -> None:
        """Guess again wherever floats could not see a difference, from advantages that show it.

        Policy iteration would settle such near ties too, but at one exact evaluation a step.
        """
        dynamics, gamma = self.dynamics, self.gamma
        for _ in range(_MOST_POLISHES):
            values, exact = rough_values(dynamics.rows(self._policy), gamma, bits)
            found = advantages(dynamics, gamma, values, self._policy)
            noise = ZERO if exact else max(map(abs, values.pool)) / 2 ** (_POLISH_BITS - 64)
            if max(found.amounts, default=ZERO) > noise:
                self._policy = guess_again(dynamics, gamma, found, noise)
            elif exact:
                self._appraised = values, found
                return
            else:
                bits = None

    def under(self, order: Order) -> Optimum:
        review = self._review_undiscounted if self.gamma == 1 else self._review
        done = 0
        while not isinstance(outcome := review(order), Optimum):
            progress.step("improving the policy", done := done + 1)
            self._policy, self._appraised = outcome, None
        return outcome

    def _review(self, order: Order) -> Optimum | Ints:
        """The optimum, if the policy attains it; else a better policy."""
        dynamics, policy = self.dynamics, self._policy
        if self._appraised is None:
            values = chain_values(dynamics.rows(policy), self.gamma)
            self._appraised = values, advantages(dynamics, self.gamma, values, policy)
        values, found = self._appraised
        better, best = self._compare(found, order)
        return (
            Optimum(values, best, dynamics.first_of_each_state(best)) if better is None else better
        )

    def _review_undiscounted(self, order: Order) -> Optimum | Ints:
        dynamics, policy = possible_moves(self.dynamics, order), self._policy
        long_run = LongRun(dynamics.rows(policy))
        ties: list[Flags] = [np.ones(dynamics.pairs, dtype=bool)]
        for paying, term in long_run.terms(dynamics):
            better, tied = self._compare(advantages(paying, ONE, term, policy, ties[-1]), order)
            if better is not None:
                return better
            ties.append(tied)
        values, conserving = long_run.limit(order), ties[-2]
        refuse_closing_loops(dynamics, values, order)
        if ((direct := arriving(dynamics, policy, conserving, self.terminal)) != policy).any():
            policy, long_run = direct, LongRun(dynamics.rows(direct))
        return Optimum(values, _safe_pairs(dynamics, long_run, policy, conserving, order), policy)

    def _compare(self, found: Advantages, order: Order) -> tuple[Ints | None, Flags]:
        """A better policy if there is one; else None, and the pairs that tie with this one."""
        if not len(found.pairs):
            return None, found.tied
        owners = self.dynamics.owner[found.pairs]
        rivals = self._policy[owners]
        signs, unit = _signs(found, rivals, order)
        if not (signs > 0).any():
            tied = found.tied.copy()
            tied[found.pairs[signs == 0]] = True
            return None, tied
        chosen: dict[int, int] = {}
        for i in (signs > 0).nonzero()[0].tolist():
            held = chosen.setdefault(owners[i], i)
            if held != i and _steers(order, found.amounts[i] - found.amounts[held]) == unit:
                chosen[owners[i]] = i
        better = self._policy.copy()
        better[list(chosen)] = found.pairs[list(chosen.values())]
        return better, found.tied


def _signs(found: Advantages, rivals: Ints, order: Order) -> tuple[Ints, int]:
    """The sign of each advantage, and of their unit. They bind only if none is positive:
    the signs of a policy that is about to be left must not divide a symbol's range."""
    unit, amounts, signs = order.peek(found.unit), found.amounts, []
    try:
        for at in range(len(amounts)):
            signs.append(order.peek(amounts[at]))
        if unit not in signs:
            unit = order.sign(found.unit)
            for at in range(len(amounts)):
                signs[at] = order.confirm(amounts[at], signs[at])
    except Undecided as error:
        raise OpenChoice(str(error), int(found.pairs[at]), int(rivals[at])) from None
    return np.array(signs) * unit, unit


def _steers(order: Order, x: Number) -> int:
    """The sign of a difference between two improvements: either will do if it has none."""
    try:
        return order.peek(x)
    except Undecided:
        return 0


def _safe_pairs(
    dynamics: Dynamics, long_run: LongRun, policy: Ints, conserving: Flags, order: Order
) -> Flags:
    """At γ = 1, the pairs among which any choice is optimal, given one optimal policy.

    A policy σ of pairs that conserve the value h is worth h − P*h, which is less than h if it
    idles for ever where h is positive. Let w be the third term of an optimal policy. If
    Pw − w − h ≥ 0 on σ's closed classes, then P*h ≤ 0 there and σ is optimal. So a pair that can
    lie in a closed class is kept only on that condition.
    """
    looping = in_end_components(dynamics, conserving)
    *_, (paying, third) = long_run.terms(dynamics)
    found = advantages(paying, ONE, third, policy, looping)
    best = (conserving & ~looping) | found.tied
    unit = order.sign(found.unit)
    best[found.pairs] = [order.sign(amount) * unit >= 0 for amount in found.amounts]
    return np.asarray(best)
