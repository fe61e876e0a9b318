"""Evaluate a claim's terms in one model, straight from their definitions.

This shares nothing with the kernel's normal forms. One interpreter serves exact evaluation, which
is the source of `refuted` and `tight`, and the searches, whose entries are unknowns.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import mul
from typing import Any

import numpy as np

from exactbound import progress
from exactbound.claims.language.claim import sort_of
from exactbound.errors import Undecided
from exactbound.numbers.column import Objects, objects
from exactbound.numbers.ratfunc import Number
from exactbound.numbers.rational import ONE
from exactbound.numbers.reading import numeral
from exactbound.syntax.tree import Node, node

Value = Any  # an entry, or an array of entries by state or by pair


class Interpreter(ABC):
    """A subclass says what an entry is, and supplies the model. Entries add and multiply."""

    def __init__(self) -> None:
        self._known: dict[Node, Value] = {}

    @abstractmethod
    def constant(self, x: Number) -> Value: ...

    @abstractmethod
    def named(self, name: str, sort: str | None) -> Value:
        """The value of gamma, of a real or of a table."""

    @abstractmethod
    def returns(self, policy: str | None) -> Objects: ...

    @abstractmethod
    def look(self, values: Objects) -> Objects: ...

    @abstractmethod
    def pick(self, policy: str | None, q: Objects) -> Objects: ...

    @abstractmethod
    def largest(self, entries: Sequence[Value]) -> Value: ...

    @abstractmethod
    def reciprocal(self, x: Value, written: Node) -> Value: ...

    def raised(self, x: Value, exponent: int) -> Value:
        return reduce(mul, [x] * exponent, self.constant(ONE))

    def special(self, tree: Node) -> Value:
        """A value at a named state, or a function such as sqrt."""
        raise Undecided(f"{tree.args[0]} is decided only in a claim about one model")

    def __call__(self, tree: Node) -> Value:
        if tree not in self._known:
            self._known[tree] = self._value(tree)
        return self._known[tree]

    def _value(self, tree: Node) -> Value:
        match tree.op, tree.args:
            case "number", (digits,):
                return self.constant(numeral(digits))
            case "symbol", (name,):
                return self.named(name, None)
            case "table", (sort, name):
                return self.named(name, sort)
            case "returns", ("V", policy):
                return self.returns(policy)
            case "returns", ("Q", policy):
                return self.look(self(node("returns", "V", policy)))
            case "backup", (policy, times, operand):
                table, on_q = self(operand), sort_of(operand) == "Q"
                for _ in range(times):
                    progress.seconds_left()
                    if on_q:
                        table = self.look(self.pick(policy, table))
                    else:
                        table = self.pick(policy, self.look(table))
                return table
            case "pick", (policy, q):
                return self.pick(policy, self(q))
            case "look", (values,):
                return self.look(self(values))
            case "sum", terms:
                return reduce(np.add, map(self, terms))
            case "negative", (x,):
                return -self(x)
            case "product", factors:
                return reduce(np.multiply, map(self, factors))
            case "quotient", (above, below):
                return np.multiply(self(above), self.reciprocal(self(below), below))
            case "power", (x, exponent):
                base = self(x) if exponent >= 0 else self.reciprocal(self(x), x)
                return self.raised(base, abs(exponent))
            case "norm", (x,):
                return self.largest([*entries(self(x)), *entries(-self(x))])
            case "absolute", (x,):
                return self._pointwise([self(x), -self(x)])
            case "call", ("span", x):
                return self.largest(entries(self(x))) + self.largest(entries(-self(x)))
            case "call", ("max", *arguments):
                return self._extreme([self(x) for x in arguments])
            case "call", ("min", *arguments):
                return -self._extreme([-self(x) for x in arguments])
        return self.special(tree)

    def _extreme(self, values: list[Value]) -> Value:
        return self.largest(entries(values[0])) if len(values) == 1 else self._pointwise(values)

    def _pointwise(self, values: list[Value]) -> Value:
        best = objects(map(self.largest, _aligned(values)))
        return best if any(isinstance(x, np.ndarray) for x in values) else best[0]

    def sides(self, statement: Node) -> tuple[str, list[tuple[Value, Value]]]:
        """A statement's sign, and its left and right side at each entry."""
        sign, left, right = as_relation(statement).args
        return sign, list(_aligned([self(left), self(right)]))

    def margins(self, statement: Node) -> list[Value]:
        """Numbers that are all at least 0 (for < and >, above 0) just when the statement holds."""
        sign, pairs = self.sides(statement)
        rising = [right - left for left, right in pairs] if sign[0] != ">" else []
        return rising + ([left - right for left, right in pairs] if sign[0] != "<" else [])


def is_strict(statement: Node) -> bool:
    return statement.op == "relation" and statement.args[0] in ("<", ">")


def as_relation(statement: Node) -> Node:
    """The definition of a greedy or an optimal policy, as an equation."""
    if statement.op == "optimal":
        sides = [node("returns", "V", policy) for policy in (statement.args[0], None)]
    elif statement.op == "greedy":
        chooser, table = statement.args
        if sort_of(table) == "Q":
            sides = [node("pick", policy, table) for policy in (chooser, None)]
        else:
            sides = [node("backup", policy, 1, table) for policy in (chooser, None)]
    else:
        return statement
    return node("relation", "=", *sides)


def action_values(greedy: Node) -> Node:
    """The Q table whose maximum a greedy policy attains."""
    table: Node = greedy.args[1]
    return table if sort_of(table) == "Q" else node("look", table)


def entries(value: Value) -> list[Value]:
    return list(value) if isinstance(value, np.ndarray) else [value]


def _aligned(values: Sequence[Value]) -> Iterable[Any]:
    size = max(len(entries(x)) for x in values)
    return zip(*(x if isinstance(x, np.ndarray) else [x] * size for x in values), strict=True)
