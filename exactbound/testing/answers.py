"""Reading what a library returned, and comparing it exactly. Assertions and audits share this."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from exactbound.errors import InvalidInput, InvalidNumber
from exactbound.model.mdp import MDP
from exactbound.model.policies import Policy, read_policy
from exactbound.model.tables import Kind, Table, read_table
from exactbound.numbers.rational import ZERO, Rational, decimal
from exactbound.testing.oracle import entries


class WrongAnswer(AssertionError):
    """A library's answer fails a check. `kind` is "values", "loss", "nan" or "shape"."""

    def __init__(self, message: str, kind: str = "values") -> None:
        super().__init__(message)
        self.kind = kind


def _leaves(given: Any) -> Iterator[Any]:
    if isinstance(given, Mapping | list | tuple):
        for item in given.values() if isinstance(given, Mapping) else given:
            yield from _leaves(item)
    else:
        yield given


def float_type(given: Any) -> np.dtype[Any]:
    """The coarsest float type in an array or a nest of lists and mappings; at best float64."""
    found = {np.asarray(leaf).dtype for leaf in _leaves(given) if hasattr(leaf, "__array__")}
    floats = [np.dtype(float), *(dtype for dtype in found if dtype.kind == "f")]
    return min(floats, key=lambda dtype: dtype.itemsize)


def _unreadable(error: InvalidInput, given: Any) -> WrongAnswer:
    arrays = map(np.asarray, _leaves(given))
    not_finite = isinstance(error, InvalidNumber) and any(
        array.dtype.kind == "f" and not np.isfinite(array).all() for array in arrays
    )
    return WrongAnswer(str(error), "nan" if not_finite else "shape")


def received_table(mdp: MDP, given: Any, kind: Kind) -> Table:
    try:
        return read_table(mdp, given, kind)
    except InvalidInput as error:
        raise _unreadable(error, given) from None


def received_policy(mdp: MDP, given: Any) -> Policy:

    try:
        return read_policy(mdp, np.asarray(given) if _is_foreign_array(given) else given)
    except InvalidInput as error:
        raise _unreadable(error, given) from None


def _is_foreign_array(given: Any) -> bool:
    return hasattr(given, "__array__") and not hasattr(given, "to_dict")  # pandas has labels


def shown(x: Rational) -> str:
    """Exactly if that is short, and with decimals unless it is whole."""
    if x.denominator == 1 and abs(x) < 10**17:
        return str(x)
    return f"{x} ({decimal(x, 17)})" if len(str(x)) <= 24 else decimal(x, 17)


def place(table: Table, index: int) -> str:
    if table.kind == "V":
        return f"state {table.key(index)!r}"
    return "state {!r}, action {!r}".format(*table.key(index))


def mismatch(name: str, exact: Table, received: Table, index: int) -> str:
    right, got = exact.pieces.first[index], received.pieces.first[index]
    return (
        f"{place(exact, index)}: {name} is {shown(right)}, received {decimal(got, 17)}, "
        f"a gap of {decimal(abs(right - got))}"
    )


def _beyond(limit: str, tolerance: Rational, allowance: Rational) -> str:
    rounding = f" (and {decimal(allowance, 2, 'up')} for rounding)" if allowance else ""
    return f"{limit} is {decimal(tolerance)}{rounding}"


def require_close(
    name: str,
    exact: Table,
    received: Table,
    tolerance: Rational,
    allowance: Rational = ZERO,
    limit: str = "the tolerance",
) -> None:
    gaps = np.abs(entries(exact) - entries(received))
    if gaps[worst := int(gaps.argmax())] > tolerance + allowance:
        beyond = _beyond(limit, tolerance, allowance)
        raise WrongAnswer(f"{mismatch(name, exact, received, worst)}; {beyond}")


def require_small_loss(
    optimal: Table, earned: Table, tolerance: Rational, allowance: Rational
) -> None:
    losses = np.abs(entries(optimal) - entries(earned))  # of either sign, if these are costs
    if losses[worst := int(losses.argmax())] > tolerance + allowance:
        raise WrongAnswer(
            f"{place(optimal, worst)}: V* is {shown(entries(optimal)[worst])}, the policy received "
            f"is worth {shown(entries(earned)[worst])}, a loss of {decimal(losses[worst])}; "
            + _beyond("the tolerance", tolerance, allowance),
            "loss",
        )
