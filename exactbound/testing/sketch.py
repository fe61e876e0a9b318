"""Small models as plain tuples, which are cheap to edit, and the sizes that a user allows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, TypedDict

import numpy as np
from gmpy2 import mpq

from exactbound.errors import InvalidInput, quoted
from exactbound.model.mdp import MDP
from exactbound.numbers.rational import ONE, Rational
from exactbound.numbers.reading import Reader


class Move(NamedTuple):
    """What one action does in one state."""

    reward: Rational
    chances: tuple[tuple[int, Rational], ...]  # successor and probability, by successor

    @staticmethod
    def of(reward: Any, after: int | Mapping[int, Any]) -> "Move":
        chances = {after: ONE} if isinstance(after, int) else after
        return Move(mpq(reward), tuple(sorted((y, mpq(p)) for y, p in chances.items())))


class Sketch(NamedTuple):
    """A model in which states and actions are 0, 1, ... and every state has every action."""

    gamma: Rational
    moves: tuple[tuple[Move, ...], ...]  # by state, then action
    awkward_table: bool = False  # see AwkwardTableMDP

    @staticmethod
    def of(gamma: Rational, *states: Sequence[tuple[Any, int | Mapping[int, Any]]]) -> "Sketch":
        """From each state's (reward, successors). A state that is short repeats its last action."""
        width = max(map(len, states))
        padded = ([*state, *[state[-1]] * (width - len(state))] for state in states)
        return Sketch(gamma, tuple(tuple(Move.of(*move) for move in state) for state in padded))

    @property
    def size(self) -> tuple[int, int]:
        """The numbers of states and of actions."""
        return len(self.moves), len(self.moves[0])

    def pairs(self) -> Iterator[tuple[int, int, Move]]:
        return ((x, a, move) for x, state in enumerate(self.moves) for a, move in enumerate(state))

    def numbers(self) -> list[Rational]:
        """The discount, the rewards and the probabilities."""
        moves = [move for _, _, move in self.pairs()]
        return [self.gamma, *(m.reward for m in moves), *(p for m in moves for _, p in m.chances)]

    def scaled(self, factor: Rational) -> "Sketch":
        moves = (tuple(Move(m.reward * factor, m.chances) for m in state) for state in self.moves)
        return self._replace(moves=tuple(moves))

    def mdp(self) -> MDP:
        rows = [(x, a, y, p, move.reward) for x, a, move in self.pairs() for y, p in move.chances]
        mdp = MDP.from_transitions(rows, self.gamma)
        if self.awkward_table:
            return AwkwardTableMDP(**{f.name: getattr(mdp, f.name) for f in fields(mdp)})
        return mdp


class AwkwardTableMDP(MDP):
    """A model whose Gymnasium table takes the liberties of Taxi's and FrozenLake's.

    Each outcome is listed twice, at half its probability. A step into a state that only idles is
    flagged `terminated`, and names the state it left as the next one. No value changes.
    """

    def to_gymnasium(self) -> dict[int, dict[int, list[tuple[float, int, float, bool]]]]:
        table = super().to_gymnasium()
        idle = {
            x
            for x, actions in table.items()
            if all(outcomes == [(1, x, 0, False)] for outcomes in actions.values())
        }
        return {
            x: {
                a: [(p / 2, x if y in idle else y, r, y in idle) for p, y, r, _ in outcomes] * 2
                for a, outcomes in actions.items()
            }
            for x, actions in table.items()
        }


def nearest_float32(x: Rational) -> Rational:
    largest = float(np.finfo(np.float32).max)
    return mpq(float(np.float32(float(max(-largest, min(x, largest))))))


class ScopeOptions(TypedDict, total=False):
    """Limits on models. Every end is included."""

    min_states: int
    max_states: int
    min_actions: int
    max_actions: int
    max_successors: int  # of one action in one state; 1 gives deterministic models
    min_gamma: Any
    max_gamma: Any


@dataclass(frozen=True)
class Scope:
    """`ScopeOptions`, checked. A size of None has no limit."""

    min_states: int = 1
    max_states: int | None = None
    min_actions: int = 1
    max_actions: int | None = None
    max_successors: int | None = None
    min_gamma: Rational = ONE / 1024  # many libraries refuse 0, and say so
    max_gamma: Rational = 1 - ONE / 1024

    @staticmethod
    def of(options: ScopeOptions) -> "Scope":
        if unknown := options.keys() - ScopeOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        given: dict[str, Any] = {
            name: Reader().one(value, name) if "gamma" in name else whole_number(value, name, 1)
            for name, value in options.items()
        }
        # A default gives way to the end that was given.
        given.setdefault("min_gamma", min(Scope.min_gamma, given.get("max_gamma", ONE)))
        given.setdefault("max_gamma", max(Scope.max_gamma, given["min_gamma"]))
        for name in ("states", "actions", "gamma"):
            low, high = given.get(f"min_{name}", 1), given.get(f"max_{name}")
            if high is not None and low > high:
                raise InvalidInput(f"min_{name} is {low}, which is above max_{name}, {high}")
        if given["min_gamma"] < 0 or given["max_gamma"] >= 1:
            raise InvalidInput("min_gamma and max_gamma must lie in [0, 1)")
        return Scope(**given)

    def admits(self, sketch: Sketch) -> bool:
        """Whether the model is within the limits, with every number exact in float32."""
        states, actions = sketch.size
        widest = max(len(move.chances) for _, _, move in sketch.pairs())
        return (
            self.min_states <= states <= (self.max_states or states)
            and self.min_actions <= actions <= (self.max_actions or actions)
            and widest <= (self.max_successors or widest)
            and self.min_gamma <= sketch.gamma <= self.max_gamma
            and all(nearest_float32(x) == x for x in set(sketch.numbers()))
        )


def whole_number(value: Any, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise InvalidInput(f"{name} is {quoted(value)}: it must be a whole number, {least} or more")
    return int(value)
