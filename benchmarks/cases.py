"""The models that are measured. A case is small, so each process makes the model for itself."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from benchmarks.families import FAMILIES, MDP

SAMPLE = Fraction(9, 10)  # where closed forms are compared


@dataclass(frozen=True)
class Generated:
    family: str
    states: int
    seed: int
    gamma: Fraction

    def model(self) -> MDP:
        return FAMILIES[self.family](self.states, self.seed)

    def series(self) -> list[MDP]:
        """Different models of this size, for a property test to go through one after another."""
        return [
            FAMILIES[self.family](self.states, 1000 * self.seed + i)
            for i in range(300 // self.states)
        ]

    def __str__(self) -> str:
        return f"{self.family} {self.states:,}"


@dataclass(frozen=True)
class Prism:
    path: Path
    constants: dict[str, str]
    gamma: Fraction

    def model(self) -> MDP:
        from benchmarks.storm import read_prism  # the other cases run without Storm in the process

        return read_prism(self.path, self.constants)

    def __str__(self) -> str:
        return f"PRISM {self.path.stem}"


Case = Generated | Prism


def rows_of(mdp: MDP) -> list[tuple[Any, ...]]:
    return [
        (x, a, y, p, reward)
        for x, actions in enumerate(mdp)
        for a, (reward, row) in enumerate(actions)
        for y, p in row
    ]
