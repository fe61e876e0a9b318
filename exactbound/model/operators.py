"""The paper's definitions, for V and for Q, with rational or symbolic γ.

Each takes state values as `values`, or state-action values as `q`. A `Table` knows which it is.
"""

from collections.abc import Callable
from typing import Any

from exactbound import progress
from exactbound.errors import InvalidInput, quoted
from exactbound.model.maps import greedy_pairs, maximisers, maximum
from exactbound.model.mdp import MDP
from exactbound.model.policies import ActionSets, Policy, read_policy
from exactbound.model.tables import Kind, Table, for_all_symbols, one_table, read_table, table_of
from exactbound.numbers.column import Column, Flags
from exactbound.numbers.order import Order
from exactbound.numbers.ratfunc import Number
from exactbound.numbers.symbolic import Expr


def _look(mdp: MDP, values: Column) -> Column:
    return Column.of(mdp.dynamics.lookahead(mdp.discount, values))


def _pick(mdp: MDP, q: Column, policy: Policy | None, order: Order) -> Column:
    return maximum(mdp.dynamics, q, order) if policy is None else policy.choose(q)


def _apply(
    table: Table, kind: Kind, given: Any, step: Callable[[Column, Policy | None, Order], Column]
) -> Table:
    mdp = table.mdp
    policy = None if given is None else read_policy(mdp, given)
    pieces = for_all_symbols(
        mdp, [table, policy], lambda order: step(table.oriented(order), policy, order)
    )
    return table_of(mdp, kind, pieces)


def lookahead(mdp: MDP, values: Any) -> Table:
    """The Q table R(x,a) + γ Σ_y p(y|x,a) V(y)."""
    return _apply(read_table(mdp, values, "V"), "Q", None, lambda V, _, __: _look(mdp, V))


def state_values(mdp: MDP, q: Any, policy: Any = None) -> Table:
    """V_Q(x) = max_a Q(x,a) or, given a policy, V_{Q,π}(x) = Q(x,π(x))."""
    return _apply(read_table(mdp, q, "Q"), "V", policy, lambda *args: _pick(mdp, *args))


def backup(
    mdp: MDP, values: Any = None, *, q: Any = None, policy: Any = None, times: int = 1
) -> Table:
    """B or, given a policy, B^π, applied `times` times.

    >>> mdp = MDP.from_transitions([(0, "idle", 0, 1, 0), (0, "work", 0, 1, 2)], gamma="1/2")
    >>> backup(mdp, [0], times=2), backup(mdp, [1], policy=["idle"])
    ({0: 3}, {0: 1/2})
    """
    table = one_table(mdp, values, q)
    if not isinstance(times, int) or times < 0:
        raise InvalidInput(f"times is {quoted(times)}: it must be a whole number, 0 or more")

    def iterate(column: Column, policy: Policy | None, order: Order) -> Column:
        for done in range(times):
            progress.step("backups", done, times)
            if table.kind == "V":
                column = _pick(mdp, _look(mdp, column), policy, order)
            else:
                column = _look(mdp, _pick(mdp, column, policy, order))
        return column

    return _apply(table, table.kind, policy, iterate)


def residual(mdp: MDP, values: Any = None, *, q: Any = None, policy: Any = None) -> Table:
    """The Bellman residual BV − V or BQ − Q; given a policy, with B^π for B."""
    table = one_table(mdp, values, q)
    return backup(mdp, table, policy=policy) - table


def greedy_actions(mdp: MDP, values: Any = None, *, q: Any = None) -> ActionSets:
    """Every action that attains the maximum in BV(x), or in max_a Q(x,a)."""
    table = one_table(mdp, values, q)
    return ActionSets(mdp, for_all_symbols(mdp, [table], lambda order: greedy_for(table, order)))


def greedy_for(table: Table, order: Order) -> Flags:
    """The greedy pairs of a table, where `order` stands."""
    mdp, column = table.mdp, table.oriented(order)
    if table.kind == "Q":
        return maximisers(mdp.dynamics, column, order)
    return greedy_pairs(mdp.dynamics, mdp.discount, column, order)


def _measure(table: Table, combine: Callable[[Number, Number, Order], Number]) -> Expr:
    if not isinstance(table, Table):
        raise InvalidInput(
            "expected a table: make one with value_table(mdp, ...) or q_table(mdp, ...)"
        )

    def measure(order: Order) -> Number:
        entries = table.pieces.under(order).exact
        return combine(order.least(entries), order.largest(entries), order)

    return table.mdp.domain.piecewise(for_all_symbols(table.mdp, [table], measure))


def norm(table: Table) -> Expr:
    """The maximum norm. With a symbol it is a Piecewise where the largest entry changes."""
    return _measure(table, lambda least, largest, order: order.largest([largest, -least]))


def span(table: Table) -> Expr:
    """The largest entry less the least."""
    return _measure(table, lambda least, largest, _: largest - least)


def at_most(lower: Table, upper: Any) -> bool:
    """The partial order: whether lower ≤ upper at every entry, for every value of the symbols."""
    if not isinstance(lower, Table) and not isinstance(upper, Table):
        raise InvalidInput("one side must be a table: make one with value_table(mdp, ...)")
    gap = lower - upper if isinstance(lower, Table) else -(upper - lower)

    def holds(order: Order) -> bool:
        return all(order.sign(x) <= 0 for x in gap.pieces.under(order))

    return all(value for _, value in for_all_symbols(gap.mdp, [gap], holds).items)


def value_table(mdp: MDP, values: Any) -> Table:
    """State values from a mapping, a sequence or an array, read bit for bit."""
    return read_table(mdp, values, "V")


def q_table(mdp: MDP, q: Any) -> Table:
    """State-action values from a mapping, nested sequences or an array, read bit for bit."""
    return read_table(mdp, q, "Q")
