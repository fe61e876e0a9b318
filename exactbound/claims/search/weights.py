"""From the support of a float solution to exact weights, as rational functions of γ."""

from collections.abc import Mapping, Sequence
from typing import Any

from exactbound import progress
from exactbound.claims.search.smt import Problem, Term
from exactbound.numbers.ratfunc import Number, substitute
from exactbound.numbers.rational import ZERO, Rational

Vector = Mapping[Any, Number]


def at_gamma(vector: Vector, gamma: Rational) -> dict[Any, Rational]:
    return {key: x for key, k in vector.items() if (x := substitute(k, {"gamma": gamma}))}


def _by_key(vectors: Sequence[Vector]) -> dict[Any, dict[int, Number]]:
    equations: dict[Any, dict[int, Number]] = {}
    for i, vector in enumerate(vectors):
        for key, k in vector.items():
            equations.setdefault(key, {})[i] = k
    return equations


def combine(vectors: Sequence[Vector], target: Vector) -> list[Number] | None:
    """Weights w with Σ w_i vectors_i = target, by sparse elimination; free weights are 0."""
    last = len(vectors)  # the target's column
    pending, solved = list(_by_key([*vectors, target]).values()), []
    while pending:
        progress.seconds_left()
        pending.sort(key=len, reverse=True)
        if not (equation := pending.pop()):
            continue
        if (pivot := min(equation)) == last:
            return None
        lead = equation.pop(pivot)
        equation = {i: k / lead for i, k in equation.items()}
        solved.append((pivot, equation))
        for other in pending:
            if factor := other.pop(pivot, None):
                for i, k in equation.items():
                    if not (value := other.pop(i, ZERO) - factor * k):
                        continue
                    other[i] = value
    weights = [ZERO] * last
    for pivot, equation in reversed(solved):
        known = sum((k * weights[i] for i, k in equation.items() if i != last), ZERO)
        weights[pivot] = equation.get(last, ZERO) - known
    return weights


def exact_support(vectors: Sequence[Vector], target: Vector, gamma: Rational) -> list[int] | None:
    """Which vectors some non-negative combination uses, found without floats. This is for claims
    whose slack is too small, or whose γ is too near 1, for floats to see."""
    problem = Problem()
    weights = [problem.real(f"w{i}") for i in range(len(vectors))]
    for weight in weights:
        problem.require(weight.at_least_zero())
    for equation in _by_key([at_gamma(v, gamma) for v in (*vectors, target)]).values():
        total = Term.of(-equation.pop(len(vectors), ZERO))
        problem.require(
            Term.sum([total, *(weights[i] * Term.of(k) for i, k in equation.items())]).is_zero()
        )
    solution = problem.solve()
    return None if solution is None else [i for i in range(len(vectors)) if solution[f"w{i}"]]
