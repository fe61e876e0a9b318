"""A thin layer over z3. Terms are SMT-LIB text, far faster to build than z3's own objects."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import z3
from gmpy2 import mpq

from exactbound import progress
from exactbound.numbers.rational import ZERO, Rational

EFFORT = 6_000_000  # in z3's resource units, which unlike seconds give the same result each run


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.context = z3.Context()  # two threads in one context would crash the process


_PER_THREAD = _PerThread()


@dataclass(frozen=True)
class Term:
    text: str
    degree: int = 1  # in the unknowns; anything above 1 stands for "not linear"

    @staticmethod
    def of(x: Rational) -> "Term":
        size = f"(/ {abs(x.numerator)}.0 {x.denominator}.0)"
        return Term(f"(- {size})" if x < 0 else size, 0)

    @staticmethod
    def sum(terms: Iterable["Term"]) -> "Term":
        return Term(f"(+ 0.0 {' '.join(term.text for term in terms)})")

    def __add__(self, other: "Term") -> "Term":
        return self._with("+", other)

    def __sub__(self, other: "Term") -> "Term":
        return self._with("-", other)

    def __mul__(self, other: "Term") -> "Term":
        return self._with("*", other)

    def _with(self, operator: str, other: "Term") -> "Term":
        degree = self.degree + other.degree if operator == "*" else max(self.degree, other.degree)
        return Term(f"({operator} {self.text} {other.text})", degree)

    def __neg__(self) -> "Term":
        return Term(f"(- {self.text})", self.degree)

    def at_least_zero(self, strictly: bool = False) -> str:
        return f"({'>' if strictly else '>='} {self.text} 0.0)"

    def is_zero(self) -> str:
        return f"(= {self.text} 0.0)"


def all_of(conditions: Iterable[str]) -> str:
    return f"(and true {' '.join(conditions)})"


def any_of(conditions: Iterable[str]) -> str:
    return f"(or false {' '.join(conditions)})"


def negation(condition: str) -> str:
    return f"(not {condition})"


class Problem:
    """Unknowns and conditions. A Boolean's value comes back as 0 or 1."""

    def __init__(self) -> None:
        self.is_linear = True
        self._lines: list[str] = []
        self._unknowns: dict[str, str] = {}

    def _declare(self, name: str, sort: str) -> str:
        if name not in self._unknowns:
            self._unknowns[name] = f"u{len(self._unknowns)}"
            self._lines.append(f"(declare-const {self._unknowns[name]} {sort})")
        return self._unknowns[name]

    def real(self, name: str) -> Term:
        return Term(self._declare(name, "Real"))

    def flag(self, name: str) -> str:
        return self._declare(name, "Bool")

    def fresh(self) -> Term:
        return self.real(f"#{len(self._lines)}")

    def shared(self, term: Term) -> Term:
        """A short name for a term, so that the text stays linear in size."""
        name = f"d{len(self._lines)}"
        self._lines.append(f"(define-fun {name} () Real {term.text})")
        return Term(name, term.degree)

    def require(self, condition: str) -> None:
        self._lines.append(f"(assert {condition})")

    def solve(
        self, also: Sequence[str] = (), effort: int = EFFORT, whole: Sequence[Term] = ()
    ) -> dict[str, Rational] | None:
        """Values that meet the conditions and `also`; None if none were found."""
        context = _PER_THREAD.context
        solver = (
            z3.SolverFor("QF_LRA", context)
            if self.is_linear and not whole
            else z3.SimpleSolver(context)
        )
        solver.set(
            rlimit=effort, timeout=int(min(progress.seconds_left(), 1e6) * 1000) + 1, ctrl_c=False
        )
        also = [*also, *(f"(is_int {x.text})" for x in whole)]
        solver.from_string("\n".join([*self._lines, *(f"(assert {c})" for c in also)]))
        if solver.check() != z3.sat:
            progress.seconds_left()
            return None
        model = solver.model()
        found = {
            declared.name(): _rational(model[declared])
            for declared in model.decls()
            if not declared.arity()
        }
        return {name: found.get(short, ZERO) for name, short in self._unknowns.items()}


def _rational(value: z3.ExprRef) -> Rational:
    if isinstance(value, z3.AlgebraicNumRef):
        value = value.approx(20)
    if isinstance(value, z3.RatNumRef):
        return mpq(value.as_string())
    return mpq(int(z3.is_true(value)))
