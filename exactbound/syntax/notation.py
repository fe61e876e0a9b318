r"""The notation of the paper: how tables, operators and statements are written.

Besides arithmetic, a resolved claim has these nodes. A `policy` is a name, or None for "optimal".

    table(sort, name)          V, U', Q_1; the sort is "V" or "Q"
    returns(sort, policy)      V^*, V^pi, Q^*, Q^pi
    backup(policy, times, x)   Bx, B^pi x, B^3 x
    pick(policy, q)            V_Q, V_{Q,pi}
    look(v)                    Q_V, the one-step lookahead
    norm(x), absolute(x)       ||x||, |x|
    call(name, x...)           span, max, min; sqrt, log, exp
    at(x, label...)            V(s1), Q(s1, go)
    relation(sign, left, right), greedy(policy, x), optimal(policy)
"""

import re
from dataclasses import dataclass
from typing import Any

from exactbound.syntax.printer import ATOM, PRODUCT, Printer
from exactbound.syntax.tree import Node

_SIGNS = {
    "unicode": {"<=": "≤", ">=": "≥", "~=": "≈"},
    "latex": {"<=": r"\le", ">=": r"\ge", "~=": r"\approx"},
    "python": {},
}


@dataclass(frozen=True)
class Notation(Printer):
    r"""Prints claims. `operator` is B or T, `state` is x or s, `discount` is gamma, lambda or beta.

    >>> from exactbound.syntax.tree import node
    >>> backed_up = node("backup", "pi", 1, node("table", "V", "V"))
    >>> print(Notation()(backed_up), Notation("latex", operator="T")(backed_up))
    B^π V T^{\pi}V
    """

    operator: str = "B"
    state: str = "x"

    def symbol(self, name: str) -> str:
        if self.spelling != "python":
            return super().symbol(name)
        return re.sub(r"_(\w[+-]\d+)", r"_{\1}", name)  # to be read as a claim, not as code

    def policy(self, name: str | None) -> str:
        if name is None:
            return "*"
        return (
            self.symbol(name[:-1]) + self._script("^", "*")
            if name[-1] == "*"
            else self.symbol(name)
        )

    def _script(self, mark: str, text: str) -> str:
        plain = not self.latex and (
            len(text) == 1 or text.isdigit() or (text.isascii() and text.isalpha())
        )
        return mark + (text if plain else f"{{{text}}}")

    def table(self, sort: str, name: str) -> str:
        return self.symbol(name)

    def returns(self, sort: str, policy: str | None) -> str:
        return sort + self._script("^", self.policy(policy))

    def backup(self, policy: str | None, times: int, argument: Node) -> str:
        text = self.operator + ("" if policy is None else self._script("^", self.policy(policy)))
        if times != 1:
            text = (text if policy is None else f"({text})") + self._script("^", str(times))
        inner = self(argument, ATOM)
        inner = self.bracketed(inner) if argument.op == "call" else inner
        return (
            text + ("" if self.latex or text == self.operator or inner[0] == "(" else " ") + inner
        )

    def pick(self, policy: str | None, q: Node) -> str:
        return "V" + self._script(
            "_", self(q) + ("" if policy is None else f",{self.policy(policy)}")
        )

    def look(self, values: Node) -> str:
        return "Q" + self._script("_", self(values))

    def norm(self, x: Node) -> str:
        return self._between(
            self(x), {"latex": r"\|", "unicode": "‖", "python": "||"}[self.spelling]
        )

    def absolute(self, x: Node) -> str:
        return self._between(self(x), "|")

    def _between(self, text: str, bar: str) -> str:
        text = f"({text})" if bar in text else text  # bars inside bars have two readings
        return rf"\left{bar}{text}\right{bar}" if r"\frac" in text else f"{bar}{text}{bar}"

    def at(self, x: Node, *labels: Any) -> str:
        table = self.bracketed(self(x)) if x.op == "backup" else self(x, PRODUCT + 1)
        return f"{table}({', '.join(map(self.label, labels))})"

    def label(self, name: Any) -> str:
        """A state's or an action's name. It is the user's text: LaTeX writers override this."""
        text = str(name)
        return text if text.isalnum() else f'"{text}"'

    def sign(self, sign: str) -> str:
        return _SIGNS[self.spelling].get(sign, sign)

    def relation(self, sign: str, left: Node, right: Node) -> str:
        return f"{self(left)} {self.sign(sign)} {self(right)}"

    def greedy(self, policy: str, x: Node) -> str:
        words = r"\text{ is greedy for }" if self.latex else " is greedy for "
        return self.policy(policy) + words + self(x)

    def optimal(self, policy: str) -> str:
        return self.policy(policy) + (r"\text{ is optimal}" if self.latex else " is optimal")
