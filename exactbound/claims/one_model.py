"""Decide a statement about one model by evaluating it, for every value of the model's symbols."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np

from exactbound.claims.enclosure import Enclosure, between, ends, function_of
from exactbound.claims.evaluation import Value, action_values, as_relation, is_strict
from exactbound.claims.givens import Givens
from exactbound.claims.instance import Exact, Example, ZeroDivisor
from exactbound.claims.language.claim import Claim, names_in, policy_in, sort_of
from exactbound.claims.language.names import CONSTANT_FUNCTIONS
from exactbound.claims.language.statements import printed_digits
from exactbound.claims.results import Step, is_arithmetic
from exactbound.errors import InvalidInput, Undecided
from exactbound.model.mdp import MDP
from exactbound.model.policies import Policy, read_policy
from exactbound.model.tables import read_table
from exactbound.numbers.column import Objects, objects
from exactbound.numbers.order import Order
from exactbound.numbers.pieces import sweep
from exactbound.numbers.ratfunc import Number
from exactbound.numbers.rational import ONE, ZERO
from exactbound.numbers.reading import power
from exactbound.syntax.tree import Node, node

_PRECISIONS = (128, 2048)  # in bits, for constants such as sqrt(2)
_MAX_POLICIES = 256
_MIXED = "it holds for each deterministic policy, but mixed ones are not covered: give a let"


class _Enclosing(Exact):
    """Adds values at named states, and entries that are only enclosed."""

    def __init__(self, model: MDP, values: Mapping[str, Any], order: Order, bits: int) -> None:
        super().__init__(model, values, order)
        self.bits = bits

    def special(self, tree: Node) -> Value:
        if tree.op == "call":
            return function_of(tree.args[0], self(tree.args[1]), self.bits, self.order)
        table, state, *action = tree.args
        x = self.model.states.position(state)
        return self(table)[self.model.pair(x, action[0]) if action else x]

    def largest(self, entries: Sequence[Value]) -> Value:
        if not any(isinstance(x, Enclosure) for x in entries):
            return super().largest(entries)
        lows, highs = zip(*map(ends, entries), strict=True)
        return between(self.order.largest(lows), self.order.largest(highs), self.order)

    def pick(self, policy: str | None, q: Objects) -> Objects:
        if not any(isinstance(x, Enclosure) for x in q):
            return super().pick(policy, q)
        low, high = (
            Exact.pick(self, policy, objects(side)) for side in zip(*map(ends, q), strict=True)
        )
        return objects(between(a, b, self.order) for a, b in zip(low, high, strict=True))

    def reciprocal(self, x: Value, written: Node) -> Value:
        if not isinstance(x, Enclosure):
            return super().reciprocal(x, written)
        if self.order.strict_sign(x.low) * self.order.strict_sign(x.high) <= 0:
            raise Undecided("a divisor is too close to 0 to tell it from 0")
        return Enclosure(1 / x.high, 1 / x.low, self.order)

    def raised(self, x: Value, exponent: int) -> Value:
        if isinstance(x, Enclosure):
            values = [power(x.low, exponent), power(x.high, exponent)]
            straddles = self.order.sign(x.low) < 0 < self.order.sign(x.high)
            low = self.order.least([*values, *[ZERO] * straddles])
            return between(low, self.order.largest(values), self.order)
        return super().raised(x, exponent)

    def truth(self, statement: Node) -> bool | None:
        """None where an enclosure straddles the boundary."""
        if statement.op == "relation" and statement.args[0] == "~=":
            _, pairs = self.sides(statement)
            exponent = Decimal(printed_digits(statement.args[2]) or 0).as_tuple().exponent
            half_unit = (ONE * 10) ** int(exponent) / 2
            margins = [half_unit + gap for a, b in pairs for gap in (a - b, b - a)]
        else:
            margins = self.margins(statement)
        strict = is_strict(statement)
        sign = self.order.strict_sign if strict else self.order.sign
        if all(sign(ends(x)[0]) >= strict for x in margins):
            return True
        return False if any(sign(ends(x)[1]) < strict for x in margins) else None


class _Outcome(NamedTuple):
    """What one stretch of the symbols' range says."""

    applies: bool  # the givens may hold
    truth: bool | None
    value: Any = None
    doubt: str = "the two sides are too close to tell apart"  # why the truth may be None


