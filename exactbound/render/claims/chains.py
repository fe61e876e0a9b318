"""Write one weighted sum of facts as a person would: a few named bounds, each from a chain.

Following the flow from a maximum gives a chain of tables. Where the flow returns to the maximum
that it started from, that term is moved to the left and divided out.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from exactbound.claims.folding import Folding
from exactbound.claims.kernel.forms import (
    NOTHING,
    Atom,
    Form,
    combination,
    look,
    norm,
    of,
    pick,
    top,
)
from exactbound.numbers.formula import formula, total
from exactbound.numbers.interval import signs
from exactbound.numbers.rational import ONE, ZERO
from exactbound.render import document as doc
from exactbound.render.claims.supply import MAPS, Premise, Supply, is_norm
from exactbound.render.quantities import relation
from exactbound.syntax.tree import Node, node

Reason = tuple[doc.Inline, ...]
Reasons = tuple[Reason, ...]

_RULE_NAMES = {
    **dict.fromkeys(("fold", "unfold"), "fixed point"),
    **dict.fromkeys(("triangle", "subadditive"), "triangle inequality"),
    "choice": "no policy beats the maximum",
    "scale": "a common factor",
    "affine": "the lookahead is affine",
    "convex": "convexity",
    "contraction": "contraction",
    "monotone": "monotonicity",
    "case": "this case",
    "below_larger": "definition of the maximum",
}


class Tangled(Exception):
    """The flow cannot be solved by division on the whole range of γ."""


class _Link(NamedTuple):
    """The table so far is at most itself + change + extra; `extra` is a number."""

    change: Form
    extra: Form
    reasons: Reasons
    is_equation: bool = False


@dataclass
class Memory:
    """What the passages of one proof share."""

    fold: Folding
    stated: set[Node] = field(default_factory=set)  # bounds that need no second derivation
    has_rearranged: bool = False


def reason_for(premise: Premise) -> Reason:
    if (given := premise.given) is None:
        if premise.use.rule == "below_larger" and any(map(is_norm, premise.fact.form.terms)):
            return ("definition of the norm",)
        if premise.use.rule == "subadditive" and len(premise.use.args) == 2:
            return (_RULE_NAMES["scale"],)
        return (_RULE_NAMES[premise.use.rule],)
    if given.op == "greedy":
        return (node("policy", given.args[0]), " is greedy")
    return (given,) if sum(1 for _ in given.walk()) <= 9 else ("assumption",)


def phrase(reasons: Iterable[Reason]) -> list[doc.Inline]:
    distinct = sorted(dict.fromkeys(reasons), key=lambda reason: isinstance(reason[0], doc.Ref))
    return [part for reason in distinct for part in (", ", *reason)][1:]


class Chains:
    """Appends to `blocks` the derivation of each bound that it is asked for."""

    def __init__(self, supply: Supply, roots: Sequence[Atom], memory: Memory) -> None:
        self.supply, self.memory, self.fold = supply, memory, memory.fold
        self.blocks: list[doc.Block] = []
        self.junctions = supply.junctions(roots)
        self.as_norms: set[Atom] = set()
        self._roots = roots
        self._open: list[Atom] = []
        self._named: dict[Atom, tuple[Form, Node]] = {}

    def bound_all(self, form: Form) -> tuple[Form, Reasons]:
        """An upper bound on a number, in atoms that nothing bounds further."""
        parts, reasons = [], list[Reason]()
        demanded = self.supply.demanded(form)
        for atom, k in form.terms.items():
            bound, why = self._bound(atom) if atom in demanded else (of(atom), ())
            parts.append((k, bound))
            reasons += why
        return combination(parts), tuple(reasons)

    def _bound(self, atom: Atom) -> tuple[Form, Reasons]:
        supply = self.supply
        if atom not in supply.source or atom in self._open:
            return of(atom), ()
        if atom not in self._named:
            if supply.is_direct(atom) or (atom.kind != "top" and atom not in self.junctions):
                bound, why = self.bound_all(supply.upper(atom))
                is_obvious = supply.source[atom].use.rule == "below_larger"
                return bound, why if is_obvious else (reason_for(supply.source[atom]), *why)
            self._derive(atom)
        bound, label = self._named[atom]
        bound, why = self.bound_all(bound)  # it may rest on one that was still open at the time
        return bound, ((doc.Ref(label),), *why)

    def _links(self, atom: Atom, *, unfolding: bool = False) -> list[_Link]:
        """Steps that take e down to 0, for the atom max(e)."""
        supply, e = self.supply, atom.args[0]
        if atom not in supply.source or (atom in self.junctions and not unfolding):
            return [_Link(-e, *self._bound(atom))]
        premise = supply.source[atom]
        rule, policy, args = premise.use.rule, premise.use.policy, premise.use.args
        if rule == "triangle" and args[0] - args[2] == e:
            return self._links_of(args[0] - args[1]) + self._links_of(args[1] - args[2])
        if rule in MAPS and (apply := _map(rule, policy))(args[0]) - apply(args[1]) == e:
            return list(_under(apply, rule, args[0], self._links_of(args[0] - args[1])))
        bound, why = self.bound_all(supply.upper(atom))
        own = () if rule == "below_larger" else (reason_for(premise),)
        return [_Link(-e, bound, (*own, *why), premise.is_equation)]

    def _links_of(self, e: Form) -> list[_Link]:
        atom = next(iter(top(e).terms), None)
        if atom is not None and atom.kind == "top" and top(e) == of(atom):
            return self._links(atom)
        return [_Link(-e, *self.bound_all(top(e)))] if e.terms else []

    def _derive(self, atom: Atom) -> None:
        self._open.append(atom)
        if atom.kind == "top":
            links = self._links(atom, unfolding=True)
        else:
            extra, why = self.bound_all(self.supply.upper(atom))
            links = [_Link(NOTHING, extra, (reason_for(self.supply.source[atom]), *why))]
        self._open.pop()
        whole = combination((ONE, link.extra) for link in links)
        k = whole.terms.get(atom, ZERO)
        if signs(1 - k, self.supply.interval) != {1}:
            raise Tangled
        bound = (whole - of(atom).times(k)).times(1 / (1 - k))
        in_norms = self.supply.is_two_sided(atom) and (bool(k) or atom in self.as_norms)
        left = self._measure(atom, in_norms)
        is_equation = all(link.is_equation for link in links)
        label = relation(left, "=" if is_equation else "<=", self._shown(bound))
        self._named[atom] = bound, label
        if label in self.memory.stated:
            return
        if all(
            self.supply.source[a].use.rule != "case"
            for a in self.supply.closure(atom)
            if a in self.supply.source
        ):
            self.memory.stated.add(label)
        chain = self._norm_chain(atom, links, whole) if in_norms else self._table_chain(atom, links)
        is_last = not self._open and len(self._roots) == 1 and atom in self._roots
        self.blocks.append(
            doc.Paragraph("We have" if not self.blocks else "Therefore" if is_last else "Next,")
        )
        if not k:
            self.blocks.append(doc.Chain(chain.first, chain.steps, label, "."))
            return
        lead: list[doc.Inline] = ["so, rearranging,"]
        if not self.memory.has_rearranged:
            self.memory.has_rearranged = True
            start = (
                "Moving " if in_norms or atom.kind != "top" else "Taking the largest entry, moving "
            )
            lead = [
                start,
                self._shown(of(atom).times(k)),
                " to the left and dividing by ",
                formula(1 - k),
                " gives",
            ]
        end = "," if lead[0] == "so, rearranging," else "."
        self.blocks += [
            doc.Chain(chain.first, chain.steps, end=end),
            doc.Paragraph(lead),
            doc.Formula(label, label, "."),
        ]

    def _measure(self, atom: Atom, in_norms: bool) -> Node:
        if atom.kind != "top":
            return self.fold(of(atom))
        return self.fold.norm(atom.args[0]) if in_norms else self.fold(atom.args[0])

    def _shown(self, form: Form) -> Node:
        return self.fold(self.with_norms(form))

    def with_norms(self, form: Form) -> Form:
        """A maximum that is being bounded on both sides at once is written as a norm."""
        return combination(
            (k, norm(atom.args[0]) if self.supply.is_two_sided(atom) else of(atom))
            for atom, k in form.terms.items()
        )

    def _start(self, atom: Atom) -> Form:
        """s, for max(s − t)."""
        terms = atom.args[0].terms.items()
        return Form({a: k for a, k in terms if -1 not in signs(k, self.supply.interval)})

    def _table_chain(self, atom: Atom, links: list[_Link]) -> doc.Chain:
        table, extra = self._start(atom) if atom.kind == "top" else NOTHING, NOTHING
        first, steps = self.fold(table if atom.kind == "top" else of(atom)), []
        for link in links:
            table, extra = table + link.change, extra + link.extra
            why = phrase(
                link.reasons
                or [
                    (
                        "definition of the norm"
                        if _has_norm(link.extra)
                        else "definition of the maximum",
                    )
                ]
            )
            steps.append(
                doc.Step("=" if link.is_equation else "<=", self._shown(table + extra), why)
            )
        return doc.Chain(first, steps)

    def _norm_chain(self, atom: Atom, links: list[_Link], whole: Form) -> doc.Chain:
        gaps = [link for link in links if not link.is_equation]
        apart = combination((ONE, norm(link.change)) for link in gaps)
        lines = [norm(atom.args[0]), apart, self.with_norms(whole)]
        why = [reason for link in links if link.is_equation for reason in link.reasons]
        steps = []
        if lines[1] != lines[0]:
            parts = total([self.fold.norm(-link.change) for link in gaps])
            why += [("triangle inequality",)] * (len(gaps) > 1)
            steps.append(doc.Step("<=" if len(gaps) > 1 else "=", parts, phrase(why)))
        if lines[2] != lines[1]:
            steps.append(
                doc.Step(
                    "<=", self.fold(lines[2]), phrase(r for link in gaps for r in link.reasons)
                )
            )
        return doc.Chain(self.fold(lines[0]), steps)


def _has_norm(form: Form) -> bool:
    return any(map(is_norm, form.terms))


def _map(rule: str, policy: str) -> Callable[[Form], Form]:
    return look if rule == "contraction" else lambda q: pick(policy, q)


def _under(
    apply: Callable[[Form], Form], rule: str, table: Form, links: list[_Link]
) -> Iterable[_Link]:
    """The same steps, made inside L, M or S."""
    for link in links:
        change, extra = (apply(table + link.change + link.extra) - apply(table)).split()
        table += link.change
        reasons = link.reasons
        if not link.is_equation:
            name = "contraction" if rule == "contraction" and extra.terms else "monotonicity"
            is_said = ("contraction",) in reasons and name == "monotonicity"
            reasons = (
                reasons if is_said else ((name,), *(r for r in reasons if r != ("monotonicity",)))
            )
        yield _Link(change, extra, reasons, link.is_equation)
