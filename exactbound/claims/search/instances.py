"""Which rule instances to offer the linear program: those on a claim's terms and their images."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, permutations

from exactbound import progress
from exactbound.claims.kernel.forms import (
    NOTHING,
    Atom,
    Form,
    atom_key,
    combination,
    fixed,
    look,
    number,
    of,
    pick,
)
from exactbound.claims.kernel.proof import Use
from exactbound.numbers.ratfunc import Number, RatFunc, substitute
from exactbound.numbers.rational import ONE, Rational

DEPTHS = (0, 1, 2, 3)  # the claim's own terms; with M and S of each Q; with one backup; with two
_FEW_TABLES, _MANY_TABLES = 16, 28
_MAX_TABLES = 100  # of one sort: beyond this, the program is too large to be of use


@dataclass
class Tables:
    """The tables of each sort that a proof may mention, in a fixed order."""

    policies: list[str]  # "" is the maximum
    V: dict[Form, None] = field(default_factory=dict)
    Q: dict[Form, None] = field(default_factory=dict)
    # If there are many tables, a proof compares only these pairs, and a hub with anything.
    hubs: set[Form] | None = None
    edges: set[tuple[Form, Form]] = field(default_factory=set)

    @property
    def size(self) -> int:
        return max(len(self.V), len(self.Q))

    def compares(self, s: Form, t: Form) -> bool:
        return self.hubs is None or s in self.hubs or t in self.hubs or (s, t) in self.edges

    def thin_out(self, atoms: Sequence[Atom]) -> None:
        """Keep the fixed points as hubs, and the claim's differences under and above the maps."""
        returns = [fixed(policy) for policy in self.policies]
        looks = list(map(look, returns))
        self.hubs = {*returns, *looks, *(pick(p, q) for q in looks for p in self.policies)}
        self.hubs |= {table for table in (*self.V, *self.Q) if list(table.terms.values()) != [ONE]}
        pending = [
            pair
            for a in atoms
            if a.kind == "top"
            for pair in combinations(map(of, a.args[0].terms), 2)
        ]
        pending += [(pick(p, q), pick("", q)) for q in self.Q for p in self.policies[1:]]
        while pending:
            s, t = pending.pop()
            if (s, t) not in self.edges and all(x in self.V or x in self.Q for x in (s, t)):
                self.edges |= {(s, t), (t, s)}
                pending += self._neighbours(s, t)

    def _neighbours(self, s: Form, t: Form) -> list[tuple[Form, Form]]:
        above = (
            [(look(s), look(t))]
            if s in self.V
            else [(pick(p, s), pick(p, t)) for p in self.policies]
        )
        a, b = (next(iter(x.terms), None) for x in (s, t))
        if a and b and {a.kind, b.kind} <= {"L", "M", "S"}:
            return [*above, (a.args[0], b.args[0])]
        return above

    def add(self, sort: str, form: Form) -> None:
        (self.V if sort == "V" else self.Q).setdefault(form)

    def add_picks(self, qs: Iterable[Form]) -> list[Form]:
        picked = [pick(policy, q) for q in list(qs) for policy in self.policies]
        self.V.update(dict.fromkeys(picked))
        return picked

    def add_looks(self, vs: Iterable[Form]) -> list[Form]:
        # B V* is V* again, so looking ahead from it adds nothing.
        repeats = {pick(p, look(fixed(p))) for p in self.policies}
        looked = [look(v) for v in list(vs) if v not in repeats]
        self.Q.update(dict.fromkeys(looked))
        return looked


def atoms_in(forms: Iterable[Form]) -> list[Atom]:
    return list(dict.fromkeys(a for form in forms for inner in form.within() for a in inner.terms))


def tables_for(forms: Sequence[Form], depth: int) -> Tables | None:
    """None if there would be too many."""
    atoms = atoms_in(forms)
    policies = ["", *sorted({a.name for a in atoms if a.kind in ("S", "fixed")} - {""})]
    tables = Tables(policies)
    for atom in atoms:
        if atom.sort:
            tables.add(atom.sort, of(atom))
        if atom.kind in ("L", "M", "S"):
            tables.add("V" if atom.kind == "L" else "Q", atom.args[0])
        if atom.kind == "fixed":
            tables.add("Q", look(of(atom)))
            tables.add("V", pick(atom.name, look(of(atom))))
    for atom in atoms:
        if atom.kind == "top":
            _add_remainders(tables, atom.args[0])
        if atom.kind in ("L", "M", "S") and _is_compound(atom.args[0]):
            _add_mixture(tables, atom)
    maximised = [atom.args[0] for atom in atoms if atom.kind == "M"]
    if any(a.kind == "larger" for q in maximised for a in q.terms) or any(
        map(_is_compound, maximised)
    ):
        for a, b in combinations(maximised, 2):  # M(a + b) <= Ma + Mb
            if (a + b).terms:
                tables.add("Q", a + b)
    own_v, own_q = list(tables.V), list(tables.Q)
    picked = tables.add_picks(own_q) if depth else []
    if depth >= 2:
        free = [
            v
            for v, q in zip(picked, (q for q in own_q for _ in policies), strict=True)
            if not _is_look(q)
        ]
        picked += tables.add_picks(tables.add_looks([*own_v, *free]))
    if depth >= 3:
        tables.add_picks(tables.add_looks(picked))
    if tables.size > (_FEW_TABLES if depth < 2 else _MANY_TABLES):
        tables.thin_out(atoms)
    return tables if tables.size <= _MAX_TABLES or not depth else None