class OneModel:
    def __init__(self, claim: Claim, model: MDP) -> None:
        self.claim, self.model = claim, model
        self.kinds = (
            names_in(t for pair in claim.lets for x in pair for t in x.walk()) | claim.names()
        )
        self.kinds |= {name.args[0]: "policy" for name, _ in claim.lets if name.op == "policy"}
        self.definitions = list(claim.lets)
        self.givens = [given for given in claim.givens if not self._defines(given)]
        bound = {name.args[-1] for name, _ in self.definitions} | model.domain.ranges.keys()
        self.free = [name for name in self.kinds if name not in bound]
        used = {*model.symbols, *(self.kinds.keys() & model.domain.ranges.keys())}
        self.ranges = model.domain.only(used)
        self._shared: dict[int, _Enclosing] = {}  # by precision

    def _defines(self, given: Node) -> bool:
        """`given eps = ||BV - V||` gives eps its value, as a let would."""
        known = {name.args[-1] for name, _ in self.definitions} | self.model.domain.ranges.keys()
        if given.op == "relation" and given.args[0] == "=":
            for name, value in (given.args[1:], given.args[:0:-1]):
                is_new = name.op in ("symbol", "table") and name.args[-1] not in known
                if (
                    is_new
                    and sort_of(name) == sort_of(value)
                    and names_in(value.walk()).keys() <= known
                ):
                    self.definitions.append((name, value))
                    return True
        return False

    def decide(self, statement: Node) -> Step:
        """What evaluation leaves open may still hold in every model, and so in this one."""
        try:
            step = self._evaluated(statement)
        except Undecided as error:
            step = Step(statement, "unknown", str(error))
        is_ordinary = self.model.discount != 1 and not self.model.minimize
        if step.verdict == "unknown" and self.free and is_ordinary and statement.op != "bound":
            with suppress(Undecided):  # it names a state, or a constant such as sqrt(2)
                if theorem := Givens(self.claim).imply(statement):
                    return Step(statement, "proved", theorems=(theorem,))
        return step

    def _evaluated(self, statement: Node) -> Step:
        for name in self.free:
            if self.kinds[name] != "policy":
                raise Undecided(f"{name} has no value: a claim about one model needs a let for it")
        if statement.op == "bound":
            raise Undecided("bound is for all models: about one model, use show")
        has_constants = any(
            t.op == "call" and t.args[0] in CONSTANT_FUNCTIONS for t in self._nodes()
        )
        for bits in _PRECISIONS if has_constants else _PRECISIONS[:1]:
            step = self._decide(statement, bits)
            if step.verdict != "unknown":
                break
        return step

    def _nodes(self) -> Iterator[Node]:
        yield from self.claim.nodes()
        yield from (tree for _, value in self.definitions for tree in value.walk())

    def _decide(self, statement: Node, bits: int) -> Step:
        witnesses: list[Mapping[str, Any]] = []

        def outcome(order: Order) -> _Outcome:
            results = [(e, self._outcome(e, statement)) for e in self._bindings(order, bits)]
            results = [pair for pair in results if pair[1].applies]
            for exact, result in results:
                if result.truth is False:
                    witnesses.append(exact.values)
                    # Another stretch may fail with another policy, so no one value is the answer.
                    return result._replace(value=None) if self.free and self.ranges else result
            if len(results) > 1 or self._may_mix(order, bits):
                return _Outcome(True, None, doubt=_MIXED)
            return results[0][1] if results else _Outcome(False, True)

        try:
            pieces = sweep(self.ranges, outcome)
        except ZeroDivisor as error:
            raise self.claim.source.error(
                f"this divisor is zero{error.place}", error.written.start
            ) from None
        outcomes = [result for _, result in pieces.items]
        step = Step(
            statement, "proved", target=_subject(statement), value=pieces.map(lambda r: r.value)
        )
        reason = next((result.doubt for result in outcomes if result.truth is None), None)
        if not any(result.applies for result in outcomes):
            return Step(statement, "unknown", "the givens are false in this model")
        if witnesses:
            values = {n: x for n, x in witnesses[0].items() if not _is_enclosed(x)}
            fails_on = pieces.map(lambda result: result.truth is False)
            example = Example(self.model, values, self.kinds)
            return replace(
                step, verdict="refuted", reason=reason, example=example, fails_on=fails_on
            )
        return step if reason is None else Step(statement, "unknown", reason)

    def _outcome(self, exact: _Enclosing, statement: Node) -> _Outcome:
        premises = []
        for given in self.givens:  # in order, so that one may guard a division in the next
            premises.append(exact.truth(given))
            if premises[-1] is False:
                return _Outcome(False, True)
        truth, subject = exact.truth(statement), _subject(statement)
        value = None if subject is None or _is_enclosed(exact(subject)) else exact(subject)
        value = value.tolist() if isinstance(value, np.ndarray) else value
        return _Outcome(True, None if truth is False and None in premises else truth, value)

    def _defined(self, order: Order, bits: int, chosen: Mapping[str, Policy]) -> _Enclosing:
        """With no symbol and no free policy, all steps share one, and the model is solved once."""
        if self.ranges or chosen:
            return self._evaluator(order, bits, chosen)
        if bits not in self._shared:
            self._shared[bits] = self._evaluator(order, bits, chosen)
        return self._shared[bits]

    def _evaluator(self, order: Order, bits: int, chosen: Mapping[str, Policy]) -> _Enclosing:
        exact = _Enclosing(self.model, chosen, order, bits)
        for name, tree in self.definitions:
            missing = names_in(tree.walk()).keys() - exact.values.keys() - self.ranges.keys()
            if missing:
                raise self.claim.source.error(f"{min(missing)} is used before its let", tree.start)
            try:
                exact.values[name.args[-1]] = self._value(exact, name, tree)
            except InvalidInput as error:
                raise self.claim.source.error(str(error), tree.start) from None
        return exact

    def _value(self, exact: _Enclosing, name: Node, tree: Node) -> Any:
        model, sort = self.model, sort_of(name)
        if tree.op == "uniform":
            counts = np.diff(model.dynamics.first_pair).tolist()
            return read_policy(model, [[ONE / n] * n for n in counts])
        if tree.op != "mapping":
            value, size = exact(tree), len(model.states) if sort == "V" else model.dynamics.pairs
            return objects([value] * size) if sort and not sort_of(tree) else value
        nested: dict[str, Any] = {}
        for (state, *action), formula in (entry.args for entry in tree.args):
            if isinstance(value := exact(formula), Enclosure):
                raise Undecided("the entries of a table or a policy must be rational")
            if action:
                nested.setdefault(state, {})[action[0]] = value
            else:
                nested[state] = value
        if sort is None:
            return read_policy(model, nested)
        return read_table(model, nested, "V" if sort == "V" else "Q").pieces.first.exact

    def _choices(self, order: Order, bits: int, name: str) -> list[list[int]]:
        """For each state, the pairs that a free policy may use."""
        exact, dynamics = self._defined(order, bits, {}), self.model.dynamics
        allowed = np.ones(dynamics.pairs, dtype=bool)
        for given in self.givens:
            if given.op in ("greedy", "optimal") and given.args[0] == name:
                table = action_values(given) if given.op == "greedy" else node("returns", "Q", None)
                if not names_in(table.walk()).keys() & set(self.free) and not _is_enclosed(
                    q := exact(table)
                ):
                    allowed &= [
                        not order.sign(gap) for gap in exact.pick(None, q)[dynamics.owner] - q
                    ]
        rows = [
            [k for k in range(a, b) if allowed[k]]
            for a, b in pairwise(dynamics.first_pair.tolist())
        ]
        uses = {tree.op for tree in self.claim.nodes() if policy_in(tree) == name}
        if (
            uses == {"optimal", "returns"}
            and node("optimal", name) in self.givens
            and self.model.discount != 1
        ):
            return [row[:1] for row in rows]  # all optimal policies have the same returns
        return rows

    def _may_mix(self, order: Order, bits: int) -> bool:
        return any(len(row) > 1 for name in self.free for row in self._choices(order, bits, name))

    def _bindings(self, order: Order, bits: int) -> Iterator[_Enclosing]:
        """An evaluator for each deterministic choice of the policies that no let fixes."""
        choices = [self._choices(order, bits, name) for name in self.free]
        if math.prod(len(row) for rows in choices for row in rows) > _MAX_POLICIES:
            raise Undecided(f"{self.free[0]} may be any of many policies: fix it with let")
        for picked in product(*(product(*rows) for rows in choices)):
            policies = (Policy(np.array(pairs)) for pairs in picked)
            yield self._defined(order, bits, dict(zip(self.free, policies, strict=True)))


def _subject(statement: Node) -> Node | None:
    """The side of a relation that is about the model; for a policy, by how much it falls short."""
    if statement.op != "relation":
        _, own, best = as_relation(statement).args
        return node("sum", best, node("negative", own))
    return next((side for side in statement.args[1:] if not is_arithmetic(side)), None)


def _is_enclosed(value: Number | Objects | None) -> bool:
    return any(
        isinstance(x, Enclosure) for x in (value if isinstance(value, np.ndarray) else [value])
    )
