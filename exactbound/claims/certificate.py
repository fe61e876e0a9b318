"""Proofs as JSON, and their replay by the kernel alone. docs/trust.md describes the format."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from exactbound.claims.folding import Folding
from exactbound.claims.kernel.forms import Form
from exactbound.claims.kernel.meaning import (
    assumptions,
    discounts,
    divisors,
    meaning,
    sign_statement,
)
from exactbound.claims.kernel.proof import Argument, Split, Sum, Theorem, Use
from exactbound.claims.language.claim import Claim
from exactbound.claims.language.places import Places
from exactbound.claims.language.reader import read_claims
from exactbound.claims.language.terms import Terms
from exactbound.claims.results import Result
from exactbound.errors import InvalidInput, InvalidProof, Undecided, quoted
from exactbound.numbers.formula import brief_range, exact_text
from exactbound.numbers.interval import DISCOUNTS, Interval
from exactbound.numbers.ratfunc import GAMMA, Number, RatFunc
from exactbound.numbers.rational import ONE, ZERO
from exactbound.numbers.reading import Reader
from exactbound.numbers.roots import Point, Root, roots_between
from exactbound.syntax.notation import Notation
from exactbound.syntax.parser import parse
from exactbound.syntax.tree import Node, Unreadable, node

FORMAT, VERSION = "exactbound certificate", 1


def has_certificate(result: Result) -> bool:
    """A claim about one model is settled by evaluation, and has no proof to write down."""
    return result.verdict == "proved" and result.claim.model is None


def certificate(results: Iterable[Result]) -> dict[str, Any]:
    """The proofs of those claims that are proved for all MDPs, as plain data."""
    claims = [
        {
            "text": result.claim.text,
            "steps": [[_write_theorem(t) for t in step.theorems] for step in result.steps],
            "divisors": [
                {"sign": t.statement.args[0], **_write_theorem(t)} for t in result.divisors
            ],
        }
        for result in results
        if has_certificate(result)
    ]
    return {"format": FORMAT, "version": VERSION, "claims": claims}


def _write_theorem(theorem: Theorem) -> dict[str, Any]:
    proofs = [
        [{"gamma": _write_interval(part), **_write_argument(argument)} for part, argument in proof]
        for proof in theorem.proofs
    ]
    if theorem.within is None:
        return {"proofs": proofs}
    bound = Notation()(theorem.statement.args[2])
    return {"bound": bound, "gamma": _write_interval(theorem.within[0]), "proofs": proofs}


def _write_interval(interval: Interval) -> dict[str, Any]:
    def point(x: Point) -> Any:
        if not isinstance(x, Root):
            return str(x)
        index = roots_between(x.poly, ZERO, ONE).index(x)
        return {"polynomial": exact_text(RatFunc(x.poly, x.poly**0, ("gamma",))), "root": index}

    ends = {"from": point(interval.low), "to": point(interval.high)}
    return {**ends, "includes_from": interval.includes_low, "includes_to": interval.includes_high}


def _write_argument(argument: Argument) -> dict[str, Any]:
    def text(form: Form) -> str:
        return Notation()(Folding()(form))

    if isinstance(argument, Split):
        cases = [_write_argument(argument.first), _write_argument(argument.second)]
        return {"larger_of": [text(argument.a), text(argument.b)], "cases": cases}
    return {
        "sum": [
            {"weight": exact_text(weight), "rule": use.rule}
            | ({"index": use.number} if use.rule == "given" else {})
            | ({"policy": use.policy} if use.policy else {})
            | ({"terms": [text(form) for form in use.args]} if use.args else {})
            for weight, use in argument.terms
        ]
    }


class Replayed(NamedTuple):
    """A claim as its own text reads, and what the kernel accepted: some theorems for each step."""

    claim: Claim
    theorems: tuple[tuple[Theorem, ...], ...]


def replay(document: Any) -> list[Replayed]:
    """Check a certificate. Raises InvalidProof unless every proof in it is accepted."""
    if not isinstance(document, Mapping) or document.get("format") != FORMAT:
        raise InvalidInput(f'this is not a certificate: it lacks "format": "{FORMAT}"')
    if (version := document.get("version")) != VERSION:
        raise InvalidInput(
            f"the certificate's version is {quoted(version)}, but this release reads {VERSION}"
        )
    if not (entries := _field(document, "claims", list)):
        raise InvalidProof("the certificate holds no proof")
    replayed = []
    for number, entry in enumerate(entries, 1):
        place = f"claim {number}"
        try:
            claim, *others = read_claims(_field(entry, "text", str), "its text", folder=None)
            place += f" ({claim.name})" * (claim.name != "Claim 1")
            if others:
                raise InvalidProof("its text holds more than one claim")
            _Replay(claim).divisors(_field(entry, "divisors", list, []))
            replayed.append(Replayed(claim, _Replay(claim).steps(_field(entry, "steps", list))))
        except (InvalidProof, InvalidInput, Undecided) as error:
            raise InvalidProof(f"{place}: {error}") from None
        except ZeroDivisionError:
            raise InvalidProof(f"{place}: a term divides by zero") from None
        except RecursionError:
            raise InvalidProof(f"{place}: the cases are nested too deeply") from None
    return replayed


def _field(holder: Any, name: str, kind: type, default: Any = None) -> Any:
    value = holder.get(name, default) if isinstance(holder, Mapping) else None
    if not isinstance(value, kind):
        raise InvalidProof(f'"{name}" is missing, or is not a {kind.__name__}')
    return value


@dataclass
class _Replay:
    claim: Claim

    def divisors(self, parts: list[Any]) -> None:
        """The kernel itself sees to those that depend on γ alone."""
        written = divisors([*self.claim.givens, *self.claim.steps])
        needed = [tree for tree in written if meaning(tree).constant is None]
        if len(parts) != len(needed):
            raise InvalidProof("each divisor needs a proof that it is not zero")
        for tree, part in zip(needed, parts, strict=True):
            if (sign := _field(part, "sign", str)) not in ("<", ">"):
                raise InvalidProof("a divisor's sign is < or >")
            self._theorem(sign_statement(tree, sign), part)

    def steps(self, steps: list[Any]) -> tuple[tuple[Theorem, ...], ...]:
        if len(steps) != len(self.claim.steps):
            raise InvalidProof(f"it has {len(self.claim.steps)} steps, but {len(steps)} proofs")
        return tuple(map(self._step, self.claim.steps, steps))

    def _step(self, statement: Node, parts: Any) -> tuple[Theorem, ...]:
        if not isinstance(parts, list) or not parts:
            raise InvalidProof("a step has no proof")
        theorems = tuple(self._theorem(statement, part) for part in parts)
        allowed = discounts(assumptions(self.claim.givens))
        if not allowed:
            raise InvalidProof("the givens allow no gamma")
        covered = [part for theorem in theorems for part in theorem.within or [DISCOUNTS]]
        if gaps := [gap for whole in allowed for gap in whole.without(covered)]:
            raise InvalidProof(f"nothing covers {brief_range('gamma', gaps[0])}")
        return theorems

    def _theorem(self, statement: Node, part: Any) -> Theorem:
        proofs = tuple(
            tuple((self._interval(piece), self._argument(piece)) for piece in proof)
            for proof in _field(part, "proofs", list)
            if isinstance(proof, list)
        )
        if statement.op != "bound":
            return Theorem(self.claim.givens, statement, proofs)
        bound = self._tree(_field(part, "bound", str))
        statement = node("relation", "<=", statement.args[0], bound)
        return Theorem(self.claim.givens, statement, proofs, (self._interval(part),))

    def _tree(self, text: Any) -> Node:
        try:
            if not isinstance(text, str):
                raise Unreadable("a term is text", 0)
            return Terms(Places(text), self.claim.reals, self.claim.discount).resolve(parse(text))
        except Unreadable as error:
            raise InvalidProof(f"cannot read the term {quoted(text)}: {error.message}") from None

    def _number(self, text: str) -> Number:
        return Reader({"gamma": GAMMA}).one(text, "a number")

    def _interval(self, holder: Any) -> Interval:
        ends = _field(holder, "gamma", dict)
        closed = (_field(ends, name, bool) for name in ("includes_from", "includes_to"))
        low, high = self._point(ends.get("from")), self._point(ends.get("to"))
        try:
            interval = Interval(low, high, *closed)
        except ValueError:
            raise InvalidProof("a range of gamma is empty") from None
        if interval.without([DISCOUNTS]):
            raise InvalidProof("a range of gamma goes beyond [0, 1)")
        return interval

    def _point(self, given: Any) -> Point:
        if isinstance(given, str):
            return Reader().one(given, "an end of a range")
        poly, index = self._number(_field(given, "polynomial", str)), _field(given, "root", int)
        roots = roots_between(poly.num, ZERO, ONE) if isinstance(poly, RatFunc) else []
        if not 0 <= index < len(roots):
            raise InvalidProof("an end of a range names a root that does not exist")
        return roots[index]

    def _forms(self, texts: list[Any]) -> tuple[Form, ...]:
        return tuple(meaning(self._tree(text)) for text in texts)

    def _argument(self, given: Any) -> Argument:
        if isinstance(given, Mapping) and "larger_of" in given:
            sides, cases = _field(given, "larger_of", list), _field(given, "cases", list)
            if len(sides) != 2 or len(cases) != 2:
                raise InvalidProof("a split needs two terms, and a case for each")
            a, b = self._forms(sides)
            return Split(a, b, *map(self._argument, cases))
        return Sum(tuple(map(self._term, _field(given, "sum", list))))

    def _term(self, term: Any) -> tuple[Number, Use]:
        use = Use(
            _field(term, "rule", str),
            self._forms(_field(term, "terms", list, [])),
            _field(term, "policy", str, ""),
            _field(term, "index", int, 0),
        )
        return self._number(_field(term, "weight", str)), use
