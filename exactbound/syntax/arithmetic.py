"""Resolve an unresolved tree as arithmetic. The claim reader extends this with tables."""

import re
import unicodedata
from collections import deque

from exactbound import limits
from exactbound.syntax.tree import Node, Unreadable

GREEK = {
    "alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "eps": "ε", "zeta": "ζ",
    "eta": "η", "theta": "θ", "kappa": "κ", "lambda": "λ", "mu": "μ", "nu": "ν",
    "xi": "ξ", "pi": "π", "rho": "ρ", "sigma": "σ", "tau": "τ", "phi": "φ",
    "chi": "χ", "psi": "ψ", "omega": "ω", "Delta": "Δ",
}  # fmt: skip
_SPELLINGS = {
    **{letter: name for name, letter in GREEK.items()},
    **dict.fromkeys(("epsilon", "varepsilon", "ϵ"), "eps"),
    **dict.fromkeys(("infty", "oo", "∞"), "infinity"),
    "ϑ": "theta",
    "ϕ": "phi",
    "varphi": "phi",
}
ACCENTS = ("hat", "tilde", "bar")
_ACCENTED = re.compile(rf"\\(?:wide)?({'|'.join(ACCENTS)})[{{\s]*(\\?[A-Za-z]+)\s*\}}?")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def spelled(name: str) -> str:
    r"""The one spelling of a name: γ and \gamma are gamma, and \mathcal{T} is T."""
    name = re.sub(r"^\\[a-z*]+[{\s]+(\w+)\s*\}?$", r"\1", name).lstrip("\\")
    return _SPELLINGS.get(name, name)


def items(group: Node) -> tuple[Node, ...]:
    """What stands between a group's brackets."""
    opener, *inside, closer = group.args
    wanted = _CLOSERS[opener.args[0][-1]]
    if closer.args[0][-1] != wanted:
        raise Unreadable(f"expected '{wanted}', found '{closer.args[0]}'", closer.start)
    return tuple(inside)


def unwrapped(tree: Node) -> Node:
    """A tree without the brackets that only enclose it."""
    while tree.op == "group" and len(items(tree)) == 1:
        tree = tree.args[1]
    return tree


def base_and_scripts(tree: Node) -> tuple[Node, list[Node]]:
    """Split x_1^2 into x and its scripts, each a superscript, a subscript or a PRIME."""
    base, *scripts = tree.args if tree.op == "scripted" else (tree,)
    scripts = [_plain_script(script) for script in scripts]
    if base.op == "NAME" and (accented := _ACCENTED.fullmatch(base.args[0])):  # \hat V is V_hat
        scripts.insert(0, base.becomes("subscript", base.becomes("NAME", accented[1])))
        base = base.becomes("NAME", accented[2])
    return base, scripts


def _plain_script(script: Node) -> Node:
    if script.op == "STAR":
        return script.becomes("superscript", script)
    if script.op in ("RAISED", "LOWERED"):
        digits = script.becomes("NUMBER", unicodedata.normalize("NFKC", script.args[0]))
        return script.becomes("superscript" if script.op == "RAISED" else "subscript", digits)
    return script


def take_name(base: Node, scripts: list[Node], *, any_index: bool = False) -> str:
    """Take the subscripts and primes that belong to a name off the front of `scripts`."""
    name = spelled(base.args[0])
    while scripts and scripts[0].op != "superscript":
        script = scripts.pop(0)
        if script.op == "PRIME":
            name += "'"
            continue
        index = unwrapped(script.args[0])
        if index.op not in ("NAME", "NUMBER") or not (
            any_index or spelled(index.args[0]).isalnum()
        ):
            raise Unreadable("expected one word or whole number as the subscript", index.start)
        name += "_" + spelled(index.args[0])
    return name


def whole_number(tree: Node, limit: int, what: str) -> int:
    """An exponent: an integer literal, perhaps negative, of size at most `limit`."""
    tree = unwrapped(tree)
    if tree.op == "signed":
        size = whole_number(tree.args[1], limit, what)
        return -size if tree.args[0].op == "MINUS" else size
    if tree.op != "NUMBER" or not tree.args[0].isdigit():
        raise Unreadable(f"expected a whole number as the {what}", tree.start)
    if len(tree.args[0]) > 18 or int(tree.args[0]) > limit:
        raise Unreadable(f"the {what} is above the limit of {limit:,}", tree.start)
    return int(tree.args[0])


