r"""The formulas that documents need besides those of claims, and users' names inside them.

name(label)               a state or an action; also allowed as a label of `at`
words(text)               plain words
generic_state()           x or s; also allowed as a label of `at`
row(x...)                 x, y, z
vector(x...), set(x...)   (x, y, z) and {x, y, z}
related(x, sign, y, ...)  x <= y < z
over(op, index, x)        max, min or sum over an index
applied(letter, x...)     R(x, a)
and_so_on(digits)         0.707…
captioned(x, y)           x: y
aside(x, y)               x [y]
given(x, y)               x | y
"""

import re
from dataclasses import dataclass
from typing import Any

from exactbound.render.escaping import latex_text, mathjax_text, printable
from exactbound.render.widths import width
from exactbound.syntax.notation import Notation
from exactbound.syntax.printer import QUOTIENT
from exactbound.syntax.tree import Node

_MOST_DIGITS = 30
_WIDEST_FRACTION = 30.0  # in em; a wider one is set with a slash, so that it can be broken


@dataclass(frozen=True)
class Typesetter(Notation):
    mathjax: bool = False  # a notebook's LaTeX, in which \text takes no commands

    def words(self, text: str) -> str:
        if not self.latex:
            return printable(text)
        return mathjax_text(text) if self.mathjax else rf"\textup{{{latex_text(text)}}}"

    def name(self, label: Any) -> str:
        text = str(label)
        if text.isascii() and text.isdigit():
            return text
        return self.words(text if len(text) <= 200 else f"{text[:150]}…{text[-40:]}")

    def label(self, name: Any) -> str:
        if isinstance(name, Node):
            return self(name)
        return self.name(name) if self.latex else printable(super().label(name))

    def _word(self, word: str) -> str:
        if self.latex and not word.isascii():
            return self.words(word)
        return super()._word(word)

    def number(self, text: str) -> str:
        if len(text) <= _MOST_DIGITS or not text.isdigit():
            return super().number(text)
        dots = r"\ldots " if self.latex else "…"
        return f"{text[:6]}{dots}{text[-4:]}" + self.words(f"[{len(text)} digits]")

    def quotient(self, top: Node, bottom: Node) -> str:
        text = super().quotient(top, bottom)
        if not self.latex or width(text) <= _WIDEST_FRACTION:
            return text
        return rf"\bigl({self(top)}\bigr) \big/ \bigl({self(bottom)}\bigr)"

    def and_so_on(self, digits: Node) -> str:
        return self(digits) + (r"\ldots" if self.latex else "…")

    def captioned(self, caption: Node, x: Node) -> str:
        if not self.latex:
            return f"{self(caption)}: {self(x)}"
        return rf"{self(caption)}\colon " + re.sub("^-", "{-}", self(x))  # a sign, not a difference

    def aside(self, x: Node, remark: Node) -> str:
        return self(x) + (r"\;" if self.latex else " ") + f"[{self(remark)}]"

    def generic_state(self) -> str:
        return self.state

    def row(self, *items: Node) -> str:
        return (r",\ " if self.latex else ", ").join(map(self, items))

    def vector(self, *items: Node) -> str:
        return self.bracketed(self.row(*items))

    def set(self, *items: Node) -> str:
        return rf"\{{{self.row(*items)}\}}" if self.latex else f"{{{self.row(*items)}}}"

    def related(self, *parts: Any) -> str:
        return " ".join(self(part) if isinstance(part, Node) else self.sign(part) for part in parts)

    def over(self, operation: str, index: Node, x: Node) -> str:
        head = "\\" + operation if self.latex else operation.replace("sum", "Σ")
        return f"{head}{self._script('_', self(index))} {self(x, QUOTIENT)}"

    def applied(self, letter: str, *arguments: Node) -> str:
        return f"{self.symbol(letter)}({', '.join(map(self, arguments))})"

    def given(self, x: Node, condition: Node) -> str:
        return self(x) + (r" \mid " if self.latex else " | ") + self(condition)
