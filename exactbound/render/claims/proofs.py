"""A kernel theorem as the body of a written proof. Every displayed line is itself a true claim."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from exactbound.claims.kernel.forms import UNIT, Atom, Form, combination, larger, norm, of
from exactbound.claims.kernel.meaning import Fact, assumptions, facts
from exactbound.claims.kernel.proof import Argument, Cases, Split, Sum, Theorem, fact_of
from exactbound.numbers.formula import formula
from exactbound.numbers.interval import DISCOUNTS, Interval, signs
from exactbound.numbers.ratfunc import GAMMA
from exactbound.render import document as doc
from exactbound.render.claims.chains import Chains, Memory, Reason, Tangled, phrase, reason_for
from exactbound.render.claims.supply import Premise, Supply, is_norm
from exactbound.render.quantities import range_formula, relation
from exactbound.syntax.tree import Node


class Passage(NamedTuple):
    """A stretch of proof, whose lines hold under the givens, `supposing`, and γ in `interval`."""

    blocks: list[doc.Block]
    interval: Interval
    supposing: tuple[Node, ...] = ()


def passages(theorem: Theorem, memory: Memory) -> list[Passage]:
    found: list[Passage] = []
    goals = facts(theorem.statement)
    for index, (goal, proof) in enumerate(zip(goals, theorem.proofs, strict=True)):
        if index and _only_equations(found):
            break
        lead: list[doc.Inline] = ["For the converse, "] * index
        for interval, argument in proof:
            # What is shown for a part of the range cannot be cited outside it.
            shared = (
                memory if len(proof) == 1 and not theorem.within else replace(memory, stated=set())
            )
            if len(proof) > 1:
                lead += ["let " if lead else "Let ", range_formula("gamma", interval), ". "]
            for passage in _Writer(theorem, goal, interval, shared).cases(argument):
                found.append(passage._replace(blocks=led_by(lead, passage.blocks)))
                lead = []
    return found


def _only_equations(found: Sequence[Passage]) -> bool:
    chains = [b for passage in found for b in passage.blocks if not isinstance(b, doc.Paragraph)]
    return all(
        isinstance(c, doc.Chain) and all(step.sign == "=" for step in c.steps) for c in chains
    )


def led_by(lead: Sequence[doc.Inline], blocks: list[doc.Block]) -> list[doc.Block]:
    if blocks and isinstance(blocks[0], doc.Paragraph):
        first, *rest = doc.parts_of(blocks[0].phrase)
        if lead and str(lead[-1]).endswith(", ") and isinstance(first, str):
            first = first[:1].lower() + first[1:]
        return [doc.paragraph(*lead, first, *rest), *blocks[1:]]
    return [doc.paragraph(*lead), *blocks] if lead else blocks


def _leaves(argument: Argument, cases: Cases = ()) -> Iterator[tuple[Sum, Cases]]:
    if isinstance(argument, Split):
        yield from _leaves(argument.first, (*cases, (argument.a, argument.b)))
        yield from _leaves(argument.second, (*cases, (argument.b, argument.a)))
    else:
        yield argument, cases


class _Writer:
    def __init__(self, theorem: Theorem, goal: Fact, interval: Interval, memory: Memory) -> None:
        self.goal, self.interval, self.memory, self.fold = goal, interval, memory, memory.fold
        self.assumed = assumptions(theorem.givens)
        self.origins = [given for given in theorem.givens for _ in facts(given)]

    def cases(self, argument: Argument) -> Iterator[Passage]:
        leaves = list(_leaves(argument))
        for leaf, cases in leaves if len(leaves) > 1 else ():
            supply = self._supply(leaf, cases)
            if self._serves_both_signs(supply, leaf, cases):
                yield Passage(self._leaf(leaf, cases, both_signs=True), self.interval)
                return
        for number, (leaf, cases) in enumerate(leaves, 1):
            supposing = tuple(
                relation(self.fold(larger(a, b)), "=", self.fold(a)) for a, b in cases
            )
            lead: list[doc.Inline] = []
            if cases:
                lead = [f"Case {number}: ", *phrase((case,) for case in supposing), ". "]
            yield Passage(led_by(lead, self._leaf(leaf, cases)), self.interval, supposing)

    def _supply(self, leaf: Sum, cases: Cases, *, plain: bool = False) -> Supply:
        premises = [
            Premise(
                use,
                fact_of(use, self.assumed, self.goal, cases)[0],
                self.origins[use.number] if use.rule == "given" else None,
            )
            for _, use in leaf.terms
            if use.rule not in ("denial", "positive")
        ]
        return Supply(premises, self.goal, self.interval, plain=plain)

    def _serves_both_signs(self, supply: Supply, leaf: Sum, cases: Cases) -> bool:
        """Whether this case, read with norms for maxima, proves all the cases."""
        maxima = [_atom(larger(a, b)) for a, b in cases]
        sides = [_atom(a) for a, _ in cases]
        return (
            any(use.rule == "denial" for _, use in leaf.terms)
            and all(
                is_norm(m) and m in supply.source and m in supply.bounded(self.goal.form)
                for m in maxima
            )
            and all(map(supply.is_two_sided, sides))
            and not any(m in supply.needs(atom) for m in maxima for atom in supply.source)
            and not any(a.kind == "top" for p in supply.left_over for a in p.fact.form.terms)
        )

    def _leaf(self, leaf: Sum, cases: Cases, *, both_signs: bool = False) -> list[doc.Block]:
        stated = set(self.memory.stated)
        try:
            return self._conclude(self._supply(leaf, cases), leaf, cases, both_signs)
        except Tangled:
            self.memory.stated = stated
            return self._conclude(self._supply(leaf, cases, plain=True), leaf, cases, False)

    def _conclude(
        self, supply: Supply, leaf: Sum, cases: Cases, both_signs: bool
    ) -> list[doc.Block]:
        form = self.goal.form
        is_possible = any(use.rule == "denial" for _, use in leaf.terms)
        target = Form({atom: -form.terms[atom] for atom in supply.bounded(form) if is_possible})
        claimed = form + target
        for a, b in cases:  # in this case the maximum is a, so it is enough to bound that
            if (k := target.terms.get(atom := _atom(larger(a, b)))) and atom in supply.source:
                target += (a - of(atom)).times(k)
        wanted = [
            atom for premise in supply.left_over for atom in supply.demanded(premise.fact.form)
        ]
        chains = Chains(supply, [*supply.demanded(target), *wanted], self.memory)
        chains.as_norms = set(target.terms) if both_signs else set()
        bound, why = chains.bound_all(target)
        blocks, rest = chains.blocks, self._left_over(supply, chains)
        if not is_possible:
            return [
                *blocks,
                doc.paragraph("This cannot occur: ", *phrase(rest), " contradict each other."),
            ]

        shown = _as_norms(target) if both_signs else target
        is_single = len(target.terms) == 1 and list(target.terms.values()) == [1]
        if is_single and bound == claimed and blocks and len(why) == 1 and not self.goal.strict:
            return blocks
        steps = (
            [doc.Step("<=", self.fold(bound), phrase(why or [("definition of the norm",)]))]
            if bound != shown
            else []
        )
        if bound != claimed or self.goal.strict:
            gap = (claimed - bound).terms
            turns = any(
                signs(k, DISCOUNTS) != signs(k, self.interval) and -1 in signs(k, DISCOUNTS)
                for k in gap.values()
            )
            about_gamma = [("the range of ", formula(GAMMA))] * (turns or not rest)
            steps.append(
                doc.Step(
                    "<" if self.goal.strict else "<=",
                    self.fold(claimed),
                    phrase([*rest, *about_gamma]),
                )
            )
        if not steps:
            return [
                doc.Paragraph(
                    "The two sides are the same, once constants are moved out of the backups."
                )
            ]
        atom = _atom(shown)
        first = self.fold(atom.args[0] if is_single and atom.kind == "top" else shown)
        return [
            *blocks,
            doc.Paragraph("Hence" if blocks else "We have"),
            doc.Chain(first, steps, end="."),
        ]

    def _left_over(self, supply: Supply, chains: Chains) -> list[Reason]:
        """State the premises that no chain used, with bounds on what they mention; cite them."""
        reasons: list[Reason] = []
        for premise in supply.left_over:
            form = premise.fact.form
            lower = Form({atom: -form.terms[atom] for atom in supply.bounded(form)})
            upper, why = chains.bound_all(form + lower)
            if premise.use.rule in ("given", "case", "below_larger"):
                reasons += [reason_for(premise), *why]
            elif not lower.terms and len(upper.terms) == 1 and is_norm(_atom(upper)) and not why:
                reasons.append(("a norm is at least 0",))
            else:
                line = doc.Step("<=", self.fold(upper), phrase([reason_for(premise), *why]))
                label = relation(self.fold(lower), "<=", line.right)
                chains.blocks += [
                    doc.Paragraph("Also," if chains.blocks else "We have"),
                    doc.Chain(label.args[1], [line], label, "."),
                ]
                reasons.append((doc.Ref(label),))
        return reasons


def _atom(form: Form) -> Atom:
    return next(iter(form.terms), UNIT)


def _as_norms(form: Form) -> Form:
    return combination(
        (k, norm(a.args[0]) if a.kind == "top" else of(a)) for a, k in form.terms.items()
    )
