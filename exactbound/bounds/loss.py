"""The true loss of a policy, or of the worst greedy one: the part of a report that needs solves."""

from typing import NamedTuple

import numpy as np

from exactbound.errors import Undecided, quoted
from exactbound.model.maps import maximum
from exactbound.model.operators import greedy_for
from exactbound.model.policies import Policy
from exactbound.model.tables import Table, key_of
from exactbound.numbers.box import possible_signs
from exactbound.numbers.column import Column, Flags, Ints
from exactbound.numbers.order import OnBox, Order
from exactbound.numbers.ratfunc import GAMMA, Number, substitute
from exactbound.numbers.rational import ZERO
from exactbound.solvers.optimal import optimal, policy_values


class Outcome(NamedTuple):
    """What the policy really earns, on one piece of the symbols' range. Costs are negated."""

    optimal_values: Column
    policy_values: Column
    pairs: Ints  # that the policy uses
    loss: Number
    loss_at: int


def outcome(table: Table, policy: Policy | None, order: Order) -> Outcome:
    dynamics, gamma = table.mdp.dynamics, table.mdp.discount
    best = optimal(dynamics, gamma, order)
    pairs = _allowed_pairs(table, order) if policy is None else policy.pairs
    if best.best[pairs].all() and not isinstance(order, OnBox):  # nothing is lost: one solve less
        pairs = pairs[pairs.searchsorted(dynamics.first_pair[:-1])] if policy is None else pairs
        return Outcome(best.values, best.values, pairs, ZERO, 0)
    if policy is None:
        # One greedy policy is worst in every state at once: the best when rewards are negated.
        greedy = dynamics.restricted(pairs)
        worst = optimal(greedy.paying(-greedy.reward), gamma, order)
        earned, pairs = -worst.values, pairs[worst.policy]
    else:
        earned = policy_values(policy.chain(dynamics), gamma, order)
    losses = (best.values.exact - earned.exact).tolist()
    loss = order.largest(losses)
    return Outcome(best.values, earned, pairs, loss, losses.index(loss))


def _allowed_pairs(table: Table, order: Order) -> Ints:
    greedy = greedy_for(table, order)
    if isinstance(order, OnBox):
        _refuse_partial_ties(table, greedy, order)
    return np.flatnonzero(greedy)


def _refuse_partial_ties(table: Table, greedy: Flags, order: OnBox) -> None:
    """An action that is greedy on only a part of the box could make the loss larger there."""
    mdp, q = table.mdp, table.oriented(order)
    if table.kind == "V":
        q = Column.of(mdp.dynamics.lookahead(mdp.discount, q))
    gaps = maximum(mdp.dynamics, q, order).take(mdp.dynamics.owner).exact - q.exact
    for pair in np.flatnonzero(~greedy).tolist():
        gap = gaps[pair]
        # Ties at γ = 0 do no harm: there every policy that is greedy for a V is optimal.
        while table.kind == "V" and mdp.discount == GAMMA and not substitute(gap, {"gamma": ZERO}):
            gap = gap / GAMMA
        if 0 in possible_signs(gap, order.ranges):
            raise Undecided(
                f"{quoted(key_of(mdp, 'Q', pair))} may be greedy at some points only{order.place}, "
                "so the worst greedy policy has no single form: give a policy, or open the ranges"
            )
