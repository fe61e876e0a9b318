"""Hypothesis strategies for models, value tables and policies."""

from typing import Any, Unpack

import numpy as np
from hypothesis import strategies as st

from exactbound.model.labels import Label
from exactbound.model.mdp import MDP
from exactbound.model.tables import Kind
from exactbound.numbers.column import Floats
from exactbound.testing.drawing import (
    SMALL_INTEGERS,
    Choose,
    discounts,
    draw_distribution,
    draw_sketch,
)
from exactbound.testing.oracle import Oracle, read_tolerance
from exactbound.testing.sketch import Scope, ScopeOptions


def _chooser(draw: st.DrawFn) -> Choose:
    return lambda options: options[draw(st.integers(0, len(options) - 1))]


def mdps(*, tol: Any = None, **limits: Unpack[ScopeOptions]) -> st.SearchStrategy[MDP]:
    """Models whose numbers are all exact in float32, with every action in every state.

    They reach ties, near ties, discounts near 0 and 1, negative and badly scaled rewards, and
    absorbing states. Given `tol`, models on which float64 cannot meet it are left out.
    """
    scope = Scope.of(limits)
    discounts(scope)  # refuses an empty range now, and not at the first draw

    @st.composite
    def models(draw: st.DrawFn) -> MDP:
        return draw_sketch(_chooser(draw), scope).mdp()

    if tol is None:
        return models()
    tolerance = read_tolerance(tol, "tol", positive=True)
    return models().filter(lambda mdp: Oracle(mdp).float64_can_meet(tolerance))


@st.composite
def _tables(draw: st.DrawFn, oracle: Oracle, kind: Kind) -> Floats:
    """Entries that are exact in float32, around zero or around the optimal ones."""
    choose, optimal = _chooser(draw), oracle.optimal(kind).pieces.first.floats
    step = choose([1, 1, 2**-4, 2**-12, 2**6])
    noise = np.array([choose(SMALL_INTEGERS) * step for _ in optimal])
    return np.asarray(choose([0, 1]) * optimal + noise).astype(np.float32).astype(np.float64)


def value_tables(mdp: MDP) -> st.SearchStrategy[Floats]:
    """Arrays of shape (S,): rough ones, full of ties, and ones close to V*."""
    return _tables(Oracle(mdp), "V")


def q_tables(mdp: MDP) -> st.SearchStrategy[Floats]:
    """Arrays of shape (S, A), rough or close to Q*. An action that a state lacks has -inf."""

    def spread(by_pair: Floats) -> Floats:
        table = np.full((len(mdp.states), len(mdp.structure.actions)), -np.inf)
        table[mdp.dynamics.owner, mdp.structure.action] = by_pair
        table[mdp.structure.terminal] = 0
        return table

    return _tables(Oracle(mdp), "Q").map(spread)


@st.composite
def policies(draw: st.DrawFn, mdp: MDP, *, stochastic: bool = False) -> list[Any]:
    """A list by state: of actions or, if `stochastic`, of mappings from action to probability."""
    choose = _chooser(draw)

    def mixture(actions: tuple[Label, ...]) -> dict[Label, float]:
        shares = draw_distribution(choose, actions, len(actions))
        return {action: float(shares.get(action, 0)) for action in actions}

    return [(mixture if stochastic else choose)(mdp.actions(state)) for state in mdp.states]
