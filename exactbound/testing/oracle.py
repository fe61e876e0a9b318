"""Exact answers for one model, and how much of an error rounding can explain."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from gmpy2 import mpq
from numpy.typing import DTypeLike

from exactbound.errors import InvalidInput, InvalidModel, quoted
from exactbound.model.mdp import MDP
from exactbound.model.tables import Kind, Table
from exactbound.numbers.column import Objects, objects
from exactbound.numbers.rational import ZERO, Rational
from exactbound.numbers.reading import Reader
from exactbound.solvers.solution import Solution, solve


def read_tolerance(given: Any, name: str, *, positive: bool = False) -> Rational:
    tolerance = Reader().one(given, name)
    if tolerance < 0 or (positive and not tolerance):
        least = "above 0" if positive else "0 or more"
        raise InvalidInput(f"{name} is {quoted(given)}: it must be {least}")
    return tolerance


def entries(table: Table) -> Objects:
    """The numbers of a table that has no symbol."""
    return table.pieces.first.exact


def largest_size(numbers: Iterable[Rational]) -> Rational:
    return max(map(abs, numbers))


class Oracle:
    """A model without symbols, which is solved at most once."""

    def __init__(self, mdp: MDP) -> None:
        if not isinstance(mdp, MDP):
            raise InvalidModel(f"expected an exactbound MDP, not {quoted(mdp)}")
        if mdp.symbols:
            raise InvalidModel(f"floats cannot be compared with the symbol {mdp.symbols[0]}")
        self.mdp = mdp

    @cached_property
    def _solution(self) -> Solution:
        return solve(self.mdp)

    def optimal(self, kind: Kind) -> Table:
        return self._solution.values if kind == "V" else self._solution.q_values

    @cached_property
    def float64_noise(self) -> Rational:
        """2⁻⁵³‖V*‖/(1−γ): what one rounding in every backup adds up to. Needs γ < 1.

        A reward that is larger than every value takes the place of ‖V*‖.
        """
        size = largest_size([*entries(self.optimal("V")), *self.mdp.dynamics.reward])
        return size / 2**53 / (1 - self.mdp.discount)

    def float64_can_meet(self, tolerance: Rational) -> bool:
        """Whether the tolerance is at least max(64, 16/(1−γ)) times the noise.

        On a cycle, successive iterates can differ by the noise for ever, while the usual stopping
        rule waits for them to differ by less than (1−γ)/2 times the tolerance.
        """
        return bool(max(64, 16 / (1 - self.mdp.discount)) * self.float64_noise <= tolerance)

    def input_rounding(self, dtype: DTypeLike) -> tuple[Rational, Rational]:
        """Rounding the model to `dtype` moves a backup of V by at most push + drift·‖V‖."""
        dynamics, gamma = self.mdp.dynamics, self.mdp.discount

        def moved(exact: Objects) -> Objects:
            try:
                with np.errstate(over="raise"):
                    rounded = exact.astype(float).astype(dtype)
            except (OverflowError, FloatingPointError):
                raise InvalidModel(
                    f"the model has a number too large for {np.dtype(dtype)}"
                ) from None
            return objects(abs(x - mpq(float(y))) for x, y in zip(exact, rounded, strict=True))

        row = np.add.reduceat(moved(dynamics.probability.exact), dynamics.first_entry[:-1]).max()
        drift = moved(objects([gamma]))[0] * (1 + row) + gamma * row
        return moved(dynamics.reward.exact).max(), drift

    def input_allowance(self, exact: Table, dtype: DTypeLike) -> Rational:
        """How far rounding the model to `dtype` can move `exact`, the fixed point of a backup.

        The rounded backup contracts by γ + drift. If that is 1 or more, nothing can be allowed.
        """
        push, drift = self.input_rounding(dtype)
        margin = 1 - self.mdp.discount - drift
        return (push + drift * largest_size(entries(exact))) / margin if margin > 0 else ZERO
