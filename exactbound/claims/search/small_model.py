"""A small MDP whose rewards, successors, tables and policies are all unknown."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations, combinations_with_replacement, pairwise
from typing import Any

from exactbound.claims.evaluation import Interpreter, Value, entries
from exactbound.claims.instance import Example
from exactbound.claims.search.smt import Problem, Term, all_of, any_of, negation
from exactbound.model.mdp import MDP
from exactbound.model.policies import read_policy
from exactbound.numbers.column import Objects, objects
from exactbound.numbers.interval import DISCOUNTS, Interval
from exactbound.numbers.ratfunc import Number
from exactbound.numbers.rational import ONE, ZERO, Rational
from exactbound.syntax.tree import Node

Solution = Mapping[str, Rational]


@dataclass(frozen=True)
class Shape:
    """How many actions each state has. If `mixed`, a choice may also be half one, half another."""

    actions: tuple[int, ...]
    mixed: bool = False

    @property
    def pairs(self) -> list[range]:
        return [range(a, b) for a, b in pairwise([0, *accumulate(self.actions)])]

    def options(self, count: int) -> list[tuple[int, ...]]:
        return [
            *combinations(range(count), 1),
            *(combinations(range(count), 2) if self.mixed else ()),
        ]

    def smaller(self) -> Iterator["Shape"]:
        """The shapes with as many states and fewer actions, the fewest first."""
        counts = range(max(self.actions), 0, -1)
        for actions in sorted(combinations_with_replacement(counts, len(self.actions)), key=sum)[
            :-1
        ]:
            yield Shape(actions, self.mixed)


# The shapes to search, in the order of their cost.
TINY = (Shape((3,)), Shape((2, 2)))
SMALL = (Shape((2, 1, 1)), Shape((2, 2, 1)), Shape((2, 2, 2)))
LARGER = (
    Shape((3, 3)),
    Shape((2, 2), mixed=True),
    Shape((2, 2, 2, 2)),
    Shape((3, 3, 3)),
    Shape((2,) * 5),
)


def chosen(solution: Solution, name: str, count: int) -> int:
    """Which of `count` options the flags of a choice select: the first set, else the last."""
    return next((i for i in range(count - 1) if solution.get(f"{name}?{i}")), count - 1)


class SmallModel(Interpreter):
    """The maps on a model of a given shape. Subclasses say what an unknown and a choice are."""

    def __init__(self, shape: Shape, gamma: Number) -> None:
        super().__init__()
        self.shape, self.gamma = shape, self.constant(gamma)
        self.data: dict[str, Value] = {}  # the unknowns that an example prints

    @abstractmethod
    def unknown(self, name: str) -> Value: ...

    @abstractmethod
    def one_of(self, name: str, options: Sequence[Value]) -> Value: ...

    @abstractmethod
    def equate(self, a: Value, b: Value) -> None: ...

    def _datum(self, name: str) -> Value:
        return self.data.setdefault(name, self.unknown(name))

    def _choose(self, name: str, values: Sequence[Value]) -> Value:
        half = self.constant(ONE / 2)
        return self.one_of(
            name,
            [
                values[i] if not j else (values[i] + values[j[0]]) * half
                for i, *j in self.shape.options(len(values))
            ],
        )

    def named(self, name: str, sort: str | None) -> Value:
        if sort is None:
            return self.gamma if name == "gamma" else self._datum(name)
        return objects(self._datum(f"{name}[{i}]") for i in range(size_of(self.shape, sort)))

    def returns(self, policy: str | None) -> Objects:
        values = objects(self.unknown(f"V^{policy}[{x}]") for x in range(len(self.shape.actions)))
        for value, backed_up in zip(values, self.pick(policy, self.look(values)), strict=True):
            self.equate(value, backed_up)
        return values

    def look(self, values: Objects) -> Objects:
        return objects(
            self._datum(f"R[{k}]") + self.gamma * self._choose(f"next[{k}]", list(values))
            for k in range(sum(self.shape.actions))
        )

    def pick(self, policy: str | None, q: Objects) -> Objects:
        rows = enumerate([q[k] for k in pairs] for pairs in self.shape.pairs)
        return objects(
            self._choose(f"{policy}[{x}]", row) if policy else self.largest(row) for x, row in rows
        )


def size_of(shape: Shape, sort: str) -> int:
    return len(shape.actions) if sort == "V" else sum(shape.actions)


class Encoded(SmallModel):
    """At a rational γ this is linear arithmetic with choices, which z3 settles quickly."""

    def __init__(self, shape: Shape, gamma: Rational) -> None:
        self.problem, self._actions_named = Problem(), False
        super().__init__(shape, gamma)

    def constant(self, x: Number) -> Term:
        return Term.of(x)

    def unknown(self, name: str) -> Term:
        return self.problem.real(name)

    def one_of(self, name: str, options: Sequence[Term]) -> Term:
        text = options[-1].text
        for i in reversed(range(len(options) - 1)):
            text = f"(ite {self.problem.flag(f'{name}?{i}')} {options[i].text} {text})"
        return self.problem.shared(Term(text, max(x.degree for x in options)))

    def __call__(self, tree: Node) -> Value:
        value = super().__call__(tree)
        self.problem.is_linear &= all(x.degree <= 1 for x in entries(value))
        return value

    def equate(self, a: Term, b: Term) -> None:
        self.problem.require((a - b).is_zero())

    def largest(self, entries: Sequence[Term]) -> Term:
        if len(entries) == 1:
            return entries[0]
        best = self.problem.fresh()  # z3 is several times faster on this than on nested ifs
        self.problem.require(all_of((best - x).at_least_zero() for x in entries))
        self.problem.require(any_of((x - best).at_least_zero() for x in entries))
        return best

    def pick(self, policy: str | None, q: Objects) -> Objects:
        if policy and not self.shape.mixed and not self._actions_named:
            self._actions_named = True  # actions are interchangeable, so one policy takes the first
            for x in (x for x, count in enumerate(self.shape.actions) if count > 1):
                self.problem.require(self.problem.flag(f"{policy}[{x}]?0"))
        return super().pick(policy, q)

    def reciprocal(self, x: Term, written: Node) -> Term:
        self.problem.require(negation(x.is_zero()))
        return Term(f"(/ 1.0 {x.text})", x.degree * 2)


def example(
    shape: Shape,
    kinds: Mapping[str, str],
    choices: Solution,
    numbers: Mapping[str, Number],
    gamma: Number,
    discounts: Interval = DISCOUNTS,
) -> Example:
    """The model and the values that a solution describes."""
    states = [f"s{x + 1}" for x in range(len(shape.actions))]

    def number(name: str) -> Number:
        return numbers.get(name, ZERO)  # nothing depends on one that was never used

    def choice(name: str, labels: Sequence[str]) -> dict[str, Rational]:
        options = shape.options(len(labels))
        picked = options[chosen(choices, name, len(options))]
        return {labels[i]: ONE / len(picked) for i in picked}

    rows = [
        (state, action, after, p, number(f"R[{k}]"))
        for state, pairs in zip(states, shape.pairs, strict=True)
        for action, k in zip("abc", pairs, strict=False)
        for after, p in choice(f"next[{k}]", states).items()
    ]
    model = MDP.from_transitions(rows, gamma, parameters={"gamma": discounts})
    values: dict[str, Any] = {}
    for name, kind in kinds.items():
        if kind == "policy":
            by_state = [choice(f"{name}[{x}]", "abc"[:n]) for x, n in enumerate(shape.actions)]
            values[name] = read_policy(model, by_state)
        elif kind == "real":
            values[name] = number(name)
        else:
            values[name] = objects(number(f"{name}[{i}]") for i in range(size_of(shape, kind)))
    return Example(model, values, kinds)