class Arithmetic:
    """Turns unresolved trees into number, symbol, sum, negative, product, quotient and power."""

    def resolve(self, tree: Node) -> Node:
        match tree.op:
            case "sum":
                terms = [self.resolve(tree.args[0])]
                for sign, term in zip(tree.args[1::2], tree.args[2::2], strict=True):
                    terms.append(self._signed(sign, term))
                return tree.becomes("sum", *terms)
            case "signed":
                return self._signed(*tree.args)
            case "product":
                return self._product(tree)
        factors = self.factors(tree)
        return factors[0] if len(factors) == 1 else tree.becomes("product", *factors)

    def _signed(self, sign: Node, term: Node) -> Node:
        value = self.resolve(term)
        return Node("negative", (value,), sign.start, term.end) if sign.op == "MINUS" else value

    def _product(self, tree: Node) -> Node:
        if sum(operator.op == "OVER" for operator in tree.args) > limits.NESTING:
            raise Unreadable(f"more than {limits.NESTING} divisions, the limit", tree.start)
        factors = [self.resolve(tree.args[0])]
        for operator, operand in zip(tree.args[1::2], tree.args[2::2], strict=True):
            if operator.op == "TIMES":
                factors.append(self.resolve(operand))
                continue
            bare = operand
            while bare.op == "signed":
                bare = bare.args[1]
            if bare.op == "run" and len(self.factors(bare)) > 1:
                raise Unreadable(
                    "a/b c has two readings: write (a/b) c or a/(b c)", bare.args[1].start
                )
            top = factors[0] if len(factors) == 1 else tree.becomes("product", *factors)
            factors = [tree.becomes("quotient", top, self.resolve(operand))]
        return factors[0] if len(factors) == 1 else tree.becomes("product", *factors)

    def factors(self, tree: Node) -> list[Node]:
        rest = deque(tree.args if tree.op == "run" else (tree,))
        factors: list[Node] = []
        while rest:
            base, _ = base_and_scripts(rest[0])
            if factors and base.op == "NUMBER":
                raise Unreadable("expected an operator before this number", base.start)
            if factors and factors[-1].op == "number" and _is_numeric_fraction(base):
                raise Unreadable(
                    "a number beside a fraction has two readings: put + or * between", base.start
                )
            factors.append(self.factor(rest))
        return factors

    def factor(self, rest: deque[Node]) -> Node:
        """Read one factor from the front of things that stand side by side."""
        tree = rest.popleft()
        base, scripts = base_and_scripts(tree)
        return self.raised(self.atom(base, scripts), scripts)

    def atom(self, base: Node, scripts: list[Node]) -> Node:
        """Read `base`, and remove the scripts that are part of it."""
        match base.op:
            case "NUMBER":
                return base.becomes("number", base.args[0])
            case "NAME":
                return base.becomes("symbol", take_name(base, scripts))
            case "fraction":
                for part in base.args:  # TeX takes one character, and a reader may not
                    if part.op in ("NUMBER", "NAME") and len(part.args[0].split("\\")[0]) > 1:
                        raise Unreadable("put both parts of this fraction in braces", part.start)
                return base.becomes("quotient", *map(self.resolve, base.args))
            case "group" if len(items(base)) == 1:
                return self.resolve(base.args[1])
        raise Unreadable("expected a number, a name or one formula in brackets", base.start)

    def raised(self, value: Node, scripts: list[Node]) -> Node:
        if not scripts:
            return value
        if scripts[0].op != "superscript":
            raise Unreadable("a subscript or a prime means nothing here", scripts[0].start)
        if len(scripts) > 1:
            raise Unreadable("a second script has two readings: add brackets", scripts[1].start)
        exponent = whole_number(scripts[0].args[0], limits.POWER, "power")
        return Node("power", (value, exponent), value.start, scripts[0].end)


def _is_numeric_fraction(tree: Node) -> bool:
    return tree.op == "fraction" and all(unwrapped(part).op == "NUMBER" for part in tree.args)
