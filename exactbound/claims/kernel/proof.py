"""Proofs, and their check.

A proof is by contradiction. It denies the goal, and adds up facts, each of the form f >= 0 or
f > 0, with weights >= 0. If the sum is identically 0 while a strict fact has positive weight,
then 0 > 0. With the denial's weight at 1, the other facts add up to the goal itself.
"""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from exactbound.claims.kernel.forms import Form, combination, larger, number
from exactbound.claims.kernel.meaning import Fact, assumptions, discounts, divisors, facts, meaning
from exactbound.claims.kernel.rules import RULES
from exactbound.errors import InvalidProof
from exactbound.numbers.formula import brief, brief_range
from exactbound.numbers.interval import Interval, signs
from exactbound.numbers.ratfunc import Number, RatFunc, symbols_of
from exactbound.numbers.rational import ONE, ZERO
from exactbound.syntax.tree import Node


class Use(NamedTuple):
    """An instance of a rule; or "given", "denial", "positive" (1 > 0) or "case"."""

    rule: str
    args: tuple[Form, ...] = ()
    policy: str = ""
    number: int = 0  # of a given


class Sum(NamedTuple):
    terms: tuple[tuple[Number, Use], ...]


class Split(NamedTuple):
    """max(a, b) is a in the first case and b in the second. Use("case", (a, b)) says the first."""

    a: Form
    b: Form
    first: "Sum | Split"
    second: "Sum | Split"


Argument = Sum | Split
Proof = tuple[tuple[Interval, Argument], ...]  # an argument for each part of the range of γ
Cases = tuple[tuple[Form, Form], ...]


class Requirement(NamedTuple):
    """A function of γ, and the signs that it may have where an argument is to be valid."""

    value: Number
    allowed: frozenset[int]
    what: str


_ANY, _NOT_NEGATIVE = frozenset({-1, 0, 1}), frozenset({0, 1})


@dataclass(frozen=True)
class Theorem:
    """Under `givens`, `statement` holds in every finite MDP for γ in `within`.

    Making one runs the check, so one cannot exist unchecked. It has a proof for each of the
    statement's facts. `within` is by default all that the givens allow.
    """

    givens: tuple[Node, ...]
    statement: Node
    proofs: tuple[Proof, ...]
    within: tuple[Interval, ...] | None = None

    def __post_init__(self) -> None:
        try:
            assumed, goals = assumptions(self.givens), facts(self.statement)
            divided_by = [meaning(x).constant for x in divisors([*self.givens, self.statement])]
        except ZeroDivisionError:
            raise InvalidProof("the claim divides by zero") from None
        if len(self.proofs) != len(goals):
            raise InvalidProof(f"the statement needs {len(goals)} proofs, not {len(self.proofs)}")
        allowed = discounts(assumed)
        for interval in allowed if self.within is None else self.within:
            if interval.without(allowed):
                raise InvalidProof(f"the givens do not allow all {brief_range('gamma', interval)}")
            for divisor in (k for k in divided_by if k is not None):
                _meet(Requirement(divisor, frozenset({-1, 1}), "a divisor"), interval)
            for proof in self.proofs:
                if gaps := interval.without(part for part, _ in proof):
                    raise InvalidProof(f"nothing covers {brief_range('gamma', gaps[0])}")
        for goal, proof in zip(goals, self.proofs, strict=True):
            for interval, argument in proof:
                for requirement in requirements(argument, assumed, goal):
                    _meet(requirement, interval)


def _meet(requirement: Requirement, interval: Interval) -> None:
    value, allowed, what = requirement
    if symbols_of([value]) not in ((), ("gamma",)):
        raise InvalidProof(f"{what} is {brief(value)}, which is not a function of gamma")
    if wrong := signs(value, interval) - allowed:
        fault = (
            "has a pole"
            if None in wrong
            else {-1: "is negative", 0: "is zero", 1: "is positive"}[
                min(filter(None, wrong), default=0)
            ]
        )
        raise InvalidProof(
            f"{what}, {brief(value)}, {fault} for some {brief_range('gamma', interval)}"
        )


def requirements(
    argument: Argument, assumed: Sequence[Fact], goal: Fact, cases: Cases = ()
) -> Iterator[Requirement]:
    """The argument proves the goal at exactly those γ at which all of these are met."""
    if isinstance(argument, Split):
        a, b, first, second = argument
        if a.sort or b.sort:
            raise InvalidProof("only numbers can be split into cases")
        yield from _defined((a, b))
        yield from requirements(first, assumed, goal, (*cases, (a, b)))
        yield from requirements(second, assumed, goal, (*cases, (b, a)))
        return
    parts, strictness = [], ZERO
    for weight, use in argument.terms:
        fact, conditions = fact_of(use, assumed, goal, cases)
        yield Requirement(weight, _NOT_NEGATIVE, f"the weight of {use.rule}")
        yield from _defined((*use.args, fact.form))
        yield from (Requirement(k, _NOT_NEGATIVE, f"a factor in {use.rule}") for k in conditions)
        parts.append((weight, fact.form))
        strictness = strictness + weight if fact.strict else strictness
    yield Requirement(strictness, frozenset({1}), "the weight of the strict facts")
    for left_over in combination(parts).terms.values():
        yield Requirement(left_over, frozenset({0}), "a term that the sum leaves over")


def _defined(forms: Sequence[Form]) -> Iterator[Requirement]:
    for inner in (inner for form in forms for inner in form.within()):
        for k in inner.terms.values():
            if isinstance(k, RatFunc):
                yield Requirement(k, _ANY, "a coefficient")


def fact_of(
    use: Use, assumed: Sequence[Fact], goal: Fact, cases: Cases
) -> tuple[Fact, tuple[Number, ...]]:
    """What a use asserts, and the functions of γ that must be at least 0 for it to."""
    if use.rule == "given" and 0 <= use.number < len(assumed):
        return assumed[use.number], ()
    if use.rule == "denial":
        return goal.denied(), ()
    if use.rule == "positive":
        return Fact(number(ONE), strict=True), ()
    if use.rule == "case" and use.args in cases:
        return Fact(use.args[0] - larger(*use.args)), ()
    if use.rule not in RULES:
        raise InvalidProof(
            f"there is no such {use.rule if use.rule in ('given', 'case') else 'rule'} here"
        )
    try:
        form, conditions = RULES[use.rule](use.policy, *use.args)
    except TypeError:
        wanted = ", ".join(list(inspect.signature(RULES[use.rule]).parameters)[1:])
        raise InvalidProof(f"{use.rule} takes the terms ({wanted})") from None
    return Fact(form), conditions
