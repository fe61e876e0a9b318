"""Assertions on a library's output. Tables are read bit for bit and compared exactly.

Where a model's numbers are not exact in the float type that the library works in, the proven
effect of rounding them is added to the tolerance. That type is `dtype`; by default, the output's.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from gmpy2 import mpq
from numpy.typing import DTypeLike

from exactbound.errors import InvalidTable
from exactbound.model.maps import maximum
from exactbound.model.mdp import MDP
from exactbound.model.operators import backup, residual
from exactbound.model.policies import read_policy
from exactbound.model.tables import Kind, Table, one_table
from exactbound.numbers.column import Column, Floats, Objects, objects
from exactbound.numbers.order import RATIONALS
from exactbound.numbers.rational import Rational, decimal
from exactbound.numbers.reading import Reader
from exactbound.solvers.solution import evaluate
from exactbound.testing.answers import (
    WrongAnswer,
    float_type,
    mismatch,
    place,
    received_policy,
    received_table,
    require_close,
    require_small_loss,
    shown,
)
from exactbound.testing.oracle import Oracle, entries, read_tolerance


def _compare(
    oracle: Oracle, name: str, exact: Table, given: Any, tol: Any, dtype: DTypeLike | None
) -> None:
    tolerance = read_tolerance(tol, "tol")
    received = received_table(oracle.mdp, given, exact.kind)
    allowance = oracle.input_allowance(exact, float_type(given) if dtype is None else dtype)
    require_close(name, exact, received, tolerance, allowance)


def assert_optimal_values(
    mdp: MDP, values: Any, *, tol: Any, dtype: DTypeLike | None = None
) -> None:
    """Every entry of `values` is within `tol` of V*.

    >>> mdp = MDP.from_transitions([(0, 0, 0, 1, 1)], gamma="1/2")
    >>> assert_optimal_values(mdp, [1.5], tol=0.1)
    Traceback (most recent call last):
    exactbound.testing.answers.WrongAnswer: state 0: V* is 2, received 1.5, a gap of 0.5; the tolerance is 0.1
    """  # noqa: E501
    oracle = Oracle(mdp)
    _compare(oracle, "V*", oracle.optimal("V"), values, tol, dtype)


def assert_optimal_q(mdp: MDP, q: Any, *, tol: Any, dtype: DTypeLike | None = None) -> None:
    """Every entry of `q` is within `tol` of Q*."""
    oracle = Oracle(mdp)
    _compare(oracle, "Q*", oracle.optimal("Q"), q, tol, dtype)


def assert_policy_values(
    mdp: MDP, policy: Any, values: Any, *, tol: Any, dtype: DTypeLike | None = None
) -> None:
    """Every entry of `values` is within `tol` of V^π."""
    _compare(Oracle(mdp), "V^π", evaluate(mdp, policy), values, tol, dtype)


def assert_policy_loss(mdp: MDP, policy: Any, *, tol: Any, dtype: DTypeLike = float) -> None:
    """The policy loses at most `tol` in every state. It may break ties as it likes."""
    oracle, tolerance = Oracle(mdp), read_tolerance(tol, "tol")
    optimal, earned = oracle.optimal("V"), evaluate(mdp, received_policy(mdp, policy))
    allowance = oracle.input_allowance(optimal, dtype) + oracle.input_allowance(earned, dtype)
    require_small_loss(optimal, earned, tolerance, allowance)


def _one_received(mdp: MDP, values: Any, q: Any) -> tuple[Table, np.dtype[Any]]:
    if (values is None) == (q is None):
        raise InvalidTable("give one table: state values, or state-action values as q=")
    kind: Kind = "V" if q is None else "Q"
    given = values if q is None else q
    return received_table(mdp, given, kind), float_type(given)


def _reported(number: Any, name: str) -> Rational:
    if isinstance(number, float | np.floating) and not np.isfinite(number):
        raise WrongAnswer(f"the reported {name} is {number}", "nan")
    return Reader().one(number, name, "binary")


def assert_error_bound(
    mdp: MDP, values: Any = None, *, q: Any = None, bound: Any, dtype: DTypeLike | None = None
) -> None:
    """The `bound` that a library reports on ‖V − V*‖ or ‖Q − Q*‖ really holds."""
    oracle = Oracle(mdp)
    table, own_type = _one_received(mdp, values, q)
    exact = oracle.optimal(table.kind)
    allowance = oracle.input_allowance(exact, own_type if dtype is None else dtype)
    limit = _reported(bound, "bound")
    require_close(f"{table.kind}*", exact, table, limit, allowance, "the reported bound")


def assert_residual_bound(
    mdp: MDP,
    values: Any = None,
    *,
    q: Any = None,
    bound: Any,
    policy: Any = None,
    ulps: Any = 0,
    dtype: DTypeLike | None = None,
) -> None:
    """The `bound` that a library reports on ‖BV − V‖ or ‖BQ − Q‖ really holds; or for B^π.

    A residual that was computed in floats is only an estimate: `ulps` allows for its backup.
    """
    oracle = Oracle(mdp)
    table, own_type = _one_received(mdp, values, q)
    limit = _reported(bound, "bound")
    low, high = _backup_range(oracle, table, policy, ulps, own_type if dtype is None else dtype)
    own = table.oriented(RATIONALS).exact
    least = np.maximum(np.maximum(low - own, own - high), 0)
    if least[worst := int(least.argmax())] > limit:
        size = abs(entries(residual(mdp, table, policy=policy))[worst])
        raise WrongAnswer(
            f"{place(table, worst)}: the residual's size is {shown(size)}, the reported bound is "
            f"{decimal(limit, 17)}, a gap of {decimal(size - limit)}"
        )


def assert_backup(
    mdp: MDP,
    values: Any = None,
    *,
    q: Any = None,
    result: Any,
    policy: Any = None,
    ulps: Any = 8,
    dtype: DTypeLike | None = None,
) -> None:
    """`result` is BV or BQ (given a policy, B^π of it) to within `ulps`.

    An ulp is taken at |R| + γ Σ p |V|, since no sum in floats survives cancellation.
    """
    oracle, table = Oracle(mdp), one_table(mdp, values, q)
    received = received_table(mdp, result, table.kind)
    dtype = float_type(result) if dtype is None else dtype
    low, high = _backup_range(oracle, table, policy, ulps, dtype)
    own = received.oriented(RATIONALS).exact
    excess = np.maximum(low - own, own - high)
    if excess[worst := int(excess.argmax())] > 0:
        exact = backup(mdp, table, policy=policy)
        raise WrongAnswer(
            f"{mismatch('the backup', exact, received, worst)}; {ulps} ulps of {np.dtype(dtype)} "
            f"allow {decimal((high[worst] - low[worst]) / 2, 3)}"
        )


def _backup_range(
    oracle: Oracle, table: Table, policy: Any, ulps: Any, dtype: DTypeLike
) -> tuple[Objects, Objects]:
    """The least and the largest backup, as rewards, if each look-ahead may be off by `ulps`."""
    mdp, dynamics = oracle.mdp, oracle.mdp.dynamics
    chosen = None if policy is None else read_policy(mdp, policy)

    def pick(by_pair: Objects) -> Objects:
        column = Column.of(by_pair)
        return (chosen.choose(column) if chosen else maximum(dynamics, column, RATIONALS)).exact

    values = table.oriented(RATIONALS).exact
    sizes = np.abs(values)
    if table.kind == "Q":
        values, sizes = pick(values), pick(sizes) if chosen else np.abs(pick(values))
    ahead = dynamics.lookahead(mdp.discount, Column.of(values))
    terms = np.abs(dynamics.reward.exact) + dynamics.expected(Column.of(sizes)) * mdp.discount
    # Rounding γ and p changes a term by two half-epsilons and their product: under three ulps.
    count = read_tolerance(ulps, "ulps") + 3 * any(oracle.input_rounding(dtype))
    slack = objects(_ulp(size, np.dtype(dtype)) * count for size in terms)
    if table.kind == "Q":
        return ahead - slack, ahead + slack
    return pick(ahead - slack), pick(ahead + slack)


def _ulp(size: Rational, dtype: np.dtype[Any]) -> Rational:
    info = np.finfo(dtype)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < mpq(2) ** exponent
    return mpq(2) ** ((max(exponent, info.minexp) if size else info.minexp) - info.nmant)


_NOT_DISTRIBUTIONS = {
    "sums to 1/2": [0.5, 0],
    "sums to 3/2": [1, 0.5],
    "has a negative probability": [1.5, -0.5],
    "holds a NaN": [np.nan, 1],
}


def assert_refuses_bad_rows(solve: Callable[[Floats, Floats, float], object]) -> None:
    """`solve(P, R, gamma)` raises if a row of P (A, S, S) is no distribution, and only then."""

    def run(row: Any) -> None:
        solve(np.array([[row, [0, 1]]], dtype=float), np.array([[1.0], [0.0]]), 0.5)

    run([0.5, 0.5])  # an adapter that always raises must not pass
    for fault, row in _NOT_DISTRIBUTIONS.items():
        try:
            run(row)
        except (Exception, SystemExit):
            continue
        raise WrongAnswer(f"state 0, action 0: the row {row} {fault}, but was accepted")
