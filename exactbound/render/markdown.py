"""Documents as Markdown with mathematics, for Jupyter."""

from collections.abc import Sequence

from exactbound.render import document as doc
from exactbound.render.escaping import markdown_text
from exactbound.render.typesetting import Typesetter
from exactbound.render.widths import broken
from exactbound.render.writer import Line, Writer
from exactbound.syntax.tree import Node

_WIDTH = 50.0
# Markdown would take a bar for the end of a cell, and an angle for HTML.
_SPELLED_OUT = {r"\|": r"\Vert ", "|": r"\vert ", "<": r"\lt ", ">": r"\gt "}


def write_markdown(document: doc.Document, **notation: str) -> str:
    """`notation` may set `operator`, `state` and `discount`."""
    return _Markdown(Typesetter("latex", mathjax=True, **notation)).blocks(document)


def _safe(latex: str) -> str:
    for sign, command in _SPELLED_OUT.items():
        latex = latex.replace(sign, command)
    return latex.strip()


class _Markdown(Writer):
    def words(self, text: str) -> str:
        return markdown_text(text)

    def inline_formula(self, tree: Node) -> str:
        return f"${_safe(self.math(tree))}$"

    def reason(self, phrase: doc.Phrase) -> str:
        plain = {str: self.math.words, Node: self.math, doc.Ref: self.phrase}
        return "".join(plain[type(part)](part) for part in doc.parts_of(phrase) if part)  # type: ignore[operator]

    def heading(self, block: doc.Heading) -> str:
        return f"{'#' * (block.level + 2)} {self.words(block.text)}"

    def formula(self, text: str, number: int | None) -> str:
        return self.aligned([Line("", text, "")], number)

    def aligned(self, lines: Sequence[Line], number: int | None) -> str:
        rows = [
            f"{left} &" + r" \\ &\quad ".join(broken(right, _WIDTH)) + f" && {why}" * bool(why)
            for left, right, why in lines
        ]
        body, tag = _safe(" \\\\\n".join(rows)), rf" \tag{{{number}}}" if number else ""
        return f"$$\n\\begin{{aligned}}\n{body}\n\\end{{aligned}}{tag}\n$$"

    def grid(self, block: doc.Grid) -> str:
        header = block.header or [""] * len(block.rows[0])
        rows = [[self.phrase(cell) for cell in row] for row in (header, *block.rows)]
        rows.insert(1, [":--"] * len(header))
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)

    def theorem(self, block: doc.Theorem) -> str:
        title = f" ({self.words(block.title)})" if block.title else ""
        return f"**{block.kind}{title}.**\n{self.blocks(block.body)}"

    def proof(self, block: doc.Proof) -> str:
        return f"*Proof.*\n{self.blocks(block.body)}\n∎"
