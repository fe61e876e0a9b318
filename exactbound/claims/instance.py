"""One model with values for a claim's names, evaluated exactly."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from exactbound.claims.evaluation import Interpreter, Value, is_strict
from exactbound.model.maps import maximum
from exactbound.model.mdp import MDP
from exactbound.model.policies import Policy
from exactbound.numbers.column import Column, Objects
from exactbound.numbers.order import Order
from exactbound.numbers.pieces import Pieces, sweep
from exactbound.numbers.ratfunc import Number, symbol
from exactbound.numbers.reading import power
from exactbound.solvers.optimal import optimal, policy_values
from exactbound.solvers.solution import in_users_words
from exactbound.syntax.tree import Node

T = TypeVar("T")


class ZeroDivisor(ArithmeticError):
    def __init__(self, written: Node, place: str) -> None:
        super().__init__(written, place)
        self.written, self.place = written, place


class Exact(Interpreter):
    """Entries are Numbers, compared where `order` stands."""

    def __init__(self, model: MDP, values: Mapping[str, Any], order: Order) -> None:
        super().__init__()
        self.model, self.values, self.order = model, dict(values), order

    def constant(self, x: Number) -> Value:
        return x

    def named(self, name: str, sort: str | None) -> Value:
        if name == "gamma":
            return self.model.discount
        return self.values[name] if name in self.values else symbol(name)

    def returns(self, policy: str | None) -> Objects:
        model = self.model
        with in_users_words(model):
            if policy is None:
                found = optimal(model.dynamics, model.discount, self.order).values
            else:
                chain = self.values[policy].chain(model.dynamics)
                found = policy_values(chain, model.discount, self.order)
        return -found.exact if model.minimize else found.exact

    def look(self, values: Objects) -> Objects:
        return self.model.structure.dynamics.lookahead(self.model.discount, Column.of(values))

    def pick(self, policy: str | None, q: Objects) -> Objects:
        if policy is not None:
            chooser: Policy = self.values[policy]
            return chooser.choose(Column.of(q)).exact
        best = maximum(self.model.dynamics, Column.of(-q if self.model.minimize else q), self.order)
        return -best.exact if self.model.minimize else best.exact

    def largest(self, entries: Sequence[Value]) -> Value:
        return self.order.largest(entries)

    def reciprocal(self, x: Value, written: Node) -> Value:
        if not self.order.strict_sign(x):
            raise ZeroDivisor(written, self.order.place)
        return 1 / x

    def raised(self, x: Value, exponent: int) -> Value:
        return power(x, exponent)

    def holds(self, statement: Node) -> bool:
        if is_strict(statement):
            return all(self.order.strict_sign(x) > 0 for x in self.margins(statement))
        return all(self.order.sign(x) >= 0 for x in self.margins(statement))


@dataclass(frozen=True, eq=False)
class Example:
    """A model and a value for each name: it refutes a claim, or attains a bound."""

    model: MDP
    values: Mapping[str, Any]  # name -> Number, array of Numbers, or Policy
    kinds: Mapping[str, str]  # name -> "V", "Q", "policy" or "real"

    def evaluate(self, compute: Callable[[Exact], T]) -> Pieces[T]:
        """`compute` for every value of the model's symbols."""
        ranges = self.model.domain.only(self.model.symbols)
        return sweep(ranges, lambda order: compute(Exact(self.model, self.values, order)))

    def named(self, write: Callable[[Number], Any]) -> dict[str, Any]:
        """The values as nested dictionaries by state and action, with numbers as `write` gives."""
        return {name: self._named(name, write) for name in self.values}

    @property
    def let(self) -> dict[str, Any]:
        """Name -> value, in the forms that `certify` and `evaluate` take."""
        return self.named(self.model.domain.to_sympy)

    def _named(self, name: str, write: Callable[[Number], Any]) -> Any:
        model, value, kind = self.model, self.values[name], self.kinds[name]
        if kind == "real":
            return write(value)
        if kind == "V":
            return dict(zip(model.states, map(write, value), strict=True))
        numbers = (
            enumerate(value)
            if kind == "Q"
            else zip(value.pairs, value.weights or value.pairs, strict=True)
        )
        if kind == "policy" and value.weights is None:
            return dict(zip(model.states, map(model.structure.action_of, value.pairs), strict=True))
        table: dict[Any, dict[Any, Any]] = {state: {} for state in model.states}
        for pair, x in numbers:
            table[model.states[model.dynamics.owner[pair]]][model.structure.action_of(pair)] = (
                write(x)
            )
        return table
