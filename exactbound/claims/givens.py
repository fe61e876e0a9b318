"""The givens of a claim about all MDPs, and what can be proved from them."""

from contextlib import suppress
from functools import cached_property

from exactbound.claims.folding import Folding
from exactbound.claims.kernel.forms import Form
from exactbound.claims.kernel.meaning import (
    assumptions,
    discounts,
    divisors,
    facts,
    meaning,
    sign_statement,
)
from exactbound.claims.kernel.proof import Theorem
from exactbound.claims.language.claim import Claim
from exactbound.claims.search.instances import DEPTHS, quick_depth
from exactbound.claims.search.prover import FALSE, Prover, provable
from exactbound.errors import InvalidClaim, Undecided
from exactbound.numbers.formula import brief_range
from exactbound.numbers.interval import Interval, where
from exactbound.syntax.tree import Node


class Givens:
    def __init__(self, claim: Claim) -> None:
        self.claim, self.statements, self.kinds = claim, claim.givens, claim.names()
        self.assumed = assumptions(claim.givens)
        self.within = discounts(self.assumed)

    @cached_property
    def fold(self) -> Folding:
        return Folding.like(self.claim.nodes())

    @cached_property
    def contradictory(self) -> bool:
        return bool(self.assumed) and provable(self.assumed, FALSE, self.within, self.depth())

    def depth(self, *about: Form) -> int:
        return quick_depth([*about, *(fact.form for fact in self.assumed)])

    def proved(self, statement: Node, part: Interval | None = None) -> Theorem | None:
        """A theorem on all the range or on a part of it, without looking for a counter-example."""
        provers, within = (
            [Prover(self.assumed, goal) for goal in facts(statement)],
            [part] if part else self.within,
        )
        if not all(prover.deepen(within, DEPTHS) for prover in provers):
            return None
        proofs = tuple(prover.proof(within) for prover in provers)
        return Theorem(self.statements, statement, proofs, (part,) if part else None)

    def imply(self, statement: Node) -> Theorem | None:
        """As `proved`, unless the givens are contradictory or a divisor may be zero."""
        with suppress(InvalidClaim, Undecided):
            self.nonzero_divisors()
            return None if self.contradictory else self.proved(statement)
        return None

    def nonzero_divisors(self) -> tuple[Theorem, ...]:
        """The sign of each divisor that is more than a function of γ. Refuses a possible zero."""
        theorems = []
        for divisor in divisors([*self.statements, *self.claim.steps]):
            if (constant := meaning(divisor).constant) is not None:
                if not (zeros := where(constant, lambda sign: sign == 0, self.within)):
                    continue
                fault = f"is zero for {brief_range('gamma', zeros[0])}"
            elif theorem := self.proved(sign_statement(divisor, ">")) or self.proved(
                sign_statement(divisor, "<")
            ):
                theorems.append(theorem)
                continue
            else:
                fault = "may be zero"
            advice = "multiply through, or add a given that rules this out"
            raise self.claim.source.error(f"this divisor {fault}: {advice}", divisor.start)
        return tuple(theorems)
