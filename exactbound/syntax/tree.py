"""The tree that formulas are made of, before and after their names are resolved."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Node:
    """An operator and its arguments. `start` and `end` locate it in the text that was read.

    Arithmetic, once resolved, uses: number(text), symbol(name), sum(terms...), negative(x),
    product(factors...), quotient(top, bottom) and power(base, integer).
    """

    op: str
    args: tuple[Any, ...] = ()
    start: int = field(default=0, compare=False)
    end: int = field(default=0, compare=False)

    def walk(self) -> Iterator["Node"]:
        """Every node of the tree, children before their parent."""
        for arg in self.args:
            if isinstance(arg, Node):
                yield from arg.walk()
        yield self

    def becomes(self, op: str, *args: Any) -> "Node":
        """Another node that stands for the same stretch of text."""
        return Node(op, args, self.start, self.end)


def node(op: str, *args: Any) -> Node:
    return Node(op, args)


class Unreadable(Exception):
    """A fault at an offset in the text. Readers turn it into an error that names the place."""

    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message, offset)
        self.message, self.offset = message, offset
