"""Documents as plain text for a terminal."""

import textwrap
from collections.abc import Sequence

from exactbound.render import document as doc
from exactbound.render.escaping import printable
from exactbound.render.typesetting import Typesetter
from exactbound.render.writer import Line, Writer
from exactbound.syntax.tree import Node

_COLUMNS = 100
_WIDEST_PADDING = 64  # one long entry does not push all the others aside
_UNBREAKABLE_SPACE = "\x00"  # `printable` lets none through


def write_text(document: doc.Document, **notation: str) -> str:
    """`notation` may set `operator`, `state` and `discount`."""
    return _Text(Typesetter("unicode", **notation)).blocks(document)  # type: ignore[arg-type]


def _columns(rows: Sequence[Sequence[str]], gap: str = "  ") -> list[str]:
    sizes = [
        max((len(cell) for cell in column if len(cell) <= _WIDEST_PADDING), default=0)
        for column in zip(*rows, strict=True)
    ]
    return [gap.join(map(str.ljust, row, sizes)).rstrip() for row in rows]


class _Text(Writer):
    def words(self, text: str) -> str:
        return printable(text)

    def inline_formula(self, tree: Node) -> str:
        return self.math(tree)

    def heading(self, block: doc.Heading) -> str:
        text = self.words(block.text)
        return f"{text}\n{'=-'[block.level > 1] * min(len(text), _COLUMNS)}"

    def paragraph(self, phrase: doc.Phrase) -> str:
        text = "".join(
            self.phrase(part).replace(" ", _UNBREAKABLE_SPACE if isinstance(part, Node) else " ")
            for part in doc.parts_of(phrase)
        )
        filled = textwrap.fill(text, _COLUMNS, break_long_words=False, break_on_hyphens=False)
        return filled.replace(_UNBREAKABLE_SPACE, " ")

    def formula(self, text: str, number: int | None) -> str:
        return f"    {text}" + (f"    ({number})" if number else "")

    def aligned(self, lines: Sequence[Line], number: int | None) -> str:
        indent = max(len(line.left) for line in lines)
        rows = [
            [f"{left.rjust(indent)} {right}", f"[{reason}]" if reason else ""]
            for left, right, reason in lines
        ]
        return self.formula("\n    ".join(_columns(rows, "    ")), number)

    def grid(self, block: doc.Grid) -> str:
        rows = [[self.phrase(cell) for cell in row] for row in (block.header, *block.rows) if row]
        return "\n".join("  " + line for line in _columns(rows))

    def theorem(self, block: doc.Theorem) -> str:
        title = f" ({block.title})" if block.title else ""
        return self._led_by(f"{block.kind}{title}.", block.body)

    def proof(self, block: doc.Proof) -> str:
        return self._led_by("Proof.", block.body) + "  ∎"

    def _led_by(self, lead: str, body: doc.Document) -> str:
        if body and isinstance(body[0], doc.Paragraph):
            return self.blocks([doc.paragraph(lead, " ", *doc.parts_of(body[0].phrase)), *body[1:]])
        return self.blocks([doc.Paragraph(lead), *body])
