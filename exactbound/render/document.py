"""What a derivation is made of. text.py, latex.py and markdown.py each write all of it.

A `str` is always plain text, which the writers escape, so a user's words are safe anywhere.
A `Node` is a formula: see syntax/notation.py and typesetting.py for its operators.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from exactbound.syntax.tree import Node


@dataclass(frozen=True)
class Ref:
    """The number, in brackets, of the latest formula or chain with this label."""

    label: Hashable


Inline: TypeAlias = str | Node | Ref
Phrase: TypeAlias = Inline | Sequence[Inline]  # joined without spaces


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1  # or 2


@dataclass(frozen=True)
class Paragraph:
    phrase: Phrase


@dataclass(frozen=True)
class Formula:
    """A displayed formula. With a label it is numbered. `end` is its punctuation."""

    tree: Node
    label: Hashable | None = None
    end: str = ""


class Step(NamedTuple):
    """One line of a chain. The sign is one of <=, >=, =, <, >, ~=."""

    sign: str
    right: Node
    reason: Phrase = ""


@dataclass(frozen=True)
class Chain:
    """`first`, then a line for each step. With a label, the last line is numbered."""

    first: Node
    steps: Sequence[Step]
    label: Hashable | None = None
    end: str = ""


@dataclass(frozen=True)
class Equations:
    """Separate statements, each a left side and a step, aligned on their signs."""

    lines: Sequence[tuple[Node, Step]]


@dataclass(frozen=True)
class Grid:
    """A table. With an empty header it is a plain list of labelled values."""

    header: Sequence[Phrase]
    rows: Sequence[Sequence[Phrase]]


class Arrow(NamedTuple):
    source: int
    target: int
    lines: Sequence[Node]


@dataclass(frozen=True)
class Diagram:
    """A few states and the arrows between them. Only LaTeX draws it, so give a Grid as well."""

    states: Sequence[Node]
    arrows: Sequence[Arrow]
    terminal: Sequence[int] = ()
    caption: Phrase = ""


@dataclass(frozen=True)
class Theorem:
    """A statement set apart. `kind` is one English word: Theorem, Lemma, Claim."""

    body: "Document"
    title: str = ""
    kind: str = "Theorem"


@dataclass(frozen=True)
class Proof:
    body: "Document"


Block: TypeAlias = (
    Heading | Paragraph | Formula | Chain | Equations | Grid | Diagram | Theorem | Proof
)
Document: TypeAlias = Sequence[Block]


def paragraph(*parts: Inline) -> Paragraph:
    return Paragraph(parts)


def parts_of(phrase: Phrase) -> Sequence[Inline]:
    return [phrase] if isinstance(phrase, str | Node | Ref) else phrase
