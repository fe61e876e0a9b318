"""Write a resolved tree in one of three spellings, each of which the grammar reads back."""

import re
from dataclasses import dataclass
from typing import Literal

from exactbound.syntax.arithmetic import ACCENTS, GREEK
from exactbound.syntax.tree import Node

Spelling = Literal["python", "unicode", "latex"]

SUM, QUOTIENT, PRODUCT, POWER, ATOM = range(5)
_BINDING = {"sum": SUM, "negative": SUM, "quotient": QUOTIENT, "product": PRODUCT, "power": POWER}
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_ENDS_IN_WORD = re.compile(r"[A-Za-z*][\d']*$|\^\S*$|_\S*$")


@dataclass(frozen=True)
class Printer:
    """Prints arithmetic. A subclass adds an operator by defining a method of that name.

    >>> from exactbound.syntax.arithmetic import Arithmetic
    >>> from exactbound.syntax.parser import parse
    >>> tree = Arithmetic().resolve(parse("2 gamma eps / (1 - gamma)"))
    >>> for spelling in ("python", "unicode", "latex"):
    ...     print(Printer(spelling)(tree))
    2*gamma*eps/(1 - gamma)
    2γε/(1−γ)
    \\frac{2\\gamma\\varepsilon}{1-\\gamma}
    """

    spelling: Spelling = "unicode"
    discount: str = "gamma"

    def __call__(self, tree: Node, binding: int = SUM) -> str:
        """The text of `tree`, in brackets if it binds less tightly than `binding`."""
        text: str = getattr(self, tree.op)(*tree.args)
        own = _BINDING.get(tree.op, ATOM)
        if own == QUOTIENT and self.latex:
            own = PRODUCT
        return self.bracketed(text) if own < binding else text

    @property
    def latex(self) -> bool:
        return self.spelling == "latex"

    @property
    def minus(self) -> str:
        return "−" if self.spelling == "unicode" else "-"

    def bracketed(self, text: str) -> str:
        return rf"\left({text}\right)" if self.latex and r"\frac" in text else f"({text})"

    def number(self, text: str) -> str:
        mantissa, _, exponent = text.lower().partition("e")
        return rf"{mantissa}\cdot 10^{{{int(exponent)}}}" if exponent and self.latex else text

    def symbol(self, name: str) -> str:
        if self.discount != "gamma":  # the user's own β gives way to the discount
            name = {"gamma": self.discount, self.discount: f"{name}'"}.get(name, name)
        if self.spelling == "python":
            return name.replace("'", "_prime")
        stem, _, index = name.replace("'", "").partition("_")
        primes = "'" * name.count("'")
        if not index:
            return self._word(stem) + primes
        if self.latex and index in ACCENTS:
            return rf"\{index}{{{self._word(stem)}}}{primes}"
        is_step = bool(re.fullmatch(r"[a-z][+-]\d+", index))  # V_{k+1}
        index = index if is_step else self._word(index)
        index = f"{{{index}}}" if self.latex or is_step else index
        return f"{self._word(stem)}_{index}{primes}"

    def _word(self, word: str) -> str:
        if not self.latex:
            return GREEK.get(word, word)
        if word in GREEK:
            return r"\varepsilon" if word == "eps" else "\\" + word
        if word.isascii() and (len(word) == 1 or word.isdigit()):
            return word
        return r"\textit{" + word.replace("_", r"\_") + "}"

    def sum(self, *terms: Node) -> str:
        # 1−γ reads best set close; anything longer needs air.
        close = self.spelling != "python" and terms[0].op == "number" and len(terms) == 2
        gap = "" if close else " "
        text = self(terms[0], SUM if terms[0].op == "negative" else QUOTIENT)
        for term in terms[1:]:
            sign, size = (self.minus, term.args[0]) if term.op == "negative" else ("+", term)
            text += gap + sign + gap + self(size, QUOTIENT)
        return text

    def negative(self, value: Node) -> str:
        return self.minus + self(value, QUOTIENT)

    def product(self, *factors: Node) -> str:
        text = self(factors[0], PRODUCT)
        for factor in factors[1:]:
            following = self(factor, PRODUCT)
            text += self._times(text, following) + following
        return text

    def _times(self, left: str, right: str) -> str:
        if self.spelling == "python":
            return "*"
        if right[0].isdigit() or right[0] == "." or (left[-1].isdigit() and right[:5] == r"\frac"):
            return r" \cdot " if self.latex else "·"
        if self.latex:
            return " " if right[0].isalpha() and not left[-1].isdigit() else ""
        is_word = right[0].isascii() and right[0].isalpha()
        return " " if _ENDS_IN_WORD.search(left) or (is_word and right[1:2].islower()) else ""

    def quotient(self, top: Node, bottom: Node) -> str:
        if self.latex:
            return rf"\frac{{{self(top)}}}{{{self(bottom)}}}"
        return f"{self(top, PRODUCT)}/{self(bottom, POWER)}"

    def power(self, base: Node, exponent: int) -> str:
        text = self(base, ATOM)
        if self.latex:
            return f"{text}^{{{exponent}}}"
        if self.spelling == "python":
            return f"{text}**{exponent}"
        return text + (f"^({exponent})" if exponent < 0 else str(exponent).translate(_RAISED))

    def call(self, name: str, *arguments: Node) -> str:
        inside = ", ".join(map(self, arguments))
        if not self.latex:
            return f"{name}({inside})"
        if name == "sqrt":
            return rf"\sqrt{{{inside}}}"
        operator = (
            "\\" + name if name in ("max", "min", "log", "exp") else rf"\operatorname{{{name}}}"
        )
        return operator + self.bracketed(inside)
