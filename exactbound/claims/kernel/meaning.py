"""What a claim says: each statement as inequalities between numbers, and the range of γ."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import mul
from typing import NamedTuple

from exactbound.claims.kernel import forms
from exactbound.claims.kernel.forms import Atom, Form, look, pick, top
from exactbound.claims.language.claim import sort_of
from exactbound.errors import Undecided
from exactbound.numbers.interval import DISCOUNTS, Interval, joined, sign_cells
from exactbound.numbers.ratfunc import GAMMA
from exactbound.numbers.rational import ONE
from exactbound.numbers.reading import numeral, power
from exactbound.syntax.tree import Node, node


class Fact(NamedTuple):
    """form >= 0, or form > 0 if strict. The form is a number."""

    form: Form
    strict: bool = False

    def denied(self) -> "Fact":
        return Fact(-self.form, not self.strict)


def meaning(tree: Node) -> Form:
    """The form of a term. Raises ZeroDivisionError for a divisor that is identically zero."""
    parts = [meaning(arg) for arg in tree.args if isinstance(arg, Node)]
    match tree.op, tree.args:
        case "number", (digits,):
            return forms.number(numeral(digits))
        case "symbol", (name,):
            return forms.number(GAMMA) if name == "gamma" else forms.of(Atom("real", "", name))
        case "table", (sort, name):
            return forms.of(Atom("table", sort, name))
        case "returns", (sort, policy):
            return look(forms.fixed(policy or "")) if sort == "Q" else forms.fixed(policy or "")
        case "backup", (policy, times, operand):
            form, on_q = parts[0], sort_of(operand) == "Q"
            for _ in range(times):
                form = look(pick(policy or "", form)) if on_q else pick(policy or "", look(form))
            return form
        case "pick", (policy, _):
            return pick(policy or "", parts[0])
        case "look", _:
            return look(parts[0])
        case "sum", _:
            return forms.combination((ONE, part) for part in parts)
        case "negative", _:
            return -parts[0]
        case "product", _:
            return reduce(mul, parts)
        case "quotient", _:
            return parts[0] * forms.inverse(parts[1])
        case "power", (_, exponent):
            base = parts[0] if exponent >= 0 else forms.inverse(parts[0])
            if base.constant is not None:
                return forms.number(power(base.constant, abs(exponent)))
            return reduce(mul, [base] * abs(exponent), forms.number(ONE))
        case "norm", _:
            return forms.norm(parts[0])
        case "absolute", _:
            return forms.larger(parts[0], -parts[0])
        case "call", ("span", _):
            return top(parts[0]) + top(-parts[0])
        case "call", ("max" | "min" as name, *_):
            sign = ONE if name == "max" else -ONE
            signed = [part.times(sign) for part in parts]
            return (top(*signed) if len(signed) == 1 else reduce(forms.larger, signed)).times(sign)
    raise Undecided(f"{tree.args[0]} is decided only in a claim about one model")


def facts(statement: Node) -> list[Fact]:
    """Facts that together are equivalent to the statement. Tables are finite, so s < t at every
    entry exactly when the largest entry of s - t is negative."""
    if statement.op == "optimal":  # V^π <= V* always
        return [Fact(-top(forms.fixed("") - forms.fixed(statement.args[0])))]
    if statement.op == "greedy":  # S_π q <= M q always
        policy, table = statement.args
        q = meaning(table) if sort_of(table) == "Q" else look(meaning(table))
        return [Fact(-top(pick("", q) - pick(policy, q)))]
    sign, left, right = statement.args
    gap = meaning(left) - meaning(right)
    excesses = {"<=": [gap], "<": [gap], ">=": [-gap], ">": [-gap], "=": [gap, -gap]}[sign]
    return [Fact(-top(excess), sign in ("<", ">")) for excess in excesses]


def assumptions(givens: Sequence[Node]) -> list[Fact]:
    return [fact for given in givens for fact in facts(given)]


def discounts(assumed: Sequence[Fact]) -> list[Interval]:
    """All of [0, 1) except where a given about γ alone is false."""
    allowed = [DISCOUNTS]
    for form, strict in assumed:
        if form.constant is not None:
            cells = (pair for interval in allowed for pair in sign_cells(form.constant, interval))
            allowed = joined(cell for cell, sign in cells if sign is None or sign >= strict)
    return allowed


def divisors(statements: Sequence[Node]) -> Iterator[Node]:
    """Everything that the statements divide by, inner ones first."""
    for tree in (part for statement in statements for part in statement.walk()):
        if tree.op == "quotient":
            yield tree.args[1]
        elif tree.op == "power" and tree.args[1] < 0:
            yield tree.args[0]


def sign_statement(divisor: Node, sign: str) -> Node:
    return node("relation", sign, divisor, node("number", "0"))
