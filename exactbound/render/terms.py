"""Formulas that several layouts share."""

from exactbound.model.mdp import MDP
from exactbound.model.tables import Kind
from exactbound.render.quantities import difference
from exactbound.syntax.tree import Node, node

DISCOUNT, EPSILON, POLICY = (node("symbol", name) for name in ("gamma", "eps", "pi"))
OPTIMAL_VALUES, POLICY_VALUES = node("returns", "V", None), node("returns", "V", "pi")
ONE_LESS_DISCOUNT = difference(node("number", "1"), DISCOUNT)


def table_term(kind: Kind) -> Node:
    return node("table", kind, kind)


def residual_term(kind: Kind, policy: str | None = None) -> Node:
    return difference(node("backup", policy, 1, table_term(kind)), table_term(kind))


def loss_term(mdp: MDP) -> Node:
    """V* − V^π; for costs, V^π − V*."""
    return difference(*[OPTIMAL_VALUES, POLICY_VALUES][:: -1 if mdp.minimize else 1])
