"""The bounds on a policy's loss that follow from a residual. None of them needs a solve.

With d = BV − V or BQ − Q, and h = 1/(1 − γ), the contraction of B gives

    BV + γh min d ≤ V* ≤ BV + γh max d        V_Q + h min d ≤ V* ≤ V_Q + h max d

and likewise for V^π, with B^π for B and V_{Q,π} for V_Q. The loss V* − V^π is at most the upper
end of the first enclosure less the lower end of the second; for a greedy policy they coincide.
"""

from typing import NamedTuple

import numpy as np

from exactbound.bounds.extremes import Extremes, residual_extremes
from exactbound.errors import InvalidInput, Undecided
from exactbound.model.estimate import ROUNDOFF, TINY
from exactbound.model.maps import maximum
from exactbound.model.operators import greedy_for
from exactbound.model.policies import Policy
from exactbound.model.tables import Table
from exactbound.numbers.order import RATIONALS, Order
from exactbound.numbers.ratfunc import Number
from exactbound.numbers.rational import ONE, ZERO


class Guarantees(NamedTuple):
    """What a residual proves on one piece of the symbols' range. Costs are negated."""

    residual: Extremes
    policy_residual: Extremes  # with B^π for B
    greedy: bool
    shortfall: Number  # max(V_Q − V_{Q,π}); zero for a V table
    epsilon: Number
    epsilon_at: int
    bounds: dict[str, Number]
    bound: Number


def residual_weight(table: Table) -> Number:
    """By how much one unit of residual can move V* away from BV, or from V_Q."""
    gamma = table.mdp.discount
    return (gamma if table.kind == "V" else ONE) / (1 - gamma)


def guarantees(table: Table, policy: Policy | None, order: Order) -> Guarantees:
    """For `policy`, or if that is None, for every greedy policy."""
    gamma = table.mdp.discount
    if order.sign(1 - gamma) <= 0:
        raise InvalidInput(
            f"the discount is 1{order.place}, and the bounds divide by 1 − γ: "
            "certify at a discount below 1, or compare solve with evaluate"
        )
    own = residual = _extremes(table, None, order)
    epsilon = order.largest([residual.high, -residual.low])
    epsilon_at = residual.high_at if epsilon == residual.high else residual.low_at
    bounds, shortfall, greedy = {}, ZERO, True
    if policy is not None:
        greedy = bool(greedy_for(table, order)[policy.pairs].all())
    if greedy:
        weight = residual_weight(table)
        bounds["residual"] = 2 * weight * epsilon
        if _never_positive(residual.high, order):
            bounds["one_sided"] = weight * epsilon
        bounds["span"] = weight * (residual.high - residual.low)
    if policy is not None:
        if not greedy:
            own, shortfall = _extremes(table, policy, order), _shortfall(table, policy, order)
        bounds["any_policy"] = shortfall + (residual.high - own.low) / (1 - gamma)
    # The span is at most 2ε, and at most ε if no entry is positive; and the weight is at most h.
    least = bounds["span" if greedy else "any_policy"]
    return Guarantees(residual, own, greedy, shortfall, epsilon, epsilon_at, bounds, least)


def _extremes(table: Table, policy: Policy | None, order: Order) -> Extremes:
    dynamics, gamma, column = table.mdp.dynamics, table.mdp.discount, table.oriented(order)
    if table.kind == "V":
        chosen = dynamics if policy is None else policy.chain(dynamics)
        return residual_extremes(chosen, gamma, column, None, order)
    values = maximum(dynamics, column, order) if policy is None else policy.choose(column)
    return residual_extremes(dynamics, gamma, values, column, order)


def _shortfall(table: Table, policy: Policy, order: Order) -> Number:
    if table.kind == "V":
        return ZERO
    q = table.oriented(order)
    best = maximum(table.mdp.dynamics, q, order)
    own = policy.choose(q)
    states = np.arange(len(best))
    if order is RATIONALS and (size := best.size + own.size) < 2.0**1020:
        # Each gap is within 2u·size + 2 TINY of its float, so the largest is among these.
        gaps = best.floats - own.floats
        states = np.flatnonzero(gaps >= gaps.max() - 8 * (ROUNDOFF * size + TINY))
    return order.largest(best.take(states).exact - own.take(states).exact)


def _never_positive(x: Number, order: Order) -> bool:
    try:
        return order.sign(x) <= 0
    except Undecided:  # with several symbols: the hypothesis is not verified, so its bound is out
        return False
