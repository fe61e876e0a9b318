"""A claim as it was read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from exactbound.errors import InvalidClaim
from exactbound.model.mdp import MDP
from exactbound.syntax.tree import Node


@dataclass(frozen=True)
class Source:
    """A text of claims, and what to call it in errors."""

    name: str
    text: str

    def line(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def error(self, message: str, offset: int) -> InvalidClaim:
        column = offset - self.text.rfind("\n", 0, offset)
        return InvalidClaim(f"{self.name}, line {self.line(offset)}, column {column}: {message}")


@dataclass(frozen=True)
class Claim:
    """Under `givens`, every statement in `shows` holds.

    A show is a chain of relations, or one statement about a policy, or one node bound(x).
    """

    name: str
    source: Source
    start: int
    end: int
    givens: tuple[Node, ...]
    shows: tuple[tuple[Node, ...], ...]
    reals: tuple[str, ...] = ()  # declared with `real`
    discount: str = "gamma"
    expect: str = "proved"
    model: MDP | None = None
    lets: tuple[tuple[Node, Node], ...] = ()

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end].strip()

    @property
    def line(self) -> int:
        return self.source.line(self.start)

    @property
    def steps(self) -> tuple[Node, ...]:
        return tuple(step for chain in self.shows for step in chain)

    def nodes(self) -> Iterator[Node]:
        for statement in (*self.givens, *self.steps):
            yield from statement.walk()

    def names(self) -> dict[str, Any]:
        """Each name that the claim uses -> "V", "Q", "policy" or "real"."""
        return names_in(self.nodes())


def policy_in(tree: Node) -> str | None:
    if tree.op not in ("returns", "backup", "pick", "greedy", "optimal"):
        return None
    policy: str | None = tree.args[tree.op == "returns"]
    return policy


def names_in(nodes: Iterator[Node]) -> dict[str, Any]:
    names = {}
    for tree in nodes:
        if tree.op == "table":
            names[tree.args[1]] = tree.args[0]
        elif tree.op == "symbol" and tree.args[0] != "gamma":
            names[tree.args[0]] = "real"
        elif policy := policy_in(tree):
            names[policy] = "policy"
    return names


def sort_of(tree: Node) -> str | None:
    """ "V" or "Q" for a table, None for a number."""
    match tree.op:
        case "table" | "returns":
            return str(tree.args[0])
        case "pick":
            return "V"
        case "look":
            return "Q"
        case "norm" | "at":
            return None
        case "call" if len(tree.args) == 2:
            return None
    return next(filter(None, (sort_of(arg) for arg in tree.args if isinstance(arg, Node))), None)
