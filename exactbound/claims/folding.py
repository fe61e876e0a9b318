"""Forms back to the paper's notation: M L V is written BV, and max(e) + max(−e) is span(e)."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from exactbound.claims.kernel.forms import UNIT, Atom, Form, atom_key, fixed, norm, of
from exactbound.claims.kernel.meaning import meaning
from exactbound.numbers.formula import formula, total
from exactbound.numbers.interval import TYPICAL, sign_of
from exactbound.numbers.ratfunc import Number
from exactbound.syntax.tree import Node, node


@dataclass
class Folding:
    """Makes trees whose meaning is the given form. Norms and spans keep the user's spelling."""

    spelled: dict[Form, Node] = field(default_factory=dict)
    about_q: bool = False  # then M L V* is V_{Q*}, not BV*

    @staticmethod
    def like(nodes: Iterable[Node]) -> "Folding":
        nodes = list(nodes)
        sorts = {tree.args[0] for tree in nodes if tree.op == "table"}
        measures = (n for n in nodes if n.op == "norm" or (n.op == "call" and len(n.args) == 2))
        return Folding({meaning(tree): tree for tree in measures}, sorts == {"Q"})

    def __call__(self, form: Form) -> Node:
        """Tables come first, and what is added before what is subtracted."""
        terms = dict(form.terms)
        parts: list[tuple[tuple[bool, bool, bool], Node]] = []
        for atom in sorted(terms, key=atom_key):
            if atom not in terms:
                continue
            k, tree = self._term(atom, terms)
            written = formula(k, [] if atom == UNIT else [tree])
            parts.append(((not atom.sort, written.op == "negative", atom == UNIT), written))
        return total([written for _, written in sorted(parts, key=lambda part: part[0])])

    def _term(self, atom: Atom, terms: dict[Atom, Number]) -> tuple[Number, Node]:
        k = terms.pop(atom)
        if atom.kind == "top":
            (e,) = atom.args
            mirror = atom._replace(args=(-e,))
            if terms.get(mirror) == k:
                del terms[mirror]
                both = of(atom) + of(mirror)
                return k, self.spelled.get(both) or node("call", "span", self(e))
            if -of(atom) in self.spelled and of(atom) not in self.spelled:
                return -k, self.spelled[-of(atom)]
        if atom.kind == "larger" and not atom.sort and sign_of(k, TYPICAL) == -1:
            a, b = atom.args
            if a != -b and not self.normed(atom):
                return -k, _extreme("min", self(-a), self(-b))
        return k, self.atom(atom)

    def norm(self, e: Form) -> Node:
        """‖e‖, with e the way round that it was first written."""
        return self.spelled.setdefault(norm(e), node("norm", self(e)))

    def normed(self, atom: Atom) -> Form | None:
        """e, if the atom is ‖e‖ for a table e."""
        for side in atom.args if atom.kind == "larger" else ():
            tables, constant = next(
                ((a.args[0], side - of(a)) for a in side.terms if a.kind == "top"), (None, side)
            )
            if tables is not None and not constant.sort and norm(tables + constant) == of(atom):
                return tables + constant
        return None

    def atom(self, atom: Atom) -> Node:
        if of(atom) in self.spelled:
            return self.spelled[of(atom)]
        policy = atom.name or None
        match atom.kind:
            case "one":
                return node("number", "1")
            case "real":
                return node("symbol", atom.name)
            case "table":
                return node("table", atom.sort, atom.name)
            case "fixed":
                return node("returns", "V", policy)
            case "L":
                return self._look(atom.args[0])
            case "M" | "S":
                inner = _only(atom.args[0])
                if inner and inner.kind == "L" and not self.about_q:
                    return _backup(policy, self._table(inner.args[0]))
                return node("pick", policy, self(atom.args[0]))
            case "top":
                return node("call", "max", self(atom.args[0]))
            case "product":
                return node("product", *map(self, sorted(atom.args, key=lambda x: bool(x.sort))))
            case "inverse":
                return node("quotient", node("number", "1"), self(atom.args[0]))
        if (e := self.normed(atom)) is not None:
            return node("norm", self(e))
        a, b = atom.args
        return node("absolute", self(a)) if a == -b else _extreme("max", self(a), self(b))

    def _look(self, v: Form) -> Node:
        inner = _only(v)
        if inner and v == fixed(inner.name):
            return node("returns", "Q", inner.name or None)
        if inner and inner.kind in ("M", "S"):
            return _backup(inner.name or None, self(inner.args[0]))
        return node("look", self._table(v))

    def _table(self, v: Form) -> Node:
        """A tree of sort V, even for the zero table."""
        return self(v) if v.terms else node("product", node("number", "0"), node("table", "V", "V"))


def _extreme(name: str, *sides: Node) -> Node:
    def spread(x: Node) -> tuple[Node, ...]:
        return x.args[1:] if x.op == "call" and x.args[0] == name and x.args[2:] else (x,)

    return node("call", name, *(part for side in sides for part in spread(side)))


def _only(form: Form) -> Atom | None:
    atom = next(iter(form.terms), None)
    return atom if atom is not None and form == of(atom) else None


def _backup(policy: str | None, operand: Node) -> Node:
    if operand.op == "backup" and operand.args[0] == policy:
        return node("backup", policy, operand.args[1] + 1, operand.args[2])
    return node("backup", policy, 1, operand)
