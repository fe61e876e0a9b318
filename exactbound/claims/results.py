"""Verdicts, with their evidence."""

from dataclasses import dataclass
from typing import Any, Literal

from exactbound.claims.instance import Example
from exactbound.claims.kernel.proof import Theorem
from exactbound.claims.language.claim import Claim
from exactbound.numbers.interval import Interval
from exactbound.numbers.pieces import Pieces
from exactbound.numbers.symbolic import Domain, Expr
from exactbound.syntax.notation import Notation
from exactbound.syntax.tree import Node, node

Verdict = Literal["proved", "refuted", "unknown"]
Formulas = tuple[tuple[Interval, Node], ...]  # a formula for each part of the range of γ


class _NotATruthValue:
    def __bool__(self) -> bool:
        raise TypeError('a verdict may be "unknown": compare .verdict with "proved" or "refuted"')


@dataclass(frozen=True, eq=False)
class Step(_NotATruthValue):
    """The verdict on one relation of a chain, or on one bound line."""

    statement: Node
    verdict: Verdict
    reason: str | None = None  # why it is unknown
    theorems: tuple[Theorem, ...] = ()  # the kernel's; one for each part of a derived bound
    example: Example | None = None  # refutes the statement, or attains it
    tight: bool | None = None
    best: Formulas = ()  # the least bound on `target`, where that was asked for or is another
    target: Node | None = None
    best_theorems: tuple[Theorem, ...] = ()
    holds_on: tuple[Interval, ...] = ()  # the γ for which a statement that is not proved is true
    fails_on: Pieces[bool] | None = None  # about one model: where in its symbol's range it fails
    value: Pieces[Any] | None = None  # about one model: the value of the left side

    @property
    def bound(self) -> Expr | None:
        """The least bound found, as a sympy expression."""
        domain = Domain()
        branches = [(where, domain.tree_to_sympy(_in_symbols(tree))) for where, tree in self.best]
        return domain.by_range("gamma", branches) if branches else None


def _in_symbols(tree: Node) -> Node:
    """With a symbol, named as it is written, in place of each measure of a table."""
    if tree.op in ("norm", "absolute") or (tree.op == "call" and len(tree.args) == 2):
        return node("symbol", Notation("python")(tree))
    return node(tree.op, *(_in_symbols(x) if isinstance(x, Node) else x for x in tree.args))


def is_arithmetic(tree: Node) -> bool:
    """Whether a formula is free of tables."""
    return not any(part.op in ("table", "returns") for part in tree.walk())


@dataclass(frozen=True, eq=False, repr=False)
class Result(_NotATruthValue):
    """The verdict on a claim: refuted if any step is, and proved only if all are."""

    claim: Claim
    steps: tuple[Step, ...]
    divisors: tuple[Theorem, ...] = ()  # that each is not zero, unless it depends on γ alone

    @property
    def name(self) -> str:
        return self.claim.name

    @property
    def verdict(self) -> Verdict:
        found = {step.verdict for step in self.steps}
        return "refuted" if "refuted" in found else "unknown" if "unknown" in found else "proved"

    @property
    def passed(self) -> bool:
        """Whether the verdict is as expected: proved, unless the claim says `expect refuted`."""
        return self.verdict == self.claim.expect

    @property
    def tight(self) -> bool | None:
        """True if every bound in the claim is attained, False if one can be improved."""
        found = {step.tight for step in self.steps}
        if self.verdict != "proved":
            return None
        return False if False in found else True if found == {True} else None

    @property
    def bound(self) -> Expr | None:
        """The answer to a bound line; else the right constant, if the claimed one is not it."""
        asked_first = sorted(self.steps, key=lambda step: step.statement.op != "bound")
        return next((bound for step in asked_first if (bound := step.bound) is not None), None)

    @property
    def example(self) -> Example | None:
        """The counter-example, or the model that attains the bound."""
        if self.verdict != "refuted" and not self.tight:
            return None
        return next(s.example for s in self.steps if s.verdict == self.verdict)

    @property
    def reason(self) -> str | None:
        return next((step.reason for step in self.steps if step.reason), None)

    def __repr__(self) -> str:
        return f"<{self.name}: {self.verdict}{', tight' * bool(self.tight)}>"

    def _repr_markdown_(self) -> str:
        from exactbound.render.results import to_markdown

        return to_markdown(self)
