"""Policy iteration in exact numbers: the one loop behind every optimal value."""

from typing import NamedTuple

import numpy as np

from exactbound import progress
from exactbound.errors import Undecided
from exactbound.model.dynamics import Dynamics
from exactbound.numbers.column import Column, Flags, Ints
from exactbound.numbers.order import Order
from exactbound.numbers.ratfunc import Number, RatFunc
from exactbound.numbers.rational import ONE, ZERO
from exactbound.solvers.advantages import Advantages, advantages
from exactbound.solvers.evaluation import chain_values, rough_values
from exactbound.solvers.graphs import in_end_components
from exactbound.solvers.guess import guess_again, guess_policy
from exactbound.solvers.small import SmallModel, is_small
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
        self._small: SmallModel | None = None
        if dynamics.symbols or isinstance(gamma, RatFunc):
            return
        if is_small(dynamics) and gamma != 1:
            self._small = SmallModel(dynamics, gamma)
            self._policy = self._small.best_paid()
        elif dynamics.pairs > dynamics.states:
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
        values, found = self._appraised = self._appraised or self._appraise(self._policy)
        better, best = self._compare(found, order)
        if better is not None:
            return better
        return Optimum(values, best, self.dynamics.first_of_each_state(best))

    def _appraise(self, policy: Ints) -> tuple[Column, Advantages]:
        if self._small:
            return self._small.appraise(policy)
        values = chain_values(self.dynamics.rows(policy), self.gamma)
        return values, advantages(self.dynamics, self.gamma, values, policy)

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
        signs, unit = self._signs(found, order)
        if unit not in signs:
            tied = found.tied.copy()
            if 0 in signs:
                tied[found.pairs[np.array(signs) == 0]] = True
            return None, tied
        owners, better = self.dynamics.owner[found.pairs].tolist(), self._policy.copy()
        largest: dict[int, Number] = {}
        for i, sign in enumerate(signs):
            x, amount = owners[i], found.amounts[i]
            if sign == unit and (x not in largest or _steers(order, amount - largest[x]) == unit):
                largest[x], better[x] = amount, found.pairs[i]
        return better, found.tied

    def _signs(self, found: Advantages, order: Order) -> tuple[list[int], int]:
        """The sign of each amount, and of their unit. They bind only if no advantage is positive:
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
            pair = int(found.pairs[at])
            rival = int(self._policy[self.dynamics.owner[pair]])
            raise OpenChoice(str(error), pair, rival) from None
        return signs, unit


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