def _add_mixture(tables: Tables, atom: Atom) -> None:
    """For F(Σ k e): each e, each F(e), and Σ k F(e)."""
    parts = [(k, of(inner)) for inner, k in atom.args[0].terms.items()]
    parts += [(rest, NOTHING)] if (rest := 1 - sum(k for k, _ in parts)) else []
    images = [(k, look(e) if atom.kind == "L" else pick(atom.name, e)) for k, e in parts]
    for (_, e), (_, image) in zip(parts, images, strict=True):
        tables.add("V" if atom.kind == "L" else "Q", e)
        tables.add(atom.sort, image)
    tables.add(atom.sort, combination(images))


def quick_depth(forms: Sequence[Form]) -> int:
    """The depth for searches that are wanted often, and must not hold up the verdict."""
    tables = tables_for(forms, 2)
    return 2 if tables is not None and tables.size <= _FEW_TABLES else 1


def _is_look(q: Form) -> bool:
    return all(atom.kind == "L" for atom in q.terms)


def _is_compound(form: Form) -> bool:
    return bool(form.terms) and list(form.terms.values()) != [ONE]


def _is_difference(e: Form) -> bool:
    return len(e.terms) == 2 and not sum(e.terms.values())


def _add_remainders(tables: Tables, e: Form) -> None:
    """Write e as k (a - rest) for each of its atoms a, so that paths from a to rest bound it."""
    if not _is_difference(e):
        for atom, k in e.terms.items():
            tables.add(e.sort, of(atom) - e.times(1 / k))


def structural(tables: Tables, atoms: Sequence[Atom]) -> Iterator[Use]:
    """Every instance, but triangles, whose terms are all among the tables."""

    def compared(some: list[Form]) -> Iterator[tuple[Form, Form]]:
        return (pair for pair in permutations(some, 2) if tables.compares(*pair))

    for policy in tables.policies:
        if fixed(policy) in tables.V:
            yield from (Use("unfold", (), policy), Use("fold", (), policy))
        picked = [q for q in tables.Q if pick(policy, q) in tables.V]
        yield from (Use("monotone", pair, policy) for pair in compared(picked))
        if policy:
            yield from (Use("choice", (q,), policy) for q in picked if pick("", q) in tables.V)
    looked = [v for v in tables.V if look(v) in tables.Q]
    yield from (Use("contraction", pair) for pair in compared(looked))
    for atom in atoms:
        if atom.kind == "larger":
            yield from (Use("below_larger", pair) for pair in permutations(atom.args))
        elif atom.kind == "top":  # a span is at least 0, however little of that a claim needs
            yield Use("triangle", (atom.args[0], NOTHING, atom.args[0]))
    for v in looked:
        yield from _mixing("affine", "", v)
    for policy in tables.policies:
        for q in tables.Q:
            if pick(policy, q) in tables.V:
                yield from _mixing("convex", policy, q)


def _mixing(rule: str, policy: str, form: Form) -> Iterator[Use]:
    if _is_compound(form):
        parts = [x for atom, k in form.terms.items() for x in (number(k), of(atom))]
        yield from (Use(rule, (number(ONE * sign), *parts), policy) for sign in (1, -1))
        if len(parts) == 2:  # and M q <= M(k q)/k, so that M(k q) = k M q
            (k,) = form.terms.values()
            yield Use(rule, (number(ONE), number(1 / k), form), policy)


def linear(tops: Sequence[Form], gamma: Rational) -> Iterator[Use]:
    """Instances that tie each max(e) to plain differences: by scaling, or by pairing off terms."""

    def at(k: Number) -> Rational:
        return substitute(k, {"gamma": gamma})

    for e in tops:
        progress.seconds_left()
        terms = sorted(e.terms.items(), key=lambda term: atom_key(term[0]))
        try:
            lead = min((k for _, k in terms), key=lambda k: isinstance(k, RatFunc))
            size = lead if at(lead) >= 0 else -lead
            if size != 1:
                arguments = number(size), e.times(1 / size)
                yield from (Use("subadditive", arguments), Use("scale", arguments))
            if len(terms) > 1 and not _is_difference(e):
                yield from _pairings([(k, of(atom)) for atom, k in terms], at)
        except ZeroDivisionError:  # a pole at this very gamma
            continue


def _pairings(terms: list[tuple[Number, Form]], at: Callable[[Number], Rational]) -> Iterator[Use]:
    """Match what is added with what is subtracted, in the order given and in the reverse."""
    terms = [*terms, (-sum(k for k, _ in terms), NOTHING)]
    for direction in (1, -1):
        added = [(k, table) for k, table in terms if k and at(k) >= 0]
        taken = [(-k, table) for k, table in terms if at(k) < 0][::direction]
        arguments: list[Form] = []
        while added and taken:
            (j, s), (k, t) = added.pop(), taken.pop()
            share = j if at(j - k) <= 0 else k
            arguments += [number(share), combination([(ONE, s), (-ONE, t)])]
            added += [(j - share, s)] * (j != share)
            taken += [(k - share, t)] * (k != share)
        if not added and not taken:
            yield Use("subadditive", tuple(arguments))
