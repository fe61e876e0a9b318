"""What the three writers share: phrases, the numbers of formulas, and the walk over blocks."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from exactbound.render import document as doc
from exactbound.render.typesetting import Typesetter
from exactbound.syntax.tree import Node


class Line(NamedTuple):
    """A line of a chain or of equations, written out but not yet laid out."""

    left: str
    right: str  # starts with its sign
    reason: str


class Writer(ABC):
    def __init__(self, typesetter: Typesetter) -> None:
        self.math = typesetter
        self._numbers: dict[Hashable, int] = {}
        self._count = 0

    def blocks(self, blocks: doc.Document) -> str:
        return "\n\n".join(filter(None, map(self.block, blocks)))

    def block(self, block: doc.Block) -> str:
        match block:
            case doc.Heading():
                return self.heading(block)
            case doc.Paragraph(phrase):
                return self.paragraph(phrase)
            case doc.Formula(tree, label, end):
                return self.formula(self.math(tree) + end, self._numbered(label))
            case doc.Chain(first, steps, label, end):
                if not steps:
                    return self.block(doc.Formula(first, label, end))
                lines = [self._line(None if i else first, step) for i, step in enumerate(steps)]
                lines[-1] = lines[-1]._replace(right=lines[-1].right + end)
                return self.aligned(lines, self._numbered(label))
            case doc.Equations(equations):
                return self.aligned([self._line(*line) for line in equations], None)
            case doc.Grid():
                return self.grid(block)
            case doc.Diagram():
                return self.diagram(block)
            case doc.Theorem():
                return self.theorem(block)
            case doc.Proof():
                return self.proof(block)

    def phrase(self, phrase: doc.Phrase) -> str:
        return "".join(map(self._inline, doc.parts_of(phrase)))

    def _inline(self, part: doc.Inline) -> str:
        if isinstance(part, doc.Ref):
            return self.reference(self._numbers[part.label])
        return self.words(part) if isinstance(part, str) else self.inline_formula(part)

    def _line(self, left: Node | None, step: doc.Step) -> Line:
        right = f"{self.math.sign(step.sign)} {self.math(step.right)}"
        return Line("" if left is None else self.math(left), right, self.reason(step.reason))

    def _numbered(self, label: Hashable | None) -> int | None:
        if label is None:
            return None
        self._count += 1
        self._numbers[label] = self._count
        return self._count

    def reference(self, number: int) -> str:
        return f"({number})"

    def reason(self, phrase: doc.Phrase) -> str:
        return self.phrase(phrase)

    def paragraph(self, phrase: doc.Phrase) -> str:
        return self.phrase(phrase)

    def diagram(self, block: doc.Diagram) -> str:
        return ""

    @abstractmethod
    def words(self, text: str) -> str: ...

    @abstractmethod
    def inline_formula(self, tree: Node) -> str: ...

    @abstractmethod
    def heading(self, block: doc.Heading) -> str: ...

    @abstractmethod
    def formula(self, text: str, number: int | None) -> str: ...

    @abstractmethod
    def aligned(self, lines: Sequence[Line], number: int | None) -> str: ...

    @abstractmethod
    def grid(self, block: doc.Grid) -> str: ...

    @abstractmethod
    def theorem(self, block: doc.Theorem) -> str: ...

    @abstractmethod
    def proof(self, block: doc.Proof) -> str: ...
